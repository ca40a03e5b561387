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
from eventlab.observables import _parts
from eventlab.observables._claims import against_null, in_part, of_part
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
        tested, part = _parts.beginning(network, _parts.MOST_SHUFFLED)
        # Where a statistic has no error of its own, a smaller graph's is larger by this much.
        wider = (observed.error or 0) * math.sqrt(network.graph.edges / tested.graph.edges)

        def measure(each: Network) -> Estimate:
            try:
                return with_error(each) if with_error else Estimate(statistic(each), wider)
            except Unsupported as reason:
                return Estimate.missing(reason)

        own, drawn = measure(tested) if part else observed, measure(replica(tested, null, 0))
        if own.value is not None and drawn.value is not None:
            # A regular graph has no error, but its null has some.
            error = math.hypot(*(max(x.error or 0, 1 / tested.graph.edges) for x in (own, drawn)))
            if last or abs(own.value - drawn.value) > _PLAIN * error:
                claim = by_error(replace(own, error=error), drawn.value, side)
                return of_part(replace(claim, against=null, replicas=1), part)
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
    if claim.expected is None:
        return cause
    return f"{cause} ({number(round(claim.expected, 4) + 0.0)}{in_part(claim)})"
