"""Visiting each triangle of a graph once, and the census that tells when each edge was closed."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple, TypeVar

import numpy as np

from eventlab.network.adjacency import Adjacency, list_neighbours
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans, task
from eventlab.runtime.threads import checkpoint, cut_into_blocks, parallel_map, thread_count

Tally = TypeVar("Tally")

#: The `closed_by` of an edge that lies in no triangle.
NEVER = np.iinfo(np.int32).max
#: Each worker keeps a tally of its own, so their number bounds the memory.
_MOST_WORKERS = 8


class Census(NamedTuple):
    #: Each edge's number of triangles, which is its ends' number of common neighbours.
    triangles: np.ndarray
    #: The edge whose arrival first gave those ends a common neighbour: the minimum, over the
    #: edge's triangles, of the later of the other two.
    closed_by: np.ndarray


def point_upwards(source: np.ndarray, target: np.ndarray, degree: np.ndarray) -> Adjacency:
    """List each edge only at its end of lower degree (Chiba and Nishizeki 1985).

    No node then lists more than √(2E) others, so a hub costs nothing special.
    """
    lower, higher = np.empty_like(source), np.empty_like(source)
    fan_out = np.zeros(len(degree), np.int32)
    _orient(source, target, degree.astype(np.int32), lower, higher, fan_out)
    return list_neighbours(lower, higher, fan_out, both_ways=False)


def tally_triangles[Tally](
    upwards: Adjacency, blank: Callable[[], Tally], add: Callable[[np.ndarray, Tally], None]
) -> list[Tally]:
    """Call `add(sides, tally)` on batches of triangles, each a row of its three sides.

    A side is a place in `upwards`, not an edge's number, because places are met nearly in order,
    and so stay in the cache. The first and third leave the triangle's lowest corner, and the
    second goes on from the first.

    Every worker fills a `blank()` of its own. Which triangles it gets is a matter of timing, so
    the caller must merge the tallies in a way that no order can change.
    """
    starts = upwards.starts
    widest = int(np.diff(starts).max(initial=1))
    # A block of this many edges takes a fraction of a second, even in a clique.
    block_size = min(1 << 16, (1 << 26) // widest)
    blocks = cut_into_blocks(starts, block_size)
    waiting = iter(blocks)

    def work(_: int) -> Tally:
        tally, place_of = blank(), np.full(len(starts), -1, np.int32)
        sides = np.empty((widest**2 // 2 + (1 << 15), 3), np.int32)
        for corner, stop in waiting:
            while corner < stop:
                checkpoint()
                corner, found = _list(starts, upwards.neighbour, corner, stop, place_of, sides)
                add(sides[:found], tally)
            progress.advance()
        return tally

    with task("Counting triangles", len(blocks)) as progress:
        return parallel_map(work, range(min(thread_count(), len(blocks), _MOST_WORKERS)))


def take_census(upwards: Adjacency) -> Census:
    edge = upwards.edge
    tallies = tally_triangles(
        upwards,
        lambda: Census(np.zeros(len(edge), np.int32), np.full(len(edge), NEVER, np.int32)),
        lambda sides, tally: _add_to_census(sides, edge, *tally),
    )

    def merged(field: int) -> np.ndarray:
        merge, by_edge = (np.add, np.minimum)[field], np.empty_like(edge)
        for start, stop in spans(len(edge), "Counting triangles"):
            by_edge[edge[start:stop]] = reduce(merge, (each[field][start:stop] for each in tallies))
        return by_edge

    return Census(*parallel_map(merged, range(2)))


@kernel
def _orient(
    source: np.ndarray,
    target: np.ndarray,
    degree: np.ndarray,
    lower: np.ndarray,
    higher: np.ndarray,
    fan_out: np.ndarray,
) -> None:
    for each in range(len(source)):
        one, other = min(source[each], target[each]), max(source[each], target[each])
        lower[each] = one if degree[one] < degree[other] else other
        higher[each] = one ^ other ^ lower[each]
    for node in lower:
        fan_out[node] += 1


@kernel
def _list(
    starts: np.ndarray,
    neighbour: np.ndarray,
    first: int,
    stop: int,
    place_of: np.ndarray,
    sides: np.ndarray,
) -> tuple[int, int]:
    # A triangle is found from its lowest corner, as a step onward from one listed neighbour
    # to another. Stops at the first corner whose triangles might not fit in `sides`.
    last, found = len(neighbour) - 1, 0
    for corner in range(first, stop):
        begin, end = starts[corner], starts[corner + 1]
        if found + (end - begin) ** 2 // 2 >= len(sides):
            return corner, found
        # One bit for each neighbour turns most steps away without a cache miss.
        sieve = 0
        for place in range(begin, end):
            sieve |= 1 << (neighbour[place] & 63)
            later, soon = neighbour[min(place + 24, last)], neighbour[min(place + 12, last)]
            prefetch(starts, later)
            prefetch(place_of, later)
            prefetch(neighbour, starts[soon])
        if end - begin < 2:
            continue
        for place in range(begin, end):
            place_of[neighbour[place]] = place
        for place in range(begin, end):
            middle = neighbour[place]
            for onward in range(np.uint64(starts[middle]), np.uint64(starts[middle + 1])):
                far = np.uint32(neighbour[onward])
                if sieve >> (far & 63) & 1:
                    row, back = np.uint64(found), place_of[far]
                    sides[row, 0], sides[row, 1], sides[row, 2] = place, onward, back
                    found += back >= 0
        for place in range(begin, end):
            place_of[neighbour[place]] = -1
    return stop, found


@kernel
def _add_to_census(
    sides: np.ndarray, edge: np.ndarray, triangles: np.ndarray, closed_by: np.ndarray
) -> None:
    for each in range(len(sides)):
        one, two = np.uint32(sides[each, 0]), np.uint32(sides[each, 1])
        three = np.uint32(sides[each, 2])
        a, b, c = edge[one], edge[two], edge[three]
        for side, closer in ((one, max(b, c)), (two, max(a, c)), (three, max(a, b))):
            triangles[side] += 1
            closed_by[side] = min(closed_by[side], closer)
