"""Counting the temporal motifs of Paranjape, Benson and Leskovec (2017), without listing any.

The log is cut into slices a few windows long, each with the window before it. Laid side by side,
with nodes of their own, they make a sparse graph with few triangles, however dense the log's is.
A motif is counted in the slice of its last event.
"""

import math
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from eventlab.errors import Unsupported
from eventlab.network.motif_counters import Slices, count_stars, count_triangles
from eventlab.network.temporal import Network
from eventlab.network.ticks import ticks_of
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.memory import available_bytes, event_array, format_bytes
from eventlab.runtime.progress import spans, task
from eventlab.runtime.threads import parallel_map, thread_count

#: The 36 patterns, row by row as the paper's grid has them.
PATTERNS = tuple(
    f"ab {second} {third}"
    for second in ("cb", "bc", "ca", "ac", "ba", "ab")
    for third in ("ab", "ba", "ac", "ca", "bc", "cb")
)
#: A slice has this many times the events of the window before it, and at least so many events.
_WINDOWS, _LEAST = 2, 64
#: A log of so few slices, with at most so many triangles for each event, is not cut at all.
_FEW_SLICES, _TRIANGLES = 16, 1
#: The events of the slices that are counted together, and what each costs in memory.
_BATCH, _BYTES_PER_EVENT = 1 << 15, 120


class Motifs(NamedTuple):
    #: Each pattern's count. It can outgrow 64 bits.
    counts: dict[str, int]
    #: For each node, about how many motifs have it in all three events.
    at_node: np.ndarray


def count_motifs(network: Network, window: float, *, triangles: bool = True) -> Motifs:
    """The motifs whose last event is at most `window` ticks after their first.

    >>> from eventlab import EventLog
    >>> log = EventLog.from_codes([0, 1, 2, 0], [1, 2, 0, 1], time=[0, 1, 2, 9])
    >>> {name: n for name, n in count_motifs(Network(log), 2).counts.items() if n}
    {'ab bc ca': 1}
    """
    log, back = network.log, network.borrow(window_starts, window)
    cuts = np.empty(len(back) // _LEAST + 2, np.int64)
    cuts = cuts[: _cut(back, _WINDOWS, _LEAST, cuts)]
    sizes = cuts[1:] - back[cuts[:-1]]
    counts, at_node = dict.fromkeys(PATTERNS, 0), np.zeros(network.nodes)

    def add(found: list[int]) -> None:
        for pattern, amount in zip(_COUNTERS, found, strict=False):
            if pattern:
                counts[pattern] += amount

    needed = _BYTES_PER_EVENT * int(sizes.max())
    room = available_bytes() if len(sizes) <= _FEW_SLICES or needed > 1e7 else math.inf
    if triangles and len(sizes) <= _FEW_SLICES and _is_quicker_whole(network, room):
        ends = log.source, log.target
        whole = Slices(network.nodes, *ends, back.astype(np.int32), np.zeros(len(back), np.int32))
        stars, at_node = count_stars(whole, network.graph.strength)
        add(stars + count_triangles(whole, network))
        return Motifs(counts, at_node)
    if needed > room:
        raise Unsupported(
            f"needs about {format_bytes(needed)} of memory for {sizes.max():,} events at once, and "
            f"{format_bytes(room)} is free; shorten motifs.window"
        )
    at_once = 64 if room > needed * thread_count() else int(room // needed)
    firsts = np.unique((sizes.cumsum() - sizes) // _BATCH, return_index=True)[1]
    batches = list(zip(firsts, [*firsts[1:], len(sizes)], strict=True))

    def count(batch: tuple[int, int]) -> tuple[list[int], np.ndarray, np.ndarray]:
        first, stop = batch
        size = int(sizes[first:stop].sum())
        events = np.empty((4, size), np.int32)
        original = np.empty(min(2 * size, (stop - first) * network.nodes), np.int32)
        copy_of = np.zeros(network.nodes, np.int32)
        ends = log.source, log.target
        nodes = _lay_out(*ends, back, cuts[first : stop + 1], copy_of, original, *events)
        slices = Slices(nodes, *events)
        found, at_copy = count_stars(slices)
        found += count_triangles(slices) if triangles else []
        progress.advance()
        return found, original[:nodes], at_copy

    with task("Counting motifs", len(batches)) as progress:
        for start in range(0, len(batches), at_once):
            for found, nodes, at_copy in parallel_map(count, batches[start : start + at_once]):
                np.add.at(at_node, nodes, at_copy)
                add(found)
    return Motifs(counts, at_node)


def _is_quicker_whole(network: Network, room: float) -> bool:
    """A few long slices overlap, and save few triangles unless the log has very many."""
    fits = network.events < 2**31 and _BYTES_PER_EVENT * network.events < room
    return fits and network.graph.census.triangles.sum() <= 3 * _TRIANGLES * network.events


def window_starts(network: Network, window: float) -> np.ndarray:
    """For each event, the first that is at most `window` before it."""
    ticks = network.derive(ticks_of)
    window = ticks.dtype.type(min(window, ticks[-1] - ticks[0]))
    back = event_array(len(ticks), np.int64)
    for start, stop in spans(len(ticks), "Finding windows"):
        _slide(ticks, window, start, stop, back)
    return back


def pattern_of(*events: str) -> str:
    """The pattern of three events, each given as two letters.

    >>> pattern_of("yx", "zy", "xy")
    'ab ca ba'
    """
    nodes = "".join(dict.fromkeys("".join(events)))
    return " ".join(events).translate(str.maketrans(nodes, "abc"[: len(nodes)]))


@cache
def without_direction(pattern: str) -> str:
    """The first, in alphabetical order, of the patterns that differ from it only in direction."""
    return min(pattern_of(*each) for each in product(*((e, e[::-1]) for e in pattern.split())))


def is_triangle(pattern: str) -> bool:
    return without_direction(pattern) == "ab ac bc"


def _counters() -> list[str | None]:
    """The pattern of each count that `count_stars` and then `count_triangles` give."""
    stars = ["ox ox ox", "ox ox oy", "ox oy ox", "oy ox ox"]
    triangles = ["xy ox oy", "ox xy oy", "ox oy xy"]
    patterns = [
        # Both nodes see a motif of two. It counts at the one that sends its first event.
        None
        if shape == stars[0] and steps[0] < 0
        else pattern_of(*(event[::step] for event, step in zip(shape.split(), steps, strict=True)))
        for shape in stars + triangles
        for steps in product((1, -1), repeat=3)
    ]
    for *later, c, b, a in product((0, 1), repeat=6):
        # Each event's rank is the number of those before it. Bits that form a circle never occur.
        ranks = later[2] + later[1], 1 - later[2] + later[0], 2 - later[1] - later[0]
        events = (side[:: 1 - 2 * back] for side, back in (("ox", a), ("xy", b), ("oy", c)))
        patterns.append(pattern_of(*(each for _, each in sorted(zip(ranks, events, strict=True)))))
    return patterns


_COUNTERS = _counters()


@kernel
def _slide(ticks: np.ndarray, window: float, start: int, stop: int, back: np.ndarray) -> None:
    first = back[start - 1] if start else 0
    for event in range(start, stop):
        while ticks[event] - ticks[first] > window:
            first += 1
        back[event] = first


@kernel
def _cut(back: np.ndarray, windows: int, least: int, cuts: np.ndarray) -> int:
    # A slice ends only where the window before the cut is a fraction of it, so the events
    # that two slices share are at most that fraction of the log.
    cuts[0], count = 0, 1
    for event in range(len(back)):
        if event - cuts[count - 1] >= max(least, windows * (event - back[event])):
            cuts[count] = event
            count += 1
    cuts[count] = len(back)
    return count + 1


@kernel
def _lay_out(
    source: np.ndarray,
    target: np.ndarray,
    back: np.ndarray,
    cuts: np.ndarray,
    copy_of: np.ndarray,
    original: np.ndarray,
    new_source: np.ndarray,
    new_target: np.ndarray,
    new_back: np.ndarray,
    counted_from: np.ndarray,
) -> int:
    # `copy_of` counts from 1, and holds for this slice only if it is above `earlier`.
    place, nodes = 0, 0
    for each in range(len(cuts) - 1):
        first, earlier = back[cuts[each]], nodes
        shift = place - first
        for event in range(first, cuts[each + 1]):
            soon = min(event + 16, len(source) - 1)
            prefetch(copy_of, source[soon])
            prefetch(copy_of, target[soon])
            for node in (source[event], target[event]):
                if copy_of[node] <= earlier:
                    original[nodes] = node
                    nodes += 1
                    copy_of[node] = nodes
            new_source[place] = copy_of[source[event]] - 1
            new_target[place] = copy_of[target[event]] - 1
            new_back[place] = max(back[event], first) + shift
            counted_from[place] = cuts[each] + shift
            place += 1
    return nodes
