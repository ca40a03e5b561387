"""Whether another law describes a tail better than a power law does.

The exponential's fit has a closed form. The other two bend the power law by one more parameter:

    p(x) ∝ x^(−α)·exp(−λ·g(x))    for whole numbers x ≥ xmin, and λ ≥ 0

with g(x) = (log x)² for the lognormal, and g(x) = x for the truncated law. So the log-likelihood
is concave, and one Newton's method fits both.
"""

import math
from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from eventlab.estimators.power_law import Histogram, PowerLaw

Alternative = Literal["exponential", "lognormal", "truncated"]
ALTERNATIVES: tuple[Alternative, ...] = ("exponential", "lognormal", "truncated")


class Ratio(NamedTuple):
    """log(L_power law / L_alternative), its standard error, and the p-value of its sign."""

    value: float
    error: float
    p: float


def likelihood_ratio(sample: Histogram, law: PowerLaw, alternative: Alternative) -> Ratio:
    """Compare as Clauset, Shalizi and Newman (2009, appendix C) do.

    p is from χ² for the truncated law, which is nested, and otherwise from Vuong's test.
    """
    tail = sample.starting_at(law.xmin)
    if alternative == "exponential":
        excess = tail.values - law.xmin
        mean = np.average(excess, weights=tail.counts)
        rival = -excess * math.log1p(1 / mean) - math.log1p(mean)
    elif (rival := _bent_log_density(tail, law, alternative)) is None:
        return Ratio(0.0, 0.0, 1.0)
    each = law.log_density(tail.values) - rival
    ratio = float((tail.counts * each).sum())
    error = math.sqrt((tail.counts * (each - ratio / law.size) ** 2).sum())
    score = math.sqrt(abs(ratio)) if alternative == "truncated" else abs(ratio) / error / 2**0.5
    return Ratio(ratio, error, math.erfc(score))


def _bent_log_density(tail: Histogram, law: PowerLaw, bend: Alternative) -> np.ndarray | None:
    """The best bent law's log density at the tail's values; None if that is the power law."""

    def features(x: np.ndarray) -> np.ndarray:
        log = np.log(x / law.xmin)
        return np.array([log, log**2 if bend == "lognormal" else x / law.xmin - 1])

    points, weights = _summation_rule(law.xmin)
    seen = features(tail.values)
    centre = np.average(seen, axis=1, weights=tail.counts)[:, None]
    scale = np.sqrt(np.average((seen - centre) ** 2, axis=1, weights=tail.counts))[:, None]
    start = np.array([law.exponent, 0.1 / centre[1, 0]]) * scale[:, 0]
    fitted = _maximise((features(points) - centre) / scale, weights, start)
    if fitted is None:
        return None
    parameters, log_total = fitted
    return -(parameters[:, None] * (seen - centre) / scale).sum(0) - log_total


def _summation_rule(xmin: float, exact: int = 1000) -> tuple[np.ndarray, np.ndarray]:
    """Points and weights that sum a smooth function over x ≥ xmin: terms, then an integral."""
    factors, weights = _integration_rule()
    far = (xmin + exact - 0.5) * factors
    return np.append(xmin + np.arange(exact), far), np.append(np.ones(exact), far * weights)


@cache
def _integration_rule() -> tuple[np.ndarray, np.ndarray]:
    """Points from 1 on, and the weights that integrate over their logarithm."""
    cuts = np.append(0, np.geomspace(1e-5, 200, 150))
    nodes, weights = np.polynomial.legendre.leggauss(8)
    half = np.diff(cuts)[:, None] / 2
    return np.exp(cuts[:-1, None] + half * (nodes + 1)), half * weights


def _maximise(
    features: np.ndarray, weights: np.ndarray, parameters: np.ndarray
) -> tuple[np.ndarray, float] | None:
    """The best (α, λ) and their log normaliser, or None if no bend helps the power law.

    `features` have mean 0 and variance 1 in the sample, so the normaliser is all there is to
    minimise. `parameters` start at the power law's α and a small λ, in those units.
    """

    def normalise(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logs = -(parameters[:, None] * features).sum(0)
        terms = weights * np.exp(logs - logs.max())
        return logs.max() + math.log(terms.sum()), terms / terms.sum()

    if (normalise(parameters * [1, 0])[1] * features[1]).sum() <= 0:
        return None
    log_total, chances = normalise(parameters)
    for _ in range(200):
        mean = (features * chances).sum(1)
        spread = features - mean[:, None]
        # The margins keep the step finite where nearly all the mass lies on one or two values.
        covariance = (spread[:, None] * chances * spread).sum(2)
        (aa, ab), (_, bb) = covariance + 1e-12 * np.diag(1 + covariance.diagonal())
        # Newton's step, but λ must stay positive, so it shrinks at most tenfold.
        more_bend = max((aa * mean[1] - ab * mean[0]) / (aa * bb - ab * ab), -0.9 * parameters[1])
        step = np.array([(mean[0] - ab * more_bend) / aa, more_bend])
        while (step * mean).sum() > 1e-14:
            if (trial := normalise(parameters + step))[0] < log_total:
                break
            step /= 2
        else:
            break
        parameters, (log_total, chances) = parameters + step, trial
    return parameters, log_total
