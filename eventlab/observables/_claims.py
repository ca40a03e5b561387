"""Testing a statistic of a log against the replicas of a null model."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

import numpy as np

from eventlab.errors import Unsupported
from eventlab.results.claim import Claim
from eventlab.runtime import late_scipy
from eventlab.runtime.progress import task

if TYPE_CHECKING:
    from eventlab.network import Network

type Side = Literal["above", "below", "either"]
type Statistic = Callable[[Network], float | None]

#: The numbers of replicas after which a test may stop. The last is enough to go by rank alone.
_LOOKS = (4, 9, 19, 39)
#: A null's spread shrinks as a log grows, so a test draws about this many events at most.
_MOST_EVENTS = 4_000_000
#: Before the last look, a p-value outside these is a plain answer.
_PLAINLY_SO, _PLAINLY_NOT = 0.002, 0.3
_TESTED_ON = "tested on "


def against_null(
    network: Network,
    null: str,
    statistic: Statistic,
    side: Side = "above",
    *,
    observed: float | None = None,
    most: int = _LOOKS[-1],
) -> Claim:
    """Whether `statistic(network)` lies on that side of what a null model gives, at 5%.

    Replicas are drawn until the answer is plain, and observables share them. Where the network
    does not test claims, nothing is computed and the claim is undecided.

    Args:
        network: The log's network.
        null: "targets", "times", or another null model. Here "targets" deals within short
            stretches and keeps groups whole, so that neither growth nor groups count as a finding.
        statistic: A number from a network, about normal under the null. Where a log has none, it
            gives None or NaN, or raises `Unsupported`.
        side: Where the claim says that the log lies.
        observed: The log's own statistic, if it is known already.
        most: The most replicas to draw, for a costly statistic.

    >>> import eventlab
    >>> from eventlab import Network
    >>> pairs = eventlab.read({"source": [*range(20)] * 5, "target": [*range(20, 40)] * 5})
    >>> against_null(Network(pairs), "targets", lambda each: each.graph.edges, "below").holds
    True
    """
    if not network.tests_claims:
        return Claim.undecided(null, "it was not tested")
    # Late, so that a run that tests nothing loads no null model.
    from eventlab.observables import _parts
    from eventlab.observables._replicas import replica

    network, part = _parts.beginning(network, _parts.MOST_SHUFFLED)
    try:
        value = statistic(network) if observed is None or part else observed
        if value is None or not math.isfinite(value):
            raise Unsupported("its statistic is undefined for this log")
        drawn: list[float] = []
        with task(f"Testing against shuffled {null}") as progress:
            for look in [*(each for each in _LOOKS if each < most), max(most, _LOOKS[0])]:
                while len(drawn) < look:
                    drawn.append(_value(statistic, replica(network, null, len(drawn))))
                    progress.advance()
                known = np.array([each for each in drawn if math.isfinite(each)])
                if 2 * len(known) <= look:
                    raise Unsupported(f"only {len(known)} of {look} shuffled logs give a value")
                p = p_value(value, known, side)
                spent = 2 * look * network.events > _MOST_EVENTS
                # Replicas that are all alike tell nothing yet of how far the next might lie.
                if p > _PLAINLY_NOT or (np.ptp(known) > 0 and (p < _PLAINLY_SO or spent)):
                    break
    except Unsupported as reason:
        return Claim.undecided(null, reason)
    claim = Claim.from_p(p, null, observed=value, expected=known.mean(), replicas=len(drawn))
    return of_part(claim, part)


def of_part(claim: Claim, part: str | None) -> Claim:
    """The claim, which says so if it was tested on a part of the log."""
    return replace(claim, reason=f"{_TESTED_ON}{part}") if part else claim


def in_part(claim: Claim) -> str:
    """Words to follow a claim's `observed` or `expected`, as in " in the first 1,000 events"."""
    _, found, part = (claim.reason or "").partition(_TESTED_ON)
    return f" in {part}" if found else ""


def _value(statistic: Statistic, network: Network) -> float:
    try:
        value = statistic(network)
    except Unsupported:
        return math.nan
    return math.nan if value is None else float(value)


def p_value(value: float, drawn: np.ndarray, side: Side) -> float:
    """How often a further draw would lie as far to that side as `value`.

    Few draws are taken as normal, so that Student's t gives a p-value with no floor. Enough draws
    give it by rank, whatever their shape; t then only says how far beyond them all a value lies.

    >>> round(p_value(10, np.array([1, 2, 3, 4]), "above"), 4)
    0.0069
    """
    if side == "either":
        return min(1.0, 2 * min(p_value(value, drawn, "above"), p_value(value, drawn, "below")))
    gaps = (value - drawn) * (1 if side == "above" else -1)
    gaps[np.isclose(drawn, value, rtol=1e-9, atol=1e-12)] = 0
    count, reached = len(gaps), int(np.sum(gaps <= 0))
    by_rank = (reached + 1) / (count + 1)
    if np.ptp(gaps) == 0:
        return by_rank
    t = gaps.mean() / (gaps.std(ddof=1) * math.sqrt(1 + 1 / count))
    by_t = float(late_scipy.special.stdtr(count - 1, -t))
    if count < _LOOKS[-1]:
        return by_t
    return by_rank if reached else min(by_rank, by_t)
