"""Granovetter's weak ties: overlap against weight (Ubaldi et al. 2021, Fig. 5c-d)."""

import math
from typing import Annotated

import numpy as np

from eventlab.algorithms.pruning import pruned_clustering
from eventlab.errors import Unsupported
from eventlab.estimators.errors import node_jackknife
from eventlab.estimators.lost_overlap import overlap_sum
from eventlab.estimators.tie_strength import (
    Ranks,
    correlation,
    correlation_error,
    p_given_degrees,
    sampled_correlation,
)
from eventlab.network import Graph, Network
from eventlab.observables import observable
from eventlab.observables._chance import account, beyond_chance, both
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results import Claim
from eventlab.results.measurement import Columns, Estimate, Figure, Measurement, Series
from eventlab.text import number

_MOST_WEIGHTS_DRAWN = 80
#: A dealt graph has many triangles. A large one's ρ is taken from this many of its edges.
_SAMPLE = 250_000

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
        caption="Overlap is the share of common neighbours among an edge's neighbours. It rises "
        "to the right if strong ties lie inside circles, but also if the most active nodes meet "
        "most often. The claim strong_ties tells the two apart.",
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
    claims={"strong_ties": "overlap rises with weight, beyond what activity and degrees give"},
)
def overlap(
    network: Network,
    *,
    steps: Annotated[int, Parameter("percentiles at which edges are dropped", 0, 100)] = 20,
) -> Measurement:
    """Whether strong ties lie inside circles of common friends.

    An edge with n common neighbours has overlap n / (k_i + k_j − 2 − n). Errors are a jackknife
    over nodes.

    >>> import eventlab
    >>> kite = {"source": [1, 2, 3, 3], "target": [2, 3, 1, 4]}
    >>> eventlab.measure(kite, "overlap").estimate("overlap.mean").value
    0.5
    """
    graph = network.graph
    sums = overlap_sum(graph, lambda _, overlap: overlap), (graph.edges, graph.degree)
    mean = Estimate(graph.overlap.mean(), node_jackknife(np.divide, *sums, graph=graph))
    weights, overlaps = Ranks.of(graph.weight), Ranks.of(graph.overlap)
    findings = [f"an edge's ends share {number(mean.value)} of their neighbours"]
    try:
        value = correlation(weights, overlaps)
    except Unsupported as reason:
        estimate, claim = Estimate.missing(reason), Claim.undecided("targets", reason)
    else:
        estimate = Estimate(value, correlation_error(graph, weights, overlaps, value))
        claim = _beyond_dealing(network, estimate)
        if claim.holds:
            p = p_given_degrees(graph, weights, overlaps)
            claim = both(claim, Claim.from_p(p if value > 0 else 1, "degrees"))
        findings[0] += _trend(network, value, claim)
    return Measurement(
        {"mean": mean, "weight_correlation": estimate},
        {"by_weight": _by_weight(graph, weights), "pruning": _pruning(graph, steps)},
        findings,
        FIGURES,
        per_edge={"common_neighbours": graph.census.triangles, "overlap": graph.overlap},
        claims={"strong_ties": claim},
    )


def _trend(network: Network, value: float, claim: Claim) -> str:
    if claim.holds:
        return f", more on strong ties (ρ = {value:.2f})"
    told = "" if claim.holds is None else f", not clearly above what {account(network, claim)}"
    return f"; ρ = {value:.2f} with weight{told}"


def _beyond_dealing(network: Network, observed: Estimate) -> Claim:
    """Whether ρ is above that of dealt targets, allowing for the error of a sample of theirs."""

    def measure(other: Network) -> Estimate:
        try:
            value, error = sampled_correlation(other.graph, _SAMPLE, network.rng("dealt edges"))
        except Unsupported:
            value = error = 0.0  # With no repeat or no triangle, overlap cannot rise.
        shorter = math.sqrt(network.events / other.events)
        return Estimate(value, math.hypot(shorter * (observed.error or 0), error))

    return beyond_chance(
        network, "targets", lambda other: measure(other).value or 0, observed, with_error=measure
    )


def _by_weight(graph: Graph, weights: Ranks) -> Columns:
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
    rows = [(0.0, graph.clustering.mean()), *pruned_clustering(graph, threshold)]
    dropped, clustering = np.array(rows).T
    return {
        "percentile": np.append(np.nan, percentile),
        "overlap": np.append(np.nan, threshold),
        "dropped": dropped,
        "clustering": clustering,
    }
