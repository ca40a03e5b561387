"""What a sweep says about itself: its table and its figures."""

from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

import numpy as np

from eventlab.report import Block, Document, Legend, Panel, Section, Table, document, summary
from eventlab.report.tables import meaning, shown
from eventlab.results.measurement import Estimate
from eventlab.simulations.axes import label_parameter, positions
from eventlab.simulations.space import Axis
from eventlab.simulations.tidy import columns, in_words
from eventlab.sweeps.result import Mean, Sweep

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The settings that a terminal shows.
_SHOWN = 60


def _table(sweep: Sweep, most: int | None = None) -> Table:
    width, names = len(sweep.estimates), [axis.name for axis in sweep.space.axes]
    starts = range(0, len(sweep.means), width)
    rows = [
        [
            ", ".join(map(str, sweep.means[start].parameters.values())),
            *(
                shown(Estimate(each.mean, each.deviation))
                for each in sweep.means[start : start + width]
            ),
        ]
        for start in starts[:most]
    ]
    caption = "Mean ± standard deviation over replicas"
    if len(rows) < len(starts):
        caption += f" ({len(rows)} of {len(starts):,} settings; --json and --report have all)"
    return Table([", ".join(names), *sweep.estimates], rows, "l" + "r" * width, f"{caption}:")


@summary.register
def _summary(sweep: Sweep) -> list[Block]:
    return [_table(sweep, _SHOWN), *sweep.findings()]


@document.register
def _document(sweep: Sweep) -> Document:
    figures = Section("Figures", panels=_panels(sweep.space.axes, sweep.means))
    settings = [[name, in_words(given) or "–"] for name, given in sweep.settings.items()]
    method = (
        f"Made with eventlab {sweep.version} and seed {sweep.seed}. The table of runs gives "
        "each run's own seed, with which `eventlab generate` repeats it."
    )
    return Document(
        f"A sweep of {sweep.title}",
        sweep.findings(),
        [figures, Section("Means", [_table(sweep)])],
        [method, Table([], settings, "ll", "Settings:")],
        curves={"runs": columns(sweep.rows()), "means": columns(sweep.mean_rows())},
    )


def _panels(varied: Sequence[Axis], means: Iterable[Mean]) -> list[Panel]:
    """Each estimate against the first parameter, with a line for each setting of the others."""
    first, *others = varied
    lines: dict[str, dict[str, list[Mean]]] = {}
    for mean in means:
        if mean.mean is not None:
            label = in_words({axis.name: mean.parameters[axis.name] for axis in others})
            lines.setdefault(mean.estimate, {}).setdefault(label, []).append(mean)
    caption = "Points are means over replicas, and bars their standard deviation."
    return [
        Panel(name, meaning(name) or name, caption, partial(_draw_means, first, name, each))
        for name, each in lines.items()
    ]


def _draw_means(across: Axis, name: str, lines: Mapping[str, list[Mean]], axes: Axes) -> Legend:
    from eventlab.report.canvas import COLOURS, MARKERS, cycled

    label_parameter(axes, across, name, log_y=False)
    legend = {}
    for index, (label, means) in enumerate(lines.items()):
        x = np.array(positions(across, (each.parameters for each in means)))
        order = np.argsort(x)
        y, bars = np.array([(each.mean, each.deviation or 0) for each in means], float)[order].T
        style = {
            "color": cycled(COLOURS, index),
            "marker": cycled(MARKERS, index),
            "markersize": 3.5,
        }
        style |= {"linestyle": "-" if across.numeric else "", "linewidth": 1.2}
        legend[label] = axes.errorbar(x[order], y, bars, **style).lines[0]
    # A longer legend would cover the figure; the table has every value.
    return legend if 1 < len(legend) <= 2 * len(MARKERS) else {}
