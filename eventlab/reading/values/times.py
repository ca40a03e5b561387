"""The column of times. The whole column, not its first rows, decides how it is read."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.events.clock import epoch_unit, find_zone
from eventlab.events.dates import (
    ORDERS,
    TICKS_PER_SECOND,
    Unit,
    from_wall_clock,
    offset_of,
    read_dates,
)
from eventlab.reading.options import Options
from eventlab.reading.table import EMPTY, Place, as_text, shown
from eventlab.reading.values.numerals import (
    dates_in_digits,
    lost_digits,
    plain_numbers,
    rounded_rows,
    seconds_of_day,
)

#: The reading of times of day that have no date, as seconds.
ONE_DAY = "one-day"
_NUMBERS = ("decimal-point", "decimal-comma")
#: Readings that can fit the same text and mean different things.
_RIVALS = (set(ORDERS), set(_NUMBERS))
#: Each type holds every value of the ones before it.
_WIDENING = [pl.Int64, pl.Float64, pl.Datetime("ms"), pl.Datetime("us"), pl.Datetime("ns")]


class Reread(Exception):
    """A later row has changed what the earlier ones mean."""


@dataclass
class _Reading:
    """One way to read the column, and what it has found so far."""

    name: str
    least: float = np.inf
    most: float = -np.inf
    #: A value that it reads otherwise than the reading in use does, and where that is.
    differs: str = ""


class Times:
    """Reads batches of times into one type. It raises `Reread` when it changes its mind.

    Attributes:
        unit: That of plain numbers, where their spelling or their type gives it.
        offsets: The seconds by which each time of the last batch was ahead of UTC, if written so.
    """

    def __init__(self, sample: pl.Series, options: Options, zone: str | None, exact: bool) -> None:
        """`zone` is that of the column's type. `exact` times are eventlab's own."""
        self.dtype: Any = None
        self.unit: str | None = None
        self.offsets: pl.Series | None = None
        self.patterns: set[str] = set()
        self._given, self._fine, self._exact = options.time_format, False, exact
        self._own_zone, self._wall_zone = zone, options.time_zone
        self._failure = (-1, "")
        names = [*_NUMBERS, *ORDERS, ONE_DAY]
        if self._given == "%s":
            names = names[:1]
        elif self._given in names or "%" in (self._given or ""):
            dated = self._given in names or re.search("%[^HIMSpfTR.369]", self._given or "")
            names = [self._given if self._given and dated else ONE_DAY]
        elif self._given:
            raise EventlabError(
                f"--time-format takes {', '.join(names)}, or a pattern such as "
                f"'%d/%m/%Y %H:%M'; got {self._given!r}."
            )
        elif not exact:
            names = dates_in_digits(sample) or names
        self._readings = [_Reading(name) for name in names]
        #: Whether even integers must be read as text, because they spell dates.
        self.textual = names[0] not in _NUMBERS
        self.restart()

    def restart(self) -> None:
        self._rows = 0

    def read(self, values: pl.Series, place: Place) -> pl.Series:
        """Times as numbers, or as ticks of `self.dtype`, with null for an empty one."""
        self.offsets = None
        if values.dtype in (pl.Date, pl.Datetime):
            return self._read_datetimes(values, place)
        if isinstance(values.dtype, pl.Duration):
            self.unit, values = values.dtype.time_unit, values.to_physical()
        numeric = values.dtype.is_float() or values.dtype.is_integer()
        if not numeric or self.textual or self._fine:
            return self._read_text(values, place)
        if values.dtype == pl.Float32 and len(rows := (values.abs() > 2**24).arg_true()):
            raise lost_digits(f"{place(rows[0])}: the time {values[rows[0]]:.0f}")
        kind = pl.Float64 if values.dtype.is_float() else pl.Int64
        times = values.cast(kind, strict=False)
        if kind == pl.Float64 or times.null_count() > values.null_count():
            unfit = (
                times.is_infinite() if kind == pl.Float64 else times.is_null() ^ values.is_null()
            )
            if unfit.any():
                row = unfit.arg_true()[0]
                raise EventlabError(self._unreadable(values[row], place(row)))
        return self._settle(times.fill_nan(None) if kind == pl.Float64 else times, kind, place)

    def _read_datetimes(self, values: pl.Series, place: Place) -> pl.Series:
        """In microseconds unless they are finer, so that a file's types change no result."""
        unit: Unit = getattr(values.dtype, "time_unit", "us")
        if not self._exact and (unit != "ns" or not (values.to_physical() % 1000 != 0).any()):
            unit = "us"
        ticks = values.cast(pl.Datetime(unit)).to_physical()
        ticks = ticks if self._own_zone else from_wall_clock(ticks, unit, self._wall_zone)
        return self._settle(ticks, pl.Datetime(unit), place)

    def _read_text(self, values: pl.Series, place: Place) -> pl.Series:
        if values.dtype.is_nested() or values.dtype == pl.Binary:
            raise EventlabError(self._unreadable(values[0], place(0)))
        text = values.cast(pl.String)
        # Most columns are clean, so trimming waits until a value has failed.
        if self._rows and not text.has_nulls():
            parsed = self._parse(text, self._readings[0].name)
            if not parsed[0].has_nulls():
                return self._accept(text, parsed, place)
        text = as_text(text)
        filled = text.is_not_null() & ~text.is_in(EMPTY)
        rows = filled.arg_true()
        if not len(rows):
            return pl.repeat(None, len(text), dtype=pl.Int64, eager=True)
        times = self._read_filled(text.filter(filled), lambda row: place(rows[row]))
        if len(rows) == len(text):
            return times
        return pl.repeat(None, len(text), dtype=times.dtype, eager=True).scatter(rows, times)

    def _read_filled(self, text: pl.Series, place: Place) -> pl.Series:
        """Use the first reading that fits. If none does, blame the row that one got as far as."""
        in_use = self._readings[0]
        while self._readings:
            parsed = self._parse(text, self._readings[0].name)
            if not parsed[0].has_nulls():
                if self._rows and self._readings[0] is not in_use:
                    self.dtype = None
                    raise Reread
                return self._accept(text, parsed, place)
            self._rule_out(self._readings[0], text, parsed[0], place)
        raise EventlabError(self._failure[1])

    def _rule_out(self, reading: _Reading, text: pl.Series, got: pl.Series, place: Place) -> None:
        self._readings.remove(reading)
        row = got.is_null().arg_true()[0]
        if self._rows + row > self._failure[0]:
            self._failure = self._rows + row, self._unreadable(text[row], place(row))

    def _accept(self, text: pl.Series, parsed: tuple[pl.Series, Any], place: Place) -> pl.Series:
        times, in_use = parsed[0], self._readings[0]
        numbers = in_use.name in _NUMBERS
        if numbers and times.dtype == pl.Float64 and len(rows := rounded_rows(text)):
            raise lost_digits(f"{place(rows[0])}: the time {shown(text[rows[0]])}")
        # Digits alone mean the same under either reading of numbers.
        rivals = self._rivals()
        if numbers and rivals and not text.str.contains(r"[.,]").any():
            rivals = []
        for reading in rivals:
            other = times if reading is in_use else self._parse(text, reading.name)[0]
            if other.has_nulls():
                self._readings.remove(reading)
                continue
            reading.least = min(reading.least, cast(float, other.min()))
            reading.most = max(reading.most, cast(float, other.max()))
            differs = other != times
            # 1.250 and 2.500 are in the same order either way; 900 and 2.500 are not.
            harmless = numbers and differs.all()
            if not reading.differs and not harmless and len(rows := differs.arg_true()):
                reading.differs = f"{place(rows[0])}: {shown(text[rows[0]])}"
        return self._settle(*parsed, place)

    def _rivals(self) -> list[_Reading]:
        """The readings that are still in doubt, the one in use among them."""
        name = self._readings[0].name
        if name in ORDERS and all(re.search(r"^%Y\W|%[bB].*%Y", each) for each in self.patterns):
            return []
        family = next((each for each in _RIVALS if name in each), set())
        rivals = [each for each in self._readings if each.name in family]
        return rivals if len(rivals) > 1 else []

    def _parse(self, text: pl.Series, reading: str) -> tuple[pl.Series, Any]:
        """The times under one reading and their type. A null marks a failure."""
        if reading in _NUMBERS:
            if re.search(r"[:/]|\d-", text[0]):
                return pl.Series([None], dtype=pl.Int64), pl.Int64
            return self._parse_numbers(text, reading)
        if reading == ONE_DAY:
            return seconds_of_day(text), pl.Float64
        if reading in ORDERS and re.fullmatch(r"\d{7,8}", text[0]):
            text = text.str.zfill(8)
        unit: Unit = "ns" if self.dtype == pl.Datetime("ns") else "us"
        try:
            dates = read_dates(text, reading, unit, self._wall_zone)
        except pl.exceptions.PolarsError as error:
            if reading in ORDERS:
                return pl.Series([None], dtype=pl.Int64), pl.Int64
            cause = str(error).partition("\n")[0]
            raise EventlabError(f"--time-format {reading!r} cannot be used. {cause}") from error
        if reading == self._readings[0].name and not dates.values.has_nulls():
            self.patterns |= dates.patterns
            self.offsets = dates.offsets
        return dates.values, pl.Datetime(dates.unit)

    def _parse_numbers(self, text: pl.Series, reading: str) -> tuple[pl.Series, Any]:
        if not self._fine and reading == _NUMBERS[0] and "." not in text[0]:
            whole = text.cast(pl.Int64, strict=False)
            if not whole.has_nulls():
                return whole, pl.Int64
        text = plain_numbers(text, reading)
        if not self._fine and not (whole := text.cast(pl.Int64, strict=False)).has_nulls():
            return whole, pl.Int64
        decimals = text.cast(pl.Float64, strict=False)
        decimals = decimals.set(~decimals.is_finite().fill_null(True), None)
        if decimals.has_nulls():
            return decimals, pl.Float64
        # A float holds 16 digits of an epoch value. Any more are kept as nanoseconds.
        unit = epoch_unit(cast(float, decimals.min()), cast(float, decimals.max()))
        if not (unit and (self._fine or cast(int, text.str.len_bytes().max()) > 17)):
            return decimals, pl.Float64
        if text.str.contains("[eE]").any():
            return decimals, pl.Float64
        if not self._fine and self._rows:
            self._fine, self.dtype = True, None
            raise Reread
        self._fine, digits = True, 10 - len(str(TICKS_PER_SECOND[unit]))
        parts = text.str.split_exact(".", 1).struct.unnest()
        fraction = parts[:, 1].fill_null("").str.pad_end(digits, "0").str.slice(0, digits)
        return (parts[:, 0] + fraction).cast(pl.Int64), pl.Datetime("ns")

    def _settle(self, times: pl.Series, dtype: Any, place: Place) -> pl.Series:
        """Bring a batch to the type of the whole column."""
        if times.null_count() == len(times):
            return times
        before, self.dtype = self.dtype, self.dtype or dtype
        if before is not None and before != dtype:
            if before.is_temporal() != dtype.is_temporal():
                raise EventlabError(
                    f"{place(0)}: the times change between numbers and dates here. "
                    "Write them all one way."
                )
            if _WIDENING.index(dtype) > _WIDENING.index(before):
                self.dtype = dtype
                raise Reread
            times = times.cast(dtype).cast(before).to_physical()
        self._rows += len(times)
        return times

    def _unreadable(self, value: object, place: str) -> str:
        if self._given:
            advice = f"It does not fit --time-format {self._given!r}."
        else:
            advice = "Mend it, or give --time-format, or choose another column with --time."
        return f"{place}: cannot read the time {shown(value)}. {advice}"

    def finish(self) -> str | None:
        """Refuse a column that is still in doubt. Otherwise name the reading, if one was chosen."""
        in_use, *others = self._rivals() or self._readings[:1]
        for other in others:
            # Years-first is rare, so it counts only where it gives the tighter span.
            unlikely = other.name == "year-first" and (
                other.most - other.least >= in_use.most - in_use.least
            )
            if other.differs and not unlikely:
                raise EventlabError(
                    f"{other.differs} can be read in two ways, and no other time decides. "
                    f"Give --time-format {in_use.name} or --time-format {other.name}."
                )
        self.unit = "s" if in_use.name == ONE_DAY else self.unit
        chosen = "%" not in in_use.name and any(
            re.match(r"(%[aA]\W*)?%[dmy]\W*%[dm]", each) for each in self.patterns
        )
        return in_use.name if chosen or in_use.name in (_NUMBERS[1], ONE_DAY) else None

    @property
    def mixes_zones(self) -> bool:
        """Whether times with no offset stand among others, and were taken as UTC."""
        kinds = {offset_of(each) is None for each in self.patterns if "%M" in each}
        return len(kinds) > 1 and not self._wall_zone

    @property
    def zone(self) -> str | None:
        """The one zone or offset that the times carry, if there is one."""
        if self._own_zone:
            with suppress(EventlabError):
                find_zone(self._own_zone)
                return self._own_zone
            return "UTC"
        offsets = set(map(offset_of, self.patterns))
        if len(offsets) != 1 or (seconds := offsets.pop()) is None:
            return "UTC" if len(offsets) > 1 else None
        hours, minutes = divmod(abs(seconds) // 60, 60)
        return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}" if seconds else "UTC"

    @property
    def numpy_type(self) -> np.dtype:
        if isinstance(self.dtype, pl.Datetime):
            return np.dtype(f"datetime64[{self.dtype.time_unit}]")
        return np.dtype(np.float64 if self.dtype == pl.Float64 else np.int64)
