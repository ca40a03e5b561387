"""Triangles in the final graph."""

import numpy as np

from eventlab.estimators.bins import binned_means
from eventlab.estimators.errors import node_jackknife
from eventlab.network import Network
from eventlab.network.leave_one_out import clustering_sums
from eventlab.observables import observable
from eventlab.papers import UBALDI
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.runtime.threads import parallel_map
from eventlab.text import counted, number

FIGURE = Figure(
    "by_degree",
    "Clustering against degree",
    curve="by_degree",
    x="degree",
    series=(Series("clustering"),),
    x_label="Degree k",
    y_label="Mean clustering c(k)",
    caption="The share of a node's pairs of partners that have met. It tends to fall with k, "
    "since a hub has more pairs of partners than can meet.",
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

    The average counts a node of degree 1 as 0. Errors are a jackknife over nodes.

    >>> import eventlab
    >>> kite = {"source": [1, 2, 3, 3], "target": [2, 3, 1, 4]}
    >>> eventlab.measure(kite, "clustering").estimate("clustering.transitivity").value
    0.6
    """
    graph = network.graph
    local, nodes, closed, paths = clustering_sums(graph)
    errors = parallel_map(
        lambda sums: node_jackknife(np.divide, *sums, graph=graph),
        [(local, nodes), (closed, paths)],
    )
    average = Estimate(graph.clustering.mean(), errors[0])
    transitivity = Estimate.missing("needs a path of two steps; has none")
    if paths[0]:
        transitivity = Estimate(closed[0] / paths[0], errors[1])
    triangles, middles = int(closed[0]) // 3, np.flatnonzero(graph.degree > 1)
    binned = binned_means(graph.degree[middles], graph.clustering[middles])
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
