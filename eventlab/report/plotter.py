"""The one plotter of curves: a measurement, its null band, or several logs overlaid."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import ListedColormap, LogNorm, Normalize, to_hex, to_rgb
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from eventlab.events.clock import SECONDS
from eventlab.report.canvas import (
    COLOURS,
    DASHES,
    MARKERS,
    PLAIN,
    cycled,
    label_axes,
    short,
    tick_plainly,
)
from eventlab.report.named_axes import draw_grid, tick_dates, tick_names
from eventlab.report.pieces import Legend
from eventlab.report.points import Trace

if TYPE_CHECKING:
    from eventlab.results.measurement import Figure

#: The most markers in a figure, and points in a line. They bound a page's size.
_MARKERS, _VERTICES = 700, 500
_INK, _GREY = "#111111", "#777777"
_FIT: dict[str, Any] = {"linestyle": (0, (4, 2)), "linewidth": 1.1, "zorder": 4}
_POWERS = str.maketrans("−βγδ", "⁻ᵝᵞᵟ")
#: Viridis without its palest end, which is lost on white.
_SHADES = ListedColormap(colormaps["viridis"](np.linspace(0, 0.9, 64)))


def draw_traces(axes: Axes, figure: Figure, traces: list[Trace], overlay: bool) -> Legend:
    if figure.grid:
        label_axes(axes, figure.x_label, figure.y_label)
        draw_grid(axes, traces[0])
        return {}
    if traces[0].dated:
        figure = replace(figure, x_scale="linear")
    elif figure.x_scale == "linear" and figure.x_label.endswith(", in seconds"):
        figure, traces = _in_longer_unit(figure, traces)
    label_axes(axes, figure.x_label, figure.y_label, figure.x_scale, figure.y_scale)
    tick_plainly(axes.xaxis, whole=all(np.all(np.nan_to_num(each.x) % 1 == 0) for each in traces))
    traces = _thinned(figure, traces)
    legend = _draw_overlay(axes, traces) if overlay else _draw_one(axes, figure, traces)
    if traces[0].dated:
        tick_dates(axes)
    elif figure.labels:
        tick_names(axes, traces)
    return legend


def _in_longer_unit(figure: Figure, traces: list[Trace]) -> tuple[Figure, list[Trace]]:
    """Nobody can read millions of seconds off a linear axis."""
    longest = max(np.nanmax(each.x) for each in traces)
    for unit, word in (("y", "years"), ("d", "days"), ("h", "hours")):
        if longest > 3 * SECONDS[unit]:
            figure = replace(figure, x_label=figure.x_label.removesuffix("seconds") + word)
            return figure, [replace(each, x=each.x / SECONDS[unit]) for each in traces]
    return figure, traces


def _thinned(figure: Figure, traces: list[Trace]) -> list[Trace]:
    """Share the markers out. What a short series does not need goes to the longer ones."""
    thinned, spare = {}, _MARKERS
    waiting = sum(each.series.style == "points" for each in traces)
    for index, trace in sorted(enumerate(traces), key=lambda pair: len(pair[1].x)):
        if trace.series.style == "points":
            thinned[index] = trace.thinned(figure, spare // waiting)
            spare, waiting = spare - len(thinned[index].x), waiting - 1
        else:
            thinned[index] = trace.thinned(figure, _VERTICES * (1 if trace.shade is None else 4))
    return [thinned[index] for index in range(len(traces))]


def _draw_one(axes: Axes, figure: Figure, traces: list[Trace]) -> Legend:
    """Colour tells the series apart, and a fitted line takes that of the series before it."""
    legend: Legend = {}
    shaded = [each.shade for each in traces if each.shade is not None]
    scale = _colour_scale(axes, np.concatenate(shaded), figure.by_label) if shaded else None
    several = sum(each.series.style != "fit" and each.shade is None for each in traces) > 1
    index, fits = -1, 0
    for trace in traces:
        if scale and trace.shade is not None:
            artist = _draw_classes(axes, trace, scale.to_rgba(trace.shade))
        elif trace.series.style == "fit":
            dashes = {} if several or not fits else {"linestyle": cycled(DASHES[2:], fits - 1)}
            colour = _darker(cycled(COLOURS, index)) if several else _INK
            artist = _draw(axes, trace, colour, **dashes)
            fits += 1
        else:
            index += 1
            colour = cycled(COLOURS, index + bool(scale))
            artist = _draw(axes, trace, colour, index)
        if trace.series.label:
            legend.setdefault(_raised(trace.series.label), artist)
        if trace.band is not None:
            _draw_band(axes, trace, colour if several else _GREY)
    if null := next((each.null for each in traces if each.null), None):
        legend[null] = Patch(color=_GREY, alpha=0.3, linewidth=0)
    return legend


def _draw_overlay(axes: Axes, traces: list[Trace]) -> Legend:
    """Colour and shape tell the logs apart."""
    legend: Legend = {}
    for trace in traces:
        fitted, colour = trace.series.style == "fit", cycled(COLOURS, trace.side)
        if trace.shade is None:
            artist = _draw(axes, trace, _darker(colour) if fitted else colour, trace.side)
        else:
            artist = _draw_classes(axes, trace, colour, trace.side, alpha=0.6)
        if not fitted:
            legend[trace.log] = artist
    if any(each.series.style == "fit" for each in traces):
        legend.setdefault("fitted", Line2D([], [], color=_INK, **_FIT))
    return legend


def _draw(axes: Axes, trace: Trace, colour: str, variant: int = 0, **changes: Any) -> Line2D:
    kind = trace.series.style
    style: dict[str, Any] = {"linestyle": cycled(DASHES, variant), "linewidth": 1.4, "zorder": 3}
    if kind == "fit":
        style = dict(_FIT)
    elif kind == "points" or np.isfinite(trace.y).sum() == 1:
        style |= {"linestyle": "", "marker": cycled(MARKERS, variant), "markersize": 3.8}
        style |= {"markeredgewidth": 0, "alpha": 0.85}
    elif kind == "steps":
        style["drawstyle"] = "steps-mid"
    return axes.plot(trace.x, trace.y, color=colour, **style | changes)[0]


def _draw_classes(
    axes: Axes, trace: Trace, colours: Any, variant: int = 0, alpha: float = 0.8
) -> Line2D:
    """Draw a series whose points fall into classes, and give its key for the legend."""
    assert trace.shade is not None
    one_colour = isinstance(colours, str)
    key = colours if one_colour else _GREY
    if trace.series.style == "points":
        marker = cycled(MARKERS, variant)
        axes.scatter(trace.x, trace.y, 7, colours, marker=marker, alpha=alpha, linewidths=0)
        return Line2D([], [], color=key, linestyle="", marker=marker, markersize=3)
    rows = [np.flatnonzero(trace.shade == each) for each in np.unique(trace.shade)]
    lines = [np.column_stack([trace.x[each], trace.y[each]]) for each in rows]
    style = _FIT if trace.series.style == "fit" else {"linewidth": 1.0}
    colours = colours if one_colour else colours[[each[0] for each in rows]]
    axes.add_collection(LineCollection(lines, colors=colours, alpha=alpha, **style))
    axes.autoscale_view()
    return Line2D([], [], color=key, **style)


def _draw_band(axes: Axes, trace: Trace, colour: str) -> None:
    assert trace.band is not None
    low, high = trace.band
    if axes.get_yscale() == "log":  # A band that reaches 0 runs off the foot of the axes.
        high = np.where(high > 0, high, np.nan)
        foot = np.nanmin([np.nanmin(trace.y), *high, *low[low > 0]])
        low = np.where(low > 0, low, foot / 2)
    order = np.argsort(trace.x, kind="stable")
    bounds = trace.x[order], low[order], high[order]
    step: Any = "mid" if trace.series.style == "steps" else None
    axes.fill_between(*bounds, step=step, color=colour, alpha=0.3, linewidth=0.8, zorder=0.5)


def _darker(colour: str) -> str:
    """A fitted line must show on top of its own points."""
    return to_hex(tuple(0.55 * each for each in to_rgb(colour)))  # type: ignore[arg-type]


def _raised(label: str) -> str:
    """
    >>> _raised("(1 + k/c)^−β")
    '(1 + k/c)⁻ᵝ'
    """
    return re.sub(r"\^(−?[βγδ])", lambda power: power[1].translate(_POWERS), label)


def _colour_scale(axes: Axes, values: np.ndarray, label: str) -> ScalarMappable:
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    spread = LogNorm if low > 0 and high > 50 * low else Normalize
    scale = ScalarMappable(spread(low, high), _SHADES)
    bar = axes.figure.colorbar(scale, ax=axes, pad=0.03, fraction=0.2, aspect=25)
    bar.outline.set_visible(False)
    assert bar.solids is not None
    bar.solids.set(rasterized=False, edgecolor="face")
    bar.set_label(short(label), fontsize="small", **PLAIN)
    tick_plainly(bar.ax.yaxis, whole=bool(np.all(values % 1 == 0)))
    return scale
