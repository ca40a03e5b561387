"""Broad distributions, in few points."""

import numpy as np

from eventlab.estimators.bins import log_bin


def log_binned_density(
    values: np.ndarray, counts: np.ndarray, base: float = 1.5
) -> dict[str, np.ndarray]:
    """The probability per unit in each occupied log bin of whole numbers ≥ 1.

    `x` is the geometric mean of the least and the greatest whole number of the bin, so any two
    samples share their points.

    >>> density = log_binned_density(np.array([1, 2, 3]), np.array([6, 3, 1]), base=2)
    >>> density["x"].round(2).tolist(), density["density"].tolist()
    ([1.0, 2.45], [0.6, 0.2])
    """
    count = np.bincount(log_bin(values, base), counts)
    used = np.flatnonzero(count)
    low, beyond = np.ceil(float(base) ** used), np.ceil(float(base) ** (used + 1))
    return {
        "x": np.sqrt(low * (beyond - 1)),
        "density": count[used] / (beyond - low) / count.sum(),
        "count": count[used].astype(np.int64),
    }
