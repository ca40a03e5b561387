"""Taylor's law for the degrees of the busiest nodes (Ubaldi et al. 2021, Fig. 2)."""

import math
from typing import Annotated

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.errors import jackknife_error
from eventlab.estimators.slopes import fit_line
from eventlab.network import Network
from eventlab.network.own_time import own_time
from eventlab.observables import observable
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.text import number

_JACKKNIFE_PARTS = 20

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
        "Independent discoveries at one shared rate give a slope of ½.",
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
    degree after u of its own events. The error is a jackknife over nodes, since all points share
    the same ones.
    """
    strength, busy = network.graph.strength, _busiest(network, nodes)
    steps = range(3, int(10 * math.log10(strength.max())) + 3)
    clock = network.derive(own_time)
    # The busiest come first, so each sample is the beginning of the one before.
    samples = {
        events: clock.degree_after(busy[strength[busy] >= events], events)
        for events in sorted({round(10 ** (step / 10)) for step in steps})
    }
    samples = {u: k for u, k in samples.items() if len(k) >= min_nodes and np.ptp(k) > 1e-9}
    if len(samples) < 3:
        if (enough := np.count_nonzero(strength[busy] >= 4)) < min_nodes:
            raise Unsupported(f"needs {min_nodes} nodes with 4 events; has {enough}")
        raise Unsupported(f"needs 3 points at which degrees differ; has {len(samples)}")
    mean, deviation = _moments(list(samples.values()))
    line = fit_line(mean, deviation)
    if math.isnan(line.slope):
        raise Unsupported("needs a mean degree that grows; it is constant")
    error = _jackknife(list(samples.values()))
    curve = {
        "events": np.array(list(samples)),
        "mean": mean,
        "sd": deviation,
        "nodes": np.array([len(each) for each in samples.values()]),
        "fit": line.at(mean),
    }
    return Measurement(
        {"exponent": Estimate(line.slope, line.error if math.isnan(error) else error)},
        {"law": curve},
        [f"the spread of busy nodes' degrees grows as their mean^{number(line.slope)}"],
        FIGURES,
    )


def _busiest(network: Network, count: int) -> np.ndarray:
    """The nodes with the most events, in falling order. Of equals, the earlier comes first."""
    strength = network.graph.strength
    least = np.partition(strength, -min(count, len(strength)))[-min(count, len(strength))]
    busy = np.flatnonzero(strength >= least)
    keys = [network.before(network.entrance[busy] - 1), -strength[busy]]
    if network.log.group is not None:
        # Those who enter in one group are numbered as it lists them, so their histories decide.
        clock, events = network.derive(own_time), strength[busy]
        keys[:0] = [clock.degree_after(busy, -(-events * part // 4)) for part in range(1, 5)]
    return busy[np.lexsort(keys)][:count]


def _moments(samples: list[np.ndarray]) -> np.ndarray:
    return np.array([(each.mean(), each.std()) for each in samples]).T


def _jackknife(samples: list[np.ndarray]) -> float:
    """NaN where leaving out a part leaves a point with no spread."""
    slopes = []
    for part in range(min(_JACKKNIFE_PARTS, len(samples[0]))):
        rest = [np.delete(each, slice(part, None, _JACKKNIFE_PARTS)) for each in samples]
        mean, deviation = _moments(rest)
        slopes.append(fit_line(mean, deviation).slope if deviation.all() else np.nan)
    return jackknife_error(np.array(slopes))
