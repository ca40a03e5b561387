"""What every format is turned into: a sample to look at, and batches of rows."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

#: Rows of a typed table that are looked at to find its layout, and that are read at once.
SAMPLE_ROWS = 10_000
BATCH_ROWS = 1 << 19

#: How programs write a missing number or time. As ids, these are nodes.
EMPTY = ["NA", "NaN", "nan", "NaT", "null", "NULL", "None", "\\N"]

#: Says where a batch's row is, as in "calls.csv, line 12".
Place = Callable[[int], str]
#: Columns of text that may come already parsed: integers whose spelling matters ("id") or does
#: not ("number"), and ISO times without an offset ("moment") or with one ("zoned").
Hints = Mapping[str, str]


@dataclass(frozen=True)
class Batch:
    frame: pl.DataFrame
    place: Place
    #: The length of the text that it was parsed from, which it may keep in memory.
    text_bytes: int = 0

    def filter(self, keep: pl.Series) -> Batch:
        return Batch(
            self.frame.filter(keep), lambda row: self.place(keep.arg_true()[row]), self.text_bytes
        )


@dataclass
class Table:
    """One file, or one table in memory.

    Attributes:
        name: What messages call it.
        columns: Their names. One without a name is called by its number from 1.
        first_rows: Gives the `sample`, which is wanted only of a log's first table.
        batches: Takes the columns that are needed, and hints. It can be called again.
        header: Whether the columns have names.
        standard: Whether the columns are named for their roles, as a reader's are.
        undirected: Whether the format says that both ends act.
        saved: The metadata of eventlab's own Parquet.
        remarks: What was guessed or passed over. It may grow while the batches are read.
    """

    name: str
    columns: Sequence[str]
    first_rows: Callable[[], pl.DataFrame]
    batches: Callable[[Collection[str], Hints], Iterator[Batch]]
    header: bool = True
    standard: bool = False
    undirected: bool = False
    bipartite: bool = False
    warnings: Sequence[str] = ()
    removals: str | None = None
    dropped: Mapping[str, int] = field(default_factory=dict)
    saved: dict[str, Any] | None = None
    remarks: list[str] = field(default_factory=list)

    @cached_property
    def sample(self) -> pl.DataFrame:
        return self.first_rows()

    def adjusted(self, adjust: Callable[[Batch, int], Batch]) -> Table:
        """This table, with `adjust(batch, rows before it)` applied to every batch."""

        def batches(needed: Collection[str], hints: Hints) -> Iterator[Batch]:
            start = 0
            for batch in self.batches(needed, hints):
                yield adjust(batch, start)
                start += len(batch.frame)

        def first_rows() -> pl.DataFrame:
            return adjust(Batch(self.sample, str), 0).frame

        return replace(self, first_rows=first_rows, batches=batches)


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


def text_cells(values: Sequence[Any]) -> pl.Series:
    """Python values of any kinds as text, or as lists of text if any is a list."""

    def is_list(value: Any) -> bool:
        return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0

    kinds = set(map(type, values))
    if kinds <= {str, int, type(None)}:
        return _spelled(values, kinds)
    examples = dict(zip(map(type, values), values, strict=True))
    if not (listed := {kind for kind, value in examples.items() if is_list(value)}):
        return _spelled(values, kinds)
    lists = [each if type(each) in listed else () if each is None else [each] for each in values]
    items = list(chain.from_iterable(lists))
    return lists_of(_spelled(items, set(map(type, items))), list(map(len, lists)))


def _spelled(values: Sequence[Any], kinds: set[type]) -> pl.Series:
    def text(value: Any) -> str | None:
        if value is None or isinstance(value, str):
            return value
        return None if str(value) in ("nan", "NaT", "<NA>") else str(value)

    if kinds <= {str, type(None)}:
        return pl.Series(values, dtype=pl.String)
    if kinds <= {int, type(None)}:
        with suppress(TypeError, OverflowError):
            return pl.Series(values, dtype=pl.Int64).cast(pl.String)
    return pl.Series(list(map(text, values)), dtype=pl.String)


def lists_of(items: pl.Series, sizes: Sequence[int] | np.ndarray) -> pl.Series:
    """Consecutive lists of these sizes. One of none is null.

    >>> lists_of(pl.Series([7, 8, 9]), [2, 0, 1]).to_list()
    [[7, 8], None, [9]]
    """
    sizes = np.asarray(sizes, np.int64)
    rows = pl.DataFrame({"row": np.repeat(np.arange(len(sizes)), sizes), "item": items})
    lists = rows.set_sorted("row").group_by("row", maintain_order=True).agg("item")["item"]
    if len(lists) == len(sizes):
        return lists
    return lists.gather(pl.Series(np.cumsum(sizes > 0) - 1).set(pl.Series(sizes == 0), None))


def shown(value: object) -> str:
    """A cell, quoted and cut short for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")
