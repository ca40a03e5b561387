"""From figures described as data to the points that are drawn, and to panels."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from eventlab.report.pieces import Legend, Panel
from eventlab.report.points import Trace
from eventlab.report.tables import band_name, listed

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from eventlab.results.measurement import Figure, Measurement, Series


def curve_panels(sides: Mapping[str, Measurement | None], prefix: str = "") -> list[Panel]:
    """A panel for each figure that has points, overlaying the logs that are named in `sides`."""
    overlay = len(sides) > 1
    # For each figure: the versions of it, with their traces, that can share one pair of axes.
    shared: dict[str, dict[object, list[tuple[Figure, list[Trace]]]]] = {}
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
                    axes = side if figure.grid else (_units(figure), drawn[0].dated)
                    shared.setdefault(figure.name, {}).setdefault(axes, []).append((figure, drawn))
    panels = []
    for name, groups in shared.items():
        for number, versions in enumerate(groups.values(), 1):
            figure, traces = versions[0][0], [each for _, drawn in versions for each in drawn]
            title, caption = figure.title, _caption([each for each, _ in versions])
            conserved = {each.conserved for each in traces if each.series.style != "fit"}
            if conserved == {True} and not overlay:
                caption += " The null model conserves this curve, so there is no band."
            if figure.grid and traces[0].band is not None:
                caption += (
                    f" In brackets is the middle of the band of the {traces[0].null}: red cells "
                    "lie above the band, and blue ones below."
                )
            if overlay and (figure.grid or len(groups) > 1):
                title += f": {listed(dict.fromkeys(each.log for each in traces))}"
                caption += "" if figure.grid else " Logs in unlike units of time are drawn apart."
            suffix = f".{number}" if number > 1 else ""
            draw = partial(_draw, figure, traces, overlay)
            panels.append(Panel(prefix + name + suffix, title, caption, draw))
    return panels


def _units(figure: Figure) -> tuple[str, str]:
    """The units that the labels name, as in "gap, in seconds" and "events per day"."""
    return figure.x_label.partition(", in ")[2], figure.y_label.partition(" per ")[2]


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
    dated = np.asarray(columns[figure.x]).dtype.kind == "M"
    x = _showable(columns[figure.x], "linear" if dated else figure.x_scale)
    y = np.where(np.isnan(x), np.nan, _showable(columns[series.y], figure.y_scale))
    if series.style == "fit" and curve != figure.curve:
        points = measurement.columns.get(figure.curve, {}).get(figure.x, x)
        y = np.where(_spanning(x, _showable(points, "linear")), y, np.nan)
    if np.isfinite(y).sum() < (2 if series.style == "fit" else 1):
        return None
    shade = np.asarray(columns[figure.by]) if figure.by and figure.by in columns else None
    names = np.asarray(columns[figure.labels]) if figure.labels else None
    trace = Trace(side, log, series, x, y, shade, dated=dated, names=names)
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
    values = np.asarray(column)
    if values.dtype.kind == "M":
        values = (values.astype("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")
    values = values.astype(float, copy=False)
    return np.where(np.isfinite(values) & ((values > 0) | (scale != "log")), values, np.nan)
