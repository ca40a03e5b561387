"""Preferential attachment, by kind of link (Li et al. 2014, Fig. 1, Table 2 and Fig. 7)."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Annotated, Any, cast

from eventlab.choice.links import LinkEffect, attachment_exponent
from eventlab.errors import Unsupported
from eventlab.network import Network
from eventlab.observables import observable
from eventlab.observables._attachment_figures import KINDS, ROLES
from eventlab.observables._attachment_kernels import measure_kernels
from eventlab.observables._chance import Side, beyond_chance
from eventlab.observables._link_logits import EFFORT, choices_in_replicas, sample_notes
from eventlab.papers import LI
from eventlab.parameters import Parameter
from eventlab.results import Claim, Estimate, Measurement
from eventlab.results.claim import LEVEL
from eventlab.runtime import late_scipy
from eventlab.runtime.threads import parallel_map

#: Each estimate, or why the log has none.
type Effects = dict[str, LinkEffect | Unsupported]

_MEANINGS = {
    f"{kind}_{role}": f"α: {kind} links {verb} as {size}^α"
    for role, (verb, size) in ROLES.items()
    for kind in KINDS
}


@observable(
    position=100,
    cites=[LI],
    estimates=_MEANINGS
    | {f"paper_{name}": "the paper's α, which takes every node for a rival" for name in _MEANINGS},
    claims={"kinds_differ": "balance and distant links weigh degree differently"},
)
def attachment(
    network: Network,
    *,
    start: Annotated[float, Parameter("share of the links to pass over", 0, below=1)] = 0.5,
    windows: Annotated[int, Parameter("the paper's windows in the rest", 1, 1000)] = 20,
    min_gains: Annotated[int, Parameter("gains needed", at_least=1)] = 30,
    effort: Annotated[float, EFFORT] = 1,
) -> Measurement:
    """How much more often new links go to nodes that already have many.

    A balance link joins nodes that were two steps apart; a distant one, nodes that were further.
    α is the coefficient of log size in a conditional logit, which sets each gainer against the
    nodes that the other end could have taken for a link of that kind.
    """
    measurement = measure_kernels(network, start, windows, min_gains)
    if not network.wants_every_estimate:
        return measurement
    roles = list(ROLES) if network.log.directed else ["degree"]

    fit = partial(attachment_exponent, start=start, least=min_gains, effort=effort)

    def attempt(name: str) -> LinkEffect | Unsupported:
        kind, role = cast(Any, name.split("_"))
        try:
            return fit(network, role, kind)
        except Unsupported as reason:
            return reason

    names = [f"{kind}_{role}" for role in roles for kind in KINDS]
    effects = dict(zip(names, parallel_map(attempt, names), strict=True))
    estimates = {
        name: Estimate.missing(each) if isinstance(each, Unsupported) else Estimate(*each[:2])
        for name, each in effects.items()
    }
    measurement.estimates = estimates | measurement.estimates
    fitted = [each for each in effects.values() if isinstance(each, LinkEffect)]
    measurement.notes += sample_notes("attachment", fitted)
    claim = measurement.claims["kinds_differ"] = _kinds_differ(network, effects, fit)
    measurement.findings = _findings(estimates, claim)
    if not fitted and any(each.value is not None for each in measurement.estimates.values()):
        measurement.findings = ["only the paper's exponents, which show no mechanism, were found"]
    return measurement


def _kinds_differ(network: Network, effects: Effects, fit: Callable[..., LinkEffect]) -> Claim:
    """The gap must exceed its error, and be more than unequal activity makes.

    Degree stands in for activity less well among hubs, which is where balance links are.
    """
    pair = []
    for name in ("balance_degree", "distant_degree"):
        if isinstance(effect := effects[name], Unsupported):
            return Claim.undecided("errors", f"{name} {effect}")
        pair.append(effect)
    gap = pair[0].value - pair[1].value
    by_errors = Claim.from_p(2 * _welch(gap, pair), "errors", observed=gap)
    if not by_errors.holds:
        return by_errors

    def statistic(replica: Network) -> float:
        balance, distant = (
            fit(replica, "degree", kind, most=choices_in_replicas(each.choices)).value
            for kind, each in zip(("balance", "distant"), pair, strict=True)
        )
        return balance - distant

    def with_error(replica: Network) -> Estimate:
        return _gap([fit(replica, "degree", kind) for kind in ("balance", "distant")])

    side: Side = "above" if gap > 0 else "below"
    claim = beyond_chance(network, "targets", statistic, _gap(pair), side, with_error=with_error)
    if claim.p is None or by_errors.p is None:  # Chance makes too few balance links to fit.
        return by_errors
    p = max(by_errors.p, min(1, 2 * claim.p))
    return replace(claim, holds=p <= LEVEL, p=p)


def _gap(pair: list[LinkEffect]) -> Estimate:
    return Estimate(pair[0].value - pair[1].value, math.hypot(pair[0].error, pair[1].error))


def _welch(gap: float, pair: list[LinkEffect]) -> float:
    """The one-sided p of Welch's test: the two kinds are fitted on different links."""
    variance = sum(each.error**2 for each in pair)
    freedom = variance**2 / sum(each.error**4 / max(each.clusters - 1, 1) for each in pair)
    return float(late_scipy.special.stdtr(freedom, -abs(gap) / math.sqrt(variance)))


def _findings(estimates: dict[str, Estimate], claim: Claim) -> list[str]:
    found = {
        name: f"{each.value:z.2f}" for name, each in estimates.items() if each.value is not None
    }
    findings = []
    if claim.holds is not None:
        balance, distant = (estimates[f"{kind}_degree"].value for kind in KINDS[:2])
        how = "more" if (balance or 0) > (distant or 0) else "less"
        if claim.holds:
            verdict = f"balance links favour hubs {how} than distant ones"
        elif claim.against == "errors":
            verdict = "balance and distant links treat hubs alike, within error"
        else:
            verdict = "balance and distant links differ only as unequal activity would give"
        findings.append(f"{verdict}: {found['balance_degree']} against {found['distant_degree']}")
    if laws := [
        f"{verb} as {size}^{found[f'all_{role}']}"
        for role, (verb, size) in ROLES.items()
        if f"all_{role}" in found
    ]:
        findings += [
            f"new links {', '.join(laws)}",
            "a fixed popularity also gives an exponent above 0, so none shows that degree itself "
            "attracts; `eventlab explain` weighs it against other effects",
        ]
    return findings
