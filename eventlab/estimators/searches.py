"""Estimates from random searches for groups of nodes, of which the best is kept."""

import math
from collections.abc import Sequence

import numpy as np

from eventlab.algorithms.partitions import Score, weight_inside
from eventlab.estimators.errors import node_jackknife
from eventlab.network import Graph
from eventlab.network.leave_one_out import Sum
from eventlab.results.measurement import Estimate
from eventlab.runtime import late_scipy


def enough_searches(graph: Graph, least: int) -> int:
    """Ten, and fewer from 200,000 edges on, where searches cost more and differ less.

    In a very sparse graph the nodes set the cost, and each counts as three edges.
    """
    return max(least, min(10, 2_000_000 // max(graph.edges, 3 * graph.nodes)))


def best_of(values: Sequence[float], error: float) -> Estimate:
    """The first value, which is the best search's. The searches' spread is added to `error`.

    >>> best_of([8, 4, 0], 3).to_dict()
    {'value': 8, 'error': 5.0}
    """
    return Estimate(values[0], math.hypot(error, np.std(values, ddof=1) if values[1:] else 0))


def count_error(graph: Graph, count: int) -> float:
    """The error of a number of groups: a Poisson count's, and what hubs add.

    In a log of fixed length, a hub's events are taken from all the other groups.

    >>> count_error(Graph(4, np.int32([0, 2]), np.int32([1, 3]), np.ones(2, int)), 4)
    2.0
    """
    taken = graph.strength.std() * math.sqrt(graph.nodes) / graph.strength.sum()
    return math.hypot(math.sqrt(count), count * taken)


def collapse_spread(divided: Score, undivided: Score, error: float) -> float:
    """The sd of whether Infomap divides the graph at all, where modularity has that `error`.

    A step between communities costs about two bits more than naming one of them.
    """
    spread = error * (2 + math.log2(divided.communities))
    gap = abs(divided.description_length - undivided.description_length)
    chance = math.erfc(gap / spread / math.sqrt(2)) / 2 if spread else 0
    return math.sqrt(chance * (1 - chance))


def quality_error(graph: Graph, group: np.ndarray, core: np.ndarray | None = None) -> float:
    """A jackknife over nodes of modularity, or of the core–periphery Q, with the groups fixed."""
    ends, shape = (graph.source, graph.target), (graph.nodes, graph.nodes)
    links = late_scipy.sparse.coo_array((graph.weight.astype(float), ends), shape)
    to_periphery, to_core = weight_inside(graph, group, 0 if core is None else core)

    def squares(members: np.ndarray | bool, to_members: np.ndarray) -> Sum:
        """Σ V² over the groups' members. A group that loses d takes 2·V·d − d² from it; d² counts
        only for a node's own group, where it can be large."""
        strength = graph.strength * members
        volume = np.bincount(group, strength)
        reach = volume[group] * members
        lost = 2 * (strength * reach + links @ reach + links.T @ reach)
        return np.sum(volume**2), lost - (strength + to_members) ** 2.0

    def quality(events: np.ndarray, counted: np.ndarray, *expected: np.ndarray) -> np.ndarray:
        return counted / events - (expected[0] - sum(expected[1:])) / (2 * events) ** 2

    inside = to_periphery + to_core
    expected = [squares(True, inside)]
    if core is not None:
        expected.append(squares(~core, to_periphery))
        inside = np.where(core, inside, to_core)
    events, counted = (float(graph.weight.sum()), graph.strength), (inside.sum() / 2, inside)
    return node_jackknife(quality, events, counted, *expected, graph=graph)
