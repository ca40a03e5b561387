"""When nodes act and edges are used: bursts, replies, contacts, and the rhythm of days."""

import math
from dataclasses import replace
from typing import Annotated

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.densities import log_binned_density
from eventlab.estimators.errors import node_jackknife
from eventlab.events.durations import unit_in_words
from eventlab.network import Network
from eventlab.network.gaps import POWER_OF_ONE, Gaps, contact_lengths, edge_gaps, node_gaps
from eventlab.network.own_time import own_time
from eventlab.network.ticks import grid_of
from eventlab.observables import against_null, observable
from eventlab.observables._clock import clock_notes
from eventlab.observables._parts import MOST_TIMED, around_nodes
from eventlab.observables._rhythms import rhythms
from eventlab.parameters import Parameter
from eventlab.results import Claim
from eventlab.results.measurement import Columns, Estimate, Figure, Measurement, Series
from eventlab.runtime.memory import available_bytes, format_bytes
from eventlab.text import number

_GOH = (
    "K.-I. Goh and A.-L. Barabási (2008). Burstiness and memory in complex systems. "
    "Europhysics Letters 81, 48002."
)
_SHINOMOTO = (
    "S. Shinomoto, K. Shima and J. Tanji (2003). Differences in spiking patterns among cortical "
    "neurons. Neural Computation 15, 2823."
)
#: A grid is a sensor's if its step is at most these seconds, and is this share of edges' gaps.
_SENSOR_STEP, _SENSOR_SHARE = 900, 0.25
_CONTACT_BYTES = 40
#: A pace that drifts raises the local variation by less than this, which a long log can show.
_DRIFT = 0.02
#: With n random gaps, each statistic scatters by about this over √n.
_RANDOM_SPREAD, _FEW = {"burstiness": 0.45, "local_variation": 1.1}, 10

#: For each curve of lengths: its title, what is measured, and how to read it.
_LENGTHS = {
    "node_gaps": (
        "Gaps between a node's events",
        "gap",
        "The gaps of all nodes together. A broad tail comes from bursts, but also from nodes that "
        "differ in pace.",
    ),
    "edge_gaps": (
        "Gaps between an edge's events",
        "gap",
        "The gaps of all edges together, in either direction.",
    ),
    "replies": (
        "Time to a reply",
        "time to a reply",
        "From an event to the next on its edge, where that runs the other way. Events that are "
        "never answered do not count.",
    ),
    "contacts": (
        "Durations of contacts",
        "duration",
        "A contact lasts for as long as a pair is seen at every step of the sensor's clock.",
    ),
}


@observable(
    position=160,
    cites=[_GOH, _SHINOMOTO],
    rests_on={"*": "meetings"},
    estimates={
        "node_burstiness": "B: (sd − mean)/(sd + mean) of a node's gaps; 0 if random",
        "node_local_variation": "Lv: how unlike a node's successive gaps are; 1 if random",
        "edge_burstiness": "B of an edge's gaps",
        "edge_local_variation": "Lv of an edge's gaps",
    },
    claims={
        "uneven": "a node's gaps vary more than shuffled times make them",
        "bursty": "a node's gaps are uneven, also from one to the next",
    },
)
def timing(
    network: Network,
    *,
    least_gaps: Annotated[int, Parameter("Gaps that a node or an edge needs.", at_least=2)] = 10,
) -> Measurement:
    """How unevenly nodes act, and edges are used, on the clock.

    Gaps lie between distinct times. A pace that drifts raises burstiness, but hardly moves the
    local variation, which compares each gap only with the next.
    """
    log, edges = network.log, network.edges
    nodes, pairs = network.borrow(node_gaps, least_gaps), edge_gaps(network, least_gaps)
    result = Measurement({}, notes=clock_notes(log))
    for kind, gaps, owners in (
        ("node", nodes, [nodes.which]),
        ("edge", pairs, [edges.source[pairs.which], edges.target[pairs.which]]),
    ):
        lacking = Estimate.missing(f"needs {least_gaps} gaps of one {kind}")
        for name, spread in _RANDOM_SPREAD.items():
            values = getattr(gaps, name)
            found = _mean(values, owners, spread / np.sqrt(gaps.counts)) if len(values) else lacking
            result.estimates[f"{kind}_{name}"] = found
    for name in ("burstiness", "local_variation"):
        column = np.full(log.nodes, np.nan)
        column[nodes.which] = getattr(nodes, name)
        result.per_node = {**result.per_node, f"clock_{name}": column}

    lengths = {"node_gaps": nodes.lengths, "edge_gaps": pairs.lengths}
    if log.directed:
        lengths["replies"] = pairs.replies
    if _is_sensed(network, pairs):
        if (needed := _CONTACT_BYTES * network.events) < 1e7 or needed < available_bytes():
            lengths["contacts"] = contact_lengths(network)
        else:
            result.notes.append(f"The curve of contacts needs {format_bytes(needed)} of memory.")
    figures = []
    for name, counts in lengths.items():
        if counts.any():
            result.columns[name] = _density(network, counts)
            title, what, caption = _LENGTHS[name]
            labels = f"{what}, in {unit_in_words(log.clock)}", "probability density"
            figures.append(Figure(name, title, name, "x", (Series("density"),), *labels, caption))
    for figure, columns in rhythms(network):
        figures.append(figure)
        result.columns[figure.curve] = columns
    result.figures = figures
    result.claims, notes = _claims(network, least_gaps)
    result.findings = _findings(result, "" if log.time is not None else ", counting events")
    result.notes += notes
    return result


def _mean(values: np.ndarray, owners: list[np.ndarray], errors: np.ndarray) -> Estimate:
    """The error leaves out each node in turn, with all that it owns. A few values cannot show their
    own scatter, so their `errors` then bound it."""
    owner, shares = np.concatenate(owners), np.tile(values, len(owners))
    counts = np.bincount(owner)
    sums, counts = np.bincount(owner, shares)[counts > 0], counts[counts > 0]
    error = node_jackknife(np.divide, (values.sum(), sums), (len(values), counts))
    if len(values) < _FEW:
        error = max(error, math.hypot(*errors) / len(values))
    return Estimate(values.mean(), error)


def _is_sensed(network: Network, edges: Gaps) -> bool:
    log, step = network.log, network.derive(grid_of)
    if log.time is None or log.group is not None or step is None:
        return False
    often = edges.lengths[POWER_OF_ONE] > _SENSOR_SHARE * edges.lengths.sum()
    return bool(often) and step * (log.clock.seconds or 0) <= _SENSOR_STEP


def _density(network: Network, counts: np.ndarray) -> Columns:
    step, used = network.derive(grid_of), np.flatnonzero(counts)
    low, counts = 2.0 ** (used - POWER_OF_ONE), counts[used]
    if step:
        curve = log_binned_density(low, counts, base=2)
    else:
        curve = {"x": low * math.sqrt(2), "density": counts / low / counts.sum(), "count": counts}
    unit = network.log.clock.elapsed(np.array([step or 1]), since=0)
    return curve | {"x": curve["x"] * unit, "density": curve["density"] / unit}


def _claims(network: Network, least_gaps: int) -> tuple[dict[str, Claim], list[str]]:
    # The nodes to sample from go by their numbers of events or groups, which no shuffle changes.
    turns = network.activity
    if network.log.group is not None and network.tests_claims and network.events > MOST_TIMED:
        turns = np.minimum(turns, network.derive(own_time).ticks)
    part, in_sample = around_nodes(network, np.flatnonzero(turns > least_gaps), sources_only=True)

    def test(name: str) -> Claim:
        def statistic(each: Network) -> float:
            gaps = each.borrow(node_gaps, least_gaps)
            if not len(values := getattr(gaps, name)[in_sample(each)[gaps.which]]):
                raise Unsupported(f"needs {least_gaps} gaps of one node")
            return float(values.mean())

        return against_null(part.network, "times", statistic)

    uneven = bursty = test("burstiness")
    if uneven.holds:
        # Both must hold, so the weaker evidence is the claim's.
        local = test("local_variation")
        if local.holds and (local.observed or 0) - (local.expected or 0) < _DRIFT:
            reason = f"it exceeds the null by under {_DRIFT}, as a drifting pace can make it"
            local = replace(local, holds=False, reason=reason)
        bursty = uneven if local.holds and (local.p or 0) < (uneven.p or 0) else local
    part.release()
    return {"uneven": uneven, "bursty": bursty}, [] if uneven.holds is None else part.notes()


def _findings(result: Measurement, clock: str) -> list[str]:
    node, node_local, edge, edge_local = (each.value for each in result.estimates.values())
    uneven, bursty = result.claims["uneven"].holds, result.claims["bursty"].holds
    findings = []
    if node is not None:
        verdict = "the gaps between a node's events"
        if bursty:
            verdict = "nodes act in bursts, more than with shuffled times"
        elif uneven:
            verdict = "nodes act unevenly, but successive gaps are alike, as in runs or at a "
            verdict += "changing pace"
        elif uneven is not None:
            verdict = "gaps are not clearly more uneven than with shuffled times"
        numbers = f"burstiness {number(node)}, local variation {number(node_local)}"
        findings.append(f"{verdict}: {numbers}{clock}")
    if edge is not None:
        findings.append(
            f"the gaps between an edge's events have burstiness {number(edge)} and local "
            f"variation {number(edge_local)}"
        )
    return findings
