"""Selecting sorted entries: by time, and without their duplicates."""

import math
import re
from fractions import Fraction
from typing import Any

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading.dates import ORDERS, read_dates, read_pattern, ticks_per_second
from eventlab.reading.entries import Entries, run_starts
from eventlab.reading.epochs import epoch_unit
from eventlab.reading.options import Options

_WINDOWS, _WINDOW = 4, 1 << 15


def select_period(entries: Entries, dtype: np.dtype, options: Options, order: str | None) -> None:
    """Apply --since and --until. Both include their time; a date stands for the whole day."""
    start, stop = 0, len(entries)
    for name in ("since", "until"):
        if (text := getattr(options, name)) is None or not len(entries):
            continue
        if "time" not in entries:
            raise EventlabError(
                f"--{name} needs times, and this log has only row order. Try --head."
            )
        time = entries["time"]
        bound = _bound(text, f"--{name}", time, dtype, options.time_format or order)
        if name == "since":
            start = int(time.searchsorted(bound, "left"))
        else:
            stop = int(time.searchsorted(bound, "right"))
    entries.keep_range("out_of_period", start, max(start, stop))


def _bound(text: str, option: str, time: np.ndarray, dtype: np.dtype, spelling: str | None) -> Any:
    """The first moment of `text` for --since, or its last for --until, in the log's own unit."""
    last = option == "--until"
    if dtype.kind == "M":
        per_second = ticks_per_second(np.datetime_data(dtype)[0])
    else:
        per_second = epoch_unit(time[len(time) // 20], time[-1]) or 0
    is_year = bool(per_second and re.fullmatch(r"\d{4}", text))
    if re.fullmatch(r"[-+]?\d+(\.\d*)?(e[-+]?\d\d?)?", text, re.I) and not is_year:
        number = Fraction(text)
        if dtype.kind != "M":
            return _nearest(number, dtype, last)
        if unit := epoch_unit(float(number), float(number)):
            return _nearest(number * per_second / unit, dtype, last)
    if not per_second:
        raise EventlabError(
            f"{option} {text}: this log's times are plain numbers, from {time[0]} to {time[-1]}. "
            "Give such a number."
        )
    ticks = Fraction(_moment(text, option, spelling, last) * per_second, 10**9)
    return _nearest(ticks, dtype, last)


def _nearest(ticks: Fraction, dtype: np.dtype, last: bool) -> float:
    if dtype.kind != "f":
        return max(-(2**63), min(math.floor(ticks) if last else math.ceil(ticks), 2**63 - 1))
    # The last nanosecond of a day must not round up into the next.
    rounded_up = last and float(ticks).is_integer() and float(ticks) > ticks
    return math.nextafter(float(ticks), -math.inf) if rounded_up else float(ticks)


def _moment(text: str, option: str, spelling: str | None, last: bool) -> int:
    """The first or last nanosecond of a date."""
    series = pl.Series([text])
    orders = [ORDERS[spelling]] if spelling in ORDERS else ["dmy", "mdy"]
    if re.fullmatch(r"(19|20)\d{6}", text):
        orders = ["ymd"]
    readings = filter(lambda each: each.patterns, (read_dates(series, order) for order in orders))
    found = {
        each.values[0] * 10**9 // ticks_per_second(each.unit): min(each.patterns)
        for each in readings
    }
    if len(found) != 1 and spelling and "%" in spelling:
        found = dict.fromkeys(read_pattern(series, spelling, "ns").drop_nulls(), spelling)
    if len(found) != 1:
        raise EventlabError(
            f"Cannot read {option} {text}. Write it as 2021-02-28 or 2021-02-28T17:30."
        )
    [(moment, pattern)] = found.items()
    if not last or "f" in pattern:
        return int(moment)
    units = {"%S": "s", "%M": "m", "%d": "D", "%m": "M", "%b": "M", "%B": "M", "%Y": "Y"}
    unit: Any = next((unit for mark, unit in units.items() if mark in pattern), "us")
    following = np.datetime64(moment // 1000, "us").astype(f"datetime64[{unit}]")
    following += np.timedelta64(1, unit)
    return 1000 * int(following.astype("datetime64[us]").astype(np.int64)) - 1


def duplicates(entries: Entries, part: slice, directed: bool) -> np.ndarray:
    """Marks each event, or whole group, that repeats an earlier one with the same time."""
    columns = {name: values[part] for name, values in entries.columns.items() if name != "row"}
    tied = columns["time"][1:] == columns["time"][:-1]
    rows = np.flatnonzero(np.r_[tied, False] | np.r_[False, tied])
    columns = {name: values[rows] for name, values in columns.items()}
    one, other = columns.pop("source", np.int32(0)), columns.pop("target")
    if not directed and "source" in entries:
        one, other = np.minimum(one, other), np.maximum(one, other)
    columns["ends"] = one.astype(np.int64) << 32 | other
    group = columns.pop("group", None)
    marks = np.zeros(part.stop - part.start, bool)
    if group is None:
        marks[rows] = _repeats(columns)
    elif len(rows):
        # A sum of hashes is the same for the same members in any order. Two sums make it sure.
        starts, ends = run_starts(group), columns.pop("ends")
        columns = {name: values[starts] for name, values in columns.items()}
        for seed in (1, 2):
            columns[f"sum {seed}"] = np.add.reduceat(_mixed(ends, seed), starts)
        marks[rows] = np.repeat(_repeats(columns), np.diff(starts, append=len(rows)))
    return marks


def _mixed(values: np.ndarray, seed: int) -> np.ndarray:
    """SplitMix64's scrambling, after which sums of different values do not agree by design."""
    bits = values.view(np.uint64) + np.uint64(seed * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return bits ^ bits >> np.uint64(31)


def _repeats(columns: dict[str, np.ndarray]) -> np.ndarray:
    firsts = pl.DataFrame(columns).select(pl.struct(pl.all()).is_first_distinct())
    return ~firsts.to_series().to_numpy()


def duplicate_share(entries: Entries, directed: bool) -> float:
    """The share of entries that --dedupe would drop; for a long log, from a few stretches."""
    time, length = entries["time"], len(entries)
    parts = [slice(0, length)]
    if length > _WINDOWS * _WINDOW:
        parts = []
        for start in range(0, length - _WINDOW, length // _WINDOWS):
            first = int(time.searchsorted(time[start], "left"))
            stop = int(time.searchsorted(time[start + _WINDOW], "right"))
            parts.append(slice(first, min(stop, first + 8 * _WINDOW)))
    return float(np.concatenate([duplicates(entries, part, directed) for part in parts]).mean())
