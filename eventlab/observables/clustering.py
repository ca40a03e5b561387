"""Triangles in the final graph."""

import numpy as np

from eventlab.estimators.bins import binned_means
from eventlab.estimators.errors import mean_estimate
from eventlab.network import Network
from eventlab.observables import observable
from eventlab.papers import UBALDI
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.text import counted, number

FIGURE = Figure(
    "by_degree",
    "Clustering against degree",
    curve="by_degree",
    x="degree",
    series=(Series("clustering"),),
    x_label="Degree k",
    y_label="Mean clustering c(k)",
    caption="The share of a node's pairs of partners that have met. It falls where hubs join "
    "circles that don't know each other.",
)


@observable(
    position=80,
    cites=[UBALDI],
    rests_on={"*": "graph"},
    needs_triangles=True,
    estimates={
        "average": "c: share of a node's pairs of partners that have met",
        "transitivity": "share of two-step paths that are closed",
        "triangles": "triangles in the final graph",
    },
)
def clustering(network: Network) -> Measurement:
    """How often a node's partners know each other.

    The average counts a node of degree 1 as 0. Transitivity is a ratio of two sums over nodes,
    and has the standard error of such a ratio.
    """
    graph = network.graph
    middles = np.flatnonzero(graph.degree > 1)
    degree, closed = graph.degree[middles], graph.triangles[middles]
    paths = degree * (degree - 1) / 2
    transitivity = Estimate.missing("needs a path of two steps; has none")
    if len(middles):
        ratio = closed.sum() / paths.sum()
        transitivity = Estimate(ratio, np.sqrt(np.sum((closed - ratio * paths) ** 2)) / paths.sum())
    average, triangles = mean_estimate(graph.clustering), int(closed.sum()) // 3
    binned = binned_means(degree, graph.clustering[middles])
    return Measurement(
        {"average": average, "transitivity": transitivity, "triangles": Estimate(triangles)},
        {"by_degree": {"degree": binned["x"], "clustering": binned["y"], "nodes": binned["count"]}},
        [
            f"on average {number(average.value)} of a node's pairs of partners have met; "
            f"{counted(triangles, 'triangle')}"
        ],
        [FIGURE],
        per_node={"triangles": graph.triangles, "clustering": graph.clustering},
    )
