"""Preferential attachment, by kind of link (Li et al. 2014, Fig. 1, Table 2 and Fig. 7)."""

import math
from typing import Annotated, Any, cast

from eventlab.choice.links import LinkEffect, attachment_exponent
from eventlab.errors import Unsupported
from eventlab.network import Network
from eventlab.observables import observable
from eventlab.observables._attachment_figures import KINDS, ROLES
from eventlab.observables._attachment_kernels import measure_kernels
from eventlab.papers import LI
from eventlab.parameters import Parameter
from eventlab.results import Claim, Estimate, Measurement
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

    def fit(name: str) -> LinkEffect | Unsupported:
        kind, role = cast(Any, name.split("_"))
        try:
            return attachment_exponent(network, role, kind, start=start, least=min_gains)
        except Unsupported as reason:
            return reason

    names = [f"{kind}_{role}" for role in roles for kind in KINDS]
    effects = dict(zip(names, parallel_map(fit, names), strict=True))
    estimates = {
        name: Estimate.missing(each) if isinstance(each, Unsupported) else Estimate(*each[:2])
        for name, each in effects.items()
    }
    measurement.estimates = estimates | measurement.estimates
    measurement.claims["kinds_differ"] = _kinds_differ(effects, "degree")
    measurement.findings = [each for role in roles if (each := _finding(effects, role))]
    if measurement.findings:
        measurement.findings.append(
            "a fixed popularity also gives an exponent above 0, so none shows that degree itself "
            "attracts; `eventlab explain` weighs it against other effects"
        )
    return measurement


def _kinds_differ(effects: Effects, role: str) -> Claim:
    """Welch's test: the two kinds are fitted on different links."""
    from scipy.special import stdtr

    pair = []
    for kind in ("balance", "distant"):
        if isinstance(effect := effects[f"{kind}_{role}"], Unsupported):
            return Claim.undecided("errors", f"{kind}_{role} {effect}")
        pair.append(effect)
    variance = sum(each.error**2 for each in pair)
    freedom = variance**2 / sum(each.error**4 / max(each.clusters - 1, 1) for each in pair)
    gap = pair[0].value - pair[1].value
    return Claim.from_p(2 * stdtr(freedom, -abs(gap) / math.sqrt(variance)), "errors", observed=gap)


def _finding(effects: Effects, role: str) -> str | None:
    found = {
        kind: effect.value
        for kind in KINDS
        if isinstance(effect := effects[f"{kind}_{role}"], LinkEffect)
    }
    if not found:
        return None
    claim = _kinds_differ(effects, role)
    if claim.holds is None:
        kind = "all" if "all" in found else next(iter(found))
        verb, size = ROLES[role]
        return f"{'new' if kind == 'all' else kind} links {verb} as {size}^{found[kind]:z.2f}"
    hubs = {"degree": "hubs", "out": "busy sources", "in": "popular targets"}[role]
    balance, distant = found["balance"], found["distant"]
    numbers = f"{balance:z.2f} against {distant:z.2f}"
    if not claim.holds:
        return f"balance and distant links treat {hubs} alike, within error: {numbers}"
    how = "more" if balance > distant else "less"
    return f"balance links favour {hubs} {how} than distant ones: {numbers}"
