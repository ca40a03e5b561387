"""What a graph's sums would lose without each node, all found in a pass or two over the edges.

Each function gives pairs of a total and its losses, as `node_jackknife` takes them.
"""

from collections.abc import Callable

import numpy as np

from eventlab.network.graph import Graph
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans

type Sum = tuple[float, np.ndarray]


def clustering_sums(graph: Graph) -> tuple[Sum, Sum, Sum, Sum]:
    """Σ c over nodes; the nodes that have an edge; closed two-step paths; and all such paths."""
    degree, triangles = graph.degree, graph.triangles
    rows = np.zeros((graph.nodes, 5))
    rows[:, 0], rows[:, 1] = degree, triangles
    for start, stop in spans(graph.edges, "Leaving out nodes"):
        part = slice(start, stop)
        _lose_partner(graph.source[part], graph.target[part], graph.census.triangles[part], rows)
    paths = degree * (degree - 1) / 2
    return (
        (graph.clustering.sum(), graph.clustering + rows[:, 2]),
        (graph.nodes, 1 + rows[:, 3]),
        (triangles.sum(), 3 * triangles),
        (paths.sum(), paths + rows[:, 4]),
    )


@kernel
def _lose_partner(
    source: np.ndarray, target: np.ndarray, common: np.ndarray, rows: np.ndarray
) -> None:
    # A node's row has its degree and triangles, and then what its partners lose with it: their
    # clustering, their last edge, and their paths. One cache miss serves them all.
    for edge in range(len(source)):
        ahead = np.uint64(min(edge + 16, len(source) - 1))
        prefetch(rows, 5 * np.int64(source[ahead]) + 2)
        prefetch(rows, 5 * np.int64(target[ahead]) + 2)
        one, other = np.uint32(source[edge]), np.uint32(target[edge])
        for gone, partner in ((one, other), (other, one)):
            degree, closed = rows[partner, 0], rows[partner, 1]
            before = closed / max(degree * (degree - 1), 1.0)
            after = (closed - common[edge]) / max((degree - 1) * (degree - 2), 1.0)
            rows[gone, 2] += 2 * (before - after)
            rows[gone, 3] += degree == 1
            rows[gone, 4] += degree - 1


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


def overlap_sum(graph: Graph, score: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Sum:
    """Σ score(edges, their overlaps) over the edges in triangles.

    Without a node, its own edges go; its partners' edges have one neighbour fewer; and the far
    sides of its triangles have one *common* neighbour fewer. To spare a visit to the triangles,
    a far side is taken to change as its ends' other edges do on average.
    """
    edges = np.flatnonzero(graph.census.triangles)
    inner, common = graph.with_edges(edges), graph.census.triangles[edges].astype(float)
    others = graph.degree[inner.source] + graph.degree[inner.target] - 2 - common
    own = score(edges, common / others)
    narrower = own - score(edges, common / np.maximum(others - 1, common))
    opened = common * (own - score(edges, (common - 1) / np.maximum(others - 1, 1)) - 2 * narrower)
    lost = over_edges(inner, own - narrower) + over_partners(graph, over_edges(inner, narrower))
    opened_at = over_edges(inner, opened)
    for gone, partner in ((inner.source, inner.target), (inner.target, inner.source)):
        mean = (opened_at[partner] - opened) / (2 * graph.triangles[partner] - common)
        lost += np.bincount(gone, common * mean / 2, graph.nodes)
    return own.sum(), lost


def edge_sum(graph: Graph, per_edge: np.ndarray) -> Sum:
    """A sum of values that belong to edges, and that do not change when other edges go."""
    return per_edge.sum(), over_edges(graph, per_edge)


def over_edges(graph: Graph, per_edge: np.ndarray) -> np.ndarray:
    """For each node, the sum over its edges."""
    at_source = np.bincount(graph.source, per_edge, graph.nodes).astype(float, copy=False)
    return at_source + np.bincount(graph.target, per_edge, graph.nodes)


def over_partners(graph: Graph, per_node: np.ndarray) -> np.ndarray:
    """For each node, the sum over its partners."""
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
        total += _covary(graph.source[part], graph.target[part], common[part], graph.degree, shift)
    return 2 * total


@kernel
def _covary(
    source: np.ndarray,
    target: np.ndarray,
    common: np.ndarray,
    degree: np.ndarray,
    shift: np.ndarray,
) -> float:
    total = 0.0
    for edge in range(len(source)):
        if common[edge]:
            one, other = np.uint32(source[edge]), np.uint32(target[edge])
            overlap = common[edge] / (degree[one] + degree[other] - 2 - common[edge])
            total += overlap * overlap * shift[one] * shift[other]
    return total
