"""Maximising a likelihood of one parameter, within bounds."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Literal, NamedTuple

from eventlab.results.measurement import Estimate
from eventlab.text import number

Curve = Callable[[float], float]


class Peak(NamedTuple):
    """The maximum, and the interval in which the log-likelihood is within 0.5 of it."""

    value: float
    low: float
    high: float
    #: Set where that interval runs into a bound.
    limit: Literal["at most", "at least"] | None

    @property
    def estimate(self) -> Estimate:
        return Estimate(self.value, (self.high - self.low) / 2 or None, limit=self.limit)

    def notes(self, name: str) -> list[str]:
        """Say so if the data give only a limit."""
        if not self.limit:
            return []
        end = self.high if self.limit == "at most" else self.low
        return [f"The data give only a limit: {name} is {self.limit} {number(end)}."]


def maximise(
    profile: Callable[[float], tuple[float, float]], grid: Sequence[float], *, interval: bool = True
) -> Peak:
    """Climb from the best point of `grid`, whose two ends are the bounds.

    `profile(x)` gives the log-likelihood and its derivative. The `interval` may be left out.

    >>> peak = maximise(lambda x: (-2 * (x - 1) ** 2, -4 * (x - 1)), [-5, 0, 5])
    >>> round(peak.value, 6), round(peak.estimate.error, 6)
    (1.0, 0.5)
    """
    profile = cache(profile)
    top = max(grid, key=lambda x: profile(x)[0])
    uphill = _beyond(grid, top, rising=profile(top)[1] > 0)
    for x in uphill:
        if profile(x)[1] * profile(top)[1] < 0:
            top = _root(lambda x: profile(x)[1], top, x, tolerance=lambda _: 1e-5)
            break
    if not interval:
        profile(top)  # Callers may rely on its having been evaluated.
        return Peak(top, top, top, None)

    # The distance from the top in standard errors is nearly linear, so its root is found fast.
    def excess(x: float) -> float:
        return math.sqrt(2 * max(profile(top)[0] - profile(x)[0], 0)) - 1

    def end(rising: bool, bound: float) -> float:
        outside = next((x for x in _beyond(grid, top, rising) if excess(x) > 0), None)
        if outside is None:
            return bound
        return _root(excess, top, outside, tolerance=lambda x: 0.01 * abs(x - top))

    low, high = end(False, grid[0]), end(True, grid[-1])
    if low == grid[0]:
        return Peak(top, low, high, "at most")
    return Peak(top, low, high, "at least" if high == grid[-1] else None)


def _beyond(grid: Sequence[float], start: float, rising: bool) -> list[float]:
    return [x for x in grid if x > start] if rising else [x for x in grid[::-1] if x < start]


def _root(function: Curve, one: float, other: float, tolerance: Curve) -> float:
    """The secant method, kept inside a bracket. It ends with a step below `tolerance(x)`, which
    leaves a far smaller error. scipy.optimize takes longer to import than a signature to measure.
    """
    previous, latest = other, one
    for steps in range(200):
        rise = function(latest) - function(previous)
        guess = latest - function(latest) * (latest - previous) / rise if rise else math.inf
        if not min(one, other) <= guess <= max(one, other):
            guess = (one + other) / 2
        if steps > 1 and abs(guess - latest) <= tolerance(latest):
            return guess
        previous, latest = latest, guess
        if not function(latest):
            break
        if (function(latest) > 0) == (function(one) > 0):
            one = latest
        else:
            other = latest
    return latest
