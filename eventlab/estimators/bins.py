"""Logarithmic bins and grids."""

import math
from fractions import Fraction

import numpy as np


def log_bin(values: np.ndarray, base: float) -> np.ndarray:
    """The integer n with base^n ≤ value < base^(n+1), for values ≥ 1.

    >>> log_bin(np.array([1, 2, 3, 4, 8]), 2).tolist()
    [0, 1, 1, 2, 3]
    """
    return np.searchsorted(_powers(base, np.max(values, initial=1)), values, side="right") - 1


def log_bin_in_order(values: np.ndarray, base: float) -> np.ndarray:
    """`log_bin` of whole numbers that never fall, without a search for each.

    >>> log_bin_in_order(np.array([1, 2, 3, 4, 8]), 2).tolist()
    [0, 1, 1, 2, 3]
    """
    starts = np.searchsorted(values, np.ceil(_powers(base, values[-1])).clip(max=2**62).astype(int))
    return np.repeat(np.arange(len(starts)), np.diff(starts, append=len(values)))


def _powers(base: float, largest: float) -> np.ndarray:
    """Comparing with the powers themselves avoids a logarithm's rounding at a bin's edge."""
    return float(base) ** np.arange(int(math.log(largest, base)) + 2)


def time_grid(events: int, per_decade: int = 20) -> np.ndarray:
    """Intrinsic times, evenly spaced in log t, that end at the last event.

    >>> time_grid(100, per_decade=2).tolist()
    [1, 3, 10, 32, 100]
    """
    steps = range(math.floor(per_decade * math.log10(events)) + 1)
    return np.array(sorted({round(events * 10 ** (-step / per_decade)) for step in steps}))


def binned_means(x: np.ndarray, y: np.ndarray, base: float = 1.25) -> dict[str, np.ndarray]:
    """The means of `x` and `y`, and their `count`, in each occupied log bin of integers x ≥ 1."""
    count, total = np.bincount(x), np.bincount(x, weights=y)
    values = np.flatnonzero(count)
    bins = log_bin(values, base)
    size, sum_x, sum_y = (
        np.bincount(bins, weights=each[values])
        for each in (count, count * np.arange(len(count)), total)
    )
    used = size > 0
    return {
        "x": sum_x[used] / size[used],
        "y": sum_y[used] / size[used],
        "count": size[used].astype(np.int64),
    }


def share_of(count: int, share: float) -> int:
    """floor(share · count), with `share` read as the decimal that was typed.

    >>> share_of(100, 0.29), int(100 * 0.29)
    (29, 28)
    """
    return math.floor(Fraction(str(share)) * count)
