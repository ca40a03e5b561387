"""Testing a statistic of the final graph against each thing that could account for it.

Dealing targets keeps activity, but undoes repeated contacts, which alone make a graph sparser and
more modular. Rewiring keeps those, but not activity, growth or groups. So a claim needs `both`.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Literal

from eventlab.errors import Unsupported
from eventlab.network import Network
from eventlab.observables._claims import against_null
from eventlab.results import Claim, Estimate
from eventlab.text import number

type Side = Literal["above", "below", "either"]

#: From this many events on, one replica settles a test if the gap is this many of its errors.
_LONG_LOG, _PLAIN = 200_000, 4.25
#: From this many on, it always does.
_VERY_LONG_LOG = 500_000


def _skeleton(network: Network) -> Network:
    """The network with one event for each edge. Rewiring it costs by edges, not by events."""
    log, graph = network.log, network.graph
    # Rewiring a directed log keeps sources and targets apart, as two modes need.
    bare = log.with_events(graph.source, graph.target, directed=log.directed or log.bipartite)
    return Network(bare, network.seed, network.tests_claims)


def is_long(network: Network) -> bool:
    """Whether `beyond_chance` begins with one replica, and so needs errors."""
    return network.events >= _LONG_LOG


def beyond_chance(
    network: Network,
    null: str,
    statistic: Callable[[Network], float],
    observed: Estimate,
    side: Side = "above",
    *,
    with_error: Callable[[Network], Estimate] | None = None,
) -> Claim:
    """`against_null`, but a long log may need only one replica.

    An error is no less than the spread between logs, so it can stand in for that of the null.
    Where a replica's may be the larger, `with_error` gives the statistic with it.
    """
    if network.tests_claims and is_long(network):
        from eventlab.observables._replicas import replica

        assert observed.value is not None
        last = network.events >= _VERY_LONG_LOG
        try:
            first = replica(network, null, 0)
            drawn = with_error(first) if with_error else Estimate(statistic(first), observed.error)
        except Unsupported:
            drawn = Estimate(None)
        if drawn.value is not None and math.isfinite(drawn.value):
            # A regular graph has no error, but its null has some.
            errors = (max(each.error or 0, 1 / network.graph.edges) for each in (observed, drawn))
            error = math.hypot(*errors)
            if last or abs(observed.value - drawn.value) > _PLAIN * error:
                claim = by_error(replace(observed, error=error), drawn.value, side)
                return replace(claim, against=null, replicas=1)
        elif last:
            return Claim.undecided(null, "a shuffled log gives no value")
    return against_null(network, null, statistic, side, observed=observed.value)


def beyond_degrees(
    network: Network, statistic: Callable[[Network], float], observed: Estimate, side: Side
) -> Claim:
    """`beyond_chance` for rewired graphs, and a statistic that ignores weights."""
    if not network.tests_claims:
        return Claim.undecided("rewire", "it was not tested")
    return beyond_chance(network.borrow(_skeleton), "rewire", statistic, observed, side)


def by_error(observed: Estimate, expected: float, side: Side) -> Claim:
    """Whether an estimate lies on that side of a value, by its own error."""
    assert observed.value is not None
    score = (observed.value - expected) / max(observed.error or 0, 1e-12)
    beyond = {"above": score, "below": -score, "either": abs(score)}[side]
    p = math.erfc(beyond / math.sqrt(2)) / (1 if side == "either" else 2)
    return Claim.from_p(p, "errors", observed=observed.value, expected=expected)


def both(claim: Claim, further: Claim) -> Claim:
    """A claim that holds, put to a further test. The weaker of the two is valid for them both."""
    return claim if further.holds and (further.p or 0) <= (claim.p or 0) else further


def side_of(claim: Claim) -> Side:
    """Where the log lies, from its null."""
    return "above" if (claim.observed or 0) > (claim.expected or 0) else "below"


def account(network: Network, claim: Claim) -> str:
    """What gives as much as the log has, as in "random groups give (0.21)"."""
    cause = "degrees and growth give" if claim.against == "growth" else "the degrees alone give"
    if claim.against == "targets":
        cause = "activity and timing give" if network.log.group is None else "random groups give"
    return (
        cause if claim.expected is None else f"{cause} ({number(round(claim.expected, 4) + 0.0)})"
    )
