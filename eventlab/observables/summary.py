"""The size of a log."""

import numpy as np

from eventlab.estimators.errors import node_jackknife
from eventlab.network import Network
from eventlab.network.leave_one_out import edge_sum
from eventlab.observables import observable
from eventlab.results.measurement import Columns, Estimate, Measurement
from eventlab.text import counted, number, percent


@observable(
    position=10,
    rests_on={"events": "size", "nodes": "size", "*": "degrees"},
    estimates={
        "events": "contacts, repeats included",
        "nodes": "distinct ids",
        "edges": "pairs that met",
        "mean_degree": "distinct partners of a node",
        "reciprocity": "share of edges used in both directions",
    },
)
def summary(network: Network) -> Measurement:
    """How many events, nodes and edges there are."""
    graph = network.graph
    edges, nodes = (graph.edges, graph.degree), (graph.nodes, np.ones(graph.nodes))
    error = 2 * node_jackknife(np.divide, edges, nodes)
    mean_degree = Estimate(2 * graph.edges / graph.nodes, error)
    findings = [
        f"{counted(network.events, 'event')} among {counted(graph.nodes, 'node')} on "
        f"{counted(graph.edges, 'edge')}; mean degree {number(mean_degree.value)}"
    ]
    reciprocity = Estimate.missing("an undirected log has no directions")
    if network.log.directed:
        error = node_jackknife(np.divide, edge_sum(graph, network.mutual), edges)
        reciprocity = Estimate(network.mutual.mean(), error)
        findings.append(f"{percent(network.mutual.mean())} of edges are used in both directions")
    return Measurement(
        estimates={
            "events": Estimate(network.events),
            "nodes": Estimate(graph.nodes),
            "edges": Estimate(graph.edges),
            "mean_degree": mean_degree,
            "reciprocity": reciprocity,
        },
        # Exact histograms, so that saved results can be compared as their logs would be.
        columns={
            "degree": _histogram(graph.degree),
            "activity": _histogram(network.activity),
            "weight": _histogram(graph.weight),
        },
        findings=findings,
    )


def _histogram(values: np.ndarray) -> Columns:
    value, count = np.unique(values, return_counts=True)
    return {"value": value, "count": count}
