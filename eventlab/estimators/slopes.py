"""Power-law exponents as least-squares slopes of log y on log x."""

from typing import NamedTuple

import numpy as np


class Line(NamedTuple):
    """log y = intercept + slope · log x. The slope's `error` assumes independent residuals."""

    slope: float
    intercept: float
    error: float

    def at(self, x: np.ndarray, fitted: np.ndarray | bool = True) -> np.ndarray:
        """The line's y, to draw: NaN outside the `fitted` points."""
        return np.where(fitted, np.exp(self.intercept + self.slope * np.log(x)), np.nan)


def fit_line(x: np.ndarray, y: np.ndarray) -> Line:
    """Fit at least two points with positive coordinates. The slope is NaN if x is constant.

    >>> round(fit_line(np.array([1, 4, 16]), np.array([3, 6, 12])).slope, 12)
    0.5
    """
    log_x, log_y = np.log(x), np.log(y)
    # Measured from the first point, a constant column is exactly 0, whatever the rounding.
    across, up = log_x - log_x[0], log_y - log_y[0]
    across, up = across - across.mean(), up - up.mean()
    spread = float(np.sum(across**2))
    if not spread:
        return Line(np.nan, np.nan, np.nan)
    slope = float(np.sum(across * up)) / spread
    variance = np.sum((up - slope * across) ** 2) / (len(x) - 2) if len(x) > 2 else np.nan
    return Line(slope, log_y.mean() - slope * log_x.mean(), np.sqrt(variance / spread))
