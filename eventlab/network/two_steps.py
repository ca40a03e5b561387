"""Second neighbours and common neighbours in the graph as it was at some moment.

A moment is given by the nodes' degrees then: a node's neighbours are listed in the order in which
it met them, so its first k are those that it had at degree k.
"""

import numpy as np

from eventlab.network.adjacency import Adjacency
from eventlab.network.graph import Graph
from eventlab.network.temporal import Network
from eventlab.runtime.kernels import kernel, lean_kernel, prefetch
from eventlab.runtime.progress import spans
from eventlab.runtime.threads import checkpoint

#: Steps in one call of a kernel: a fraction of a second.
_BLOCK = 1 << 24


def walks_from(graph: Graph) -> np.ndarray:
    """Each node's number of two-step walks, which is the sum of its neighbours' degrees."""
    # A node's degree and its sum lie side by side, and cost one cache miss.
    sums = np.column_stack([graph.degree, np.zeros_like(graph.degree)])
    for start, stop in spans(graph.edges, "Counting walks"):
        _add_degrees(graph.source[start:stop], graph.target[start:stop], sums)
    return sums[:, 1]


def final_walks(network: Network) -> np.ndarray:
    """Ask for it as `network.derive(final_walks)`, so that it is computed once."""
    return walks_from(network.graph).copy()


def count_second_neighbours(
    adjacency: Adjacency, degree: np.ndarray, nodes: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each of the distinct `nodes`' number of second neighbours; and those pairs counted by their
    number of common neighbours, each with its node's weight."""
    degree, reach = degree.astype(np.int32, copy=False), np.zeros(len(nodes), np.int64)
    pairs = np.zeros(degree[nodes].max(initial=0) + 1)
    arrivals, at_least = np.zeros(len(degree), np.uint32), np.zeros(len(pairs) + 1, np.int64)
    (starts, neighbour, _), done, floor = adjacency, 0, 0
    while done < len(nodes):
        checkpoint()
        done, floor = _walk(
            starts, neighbour, degree, nodes, weights, done, floor, arrivals, at_least, reach, pairs
        )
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


def were_two_steps_apart(
    graph: Graph, one: np.ndarray, other: np.ndarray, known: np.ndarray
) -> np.ndarray:
    """Whether each pair of nodes had a common neighbour over the graph's first `known` edges.

    For a sample of pairs, this is quicker than a census.
    """
    turned = graph.degree[one] < graph.degree[other]
    larger, smaller = np.where(turned, other, one), np.where(turned, one, other)
    order = np.argsort(larger)
    pairs = larger[order], smaller[order], known[order]
    marks, found = np.full((graph.nodes, 2), -1, np.int32), np.empty(len(one), bool)
    for start, stop in spans(len(one), "Looking for common neighbours", 1 << 14):
        _meet(*graph.adjacency, *pairs, order, start, stop, marks, found)
    return found


@kernel
def _meet(
    starts: np.ndarray, neighbour: np.ndarray, edge: np.ndarray,
    larger: np.ndarray, smaller: np.ndarray, known: np.ndarray, order: np.ndarray,
    start: int, stop: int, marks: np.ndarray, found: np.ndarray,
) -> None:  # fmt: skip
    # The larger end marks its neighbours with itself and their edges, once for all its pairs.
    for pair in range(start, stop):
        node, met = larger[pair], False
        prefetch(starts, smaller[min(pair + 8, stop - 1)])
        prefetch(neighbour, starts[smaller[min(pair + 4, stop - 1)]])
        if not pair or node != larger[pair - 1]:
            for place in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
                middle = np.uint32(neighbour[place])
                marks[middle, 0], marks[middle, 1] = node, edge[place]
        for place in range(np.uint64(starts[smaller[pair]]), np.uint64(starts[smaller[pair] + 1])):
            middle = np.uint32(neighbour[place])
            if marks[middle, 0] == node and max(marks[middle, 1], edge[place]) < known[pair]:
                met = True
                break
        found[order[pair]] = met


@kernel
def _add_degrees(source: np.ndarray, target: np.ndarray, sums: np.ndarray) -> None:
    for edge in range(len(source)):
        ahead = np.uint64(min(edge + 16, len(source) - 1))
        prefetch(sums, 2 * source[ahead])
        prefetch(sums, 2 * target[ahead])
        one, other = np.uint32(source[edge]), np.uint32(target[edge])
        sums[one, 1] += sums[other, 0]
        sums[other, 1] += sums[one, 0]


@lean_kernel
def _walk(
    starts: np.ndarray,
    neighbour: np.ndarray,
    degree: np.ndarray,
    nodes: np.ndarray,
    weights: np.ndarray,
    done: int,
    floor: int,
    arrivals: np.ndarray,
    at_least: np.ndarray,
    reach: np.ndarray,
    pairs: np.ndarray,
) -> tuple[int, int]:
    # The walks that have come to a node are its `arrivals` above `floor`, which then rises past
    # them all, so nothing needs clearing. It ends at most at 2E, which fits in 32 bits.
    steps = 0
    while done < len(nodes) and steps < _BLOCK:
        node = nodes[done]
        near = neighbour[starts[node] : starts[node] + degree[node]]
        # Most nodes have few walks, so those of the next nodes must be on their way.
        later, soon = nodes[min(done + 4, len(nodes) - 1)], nodes[min(done + 2, len(nodes) - 1)]
        for place in range(starts[later], starts[later] + min(degree[later], 16)):
            prefetch(starts, neighbour[np.uint64(place)])
            prefetch(degree, neighbour[np.uint64(place)])
        for place in range(starts[soon], starts[soon] + min(degree[soon], 16)):
            prefetch(neighbour, starts[np.uint32(neighbour[np.uint64(place)])])
        for middle in near:
            prefetch(neighbour, starts[middle])
            steps += degree[middle]
        for middle in near:
            first, begin, end = 0, np.uint64(starts[middle]), starts[middle] + degree[middle]
            for place in range(begin, np.uint64(end)):
                far = np.uint32(neighbour[place])
                if arrivals[far] <= floor:
                    arrivals[far] = floor + 1
                    first += 1
                else:
                    arrivals[far] += 1
                    at_least[np.uint64(arrivals[far] - floor)] += 1
            at_least[1] += first
        # Now by exact count, and without the node itself and its neighbours.
        for count in range(1, len(near)):
            at_least[count] -= at_least[count + 1]
        at_least[len(near)] -= 1
        for middle in near:
            at_least[max(arrivals[middle] - floor, 0)] -= 1
        for count in range(1, len(near) + 1):
            reach[done] += at_least[count]
            pairs[count] += at_least[count] * weights[done]
            at_least[count] = 0
        floor += len(near)
        done += 1
    return done, floor


@lean_kernel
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
