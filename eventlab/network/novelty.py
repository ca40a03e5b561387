"""When each node made its new edges, summed up in one pass over the log."""

import math
from typing import NamedTuple

import numpy as np

from eventlab.network.temporal import Network
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans

#: A gap of 2^n up to 2^(n+1) is counted at n + ZERO_POWER. Gaps of 0 are counted at 0.
ZERO_POWER = 128
_LOOK_AHEAD = 8

#: What changes with every event of a node: how many it has had, the group of the latest, and the
#: place among them that its next new event would take.
_POSITION = np.dtype([("events", "i8"), ("group", "i8"), ("place", "i8")])
#: What changes with its new events. `run` of them lie in the latest one's `stretch`.
_HISTORY = np.dtype(
    [(name, "i8") for name in ("count", "first", "last", "last_t", "stretch", "run")]
    + [(name, "f8") for name in ("last_clock", "squares", "crowding")]
)


class Novelty(NamedTuple):
    """A node's new events are those on an edge that did not exist just before them."""

    #: Each node's number of new events.
    new_events: np.ndarray
    #: The sum of the gaps between them, in the node's own events, and of the gaps' squares.
    gap_sum: np.ndarray
    gap_squares: np.ndarray
    #: Σ c·log c over k equal stretches of the node's events, which hold c new ones each.
    crowding: np.ndarray
    #: All the gaps, by powers of 2: in own events, in intrinsic time and in clock time.
    gaps: np.ndarray


def trace_novelty(network: Network) -> Novelty:
    """The events of a group have no order, so a node's new ones are put first among them."""
    log, edges, graph = network.log, network.edges, network.graph
    position, history = np.zeros(log.nodes, _POSITION), np.zeros(log.nodes, _HISTORY)
    gaps = np.zeros((3, 2 * ZERO_POWER), np.int64)
    for start, stop in spans(len(log), "Timing new edges", 1 << 20):
        span = slice(start, stop)
        before = network.before(span)
        new = edges.first[edges.of_event[span]] >= before
        clock: np.ndarray = (
            np.zeros(stop - start) if log.time is None else log.time[span] - log.time[0]
        )
        clock = clock / np.timedelta64(1, "s") if clock.dtype.kind == "m" else clock.astype(float)
        ends = np.column_stack([log.source[span], log.target[span]]).ravel()
        _trace(ends, new, before, clock, graph.degree, graph.strength, position, history, gaps)
    gap_sum = history["last"] - history["first"]
    return Novelty(history["count"], gap_sum, history["squares"], history["crowding"], gaps)


@kernel
def _trace(
    ends: np.ndarray,
    new: np.ndarray,
    before: np.ndarray,
    clock: np.ndarray,
    degree: np.ndarray,
    strength: np.ndarray,
    position: np.ndarray,
    history: np.ndarray,
    gaps: np.ndarray,
) -> None:
    for end in range(len(ends)):
        soon = min(end + 2 * _LOOK_AHEAD, len(ends) - 1)
        prefetch(position, ends[soon])
        if new[soon >> 1]:
            prefetch(history, ends[soon])
        node, event = ends[end], end >> 1
        now, past = position[node], history[node]
        if now.group != before[event]:
            now.group, now.place = before[event], now.events
        now.events += 1
        if not new[event]:
            continue

        if past.count:
            own = float(now.place - past.last)
            past.squares += own * own
            spaces = (own, float(now.group - past.last_t), clock[event] - past.last_clock)
            for kind in range(3):
                power = math.frexp(spaces[kind])[1] - 1 + ZERO_POWER if spaces[kind] > 0 else 0
                gaps[kind, min(max(power, 0), 2 * ZERO_POWER - 1)] += 1
        else:
            past.first = now.place
        stretch = now.place * degree[node] // strength[node]
        if stretch != past.stretch:
            past.stretch, past.run = stretch, 0
        if past.run:
            past.crowding += (past.run + 1) * math.log(past.run + 1) - past.run * math.log(past.run)
        past.run += 1
        past.count += 1
        past.last, past.last_t, past.last_clock = now.place, now.group, clock[event]
        now.place += 1


def shuffled_crowding(events: np.ndarray, new: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """Each node's mean `crowding` over every order of its events: exact, with nothing drawn."""
    crowding = np.zeros(len(events))
    for start, stop in spans(len(events), "Shuffling events", 1 << 18):
        _expect(events[start:stop], new[start:stop], stretches[start:stop], crowding[start:stop])
    return crowding


@kernel
def _log_choose(many: int, some: int) -> float:
    return math.lgamma(many + 1) - math.lgamma(some + 1) - math.lgamma(many - some + 1)


@kernel
def _expect(events: np.ndarray, new: np.ndarray, stretches: np.ndarray, out: np.ndarray) -> None:
    # Stretches come in two lengths, and the number of new events in one is hypergeometric.
    for node in range(len(events)):
        total, marked = events[node], new[node]
        short, longer = total // stretches[node], total % stretches[node]
        for length, how_many in ((short, stretches[node] - longer), (short + 1, longer)):
            if how_many:
                for inside in range(max(2, length + marked - total), min(length, marked) + 1):
                    ways = _log_choose(marked, inside) + _log_choose(
                        total - marked, length - inside
                    )
                    chance = math.exp(ways - _log_choose(total, length))
                    out[node] += how_many * chance * inside * math.log(inside)
