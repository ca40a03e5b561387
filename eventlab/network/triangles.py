"""One census of the final graph's triangles, which also tells when each edge was closed."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eventlab.network.adjacency import list_neighbours
from eventlab.runtime.kernels import atomic_add, atomic_min, kernel, prefetch
from eventlab.runtime.progress import task
from eventlab.runtime.threads import parallel_map, thread_count

#: The `closed_by` of an edge that lies in no triangle.
NEVER = np.iinfo(np.int32).max


class Census(NamedTuple):
    #: Each edge's number of triangles, which is its ends' number of common neighbours.
    triangles: np.ndarray
    #: The edge whose arrival first gave those ends a common neighbour: the minimum, over the
    #: edge's triangles, of the later of the other two.
    closed_by: np.ndarray


def take_census(source: np.ndarray, target: np.ndarray, degree: np.ndarray) -> Census:
    """Visit each triangle once, from its corner of lowest degree (Chiba and Nishizeki 1985).

    Each edge points to its end of higher degree. No node then points to more than √(2E) others,
    so a hub costs nothing special.
    """
    lower, higher = np.empty_like(source), np.empty_like(source)
    fan_out = np.zeros(len(degree), np.int32)
    _orient(source, target, degree, lower, higher, fan_out)
    starts, neighbour, edge = list_neighbours(lower, higher, fan_out, both_ways=False)
    del lower, higher
    census = Census(np.zeros(len(source), np.int32), np.full(len(source), NEVER, np.int32))

    # A block of this many edges takes a fraction of a second, even in a clique.
    block_size = min(1 << 16, (1 << 26) // int(fan_out.max(initial=1)))
    cuts = np.unique(np.searchsorted(starts, np.arange(0, len(source), block_size)))
    blocks = list(pairwise([*cuts.tolist(), len(degree)]))
    waiting = iter(blocks)

    def work(_: int) -> None:
        edge_to = np.full(len(degree), -1, np.int32)
        for start, stop in waiting:
            _visit_triangles(starts, neighbour, edge, start, stop, edge_to, *census)
            progress.advance()

    with task("Counting triangles", len(blocks)) as progress:
        parallel_map(work, range(min(thread_count(), len(blocks))))
    return census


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
def _visit_triangles(
    starts: np.ndarray,
    neighbour: np.ndarray,
    edge: np.ndarray,
    start: int,
    stop: int,
    edge_to: np.ndarray,
    count: np.ndarray,
    closed_by: np.ndarray,
) -> None:
    last = len(neighbour) - 1
    for corner in range(start, stop):
        begin, end = starts[corner], starts[corner + 1]
        if end - begin < 2:
            continue
        for place in range(begin, end):
            edge_to[neighbour[place]] = edge[place]
        for place in range(begin, end):
            prefetch(starts, neighbour[min(place + 16, last)])
            prefetch(neighbour, starts[neighbour[min(place + 8, last)]])
            middle, first_side = neighbour[place], edge[place]
            found, earliest = 0, NEVER
            for onward in range(starts[middle], starts[middle + 1]):
                third_side = edge_to[neighbour[onward]]
                if third_side < 0:
                    continue
                second_side = edge[onward]
                found += 1
                earliest = min(earliest, max(second_side, third_side))
                atomic_add(count, second_side, 1)
                atomic_add(count, third_side, 1)
                if max(first_side, third_side) < closed_by[second_side]:
                    atomic_min(closed_by, second_side, max(first_side, third_side))
                if max(first_side, second_side) < closed_by[third_side]:
                    atomic_min(closed_by, third_side, max(first_side, second_side))
            if found:
                atomic_add(count, first_side, found)
                atomic_min(closed_by, first_side, earliest)
        for place in range(begin, end):
            edge_to[neighbour[place]] = -1
