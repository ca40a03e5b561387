"""What a graph's sums would lose without each node, all found in a pass or two over the edges.

Each function gives pairs of a total and its losses, as `node_jackknife` takes them.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from eventlab.network.graph import Graph
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans
from eventlab.runtime.threads import parallel_map

type Sum = tuple[float, np.ndarray]


def clustering_sums(graph: Graph) -> tuple[Sum, Sum, Sum, Sum]:
    """Σ c over nodes; the nodes that have an edge; closed two-step paths; and all such paths."""
    triangles = graph.triangles
    jobs: list[Callable[[Graph], Any]] = [_local_sum, _path_sums]
    local, (nodes, paths) = parallel_map(lambda sums: sums(graph), jobs)
    return local, nodes, (triangles.sum(), 3 * triangles), paths


def _local_sum(graph: Graph) -> Sum:
    triangles, lost = graph.triangles, graph.clustering.copy()
    for start, stop in spans(graph.edges, "Leaving out nodes"):
        ends = graph.source[start:stop], graph.target[start:stop]
        _lose_triangles(*ends, graph.census.triangles[start:stop], graph.degree, triangles, lost)
    return graph.clustering.sum(), lost


@kernel
def _lose_triangles(
    source: np.ndarray,
    target: np.ndarray,
    common: np.ndarray,
    degree: np.ndarray,
    triangles: np.ndarray,
    lost: np.ndarray,
) -> None:
    # A partner is left with one edge fewer, and without the triangles on that edge.
    for edge in range(len(source)):
        ahead = np.uint64(min(edge + 16, len(source) - 1))
        for end in (source[ahead], target[ahead]):
            prefetch(degree, end)
            prefetch(triangles, end)
            prefetch(lost, end)
        one, other = np.uint32(source[edge]), np.uint32(target[edge])
        for gone, partner in ((one, other), (other, one)):
            left, closed = degree[partner] - 1.0, float(triangles[partner])
            before, after = max(left * (left + 1), 1.0), max(left * (left - 1), 1.0)
            lost[gone] += 2 * (closed * after - (closed - common[edge]) * before) / (before * after)


def _path_sums(graph: Graph) -> tuple[Sum, Sum]:
    # Two calls of `over_partners` would do, but in two passes, each with a table of its own.
    degree = graph.degree
    nodes, paths = np.ones(graph.nodes, np.int32), degree * (degree - 1) >> 1
    total = paths.sum(dtype=float)
    for start, stop in spans(graph.edges, "Leaving out nodes"):
        _lose_paths(graph.source[start:stop], graph.target[start:stop], degree, nodes, paths)
    return (graph.nodes, nodes), (total, paths)


@kernel
def _lose_paths(
    source: np.ndarray, target: np.ndarray, degree: np.ndarray, nodes: np.ndarray, paths: np.ndarray
) -> None:
    # With a node go the paths that end at it, and the partners that have no other.
    for edge in range(len(source)):
        ahead = np.uint64(min(edge + 16, len(source) - 1))
        for end in (source[ahead], target[ahead]):
            prefetch(degree, end)
            prefetch(nodes, end)
            prefetch(paths, end)
        one, other = np.uint32(source[edge]), np.uint32(target[edge])
        for gone, partner in ((one, other), (other, one)):
            paths[gone] += degree[partner] - 1
            nodes[gone] += degree[partner] == 1


def degree_sums(graph: Graph) -> tuple[Sum, Sum, Sum, Sum]:
    """Over both directions of each edge i–j: Σ 1, Σ k_i, Σ k_i², and Σ k_i·k_j."""
    degree = graph.degree.astype(float)
    walks = over_partners(graph, degree)
    # Each partner has one edge fewer, so k^n falls by k^n − (k − 1)^n.
    squares = degree**2 + 2 * walks - degree
    cubes = degree**3 + 3 * over_partners(graph, degree**2) - 3 * walks + degree
    # An edge between two partners has both its ends lowered: (a − 1)(b − 1) = ab − a − b + 1.
    products = degree * walks + over_partners(graph, walks) - degree**2 - graph.triangles
    return (
        (degree.sum(), 2 * degree),
        ((degree**2).sum(), squares),
        ((degree**3).sum(), cubes),
        ((degree * walks).sum(), 2 * products),
    )


def edge_sum(graph: Graph, per_edge: np.ndarray) -> Sum:
    """A sum of values that belong to edges, and that do not change when other edges go.

    >>> path = Graph(3, np.int32([0, 1]), np.int32([1, 2]), np.ones(2, int))
    >>> edge_sum(path, np.array([1.0, 10.0]))[1].tolist()
    [1.0, 11.0, 10.0]
    """
    return per_edge.sum(), over_edges(graph, per_edge)


def over_edges(graph: Graph, per_edge: np.ndarray) -> np.ndarray:
    """For each node, the sum over its edges."""
    at_source = np.bincount(graph.source, per_edge, graph.nodes).astype(float, copy=False)
    return at_source + np.bincount(graph.target, per_edge, graph.nodes)


def over_partners(graph: Graph, per_node: np.ndarray) -> np.ndarray:
    """For each node, the sum over its partners.

    >>> path = Graph(3, np.int32([0, 1]), np.int32([1, 2]), np.ones(2, int))
    >>> over_partners(path, np.array([1.0, 10.0, 100.0])).tolist()
    [10.0, 101.0, 10.0]
    """
    rows = np.column_stack([per_node, np.zeros(graph.nodes)])
    for start, stop in spans(graph.edges, "Summing over partners"):
        _add_partners(graph.source[start:stop], graph.target[start:stop], rows)
    return rows[:, 1]


@kernel
def _add_partners(source: np.ndarray, target: np.ndarray, rows: np.ndarray) -> None:
    for edge in range(len(source)):
        one, other = np.uint32(source[edge]), np.uint32(target[edge])
        rows[one, 1] += rows[other, 0]
        rows[other, 1] += rows[one, 0]


def covariance_of_partners(graph: Graph, shift: np.ndarray) -> float:
    """Σ overlap² · shift_i · shift_j, over both directions of each edge."""
    total, common = 0.0, graph.census.triangles
    for start, stop in spans(graph.edges, "Finding errors"):
        part = slice(start, stop)
        ends = graph.source[part], graph.target[part]
        total = _covary(*ends, common[part], graph.degree, shift, total)
    return 2 * total


@kernel
def _covary(
    source: np.ndarray,
    target: np.ndarray,
    common: np.ndarray,
    degree: np.ndarray,
    shift: np.ndarray,
    total: float,
) -> float:
    # One running total, so that its rounding does not depend on where a span ends.
    for edge in range(len(source)):
        ahead = np.uint64(min(edge + 24, len(source) - 1))
        for end in (source[ahead], target[ahead]):
            prefetch(degree, end * (common[ahead] > 0))
            prefetch(shift, end * (common[ahead] > 0))
        if common[edge]:
            one, other = np.uint32(source[edge]), np.uint32(target[edge])
            overlap = common[edge] / (degree[one] + degree[other] - 2 - common[edge])
            total += overlap * overlap * shift[one] * shift[other]
    return total
