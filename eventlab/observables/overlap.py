"""Granovetter's weak ties: overlap against weight (Ubaldi et al. 2021, Fig. 5c-d)."""

from collections.abc import Iterator
from typing import Annotated, NamedTuple

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.errors import mean_estimate
from eventlab.network import Graph, Network
from eventlab.network.dense import count_dense_triangles, is_dense
from eventlab.network.triangles import tally_triangles
from eventlab.observables import observable
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Columns, Estimate, Figure, Measurement, Series
from eventlab.runtime.kernels import kernel
from eventlab.text import number

_MOST_WEIGHTS_DRAWN = 80

FIGURES = (
    Figure(
        "by_weight",
        "Overlap against weight",
        curve="by_weight",
        x="share",
        series=(Series("up_to", "edges up to w"), Series("from_on", "edges from w on")),
        x_label="Share of edges with weight up to w",
        y_label="Mean overlap",
        x_scale="linear",
        y_scale="linear",
        caption="Overlap is the share of common neighbours among an edge's neighbours. If it rises "
        "to the right, strong ties lie inside circles and weak ones between them.",
    ),
    Figure(
        "pruning",
        "Clustering as edges of low overlap are dropped",
        curve="pruning",
        x="dropped",
        series=(Series("clustering"),),
        x_label="Share of edges dropped, lowest overlap first",
        y_label="Clustering of the nodes that keep an edge",
        x_scale="linear",
        y_scale="linear",
        caption="It rises while bridges between circles go, and falls once the circles break. The "
        "first step drops every edge that lies in no triangle.",
    ),
)


@observable(
    position=90,
    cites=[UBALDI],
    rests_on={"*": "graph"},
    needs_triangles=True,
    estimates={
        "mean": "share of an edge's neighbours that are common",
        "weight_correlation": "ρ: rank correlation of an edge's weight and overlap",
    },
)
def overlap(
    network: Network,
    *,
    steps: Annotated[int, Parameter("percentiles at which edges are dropped", 0, 100)] = 20,
) -> Measurement:
    """Whether strong ties lie inside circles of common friends.

    An edge with n common neighbours has overlap n / (k_i + k_j − 2 − n).
    """
    graph = network.graph
    mean = mean_estimate(graph.overlap)
    weights = _classes(graph.weight)
    correlation = Estimate.attempt(_spearman, weights, _classes(graph.overlap))
    finding = f"an edge's ends share {number(mean.value)} of their neighbours"
    if correlation.value is not None:
        clear = abs(correlation.value) > 2 * (correlation.error or 0)
        trend = "more" if correlation.value > 0 else "less"
        trend = f"{trend} on strong ties" if clear else "whatever its weight"
        finding += f", {trend} (ρ = {correlation.value:.2f})"
    return Measurement(
        {"mean": mean, "weight_correlation": correlation},
        {"by_weight": _by_weight(graph, weights), "pruning": _pruning(graph, steps)},
        [finding],
        FIGURES,
        per_edge={"common_neighbours": graph.census.triangles, "overlap": graph.overlap},
    )


class _Classes(NamedTuple):
    """Edges by their value: the distinct values in order, how many have each, and each edge's."""

    value: np.ndarray
    size: np.ndarray
    of_edge: np.ndarray


def _classes(values: np.ndarray) -> _Classes:
    import polars as pl  # Edges share few values, so hashing is far quicker than sorting.

    distinct = pl.Series(values).unique().sort()
    of_edge = pl.Series(values).replace_strict(distinct, np.arange(len(distinct))).to_numpy()
    return _Classes(distinct.to_numpy(), np.bincount(of_edge), of_edge)


def _spearman(weights: _Classes, overlaps: _Classes) -> Estimate:
    """With the standard error of Bonett and Wright (2000)."""
    one, other = _centred_ranks(weights, "weights"), _centred_ranks(overlaps, "overlaps")
    covariance = np.sum(one * np.bincount(weights.of_edge, other[overlaps.of_edge]))
    spread = np.sqrt(np.sum(weights.size * one**2) * np.sum(overlaps.size * other**2))
    value, edges = np.clip(covariance / spread, -1, 1), len(weights.of_edge)
    return Estimate(value, (1 - value**2) * np.sqrt((1 + value**2 / 2) / max(edges - 3, 1)))


def _centred_ranks(classes: _Classes, name: str) -> np.ndarray:
    if len(classes.value) == 1:
        raise Unsupported(f"needs {name} that differ; all are {classes.value[0]:g}")
    return np.cumsum(classes.size) - (classes.size + len(classes.of_edge)) / 2


def _by_weight(graph: Graph, weights: _Classes) -> Columns:
    weight, edges, of_edge = weights
    sums = np.bincount(of_edge, weights=graph.overlap)
    curve = {
        "weight": weight,
        "share": np.cumsum(edges) / graph.edges,
        "up_to": np.cumsum(sums) / np.cumsum(edges),
        "from_on": (np.cumsum(sums[::-1]) / np.cumsum(edges[::-1]))[::-1],
    }
    # Only the heaviest weights are thinned: the light ones hold most of the edges.
    rows = np.unique(np.rint(np.geomspace(1, len(weight), _MOST_WEIGHTS_DRAWN)).astype(int)) - 1
    return {name: column[rows] for name, column in curve.items()}


def _pruning(graph: Graph, steps: int) -> Columns:
    """c(f_O). The first row is the whole graph, which has no percentile."""
    positive = graph.overlap[graph.overlap > 0]
    percentile = np.linspace(0, 100, steps if len(positive) else 0, endpoint=False)
    threshold = np.percentile(positive, percentile) if len(percentile) else percentile
    rows = [(0.0, graph.clustering.mean()), *_pruned(graph, threshold)]
    dropped, clustering = np.array(rows).T
    return {
        "percentile": np.append(np.nan, percentile),
        "overlap": np.append(np.nan, threshold),
        "dropped": dropped,
        "clustering": clustering,
    }


def _pruned(graph: Graph, threshold: np.ndarray) -> list[tuple[float, float]]:
    """The share of edges at or below each threshold, and the clustering of the rest.

    An edge's level is the number of thresholds that it outlives.
    """
    if not (kept := graph.overlap > threshold.min(initial=np.inf)).any():
        return [(1.0, np.nan)] * len(threshold)
    level = np.searchsorted(threshold, graph.overlap[kept]).astype(np.int8)
    inner = graph.with_edges(kept)
    inner, steps = inner.with_nodes(inner.degree > 0), range(len(threshold))[::-1]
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
