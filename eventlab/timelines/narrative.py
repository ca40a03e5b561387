"""What a timeline says about itself: its sentences, its tables and its figures."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np

from eventlab.events.periods import wall_times
from eventlab.observables.closure import KINDS
from eventlab.report import Block, Document, Legend, Panel, Section, Table, document, summary
from eventlab.report.methods import flatten
from eventlab.report.tables import listed
from eventlab.report.traces import curve_panels
from eventlab.results.claim import LEVEL
from eventlab.results.measurement import Figure, Measurement, Series
from eventlab.text import counted, number, percent
from eventlab.timelines.result import Timeline

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The periods that a terminal shows, and those that a page does.
_SHOWN, _LISTED = 20, 500
_HEADS = {
    "events": "events", "active_nodes": "active", "new_nodes": "new nodes",
    "new_edges": "new edges", "mean_degree": "degree", "clustering": "clustering",
    "assortativity": "r",
}  # fmt: skip
_QUANTITIES = {
    "events": "the number of events in a period",
    "new_edge_share": "the share of events that make a new edge",
    "new_nodes_per_event": "the number of new nodes per event",
} | {kind: f"the share of {kind.replace('_', ', ')} events" for kind in KINDS}
_CLOSED = "An edge is closed if its ends already had a common neighbour, from any earlier period."
#: For each figure: its title, its columns, its y axis, and how to read it.
_FIGURES = {
    "events": ("Events", ["events"], "events per {}", "The first and last periods may be partial."),
    "nodes": (
        "Active and new nodes",
        ["active_nodes", "new_nodes"],
        "nodes per {}",
        "A node is active if it is at either end of an event, and new if it never was before.",
    ),
    "new_edges": ("New edges", ["new_edges"], "new edges per {}", "Pairs that never met before."),
    "new_edge_share": (
        "The share of events that make a new edge",
        ["new_edge_share"],
        "share that make a new edge",
        "It falls as a network matures. A period with few events gives a noisy share.",
    ),
    "closure.old": ("Events on old edges", ["old_open", "old_closed"], "share of events", _CLOSED),
    "closure.new": ("Events on new edges", ["new_open", "new_closed"], "share of events", _CLOSED),
    "mean_degree": ("Mean degree", ["mean_degree"], "mean degree", ""),
    "clustering": ("Clustering", ["clustering"], "average clustering", ""),
    "assortativity": ("Assortativity", ["assortativity"], "assortativity r", ""),
}
_OF_THE_GRAPH = "Of the graph of all events up to the period's end."
_METHOD = (
    "A jump is the gap between two straight lines, one fitted to each side of the moment; a side "
    "is at most a fourteenth of the log. Divided by the scatter about those lines, it is ranked "
    "among the same at up to 400 other moments, which gives p. The adjusted p ranks it among the "
    "sharpest jump of any quantity at each. A slow change is a trend, and this does not test it."
)


@summary.register
def _summary(timeline: Timeline) -> list[Block]:
    return [_periods(timeline, _SHOWN), *_findings(timeline)]


@document.register
def _document(timeline: Timeline) -> Document:
    sections = [
        Section("Figures", panels=_panels(timeline)),
        Section("Periods", [_periods(timeline, _LISTED)]),
    ]
    history = (
        f"Made with eventlab {timeline.version}. History is kept: a node or an edge is new only if "
        "no earlier event of the log has it."
    )
    method: list[Block] = [history, *[_METHOD] * bool(timeline.change)]
    starts = {"start": timeline.written(timeline.columns["start"])}
    return Document(
        f"Timeline of {timeline.name}",
        _findings(timeline),
        sections,
        [*method, Table([], list(flatten(timeline.input)), "ll", "What was read:")],
        curves={"periods": timeline.columns | starts},
    )


def _names(timeline: Timeline, moments: np.ndarray) -> list[str]:
    """Moments for people: in the log's zone, and without the parts that are 0 in all."""
    if moments.dtype.kind != "M":
        return [
            f"{each:.15g}" if isinstance(each, float) else str(each) for each in moments.tolist()
        ]
    local = wall_times(moments, timeline.clock)
    units = ("D", "m", "s", "ms", "us", "ns")
    short = next(each for unit in units if ((each := local.astype(f"M8[{unit}]")) == local).all())
    return [text.replace("T", " ") for text in short.astype(str).tolist()]


def _periods(timeline: Timeline, most: int) -> Table:
    count, columns = len(timeline), timeline.columns
    shown = np.arange(count) if count <= most else np.r_[: most // 2, count - most // 2 : count]
    cells = [_names(timeline, columns["start"][shown])]
    cells += [[number(each) for each in columns[name][shown].tolist()] for name in _HEADS]
    rows = [list(row) for row in zip(*cells, strict=True)]
    caption = f"{counted(count, 'period')} of {timeline.every}"
    if timeline.clock.on_calendar and (timeline.clock.zone or timeline.clock.kind == "epoch"):
        caption += f", in {timeline.clock.zone or 'UTC'}"
    if count > most:
        rows.insert(most // 2, ["…", *[""] * len(_HEADS)])
        caption += " (--json and --out have all)"
    return Table(["start", *_HEADS.values()], rows, "l" + "r" * len(_HEADS), f"{caption}:")


def _findings(timeline: Timeline) -> list[Block]:
    columns, clock = timeline.columns, timeline.clock
    events, new = columns["events"], columns["new_edges"]
    blocks: list[Block] = []
    if np.ptp(events) and clock.kind != "order":
        [busiest] = _names(timeline, columns["start"][[events.argmax()]])
        said = f"The busiest period starts at {busiest}, and has {counted(events.max(), 'event')}"
        empty = int((events == 0).sum())
        blocks.append(said + (f"; {empty:,} of {len(events):,} have none." if empty else "."))
    if (cut := np.searchsorted(events.cumsum(), events.sum() / 2) + 1) < len(events):
        [middle] = _names(timeline, columns["start"][[cut]])
        before, after = (
            percent(new[part].sum() / events[part].sum()) for part in np.s_[:cut, cut:]
        )
        blocks.append(
            f"Before {middle}, {before} of events make a new edge, and from then on {after}."
        )
    if timeline.at is not None:
        blocks += _changes(timeline, _names(timeline, timeline.at)[0])
    if clock.kind == "order":
        blocks.append("Note: This log has no clock, so time counts events.")
    if timeline.input.get("dropped", {}).get("out_of_period"):
        blocks.append(
            "Note: Events outside --since and --until were dropped. What came before --since is "
            "forgotten, so its nodes and edges count as new again."
        )
    return [*blocks, *(f"Warning: {each}" for each in timeline.input.get("warnings", []))]


def _changes(timeline: Timeline, moment: str) -> list[Block]:
    changes = timeline.change
    rows = [
        [name, *map(number, (each.before, each.after, each.jump))]
        + ["–" if p is None else f"{p:.2g}" for p in (each.p, each.adjusted_p)]
        for name, each in changes.items()
    ]
    header = ["quantity", "before", "after", "jump", "p", "adjusted p"]
    table = Table(header, rows, "lrrrrr", f"The trends on the two sides of {moment}:")
    tested = {name: each for name, each in changes.items() if each.adjusted_p is not None}
    if not tested:
        reason = next(iter(changes.values())).reason
        return [f"This log cannot say whether something changed at {moment}: the test {reason}."]
    jumps = [
        f"{_QUANTITIES[name]} {'rose' if (each.jump or 0) > 0 else 'fell'}"
        for name, each in tested.items()
        if (each.adjusted_p or 1) <= LEVEL
    ]
    verdict = f"Nothing jumps at {moment} more sharply than things do at other moments of this log."
    if jumps:
        verdict = (
            f"Something changed at {moment}: {listed(jumps)}, more sharply than at 95% of other "
            "moments. The test does not say why."
        )
    untested = [
        f"The test of {name} {each.reason}." for name, each in changes.items() if each.reason
    ]
    return [table, verdict, *untested]


def _panels(timeline: Timeline) -> list[Panel]:
    clock, columns, at = timeline.clock, timeline.columns, timeline.at
    x_label = "intrinsic time t (events)" if clock.kind == "order" else "time"
    x_label += f" ({clock.unit})" if clock.unit else ""
    if clock.on_calendar:
        columns = columns | {"start": wall_times(columns["start"], clock)}
        x_label = f"date ({clock.zone})" if clock.zone else "date"
        if at is not None:
            at = (wall_times(at, clock) - np.datetime64(0, "us")) / np.timedelta64(1, "D")
    elif clock.seconds and (days := _in_days(clock.seconds, columns["start"])):
        columns, x_label = columns | {"start": columns["start"] * days}, "days from time 0"
        at = None if at is None else at * days
    figures = [
        Figure(
            name,
            title,
            "periods",
            "start",
            tuple(
                Series(y, y.replace("_", " ") * (len(drawn) > 1), _style(columns[y])) for y in drawn
            ),
            x_label,
            y_label.format(timeline.every.removeprefix("1 ")),
            caption or _OF_THE_GRAPH,
            "linear",
            "linear",
        )
        for name, (title, drawn, y_label, caption) in _FIGURES.items()
    ]
    panels = curve_panels({"": Measurement({}, {"periods": columns}, figures=figures)})
    if at is None:
        return panels
    return [
        replace(
            each,
            draw=partial(_draw_marked, each.draw, float(at[0])),
            caption=f"{each.caption} The upright line is the moment that was tested.",
        )
        for each in panels
    ]


def _style(values: np.ndarray) -> Literal["points", "line"]:
    """A line would hide a period that lies between two with no value."""
    known = np.isfinite(values)
    return "points" if (known[1:-1] & ~known[:-2] & ~known[2:]).any() else "line"


def _in_days(seconds: float, starts: np.ndarray) -> float | None:
    """The days in a tick, if ticks are shorter and the log lasts for some."""
    days = seconds / 86400
    return days if days < 1 and np.ptp(starts) * days >= 2 else None


def _draw_marked(draw: Callable[[Axes], Legend | None], x: float, axes: Axes) -> Legend | None:
    legend = draw(axes)
    axes.axvline(x, color="#333333", linewidth=0.8, linestyle=":")
    return legend
