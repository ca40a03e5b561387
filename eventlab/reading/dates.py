"""Dates written as text. Each one's pattern is made from its own spelling."""

import re
from dataclasses import dataclass
from typing import Literal

import polars as pl

Unit = Literal["ms", "us", "ns"]

#: The ways to read 01/02/03.
ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}

_MONTH = re.compile(r"(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*", re.I)
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*", re.I)
_CLOCK = re.compile(
    r"(?:(?<!\d)\d\d?(?P<colon>:)\d\d|(?<=[-\d]\d\d[ T])\d\d?\.\d\d|(?<=\d{8}[ T])\d{4})"
    r"(?P<seconds>[:.]?\d\d)?(?P<fraction>[.,]\d+)?(?P<half>\s*[ap]m\b)?"
    r"(?P<zone>\s*(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?(?![\d/-]))?",
    re.I,
)
ISO = re.compile(
    r"\d{4}-\d\d-\d\d([T ])\d\d:\d\d:\d\d([.,]\d{1,9})?(?P<zone>Z| ?[-+]\d\d(?::?\d\d)?)?"
)
_FILLER = re.compile(r"(?:%.|%[#.\d].|[\W_T]|Z|UTC|GMT|at|st|nd|rd|th)*")


@dataclass(frozen=True)
class Dates:
    """Parsed dates. A null marks the first that could not be read."""

    values: pl.Series
    unit: Unit
    patterns: frozenset[str]


def pattern_of(text: str, order: str) -> str | None:
    """The strftime pattern of a date, with `order` deciding what its spelling leaves open.

    >>> pattern_of("3/4/21 5:06 PM", "mdy"), pattern_of("2021-03-04", "mdy")
    ('%m/%d/%y %I:%M %p', '%Y-%m-%d')
    >>> pattern_of("Wed Oct 10 20:19:24 +0000 2018", "dmy")
    '%a %b %d %H:%M:%S %#z %Y'
    """
    if "%" in text or "\0" in text or len(text) > 80:
        return None
    clock = _CLOCK.search(text)
    rest = text[: clock.start()] + "\0" + text[clock.end() :] if clock else text
    rest = _WEEKDAY.sub(lambda name: "%a" if len(name[0]) == 3 else "%A", rest)
    rest, named = _MONTH.subn(lambda name: "%b" if len(name[0]) == 3 else "%B", rest)
    widths = [len(each) for each in re.findall(r"\d+", rest)]
    fields = _date_fields(widths, order, bool(named))
    if fields is None:
        return None
    pattern = re.sub(r"\d+", lambda _: fields.pop(0), rest)
    if not _FILLER.fullmatch(pattern.replace("\0", "")):
        return None  # An unknown word, such as a zone's name, may change the meaning.
    return pattern.replace("\0", _clock_pattern(clock)) if clock else pattern


def _date_fields(widths: list[int], order: str, named_month: bool) -> list[str] | None:
    """The directive for each run of digits in a date."""
    if named_month:
        by_width = {(4,): "Y", (2, 4): "dY", (4, 2): "Yd", (2, 2): "yd" if order == "ymd" else "dy"}
    else:
        four = "Ymd" if order == "ymd" else order.replace("y", "Y")
        by_width = {
            (4,): "Y", (4, 2): "Ym", (2, 4): "mY", (4, 2, 2): "Ymd", (2, 2, 2): order,
            (2, 2, 4): "" if order == "ymd" else four,
        }  # fmt: skip
        compact = {8: four, 12: "YmdHM", 14: "YmdHMS"}
        if len(widths) == 1 and widths[0] in compact:
            return ["".join(f"%{letter}" for letter in compact[widths[0]])]
    letters = by_width.get(tuple(max(2, width) for width in widths))
    return [f"%{letter}" for letter in letters] if letters else None


def _clock_pattern(clock: re.Match[str]) -> str:
    mark = clock["colon"] or ("." if "." in clock[0][:3] else "")
    pattern = ("%I" if clock["half"] else "%H") + mark + "%M"
    if clock["seconds"]:
        pattern += mark + "%S"
    if fraction := clock["fraction"]:
        pattern += "%.f" if fraction[0] == "." else f",%{len(fraction) - 1}f"
    if clock["half"]:
        pattern += clock["half"][:-2] + "%p"
    if clock["zone"]:
        pattern += re.split(r"[-+]", clock["zone"])[0] + "%#z"
    return pattern


def read_dates(text: pl.Series, order: str, unit: Unit = "us") -> Dates:
    """Read dates in as many spellings as they have, in nanoseconds if they need it."""
    if text[0].endswith(")"):  # An email's date names its zone after the offset.
        text = text.str.replace(r"([-+]\d{4}) \([A-Za-z ]+\)$", "$1")
    values, patterns = pl.Series([None], dtype=pl.Int64), set()
    left = None
    while len(rest := text if left is None else text.gather(left)):
        if (pattern := pattern_of(rest[0], order)) is None:
            break
        iso = ISO.fullmatch(rest[0])
        if unit == "us" and needs_nanoseconds(rest[:1] if iso else rest, pattern):
            return read_dates(text, order, "ns")
        found = _read_iso(rest, iso, unit) if iso else read_pattern(rest, pattern, unit)
        if found[0] is None:
            break
        patterns.add(pattern)
        values = found if left is None else values.scatter(left, found)
        if not values.has_nulls():
            break
        left = values.is_null().arg_true()
    return Dates(values, unit, frozenset(patterns))


def read_pattern(text: pl.Series, pattern: str, unit: Unit) -> pl.Series:
    """Ticks since 1970 in UTC, with null for what does not fit the strftime pattern."""
    # Remembering values pays only where the pattern is beyond polars' own quick parser.
    slow = bool(re.search(r"%[^YymdHMS]", pattern))
    moments = text.str.to_datetime(pattern, time_unit=unit, strict=False, cache=slow)
    ticks = moments.to_physical()
    # %Y takes the 21 of 1/2/21 for a year of antiquity.
    antique = ticks < -30e9 * ticks_per_second(unit)
    return ticks.set(antique, None) if "%Y" in pattern and antique.any() else ticks


def _read_iso(text: pl.Series, example: re.Match[str], unit: Unit) -> pl.Series:
    """ISO 8601 shaped like `example`. In three pieces, it parses several times as fast."""
    letter, fraction, zone = (each or "" for each in example.groups())
    plain = f"%Y-%m-%d{letter}%H:%M:%S"
    one_zone = not zone or text.str.ends_with(zone).all()
    if one_zone and not fraction:
        ticks = read_pattern(text, plain + zone, unit)
    else:
        ticks = read_pattern(text.str.slice(0, 19), plain, unit)
        fits = text.str.len_bytes() == len(example[0])
        if fraction:
            part = text.str.slice(19, len(fraction))
            part = part.str.replace(",", ".", literal=True) if "," in fraction else part
            seconds = part.cast(pl.Float64, strict=False)
            ticks += (seconds * ticks_per_second(unit) + 0.5).cast(pl.Int64, strict=False)
            fits &= part.str.starts_with(".")
        ticks = ticks if fits.all() else ticks.set(~fits, None)
    if not zone:
        return ticks
    zones = (text[:1] if one_zone else text).str.slice(19 + len(fraction))
    known = zones.unique()
    shifts = read_pattern("1970-01-01 00:00" + known, "%Y-%m-%d %H:%M%#z", unit)
    return ticks + (shifts if one_zone else zones.replace_strict(known, shifts))


def ticks_per_second(unit: str) -> int:
    return {"ms": 10**3, "us": 10**6, "ns": 10**9}[unit]


def needs_nanoseconds(text: pl.Series, pattern: str) -> bool:
    return "f" in pattern and text.str.contains(r"[.,]\d{7}").any()


def has_zone(pattern: str) -> bool:
    return bool(re.search(r"%[#:]?z|Z|UTC|GMT", pattern))
