"""What every format is turned into: a sample to look at, and batches of rows."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import polars as pl

#: Rows of a typed table that are looked at to find its layout, and that are read at once.
SAMPLE_ROWS = 10_000
BATCH_ROWS = 1 << 19

#: How programs write a missing number or time. As ids, these are nodes.
EMPTY = ["NA", "NaN", "nan", "NaT", "null", "NULL", "None", "\\N"]

#: Says where a batch's row is, as in "calls.csv, line 12".
Place = Callable[[int], str]


@dataclass(frozen=True)
class Batch:
    frame: pl.DataFrame
    place: Place

    def filter(self, keep: pl.Series) -> Batch:
        return Batch(self.frame.filter(keep), lambda row: self.place(keep.arg_true()[row]))


@dataclass
class Table:
    """One file, or one table in memory.

    Attributes:
        name: What messages call it.
        sample: Its first rows. Columns without a name are named by their number from 1.
        batches: Takes the columns that are needed, and those that may come as integers if
            that changes no cell's spelling. It can be called again.
        header: Whether the columns have names.
        standard: Whether the columns are named for their roles, as a reader's are.
        undirected: Whether the format says that both ends act.
        saved: The metadata of eventlab's own Parquet.
        remarks: What was guessed or passed over. It may grow while the batches are read.
    """

    name: str
    sample: pl.DataFrame
    batches: Callable[[Collection[str], Collection[str]], Iterator[Batch]]
    header: bool = True
    standard: bool = False
    undirected: bool = False
    saved: dict[str, Any] | None = None
    remarks: list[str] = field(default_factory=list)


def distinct_names(names: Iterable[object]) -> list[str]:
    """
    >>> distinct_names([" id", "", "id"])
    ['id', '2', 'id (3)']
    """
    found: dict[str, None] = {}
    for number, name in enumerate(names, 1):
        text = " ".join(str(name).split()) or str(number)
        found[f"{text} ({number})" if text in found else text] = None
    return list(found)


def as_text(values: pl.Series) -> pl.Series:
    """Trimmed text, with null for an empty cell or for what has no spelling."""
    if values.dtype.is_nested() or values.dtype in (pl.Object, pl.Duration, pl.Binary):
        return pl.Series(values.name, [None] * len(values), pl.String)
    if values.dtype.is_float():
        values = values.fill_nan(None)
    text = values.cast(pl.String).str.strip_chars()
    empty = text == ""
    return text.set(empty, None) if empty.any() else text


def shown(value: object) -> str:
    """A cell, quoted and cut short for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
