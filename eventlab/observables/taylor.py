"""Taylor's law for the degrees of the busiest nodes (Ubaldi et al. 2021, Fig. 2)."""

import math
from collections.abc import Iterable
from typing import Annotated

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.errors import jackknife_error
from eventlab.estimators.slopes import fit_line
from eventlab.events import EventLog
from eventlab.network import Network
from eventlab.network.own_time import own_time
from eventlab.observables import observable
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.text import number

_PARTS = 20
#: Up to this many events, a few hubs can sway every history, and measuring again is cheap.
_SHORT_LOG = 200_000

FIGURES = (
    Figure(
        "law",
        "Taylor's law",
        curve="law",
        x="mean",
        series=(Series("sd"), Series("fit", "fitted slope δ", "fit")),
        x_label="Mean degree after u own events",
        y_label="Standard deviation of degree",
        caption="Each point compares busy nodes after the same number u of their own events. "
        "Independent discoveries at one shared rate give a slope of ½. A group counts as one "
        "event.",
    ),
    Figure(
        "sample",
        "Nodes behind each point of Taylor's law",
        curve="law",
        x="mean",
        series=(Series("nodes"),),
        x_label="Mean degree after u own events",
        y_label="Nodes with at least u events",
        caption="Where this falls, the points of the law come from ever busier nodes.",
    ),
)


@observable(
    position=40,
    cites=[UBALDI],
    estimates={"exponent": "δ: the spread of degrees grows as their mean^δ"},
)
def taylor(
    network: Network,
    *,
    nodes: Annotated[int, Parameter("how many of the busiest nodes to take", at_least=2)] = 2000,
    min_nodes: Annotated[int, Parameter("nodes needed for a point", at_least=2)] = 100,
) -> Measurement:
    """How the spread of degrees grows with their mean.

    δ is the slope of the standard deviation of k_i(u) against its mean, where k_i(u) is node i's
    degree after u of its own events, a group counting as one. The error is the largest of
    jackknives over nodes and over points.
    """
    samples = _sample_degrees(network, nodes, min_nodes)
    mean, deviation = _moments(list(samples.values()))
    line = fit_line(mean, deviation)
    if math.isnan(line.slope):
        raise Unsupported("needs a mean degree that grows; it is constant")
    # Which points have enough nodes, and any spread, is also a matter of luck.
    slopes = [fit_line(*np.delete([mean, deviation], each, 1)).slope for each in range(len(mean))]
    errors = [line.error, jackknife_error(np.array(slopes)), _jackknife(list(samples.values()))]
    if network.events <= _SHORT_LOG and network.wants_every_estimate:
        errors.append(_jackknife_with_events(network, nodes, min_nodes))
    error = np.nanmax(errors)
    curve = {
        "events": np.array(list(samples)),
        "mean": mean,
        "sd": deviation,
        "nodes": np.array([len(each) for each in samples.values()]),
        "fit": line.at(mean),
    }
    return Measurement(
        {"exponent": Estimate(line.slope, error)},
        {"law": curve},
        [f"the spread of busy nodes' degrees grows as their mean^{number(line.slope)}"],
        FIGURES,
    )


def _sample_degrees(network: Network, nodes: int, min_nodes: int) -> dict[int, np.ndarray]:
    """For each u that makes a point, the degrees of the busy nodes that get so far."""
    clock, busy = network.derive(own_time), _busiest(network, nodes)
    steps = range(3, int(10 * math.log10(clock.ticks.max())) + 3)
    # The busiest come first, so each sample is the beginning of the one before.
    samples = {
        events: clock.degree_after(busy[clock.ticks[busy] >= events], events)
        for events in sorted({round(10 ** (step / 10)) for step in steps})
    }
    samples = {u: k for u, k in samples.items() if len(k) >= min_nodes and np.ptp(k) > 1e-9}
    if len(samples) < 3:
        if (enough := np.count_nonzero(clock.ticks[busy] >= 4)) < min_nodes:
            own = "events" if network.log.group is None else "groups"
            raise Unsupported(f"needs {min_nodes} nodes with 4 {own}; has {enough}")
        raise Unsupported(f"needs 3 points at which degrees differ; has {len(samples)}")
    return samples


def _busiest(network: Network, count: int) -> np.ndarray:
    """The nodes with the most events, in falling order. Of equals, the earlier comes first."""
    clock = network.derive(own_time)
    least = np.partition(clock.ticks, -min(count, network.nodes))[-min(count, network.nodes)]
    busy = np.flatnonzero(clock.ticks >= least)
    events = clock.ticks[busy]
    keys = [network.before(network.entrance[busy] - 1), -events]
    if network.log.group is not None:
        # Those who enter in one group are numbered as it lists them, so their histories decide.
        keys[:0] = [clock.degree_after(busy, -(-events * part // 4)) for part in range(1, 5)]
    return busy[np.lexsort(keys)][:count]


def _moments(samples: list[np.ndarray]) -> np.ndarray:
    return np.array([(each.mean(), each.std()) for each in samples]).reshape(-1, 2).T


def _slope(samples: Iterable[np.ndarray]) -> float:
    mean, deviation = _moments([each for each in samples if np.ptp(each) > 1e-9])
    return fit_line(mean, deviation).slope if len(mean) > 1 else math.nan


def _jackknife(samples: list[np.ndarray]) -> float:
    parts = [slice(each, None, _PARTS) for each in range(min(_PARTS, len(samples[0])))]
    return jackknife_error(
        np.array([_slope(np.delete(k, part) for k in samples) for part in parts])
    )


def _jackknife_with_events(network: Network, nodes: int, min_nodes: int) -> float:
    """Leave out tenths of the nodes, and with them their part in the others' histories."""
    log, graph = network.log, network.graph
    # A node's tenth must not follow from its number, which the order of authors decides.
    traits = network.before(network.entrance - 1) * 7919 + graph.strength * 104_729 + graph.degree
    tenth = network.rng("taylor").integers(10, size=65_521)[traits % 65_521]
    slopes = []
    for part in range(10):
        kept = (tenth[log.source] != part) & (tenth[log.target] != part)
        if not kept.any():
            return math.nan
        group = None if log.group is None else log.group[kept]
        rest = Network(EventLog.from_codes(log.source[kept], log.target[kept], group=group))
        try:
            samples = _sample_degrees(rest, nodes * 9 // 10, min_nodes * 9 // 10 or 1)
        except Unsupported:
            return math.nan
        slopes.append(_slope(samples.values()))
    return jackknife_error(np.array(slopes))
