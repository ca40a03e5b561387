"""Events by date, by hour of the day and by weekday, in the log's own zone."""

from collections.abc import Iterator

import numpy as np

from eventlab.events.periods import cut_into_periods, usual_period, wall_times
from eventlab.network import Network
from eventlab.network.ticks import grid_of, ticks_of
from eventlab.results.measurement import Columns, Figure, Series
from eventlab.runtime.progress import spans

WEEKDAYS = ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun")
#: Every zone's hours begin at one of UTC's quarters, so events are first counted by those.
_QUARTER, _HOUR, _DAY = 900, 3600, 86400


def rhythms(network: Network) -> Iterator[tuple[Figure, Columns]]:
    """The curves that this log's clock is fine enough for. None without a calendar."""
    clock, ticks = network.log.clock, network.derive(ticks_of)
    if not clock.on_calendar:
        return
    periods = cut_into_periods(ticks, clock, usual_period(ticks, clock, network.derive(grid_of)))
    zone = f" ({clock.zone or 'UTC'})" if clock.zone or clock.kind == "epoch" else ""
    figure = Figure(
        "activity",
        "Events by date",
        "activity",
        "date",
        (Series("events", style="line"),),
        f"date{zone}",
        f"events per {periods.every}".replace(" 1 ", " "),
        "The first and last periods may be cut short. `eventlab timeline` shows much more.",
        "linear",
        "linear",
    )
    yield figure, {"date": wall_times(periods.starts, clock), "events": np.diff(periods.cuts)}

    quarters, events = _by_quarter(ticks, round(_QUARTER / (clock.seconds or 1)))
    local = wall_times((quarters * _QUARTER).astype("M8[s]"), clock).view(np.int64)
    if np.ptp(local % _DAY) > _HOUR:
        hours = np.bincount(local % _DAY // _HOUR, events, 24)
        yield _cycle("hour", f"hour of the day{zone}"), _shares("hour", hours)
    if (np.diff(local // _DAY) == 1).any():
        days = np.bincount((local // _DAY + WEEKDAYS.index("Thu")) % 7, events, 7)
        names = {"name": np.array(WEEKDAYS)}
        yield _cycle("weekday", f"weekday{zone}", "name"), _shares("weekday", days) | names


def _by_quarter(ticks: np.ndarray, length: int) -> tuple[np.ndarray, np.ndarray]:
    """The quarters of an hour that have events, and how many. One may be listed in parts."""
    quarters, events = [], []
    for start, stop in spans(len(ticks), "Reading the hours"):
        quarter = ticks[start:stop].astype(np.int64, copy=False) // length
        firsts = np.append(0, np.flatnonzero(quarter[1:] != quarter[:-1]) + 1)
        quarters.append(quarter[firsts])
        events.append(np.diff(firsts, append=len(quarter)))
    return np.concatenate(quarters), np.concatenate(events)


def _shares(name: str, events: np.ndarray) -> dict[str, np.ndarray]:
    whole = events.astype(np.int64)
    return {name: np.arange(len(events)), "events": whole, "share": events / events.sum()}


def _cycle(name: str, x_label: str, labels: str | None = None) -> Figure:
    return Figure(
        f"{name}s",
        f"Events by {name}",
        f"{name}s",
        name,
        (Series("share", style="steps"),),
        x_label,
        "share of events",
        "These are the log's own days; --time-zone says whose they should be.",
        "linear",
        "linear",
        labels=labels,
    )
