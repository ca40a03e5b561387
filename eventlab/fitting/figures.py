"""The cost landscape of a fit."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from eventlab.report import Legend, Panel
from eventlab.simulations.axes import label_parameter, positions
from eventlab.simulations.tidy import in_words

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from eventlab.fitting.verdict import Candidate, ModelFit
    from eventlab.simulations.space import Axis

#: With more combinations of choices than this, they share one map.
_MOST_MAPS = 8
_DOT: dict[str, Any] = {"linestyle": "", "marker": "o", "markersize": 4, "markeredgewidth": 0}
#: The classes of candidates, in the order in which they are drawn.
_STYLES: dict[str, dict[str, Any]] = {
    "no cost": {"marker": "x", "color": "#999999", "markersize": 3, "markeredgewidth": 0.7},
    "worse": {"color": "#d4d4d4"},
    "S ≤ 5 × best": {"color": "#9ecae1"},
    "S ≤ 2 × best": {"color": "#0072b2"},
    "equally good": {"color": "#d55e00", "marker": "D"},
    "winner": {"color": "#111111", "marker": "*", "markersize": 10},
}

Classed = list[tuple["Candidate", str]]


def landscape_panels(fit: ModelFit, equally_good: Sequence[Candidate]) -> list[Panel]:
    """Maps over the first two numeric parameters, then the cost against each parameter."""
    axes = fit.space.axes
    good = [each.parameters for each in equally_good if each.model == fit.model]
    classed = [
        (each, _class(each, fit, good))
        for each in fit.candidates
        # An included candidate may have a choice that the search had not, and so no place.
        if all(axis.numeric or each.parameters[axis.name] in axis.values for axis in axes)
    ]
    numbers, panels = [axis for axis in axes if axis.numeric], []
    if len(numbers) > 1:
        maps: dict[str, Classed] = {}
        for each in classed:
            choices = {a.name: each[0].parameters[a.name] for a in axes if not a.numeric}
            maps.setdefault(in_words(choices), []).append(each)
        for chosen, members in (maps if len(maps) <= _MOST_MAPS else {"": classed}).items():
            name = " ".join(filter(None, [fit.model, chosen]))
            caption = "Each mark is a candidate that was tried, shaded by its mean cost."
            draw = partial(_draw_candidates, members, numbers[0], numbers[1])
            panels.append(Panel(f"landscape.{name}", f"Landscape of {name}", caption, draw))
    if any(each.cost is not None for each in fit.candidates):
        for axis in axes:
            title = f"Cost of {fit.model} against {axis.name}"
            caption = (
                "The other parameters vary too, so read the lower edge: where it is flat, the log "
                "says little about this one."
            )
            draw = partial(_draw_candidates, classed, axis, None)
            panels.append(Panel(f"profile.{fit.model}.{axis.name}", title, caption, draw))
    return panels


def _class(candidate: Candidate, fit: ModelFit, good: list[dict[str, Any]]) -> str:
    if candidate.cost is None:
        return "no cost"
    if candidate is fit.candidates[0]:
        return "winner"
    if candidate.parameters in good:
        return "equally good"
    best = fit.candidates[0].cost or 0
    return next((f"S ≤ {n} × best" for n in (2, 5) if candidate.cost <= n * best), "worse")


def _draw_candidates(classed: Classed, across: Axis, up: Axis | None, axes: Axes) -> Legend:
    """Candidates in the plane of two parameters or, without `up`, of one and the cost."""
    positive = all(each.cost != 0 for each, _ in classed)
    label_parameter(
        axes, across, up.name if up else "Mean cost S", up.log_scale if up else positive
    )
    legend = {}
    for kind, style in _STYLES.items():
        members = [each for each, its in classed if its == kind and (up or each.cost is not None)]
        if members:
            x = positions(across, (each.parameters for each in members))
            y: list[Any] = [each.parameters[up.name] if up else each.cost for each in members]
            (legend[kind],) = axes.plot(x, y, **_DOT | style)
    if up:  # Every map shows the whole space.
        axes.update_datalim([(across.values[end], up.values[end]) for end in (0, -1)])
        axes.autoscale_view()
    return dict(reversed(legend.items()))
