"""Estimates from random searches for groups of nodes, of which the best is kept."""

import math
from collections.abc import Sequence

import numpy as np

from eventlab.algorithms.partitions import Score
from eventlab.estimators.errors import node_jackknife
from eventlab.network import Graph
from eventlab.network.leave_one_out import edge_sum
from eventlab.results.measurement import Estimate


def enough_searches(graph: Graph, least: int) -> int:
    """Ten, and fewer from 200,000 edges on, where searches cost more and differ less."""
    return max(least, min(10, 2_000_000 // graph.edges))


def best_of(values: Sequence[float], error: float) -> Estimate:
    """The first value, which is the best search's. The searches' spread is added to `error`.

    >>> best_of([8, 4, 0], 3).to_dict()
    {'value': 8, 'error': 5.0}
    """
    return Estimate(values[0], math.hypot(error, np.std(values, ddof=1) if values[1:] else 0))


def collapse_spread(divided: Score, undivided: Score, error: float) -> float:
    """The sd of whether Infomap divides the graph at all, where modularity has that `error`.

    A step between communities costs about two bits more than naming one of them.
    """
    spread = error * (2 + math.log2(divided.communities))
    gap = abs(divided.description_length - undivided.description_length)
    chance = math.erfc(gap / spread / math.sqrt(2)) / 2 if spread else 0
    return math.sqrt(chance * (1 - chance))


def quality_error(graph: Graph, group: np.ndarray, core: np.ndarray | None = None) -> float:
    """A jackknife over nodes of modularity, or of the core–periphery Q, with the groups fixed.

    To first order, an edge adds its weight if it counts, less the share of all strength with
    which each of its ends could count.
    """
    share = graph.strength / graph.strength.sum()
    counts = group[graph.source] == group[graph.target]
    reach = np.bincount(group, share)[group]
    if core is not None:
        counts &= core[graph.source] | core[graph.target]
        reach = np.where(core, reach, np.bincount(group, share * core)[group])
    adds = graph.weight * (counts - reach[graph.source] - reach[graph.target])
    weights = graph.weight.sum(), graph.strength
    return node_jackknife(np.divide, edge_sum(graph, adds), weights, graph=graph)
