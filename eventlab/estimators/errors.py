"""Standard errors."""

import numpy as np

from eventlab.results.measurement import Estimate


def standard_error(values: np.ndarray) -> float:
    """Of the mean of `values`; 0 for a single one, which has no spread."""
    return float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else 0.0


def mean_estimate(values: np.ndarray) -> Estimate:
    """
    >>> mean_estimate(np.array([1, 3])).to_dict()
    {'value': 2.0, 'error': 1.0}
    """
    return Estimate(np.mean(values), standard_error(values))


def jackknife_error(left_out: np.ndarray) -> float:
    """From the estimates made with each part of the data left out in turn."""
    return float(np.std(left_out) * np.sqrt(len(left_out) - 1))
