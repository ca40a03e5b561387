"""The points of one series, ready to be drawn."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from eventlab.results.measurement import Figure, Series


@dataclass(frozen=True)
class Trace:
    """The points of one series of one log. `y` is NaN wherever the axes cannot show a point."""

    #: The log's place among those overlaid, which fixes its colour in every figure.
    side: int
    log: str
    series: Series
    x: np.ndarray
    y: np.ndarray
    #: Each point's value of the figure's `by` column.
    shade: np.ndarray | None = None
    #: The null model's lower and upper bounds, as two rows, and what to call them.
    band: np.ndarray | None = None
    null: str = ""
    conserved: bool = False
    #: Whether x counts days from 1970.
    dated: bool = False
    #: What each x is called, if the figure has labels.
    names: np.ndarray | None = None

    def thinned(self, figure: Figure, most: int) -> Trace:
        """At most `most` points: on the finest grid that allows it, one in each occupied cell."""
        if len(self.x) <= most:
            return self
        seen = np.isfinite(self.y)
        across = _position(self.x[seen], figure.x_scale)
        up = _position(self.y[seen], figure.y_scale)
        # Each stretch of a line keeps its own points, and the gap that ends it.
        gaps = np.flatnonzero(seen[:-1] & ~seen[1:]) + 1
        line = np.zeros(len(self.x), np.int64)
        if self.series.style == "points":
            gaps = gaps[:0]
        elif self.shade is not None:
            line = np.unique(self.shade, return_inverse=True)[1]
        cells = 1024
        while True:
            cell = (line[seen] * 2048 + np.round(across * cells)) * 2048 + np.round(up * cells)
            kept = np.flatnonzero(seen)[np.unique(cell, return_index=True)[1]]
            if len(kept) <= most or cells <= 8:
                break
            cells = cells * 3 // 4
        kept = np.union1d(kept, gaps)
        arrays = {name: getattr(self, name) for name in ("x", "y", "shade", "band", "names")}
        return replace(self, **{key: a[..., kept] for key, a in arrays.items() if a is not None})


def _position(values: np.ndarray, scale: str) -> np.ndarray:
    values = np.log(values) if scale == "log" else values
    return (values - values.min()) / (np.ptp(values) or 1)
