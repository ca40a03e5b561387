"""A log's clock, and moments that the user types, such as --since 2021-02, on that clock."""

import math
import re
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.events.clock import Clock, epoch_unit
from eventlab.events.dates import ORDERS, TICKS_PER_SECOND, offset_of, read_dates

NUMBER = re.compile(r"[-+]?\d+(\.\d*)?(e[-+]?\d\d?)?", re.I)
_PERIODS = {"%S": "s", "%M": "m", "%d": "D", "%m": "M", "%b": "M", "%B": "M", "%Y": "Y"}


def usual_clock(time: np.ndarray | None, unit: str | None = None, zone: str | None = None) -> Clock:
    """The clock of sorted times. Beyond what `Clock.of` knows, years are known by their size.

    >>> usual_clock(np.array([1998, 2021])).unit
    'y'
    """
    numbers = time is not None and len(time) and time.dtype.kind != "M"
    years = numbers and time is not None and 1800 <= time[0] <= time[-1] <= 2100
    return Clock.of(time, unit or ("y" if years else None), zone)


def bound(
    text: str,
    option: str,
    time: np.ndarray,
    clock: Clock,
    last: bool = False,
    spelling: str | None = None,
) -> tuple[int | float, bool]:
    """The first or `last` tick of `text`, and whether it is a local time: one with no offset.

    >>> bound("1970-01-02", "--at", np.array([0, 1]), Clock("epoch", "s", "+01:00"))
    (82800, True)
    """
    per_second = TICKS_PER_SECOND[clock.unit or "s"] if clock.on_calendar else 0
    if NUMBER.fullmatch(text) and not (per_second and re.fullmatch(r"\d{4}", text)):
        number = Fraction(text)
        if per_second and (unit := epoch_unit(float(number), float(number))):
            return _nearest(number * per_second / TICKS_PER_SECOND[unit], time, last), False
        if clock.kind != "dates" and not (per_second and re.fullmatch(r"(19|20)\d{6}", text)):
            return _nearest(number, time, last), False
    if not per_second:
        raise EventlabError(
            f"{option} {text}: this log's times are plain numbers, from {time[0]} to {time[-1]}. "
            "Give such a number."
        )
    moment, local = _nanosecond(text, option, spelling, last)
    if local:
        wall = datetime(1970, 1, 1) + timedelta(microseconds=moment // 1000)
        ahead = clock.tzinfo.utcoffset(wall.replace(fold=int(last))) or timedelta()
        moment -= int(ahead.total_seconds()) * 10**9
    return _nearest(Fraction(moment * per_second, 10**9), time, last), local


def _nearest(ticks: Fraction, time: np.ndarray, last: bool) -> float:
    if time.dtype.kind != "f":
        return max(-(2**63), min(math.floor(ticks) if last else math.ceil(ticks), 2**63 - 1))
    # The last nanosecond of a day must not round up into the next.
    rounded_up = last and float(ticks).is_integer() and float(ticks) > ticks
    return math.nextafter(float(ticks), -math.inf) if rounded_up else float(ticks)


def _nanosecond(text: str, option: str, spelling: str | None, last: bool) -> tuple[int, bool]:
    """The first or last nanosecond of a date, and whether the date has no offset."""

    def readings(*ways: str) -> dict[int, str]:
        found = (read_dates(pl.Series([text]), how) for how in ways)
        return {
            each.values[0] * 10**9 // TICKS_PER_SECOND[each.unit]: min(each.patterns)
            for each in found
            if each.patterns
        }

    if re.fullmatch(r"(19|20)\d{6}", text):
        spelling = "year-first"
    found = readings(spelling) if spelling in ORDERS else readings("day-first", "month-first")
    if len(found) != 1 and spelling and "%" in spelling:
        found = readings(spelling)
    if len(found) != 1:
        raise EventlabError(
            f"Cannot read {option} {text}. Write it as 2021-02-28 or 2021-02-28T17:30."
        )
    [(moment, pattern)] = found.items()
    if last and "f" not in pattern:
        unit: Any = next((unit for mark, unit in _PERIODS.items() if mark in pattern), "us")
        following = np.datetime64(moment // 1000, "us").astype(f"datetime64[{unit}]")
        following += np.timedelta64(1, unit)
        moment = 1000 * int(following.astype("datetime64[us]").astype(np.int64)) - 1
    return int(moment), offset_of(pattern) is None
