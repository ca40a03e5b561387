"""Ids as small integer codes.

While batches are read, each spelling gets a code. Trimming, floats and look-alikes are settled
afterwards, once for each spelling and not once for each row.
"""

from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.events import spellings
from eventlab.reading.table import EMPTY, Place, as_text, shown
from eventlab.reading.values.rounded import lost_digits, refuse_rounded

if TYPE_CHECKING:
    from eventlab.runtime.hash_table import Interner

MISSING = -1

#: An integer id below this is its own code, and needs no hash table.
SMALL = 1 << 24
#: A long log may raise that as far as this, which leaves room to double codes for two modes.
_MOST_SMALL = 1 << 29

#: What stands for a missing value among numbers.
GAPS = [*EMPTY, "n/a", "-", ".", "?"]

_FRACTION = r"^-?\d+\.\d*[1-9]\d*$"


class Ids:
    """Codes for the ids of one kind of thing. `exact` ids are taken as they are spelled."""

    def __init__(self, exact: bool = False, small: int | None = None) -> None:
        self.exact = exact
        #: How many spellings were floats, had full-width digits, or were another id's double.
        self.floats = self.wide = self.look_alikes = 0
        # Codes below `_small` are integer ids; the others count the spellings in `_labels`.
        self._small, self._integers_seen = small, 0
        self._labels: list[pl.Series] = []

    @cached_property
    def _table(self) -> Interner:
        from eventlab.runtime.hash_table import Interner  # Small integers never wait for numba.

        return Interner()

    def codes(self, values: pl.Series, place: Place) -> np.ndarray:
        """An int32 code for each value; MISSING for a null."""
        values = _integers_or_text(values, place)
        if values.has_nulls():
            codes = np.full(len(values), MISSING, np.int32)
            rows = values.is_not_null().arg_true()
            codes[rows.to_numpy()] = self.codes(values.drop_nulls(), lambda row: place(rows[row]))
            return codes
        if not len(values):
            return np.empty(0, np.int32)
        if values.dtype == pl.String:
            self._small = self._small or 0
            return self._text_codes(values, place)
        numbers = values.to_numpy().view(np.uint64)  # A negative one is not small.
        largest = int(numbers.max())
        self._integers_seen += len(numbers)
        if self._small is None:
            self._small = SMALL if largest < SMALL else 0
        # Tables by code then cost less than the events do. Codes of spellings would have to move.
        if self._small and not self._labels and largest < min(self._integers_seen, _MOST_SMALL):
            self._small = max(self._small, largest + 1)
        if largest < self._small:
            return numbers.astype(np.int32)
        if not self._small:
            return self._integer_codes(numbers)
        codes, large = numbers.astype(np.int32), np.flatnonzero(numbers >= self._small)
        codes[large] = self._integer_codes(numbers[large])
        return codes

    def _integer_codes(self, numbers: np.ndarray) -> np.ndarray:
        codes, fresh = self._table.number(_frozen(numbers), _frozen(np.zeros_like(numbers)))
        self._labels.append(pl.Series(numbers[fresh].view(np.int64)))
        return codes + np.int32(self._small or 0)

    def _text_codes(self, text: pl.Series, place: Place) -> np.ndarray:
        # Two hashes give 95 bits. Among a billion ids, the odds that any two agree are 1e-11.
        keys, checks = text.hash(1).to_numpy(), text.hash(2).to_numpy() | np.uint64(1 << 63)
        codes, fresh = self._table.number(_frozen(keys), _frozen(checks))
        # Adding nothing copies the text, which would otherwise keep its whole batch alive.
        labels = (text.gather(fresh) + "").rename("")
        if not self.exact:
            refuse_rounded(labels, lambda row: place(int(fresh[row])))
        self._labels.append(labels)
        return codes + np.int32(self._small or 0)

    def _spellings(self) -> pl.Series:
        parts = [each for each in self._labels if len(each)] or [pl.Series(dtype=pl.Int64)]
        if any(each.dtype == pl.String for each in parts):
            parts = [each.cast(pl.String) for each in parts]
        return pl.concat(parts, rechunk=True)

    def meanings(self) -> np.ndarray | None:
        """For each code, that of its id, or MISSING. None if each is its own.

        The last item is for MISSING itself, so the array can be indexed with any code.
        """
        mixed = bool(self._small) or any(each.dtype != pl.String for each in self._labels)
        if (spelled := self._spellings()).dtype != pl.String:
            return None
        tidy = spelled if self.exact else self._tidied(spelled)
        changed = tidy.ne_missing(spelled)
        if mixed:
            changed |= _as_integers(tidy).is_not_null()
        if not len(tidy := tidy.filter(changed)):
            return None
        codes = self._codes_of_tidy(tidy, mixed)
        small = self._small or 0
        meanings = np.arange(small + sum(map(len, self._labels)) + 1, dtype=np.int32)
        meanings[small + np.flatnonzero(changed.to_numpy())] = codes
        meanings[-1] = MISSING
        return meanings

    def _codes_of_tidy(self, text: pl.Series, mixed: bool) -> np.ndarray:
        if not mixed:
            return self.codes(text, str)
        integers = _as_integers(text)
        return np.maximum(
            self.codes(integers, str), self.codes(text.set(integers.is_not_null(), None), str)
        )

    def _tidied(self, spelled: pl.Series) -> pl.Series:
        """Trimmed, with null for a missing id, and with 7.0 as 7 unless 7.5 is an id too."""
        text = as_text(spelled)
        wide = int(text.str.contains(spellings.FULL_WIDTH).sum())
        if wide and (self._integers_seen or text.str.contains(r"^[0-9]+$").any()):
            self.wide, text = wide, spellings.plain_digits(text)
        floats = text.str.contains(spellings.AS_FLOAT).arg_true()
        if len(floats) and not text.str.contains(_FRACTION).any():
            self.floats = len(floats)
            text = text.scatter(floats, spellings.whole_floats(text.gather(floats)))
        if (gaps := text.is_in(GAPS).fill_null(False)).any():
            others = text.filter(~gaps).drop_nulls()
            numbers = int(others.str.contains(rf"^[-+]?[\d ]+$|{spellings.ADDRESS}").sum())
            if self._small or numbers > 0.8 * len(others):  # Among names, NA is a name.
                text = text.set(gaps, None)
        usual = spellings.plain_encoding(text := spellings.addresses(text))
        if not (unusual := usual != text).any():
            return text
        merged = unusual & usual.is_in(text.implode())  # An id with no double keeps its spelling.
        self.look_alikes = int(merged.sum())
        return usual.zip_with(merged, text)

    def labels(self, codes: np.ndarray) -> pl.Series:
        """The id of each code: integers if all are, or else text."""
        small = self._small or 0
        hashed = np.flatnonzero(codes >= small)
        if not len(hashed):
            return pl.Series(codes.astype(np.int64))
        spelled = self._spellings().gather(codes[hashed] - small)
        if len(hashed) == len(codes):
            return spelled
        return pl.Series(codes).cast(spelled.dtype).scatter(hashed, spelled)


def _frozen(array: np.ndarray) -> np.ndarray:
    """Read-only as polars' arrays are, so that the kernel is compiled once."""
    array = array.view()
    array.flags.writeable = False
    return array


def _as_integers(text: pl.Series) -> pl.Series:
    """The integer that is printed as each text; null for 007, +7 and Ann."""
    integers = text.cast(pl.Int64, strict=False)
    return integers.set(integers.cast(pl.String).ne_missing(text), None)


def integers_if_all(text: pl.Series) -> pl.Series:
    """Integers, if each text is one as it is printed; or else the text."""
    if text.dtype != pl.String:
        return text
    integers = _as_integers(text)
    return integers if integers.null_count() == text.null_count() else text


def _integers_or_text(values: pl.Series, place: Place) -> pl.Series:
    dtype = values.dtype
    if dtype in (pl.Int64, pl.String):
        return values
    if dtype.is_nested() or dtype == pl.Duration:
        row = (dtype == pl.List and values.list.len().arg_max()) or 0
        raise EventlabError(
            f"{place(row)}: column {shown(values.name)} holds {dtype.base_type()} values, not ids. "
            "For a list of members, give --members."
        )
    if dtype.is_float():
        values = values.fill_nan(None)
        lossy = values.abs() >= (2.0**53 if dtype == pl.Float64 else 2.0**24)
        if lossy.any():
            row = lossy.arg_true()[0]
            raise lost_digits(values[row], place(row))
        if (values == values.floor()).all():
            return values.cast(pl.Int64)
    elif dtype.is_integer():
        integers = values.cast(pl.Int64, strict=False)
        if integers.null_count() == values.null_count():
            return integers
    elif dtype == pl.Binary:
        try:
            return values.cast(pl.String)
        except pl.exceptions.PolarsError:  # A hash or a UUID.
            return values.bin.encode("hex")
    return values.cast(pl.String)
