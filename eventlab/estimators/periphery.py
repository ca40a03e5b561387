"""Whether a group's weaker members meet each other less than their strengths would have them."""

import numpy as np

from eventlab.algorithms.partitions import members_in_order
from eventlab.network import Graph
from eventlab.runtime import late_scipy


def sparse_periphery_p(graph: Graph, group: np.ndarray, side: np.ndarray | None) -> np.ndarray:
    """Each group's p, against dealing out its own events again with no self-loops.

    The roles that a search finds were chosen for their sparse periphery, and would pass in any
    group. So here the core is the strongest members within the group, on which the null
    conditions, and Bonferroni's rule pays for trying every number of them. With strengths fixed,
    weight is missing within the periphery exactly as far as it is missing within the core.

    In a two-mode graph, `side` marks the nodes of one kind, and events join the two kinds.
    """
    inner = graph.with_edges(np.flatnonzero(group.take(graph.source) == group.take(graph.target)))
    order = np.argsort(np.arange(graph.nodes) - inner.strength * graph.nodes)
    order = order[members_in_order(group[order])]
    rank = np.empty_like(order)
    rank[order] = np.arange(graph.nodes)
    size, home = np.bincount(group), group[order]
    last = np.cumsum(size) - 1

    def running(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Sums over each possible core, and over its whole group. Whole numbers keep them exact."""
        sums = np.cumsum(values.astype(np.int64))
        sums -= np.append(0, sums[last[:-1]])[home]
        return sums.astype(float), np.maximum(sums[last], 1.0)[home]

    strength = inner.strength[order]
    joins = np.maximum(rank[inner.source], rank[inner.target])
    observed, events = running(np.bincount(joins, inner.weight, graph.nodes))
    if side is None:
        (core, total), (squares, all_squares) = running(strength), running(strength**2)
        expected = events * (core**2 - squares) / np.maximum(total**2 - all_squares, 1)
        one = other = core / total
    else:
        one, other = (running(strength * kind[order])[0] / events for kind in (side, ~side))
        expected = events * one * other
    # An edge's events may come all or none, so the evidence is counted in edges.
    lump = np.bincount(group.take(inner.source), inner.weight**2.0, len(size))
    lump = np.maximum(lump, 0.5)[home] / events
    spread = np.sqrt(lump * events * one * (1 - one) * other * (1 - other))
    score = (expected - observed - lump / 2) / np.where(spread > 0, spread, np.inf)
    best = np.maximum.reduceat(score, last - size + 1)
    return np.minimum(1, size * late_scipy.special.ndtr(-best))
