"""Dividing a graph's nodes into groups, and how good a division is."""

from typing import NamedTuple

import numpy as np

from eventlab.network.graph import Graph


def components(graph: Graph) -> np.ndarray:
    """Each node's component, numbered from 0 in the order of their first nodes.

    >>> components(Graph(4, np.int32([3, 2]), np.int32([0, 1]), np.ones(2, int))).tolist()
    [0, 1, 1, 0]
    """
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    starts, neighbour, _ = graph.adjacency
    links = csr_array((np.ones(len(neighbour)), neighbour, starts), (graph.nodes, graph.nodes))
    # Each edge is listed both ways, so these are the components; and no transpose is needed.
    label = connected_components(links, connection="strong")[1]
    first = np.unique(label, return_index=True)[1]
    return np.argsort(np.argsort(first)).astype(np.int32)[label]


def number_by_size(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 by falling size, and among equals by their first node.

    >>> number_by_size(np.array([7, 5, 5, 3])).tolist()
    [1, 0, 0, 2]
    """
    _, first, group, size = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -size))).astype(np.int32)[group]


class Score(NamedTuple):
    #: The two-level map equation, in bits per step (Rosvall and Bergstrom 2008).
    description_length: float
    #: Q = (1/2M) Σ_ij (A_ij − d_i·d_j/2M)·[c_i = c_j], with weights A and strengths d.
    modularity: float
    communities: int


def score_partition(graph: Graph, community: np.ndarray) -> Score:
    """How good it is to give each node this community.

    >>> apart = Graph(4, np.int32([0, 2]), np.int32([1, 3]), np.ones(2, int))
    >>> score_partition(apart, np.array([0, 0, 1, 1])).modularity
    0.5
    """

    def bits(shares: np.ndarray) -> float:
        shares = shares[shares > 0]
        return float(-(shares * np.log2(shares)).sum())

    total, home = graph.strength.sum(), community[graph.source]
    volume = np.bincount(community, graph.strength) / total
    kept = 2 * np.bincount(home, graph.weight * (home == community[graph.target]), len(volume))
    exits = volume - kept / total
    length = bits(graph.strength / total) - bits(exits.sum(keepdims=True))
    length += 2 * bits(exits) - bits(exits + volume)
    modularity = (volume - exits - volume**2).sum()
    return Score(length, float(modularity), int(np.count_nonzero(volume)))


def leaf_hosts(graph: Graph) -> np.ndarray:
    """For a leaf, its neighbour; for any other node, itself. A lone edge has one host.

    The map equation and modularity are both best with a leaf in its neighbour's community. So
    folding leaves in, which often halves a graph, leaves the optimum as it is.

    >>> leaf_hosts(Graph(3, np.int32([0, 1]), np.int32([1, 2]), np.ones(2, int))).tolist()
    [1, 1, 1]
    """
    host = np.arange(graph.nodes, dtype=np.int32)
    for leaf, other in ((graph.source, graph.target), (graph.target, graph.source)):
        folded = graph.degree[leaf] == 1
        host[leaf[folded]] = host[other[folded]]
    return host
