"""Times that are written as numbers: decimals, times of day, and dates in digits alone."""

import re

import polars as pl

from eventlab.errors import EventlabError
from eventlab.events.dates import respelled
from eventlab.reading.table import as_text

_TIME_OF_DAY = r"(?i)^(?:1899-12-3\d )?(\d+):([0-5]\d)(?::([0-5]\d(?:\.\d+)?))? ?([ap]m)?$"
_YEAR, _MONTH, _DAY = r"(19|20)\d\d", r"(0[1-9]|1[0-2])", r"(0[1-9]|[12]\d|3[01])"
_DATES_IN_DIGITS = {
    rf"^{_YEAR}{_MONTH}{_DAY}(([01]\d|2[0-3])([0-5]\d){{1,2}})?$": ["year-first"],
    rf"^(0?[1-9]|[12]\d|3[01]){_DAY}{_YEAR}$": ["day-first", "month-first"],
    rf"^{_MONTH}\.{_YEAR}$": ["day-first"],
}


def lost_digits(subject: str) -> EventlabError:
    return EventlabError(
        f"{subject} was stored as a float and has lost digits, so the order of events is not "
        "known. Export the times again, or give --time none if the rows are in order."
    )


def rounded_rows(text: pl.Series) -> pl.Series:
    """The rows of epoch values as a spreadsheet shows them, such as 1.61182E+09, if most are."""
    if "+" not in text[0]:
        return text.clear().is_null().arg_true()
    rounded = text.str.contains(r"^\d[.,]\d{1,6}[eE]\+(09|1[258])$")
    return (rounded & (rounded.mean() > 0.9)).arg_true()  # type: ignore[operator]


def seconds_of_day(text: pl.Series) -> pl.Series:
    """
    >>> seconds_of_day(pl.Series(["0:01:30.5", "12:10 a. m.", "1:00 PM", "noon"])).to_list()
    [90.5, 600.0, 46800.0, None]
    """
    *counts, half = respelled(text).str.extract_groups(_TIME_OF_DAY).struct.unnest()
    hours, minutes, seconds = (each.cast(pl.Float64) for each in counts)
    hours = (hours % 12 + 12 * (half.str.to_lowercase() == "pm").cast(int)).fill_null(hours)
    return 3600 * hours + 60 * minutes + seconds.fill_null(0)


def plain_numbers(text: pl.Series, reading: str) -> pl.Series:
    """Numbers with a decimal point and no marks between thousands, or null for other text.

    >>> plain_numbers(pl.Series(["1.234,5", "1 000", "1.5"]), "decimal-comma").to_list()
    ['1234.5', '1000', None]
    """
    if reading == "decimal-point" and not text.cast(pl.Float64, strict=False).has_nulls():
        return text
    point, mark = (".", ",") if reading == "decimal-point" else (",", ".")
    marks = rf"[{mark} '\u00a0\u202f]"
    number = rf"^[-+]?(\d+|[1-9]\d{{0,2}}({marks}\d{{3}})+)([{point}]\d+)?([eE][-+]?\d+)?$"
    plain = text.str.replace_all(marks, "").str.replace(",", ".", literal=True)
    return plain.set(~text.str.contains(number), None)


def dates_in_digits(sample: pl.Series) -> list[str] | None:
    """The orders that fit, if the sample's numbers spell dates, as 20210203 does."""
    if sample.dtype != pl.String and not sample.dtype.is_integer():
        return None
    text = as_text(sample).drop_nulls()
    for shape, orders in _DATES_IN_DIGITS.items():
        if len(text) and re.match(shape, text[0]) and text.str.contains(shape).all():
            return list(orders)
    return None
