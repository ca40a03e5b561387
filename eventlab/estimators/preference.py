"""How the chance of a gain grows with size: the exponent α of a kernel Π(k) ∝ k^α."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.bins import log_bin
from eventlab.estimators.likelihood import Peak, maximise
from eventlab.results import Estimate

#: Sizes are pooled in log bins of this base for drawing, never for fitting.
BASE = 1.5


class Window(NamedTuple):
    """A stretch of the log. For each distinct size k ≥ 1 at its start, C(k) and A(k)."""

    size: np.ndarray
    candidates: np.ndarray
    gains: np.ndarray

    @classmethod
    def from_histograms(cls, candidates: np.ndarray, gains: np.ndarray) -> Window:
        """From counts that are indexed by size. Size 0 is ignored."""
        size = np.flatnonzero(candidates[1:]) + 1
        gains = np.append(gains, 0)
        return cls(size, candidates[size], gains.take(size, mode="clip"))


def window_starts(count: int, start: int, windows: int) -> list[int]:
    """Where each window begins among `count` items, and where the last one ends.

    >>> window_starts(11, 5, 4)
    [5, 6, 8, 9, 11]
    """
    return [start + each * (count - start) // windows for each in range(windows + 1)]


def fit_preference(windows: Sequence[Window], least_gains: int, bound: float = 5) -> Peak:
    """Maximise Σ_windows Σ_k A(k)·log(k^α / Σ_j C(j)·j^α), which is concave in α."""
    if (gains := sum(int(each.gains.sum()) for each in windows)) < least_gains:
        raise Unsupported(f"needs {least_gains} gains; has {gains}")
    # A window with one size says nothing of α.
    telling = [each for each in windows if each.gains.any() and len(each.size) > 1]
    if not telling:
        raise Unsupported("needs candidates of different sizes; all are alike")
    size, candidates, gained = map(np.concatenate, zip(*telling, strict=True))
    starts = np.cumsum([0] + [len(each.size) for each in telling[:-1]])
    log_size, totals = np.log(size), np.add.reduceat(gained, starts)
    observed = np.sum(gained * log_size)

    def profile(exponent: float) -> tuple[float, float]:
        weight = candidates * np.exp(exponent * log_size)
        norm = np.add.reduceat(weight, starts)
        expected = np.add.reduceat(weight * log_size, starts) / norm
        return exponent * observed - np.sum(totals * np.log(norm)), observed - np.sum(
            totals * expected
        )

    return maximise(profile, np.linspace(-bound, bound, 5).tolist())


def preference_estimate(windows: Sequence[Window], peak: Peak) -> Estimate:
    """The peak, with the largest of its own error and jackknives over windows and over sizes.

    Gains are not independent: a group's come at once, and a hub's luck lasts.
    """
    parts = []
    for place, (size, candidates, gains) in enumerate(windows):
        if gains.any():
            chance = candidates * size**peak.value
            centred = np.log(size) - np.average(np.log(size), weights=chance)
            expected = gains.sum() * chance / chance.sum()
            terms = (gains - expected) * centred, expected * centred**2
            parts.append((np.full(len(size), place), log_bin(size, BASE), *terms))
    *clusterings, score, information = map(np.concatenate, zip(*parts, strict=True))
    error, total = (peak.high - peak.low) / 2, information.sum()
    for cluster in () if peak.limit else clusterings:
        # One Newton step gives α without a cluster, which is at most half of the evidence.
        rest = np.maximum(total - np.bincount(cluster, information), total / 2)
        error = max(error, float(np.linalg.norm(np.bincount(cluster, score) / rest)))
    return Estimate(peak.value, error, limit=peak.limit)


def sum_by_bin(size: np.ndarray, values: np.ndarray, bins: int) -> np.ndarray:
    return np.bincount(log_bin(size, BASE), weights=values, minlength=bins)


class Bins(NamedTuple):
    """The log bins of size that hold a candidate in some window."""

    used: np.ndarray
    #: The candidates' geometric mean size in each, and the largest size that it can hold.
    size: np.ndarray
    last: np.ndarray

    @classmethod
    def of(cls, windows: Sequence[Window]) -> Bins:
        size, candidates, _ = map(np.concatenate, zip(*windows, strict=True))
        count = sum_by_bin(size, candidates, 0)
        used = np.flatnonzero(count)
        centre = np.exp(sum_by_bin(size, candidates * np.log(size), 0)[used] / count[used])
        last = np.minimum(np.ceil(BASE ** (used + 1)) - 1, size.max(initial=0))
        return cls(used, centre, last.astype(np.int64))

    def total(self, size: np.ndarray, values: np.ndarray) -> np.ndarray:
        return sum_by_bin(size, values, self.used.max(initial=0) + 1)[self.used]


def kernel_curve(
    windows: Sequence[Window], bins: Bins, exponent: float, pace: Sequence[Window] | None = None
) -> np.ndarray:
    """Π(k) in each bin: the gains, over those expected if every candidate had size 1.

    That expectation, from the fitted exponent, makes windows comparable, and Π = k^α if the fit
    is right. With `pace`, it comes from those windows' gains, so that heights can be compared.
    """
    gains, expected = np.zeros((2, len(bins.used)))
    for window, paced in zip(windows, pace or windows, strict=True):
        if paced.gains.any():
            rate = paced.gains.sum() / np.sum(window.candidates * window.size**exponent)
            gains += bins.total(window.size, window.gains)
            expected += bins.total(window.size, window.candidates * rate)
    return np.divide(gains, expected, out=np.full(len(gains), np.nan), where=expected > 0)
