"""Giving each event its edge, in one pass over the log."""

from typing import NamedTuple

import numpy as np

from eventlab.errors import EventlabError
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.memory import event_array, extended
from eventlab.runtime.progress import spans

MOST_EDGES = np.iinfo(np.int32).max - 1
_SPAN = 1 << 16
_LOOK_AHEAD = 32


class Edges(NamedTuple):
    """Edges, numbered in the order of their first events. Events are counted from 0."""

    #: Each event's edge.
    of_event: np.ndarray
    #: Each edge's first event, and that event's two ends.
    first: np.ndarray
    source: np.ndarray
    target: np.ndarray
    #: Each edge's number of events, in either direction.
    weight: np.ndarray


def number_edges(source: np.ndarray, target: np.ndarray) -> Edges:
    """Find the unordered pairs that met.

    >>> edges = number_edges(*np.array([[0, 1, 1], [1, 2, 0]], np.int32))
    >>> edges.of_event.tolist(), edges.weight.tolist()
    ([0, 1, 0], [2, 1])
    """
    of_event = event_array(len(source), np.int32)
    table = np.zeros((0, 3), np.int32)
    first, weight = np.zeros(0, np.int64), np.zeros(0, np.int64)
    count = 0
    for start, stop in spans(len(source), "Finding edges", _SPAN):
        if (needed := count + stop - start) > len(first):
            if needed > MOST_EDGES:
                raise EventlabError(f"A log may have at most {MOST_EDGES:,} edges. Use --head.")
            # Room for the edges that this pace leads to saves moving the table again and again.
            expected = min(count * len(source) // max(start, 1), 6 * count, MOST_EDGES)
            table = _larger_table(table, max(needed, expected))
            room = min(len(table) * 3 // 4, len(source), MOST_EDGES)
            first, weight = extended(first[:count], room), extended(weight[:count], room)
        count = _number(source, target, start, stop, table, count, of_event, first, weight)
    first, weight = first[:count], weight[:count]
    return Edges(of_event, first, source[first], target[first], weight)


def _larger_table(table: np.ndarray, edges: int) -> np.ndarray:
    """An open-addressing table that stays under 3/4 full with `edges` entries.

    A row is (low end, high end, edge). The high end is never 0, so 0 there marks a free row.
    """
    larger = np.zeros((1 << (edges * 4 // 3 + 1).bit_length(), 3), np.int32)
    for start, stop in spans(len(table), "Making room for edges", 1 << 23):
        _move(table[start:stop], larger)
    return larger


@kernel
def _home(low: int, high: int, rows: int) -> int:
    # The top bits of a multiplicative hash: rows keep their order in a larger table, so moving
    # them reads and writes in sequence.
    mixed = (np.uint64(low) << np.uint64(32) | np.uint64(high)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return int(np.int64((mixed >> np.uint64(32)) * np.uint64(rows) >> np.uint64(32)))


@kernel
def _move(old: np.ndarray, table: np.ndarray) -> None:
    for each in range(len(old)):
        if old[each, 1]:
            row = _home(old[each, 0], old[each, 1], len(table))
            while table[row, 1]:
                row = (row + 1) & (len(table) - 1)
            table[row, 0], table[row, 1], table[row, 2] = old[each, 0], old[each, 1], old[each, 2]


@kernel
def _number(
    source: np.ndarray,
    target: np.ndarray,
    start: int,
    stop: int,
    table: np.ndarray,
    count: int,
    of_event: np.ndarray,
    first: np.ndarray,
    weight: np.ndarray,
) -> int:
    # Each event's home row is found first, so that it can be fetched well before it is needed.
    for event in range(start, stop):
        low, high = min(source[event], target[event]), max(source[event], target[event])
        of_event[event] = _home(low, high, len(table))
    for event in range(start, stop):
        ahead = 3 * np.int64(np.uint32(of_event[min(event + _LOOK_AHEAD, stop - 1)]))
        prefetch(table, ahead)
        prefetch(table, ahead + 8)
        low, high = min(source[event], target[event]), max(source[event], target[event])
        row = np.uint32(of_event[event])
        while table[row, 1] and (table[row, 0] != low or table[row, 1] != high):
            row = np.uint32((row + 1) & (len(table) - 1))
        if not table[row, 1]:
            table[row, 0], table[row, 1], table[row, 2] = low, high, count
            first[count] = event
            count += 1
        of_event[event] = table[row, 2]
    for edge in of_event[start:stop]:
        weight[np.uint32(edge)] += 1
    return count
