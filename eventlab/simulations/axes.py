"""A model's parameter as the x axis of a figure."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from eventlab.simulations.space import Axis
from eventlab.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def positions(axis: Axis, parameters: Iterable[Mapping[str, Any]]) -> list[float]:
    values = (each[axis.name] for each in parameters)
    return list(values if axis.numeric else map(axis.values.index, values))


def label_parameter(axes: Axes, across: Axis, y_label: str, log_y: bool) -> None:
    from eventlab.report.canvas import PLAIN, label_axes

    scales = ("log" if each else "linear" for each in (across.log_scale, log_y))
    label_axes(axes, across.name, y_label, *scales)
    if not across.numeric:
        axes.set_xticks(range(len(across.values)), list(map(printable, across.values)), **PLAIN)
        axes.set_xlim(-0.5, len(across.values) - 0.5)
