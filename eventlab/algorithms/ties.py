"""The layout of a graph for searches that move single nodes."""

import numpy as np

from eventlab.network.graph import Graph
from eventlab.runtime.progress import spans


def list_ties(graph: Graph, largest: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each node's rows start; and the rows, of a neighbour and the weight of the edge to it.

    Their type can hold the number `largest`.

    >>> list_ties(Graph(2, np.int32([0]), np.int32([1]), np.array([5])), 10)[1].tolist()
    [[1, 5], [0, 5]]
    """
    starts, neighbour, edge = graph.adjacency
    ties = np.empty((len(neighbour), 2), np.int32 if largest < 2**31 else np.int64)
    weight = graph.weight.astype(ties.dtype)
    for start, stop in spans(len(ties), "Listing ties", 1 << 16):
        ties[start:stop, 0], ties[start:stop, 1] = (
            neighbour[start:stop],
            weight.take(edge[start:stop]),
        )
    return starts, ties
