"""How far anything could spread, moving only forward in time."""

from typing import Annotated

import numpy as np

from eventlab.estimators.reach_errors import share_error
from eventlab.events.durations import in_words, unit_in_words
from eventlab.network import Network
from eventlab.network.spreading import spread
from eventlab.network.ticks import ticks_of
from eventlab.observables import against_null, observable
from eventlab.observables._clock import clock_notes, part_notes, tested_part
from eventlab.parameters import Parameter
from eventlab.results import Claim
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.text import percent

_HOLME = (
    "P. Holme (2005). Network reachability of real-world contact sequences. "
    "Physical Review E 71, 046119."
)
_POINTS = 100
#: A test follows at most this many sources.
_TESTED_SOURCES = 2048


@observable(
    position=180,
    cites=[_HOLME],
    rests_on={"*": "meetings"},
    estimates={"share": "share of ordered pairs of nodes joined by a path forward in time"},
    claims={"order_matters": "the share differs from what shuffled times give"},
)
def reach(
    network: Network,
    *,
    exact_up_to: Annotated[
        int, Parameter("Start from every node of a log up to this size.", at_least=0)
    ] = 30_000,
    sources: Annotated[
        int, Parameter("How many nodes to start from in a larger one.", at_least=2)
    ] = 2048,
) -> Measurement:
    """The share of ordered pairs of nodes that a path of strictly rising times joins.

    The error allows for the nodes at a path's ends and along it, and for any sample of sources.
    """
    log, nodes, ticks = network.log, network.nodes, network.derive(ticks_of)
    chosen = np.arange(nodes)
    notes = clock_notes(log)
    if nodes > max(exact_up_to, sources):
        chosen = np.sort(network.rng("sources of reach").choice(nodes, sources, replace=False))
        notes.append(f"Paths are followed from {sources:,} random nodes of {nodes:,}.")
    allowed = np.linspace(0, ticks[-1] - ticks[0], _POINTS + 1)[1:].astype(ticks.dtype)
    allowed = np.unique(np.append(allowed[:-1], ticks[-1] - ticks[0]))
    cuts = np.append(np.searchsorted(ticks, ticks[0] + allowed[:-1], "right"), len(ticks))
    acts = network.activity[chosen] > 0
    found, reaches = spread(network, chosen[acts], cuts), np.zeros(len(chosen))
    reaches[acts] = found.reaches
    shares = found.pairs / (len(chosen) * (nodes - 1))
    error = (
        share_error(network, chosen, reaches, found.reached_by) if network.needs_errors else None
    )
    time = log.clock.elapsed(allowed, since=0)

    if log.bipartite and log.directed:
        claim = Claim.undecided("times", "no path has two steps")
        notes.append(
            "In a directed two-mode log no path has two steps. With --undirected, paths go on "
            "through the targets."
        )
    else:
        claim = against_null(tested_part(network), "times", _sampled_share, "either", most=9)
        notes += part_notes(network)
    headline = f"{percent(shares[-1])} of ordered pairs are joined by a path forward in time"
    if claim.holds and claim.observed is not None and claim.expected is not None:
        side = "more" if claim.observed > claim.expected else "fewer"
        headline += f", {side} than with shuffled times"
    elif claim.holds is not None:
        headline += ", much as with shuffled times"
    half = in_words(time[np.searchsorted(shares, shares[-1] / 2)], log.clock)
    figure = Figure(
        "share",
        "Reach against the time allowed",
        "share",
        "time",
        (Series("share", style="line"),),
        f"time from the first event, in {unit_in_words(log.clock)}",
        "share of pairs joined",
        "The pairs, of all the log's nodes, that a path joins by then. No spreading process "
        "can be quicker.",
        "linear",
        "linear",
    )
    return Measurement(
        {"share": Estimate(shares[-1], error)},
        {"share": {"time": time, "share": shares}},
        [headline, f"half of those are joined within {half} of the first event"],
        [figure],
        notes,
        claims={"order_matters": claim},
    )


def _sampled_share(network: Network) -> float:
    """The share, from sources that are alike in every shuffle: evenly spaced by their activity,
    with the more active more often taken, and weighted to undo that."""
    activity, nodes = network.activity, network.nodes
    sources, weights = np.flatnonzero(activity), np.ones(1)
    if len(sources) > _TESTED_SOURCES:
        sources = sources[np.argsort(activity[sources], kind="stable")]
        ends = np.sqrt(activity[sources]).cumsum()
        step = ends[-1] / _TESTED_SOURCES
        taken = sources[np.searchsorted(ends, (np.arange(_TESTED_SOURCES) + 0.5) * step)]
        sources, times = np.unique(taken, return_counts=True)
        weights = times * step / np.sqrt(activity[sources])
    reaches = spread(network, sources, np.array([network.events])).reaches
    return float((weights * reaches).sum() / (nodes * (nodes - 1)))
