"""Spearman's correlation of the weights and overlaps of edges."""

import math
from typing import NamedTuple

import numpy as np

from eventlab.algorithms.common_neighbours import overlap_of
from eventlab.errors import Unsupported
from eventlab.estimators.bins import log_bin
from eventlab.estimators.errors import node_jackknife
from eventlab.estimators.lost_overlap import overlap_sum
from eventlab.network import Graph
from eventlab.network.leave_one_out import over_edges
from eventlab.runtime.progress import spans

#: Steps of the table that gives the rank of any overlap, even in its square root.
_STEPS = 1 << 14
#: A sample must have this many edges above the least weight, and above the least overlap.
_LEAST_ABOVE = 100


class Ranks(NamedTuple):
    """Edges by their value: the distinct values in order, how many have each, and each edge's."""

    value: np.ndarray
    size: np.ndarray
    of_edge: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> Ranks:
        """Of whole weights, or of overlaps; neither is below 0."""
        if values.dtype.kind == "i" and values.max() <= 4 * len(values):
            size = np.bincount(values)
            rank = np.cumsum(size > 0) - 1
            return cls(np.flatnonzero(size), size[size > 0], rank.take(values))
        # Edges share few values, so only those that differ within a span are looked up.
        distinct, size = np.unique(values, return_counts=True)
        of_edge = np.zeros(len(values), np.intp)
        for start, stop in spans(len(values), "Ranking edges", 1 << 16):
            above = start + np.flatnonzero(values[start:stop] > distinct[0])
            few, among = np.unique(values.take(above), return_inverse=True)
            of_edge[above] = np.searchsorted(distinct, few).take(among)
        return cls(distinct, size, of_edge)

    @property
    def score(self) -> np.ndarray:
        """Each distinct value's mean rank, scaled to mean 0 and variance 1 over the edges."""
        centred = np.cumsum(self.size) - (self.size + len(self.of_edge)) / 2
        return centred / np.sqrt(np.average(centred**2, weights=self.size))


def correlation(weights: Ranks, overlaps: Ranks) -> float:
    """
    >>> round(correlation(Ranks.of(np.array([1, 2, 9])), Ranks.of(np.array([0, 0.5, 0.1]))), 6)
    0.5
    """
    for name, ranks in (("weights", weights), ("overlaps", overlaps)):
        if len(ranks.value) == 1:
            raise Unsupported(f"needs {name} that differ; all are {ranks.value[0]:g}")
    by_weight = np.bincount(weights.of_edge, overlaps.score[overlaps.of_edge])
    return float(np.clip(np.sum(weights.score * by_weight) / len(weights.of_edge), -1, 1))


def sampled_correlation(graph: Graph, edges: int, rng: np.random.Generator) -> tuple[float, float]:
    """ρ from so many random edges, and the sample's error. If they cannot tell, ρ itself and 0."""
    if graph.edges > 4 * edges:
        chosen = np.sort(rng.integers(graph.edges, size=edges))
        both = Ranks.of(graph.weight[chosen]), Ranks.of(overlap_of(graph, chosen))
        if all(each.size[1:].sum() >= _LEAST_ABOVE for each in both):
            value, (u, v) = correlation(*both), (each.score[each.of_edge] for each in both)
            return value, float(np.std(u * v - value * (u * u + v * v) / 2) / math.sqrt(edges))
    return correlation(Ranks.of(graph.weight), Ranks.of(graph.overlap)), 0.0


def correlation_error(graph: Graph, weights: Ranks, overlaps: Ranks, value: float) -> float:
    """A jackknife over nodes, in which a value keeps the rank that it has in the whole graph.

    To first order, an edge with scores u and v adds u·v − ρ·(u² + v²)/2 to the correlation.
    """
    weight = weights.score
    table = np.interp(np.linspace(0, 1, _STEPS + 1) ** 2, overlaps.value, overlaps.score)

    def beyond_no_overlap(edges: np.ndarray, overlap: np.ndarray) -> np.ndarray:
        score = table.take(np.ceil(_STEPS * np.sqrt(overlap)).astype(np.intp))
        own = weight.take(weights.of_edge.take(edges))
        return (score - table[0]) * (own - value / 2 * (score + table[0]))

    without = (weight * table[0] - value * (weight**2 + table[0] ** 2) / 2).take(weights.of_edge)
    lost = over_edges(graph, without) + overlap_sum(graph, beyond_no_overlap)[1]
    return node_jackknife(np.divide, (0, lost), (graph.edges, graph.degree), graph=graph)


def p_given_degrees(graph: Graph, weights: Ranks, overlaps: Ranks) -> float:
    """How often chance makes overlap rise as much with weight, among edges of like degrees."""
    level = log_bin(graph.degree, 1.5).astype(np.int32)
    one, other = level[graph.source], level[graph.target]
    kind = np.maximum(one, other) * (level.max() + 1) + np.minimum(one, other)
    count, products = np.maximum(np.bincount(kind), 1), np.ones(graph.edges)
    for ranks in (weights, overlaps):
        score = ranks.score[ranks.of_edge]
        products *= score - (np.bincount(kind, score) / count)[kind]
    # Edges that share a node may vary together. Each edge is counted at both its ends.
    variance = np.sum(over_edges(graph, products - products.mean()) ** 2) / 2
    return math.erfc(products.sum() / math.sqrt(2 * variance)) / 2 if variance > 1e-12 else 1.0
