"""Second neighbours and common neighbours in the graph as it was at some moment.

A moment is given by the nodes' degrees then: a node's neighbours are listed in the order in which
it met them, so its first k are those that it had at degree k.
"""

import numpy as np

from eventlab.network.adjacency import Adjacency
from eventlab.network.graph import Graph
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.threads import checkpoint

#: Steps in one call of a kernel: a fraction of a second.
_BLOCK = 1 << 24


def walks_from(graph: Graph) -> np.ndarray:
    """Each node's number of two-step walks, which is the sum of its neighbours' degrees."""
    degree = graph.degree
    return graph.sum_at_nodes(degree[graph.source] + degree[graph.target]) - degree**2


def count_second_neighbours(
    adjacency: Adjacency, degree: np.ndarray, nodes: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each of `nodes`' number of second neighbours; and those pairs counted by their number of
    common neighbours, each with its node's weight."""
    reach = np.zeros(len(nodes), np.int64)
    pairs = np.zeros(degree[nodes].max(initial=0) + 1)
    common = np.zeros(len(degree), np.int32)
    done = 0
    while done < len(nodes):
        checkpoint()
        done = _walk(*adjacency[:2], degree, nodes, weights, done, common, reach, pairs)
    return reach, pairs


def count_common_neighbours(
    adjacency: Adjacency, degree: np.ndarray, later_degree: np.ndarray
) -> np.ndarray:
    """The edges made between two moments, counted by their common neighbours at the first."""
    edges = np.zeros(degree.max() + 1, np.int64)
    marked_by = np.full(len(degree), -1, np.int32)
    done = 0
    while done < len(degree):
        checkpoint()
        done = _intersect(*adjacency[:2], degree, later_degree, done, marked_by, edges)
    return edges


@kernel
def _walk(
    starts: np.ndarray,
    neighbour: np.ndarray,
    degree: np.ndarray,
    nodes: np.ndarray,
    weights: np.ndarray,
    done: int,
    common: np.ndarray,
    reach: np.ndarray,
    pairs: np.ndarray,
) -> int:
    steps = 0
    while done < len(nodes) and steps < _BLOCK:
        node = nodes[done]
        begin, end = starts[node], starts[node] + degree[node]
        # Three rounds over the walks: fetch them, count their ends, and read the counts off.
        # No address in a round depends on a cache miss in it, so the misses overlap.
        for place in range(begin, end):
            prefetch(neighbour, starts[neighbour[place]])
            steps += degree[neighbour[place]]
        for middle in neighbour[begin:end]:
            for far in neighbour[starts[middle] : starts[middle] + degree[middle]]:
                common[np.uint32(far)] += 1
        common[node] = 0
        for middle in neighbour[begin:end]:
            common[middle] = 0
        second, single = 0, 0
        for middle in neighbour[begin:end]:
            for far in neighbour[starts[middle] : starts[middle] + degree[middle]]:
                shared = common[np.uint32(far)]
                common[np.uint32(far)] = 0
                second += shared > 0
                single += shared == 1
                if shared > 1:
                    pairs[shared] += weights[done]
        if single:  # Most pairs; adding them one by one would wait on each sum.
            pairs[1] += single * weights[done]
        reach[done] = second
        done += 1
    return done


@kernel
def _intersect(
    starts: np.ndarray,
    neighbour: np.ndarray,
    degree: np.ndarray,
    later_degree: np.ndarray,
    node: int,
    marked_by: np.ndarray,
    edges: np.ndarray,
) -> int:
    # The end of higher degree marks its neighbours once for all its new edges, and the other
    # end's are looked up. So an edge costs its smaller degree, and a hub nothing special.
    steps = 0
    while node < len(degree) and steps < _BLOCK:
        if later_degree[node] > degree[node] > 0:
            for place in range(starts[node], starts[node] + degree[node]):
                marked_by[neighbour[place]] = node
            for place in range(starts[node] + degree[node], starts[node] + later_degree[node]):
                other = neighbour[place]
                if degree[other] < degree[node] + (other < node):
                    shared = 0
                    for onward in range(starts[other], starts[other] + degree[other]):
                        shared += marked_by[neighbour[onward]] == node
                    edges[shared] += 1
                    steps += degree[other]
        node += 1
    return node
