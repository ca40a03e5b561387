"""The error of a mean over nodes, whose values depend on their partners."""

import numpy as np

from eventlab.network import Graph
from eventlab.runtime.progress import spans


def node_mean_error(graph: Graph, used: np.ndarray, values: np.ndarray) -> float:
    """Of the mean of `values`, which belong to the nodes `used`.

    This is a jackknife over nodes. Leaving one out also takes its events from each partner, and a
    log has few hubs, so that can be most of the error. What it does to a partner's value is
    predicted by a regression on its degree and its share of repeats.
    """
    deviation = values - values.mean()
    features = np.column_stack(_features(graph.strength[used], graph.degree[used]))
    features -= features.mean(axis=0)
    products = np.einsum("ij,ik", features, features), np.einsum("ij,i", features, deviation)
    slopes = np.linalg.lstsq(*products, rcond=1e-9)[0]

    def predicted(events: np.ndarray, degree: np.ndarray) -> np.ndarray:
        return np.einsum("j,ji", slopes, _features(events, degree))

    loss, counted = np.zeros(graph.nodes), np.zeros(graph.nodes, bool)
    loss[used], counted[used] = deviation, graph.degree[used] > 1
    whole = predicted(graph.strength, graph.degree)
    for start, stop in spans(graph.edges, "Finding errors", max(1 << 20, graph.nodes)):
        ends = graph.source[start:stop], graph.target[start:stop]
        for gone, partner in (ends, ends[::-1]):
            edges = np.flatnonzero(counted.take(partner))
            node = partner[edges]
            rest = graph.strength[node] - graph.weight[start + edges], graph.degree[node] - 1
            loss += np.bincount(gone[edges], whole[node] - predicted(*rest), graph.nodes)
    variance = max(np.sum(deviation**2), graph.nodes * np.var(loss))
    return float(np.sqrt(variance / (len(values) * max(len(values) - 1, 1))))


def _features(events: np.ndarray, degree: np.ndarray) -> list[np.ndarray]:
    return [np.log(degree), 1 / degree, np.sqrt(1 - degree / events), 1 - degree / events]
