"""Whether degrees, activities and weights have power-law tails."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.alternatives import ALTERNATIVES, Alternative, Ratio, likelihood_ratio
from eventlab.estimators.densities import log_binned_density
from eventlab.estimators.errors import lumpiness
from eventlab.estimators.power_law import (
    Fit,
    Histogram,
    PowerLaw,
    fit_power_law,
    fits_worse,
    histogram,
    resample_values,
    resampled_fits,
)
from eventlab.estimators.tail_errors import p_spread, ratio_spread, scale_spread, weight_resampler
from eventlab.network import Network
from eventlab.observables import observable
from eventlab.parameters import Parameter
from eventlab.results.claim import LEVEL, Claim
from eventlab.results.measurement import Columns, Estimate, Figure, Measurement, Series
from eventlab.runtime.threads import parallel_map
from eventlab.text import number, percent

#: Each quantity's name in a sentence, in the plural, and on an axis.
_QUANTITIES = {
    "degree": ("degrees", "degree k"),
    "activity": ("activities", "activity a"),
    "weight": ("weights", "edge weight w"),
    "in_degree": ("in-degrees", "in-degree"),
    "out_degree": ("out-degrees", "out-degree"),
}
_PARTS = {
    "exponent": "exponent of the density of {}",
    "xmin": "where the tail of {} starts",
    "p": "p-value of a power law for {}",
    "exponential_ratio": "log-likelihood ratio for {}, power law to exponential",
    "lognormal_ratio": "log-likelihood ratio for {}, power law to lognormal",
    "truncated_ratio": "log-likelihood ratio for {}, power law to truncated one",
}
_RIVALS = {
    "exponential": "an exponential",
    "lognormal": "a lognormal",
    "truncated": "a truncated power law",
}
#: Clauset, Shalizi and Newman's level. It rejects nothing, but below it no law is plausible.
_LEVEL = 0.1
_RESAMPLES = 100

_METHOD = (
    "A. Clauset, C. R. Shalizi and M. E. J. Newman (2009). Power-law distributions in empirical "
    "data. SIAM Review 51, 661."
)


@observable(
    estimates={
        f"{quantity}_{part}": meaning.format(plural)
        for quantity, (plural, _) in _QUANTITIES.items()
        for part, meaning in _PARTS.items()
    },
    position=130,
    cites=[_METHOD],
    rests_on={"degree_*": "degrees", "weight_*": "degrees", "activity_*": "activity", "*": "graph"},
    slow=True,
    claims={"heavy_degrees": "degrees have a heavier tail than an exponential"},
)
def tails(
    network: Network,
    *,
    replicas: Annotated[
        int, Parameter("Synthetic samples behind each p-value; 0 gives no p.", at_least=0)
    ] = 1000,
) -> Measurement:
    """Power-law fits to degrees, activities and weights, and whether they hold.

    p(x) ∝ x^(−α) from xmin on, after Clauset, Shalizi and Newman (2009). The degrees' α is the γ
    of Li et al. (2014), who call a network dense if it is at most 2.

    >>> import eventlab
    >>> log = eventlab.generate("attachment", nodes=3000)
    >>> found = eventlab.measure(log, "tails", settings={"tails.replicas": 0})
    >>> round(found.estimate("tails.degree_exponent").value)
    3
    """
    parts = parallel_map(lambda quantity: _measure(network, quantity, replicas), _QUANTITIES)
    return Measurement(
        {name: each for part in parts for name, each in part.estimates.items()},
        {name: each for part in parts for name, each in part.columns.items()},
        [each for part in parts for each in part.findings],
        [each for part in parts for each in part.figures],
        [each for part in parts for each in part.notes],
        claims=parts[0].claims
        or {"heavy_degrees": Claim.undecided("errors", "no tail was fitted")},
    )


def _measure(network: Network, quantity: str, replicas: int) -> Measurement:
    plural = _QUANTITIES[quantity][0]
    names = [f"{quantity}_{part}" for part in _PARTS]
    if quantity.endswith("_degree") and not network.log.directed:
        return Measurement(dict.fromkeys(names, Estimate.missing("needs a directed log")))
    owner = network.graph if quantity in ("degree", "weight") else network
    sample = histogram(getattr(owner, quantity))
    # Where each paper gives both arcs, all weights are even. No law on all numbers would fit that.
    step = math.gcd(*sample.values.astype(int).tolist())
    whole, sample = sample, Histogram(sample.values / step, sample.counts)
    try:
        law = fit_power_law(sample)
    except Unsupported as reason:
        return Measurement(
            dict.fromkeys(names, Estimate.missing(reason)),
            _curves(quantity, whole, None),
            [f"{plural.capitalize()}: a power-law fit {reason}"],
            _figures(quantity),
        )

    fits = []
    if network.needs_errors:
        resample: Callable[..., Histogram] = partial(resample_values, sample)
        if quantity == "weight":
            resample = weight_resampler(network.graph, sample, step)
        streams = partial(network.rng, f"{quantity} tail's error")
        fits = resampled_fits(resample, _RESAMPLES, streams)
    scale = 0 if quantity == "weight" else scale_spread(sample)
    exponent, xmin = _with_errors(law, fits, scale, step)
    p = _p_value(fits_worse(sample, law, replicas, partial(network.rng, f"{quantity} tail's p")))
    ratios = {each: likelihood_ratio(sample, law, each) for each in ALTERNATIVES}
    estimates = [exponent, xmin, p]
    # A ratio is a sum over the tail, and pairs repeat as the square of what large groups add.
    lumps = 2 * lumpiness(network.log.group) if quantity == "weight" else 0
    for name, ratio in ratios.items():
        error = None
        if fits:
            spread = max(ratio.error, ratio_spread(fits, name, ratio.value))
            error = math.hypot(spread, lumps * ratio.value)
        estimates.append(Estimate(ratio.value, error))
    share = percent(law.size / sample.counts.sum())
    verdict = _verdict(p, ratios)
    findings = [
        f"{plural.capitalize()} from {xmin.value:,} on ({share} of them) have exponent "
        f"{number(law.exponent)}. A power law is {verdict}; {_rivals(ratios)}"
    ]
    claims = {}
    if quantity == "degree":
        fitted = f"exponent {number(law.exponent)} from k = {xmin.value:,}"
        findings.insert(0, f"Degrees: power law {verdict}; {fitted}{_density(law, fits, verdict)}")
        ratio = ratios["exponential"]
        one_sided = ratio.p / 2 if ratio.value > 0 else 1 - ratio.p / 2
        claims["heavy_degrees"] = Claim.from_p(one_sided, "errors")
    thin = f"Only {law.size} {plural} lie in the tail: too few to trust its exponent or its test."
    grid = f"All {plural} are multiples of {step}, so the law is fitted to those multiples alone."
    return Measurement(
        dict(zip(names, estimates, strict=True)),
        _curves(quantity, sample, law, step),
        findings,
        _figures(quantity),
        [thin] * (law.size < 50) + [grid] * (step > 1),
        claims=claims,
    )


def _with_errors(
    law: PowerLaw, fits: list[Fit], scale: float, step: int
) -> tuple[Estimate, Estimate]:
    if len(fits) < 2:
        return Estimate(law.exponent), Estimate(step * int(law.xmin))
    # About the log's own fit: the resamples often agree on another xmin, which their sd would hide.
    off = np.subtract([each.law[:2] for each in fits], law[:2])
    exponent_error, xmin_error = np.sqrt(np.mean(off**2, axis=0))
    xmin_error = math.hypot(xmin_error, scale * law.xmin)
    return Estimate(law.exponent, exponent_error), Estimate(step * int(law.xmin), step * xmin_error)


def _p_value(worse: list[bool]) -> Estimate:
    if not worse:
        return Estimate.missing("needs the bootstrap; raise tails.replicas")
    # Counting the data among the replicas keeps p above 0, which no finite number could show.
    p = (sum(worse) + 1) / (len(worse) + 1)
    error = math.hypot(p_spread(p), math.sqrt(p * (1 - p) / len(worse)))
    return Estimate(p, error, limit=None if any(worse) else "at most")


def _verdict(p: Estimate, ratios: dict[Alternative, Ratio]) -> str:
    if p.value is None:
        return "untested"
    verdict = "rejected" if p.value <= LEVEL else "in doubt"
    if p.value > _LEVEL:
        # The fit is free to retreat to a tail so short that even an exponential one passes.
        if ratios["exponential"].value <= 0 or ratios["exponential"].p > _LEVEL:
            return "no better than exponential"
        verdict = "not the best fit" if any(map(_wins, ratios.values())) else "plausible"
    return f"{verdict} (p {'≤' if p.limit else '='} {p.value:.2g})"


def _wins(rival: Ratio) -> bool:
    """A two-sided p of 0.1 is 0.05 for the one side that is asserted."""
    return rival.value < 0 and rival.p <= _LEVEL


def _density(law: PowerLaw, fits: list[Fit], verdict: str) -> str:
    """Li's word for a network, where the tail is heavy and its exponent is clear of 2."""
    dense = law.exponent <= 2
    contrary = sum((each.law.exponent <= 2) != dense for each in fits)
    if verdict == "no better than exponential" or contrary >= 0.05 * len(fits):
        return ""
    return ", dense" if dense else ", sparse"


def _rivals(ratios: dict[Alternative, Ratio]) -> str:
    better = [
        f"{_RIVALS[name]} (one-sided p {'< 0.001' if ratio.p < 0.002 else f'= {ratio.p / 2:.2g}'})"
        for name, ratio in ratios.items()
        if _wins(ratio)
    ]
    if not better:
        return "no lognormal or truncated power law fits clearly better"
    return f"{' and '.join(better)} {'fit' if len(better) > 1 else 'fits'} better"


def _curves(
    quantity: str, sample: Histogram, law: PowerLaw | None, step: int = 1
) -> dict[str, Columns]:
    values, counts = sample
    density = log_binned_density(values, counts)
    # Points evenly spaced in log x stand for all, however many distinct values there are.
    shown = np.unique(np.searchsorted(values, np.geomspace(values[0], values[-1], 200).round()))
    survival = {"x": values[shown], "share": counts[::-1].cumsum()[::-1][shown] / counts.sum()}
    density["fit"], survival["fit"] = (np.full(len(x), np.nan) for x in (density["x"], shown))
    if law:
        share = law.size / counts.sum()
        tail = density["x"] >= law.xmin
        density["fit"][tail] = share * np.exp(law.log_density(density["x"][tail]))
        tail = survival["x"] >= law.xmin
        survival["fit"][tail] = [share * law.survival(each) for each in survival["x"][tail]]
    density["x"], survival["x"] = step * density["x"], step * survival["x"]
    density["density"], density["fit"] = density["density"] / step, density["fit"] / step
    return {f"{quantity}_density": density, f"{quantity}_survival": survival}


def _figures(quantity: str) -> list[Figure]:
    plural, axis = _QUANTITIES[quantity]
    fit = Series("fit", "fitted power law", "fit")
    figures = [
        Figure(
            name=f"{quantity}_survival",
            title=f"Tail of the {plural}",
            curve=f"{quantity}_survival",
            x="x",
            series=(Series("share", plural), fit),
            x_label=axis,
            y_label="share at or above",
            caption="A power law is straight here, with slope 1 − α. Points that fall away below "
            "the line show a cut-off. The line is drawn even where the test rejects it.",
        ),
        Figure(
            name=f"{quantity}_density",
            title=f"Distribution of the {plural}",
            curve=f"{quantity}_density",
            x="x",
            series=(Series("density", plural), fit),
            x_label=axis,
            y_label="probability",
            caption="Probability per unit, in logarithmic bins. The line has slope −α; it is "
            "fitted to the values themselves, not to these points.",
        ),
    ]
    return figures[:1] if quantity.endswith("_degree") else figures
