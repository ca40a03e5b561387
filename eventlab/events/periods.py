"""Cutting time into periods. Days and longer ones follow the calendar of the log's zone."""

import math
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from eventlab.errors import EventlabError
from eventlab.events.clock import SECONDS, Clock
from eventlab.events.durations import Duration

MOST_PERIODS = 2_000_000
#: By default, periods are the shortest of these that make at most so many.
_USUAL = ("1ms", "1s", "10s", "1min", "10min", "1h", "1d", "1w", "1mo", "1y", "10y")
_USUAL_COUNT = 400
_DAY, _EPOCH = 86400, datetime(1970, 1, 1, tzinfo=UTC)
#: For each unit of the calendar: numpy's unit, how many of those it is, and one where it begins.
_CALENDAR = {"d": ("D", 1, 0), "w": ("D", 7, 4), "mo": ("M", 1, 0), "y": ("M", 12, 0)}


class Periods(NamedTuple):
    every: Duration
    #: When each begins: a datetime64 in UTC if the clock is on the calendar, and else a number.
    starts: np.ndarray
    #: Period i holds the events from `cuts[i]` up to `cuts[i + 1]`.
    cuts: np.ndarray


def cut_into_periods(ticks: np.ndarray, clock: Clock, every: Duration) -> Periods:
    """The periods from the first of the sorted `ticks` to the last, empty ones too.

    >>> days = np.array(["2021-01-31", "2021-03-01"], "M8[s]").view(int)
    >>> periods = cut_into_periods(days, Clock("epoch", "s"), Duration.parse("--every", "1mo"))
    >>> periods.starts.astype("M8[D]").astype(str).tolist(), periods.cuts.tolist()
    (['2021-01-01', '2021-02-01', '2021-03-01'], [0, 1, 1, 2])
    """
    every, whole = every.on(clock), ticks.dtype.kind != "f"
    step = every.ticks("--every", clock, whole=whole)
    first, last = (Fraction(str(each)) for each in ticks[[0, -1]])
    if (count := (last - first) // step + 1) > MOST_PERIODS:
        raise EventlabError(
            f"--every {every.spelled(clock)} makes {count:,} periods, and a timeline has at most "
            f"{MOST_PERIODS:,}. Choose longer ones, or narrow the log with --until."
        )
    if clock.on_calendar:
        assert clock.seconds is not None
        per_second = round(1 / clock.seconds)
        ends = np.array([first // per_second, last // per_second])
        if every.unit in _CALENDAR and every.amount.denominator == 1:
            bounds = _midnights(ends, clock, every) * per_second
        else:
            midnight = _midnights(ends[[0, 0]], clock, Duration(Fraction(1), "d"))[0]
            bounds = _steps(int(midnight) * per_second, step, first, last, whole)
        unit, factor = ("ns", 1) if clock.unit == "ns" else ("us", 10**6 // per_second)
        starts = (bounds * factor).astype(np.int64).view(f"M8[{unit}]")
    else:
        # Where the unit is not known, time 0 is no more of a beginning than any other.
        starts = bounds = _steps(0 if clock.unit else first, step, first, last, whole)
    cuts = np.searchsorted(ticks, bounds[1:].astype(ticks.dtype))
    return Periods(every, starts, np.concatenate([[0], cuts, [len(ticks)]]))


def usual_period(ticks: np.ndarray, clock: Clock, grid: int | None) -> Duration:
    """A round length that gives a few hundred periods at most, none shorter than the `grid`."""
    span = float(ticks[-1] - ticks[0])
    least = max(span / _USUAL_COUNT, grid or 0)
    if clock.seconds is not None:
        for text in _USUAL:
            every = Duration.parse("--every", text)
            if float(every.amount) * SECONDS[str(every.unit)] >= least * clock.seconds * 0.999:
                return every if span else Duration(Fraction(1), "d" if clock.on_calendar else None)
    least = max(span / 100, grid or 0) or 1
    power = Fraction(10) ** math.floor(math.log10(least))
    amount = next(power * each for each in (1, 2, 5, 10) if power * each >= least)
    return Duration(amount, clock.unit)


def utc_offsets(seconds: np.ndarray, clock: Clock) -> np.ndarray:
    """How many seconds the zone's wall clock is ahead at each of these moments."""
    if clock.zone is None:
        return np.zeros(len(seconds), np.int64)
    zone = clock.tzinfo

    def look_up(moments: np.ndarray) -> np.ndarray:
        local = ((_EPOCH + timedelta(seconds=each)).astimezone(zone) for each in moments.tolist())
        return np.array([(each.utcoffset() or timedelta()).total_seconds() for each in local], int)

    # Only on the few days when clocks change need each moment be looked up.
    days, day = np.unique(seconds // _DAY * _DAY, return_inverse=True)
    at_start, at_end = look_up(days), look_up(days + _DAY)
    offsets, changing = at_start[day], (at_start != at_end)[day]
    offsets[changing] = look_up(seconds[changing])
    return offsets


def wall_times(moments: np.ndarray, clock: Clock) -> np.ndarray:
    """What the zone's wall clock shows at these datetime64 moments.

    >>> noon = np.array(["2021-01-01T12", "2021-07-01T12"], "M8[h]")
    >>> wall_times(noon, Clock("epoch", "s", "Europe/Rome")).astype(str).tolist()
    ['2021-01-01T13:00:00', '2021-07-01T14:00:00']
    """
    return moments + utc_offsets(moments.astype("M8[s]").view(np.int64), clock).astype("m8[s]")


def _steps(
    origin: Fraction | int, step: Fraction, first: Fraction, last: Fraction, whole: bool
) -> np.ndarray:
    """Whole steps from `origin`, from the last that is not after `first`, up to `last`."""
    start = first - (first - origin) % step
    count = (last - start) // step + 1
    if whole and start.denominator == step.denominator == 1:
        return int(start) + min(int(step), 2**62) * np.arange(count)
    # Rounded only once, the third step of 0.1 is the 0.3 that a file has.
    scale = math.lcm(start.denominator, step.denominator)
    scaled = int(start * scale) + int(step * scale) * np.arange(count, dtype=object)
    return (-(-scaled // scale)).astype(np.int64) if whole else (scaled / scale).astype(float)


def _midnights(ends: np.ndarray, clock: Clock, every: Duration) -> np.ndarray:
    """In seconds, the starts of the calendar's periods that cover the two `ends`."""
    unit, length, phase = _CALENDAR[str(every.unit)]
    first, last = wall_times(ends.astype("M8[s]"), clock).astype(f"M8[{unit}]").view(np.int64)
    stride = length * int(every.amount)
    # Quarters and decades begin where people expect. Runs of days and weeks begin with the log.
    first -= (first + 1970 * 12) % min(stride, 1200) if unit == "M" else (first - phase) % length
    local = np.arange(first, last + 1, min(stride, 2**62)).astype(f"M8[{unit}]").astype("M8[s]")
    if clock.zone is None:
        return local.view(np.int64)
    zone = clock.tzinfo
    return np.array([each.replace(tzinfo=zone).timestamp() for each in local.tolist()], np.int64)
