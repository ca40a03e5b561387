"""What the first rows of a column look like."""

from functools import cached_property
from typing import cast

import polars as pl

from eventlab.events.clock import epoch_unit
from eventlab.events.dates import ORDERS, pattern_of, respelled
from eventlab.reading.table import EMPTY, as_text
from eventlab.reading.values.numerals import dates_in_digits, plain_numbers

#: A few bad cells do not change what a column is. They are reported when it is read.
_MOST = 0.9
_STARTS_AS_DATE = r"^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})(\b|T)"
#: A date in any language: its numbers in either order, or a day and a year around a word.
_DATE = (
    r"^\D{0,12}(?:[12]\d{3}\D{1,3}\d\d?\D{1,3}\d\d?|\d\d?\D{1,3}\d\d?\D{1,3}[12]\d{3}"
    r"|\d\d?\W{1,2}(?:de )?\p{L}{3,}\D{1,5}[12]\d{3}|\p{L}{3,}\W+\d\d?\D.{0,22}[12]\d{3}"
    r"|\d\d?[-/.]\d\d?[-/.]\d\d,? \d\d?[:h])(?:\D.{0,50})?$"
)
#: How a column says that a row adds a link, and that it removes one.
ADDS = ("+", "add", "added", "insert", "follow", "friend", "create", "created")
REMOVES = ("-", "remove", "removed", "delete", "deleted", "del", "unfollow", "unfriend")


class Content:
    def __init__(self, column: pl.Series) -> None:
        self.column = column

    @cached_property
    def text(self) -> pl.Series:
        return as_text(self.column)

    @cached_property
    def _filled(self) -> pl.Series:
        return self.text.filter(~self.text.is_in(EMPTY))

    @cached_property
    def _distinct(self) -> pl.Series:
        return self._filled.str.replace(r"\.0+$", "").unique()

    @cached_property
    def _numbers(self) -> pl.Series:
        """The values as floats, or none of them if the column is not numeric."""
        for reading in ("decimal-point", "decimal-comma"):
            plain = plain_numbers(self._filled, reading)
            numbers = plain.cast(pl.Float64, strict=False).fill_nan(None).drop_nulls()
            if len(numbers) > _MOST * len(plain):
                return numbers
        return numbers.clear()

    def _mostly(self, pattern: str) -> bool:
        return self._filled.str.contains(pattern).sum() > _MOST * len(self._filled)

    @property
    def is_numbers(self) -> bool:
        return len(self._numbers) > 0

    @property
    def is_constant(self) -> bool:
        return len(self._distinct) <= 1

    @cached_property
    def is_dates(self) -> bool:
        if self.column.dtype in (pl.Date, pl.Datetime):
            return True
        if self.is_numbers or self.is_clock:
            return False
        some = respelled(self._filled.head(50))
        fits = [any(pattern_of(each, order) for order in ORDERS.values()) for each in some]
        # The start is enough, so that dates with a zone that we cannot read are still dates.
        dated = pl.Series(fits, dtype=pl.Boolean) | some.str.contains(_STARTS_AS_DATE)
        return dated.sum() > _MOST * len(dated)

    @property
    def resembles_dates(self) -> bool:
        """Whether it holds dates, though perhaps in a language or a form that cannot be read."""
        return (
            not self.is_numbers and self._filled.str.contains(_DATE).sum() > len(self._filled) / 2
        )

    @cached_property
    def adds_and_removes(self) -> bool:
        words = set(self._distinct.head(5).str.to_lowercase())
        return words <= {*ADDS, *REMOVES} and bool(words & set(ADDS)) and len(words) <= 2

    def is_part_of_date(self, most: int) -> bool:
        return self.is_numbers and self._numbers.is_between(1, most).all()

    @property
    def is_clock(self) -> bool:
        return self._mostly(r"^(1899-12-3\d )?\d\d?:\d\d")

    @property
    def follows_clock(self) -> bool:
        """Whether it holds what belongs to a time of day: AM and PM, or zones."""
        return self._mostly(
            r"^([AaPp]\.?\s?[Mm]\.?|[-+][01]\d:?[0134][05]|Z|UTC|GMT|[ECMPB][ESD]{1,2}T)$"
        )

    @property
    def is_days(self) -> bool:
        """Whether it holds dates with no time of day."""
        dated = self.is_dates or bool(dates_in_digits(self.column))
        return dated and not self._filled.str.replace("00:00:00", "").str.contains(":").any()

    @cached_property
    def is_moments(self) -> bool:
        """Whether it holds dates or epoch values."""
        if not self.is_numbers:
            return self.is_dates
        known = self._numbers.filter(self._numbers > 0)  # 0 and -1 stand for no time.
        low, high = (cast(float, known.quantile(each) or 0) for each in (0.05, 0.95))
        epoch = bool(epoch_unit(low, high)) and not self._mostly(r"^[+0]")
        return epoch or bool(dates_in_digits(self.column))

    @property
    def is_years(self) -> bool:
        return self.is_numbers and self._numbers.is_between(1800, 2100).all()

    @cached_property
    def is_sorted(self) -> bool:
        """Whether numbers run one way. Real logs are often a few sorted runs, end to end."""
        steps = self._numbers.diff()
        up, down = int((steps > 0).sum()), int((steps < 0).sum())
        return max(up, down) > 0 and min(up, down) <= 0.02 * (up + down)

    @property
    def is_monotonic(self) -> bool:
        steps = self._numbers.diff()
        return self.is_numbers and not ((steps > 0).any() and (steps < 0).any())

    @property
    def may_be_time(self) -> bool:
        return self.is_moments or self.is_sorted

    @property
    def may_be_weights(self) -> bool:
        """Whether, though sorted, it could be the weights of a list that is ranked by them."""
        numbers = self._numbers
        falls = numbers[0] > numbers[-1]
        shares = numbers.is_between(0, 1).all()
        return falls or shares or (numbers[0] > 0 and numbers.n_unique() < len(numbers) / 2)

    @property
    def may_be_ids(self) -> bool:
        fractions = self.is_numbers and (self._numbers % 1 != 0).sum() > len(self._numbers) / 2
        other = fractions or self.is_dates or self.is_clock or self.adds_and_removes
        return len(self._filled) > 0 and not other

    @cached_property
    def code_length(self) -> int:
        """The length of its values if that is one and long, as with phone numbers; or else 0."""
        lengths = self._distinct.str.len_bytes().unique()
        return lengths[0] if len(lengths) == 1 and lengths[0] > 5 and not self.is_constant else 0

    def lists_partners(self, other: Content) -> bool:
        """Whether it could be the sorted nodes of an edge list, each beside each partner once."""
        if not self.is_sorted or other.is_sorted or len(self._distinct) > len(self.text) / 2:
            return False
        return not pl.DataFrame({"one": self.text, "other": other.text}).is_duplicated().any()

    def _shared(self, other: Content) -> int:
        if (self.text == other.text).sum() > _MOST * len(self.text):
            return 0  # One column, written twice.
        return int(self._distinct.is_in(other._distinct.implode()).sum())

    def overlap(self, other: Content) -> float:
        """The share of the two columns' distinct values that both hold."""
        shared = self._shared(other)
        return shared / max(1, len(self._distinct) + len(other._distinct) - shared)

    def pool_shared_with(self, other: Content) -> float:
        """High for many ids in common. Overlap alone would favour two columns of few classes."""
        return self._shared(other) * self.overlap(other)
