"""Heaps' law for each node (Ubaldi et al. 2021, Fig. 5a)."""

from typing import Annotated

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.node_means import node_mean_error
from eventlab.network import Graph, Network
from eventlab.network.own_time import OwnTime, own_time
from eventlab.observables import observable
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.runtime.progress import spans
from eventlab.text import counted, number

_BIN_WIDTH = 0.05

FIGURE = Figure(
    "exponents",
    "Heaps exponents of single nodes",
    curve="exponents",
    x="exponent",
    series=(Series("density", style="steps"),),
    x_label="Heaps exponent α",
    y_label="Density P(α)",
    x_scale="linear",
    y_scale="linear",
    caption="A node at 1 meets someone new at every event; one near 0 keeps to those it knows. "
    "A group counts as one event.",
)


@observable(
    position=50,
    cites=[UBALDI],
    estimates={"median": "α: a node's degree grows as its own events^α"},
)
def node_heaps(
    network: Network,
    *,
    min_degree: Annotated[int, Parameter("final degree that a node needs", at_least=2)] = 8,
) -> Measurement:
    """How fast single nodes find new partners.

    A node's α is the slope of its degree against its own events u, at u = 1, 2, 4, … and its last.
    A group counts as one event, so α can exceed 1 there.
    The median's error is half the distance between the quantiles at ½ ± ½/√n.
    """
    graph = network.graph
    nodes = np.flatnonzero(graph.degree >= min_degree)
    if not len(nodes):
        raise Unsupported(
            f"needs a node of degree {min_degree}; the largest is {graph.degree.max()}"
        )
    clock = network.derive(own_time)
    if not len(nodes := nodes[clock.ticks[nodes] > 1]):
        raise Unsupported(f"needs a node of degree {min_degree} that is in 2 groups")
    slopes = _slopes(clock, nodes, clock.ticks[nodes])
    above = slopes > np.median(slopes)
    reach = max(0.5 / np.sqrt(len(nodes)), node_mean_error(graph, nodes, above))
    if network.log.group is not None:
        reach = max(reach, _error_in_groups(graph, nodes, above))
    reach = min(reach, 0.5)
    low, median, high = np.quantile(slopes, [0.5 - reach, 0.5, 0.5 + reach])
    # Bins are centred on round values, since many nodes have exactly 1.
    counts = np.bincount(np.rint(slopes / _BIN_WIDTH).astype(int), minlength=22)
    curve = {
        "exponent": np.arange(len(counts)) * _BIN_WIDTH,
        "density": counts / (len(nodes) * _BIN_WIDTH),
        "nodes": counts,
    }
    per_node = np.full(graph.nodes, np.nan)
    per_node[nodes] = slopes
    own = "events" if network.log.group is None else "groups"
    finding = (
        f"a typical node's degree grows as its own {own}^{number(median)}, "
        f"over {counted(len(nodes), 'node')}"
    )
    return Measurement(
        {"median": Estimate(median, (high - low) / 2)},
        {"exponents": curve},
        [finding],
        [FIGURE],
        per_node={"heaps_exponent": per_node},
    )


def _error_in_groups(graph: Graph, nodes: np.ndarray, values: np.ndarray) -> float:
    """Of a mean over nodes, where any two partners may vary together: one large group sets the
    slopes of all its members."""
    deviation = np.zeros(graph.nodes)
    deviation[nodes] = values - values.mean()
    variance = np.square(deviation).sum()
    for start, stop in spans(graph.edges, "Finding errors", 1 << 16):
        one, other = (deviation.take(end[start:stop]) for end in (graph.source, graph.target))
        variance += 2 * (one * other).sum()
    return float(np.sqrt(max(variance, 0)) / len(nodes))


def _slopes(clock: OwnTime, nodes: np.ndarray, events: np.ndarray) -> np.ndarray:
    """All nodes' least-squares slopes at once, from running sums."""
    sums = np.zeros((5, len(nodes)))
    going, power = np.arange(len(nodes)), 1
    while len(going):
        own = np.minimum(power, events[going])
        x, y = np.log(own), np.log(clock.degree_after(nodes[going], own))
        sums[:, going] += np.ones(len(x)), x, y, x * x, x * y
        going, power = going[events[going] > power], 2 * power
    count, sum_x, sum_y, sum_xx, sum_xy = sums
    return (count * sum_xy - sum_x * sum_y) / (count * sum_xx - sum_x**2)
