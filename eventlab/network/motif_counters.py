"""Counting the motifs around each node and on each triangle, from running sums.

Counts come by shape, and within a shape by the directions of the three events, read as a binary
number. An event is 0 if it leaves the node o (or, between x and y, if it leaves x).
"""

from typing import Any, NamedTuple

import numpy as np

from eventlab.network.adjacency import list_neighbours
from eventlab.network.edges import number_edges
from eventlab.network.graph import Graph
from eventlab.network.temporal import Network
from eventlab.network.triangles import tally_triangles
from eventlab.runtime.kernels import kernel, lean_kernel, prefetch
from eventlab.runtime.memory import aligned_rows
from eventlab.runtime.progress import SPAN, spans
from eventlab.runtime.threads import checkpoint

#: A count is kept in two rows: its lowest bits, and the rest, which is carried over often enough.
_LOW_BITS, _CARRY_EVERY = 40, 256
# The columns of a side's timeline: the event; the first event of its window; and how many events
# before this one, over all timelines, ran from the higher node to the lower.
_EVENT, _BACK, _DOWNWARD = range(3)
# The columns of a side: where its timeline begins and ends; the sum of its two nodes; and for its
# first two events, their `_AGAINST` and `_COUNTED` bits, and from `_PAIR` on their numbers and
# windows' starts.
_BEGIN, _END, _SUM, _FLAGS, _PAIR = range(5)
#: The bits of a triple of events, one from each side. The lowest three are `_AGAINST` for each:
#: it runs against the way its side is listed. The next three are set where the first side's is
#: later than the second's, the first's than the third's, and the second's than the third's.
_AGAINST, _COUNTED, _APART = 1, 64, 128
#: A 1 in every byte, and in the bytes of the triples that take each side's second event.
_BYTES, _A, _B, _C = 0x0101010101010101, 0x0101010100000000, 0x0101000001010000, 0x0100010001000100
#: For arguments, since numba compiles a kernel again for each type or constant that it is given.
_wide: Any = np.int64


class Slices(NamedTuple):
    """Events among `nodes` nodes. A motif counts if its first event is `back[last]` or later,
    and its last event is `counted_from[last]` or later, which is the same for all three."""

    nodes: int
    source: np.ndarray
    target: np.ndarray
    back: np.ndarray
    counted_from: np.ndarray


def count_stars(slices: Slices, sizes: np.ndarray | None = None) -> tuple[list[int], np.ndarray]:
    """The counts of ox ox ox, ox ox oy, ox oy ox and oy ox ox; and each node's sum as o.
    `sizes` are the nodes' numbers of events, if they are known."""
    nodes, source, target, back, counted_from = slices
    if sizes is None:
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


def count_triangles(slices: Slices, network: Network | None = None) -> list[int]:
    """The counts of xy ox oy, ox xy oy and ox oy xy. Then, for the triangles with at most two
    events a side, which are left out of those: the counts of ox, xy and oy by their six bits.

    If the slices are just a network's log, its edges need not be found again.
    """
    edges = network.edges if network else number_edges(slices.source, slices.target)
    upwards = (
        network.graph if network else Graph(slices.nodes, edges.source, edges.target, edges.weight)
    ).upwards
    # Sides are kept by their places in `upwards`, where those of a triangle lie close.
    place = np.empty_like(upwards.edge)
    place[upwards.edge] = np.arange(len(place), dtype=np.int32)
    place, weight = place.take(edges.of_event), edges.weight.take(upwards.edge)
    starts, _, event = list_neighbours(place, place, weight, both_ways=False)
    timelines, sides = np.zeros((len(event) + 1, 3), np.int32), aligned_rows(len(weight), 8, "i4")
    for start, stop in spans(len(weight), "Counting motifs"):
        _describe(starts, event, upwards.neighbour, start, stop, *slices[1:], timelines, sides)
    longest = 2 * int(weight.max())
    del edges, place, weight, starts, event

    def add(triangles: np.ndarray, tally: tuple[np.ndarray, np.ndarray]) -> None:
        triangles, done = triangles[: _take_light(triangles, sides, tally[1])], 0
        merged, sums = np.empty((longest, 7), np.int32), np.empty((4, 5), np.int64)
        while done < len(triangles):
            checkpoint()
            done = _triangles(
                triangles, done, sides, timelines, slices.counted_from, merged, sums, tally[0]
            )
            _carry(tally[0])

    tallies = tally_triangles(
        upwards, lambda: (np.zeros((2, 24), np.int64), np.zeros(2 * _APART, np.int64)), add
    )
    counts = (_whole(heavy) + light[_COUNTED:_APART].tolist() for heavy, light in tallies)
    return [sum(each) for each in zip(*counts, strict=True)]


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
    starts: np.ndarray, event: np.ndarray, listed_end: np.ndarray, start: int, stop: int,
    source: np.ndarray, target: np.ndarray, back: np.ndarray, counted_from: np.ndarray,
    timelines: np.ndarray, sides: np.ndarray,
) -> None:  # fmt: skip
    for side in range(start, stop):
        begin, end = starts[side], starts[side + 1]
        # A second event that is missing shares a window with none.
        sides[side, _BEGIN], sides[side, _END], sides[side, _PAIR + 3] = begin, end, 2**31 - 1
        for place in range(begin, end):
            soon = event[min(place + 16, len(event) - 1)]
            for column in (source, target, back, counted_from):
                prefetch(column, soon)
            each, rank = np.uint32(event[place]), place - begin
            timelines[place, _EVENT], timelines[place, _BACK] = each, back[each]
            downward = source[each] > target[each]
            timelines[place + 1, _DOWNWARD] = timelines[place, _DOWNWARD] + downward
            if rank < 2:
                flags = (source[each] == listed_end[side]) + _COUNTED * (each >= counted_from[each])
                sides[side, _FLAGS] |= flags << 8 * rank
                sides[side, _SUM] = source[each] + target[each]
                sides[side, _PAIR + 2 * rank], sides[side, _PAIR + 2 * rank + 1] = each, back[each]


@lean_kernel
def _take_light(triangles: np.ndarray, sides: np.ndarray, counts: np.ndarray) -> int:
    # Most triangles have at most two events a side, and all in a group of any size do. Their eight
    # triples are tried without a branch. The others are moved to the front, and counted.
    left = last = run = _wide(0)
    for each in range(len(triangles)):
        for side in range(3):
            prefetch(sides, 8 * np.int64(triangles[min(each + 12, len(triangles) - 1), side]))
        a, b = np.uint32(triangles[each, 0]), np.uint32(triangles[each, 1])
        c = np.uint32(triangles[each, 2])
        most = max(sides[a, _END] - sides[a, _BEGIN], sides[b, _END] - sides[b, _BEGIN])
        if max(most, sides[c, _END] - sides[c, _BEGIN]) > 2:
            triangles[left, 0], triangles[left, 1], triangles[left, 2] = a, b, c
            left += 1
            continue
        # Byte 4i + 2j + k holds the bits of the triple of a's i-th, b's j-th and c's k-th events.
        i, j, k = _wide(_A), _wide(_B), _wide(_C)
        bits = _spread(sides[a, _FLAGS], i, _wide(0)) | _spread(sides[b, _FLAGS], j, _wide(1))
        bits |= _spread(sides[c, _FLAGS], k, _wide(2)) | _compare(sides, a, b, i, j, _wide(8))
        bits |= _compare(sides, a, c, i, k, _wide(16)) | _compare(sides, b, c, j, k, _wide(32))
        # Those of a group are mostly like the one before.
        if bits != last:
            _add_triples(last, run, counts)
            last, run = bits, 0
        run += 1
    _add_triples(last, run, counts)
    return left


@lean_kernel
def _add_triples(bits: int, times: int, counts: np.ndarray) -> None:
    for triple in range(8):
        counts[np.uint8(bits >> 8 * triple)] += times


@lean_kernel
def _spread(flags: int, second: int, side: int) -> int:
    flags = (flags & 257 * _COUNTED) | (flags & 257 * _AGAINST) << side
    return (flags & 255) * (_BYTES ^ second) | (flags >> 8) * second


@lean_kernel
def _compare(sides: np.ndarray, a: int, b: int, a_second: int, b_second: int, later: int) -> int:
    # Three events lie within a window if each two of them do.
    bits = 0
    for i in range(2):
        for j in range(2):
            one, other = sides[a, _PAIR + 2 * i], sides[b, _PAIR + 2 * j]
            apart = (sides[a, _PAIR + 2 * i + 1] > other) | (sides[b, _PAIR + 2 * j + 1] > one)
            chosen = (a_second if i else _BYTES ^ a_second) & (b_second if j else _BYTES ^ b_second)
            bits |= chosen * (later * (one > other) + _APART * apart)
    return bits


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
            prefetch(sides, 8 * np.int64(triangles[min(each + 8, len(triangles) - 1), side]))
            soon = sides[triangles[min(each + 4, len(triangles) - 1), side], _BEGIN]
            prefetch(timelines, 3 * soon)
        one, two, heavy = triangles[each, 0], triangles[each, 1], triangles[each, 2]
        if sides[one, _END] - sides[one, _BEGIN] > sides[heavy, _END] - sides[heavy, _BEGIN]:
            one, heavy = heavy, one
        if sides[two, _END] - sides[two, _BEGIN] > sides[heavy, _END] - sides[heavy, _BEGIN]:
            two, heavy = heavy, two
        if sides[one, _SUM] > sides[two, _SUM]:
            one, two = two, one
        # The light sides meet at the corner. The first leads to the heavy side's lower node.
        corner = (sides[one, _SUM] + sides[two, _SUM] - sides[heavy, _SUM]) >> 1
        place, other, side, found, latest = (
            sides[one, _BEGIN],
            sides[two, _BEGIN],
            0,
            _wide(0),
            _wide(-1),
        )
        end, other_end, low, high = (
            sides[one, _END],
            sides[two, _END],
            sides[heavy, _BEGIN],
            sides[heavy, _END],
        )
        steps += end - place + other_end - other
        latest_other = counted = _wide(-1)
        low, high, by_event, by_back = _wide(low), _wide(high), _wide(_EVENT), _wide(_BACK)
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
                inward = downward ^ (2 * corner > sides[two if side else one, _SUM])
                at = _first_from(timelines, low, high, by_event, _wide(latest))
                merged[found, 0], merged[found, 1] = latest, back
                merged[found, 2], merged[found, 3] = 2 * side + inward, at
                merged[found, 4] = _first_from(timelines, low, at, by_event, _wide(back))
                merged[found, 5] = _first_from(timelines, at, high, by_back, latest + 1)
                merged[found, 6] = latest >= counted
                found += 1
            place += 1
        if found:
            since = _first_from(timelines, low, high, by_event, _wide(counted))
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
    oldest = _wide(0)
    for each in range(found):
        while merged[oldest, 0] < merged[each, 1]:
            _enter(merged, oldest, _wide(-1), timelines, sums)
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
                after = closes - many * _prefix(timelines, np.int32(max(at, since)), downward)
                counts[0, 4 * way + 2 * earlier + later] += counted * before
                counts[0, 8 + 4 * earlier + 2 * way + later] += counted * between
                counts[0, 16 + 4 * earlier + 2 * later + way] += after
        _enter(merged, each, _wide(1), timelines, sums)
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
def _prefix(timelines: np.ndarray, place: Any, downward: int) -> int:
    """The events before a place that run downward, or else upward."""
    return timelines[place, _DOWNWARD] if downward else place - timelines[place, _DOWNWARD]
