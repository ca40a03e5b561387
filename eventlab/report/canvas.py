"""Turning a panel into a figure, without pyplot and without a layout engine.

Automatic layout, minor ticks and mathtext would take most of a report's time, so a sheet has
fixed margins, and log axes get plain labels.
"""

import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path
from matplotlib.ticker import Formatter, Locator, MaxNLocator, NullLocator
from matplotlib.transforms import blended_transform_factory

from eventlab.report.pieces import Legend, Panel
from eventlab.report.tables import capital
from eventlab.text import printable

#: After Okabe and Ito (2008): apart for every common kind of colour blindness. Markers and dashes
#: tell the same series apart in grey.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "<")
DASHES = ("-", (0, (5, 1.5)), (0, (1.2, 1.2)), (0, (5, 1.5, 1.2, 1.5)))

#: For any text that a user may have written: a "$" is a dollar.
PLAIN: dict[str, Any] = {"parse_math": False, "usetex": False}

_SMALL = 8
_STYLE = {
    "font.size": 9,
    "xtick.labelsize": _SMALL,
    "ytick.labelsize": _SMALL,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "axes.linewidth": 0.7,
    "axes.titley": 1.0,  # Left free, it has every tick measured to find the title's place.
    "text.parse_math": False,
    "pdf.fonttype": 42,  # Slower than Type 3, which many journals refuse.
    "svg.fonttype": "none",
    "svg.hashsalt": "eventlab",
}
_NO_DATES = {
    "svg": {"Date": None, "Creator": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
}
#: In inches. The width is that of a journal's column.
_WIDTH, _RIGHT, _TOP, _HEIGHT, _LINE = 3.6, 0.16, 0.1, 2.2, 0.16
_SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def cycled(choices: Sequence[Any], index: int) -> Any:
    return choices[index % len(choices)]


def short(text: str, most: int = 44) -> str:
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
    figure = Figure()
    axes = figure.add_subplot()
    entries = panel.draw(axes)
    top = _TOP + (_LINE * _add_legend_above(axes, entries) if entries else 0)
    if panel.square:
        left, right, bottom, tall = 0.0, 0.0, 0.0, _WIDTH * 0.82
    else:
        x_ticks, y_ticks = _tick_labels(axes.xaxis), _tick_labels(axes.yaxis)
        y_label = 0.02 + _LINE * _lines(axes.get_ylabel())
        left = y_label + max(0.44, 0.16 + max(map(_points_wide, y_ticks)) / 72)
        x_label = 0.03 + _LINE * _lines(axes.get_xlabel())
        bottom = x_label + 0.1 + _LINE * max(map(_lines, x_ticks))
        right, tall = _RIGHT, _HEIGHT
        # Fixed places for the labels save measuring every tick's.
        inches = figure.dpi_scale_trans
        across = blended_transform_factory(axes.transAxes, inches)
        axes.xaxis.set_label_coords(0.5, x_label, across)
        axes.yaxis.set_label_coords(y_label, bottom + tall / 2, inches)
    height = bottom + tall + top
    figure.set_size_inches(_WIDTH, height)
    figure.subplots_adjust(left / _WIDTH, bottom / height, 1 - right / _WIDTH, 1 - top / height)
    return figure


def _tick_labels(axis: Axis) -> list[str]:
    return axis.get_major_formatter().format_ticks(list(axis.get_majorticklocs())) or [""]


def _lines(text: str) -> int:
    return 1 + text.count("\n")


def _points_wide(text: str) -> float:
    font = FontProperties(size=_SMALL)
    measure = text_to_path.get_text_width_height_descent
    return max(measure(line, font, ismath=False)[0] for line in text.split("\n"))


def _add_legend_above(axes: Axes, entries: Legend) -> int:
    """Set the legend in as few rows as fit across the sheet, and say how many."""
    widths = [27 + _points_wide(short(label)) for label in entries]
    for columns in range(len(entries), 0, -1):
        if sum(max(each) for each in np.array_split(widths, columns)) <= _WIDTH * 72:
            break
    rows = math.ceil(len(entries) / columns)
    _add_legend(
        axes,
        entries,
        loc="upper center",
        bbox_to_anchor=(0.5, 1),
        bbox_transform=axes.figure.transFigure,
        ncols=columns,
        fontsize=_SMALL,
        borderaxespad=0,
        borderpad=0.2,
        columnspacing=1,
        handlelength=1.9,
        handletextpad=0.45,
        labelspacing=0.35,
    )
    return rows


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
    for axis, label, room in ((axes.xaxis, x_label, 44), (axes.yaxis, y_label, 33)):
        text = capital(short(label, 3 * room))
        even = len(text) // math.ceil(len(text) / room or 1) + 6
        axis.set_label_text(textwrap.fill(text, min(room, even)), **PLAIN)
        tick_plainly(axis)


def tick_plainly(axis: Axis, whole: bool = False) -> None:
    """A few round ticks; on a linear axis of `whole` numbers, none between them."""
    if axis.get_scale() == "log":
        axis.set_major_locator(LogTicks())
        axis.set_minor_locator(NullLocator())
        axis.set_major_formatter(LogLabels())
    else:
        axis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10], integer=whole))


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
        for steps in ((1,), (1, 3), (1, 2, 5), (1, 2, 3, 4, 6)):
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
