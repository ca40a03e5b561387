"""Axes whose places have names: dates, labelled ticks, and a grid of shaded cells."""

import numpy as np
from matplotlib import colormaps, dates
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize

from eventlab.report.canvas import PLAIN, short
from eventlab.report.points import Trace

#: The most names that fit side by side under an axis.
_UPRIGHT = 7


def tick_dates(axes: Axes) -> None:
    """Make a calendar of an x axis that counts days from 1970."""
    locator = dates.AutoDateLocator(minticks=3, maxticks=7)
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))


def tick_names(axes: Axes, traces: list[Trace]) -> None:
    names: dict[float, str] = {}
    for trace in traces:
        if trace.names is not None:
            names |= dict(zip(trace.x.tolist(), map(str, trace.names), strict=True))
    texts = [short(name, 12) for name in names.values()]
    if len(texts) > _UPRIGHT:
        texts = [text.replace(" ", "\n") for text in texts]
    axes.set_xticks(list(names), texts, **PLAIN)
    if axes.get_yscale() == "linear":  # Named places are compared by their heights.
        axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))


def draw_grid(axes: Axes, trace: Trace) -> None:
    """Each value in its cell. With a null's band, the shade tells how far outside it lies."""
    assert trace.names is not None
    places = [str(name).rpartition(" ")[::2] for name in trace.names]
    rows, columns = (list(dict.fromkeys(each)) for each in zip(*places, strict=True))
    values = np.nan_to_num(trace.y)
    texts = [_brief(value) for value in values]
    if trace.band is None:
        most = max(values.max(), 2)
        scale = LogNorm(min(values[values > 0].min(initial=most), most / 2), most)
        shades = colormaps["Blues"](0.1 + 0.8 * scale(np.maximum(values, 1e-300)).filled(0))
    else:
        # Half a count keeps the ratio finite where the log or the null has none.
        middle, outside = trace.band.mean(axis=0), np.prod(values - trace.band, axis=0) > 0
        excess = np.where(outside, np.log((values + 0.5) / (middle + 0.5)), 0)
        reach = 1.2 * max(np.abs(excess).max(), np.log(2))
        shades = colormaps["RdBu_r"](Normalize(-reach, reach)(excess))
        texts = [f"{text}\n({_brief(each)})" for text, each in zip(texts, middle, strict=True)]
    cells = np.ones((len(rows), len(columns), 4))
    for (row, column), shade, text in zip(places, shades, texts, strict=True):
        y, x = rows.index(row), columns.index(column)
        cells[y, x], ink = shade, "white" if shade[:3].mean() < 0.5 else "black"
        axes.text(x, y, text, ha="center", va="center", fontsize=6.5, color=ink)
    across, down = np.arange(len(columns)), np.arange(len(rows))
    axes.pcolormesh(across, down, cells, edgecolors="white", linewidth=1)
    axes.set_xticks(across, [short(each, 12) for each in columns], **PLAIN)
    axes.set_yticks(down, [short(each, 12) for each in rows], **PLAIN)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def _brief(value: float) -> str:
    """
    >>> [_brief(each) for each in (0, 12.5, 2595, 278779, 999999, 4e18)]
    ['0', '12.5', '2.6k', '279k', '1M', '4e+18']
    """
    rounded = float(f"{value:.3g}")
    for power, suffix in enumerate(("", "k", "M", "G", "T")):
        if abs(rounded) < 1000 ** (power + 1):
            return f"{rounded / 1000**power:.3g}{suffix}"
    return f"{rounded:.2g}"
