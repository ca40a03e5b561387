"""The figures of an explanation: the ratios, the gains, and each effect's shape."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from eventlab.explaining.result import ChoiceTable, Coefficient
from eventlab.explaining.sentences import TITLES
from eventlab.report import Legend, Panel

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ODDS = "times as likely to be chosen"


def panels(kind: str, table: ChoiceTable) -> list[Panel]:
    title, ranked, found = TITLES[kind], table.ranked(), []
    if judged := [each for each in ranked if each[1].gain is not None]:
        caption = (
            "The bits per choice that the last 30% of the log loses when the effect is left out, "
            "with both models fitted on the first 70%. Effects that overlap share the credit, so "
            "each gets little."
        )
        draw = partial(_draw_gains, judged)
        found.append(Panel(f"{kind}.gains", f"{title}: what each effect adds", caption, draw))
    if ranked:
        caption = (
            "The ratio for the change that the table names, with its 95% interval. An open point "
            "is not clearly different from 1."
        )
        draw = partial(_draw_ratios, ranked)
        found.append(Panel(f"{kind}.ratios", f"{title}: the size of each effect", caption, draw))
    caption = (
        "Points are fitted freely, against the most chosen range, with the other effects held "
        "fixed. Bars span two errors each way."
    )
    return found + [
        Panel(
            f"{kind}.{name}", f"{title}: the shape of {name}", caption, partial(_draw_shape, each)
        )
        for name, each in ranked
        if each.shape
    ]


def _name_rows(axes: Axes, effects: list[tuple[str, Coefficient]]) -> None:
    from eventlab.report.canvas import PLAIN, short

    axes.set_yticks(range(len(effects)), [short(name, 20) for name, _ in effects], **PLAIN)
    axes.set_ylim(len(effects) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)


def _draw_gains(effects: list[tuple[str, Coefficient]], axes: Axes) -> None:
    from eventlab.report.canvas import COLOURS, label_axes

    label_axes(axes, "gain, in bits per choice", "")
    axes.barh(range(len(effects)), [each.gain or 0 for _, each in effects], 0.6, color=COLOURS[0])
    axes.axvline(0, color="#333333", linewidth=0.7)
    _name_rows(axes, effects)


def _draw_ratios(effects: list[tuple[str, Coefficient]], axes: Axes) -> None:
    from eventlab.report.canvas import COLOURS, label_axes

    label_axes(axes, _ODDS, "", "log")
    axes.axvline(1, color="#888888", linewidth=0.7)
    for row, (_, each) in enumerate(effects):
        ends = np.clip([each.ratio(each.low), each.ratio(each.high)], 1e-9, 1e9)
        axes.plot(ends, [row, row], color=COLOURS[0], linewidth=1.2)
        face = COLOURS[0] if each.clear else "white"
        axes.plot(each.ratio(), row, "o", color=COLOURS[0], markerfacecolor=face, markersize=4)
    _name_rows(axes, effects)


def shape_columns(each: Coefficient) -> dict[str, Any]:
    """The shape, with its x in the figure's units, and the fitted line through its centre."""
    assert each.shape
    x, chosen = np.array(each.shape["x"]), each.shape["chosen"]
    sign = {"linear": 0, "log": 1, "-log": -1}[each.wording["scale"]]
    line = each.value * x
    line += np.average(each.shape["value"] - line, weights=chosen)
    return {"at": np.exp(sign * x) if sign else x, **each.shape, "line": line}


def _draw_shape(each: Coefficient, axes: Axes) -> Legend:
    from eventlab.report.canvas import COLOURS, label_axes

    shape = shape_columns(each)
    label_axes(axes, each.wording["axis"], _ODDS, each.wording["scale"].lstrip("-"), "log")
    value, error = np.array(shape["value"]), 2 * np.minimum(shape["error"], 5)
    bars = np.exp(value) * np.abs(np.expm1([-error, error]))
    (line,) = axes.plot(shape["at"], np.exp(shape["line"]), color=COLOURS[1], linewidth=1.2)
    points = axes.errorbar(
        shape["at"], np.exp(value), bars, fmt="o", color=COLOURS[0], markersize=3.5, linewidth=1
    )
    return {"free form": points.lines[0], "fitted line": line}
