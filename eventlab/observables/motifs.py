"""Three events in quick succession on two or three nodes (Paranjape, Benson and Leskovec 2017)."""

import math
from collections import Counter
from fractions import Fraction
from typing import Annotated

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.errors import lumpiness
from eventlab.events.clock import SECONDS
from eventlab.events.durations import Duration
from eventlab.network import Network
from eventlab.network.gaps import median_node_gap
from eventlab.network.motifs import count_motifs, is_triangle, window_starts, without_direction
from eventlab.network.ticks import ticks_of
from eventlab.nulls.models import Shuffled
from eventlab.observables import against_null, observable
from eventlab.observables._clock import clock_notes
from eventlab.observables._parts import for_window
from eventlab.parameters import Parameter
from eventlab.results import Claim
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.runtime.progress import spans
from eventlab.text import counted, number, percent

_PARANJAPE = (
    "A. Paranjape, A. R. Benson and J. Leskovec (2017). Motifs in temporal networks. Proceedings "
    "of the Tenth ACM International Conference on Web Search and Data Mining, 601."
)
_WINDOW = Parameter(
    "The longest time from a motif's first event to its last, such as 10min. 'auto' is an hour "
    "or, where the clock's unit is not known, ten times the median gap of a node."
)


@observable(
    position=170,
    cites=[_PARANJAPE],
    rests_on={"*": "meetings"},
    estimates={"total": "triples of events on two or three nodes, within the window"},
    claims={"clustered": "more motifs meet at one node than shuffled times give"},
)
def motifs(network: Network, *, window: Annotated[str, _WINDOW] = "auto") -> Measurement:
    """The temporal motifs of three events, in the log's order, within a window of time.

    The pattern `ab ba ca` calls the first event's source a and its target b. The count is exact;
    its error says how much it hangs on single nodes and groups.
    """
    log = network.log
    ticks, words, notes = _window(network, window)
    found = count_motifs(network, ticks, triangles=not log.bipartite)
    counts: Counter[str] = Counter()
    for pattern, count in found.counts.items():
        counts[pattern if log.directed else without_direction(pattern)] += count
    patterns = list(counts) if log.directed else sorted(counts)
    total, triangles = counts.total(), sum(counts[each] for each in counts if is_triangle(each))
    # Each node's motifs count as one piece of evidence, and the triangles vary as they do.
    stars = found.at_node.sum()
    error = total * math.sqrt(np.square(found.at_node).sum()) / stars if stars else math.sqrt(total)
    # A group is one piece of evidence too: n members have n² events and n³ motifs.
    error = math.hypot(error, total * lumpiness(log.group, 1.5))
    values = np.array([counts[each] for each in patterns], np.int64 if total < 2**63 else float)
    curve = {"pattern": np.array(patterns), "count": values, "place": np.arange(len(patterns))}
    curve["share"] = values / float(total or 1)

    claim = Claim.undecided("times", "it was not tested")
    if network.tests_claims:
        claim = _by_bound(network, ticks, total - triangles)
        if not claim.holds:
            part = for_window(network, ticks)
            claim, notes = _by_shuffling(part.network, ticks), notes + part.notes()
            part.release()
    headline = f"{counted(total, 'motif')} of three events within {words}"
    if claim.holds and claim.observed and claim.expected:
        times = number(claim.observed / claim.expected)
        headline += f"; those that meet at one node are {times} times as many as by chance"
    elif claim.holds is not None:
        headline += f", {'' if claim.holds else 'not clearly '}more than shuffled times give"
    findings = [headline]
    if total:
        [(commonest, count)] = counts.most_common(1)
        findings.append(
            f"the commonest is “{commonest}”, at {percent(count / total)}; "
            f"triangles are {percent(triangles / total)}"
        )
    if log.group is not None:
        notes.append(
            "The events of one group make motifs among themselves. Their order in the log decides "
            "the patterns, though not the total."
        )
    return Measurement(
        {"total": Estimate(total, error)},
        {"counts": curve},
        findings,
        [_figure(words, log.directed)] if total else [],
        clock_notes(log) + notes,
        claims={"clustered": claim},
    )


def _window(network: Network, typed: str) -> tuple[float, str, list[str]]:
    """The window in ticks and in words, and a note if it came from the log."""
    clock, whole = network.log.clock, network.derive(ticks_of).dtype.kind != "f"
    automatic = typed.strip().lower() == "auto"
    if automatic and (clock.seconds or math.inf) > SECONDS["h"]:
        origin = network.log.origin
        measured = origin.of if isinstance(origin, Shuffled) else network
        if (gap := measured.derive(median_node_gap)) is None:
            raise Unsupported("needs motifs.window, since no node acts at two times")
        words = Duration(Fraction(10 * gap), clock.unit).spelled(clock)
        note = (
            f"The window of {words} is ten times the median gap of a node. To compare logs, give "
            "them all the same, as in --set motifs.window=1000."
        )
        return 10 * gap, words, [note]
    duration = Duration.parse("motifs.window", "1h" if automatic else typed).on(clock)
    ticks = duration.ticks("motifs.window", clock, whole=whole)
    return math.floor(ticks) if whole else float(ticks), duration.spelled(clock), []


def _by_bound(network: Network, window: float, stars: int) -> Claim:
    """The mean over all shuffles is known exactly, and by Markov's inequality at most 1/k of them
    have k times that. Real logs lie so far out that this settles it."""
    events, log = network.events, network.log
    if log.group is not None or not stars:
        return Claim(False)
    back, close = network.borrow(window_starts, window), 0.0
    for start, stop in spans(events, "Counting close events"):
        earlier = (np.arange(start, stop) - back[start:stop]).astype(float)
        close += (earlier * (earlier - 1)).sum() / 2
    # Two events of an edge, with a third that is on it too, or elsewhere at one of its nodes.
    graph = network.graph.with_edges(np.flatnonzero(network.graph.weight > 1))
    strength, weight = network.graph.strength, graph.weight.astype(float)
    thirds = (weight - 2) / 3 + strength[graph.source] + strength[graph.target] - 2 * weight
    expected = (weight * (weight - 1) / 2 * thirds).sum() * close / math.comb(events, 3)
    details = {"observed": stars, "expected": expected, "reason": "p is an upper bound"}
    return Claim.from_p(expected / stars, "times", **details)


def _by_shuffling(network: Network, window: float) -> Claim:
    def stars(each: Network) -> float:
        return float(sum(count_motifs(each, window, triangles=False).counts.values()))

    return against_null(network, "times", stars)


def _figure(window: str, directed: bool) -> Figure:
    caption = f"Motifs within {window}. The first event runs from a to b."
    if not directed:
        caption = f"Motifs within {window}, with the patterns that differ in direction merged."
    return Figure(
        "counts",
        "Temporal motifs",
        "counts",
        "place",
        (Series("count"),),
        "third event" if directed else "pattern",
        "first two events" if directed else "motifs",
        caption,
        "linear",
        labels="pattern",
        grid=directed,
    )
