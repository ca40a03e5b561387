"""Ids that have lost digits as floats, so that different nodes may have merged."""

from typing import cast

import polars as pl

from eventlab.errors import EventlabError
from eventlab.events.spellings import AS_FLOAT, as_floats
from eventlab.reading.table import Place, shown

# Anchored, so that a long id of other text is passed over at its first letter.
_ROUNDED = r"^\s*-?(?:[0-9.,]+[eE]\+[0-9]{2}|[0-9]{16,}[.,]0+)\s*$"


def refuse_rounded(labels: pl.Series, place: Place) -> None:
    if not len(labels) or (cast(str, labels.min()) >= "A" and cast(str, labels.max()) < "~"):
        return  # All start with a letter.
    suspects = labels.str.contains(_ROUNDED).arg_true()
    if not len(suspects):
        return
    text = labels.gather(suspects).str.strip_chars()
    numeric = text.str.contains(AS_FLOAT)
    suspects, text = suspects.filter(numeric), text.filter(numeric)
    size = as_floats(text).abs()
    digits = text.str.replace(r"[eE].*", "").str.count_matches(r"\d")
    # R writes 100000 as 1e+05, which is exact. A spreadsheet's 4.47912E+11 is not.
    short = (digits <= 3) & (size < 1e11) & text.str.contains("e")
    lossy = (size >= 2.0**53) | ~(short | (size < 10.0 ** digits.cast(pl.Float64)))
    if lossy.any():
        row = cast(int, lossy.arg_true()[0])
        raise lost_digits(text[row], place(suspects[row]))


def refuse_fifteen_digits(ids: pl.Series, name: str) -> None:
    """Refuse long ids that a spreadsheet has cut to 15 digits and filled with zeros."""
    long = ids.filter(ids >= 10**15 if ids.dtype.is_integer() else ids.str.len_bytes() > 15)
    long = long.head(10_000).cast(pl.String)
    long = long.filter(long.str.contains(r"^[1-9][0-9]+$"))
    cut = long.filter(long.str.contains(r"^[0-9]{15}0+$") & ~long.str.contains(r"^[0-9]{9}0+$"))
    # Six such zeros are one chance in a million.
    if len(cut) >= 0.4 * len(long) and (cut.str.len_bytes() - 15).sum() >= 6:
        raise lost_digits(cut[0], name)


def lost_digits(value: object, place: str) -> EventlabError:
    return EventlabError(
        f"{place}: the id {shown(value)} was stored as a float and has lost digits, so different "
        "nodes may have merged. Export the ids again, as text."
    )
