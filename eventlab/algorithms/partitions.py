"""Dividing a graph's nodes into groups, and how good a division is."""

from typing import NamedTuple

import numpy as np

from eventlab.network.graph import Graph
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans


def components(graph: Graph) -> np.ndarray:
    """Each node's component, numbered from 0 in the order of their first nodes.

    >>> components(Graph(4, np.int32([3, 2]), np.int32([0, 1]), np.ones(2, int))).tolist()
    [0, 1, 1, 0]
    """
    parent = np.arange(graph.nodes, dtype=np.int32)
    for start, stop in spans(graph.edges, "Finding components"):
        _unite(graph.source[start:stop], graph.target[start:stop], parent)
    while not np.array_equal(above := parent[parent], parent):
        parent = above
    return (np.cumsum(parent == np.arange(graph.nodes), dtype=np.int32) - 1)[parent]


@kernel
def _unite(source: np.ndarray, target: np.ndarray, parent: np.ndarray) -> None:
    # Rem's algorithm. No node's parent is later than itself, so a root is its component's first.
    for edge in range(len(source)):
        one, other = source[edge], target[edge]
        while parent[one] != parent[other]:
            if parent[one] < parent[other]:
                one, other = other, one
            above = parent[one]
            parent[one] = parent[other]
            one = above


def members_in_order(labels: np.ndarray) -> np.ndarray:
    """The nodes, group by group. It is a stable `argsort`, but several times quicker.

    >>> members_in_order(np.array([7, 5, 5, 3])).tolist()
    [3, 1, 2, 0]
    """
    return np.sort(labels.astype(np.int64) << 32 | np.arange(len(labels))).astype(np.int32)


def number_by_size(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 by falling size, and among equals by their first node.

    >>> number_by_size(np.array([7, 5, 5, 3])).tolist()
    [1, 0, 0, 2]
    """
    size = np.bincount(labels)
    first = np.full(len(size), len(labels))
    np.minimum.at(first, labels, np.arange(len(labels)))
    used = np.flatnonzero(size)
    number = np.empty(len(size), np.int32)
    number[used[np.argsort(first[used] - size[used] * len(labels))]] = np.arange(len(used))
    return number[labels]


def weight_inside(graph: Graph, group: np.ndarray, marked: np.ndarray | int = 0) -> np.ndarray:
    """Two rows: each node's weight to the unmarked members of its own group, and to the marked.

    >>> path = Graph(3, np.int32([0, 1]), np.int32([1, 2]), np.array([5, 7]))
    >>> weight_inside(path, np.array([0, 0, 1]), np.array([1, 0, 0])).tolist()
    [[5, 0, 0], [0, 5, 0]]
    """
    part, sums = (2 * group + marked).astype(np.uint32), np.zeros((graph.nodes, 2), np.int64)
    for start, stop in spans(graph.edges, "Weighing groups"):
        edges = graph.with_edges(slice(start, stop))
        _weigh_inside(edges.source, edges.target, edges.weight, part, sums)
    return sums.T


@kernel
def _weigh_inside(
    source: np.ndarray, target: np.ndarray, weight: np.ndarray, part: np.ndarray, sums: np.ndarray
) -> None:
    for edge in range(len(source)):
        ahead = np.uint64(min(edge + 24, len(source) - 1))
        for end in (source[ahead], target[ahead]):
            prefetch(part, end)
            prefetch(sums, 2 * end)
        one, other = np.uint32(source[edge]), np.uint32(target[edge])
        inside = weight[edge] * (part[one] ^ part[other] < 2)
        sums[one, np.uint32(part[other] & 1)] += inside
        sums[other, np.uint32(part[one] & 1)] += inside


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

    total = graph.strength.sum()
    volume = np.bincount(community, graph.strength) / total
    kept = np.bincount(community, weight_inside(graph, community)[0])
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
    host, is_leaf = np.arange(graph.nodes, dtype=np.int32), graph.degree == 1
    for leaf, other in ((graph.source, graph.target), (graph.target, graph.source)):
        folded = np.flatnonzero(is_leaf.take(leaf))
        host[leaf[folded]] = host[other[folded]]
    return host
