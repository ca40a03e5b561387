"""Ids as small integer codes.

While batches are read, each spelling gets a code. Trimming, floats and exclusions are settled
afterwards, once for each spelling and not once for each row.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading.table import EMPTY, Place, shown

if TYPE_CHECKING:
    from eventlab.reading.values.hash_table import Interner

MISSING, EXCLUDED = -1, -2

#: An integer id below this is its own code, and needs no hash table.
SMALL = 1 << 24
#: A long log may raise that as far as this, which leaves room to double codes for two modes.
_MOST_SMALL = 1 << 29

#: What stands for a missing value among numbers.
GAPS = [*EMPTY, "n/a", "-", ".", "?"]

_FLOAT = r"^(-?(?:0|[1-9]\d*))(?:\.0+|,00?)$"
_SCIENTIFIC = r"^-?\d(?:[.,]\d+)?[eE]\+\d\d$"
# Anchored, so that a long id of other text is passed over at its first letter.
_ROUNDED = r"^\s*-?(?:[0-9.,]+[eE]\+[0-9]{2}|[0-9]{16,}[.,]0+)\s*$"
#: An email address, and one in the forms that mail programs give it.
ADDRESS = r"[\w.+%=&#-][\w.+%=&#'-]*@[\w-]+(?:\.[\w-]+)*"
_MAILBOX = (
    rf"""^(?:(?:"[^"]*"|[^@<>;]*|{ADDRESS}) ?[<\[]|['"])?\s*(?i:mailto:|smtp:)?({ADDRESS})"""
    r"""\s*[>\]'"]?(?: ?\([^()@]*\))?[;,]?$"""
)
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
        from eventlab.reading.values.hash_table import (
            Interner,  # Small integers never wait for numba.
        )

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
            _refuse_rounded(labels, lambda row: place(int(fresh[row])))
        self._labels.append(labels)
        return codes + np.int32(self._small or 0)

    def _spellings(self) -> pl.Series:
        parts = [each for each in self._labels if len(each)] or [pl.Series(dtype=pl.Int64)]
        if any(each.dtype == pl.String for each in parts):
            parts = [each.cast(pl.String) for each in parts]
        return pl.concat(parts, rechunk=True)

    def meanings(self, excluded: Sequence[str] = ()) -> np.ndarray | None:
        """For each code, that of its id, or MISSING or EXCLUDED. None if each is its own.

        The last item is for MISSING itself, so the array can be indexed with any code.
        """
        mixed = bool(self._small) or any(each.dtype != pl.String for each in self._labels)
        spellings = self._spellings()
        rows, tidy = np.empty(0, np.int64), spellings.clear().cast(pl.String)
        if spellings.dtype == pl.String:
            tidy = spellings if self.exact else self._tidied(spellings)
            changed = tidy.ne_missing(spellings)
            if mixed:
                changed |= _as_integers(tidy).is_not_null()
            rows, tidy = changed.arg_true().to_numpy(), tidy.filter(changed)
        if not len(rows) and not excluded:
            return None
        codes = self._codes_of_tidy(tidy, mixed)
        unwanted = self._codes_of_tidy(pl.Series(excluded, dtype=pl.String), mixed)
        small = self._small or 0
        count = small + sum(map(len, self._labels))
        meanings = np.arange(count + 1, dtype=np.int32)
        meanings[-1] = MISSING
        meanings[small + rows.astype(np.int64)] = codes
        if excluded:
            meanings[np.isin(meanings, unwanted)] = EXCLUDED
        return meanings

    def _codes_of_tidy(self, text: pl.Series, mixed: bool) -> np.ndarray:
        if not mixed:
            return self.codes(text, str)
        integers = _as_integers(text)
        return np.maximum(
            self.codes(integers, str), self.codes(text.set(integers.is_not_null(), None), str)
        )

    def _tidied(self, spellings: pl.Series) -> pl.Series:
        """Trimmed, with null for a missing id, and with 7.0 as 7 unless 7.5 is an id too."""
        text = spellings.str.strip_chars()
        text = self._narrowed(text.set(text == "", None))
        floats = text.str.contains(f"{_FLOAT}|{_SCIENTIFIC}").arg_true()
        if len(floats) and not text.str.contains(_FRACTION).any():
            self.floats = len(floats)
            text = text.scatter(floats, whole_floats(text.gather(floats)))
        if (gaps := text.is_in(GAPS).fill_null(False)).any():
            others = text.filter(~gaps).drop_nulls()
            numbers = int(others.str.contains(rf"^[-+]?[\d ]+$|{ADDRESS}").sum())
            if self._small or numbers > 0.8 * len(others):  # Among names, NA is a name.
                text = text.set(gaps, None)
        return self._merge_look_alikes(addresses(text))

    def _narrowed(self, text: pl.Series) -> pl.Series:
        """Among plain numbers, one typed in full-width digits is the same number."""
        wide = text.str.contains(r"^[0-9]*[０-９][0-9０-９]*$").arg_true()
        if not len(wide) or not (self._integers_seen or text.str.contains(r"^[0-9]+$").any()):
            return text
        self.wide = len(wide)
        return text.scatter(wide, text.gather(wide).str.normalize("NFKC"))

    def _merge_look_alikes(self, text: pl.Series) -> pl.Series:
        """One spelling for ids that differ only in how an accent or a space is encoded."""
        foreign = (text.str.len_bytes() != text.str.len_chars()).arg_true()
        usual = text.gather(foreign).str.normalize("NFC").str.replace_all("\u00a0", " ")
        if not (unusual := usual != text.gather(foreign)).any():
            return text
        merged = unusual & usual.is_in(text.implode())
        self.look_alikes = int(merged.sum())
        return text.scatter(foreign.filter(merged), usual.filter(merged))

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


def addresses(text: pl.Series) -> pl.Series:
    """Each email address without its display name, in lower case. Other text stays.

    >>> addresses(pl.Series(['"Lee, Pat" <P@x.org>', "@Pat", "p@x.org (Pat)"])).to_list()
    ['p@x.org', '@Pat', 'p@x.org']
    """
    if not text.str.contains("@", literal=True).any():
        return text
    rows = text.str.contains(r"""[\p{Lu}\s<'";,:]""").arg_true()
    found = text.gather(rows).str.extract(_MAILBOX).str.to_lowercase()
    return text.clone().scatter(rows, found.fill_null(text.gather(rows)))


def whole_floats(text: pl.Series) -> pl.Series:
    """Whole numbers that were saved as floats, spelled as integers. Other text stays.

    >>> whole_floats(pl.Series(["7.0", "1e+05", "1e3", "007"])).to_list()
    ['7', '100000', '1e3', '007']
    """
    text = text.str.replace(_FLOAT, "$1")
    if len(rows := text.str.contains(_SCIENTIFIC).arg_true()):
        numbers = _as_floats(text.gather(rows))
        spelled = numbers.cast(pl.Int64, strict=False).cast(pl.String)
        text = text.scatter(rows, spelled.zip_with(numbers % 1 == 0, text.gather(rows)))
    return text


def _as_floats(text: pl.Series) -> pl.Series:
    return text.str.replace(",", ".").cast(pl.Float64)


def _integers_or_text(values: pl.Series, place: Place) -> pl.Series:
    dtype = values.dtype
    if dtype in (pl.Int64, pl.String):
        return values
    if dtype.is_nested() or dtype == pl.Duration:
        raise EventlabError(
            f"{place(0)}: column {shown(values.name)} holds {dtype.base_type()} values, not ids. "
            "For a list of members, give --members."
        )
    if dtype.is_float():
        values = values.fill_nan(None)
        lossy = values.abs() >= (2.0**53 if dtype == pl.Float64 else 2.0**24)
        if lossy.any():
            row = lossy.arg_true()[0]
            raise _lost_digits(values[row], place(row))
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


def _refuse_rounded(labels: pl.Series, place: Place) -> None:
    if not len(labels) or (cast(str, labels.min()) >= "A" and cast(str, labels.max()) < "~"):
        return  # All start with a letter.
    suspects = labels.str.contains(_ROUNDED).arg_true()
    if not len(suspects):
        return
    text = labels.gather(suspects).str.strip_chars()
    numeric = text.str.contains(f"{_FLOAT}|{_SCIENTIFIC}")
    suspects, text = suspects.filter(numeric), text.filter(numeric)
    size = _as_floats(text).abs()
    digits = text.str.replace(r"[eE].*", "").str.count_matches(r"\d")
    # R writes 100000 as 1e+05, which is exact. A spreadsheet's 4.47912E+11 is not.
    short = (digits <= 3) & (size < 1e11) & text.str.contains("e")
    lossy = (size >= 2.0**53) | ~(short | (size < 10.0 ** digits.cast(pl.Float64)))
    if lossy.any():
        row = cast(int, lossy.arg_true()[0])
        raise _lost_digits(text[row], place(suspects[row]))


def refuse_fifteen_digits(ids: pl.Series, name: str) -> None:
    """Refuse long ids that a spreadsheet has cut to 15 digits and filled with zeros."""
    long = ids.filter(ids >= 10**15 if ids.dtype.is_integer() else ids.str.len_bytes() > 15)
    long = long.head(10_000).cast(pl.String)
    long = long.filter(long.str.contains(r"^[1-9][0-9]+$"))
    cut = long.filter(long.str.contains(r"^[0-9]{15}0+$") & ~long.str.contains(r"^[0-9]{9}0+$"))
    # Six such zeros are one chance in a million.
    if len(cut) >= 0.4 * len(long) and (cut.str.len_bytes() - 15).sum() >= 6:
        raise _lost_digits(cut[0], name)


def _lost_digits(value: object, place: str) -> EventlabError:
    return EventlabError(
        f"{place}: the id {shown(value)} was stored as a float and has lost digits, so different "
        "nodes may have merged. Export the ids again, as text."
    )
