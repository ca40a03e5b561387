"""The radar plot of Ubaldi et al. (2021), Fig. 4, and the bars of a cost's terms."""

import textwrap
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from eventlab.report.pieces import Legend, Panel
from eventlab.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from eventlab.results.measurement import Estimate

_SYMBOLS = {
    "strengthening.paper_exponent": "β",
    "degree_growth.exponent": "q",
    "growth.edge_exponent": "γ",
    "clustering.average": "c",
    "clustering": "c",
    "old_open": "OO",
    "old_closed": "OC",
    "new_open": "NO",
    "new_closed": "NC",
}


def symbol(term: str) -> str:
    """The paper's symbol for an estimate, or else its name.

    >>> symbol("growth.edge_exponent"), symbol("closure.old_open"), symbol("taylor.exponent")
    ('γ', 'OO', 'taylor.exponent')
    """
    return _SYMBOLS.get(term) or _SYMBOLS.get(term.partition(".")[2], term)


def radar_panels(
    sides: Mapping[str, Mapping[str, Estimate]], terms: Sequence[str], name: str = "radar"
) -> list[Panel]:
    """The radar plot over those `terms` that every side has, if there are at least three.

    The first side is the reference, and its errors are drawn.
    """
    terms = [
        term
        for term in terms
        if all(term in each and each[term].value is not None for each in sides.values())
    ]
    if len(terms) < 3:
        return []
    values = np.array([[each[term].value for term in terms] for each in sides.values()], float)
    errors = np.array([next(iter(sides.values()))[term].error or 0 for term in terms])
    caption = (
        "Each spoke is one term of the cost. It runs from 0 at the centre to the number at its "
        "tip, so logs that agree have the same outline. Thick bars are the reference's errors."
    )
    if (values < 0).any():
        caption += " A spoke with negative values gives both of its ends."

    def draw(axes: Axes) -> Legend:
        return _draw_radar(axes, list(sides), terms, values, errors)

    return [Panel(name, "The terms on a radar", caption, draw, square=True)]


def _draw_radar(
    axes: Axes, logs: list[str], terms: list[str], values: np.ndarray, errors: np.ndarray
) -> Legend:
    from eventlab.report.canvas import COLOURS, DASHES, MARKERS, PLAIN, cycled

    reach = np.vstack([values, values[0] + errors])
    tip = np.array([_round_up(each) for each in reach.max(axis=0)])
    centre = np.array([-_round_up(-each * 1.2) for each in values.min(axis=0)])
    tip[tip == centre] = 1
    angle = 2 * np.pi * np.arange(len(terms)) / len(terms)
    spokes = np.column_stack([np.sin(angle), np.cos(angle)])

    def outline(radius: np.ndarray) -> np.ndarray:
        return np.resize(spokes * radius[:, None], (len(terms) + 1, 2)).T

    def radius(value: np.ndarray) -> np.ndarray:
        return np.maximum(value - centre, 0) / (tip - centre)

    for ring in (0.25, 0.5, 0.75, 1):
        axes.plot(*outline(np.full(len(terms), ring)), color="#cccccc", linewidth=0.6)
    bars = zip(radius(values[0] - errors), radius(values[0] + errors), strict=True)
    for term, (x, y), low, high, bar in zip(terms, spokes, centre, tip, bars, strict=True):
        axes.plot([0, x], [0, y], color="#cccccc", linewidth=0.6)
        axes.plot(x * np.array(bar), y * np.array(bar), color=COLOURS[0], linewidth=5, alpha=0.4,
                  solid_capstyle="butt")  # fmt: skip
        scale = f"{low:g} to {high:g}" if low else f"{high:g}"
        axes.text(
            1.07 * x,
            1.07 * y,
            "\n".join([*_label_lines(term), scale]),
            ha="center" if abs(x) < 0.2 else "left" if x > 0 else "right",
            va="center" if abs(y) < 0.5 else "bottom" if y > 0 else "top",
            multialignment="center",
            fontsize=8,
            **PLAIN,
        )
    legend = {}
    for side, (log, row) in enumerate(zip(logs, values, strict=True)):
        colour, corners = cycled(COLOURS, side), outline(radius(row))
        axes.fill(*corners, color=colour, alpha=0.1, linewidth=0)
        style = {"marker": cycled(MARKERS, side), "linestyle": cycled(DASHES, side)}
        (legend[log],) = axes.plot(*corners, color=colour, linewidth=1.4, markersize=3.5, **style)
    room = 1.4 if all(len(symbol(term)) < 3 for term in terms) else 2.0
    axes.set(xlim=(-room, room), ylim=(-0.97 * room, 0.97 * room), aspect="equal")
    axes.set_axis_off()
    return legend


def _label_lines(term: str, width: int = 13) -> list[str]:
    words = printable(symbol(term)).replace(".", " ").replace("_", " ")
    return textwrap.wrap(words, width)


def _round_up(value: float) -> float:
    """
    >>> [_round_up(each) for each in (0.0943, 0.46, 1.97, -3)]
    [0.1, 0.5, 2.0, 0.0]
    """
    if value <= 0:
        return 0.0
    power = int(np.floor(np.log10(value)))
    steps = (float(f"{step}e{power}") for step in (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8, 10))
    return next(each for each in steps if each >= value)


def cost_panels(costs: Mapping[str, Mapping[str, float]], name: str = "cost") -> list[Panel]:
    """Each side's terms of the cost as bars, in the colours that follow the reference's."""
    terms = list(dict.fromkeys(term for each in costs.values() for term in each))

    def draw(axes: Axes) -> Legend:
        from eventlab.report.canvas import COLOURS, PLAIN, cycled, label_axes

        label_axes(axes, "cost |o − õ| / σ", "term")
        width, legend = 0.8 / len(costs), {}
        for side, (log, each) in enumerate(costs.items()):
            places = [terms.index(term) - 0.4 + (side + 0.5) * width for term in each]
            if places:
                bars = axes.barh(
                    places, list(each.values()), width, color=cycled(COLOURS, side + 1)
                )
                legend[f"{log}: S = {sum(each.values()):,.1f}"] = bars
        labels = ["\n".join(_label_lines(term, 20)) for term in terms]
        axes.set_yticks(range(len(terms)), labels, **PLAIN)
        axes.set(xlim=(0, max(axes.get_xlim()[1], 1)), ylim=(len(terms) - 0.4, -0.6))
        return legend

    caption = (
        "A bar is the gap in one term, counted in errors of the reference; the cost S is their "
        "sum. The longest bar is what disagrees most."
    )
    return [Panel(name, "The cost, term by term", caption, draw)] if terms else []
