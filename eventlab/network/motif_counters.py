"""Counting the motifs around each node and on each triangle, from running sums.

Counts come by shape, and within a shape by the directions of the three events, read as a binary
number. An event is 0 if it leaves the node o (or, between x and y, if it leaves x).
"""

from typing import NamedTuple

import numpy as np

from eventlab.network.adjacency import list_neighbours
from eventlab.network.edges import number_edges
from eventlab.network.graph import Graph
from eventlab.network.triangles import tally_triangles
from eventlab.runtime.kernels import kernel, lean_kernel, prefetch
from eventlab.runtime.progress import SPAN, spans
from eventlab.runtime.threads import checkpoint

#: A count is kept in two rows: its lowest bits, and the rest, which is carried over often enough.
_LOW_BITS, _CARRY_EVERY = 40, 256
# The columns of a side's timeline: the event; the first event of its window; and how many events
# before this one, over all timelines, ran from the higher node to the lower.
_EVENT, _BACK, _DOWNWARD = range(3)


class Slices(NamedTuple):
    """Events among `nodes` nodes. A motif counts if its first event is `back[last]` or later,
    and its last event is `counted_from[last]` or later, which is the same for all three."""

    nodes: int
    source: np.ndarray
    target: np.ndarray
    back: np.ndarray
    counted_from: np.ndarray


def count_stars(slices: Slices) -> tuple[list[int], np.ndarray]:
    """The counts of ox ox ox, ox ox oy, ox oy ox and oy ox ox; and each node's sum as o."""
    nodes, source, target, back, counted_from = slices
    sizes = np.bincount(source, minlength=nodes) + np.bincount(target, minlength=nodes)
    starts, partner, event = list_neighbours(source, target, sizes, both_ways=True)
    # All that the counter asks about an event lies together, to cost one wait for memory.
    about = np.empty((len(back), 2), np.int32)
    for start, stop in spans(len(back), "Counting motifs", 1 << 16):
        part, counted = slice(start, stop), counted_from[start:stop] <= np.arange(start, stop)
        about[part, 0], about[part, 1] = source[part], np.where(counted, back[part], ~back[part])
    rows = np.empty((min(nodes, int(sizes.max())) + 1, 10), np.int64)
    row_of, inward = np.zeros(nodes, np.int32), np.empty(sizes.max(), np.int8)
    counts, at_node = np.zeros((2, 32), np.int64), np.zeros(nodes)
    node = 0
    while node < nodes:
        checkpoint()
        node = _stars(starts, partner, event, about, node, row_of, rows, inward, counts, at_node)
    return _whole(counts), at_node


def count_triangles(slices: Slices) -> list[int]:
    """The counts of xy ox oy, ox xy oy and ox oy xy."""
    edges = number_edges(slices.source, slices.target)
    upwards = Graph(slices.nodes, edges.source, edges.target, edges.weight).upwards
    starts, _, event = list_neighbours(
        edges.of_event, edges.of_event, edges.weight, both_ways=False
    )
    timelines = np.zeros((len(event) + 1, 3), np.int32)
    for start, stop in spans(len(event), "Counting motifs"):
        _describe(event, start, stop, slices.source, slices.target, slices.back, timelines)
    # For each edge: where its timeline begins and ends, and the sum of its two nodes.
    sides = np.column_stack([starts[:-1], starts[1:], edges.source + edges.target])
    longest = 2 * int(edges.weight.max())

    def add(triangles: np.ndarray, counts: np.ndarray) -> None:
        triangles, done = upwards.edge[triangles], 0
        merged, sums = np.empty((longest, 7), np.int32), np.empty((4, 5), np.int64)
        while done < len(triangles):
            checkpoint()
            done = _triangles(
                triangles, done, sides, timelines, slices.counted_from, merged, sums, counts
            )
            _carry(counts)

    tallies = tally_triangles(upwards, lambda: np.zeros((2, 24), np.int64), add)
    return [sum(each) for each in zip(*map(_whole, tallies), strict=True)]


def _whole(counts: np.ndarray) -> list[int]:
    return [low + (high << _LOW_BITS) for low, high in counts.T.tolist()]


@lean_kernel
def _carry(counts: np.ndarray) -> None:
    for each in range(counts.shape[1]):
        counts[1, each] += counts[0, each] >> _LOW_BITS
        counts[0, each] &= (1 << _LOW_BITS) - 1


@lean_kernel
def _stars(
    starts: np.ndarray,
    partner: np.ndarray,
    event: np.ndarray,
    about: np.ndarray,
    first_node: int,
    row_of: np.ndarray,
    rows: np.ndarray,
    inward: np.ndarray,
    counts: np.ndarray,
    at_node: np.ndarray,
) -> int:
    # A window slides over a node's events. For the directions d and e, a partner's row holds:
    #   [d]           its events in the window;
    #   [2 + 2d + e]  the pairs of those, d and then e;
    #   [6 + 2d + e]  over its events d in the window, the sum of the node's earlier events e.
    # Row 0 holds the node's events that have entered, the pairs of all partners together, and
    # the events that have left. Each count is then a difference of these sums.
    for node in range(first_node, len(at_node)):
        begin, end = starts[node], starts[node + 1]
        if begin > starts[first_node] + SPAN:
            return node
        if end - begin < 3:
            continue
        for column in range(10):
            rows[0, column] = 0
        used, oldest, total = 0, begin, 0.0
        for place in range(begin, end):
            soon = min(place + 16, len(event) - 1)
            prefetch(about, 2 * event[soon])
            prefetch(row_of, partner[soon])
            source, back = about[event[place], 0], about[event[place], 1]
            while event[oldest] < max(back, ~back):
                row, d = np.uint32(row_of[partner[oldest]]), inward[oldest - begin]
                rows[row, d] -= 1
                for e in range(2):
                    rows[row, 2 + 2 * d + e] -= rows[row, e]
                    rows[0, 2 + 2 * d + e] -= rows[row, e]
                    rows[row, 6 + 2 * d + e] -= rows[0, 6 + e]
                rows[0, 6 + d] += 1
                oldest += 1
            if not row_of[partner[place]]:
                used += 1
                row_of[partner[place]] = used
                for column in range(10):
                    rows[used, column] = 0
            row, last = np.uint32(row_of[partner[place]]), np.int64(source != node)
            inward[place - begin] = last
            if back >= 0 and place - oldest > 1:
                for d in range(2):
                    for e in range(2):
                        same, way = rows[row, 2 + 2 * d + e], 4 * d + 2 * e + last
                        pair = rows[0, 2 + 2 * d + e]
                        after = rows[row, d] * (rows[0, e] - (d == e)) - rows[row, 6 + 2 * d + e]
                        before = rows[row, 6 + 2 * e + d] - rows[row, e] * rows[0, 6 + d]
                        counts[0, way] += same
                        counts[0, 8 + way] += pair - same
                        counts[0, 16 + way] += after - same
                        counts[0, 24 + way] += before - same
                        total += pair + after + before - 2 * same
            for d in range(2):
                rows[row, 2 + 2 * d + last] += rows[row, d]
                rows[0, 2 + 2 * d + last] += rows[row, d]
                rows[row, 6 + 2 * last + d] += rows[0, d]
            rows[row, last] += 1
            rows[0, last] += 1
            if place % _CARRY_EVERY == 0:
                _carry(counts)
        for place in range(begin, end):
            row_of[partner[place]] = 0
        at_node[node] = total
    return len(at_node)


@kernel
def _describe(
    event: np.ndarray,
    start: int,
    stop: int,
    source: np.ndarray,
    target: np.ndarray,
    back: np.ndarray,
    timelines: np.ndarray,
) -> None:
    for place in range(start, stop):
        for column in (source, target, back):
            prefetch(column, event[min(place + 24, stop - 1)])
        each = np.uint32(event[place])
        timelines[place, _EVENT], timelines[place, _BACK] = each, back[each]
        timelines[place + 1, _DOWNWARD] = timelines[place, _DOWNWARD] + (
            source[each] > target[each]
        )


@lean_kernel
def _first_from(timelines: np.ndarray, low: int, high: int, column: int, value: int) -> int:
    """The first place from `low` to `high` whose column holds at least `value`."""
    while low < high:
        middle = (low + high) >> 1
        if timelines[np.uint64(middle), column] < value:
            low = middle + 1
        else:
            high = middle
    return low


@lean_kernel
def _triangles(
    triangles: np.ndarray,
    start: int,
    sides: np.ndarray,
    timelines: np.ndarray,
    counted_from: np.ndarray,
    merged: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> int:
    # Only the two lighter sides are walked, so a heavy edge in many triangles costs little.
    steps = 0
    for each in range(start, len(triangles)):
        if steps > 4 * SPAN:
            return each
        for side in range(3):
            prefetch(sides, 3 * np.int64(triangles[min(each + 8, len(triangles) - 1), side]))
            soon = sides[triangles[min(each + 4, len(triangles) - 1), side], 0]
            prefetch(timelines, 3 * soon)
        one, two, heavy = triangles[each, 0], triangles[each, 1], triangles[each, 2]
        if sides[one, 1] - sides[one, 0] > sides[heavy, 1] - sides[heavy, 0]:
            one, heavy = heavy, one
        if sides[two, 1] - sides[two, 0] > sides[heavy, 1] - sides[heavy, 0]:
            two, heavy = heavy, two
        if sides[one, 2] > sides[two, 2]:
            one, two = two, one
        # The light sides meet at the corner. The first leads to the heavy side's lower node.
        corner = (sides[one, 2] + sides[two, 2] - sides[heavy, 2]) >> 1
        place, other, side, found, latest = sides[one, 0], sides[two, 0], 0, 0, -1
        end, other_end, low, high = sides[one, 1], sides[two, 1], sides[heavy, 0], sides[heavy, 1]
        steps += end - place + other_end - other
        latest_other, counted = -1, -1
        while place < end or other < other_end:
            if place == end or (
                other < other_end and timelines[other, _EVENT] < timelines[place, _EVENT]
            ):
                place, other, end, other_end, side = other, place, other_end, end, 1 - side
                latest, latest_other = latest_other, latest
            latest, back = timelines[place, _EVENT], timelines[place, _BACK]
            # An event matters only if one of the other side shares a window with it.
            if latest_other >= back or (other < other_end and timelines[other, _BACK] <= latest):
                if not found:
                    counted = counted_from[latest]
                downward = timelines[place + 1, _DOWNWARD] - timelines[place, _DOWNWARD]
                inward = downward ^ (2 * corner > sides[two if side else one, 2])
                at = _first_from(timelines, low, high, _EVENT, latest)
                merged[found, 0], merged[found, 1] = latest, back
                merged[found, 2], merged[found, 3] = 2 * side + inward, at
                merged[found, 4] = _first_from(timelines, low, at, _EVENT, back)
                merged[found, 5] = _first_from(timelines, at, high, _BACK, latest + 1)
                merged[found, 6] = latest >= counted
                found += 1
            place += 1
        if found:
            since = _first_from(timelines, low, high, _EVENT, counted)
            _add_pairs(merged, found, since, timelines, sums, counts)
    return len(triangles)


@lean_kernel
def _add_pairs(
    merged: np.ndarray,
    found: int,
    since: int,
    timelines: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    # A row of `merged` is an event of a light side: its number, the start of its window, its side
    # and direction, then the places on the heavy side of itself, of its window's start and of the
    # end of the window that it opens. For a pair of such events, the heavy ones before, between
    # and after them lie between those places, so their number is a difference of two prefix sums.
    # `sums` has, for the window's events of each side and direction, their number and those sums.
    for row in range(4):
        for column in range(5):
            sums[row, column] = 0
    oldest = 0
    for each in range(found):
        while merged[oldest, 0] < merged[each, 1]:
            _enter(merged, oldest, -1, timelines, sums)
            oldest += 1
        side, later = merged[each, 2] >> 1, merged[each, 2] & 1
        at, opens, counted = merged[each, 3], merged[each, 4], merged[each, 6]
        for earlier in range(2):
            row = 2 * (1 - side) + earlier
            for downward in range(2 if sums[row, 0] else 0):
                # The earlier light event leads to x, which is the lower node if its side is 0.
                way, many = downward ^ (1 - side), sums[row, 0]
                own, closes = sums[row, 1 + downward], sums[row, 3 + downward]
                before = own - many * _prefix(timelines, opens, downward)
                between = many * _prefix(timelines, at, downward) - own
                after = closes - many * _prefix(timelines, max(at, since), downward)
                counts[0, 4 * way + 2 * earlier + later] += counted * before
                counts[0, 8 + 4 * earlier + 2 * way + later] += counted * between
                counts[0, 16 + 4 * earlier + 2 * later + way] += after
        _enter(merged, each, 1, timelines, sums)
        if each % _CARRY_EVERY == 8:
            _carry(counts)


@lean_kernel
def _enter(
    merged: np.ndarray, each: int, sign: int, timelines: np.ndarray, sums: np.ndarray
) -> None:
    row = merged[each, 2]
    sums[row, 0] += sign
    for downward in range(2):
        sums[row, 1 + downward] += sign * _prefix(timelines, merged[each, 3], downward)
        sums[row, 3 + downward] += sign * _prefix(timelines, merged[each, 5], downward)


@lean_kernel
def _prefix(timelines: np.ndarray, place: int, downward: int) -> int:
    """The events before a place that run downward, or else upward."""
    return timelines[place, _DOWNWARD] if downward else place - timelines[place, _DOWNWARD]
