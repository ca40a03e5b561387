"""From figures described as data to the points that are drawn, and to panels."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from eventlab.report.document import Legend, Panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from eventlab.measurement import Figure, Measurement, Series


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
    #: The null model's lower and upper bounds, as two rows, and its name.
    band: np.ndarray | None = None
    null: str = ""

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
        arrays = {name: getattr(self, name) for name in ("x", "y", "shade", "band")}
        return replace(self, **{key: a[..., kept] for key, a in arrays.items() if a is not None})


def _position(values: np.ndarray, scale: str) -> np.ndarray:
    values = np.log(values) if scale == "log" else values
    return (values - values.min()) / (np.ptp(values) or 1)


def curve_panels(sides: Mapping[str, Measurement | None], prefix: str = "") -> list[Panel]:
    """A panel for each figure that has points, overlaying the logs that are named in `sides`."""
    figures: dict[str, tuple[Figure, list[Trace]]] = {}
    for side, (log, measurement) in enumerate(sides.items()):
        if measurement is None:
            continue
        for figure in measurement.figures:
            found = [_trace(side, log, measurement, figure, each) for each in figure.series]
            if traces := [each for each in found if each]:
                figures.setdefault(figure.name, (figure, []))[1].extend(traces)
    return [
        Panel(
            prefix + name, figure.title, figure.caption, partial(_draw, figure, traces, len(sides))
        )
        for name, (figure, traces) in figures.items()
    ]


def _draw(figure: Figure, traces: list[Trace], sides: int, axes: Axes) -> Legend:
    from eventlab.report.plotter import draw_traces

    return draw_traces(axes, figure, traces, overlay=sides > 1)


def _trace(
    side: int, log: str, measurement: Measurement, figure: Figure, series: Series
) -> Trace | None:
    curve = series.curve or figure.curve
    columns = measurement.columns.get(curve, {})
    if series.y not in columns:
        return None
    x = _showable(columns[figure.x], figure.x_scale)
    y = np.where(np.isnan(x), np.nan, _showable(columns[series.y], figure.y_scale))
    if np.isnan(y).all():
        return None
    shade = np.asarray(columns[figure.by]) if figure.by and figure.by in columns else None
    trace = Trace(side, log, series, x, y, shade)
    null = measurement.null
    bounds = null.columns.get(curve, {}) if null else {}
    if null and series.style != "fit" and f"{series.y}_low" in bounds:
        band = np.array([bounds[f"{series.y}_{end}"] for end in ("low", "high")], float)
        if np.isfinite(band).any():
            return replace(trace, band=band, null=null.name)
    return trace


def _showable(column: object, scale: str) -> np.ndarray:
    values = np.asarray(column, float)
    return np.where(np.isfinite(values) & ((values > 0) | (scale != "log")), values, np.nan)
