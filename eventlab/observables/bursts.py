"""Whether nodes make their new edges steadily or in bursts."""

import math
from typing import Annotated

import numpy as np

from eventlab.estimators.bins import binned_means
from eventlab.estimators.densities import log_binned_density
from eventlab.estimators.node_means import node_mean_error
from eventlab.network import Network
from eventlab.network.novelty import ZERO_POWER, Novelty, shuffled_crowding, trace_novelty
from eventlab.observables import against_null, observable
from eventlab.observables._parts import around_nodes
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results import Claim, Columns, Estimate, Figure, Measurement, Series
from eventlab.text import number, percent

_ENTROPY_FIGURE = Figure(
    name="entropy",
    title="How evenly new edges are spread",
    curve="entropy",
    x="degree",
    series=(Series("entropy", "observed"), Series("shuffled", "events shuffled", "line")),
    x_label="final degree k",
    y_label="entropy / log k",
    caption="1 is a perfectly even spread over a node's events. Points below the line mean that "
    "new edges cluster more than they would in a random order.",
    y_scale="linear",
)


@observable(
    estimates={
        "entropy": "how evenly new edges are spread over a node's events, from 0 to 1",
        "shuffled_entropy": "the same, with each node's events in random order",
        "burstiness": "(sd − mean)/(sd + mean) of the gaps between a node's new edges",
    },
    claims={"bursty": "new edges bunch more than in a random order of the events"},
    position=150,
    cites=[UBALDI],
)
def bursts(
    network: Network,
    *,
    least_degree: Annotated[int, Parameter("Leave out nodes below this degree.", at_least=2)] = 2,
) -> Measurement:
    """The gaps between a node's new edges, and the entropy of their spread over its events.

    The entropy is that of Tria et al. (2014), and the burstiness that of Goh and Barabási (2008).
    """
    novelty = trace_novelty(network)
    used = network.graph.degree >= least_degree
    degree = network.graph.degree[used]
    entropy, shuffled = _entropies(network, novelty, used)
    spaced = used & (novelty.new_events > 2)
    mean = novelty.gap_sum[spaced] / (novelty.new_events[spaced] - 1)
    variance = novelty.gap_squares[spaced] / (novelty.new_events[spaced] - 1) - mean**2
    deviation = np.sqrt(np.maximum(variance, 0))

    result = Measurement(
        {
            "entropy": _mean(network, used, entropy, least_degree),
            "shuffled_entropy": _mean(network, used, shuffled, least_degree),
            "burstiness": _mean(
                network, spaced, (deviation - mean) / (deviation + mean), max(3, least_degree)
            ),
        }
    )
    if not used.any():
        result.claims["bursty"] = Claim.undecided("times", result.estimates["entropy"].reason)
        return result
    bursty, result.notes = _bursty(network, least_degree, np.mean(entropy - shuffled))
    result.claims["bursty"] = bursty
    points = binned_means(degree, entropy)
    result.columns["entropy"] = {
        "degree": points["x"],
        "entropy": points["y"],
        "shuffled": binned_means(degree, shuffled)["y"],
        "nodes": points["count"],
    }
    figures = [_ENTROPY_FIGURE]
    for (name, unit), counts in zip(
        _units(network, novelty.gaps).items(), novelty.gaps, strict=False
    ):
        if counts[1:].any():
            result.columns[name] = _density(counts, whole=name != "clock_gaps")
            figures.append(_gap_figure(name, unit))
        if counts[0]:
            zero = percent(counts[0] / counts.sum())
            result.notes.append(f"In {unit}, {zero} of gaps are 0; their curve leaves those out.")
    result.figures = figures
    result.findings = _findings(result.estimates, bursty)
    return result


def _mean(network: Network, used: np.ndarray, values: np.ndarray, least_degree: int) -> Estimate:
    if not len(values):
        return Estimate.missing(f"needs a node with {least_degree} partners")
    return Estimate(values.mean(), node_mean_error(network.graph, used, values))


def _entropies(network: Network, novelty: Novelty, used: np.ndarray) -> list[np.ndarray]:
    """These nodes' entropies, and the mean of each over every order of the node's events."""
    degree, events = network.graph.degree[used], network.graph.strength[used]
    count = novelty.new_events[used]
    return [
        (np.log(count) - crowding / count) / np.log(degree)
        for crowding in (novelty.crowding[used], shuffled_crowding(events, count, degree))
    ]


def _bursty(network: Network, least_degree: int, observed: float) -> tuple[Claim, list[str]]:
    """The claim, and a note if it is of a sample of nodes."""
    part, in_sample = around_nodes(network, np.flatnonzero(network.graph.degree >= least_degree))

    def excess(each: Network) -> float | None:
        used = in_sample(each) & (each.graph.degree >= least_degree)
        entropy, shuffled = _entropies(each, trace_novelty(each), used)
        return float(np.mean(entropy - shuffled)) if used.any() else None

    known = None if part.name else observed
    claim = against_null(part.network, "times", excess, "below", observed=known)
    part.release()
    return claim, part.notes()


def _findings(estimates: dict[str, Estimate], bursty: Claim) -> list[str]:
    entropy, shuffled, burstiness = (each.value for each in estimates.values())
    findings = [f"new edges are spread over a node's events with entropy {number(entropy)}"]
    if bursty.expected is not None and bursty.observed is not None and entropy is not None:
        verdict = "come in bursts" if bursty.holds else "are not clearly bursty"
        findings = [
            f"new edges {verdict}: entropy {number(entropy)}, and "
            f"{number(entropy + bursty.expected - bursty.observed)} with the times shuffled",
            f"shuffling each node's events alone gives {number(shuffled)}, but that forgets that "
            "an edge's new event is always its first",
        ]
    if burstiness is not None:
        findings.append(
            f"the gaps between a node's new edges have burstiness {number(burstiness)}, on a scale "
            "from −1 (all equal) to 1. Short histories and few repeated contacts both lower it"
        )
    return findings


def _units(network: Network, gaps: np.ndarray) -> dict[str, str]:
    """The curves of gaps that this log has, in the order of `Novelty.gaps`."""
    units = {"own_gaps": "the node's own events", "intrinsic_gaps": "the log's events"}
    # A clock that only counts events would repeat the second curve.
    if network.log.time is not None and not np.array_equal(gaps[1], gaps[2]):
        units["clock_gaps"] = "seconds" if network.log.clock.unit else "the time column's unit"
    return units


def _density(counts: np.ndarray, *, whole: bool) -> Columns:
    used = np.flatnonzero(counts[1:]) + 1
    low, counts = 2.0 ** (used - ZERO_POWER), counts[used]
    if whole:
        return log_binned_density(low, counts, base=2)
    return {"x": low * math.sqrt(2), "density": counts / low / counts.sum(), "count": counts}


def _gap_figure(name: str, unit: str) -> Figure:
    return Figure(
        name=name,
        title=f"Gaps between new edges, in {unit}",
        curve=name,
        x="x",
        series=(Series("density", "gaps"),),
        x_label=f"gap, in {unit}",
        y_label="probability density",
        caption="The gaps of all nodes together. A broad tail comes from bursts, but also from "
        "nodes that differ in pace.",
    )
