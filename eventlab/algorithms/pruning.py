"""The clustering that is left as edges of low overlap are dropped."""

from collections.abc import Iterator

import numpy as np

from eventlab.network.dense import count_dense_triangles, is_dense
from eventlab.network.graph import Graph
from eventlab.network.triangles import tally_triangles
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans


def pruned_clustering(graph: Graph, threshold: np.ndarray) -> list[tuple[float, float]]:
    """The share of edges at or below each threshold, and the clustering of the rest.

    An edge's level is the number of thresholds that it outlives.
    """
    if not len(kept := np.flatnonzero(graph.overlap > threshold.min(initial=np.inf))):
        return [(1.0, np.nan)] * len(threshold)
    level, overlap = np.zeros(len(kept), np.int8), graph.overlap.take(kept)
    for start, stop in spans(len(kept), "Pruning edges", 1 << 16):
        for each in threshold:
            level[start:stop] += overlap[start:stop] > each
    inner, steps = graph.with_edges(kept), range(len(threshold))[::-1]
    if np.count_nonzero(inner.degree) < 0.9 * inner.nodes:
        inner = inner.with_nodes(inner.degree > 0)
    counted: Iterator[np.ndarray]
    if is_dense(inner.nodes, inner.edges):
        rest = (inner.with_edges(np.flatnonzero(level > step)) for step in steps)
        counted = (count_dense_triangles(each.nodes, each.source, each.target) for each in rest)
    else:
        counted = _triangles_above(inner, level, steps, graph.triangles.max())
    degree, rows = np.zeros(inner.nodes, np.int64), []
    for step, triangles in zip(steps, counted, strict=True):
        degree += inner.with_edges(np.flatnonzero(level == step + 1)).degree
        total = np.sum(2 * triangles / np.maximum(degree * (degree - 1), 1))
        nodes = np.count_nonzero(degree)
        rows.append((1 - int(degree.sum()) / 2 / graph.edges, total / nodes if nodes else np.nan))
    return rows[::-1]


def _triangles_above(
    graph: Graph, level: np.ndarray, steps: range, most: int
) -> Iterator[np.ndarray]:
    """Each node's triangles among the edges above each of the falling steps.

    A triangle's level is that of its weakest edge, so one visit to the triangles serves them all.
    """
    starts, upper, edge = graph.upwards
    lower = np.repeat(np.arange(graph.nodes, dtype=np.int32), np.diff(starts))
    level_at = level.take(edge)
    tallies = tally_triangles(
        graph.upwards,
        lambda: np.zeros((graph.nodes, len(steps)), np.int32 if most < 2**31 else np.int64),
        lambda sides, tally: _add_by_level(sides, lower, upper, level_at, tally),
    )
    triangles = np.zeros(graph.nodes, np.int64)
    for step in steps:
        for tally in tallies:
            triangles += tally[:, step]
        yield triangles


@kernel
def _add_by_level(
    sides: np.ndarray, lower: np.ndarray, upper: np.ndarray, level: np.ndarray, tally: np.ndarray
) -> None:
    for each in range(len(sides)):
        one, two = np.uint32(sides[each, 0]), np.uint32(sides[each, 1])
        last = np.uint32(min(level[one], level[two], level[np.uint32(sides[each, 2])]) - 1)
        for corner in (lower[one], upper[one], upper[two]):
            tally[np.uint32(corner), last] += 1
