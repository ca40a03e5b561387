"""From figures described as data to the points that are drawn, and to panels."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from eventlab.report.pieces import Legend, Panel
from eventlab.report.tables import band_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from eventlab.results.measurement import Figure, Measurement, Series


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
    overlay = len(sides) > 1
    figures: dict[str, list[Figure]] = {}
    traces: dict[str, list[Trace]] = {}
    present = [(side, log, each) for side, (log, each) in enumerate(sides.items()) if each]
    crowded = {
        figure.name
        for *_, measurement in present
        for figure in measurement.figures
        if overlay and sum(each.style != "fit" for each in figure.series) > 1
    }
    for side, log, measurement in present:
        for whole in measurement.figures:
            for figure in _split(whole) if whole.name in crowded else [whole]:
                found = [_trace(side, log, measurement, figure, each) for each in figure.series]
                if drawn := [each for each in found if each]:
                    figures.setdefault(figure.name, []).append(figure)
                    traces.setdefault(figure.name, []).extend(drawn)
    panels = []
    for name, versions in figures.items():
        caption = _caption(versions)
        conserved = {each.conserved for each in traces[name] if each.series.style != "fit"}
        if conserved == {True} and not overlay:
            caption += " The null model conserves this curve, so there is no band."
        draw = partial(_draw, versions[0], traces[name], overlay)
        panels.append(Panel(prefix + name, versions[0].title, caption, draw))
    return panels


def _split(figure: Figure) -> list[Figure]:
    """A figure for each series and its fitted lines, so that colour is free to tell logs apart."""
    parts: list[Figure] = []
    for series in figure.series:
        if series.style == "fit" and parts:
            parts[-1] = replace(parts[-1], series=(*parts[-1].series, series))
            continue
        label = series.label or series.y
        name, title = f"{figure.name}.{series.y}", f"{figure.title}: {label}"
        y_label = f"{figure.y_label}: {label}"
        parts.append(replace(figure, name=name, title=title, y_label=y_label, series=(series,)))
    return parts


def _caption(versions: list[Figure]) -> str:
    """The sentences that hold for every log: some captions quote their own log's numbers."""
    first, *others = (re.split(r"(?<=[a-z)]{2}\.) (?=[A-Z])", each.caption) for each in versions)
    return " ".join(each for each in first if all(each in other for other in others))


def _draw(figure: Figure, traces: list[Trace], overlay: bool, axes: Axes) -> Legend:
    from eventlab.report.plotter import draw_traces

    return draw_traces(axes, figure, traces, overlay)


def _trace(
    side: int, log: str, measurement: Measurement, figure: Figure, series: Series
) -> Trace | None:
    curve = series.curve or figure.curve
    columns = measurement.columns.get(curve, {})
    if series.y not in columns:
        return None
    x = _showable(columns[figure.x], figure.x_scale)
    y = np.where(np.isnan(x), np.nan, _showable(columns[series.y], figure.y_scale))
    if series.style == "fit" and curve != figure.curve:
        y = np.where(
            _spanning(x, measurement.columns.get(figure.curve, {}).get(figure.x, x)), y, np.nan
        )
    if np.isfinite(y).sum() < (2 if series.style == "fit" else 1):
        return None
    shade = np.asarray(columns[figure.by]) if figure.by and figure.by in columns else None
    trace = Trace(side, log, series, x, y, shade)
    null = measurement.null
    bounds = null.columns.get(curve, {}) if null else {}
    if null and series.style != "fit" and f"{series.y}_low" in bounds:
        band = np.array([bounds[f"{series.y}_{end}"] for end in ("low", "high")], float)
        known = np.isfinite(band + y)
        if known.any() and np.isclose(band, y, rtol=1e-9, atol=0)[known].all():
            return replace(trace, conserved=True)
        if np.isfinite(band).any():
            return replace(trace, band=band, null=band_name(null))
    return trace


def _spanning(x: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The part of a fitted line that just covers the points that are drawn."""
    low, high = np.nanmin(np.append(points, np.inf)), np.nanmax(np.append(points, -np.inf))
    return (x >= x[x <= low].max(initial=-np.inf)) & (x <= x[x >= high].min(initial=np.inf))


def _showable(column: object, scale: str) -> np.ndarray:
    values = np.asarray(column, float)
    return np.where(np.isfinite(values) & ((values > 0) | (scale != "log")), values, np.nan)
