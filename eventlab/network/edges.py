"""Giving each event its edge."""

from dataclasses import dataclass

import numpy as np

from eventlab.errors import EventlabError
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import spans, task
from eventlab.runtime.threads import parallel_map, shared_property

MOST_EDGES = np.iinfo(np.int32).max - 1
_HASHED_AT_ONCE = 1 << 21
_LOOK_AHEAD = 32
#: The count of edges is foreseen to within about 1/√_BINS.
_BINS = 1 << 12


@dataclass(eq=False)
class Edges:
    """Edges, numbered in the order of their first events. Events are counted from 0."""

    #: Each event's edge.
    of_event: np.ndarray
    #: Each edge's first event, and that event's two ends.
    first: np.ndarray
    source: np.ndarray
    target: np.ndarray

    @shared_property
    def weight(self) -> np.ndarray:
        """Each edge's number of events, in either direction."""
        weight = np.zeros(len(self.first), np.int64)
        for start, stop in spans(len(self.of_event), "Weighing edges"):
            _weigh(self.of_event[start:stop], weight)
        return weight


def number_edges(source: np.ndarray, target: np.ndarray) -> Edges:
    """Find the unordered pairs that met.

    >>> edges = number_edges(*np.array([[0, 1, 1], [1, 2, 0]], np.int32))
    >>> edges.of_event.tolist(), edges.weight.tolist()
    ([0, 1, 0], [2, 1])
    """
    of_event = event_array(len(source), np.int32)
    # Growing the table on the way would take as long as filling it.
    room = _likely_most_edges(_hash_pairs(source, target, of_event), len(source))
    while (first := _number_within(source, target, of_event, min(room, MOST_EDGES))) is None:
        if room >= MOST_EDGES:
            raise EventlabError(f"A log may have at most {MOST_EDGES:,} edges. Use --head.")
        room *= 2
        _hash_pairs(source, target, of_event)
    return Edges(of_event, first, source[first], target[first])


def _hash_pairs(source: np.ndarray, target: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Fill in 32 bits of each event's hash, and give the least hash in each of the bins."""

    def least_in(start: int) -> np.ndarray:
        least, part = np.full(_BINS, 2**32, np.uint64), slice(start, start + _HASHED_AT_ONCE)
        _hash(source[part], target[part], hashes[part], least)
        progress.advance(len(hashes[part]))
        return least

    with task("Counting edges", len(source)) as progress:
        starts = range(0, len(source) or 1, _HASHED_AT_ONCE)
        return np.min(parallel_map(least_in, starts), axis=0)


def _likely_most_edges(least: np.ndarray, events: int) -> int:
    """A little over the number of edges: with n distinct pairs in a bin, the least hash lies about
    1/n of the way up."""
    return min(events, int(1.1 * _BINS * 2**32 / max(1, least.mean())))


def _number_within(
    source: np.ndarray, target: np.ndarray, of_event: np.ndarray, room: int
) -> np.ndarray | None:
    """Turn the hashes in `of_event` into edges. Give each one's first event, if all find `room`."""
    # By open addressing, a row is (low end, high end, edge). A high end of 0 marks a free row.
    table = np.empty((min(room * 7 // 4 + 2, 2**32), 3), np.int32)
    # The first touch of fresh memory is slow, and this is the one step that the cores can share.
    parallel_map(lambda rows: rows.fill(0), np.array_split(table, 1 + table.nbytes // 2**24))
    first, count = np.empty(room, np.int64), 0
    for start, stop in spans(len(source), "Finding edges"):
        ends = source[start:stop], target[start:stop]
        count = _number(*ends, start, table, count, of_event[start:stop], first)
        if count > room:
            return None
    return first[:count]


@kernel
def _hash(source: np.ndarray, target: np.ndarray, hashes: np.ndarray, least: np.ndarray) -> None:
    for event in range(len(source)):
        one, other = source[event], target[event]
        mixed = np.uint64(min(one, other) << 32 | max(one, other)) * np.uint64(0x9E3779B97F4A7C15)
        mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
        place, value = (mixed >> np.uint64(20)) % np.uint64(_BINS), mixed >> np.uint64(32)
        hashes[event] = value
        if value < least[place]:
            least[place] = value


@kernel
def _number(
    source: np.ndarray,
    target: np.ndarray,
    start: int,
    table: np.ndarray,
    count: int,
    of_event: np.ndarray,
    first: np.ndarray,
) -> int:
    # Each event's home row is found first, so that it can be fetched well before it is needed.
    rows, last = np.uint64(len(table)), len(source) - 1
    for event in range(len(source)):
        of_event[event] = np.uint64(np.uint32(of_event[event])) * rows >> np.uint64(32)
    for event in range(len(source)):
        ahead = 3 * np.int64(np.uint32(of_event[np.uint64(min(event + _LOOK_AHEAD, last))]))
        prefetch(table, ahead)
        prefetch(table, ahead + 8)
        low, high = min(source[event], target[event]), max(source[event], target[event])
        row = np.uint32(of_event[event])
        while table[row, 1] and (table[row, 0] != low or table[row, 1] != high):
            row = np.uint32(row + 1 if row + 1 < len(table) else 0)
        if not table[row, 1]:
            if count == len(first):
                return count + 1
            table[row, 0], table[row, 1], table[row, 2] = low, high, count
            first[count] = start + event
            count += 1
        of_event[event] = table[row, 2]
    return count


@kernel
def _weigh(of_event: np.ndarray, weight: np.ndarray) -> None:
    for event in range(len(of_event)):
        prefetch(weight, of_event[np.uint64(min(event + 2 * _LOOK_AHEAD, len(of_event) - 1))])
        weight[np.uint32(of_event[event])] += 1
