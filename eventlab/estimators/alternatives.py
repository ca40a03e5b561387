"""Whether a lognormal or a truncated power law describes a tail better than a power law does.

Both bend the power law by one more parameter, λ ≥ 0:

    p(x) ∝ x^(−α)·exp(−λ·g(x))    for whole numbers x ≥ xmin

with g(x) = (log x)² for the lognormal, and g(x) = x for the truncated law. So the log-likelihood
is concave, and one Newton's method fits both.
"""

import math
from typing import Literal, NamedTuple

import numpy as np

from eventlab.estimators.power_law import Histogram, PowerLaw

Alternative = Literal["lognormal", "truncated"]
ALTERNATIVES: tuple[Alternative, ...] = ("lognormal", "truncated")


class Ratio(NamedTuple):
    """log(L_power law / L_alternative), its standard error, and the p-value of its sign."""

    value: float
    error: float
    p: float


def likelihood_ratio(sample: Histogram, law: PowerLaw, alternative: Alternative) -> Ratio:
    """Compare as Clauset, Shalizi and Newman (2009, appendix C) do.

    p is from Vuong's test for the lognormal, and from χ² for the truncated law, which is nested.
    """
    values, counts = sample.starting_at(law.xmin)

    def features(x: np.ndarray) -> np.ndarray:
        log = np.log(x / law.xmin)
        return np.array([log, log**2 if alternative == "lognormal" else x / law.xmin - 1])

    points, weights = _summation_rule(law.xmin)
    seen = features(values)
    centre = np.average(seen, axis=1, weights=counts)[:, None]
    fitted = _maximise(features(points) - centre, weights, law.exponent, 0.1 / centre[1, 0])
    if fitted is None:
        return Ratio(0.0, 0.0, 1.0)
    parameters, log_total = fitted
    each = law.log_density(values) + (parameters[:, None] * (seen - centre)).sum(0) + log_total
    ratio = min(float((counts * each).sum()), 0.0)
    error = math.sqrt((counts * (each - ratio / law.size) ** 2).sum())
    score = -ratio / error / math.sqrt(2) if alternative == "lognormal" else math.sqrt(-ratio)
    return Ratio(ratio, error, math.erfc(score))


def _summation_rule(xmin: float, exact: int = 1000) -> tuple[np.ndarray, np.ndarray]:
    """Points and weights that sum a smooth function over x ≥ xmin: terms, then an integral."""
    cuts = np.append(0, np.geomspace(1e-5, 200, 150))
    nodes, weights = np.polynomial.legendre.leggauss(8)
    half = np.diff(cuts)[:, None] / 2
    far = (xmin + exact - 0.5) * np.exp(cuts[:-1, None] + half * (nodes + 1))
    return np.append(xmin + np.arange(exact), far), np.append(np.ones(exact), far * half * weights)


def _maximise(
    features: np.ndarray, weights: np.ndarray, exponent: float, bend: float
) -> tuple[np.ndarray, float] | None:
    """The best (α, λ) and their log normaliser, or None if no bend helps the power law.

    `features` are centred on the sample's means, so the normaliser is all there is to minimise.
    """

    def normalise(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        logs = -(parameters[:, None] * features).sum(0)
        terms = weights * np.exp(logs - logs.max())
        return logs.max() + math.log(terms.sum()), terms / terms.sum()

    if (normalise(np.array([exponent, 0]))[1] * features[1]).sum() <= 0:
        return None
    parameters = np.array([exponent, bend])
    log_total, chances = normalise(parameters)
    for _ in range(200):
        mean = (features * chances).sum(1)
        spread = features - mean[:, None]
        (aa, ab), (_, bb) = (spread[:, None] * chances * spread).sum(2)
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
