"""Turning a panel into a figure, without pyplot and without a layout engine.

Automatic layout, minor ticks and mathtext would take most of a report's time, so a sheet has
fixed margins, and log axes get plain labels.
"""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import Formatter, Locator, MaxNLocator, NullLocator

from eventlab.report.document import Legend, Panel
from eventlab.text import printable

#: After Okabe and Ito (2008): apart for every common kind of colour blindness. Markers and dashes
#: tell the same series apart in grey.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<")
DASHES = ("-", (0, (5, 1.5)), (0, (1.2, 1.2)), (0, (5, 1.5, 1.2, 1.5)))

#: For any text that a user may have written: a "$" is a dollar.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}

_FONT_SIZE = 9
_STYLE = {
    "font.size": _FONT_SIZE,
    "xtick.labelsize": 8,
    "ytick.labelsize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.7,
    "axes.titley": 1.0,  # Left free, it has every tick measured to find the title's place.
    "text.parse_math": False,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "eventlab",
}
_NO_DATES = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
}
#: In inches. The width is that of a journal's column.
_WIDTH, _LEFT, _RIGHT, _BOTTOM, _TOP, _HEIGHT, _LEGEND_ROW = 3.6, 0.64, 0.14, 0.46, 0.1, 2.1, 0.17
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def cycled(choices: Sequence[Any], index: int) -> Any:
    return choices[index % len(choices)]


def short(text: str, most: int = 46) -> str:
    """`text` without its middle, if it is too long for a legend.

    >>> short("calls-of-the-first-year.csv", 15)
    'calls-o…ear.csv'
    """
    text, half = printable(text), (most - 1) // 2
    return text if len(text) <= most else f"{text[:half]}…{text[-half:]}"


def plot_panel(panel: Panel, axes: Axes | None) -> Axes:
    if axes is None:
        from matplotlib import pyplot

        axes = pyplot.figure(layout="constrained").add_subplot()
    if entries := panel.draw(axes):
        _add_legend(axes, entries, fontsize="small")
    return axes


@contextmanager
def house_style() -> Iterator[None]:
    """Draw the same bytes whatever the user's matplotlib settings are, and leave those alone."""
    defaults = {key: each for key, each in mpl.rcParamsDefault.items() if key != "backend"}
    with mpl.rc_context(defaults | _STYLE), warnings.catch_warnings():  # type: ignore[arg-type]
        # A page leaves the letters to the browser, which has more of them than matplotlib.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def sheet(panel: Panel) -> Figure:
    """The panel on a figure of its own, with its legend above. Call it in the `house_style`."""
    left, right, bottom = (0.04, 0.04, 0.04) if panel.square else (_LEFT, _RIGHT, _BOTTOM)
    height = bottom + (_WIDTH * 0.82 if panel.square else _HEIGHT) + _TOP
    figure = Figure(figsize=(_WIDTH, height))
    axes = figure.add_subplot()
    if not panel.square:
        # Fixed places for the labels save measuring every tick's.
        axes.xaxis.set_label_coords(0.5, -0.125)
        axes.yaxis.set_label_coords(-0.5 / (_WIDTH - left - right), 0.5)
    above = _TOP
    if entries := panel.draw(axes):
        font = FontProperties(size=8)
        widest = max(
            text_to_path.get_text_width_height_descent(short(label), font, False)[0]
            for label in entries
        )
        columns = min(max(int((_WIDTH - 0.2) * 72 // (widest + 30)), 1), len(entries))
        rows = math.ceil(len(entries) / columns)
        above += rows * _LEGEND_ROW
        place = {"loc": "upper center", "bbox_to_anchor": figure.bbox, "borderaxespad": 0}
        spacing = {"columnspacing": 1, "handletextpad": 0.5, "labelspacing": 0.4}
        _add_legend(
            axes, entries, ncols=math.ceil(len(entries) / rows), prop=font, **place, **spacing
        )
    height += above - _TOP
    figure.set_figheight(height)
    figure.subplots_adjust(left / _WIDTH, bottom / height, 1 - right / _WIDTH, 1 - above / height)
    return figure


def encode(figure: Figure, kind: str) -> bytes:
    """The figure as "svg", "pdf" or "png"."""
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=300, metadata=_NO_DATES.get(kind))
    return content.getvalue()


def _add_legend(axes: Axes, entries: Legend, **options: Any) -> None:
    # The texts are set afterwards, since matplotlib gives a leading "_" a meaning.
    legend = axes.legend(list(entries.values()), ["-"] * len(entries), frameon=False, **options)
    for text, label in zip(legend.get_texts(), entries, strict=True):
        text.set(text=short(label), **PLAIN)


def label_axes(
    axes: Axes, x_label: str, y_label: str, x_scale: str = "linear", y_scale: str = "linear"
) -> None:
    """Name both axes, and give them ticks that are quick to draw. Call it before drawing."""
    axes.set_xscale(x_scale)
    axes.set_yscale(y_scale)
    for axis, label in ((axes.xaxis, x_label), (axes.yaxis, y_label)):
        axis.set_label_text(printable(label), **PLAIN)
        tick_plainly(axis)


def tick_plainly(axis: Axis) -> None:
    if axis.get_scale() == "log":
        axis.set_major_locator(LogTicks())
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(LogLabels())
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


class LogTicks(Locator):
    """Three to seven round numbers on a log axis, where its range allows."""

    def __call__(self) -> list[float]:
        assert self.axis is not None
        return self.tick_values(*sorted(self.axis.get_view_interval()))

    def tick_values(self, vmin: float, vmax: float) -> list[float]:
        """
        >>> LogTicks().tick_values(0.8, 30), LogTicks().tick_values(1, 1e8)
        ([1.0, 3.0, 10.0, 30.0], [1.0, 100.0, 10000.0, 1000000.0, 100000000.0])
        """
        powers = range(math.floor(math.log10(vmin)), math.ceil(math.log10(vmax)) + 1)
        stride = math.ceil((math.log10(vmax) - math.log10(vmin)) / 6.5) or 1
        for steps in ((1,), (1, 3), (1, 2, 5)):
            ticks = [
                float(f"{n}e{power}") for power in powers if power % stride == 0 for n in steps
            ]
            if len(ticks := [each for each in ticks if vmin <= each <= vmax]) >= 3:
                return ticks
        even = MaxNLocator(4, steps=[1, 2, 5, 10]).tick_values(vmin, vmax)
        return [each for each in even if vmin <= each <= vmax]

    def nonsingular(self, v0: float, v1: float) -> tuple[float, float]:
        low, high = sorted((v0, v1))
        if not 0 < low <= high < math.inf:
            return 1.0, 10.0
        return (low / 2, high * 2) if math.isclose(low, high) else (low, high)


class LogLabels(Formatter):
    """
    >>> LogLabels().format_ticks([0.3, 1, 3]), LogLabels().format_ticks([1, 100, 3e4])
    (['0.3', '1', '3'], ['10⁰', '10²', '3×10⁴'])
    """

    def __call__(self, x: float, pos: int | None = None) -> str:
        return f"{x:g}"

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        if all(0.001 <= each <= 5000 for each in values):
            return [self(each) for each in values]
        parts = (f"{each:e}".split("e") for each in values)
        return [
            f"{float(factor):g}×".removeprefix("1×")
            + "10"
            + str(int(power)).translate(_SUPERSCRIPT)
            for factor, power in parts
        ]
