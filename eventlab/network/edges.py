"""Giving each event its edge."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from eventlab.errors import EventlabError
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import spans
from eventlab.runtime.threads import shared_property

MOST_EDGES = np.iinfo(np.int32).max - 1
#: With so few events, room for an edge each costs less than foreseeing their count.
_FEW_EVENTS = 1 << 16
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
    room = _likely_most_edges(source, target)
    while (first := _number_within(source, target, of_event, min(room, MOST_EDGES))) is None:
        if room >= MOST_EDGES:
            raise EventlabError(f"A log may have at most {MOST_EDGES:,} edges. Use --head.")
        room *= 2
    return Edges(of_event, first, source[first], target[first])


def _likely_most_edges(source: np.ndarray, target: np.ndarray) -> int:
    """A little over the number of edges, from the least hash in each bin: with n distinct pairs
    in a bin, that lies about 1/n of the way up."""
    if len(source) <= _FEW_EVENTS:
        return len(source)
    least = np.full(_BINS, 2**32, np.uint64)
    for start, stop in spans(len(source), "Counting edges"):
        _note_least(source[start:stop], target[start:stop], least)
    return min(len(source), int(1.1 * _BINS * 2**32 / max(1, least.mean())))


def _number_within(
    source: np.ndarray, target: np.ndarray, of_event: np.ndarray, room: int
) -> np.ndarray | None:
    """Fill in `of_event`. Give each edge's first event, unless the edges outgrow `room`."""
    # By open addressing, a row is (low end, high end, edge). A high end of 0 marks a free row.
    table = np.zeros((min(room * 7 // 4 + 2, 2**32), 3), np.int32)
    first, count = np.empty(room, np.int64), 0
    for start, stop in spans(len(source), "Finding edges"):
        ends = source[start:stop], target[start:stop]
        count = _number(*ends, start, table, count, of_event[start:stop], first)
        if count > room:
            return None
    return first[:count]


@kernel
def _hash(one: int, other: int) -> Any:
    pair = np.uint64(min(one, other) << 32 | max(one, other))
    mixed = pair * np.uint64(0x9E3779B97F4A7C15)
    return (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)


@kernel
def _note_least(source: np.ndarray, target: np.ndarray, least: np.ndarray) -> None:
    for event in range(len(source)):
        mixed = _hash(source[event], target[event])
        place, value = (mixed >> np.uint64(20)) % np.uint64(_BINS), mixed >> np.uint64(32)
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
        mixed = _hash(source[event], target[event]) >> np.uint64(32)
        of_event[event] = mixed * rows >> np.uint64(32)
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
