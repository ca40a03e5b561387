"""Discrete power laws, after Clauset, Shalizi and Newman (2009), SIAM Review 51, 661.

    p(x) = x^(−α) / ζ(α, xmin)    for whole numbers x ≥ xmin

Everything works on a histogram, so a fit costs by the distinct values and not by the sample.
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from eventlab.errors import Unsupported
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans, task
from eventlab.runtime.threads import parallel_map

#: A tail holds at least this many values, of which this many are distinct.
LEAST_TAIL, LEAST_DISTINCT = 10, 3

_BATCH = 50
#: B(2j)/(2j)!, for the Euler–Maclaurin formula.
_BERNOULLI = (1 / 12, -1 / 720, 1 / 30240, -1 / 1209600)

#: Gives the generator of each numbered batch of replicas, so that threads change nothing.
Streams = Callable[[int], np.random.Generator]


class Histogram(NamedTuple):
    """Distinct positive whole `values` (float64), ascending, and their `counts` (int64)."""

    values: np.ndarray
    counts: np.ndarray

    def starting_at(self, least: float) -> Histogram:
        first = np.searchsorted(self.values, least)
        return Histogram(self.values[first:], self.counts[first:])


class PowerLaw(NamedTuple):
    exponent: float
    xmin: float
    #: The Kolmogorov–Smirnov distance, and the number of values in the tail.
    distance: float
    size: int

    def log_density(self, values: np.ndarray) -> np.ndarray:
        total = _moments(self.exponent, self.xmin)[0]
        return -self.exponent * np.log(values / self.xmin) - math.log(total)

    def survival(self, value: float) -> float:
        """P(X ≥ value)."""
        return math.exp(self.log_density(np.array(value))) * _moments(self.exponent, value)[0]


class Fit(NamedTuple):
    sample: Histogram
    law: PowerLaw


def histogram(sample: np.ndarray) -> Histogram:
    """Count the positive values among whole numbers."""
    values = np.zeros(0)
    counts: np.ndarray = np.zeros(0)
    for start, stop in spans(len(sample), "Counting values"):
        more, repeats = np.unique(sample[start:stop], return_counts=True)
        values, place = np.unique(np.concatenate([values, more]), return_inverse=True)
        counts = np.bincount(place, np.concatenate([counts, repeats]))
    return Histogram(values, counts.astype(np.int64)).starting_at(1)


def fit_power_law(sample: Histogram) -> PowerLaw:
    """The exact maximum-likelihood α at the xmin of the smallest Kolmogorov–Smirnov distance.

    >>> law = fit_power_law(histogram(np.random.default_rng(0).zipf(3.5, 100_000)))
    >>> round(law.exponent, 1), law.xmin
    (3.5, 1.0)
    """
    law = PowerLaw(*_scan(sample.values, sample.counts.copy(), 0.0, 0.0))
    if not law.size:
        raise Unsupported(
            f"needs {LEAST_TAIL} values, {LEAST_DISTINCT} of them distinct; "
            f"has {sample.counts.sum():,} and {len(sample.values):,}"
        )
    return law


def resample_values(sample: Histogram, rng: np.random.Generator) -> Histogram:
    """The sample drawn again with replacement. Some counts may be 0."""
    total = sample.counts.sum()
    return Histogram(sample.values, rng.multinomial(total, sample.counts / total))


def resampled_fits(
    resample: Callable[[np.random.Generator], Histogram], replicas: int, streams: Streams
) -> list[Fit]:
    """Fits to samples that are drawn again. Their spread is the fit's error."""
    return _fit_replicas(
        lambda rng, count: (_with_next(resample(rng), rng) for _ in range(count)), replicas, streams
    )


def _with_next(sample: Histogram, rng: np.random.Generator) -> Histogram:
    """Perhaps with the value after the largest, which another log may have though this one lacks
    it. Where there are few distinct values, one more opens another xmin."""
    values, counts = sample
    expected = min(counts[-1] ** 2 / max(counts[-2], 1), 1) * (values[-1] - values[-2] == 1)
    return Histogram(np.append(values, values[-1] + 1), np.append(counts, rng.poisson(expected)))


def fits_worse(sample: Histogram, law: PowerLaw, replicas: int, streams: Streams) -> list[bool]:
    """For each synthetic sample, whether it lies at least as far from its own fit as the data do.

    The samples follow `law` from its xmin on, and `sample` below it. The mean is the law's p-value.
    """
    total, below = sample.counts.sum(), sample.values < law.xmin
    # Common values are drawn as counts. The rest are drawn singly from the rounded continuous
    # law, whose relative error of about (α/x)²/24 is by then negligible.
    common = law.xmin * (law.size * law.exponent / law.xmin) ** (1 / law.exponent)
    rare = float(round(min(max(common, 50 * law.exponent, law.xmin), law.xmin + 20_000)))
    listed = np.arange(law.xmin, rare)
    values = np.concatenate([sample.values[below], listed])
    tail = np.append(np.exp(law.log_density(listed)), law.survival(rare))
    expected = np.concatenate([sample.counts[below], law.size * tail])

    def draw(rng: np.random.Generator, count: int) -> Iterator[Histogram]:
        for counts in rng.multinomial(total, expected / expected.sum(), count):
            logs = np.minimum(rng.exponential(1 / (law.exponent - 1), counts[-1]), 600)
            far = np.floor((rare - 0.5) * np.exp(np.sort(logs)) + 0.5)
            yield Histogram(
                np.concatenate([values, far]),
                np.concatenate([counts[:-1], np.ones(len(far), np.int64)]),
            )

    fits = _fit_replicas(draw, replicas, streams, law.distance, law.xmin)
    return [each.law.distance >= law.distance for each in fits]


def _fit_replicas(
    draw: Callable[[np.random.Generator, int], Iterator[Histogram]],
    replicas: int,
    streams: Streams,
    good_enough: float = 0.0,
    guess: float = 0.0,
) -> list[Fit]:
    """Replicas too narrow for a fit are left out, as the data would have been."""

    def fit_batch(first: int) -> list[Fit]:
        fits = []
        for values, counts in draw(streams(first // _BATCH), min(_BATCH, replicas - first)):
            values = values.copy()
            distinct = _compact(values, counts)
            drawn = Histogram(values[:distinct].copy(), counts[:distinct].copy())
            law = PowerLaw(*_scan(drawn.values, counts[:distinct], good_enough, guess))
            fits.append(Fit(drawn, law))
            progress.advance()
        return fits

    with task("Bootstrapping a tail", replicas) as progress:
        batches = parallel_map(fit_batch, range(0, replicas, _BATCH))
    return [fit for batch in batches for fit in batch if fit.law.size]


@kernel
def _compact(values: np.ndarray, counts: np.ndarray) -> int:
    """Drop empty bins and merge equal ones, in place. Gives how many are left."""
    kept = 0
    for each in range(len(values)):
        if kept and values[each] == values[kept - 1]:
            counts[kept - 1] += counts[each]
        elif counts[each]:
            values[kept], counts[kept] = values[each], counts[each]
            kept += 1
    return kept


@kernel
def _moments(exponent: float, xmin: float) -> tuple[float, float, float]:
    """Σ (x/xmin)^(−α) over x ≥ xmin, and the mean and variance of log(x/xmin) under the law.

    That sum is ζ(α, xmin)·xmin^α, which unlike ζ cannot underflow.
    """
    total = first = second = log = 0.0
    x, term = xmin, 1.0
    while x < 2 * exponent + 6 and term > 1e-18:
        total, first, second = total + term, first + term * log, second + term * log * log
        x += 1
        log = math.log(x / xmin)
        term = math.exp(-exponent * log)
    if term > 1e-18:
        # By Euler–Maclaurin the rest is term·rest. Slopes and bends are derivatives in α.
        scale, step = 1 / (exponent - 1), 1 / x
        rest, slope, bend = x * scale + 0.5, -x * scale * scale, 2 * x * scale * scale * scale
        rising, rising_slope, rising_bend, factor = exponent * step, step, 0.0, exponent * step
        for coefficient in _BERNOULLI:
            rest += coefficient * rising
            slope += coefficient * rising_slope
            bend += coefficient * rising_bend
            for _ in range(2):
                factor += step
                rising_bend = rising_bend * factor + 2 * rising_slope * step
                rising_slope = rising_slope * factor + rising * step
                rising *= factor
        total += term * rest
        first += term * (rest * log - slope)
        second += term * (rest * log * log - 2 * slope * log + bend)
    mean = first / total
    return total, mean, second / total - mean * mean


@kernel
def _scan(
    values: np.ndarray, counts: np.ndarray, good_enough: float, guess: float
) -> tuple[float, float, float, int]:
    """The fields of the best `PowerLaw`; its size is 0 if no tail is large enough.

    A distance below `good_enough` ends the search, and `guess` is the xmin to try first. Each
    count is replaced with the number of values from its own on.
    """
    last = len(values) - 1
    for place in range(last, 0, -1):
        counts[place - 1] += counts[place]
    best, witness = (0.0, 0.0, 2.0, 0), last
    # A coarse pass finds a good fit early. Most others then fail at the first point tried: the
    # witness, where their neighbour did worst.
    for stride in (0, 16, 1):
        log_sum = 0.0
        for start in range(last - 1, -1, -1):
            xmin, size = values[start], counts[start]
            if not stride and (xmin < guess or not guess):
                break
            log_sum += counts[start + 1] * math.log(values[start + 1] / xmin)
            skipped = start % stride > 0 if stride else xmin > guess
            if skipped or size < LEAST_TAIL or last - start + 1 < LEAST_DISTINCT:
                continue

            # The likelihood peaks where the law's mean log is the sample's. The log of that mean
            # is nearly straight in α, so Newton's method needs only a few steps.
            target = log_sum / size
            exponent, change, total = 1 + 1 / (target - math.log(1 - 0.5 / xmin)), math.inf, 0.0
            while abs(change) > 1e-5 * (exponent - 1):
                total, mean, variance = _moments(exponent, xmin)
                change = math.log(mean / target) * mean / variance
                exponent += change
                total *= 1 - mean * change

            distance = 0.0
            for step in range(start, last + 1):
                place = step if step > start else max(witness, start + 1)
                beyond = (values[place] / xmin) ** -exponent * _moments(exponent, values[place])[0]
                gap = abs(beyond / total - counts[place] / size)
                if gap > distance:
                    distance, witness = gap, place
                    if distance > best[2]:
                        break
            if distance <= best[2]:
                best = (exponent, xmin, distance, size)
                if distance < good_enough:
                    return best
    return best
