"""Estimates from random searches, of which the best is kept."""

from collections.abc import Sequence

import numpy as np

from eventlab.results.measurement import Estimate


def best_of(values: Sequence[float]) -> Estimate:
    """The first value, which is the best search's, and the standard deviation over them all.

    >>> best_of([3, 2, 1]).to_dict()
    {'value': 3, 'error': 1.0}
    """
    return Estimate(values[0], float(np.std(values, ddof=1)) if len(values) > 1 else None)
