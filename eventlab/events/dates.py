"""Dates written as text. Each one's pattern is made from its own spelling."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

import polars as pl

from eventlab.events.clock import find_zone

type Unit = Literal["ms", "us", "ns"]

TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
#: The ways to read 01/02/03.
ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}

_MONTH = re.compile(r"(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*", re.I)
_WEEKDAY = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*", re.I)
_CLOCK = re.compile(
    r"(?:(?<!\d)\d\d?(?P<colon>:)\d\d|(?<=[-\d]\d\d[ T])\d\d?\.\d\d|(?<=\d{8}[ T])\d{4})"
    r"(?P<seconds>[:.]?\d\d)?(?P<fraction>\.\d+)?(?P<half> *[ap]m\b)?"
    r"(?P<zone>\s*(?:UTC|GMT)?[-+]\d\d(?::?\d\d)?(?![\d/-]))?",
    re.I,
)
_FILLER = re.compile(r"(?:%.|%[#.\d].|[\W_T]|Z|UTC|GMT|at|st|nd|rd|th)*")
_OFFSET = re.compile(r"%M\S*?(?: ?%p)? ?(?:UTC|GMT)?([-+])(\d\d):?(\d\d)?")
#: Spellings that no pattern has, and what stands for each.
_RESPELLED = {
    r"[\u00a0\u202f]": " ",
    r"(?i)([ap])\. ?m\.?": "${1}m",
    r"(:\d\d),(\d)": "$1.$2",
    # A zone's name after its offset, as mail, JavaScript and Java have it.
    r"(\d[ A-Z]*[-+]\d\d:?\d\d|Z) ?(?:\([^)]*\)|\[[^\]]*\]| [A-Z]{3,4})$": "$1",
}


@dataclass(frozen=True)
class Dates:
    """Parsed dates, as ticks in UTC. A null marks the first that could not be read."""

    values: pl.Series
    unit: Unit
    patterns: frozenset[str]
    #: The seconds by which each was ahead of UTC.
    offsets: pl.Series


def pattern_of(text: str, order: str) -> str | None:
    """The strftime pattern of a date, with `order` deciding what its spelling leaves open.

    >>> pattern_of("3/4/21 5:06 PM", "mdy"), pattern_of("2021-03-04", "mdy")
    ('%m/%d/%y %I:%M %p', '%Y-%m-%d')
    >>> pattern_of("Wed Oct 10 20:19:24 +0000 2018", "dmy")
    '%a %b %d %H:%M:%S +0000 %Y'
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
    if digits := len(clock["fraction"] or ".") - 1:
        pattern += f".%{digits}f" if digits in (3, 6, 9) else "%.f"  # The first is much quicker.
    if clock["half"]:
        pattern += clock["half"][:-2] + "%p"
    return pattern + (clock["zone"] or "")


def respelled(text: pl.Series) -> pl.Series:
    """
    >>> respelled(pl.Series(["9:00 p. m.", "02:00 -0800 (PST)"])).to_list()
    ['9:00 pm', '02:00 -0800']
    """
    for spelling, usual in _RESPELLED.items():
        text = text.str.replace_all(spelling, usual)
    return text


def offset_of(pattern: str) -> int | None:
    """The seconds ahead of UTC that a pattern spells out, if it does.

    >>> offset_of("%d %H:%M:%S -0130"), offset_of("%Y-%m-%dT%H:%MZ"), offset_of("%Y-%m-%d")
    (-5400, 0, None)
    """
    if found := _OFFSET.search(pattern):
        return int(f"{found[1]}60") * (60 * int(found[2]) + int(found[3] or 0))
    return 0 if re.search("(?<!%)Z|UTC|GMT", pattern) else None


def read_dates(text: pl.Series, how: str, unit: Unit = "us", zone: str | None = None) -> Dates:
    """Read dates in as many spellings as they have, in nanoseconds if they need it.

    `how` is one of the `ORDERS`, or a strftime pattern. Dates with no offset are in `zone`.
    """
    values, patterns = pl.Series([None], dtype=pl.Int64), set()
    offsets, left = pl.zeros(len(text), pl.Int32, eager=True), None
    while len(rest := text if left is None else text.gather(left)):
        if (pattern := _pattern_for(rest[0], how)) is None:
            rest = respelled(rest)
            if (pattern := _pattern_for(rest[0], how)) is None:
                break
        if unit == "us" and re.search("%[.9]?f", pattern) and rest.str.contains(r"\.\d{7}").any():
            return read_dates(text, how, "ns", zone)
        if (found := _read_pattern(rest, pattern, unit))[0] is None:
            break
        patterns.add(pattern)
        if (offset := offset_of(pattern)) is None:
            found = from_wall_clock(found, unit, zone)
        elif offset:
            found -= offset * TICKS_PER_SECOND[unit]
            read = found.is_not_null()
            offsets.scatter(read.arg_true() if left is None else left.filter(read), offset)
        values = found if left is None else values.scatter(left, found)
        if not values.has_nulls():
            break
        left = values.is_null().arg_true()
    return Dates(values, unit, frozenset(patterns), offsets)


def _pattern_for(text: str, how: str) -> str | None:
    if how in ORDERS:
        return pattern_of(text, ORDERS[how])
    # As in every pattern, an offset is spelled out, so that it is known.
    offsets = re.findall(r"Z|[-+]\d\d(?::?\d\d)?(?!\S)", text) or [""]
    return re.sub("%[#:]?z", offsets[-1], how).replace(".%f", "%.f")


def _read_pattern(text: pl.Series, pattern: str, unit: Unit) -> pl.Series:
    """Ticks since 1970, with null for what does not fit the strftime pattern."""
    # Remembering values pays only where the pattern is beyond polars' own quick parser.
    slow = bool(re.search(r"%[^YymdHMS369]", pattern))
    moments = text.str.to_datetime(pattern, time_unit=unit, strict=False, cache=slow)
    moments = moments.dt.replace_time_zone(None)
    if "%y" in pattern:  # A log is of the past, so 69 is 1969.
        future = moments.dt.year() > datetime.now(UTC).year + 1
        moments = moments.dt.offset_by("-100y").zip_with(future.fill_null(False), moments)
    ticks = moments.to_physical()
    # %Y takes the 21 of 1/2/21 for a year of antiquity.
    antique = ticks < -30e9 * TICKS_PER_SECOND[unit]
    return ticks.set(antique, None) if "%Y" in pattern and antique.any() else ticks


def from_wall_clock(ticks: pl.Series, unit: Unit, zone: str | None) -> pl.Series:
    """Times on the clocks of `zone`, in UTC. Of an hour that comes twice, the first is meant."""
    if zone is None:
        return ticks
    if (fixed := find_zone(zone).utcoffset(None)) is not None:
        return ticks - int(fixed.total_seconds()) * TICKS_PER_SECOND[unit]

    def placed(wall: pl.Series) -> pl.Series:
        return wall.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")

    wall, day = ticks.cast(pl.Datetime(unit)), timedelta(days=1)
    if (moments := placed(wall)).null_count() > wall.null_count():
        moments = moments.fill_null(placed(wall - day) + day)  # Clocks skipped these times.
    return moments.to_physical()
