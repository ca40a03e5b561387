"""The error of a mean over nodes, whose values depend on their partners."""

import math

import numpy as np

from eventlab.network import Graph
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans

_LOSS, _EVENTS, _OTHERS, _DROP = range(4)


def node_mean_error(graph: Graph, used: np.ndarray, values: np.ndarray) -> float:
    """Of the mean of `values`, which belong to the nodes `used`.

    This is a jackknife over nodes. Leaving one out also takes its events from each partner, and a
    log has few hubs, so that can be most of the error. What it does to a partner's value is
    predicted by a regression on its degree and its share of repeats.
    """
    deviation = values - values.mean()
    degree = graph.degree[used]
    repeats = 1 - degree / graph.strength[used]
    features = np.stack([np.log(degree), 1 / degree, np.sqrt(repeats), repeats])
    centred = features - features.mean(axis=1, keepdims=True)
    products = np.einsum("ji,ki", centred, centred), np.einsum("ji,i", centred, deviation)
    slopes = np.linalg.lstsq(*products, rcond=1e-9)[0]

    # A node's record, which costs one wait for memory: its loss; its events; its other partners;
    # and what it is predicted to lose with one, but for the terms in the repeats that are left.
    fewer = np.maximum(degree - 1, 1)
    drop = np.einsum("j,ji", slopes, features) - slopes[0] * np.log(fewer) - slopes[1] / fewer
    nodes = np.zeros((graph.nodes, 4))
    nodes[used] = np.column_stack([deviation, graph.strength[used], degree - 1, drop])
    for start, stop in spans(graph.edges, "Finding errors"):
        part = slice(start, stop)
        edges = graph.source[part], graph.target[part], graph.weight[part]
        _add_losses(*edges, slopes[2], slopes[3], nodes)
    variance = max(np.sum(deviation**2), graph.nodes * np.var(nodes[:, _LOSS]))
    return float(np.sqrt(variance / (len(values) * max(len(values) - 1, 1))))


@kernel
def _add_losses(
    source: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    by_root: float,
    by_share: float,
    nodes: np.ndarray,
) -> None:
    for edge in range(len(source)):
        ahead = np.uint64(min(edge + 16, len(source) - 1))
        prefetch(nodes, 4 * np.int64(source[ahead]) + 1)
        prefetch(nodes, 4 * np.int64(target[ahead]) + 1)
        one, other = np.uint32(source[edge]), np.uint32(target[edge])
        for gone, partner in ((one, other), (other, one)):
            if nodes[partner, _OTHERS]:
                repeats = 1 - nodes[partner, _OTHERS] / (nodes[partner, _EVENTS] - weight[edge])
                left = by_root * math.sqrt(repeats) + by_share * repeats
                nodes[gone, _LOSS] += nodes[partner, _DROP] - left
