"""A small random graph with the degrees of a large one. It stands in for a rewired graph where
only a scale-free quantity, such as modularity, is wanted."""

import math

import numpy as np

from eventlab.algorithms.partitions import members_in_order
from eventlab.network.graph import Graph

#: If more of the edges than this are loops or repeats, forbidding them shapes the rewired graph.
_MOST_DROPPED = 0.03


def miniature(graph: Graph, edges: int, rng: np.random.Generator, directed: bool) -> Graph | None:
    """A configuration model of about so many edges; None if it could not be like a rewired graph.

    Each class of degree keeps its share of the edges' ends. Most do so with fewer nodes, taken
    evenly from the sorted degrees. Hubs, which would not fit, do so with fewer edges each. If
    `directed`, ends stay sources or targets.

    >>> ring = np.arange(1000, dtype="i4"), np.arange(1, 1001, dtype="i4") % 1000
    >>> miniature(Graph(1000, *ring, np.ones(1000, int)), 100, np.random.default_rng(0), True).nodes
    100
    """
    share, degree = edges / graph.edges, graph.degree
    outward = np.bincount(graph.source, minlength=graph.nodes)
    scaled = np.maximum(np.minimum(degree, math.sqrt(edges)), share * degree)
    scale = scaled / np.maximum(degree, 1)
    order = members_in_order(np.minimum(degree, 1 << 20) << 10 | np.minimum(outward, 1023))
    kept = order[_round_evenly(share / np.maximum(scale, share)[order], rng) > 0]
    source, target = (
        rng.permutation(np.arange(len(kept)).repeat(_round_evenly(ends[kept] * scale[kept], rng)))
        for ends in (outward, degree - outward)
    )
    if not directed:
        ends = rng.permutation(np.append(source, target))
        source, target = ends[::2], ends[1::2]
    source, target = source[: len(target)], target[: len(source)]
    keys = np.sort(
        (np.minimum(source, target) << 32 | np.maximum(source, target))[source != target]
    )
    keys = keys[np.diff(keys, prepend=-1) > 0]
    if len(keys) < (1 - _MOST_DROPPED) * edges:
        return None
    small = Graph(
        len(kept), (keys >> 32).astype(np.int32), keys.astype(np.int32), np.ones_like(keys)
    )
    return small.with_nodes(small.degree > 0)


def _round_evenly(values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Whole numbers with these means, whose every run sums to within 1 of the values'."""
    return np.diff((values.cumsum() + rng.random()).astype(np.int64), prepend=0)
