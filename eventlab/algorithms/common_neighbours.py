"""The common neighbours of a few edges' ends, without a visit to every triangle."""

import numpy as np

from eventlab.algorithms.partitions import members_in_order
from eventlab.network.graph import Graph
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans


def overlap_of(graph: Graph, edges: np.ndarray) -> np.ndarray:
    """`graph.overlap[edges]`.

    >>> kite = Graph(4, np.int32([0, 1, 2, 2]), np.int32([1, 2, 0, 3]), np.ones(4, int))
    >>> overlap_of(kite, np.array([3, 0, 1])).tolist()
    [0.0, 1.0, 0.5]
    """
    starts, neighbour, _ = graph.adjacency
    one, other = graph.source[edges], graph.target[edges]
    larger = np.where(graph.degree[one] > graph.degree[other], one, other)
    order = members_in_order(larger)
    ends = larger[order], (one ^ other ^ larger)[order]
    common, marked_by = np.empty(len(edges), np.int64), np.full(graph.nodes, -1, np.int32)
    for start, stop in spans(len(edges), "Finding overlaps", 1 << 14):
        _count(starts, neighbour, *ends, order, start, stop, marked_by, common)
    return common / np.maximum(graph.degree[one] + graph.degree[other] - 2 - common, 1)


@kernel
def _count(
    starts: np.ndarray,
    neighbour: np.ndarray,
    larger: np.ndarray,
    smaller: np.ndarray,
    order: np.ndarray,
    start: int,
    stop: int,
    marked_by: np.ndarray,
    common: np.ndarray,
) -> None:
    # Edges come sorted by their larger end, so a hub marks its neighbours only once.
    for each in range(start, stop):
        prefetch(starts, smaller[min(each + 8, stop - 1)])
        prefetch(neighbour, starts[smaller[min(each + 4, stop - 1)]])
        one, other, count = larger[each], smaller[each], 0
        if each == 0 or one != larger[each - 1]:
            for place in range(np.uint64(starts[one]), np.uint64(starts[one + 1])):
                marked_by[np.uint32(neighbour[place])] = one
        for place in range(np.uint64(starts[other]), np.uint64(starts[other + 1])):
            count += marked_by[np.uint32(neighbour[place])] == one
        common[order[each]] = count
