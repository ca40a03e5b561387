"""Testing a statistic of the final graph against each thing that could account for it."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from eventlab.network import Network
from eventlab.observables._claims import against_null
from eventlab.results import Claim, Estimate
from eventlab.text import number

type Side = Literal["above", "below", "either"]

#: From this many events on, one replica settles a test if it lies this many errors away.
_LONG_LOG, _PLAIN = 200_000, 5


def beyond_chance(
    network: Network,
    statistic: Callable[[Network], float],
    observed: Estimate,
    side: Side,
    nulls: tuple[str, ...] = ("targets", "rewire"),
) -> Claim:
    """A claim that holds only if the log lies beyond every null, and on the same side of each.

    Shuffled targets keep activity, but undo repeated contacts, which alone make a graph sparser
    and so more modular. Rewiring keeps those, but not activity. The first null to account for the
    log is the one that the claim names.
    """
    claim = _against(network, nulls[0], statistic, observed, side)
    for null in nulls[1:]:
        if claim.holds:
            further = _against(network, null, statistic, observed, side_of(claim))
            claim = both(claim, further)
    return claim


def both(claim: Claim, further: Claim) -> Claim:
    """A claim that holds, put to a further test. The larger p is valid for the two together."""
    return replace(claim, p=max(claim.p or 0, further.p or 0)) if further.holds else further


def side_of(claim: Claim) -> Side:
    """Where the log lies, from its null."""
    return "above" if (claim.observed or 0) > (claim.expected or 0) else "below"


def account(network: Network, claim: Claim) -> str:
    """What gives as much as the log has, as in "activity alone gives (0.21)"."""
    cause = "activity alone gives" if network.log.group is None else "random groups give"
    cause = cause if claim.against == "targets" else "the degrees alone give"
    return cause if claim.expected is None else f"{cause} ({number(round(claim.expected, 4))})"


def _against(
    network: Network,
    null: str,
    statistic: Callable[[Network], float],
    observed: Estimate,
    side: Side,
) -> Claim:
    if not (network.tests_claims and network.events >= _LONG_LOG and observed.error):
        return against_null(network, null, statistic, side, observed=observed.value)
    from eventlab.observables._replicas import replica

    # The error is no less than the spread between logs, which stands in for that of the null.
    assert observed.value is not None
    drawn = statistic(replica(network, null, 0))
    score = (observed.value - drawn) / (math.sqrt(2) * observed.error)
    if not abs(score) > _PLAIN:
        return against_null(network, null, statistic, side, observed=observed.value)
    beyond = {"above": score, "below": -score, "either": abs(score)}[side]
    p = math.erfc(beyond / math.sqrt(2)) / (1 if side == "either" else 2)
    return Claim.from_p(p, null, observed=observed.value, expected=drawn, replicas=1)
