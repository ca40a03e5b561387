"""What every format is turned into: a sample to look at, and batches of rows."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import polars as pl

#: How programs write a missing number or time. Among names, these are nodes.
EMPTY = ["NA", "NaN", "nan", "NaT", "null", "NULL", "None", "\\N", "N/A", "#N/A", "<NA>"]

#: Says where a batch's row is, as in "calls.csv, line 12".
Place = Callable[[int], str]


@dataclass(frozen=True)
class Batch:
    frame: pl.DataFrame
    place: Place

    def filter(self, keep: pl.Series) -> Batch:
        return Batch(self.frame.filter(keep), lambda row: self.place(keep.arg_true()[row]))


@dataclass(frozen=True)
class Saved:
    """What a file that eventlab wrote says of its log, beside its direction and modes.

    Attributes:
        clock: Those fields of its `Clock` that it gives.
        exact: Whether its ids and times are stored as they were, and need no tidying.
    """

    clock: Mapping[str, Any]
    exact: bool = False
    types: Sequence[str] = ()
    record: Mapping[str, Any] = field(default_factory=dict)
    node_table: pl.DataFrame | None = None


@dataclass
class Table:
    """One file, or one table in memory.

    Attributes:
        name: What messages call it.
        columns: Their names. One without a name is called by its number from 1.
        first_rows: Gives the `sample`, which is wanted only of a log's first table.
        batches: Takes the columns that are needed, and those that may come as integers where
            that keeps their spelling. It can be called again.
        header: Whether the columns have names.
        standard: Whether the columns are named for their roles, as a reader's are.
        undirected, bipartite, removals, dropped, warnings: What the format says, as in `Rows`.
        zones: The zone of each column of datetimes that has one. Its values are in UTC.
        remarks: What was guessed or passed over. It may grow while the batches are read.
    """

    name: str
    columns: Sequence[str]
    first_rows: Callable[[], pl.DataFrame]
    batches: Callable[[Collection[str], Collection[str]], Iterator[Batch]]
    header: bool = True
    standard: bool = False
    undirected: bool = False
    bipartite: bool = False
    warnings: Sequence[str] = ()
    removals: str | None = None
    dropped: Mapping[str, int] = field(default_factory=dict)
    zones: Mapping[str, str] = field(default_factory=dict)
    saved: Saved | None = None
    remarks: list[str] = field(default_factory=list)

    @cached_property
    def sample(self) -> pl.DataFrame:
        return self.first_rows()

    def adjusted(self, adjust: Callable[[Batch, int], Batch]) -> Table:
        """This table, with `adjust(batch, rows before it)` applied to every batch."""

        def batches(needed: Collection[str], integers: Collection[str]) -> Iterator[Batch]:
            start = 0
            for batch in self.batches(needed, integers):
                yield adjust(batch, start)
                start += len(batch.frame)

        def first_rows() -> pl.DataFrame:
            return adjust(Batch(self.sample, str), 0).frame

        return replace(self, first_rows=first_rows, batches=batches)

    def with_constants(self, values: Mapping[str, Any]) -> Table:
        """This table, with a further column for each value."""
        if not (new := {name: each for name, each in values.items() if name not in self.columns}):
            return self

        def stored(needed: Collection[str], integers: Collection[str]) -> Iterator[Batch]:
            return self.batches(*([n for n in each if n not in new] for each in (needed, integers)))

        constants = [pl.lit(value).alias(name) for name, value in new.items()]
        wider = replace(self, columns=[*self.columns, *new], batches=stored)
        return wider.adjusted(lambda b, _: Batch(b.frame.with_columns(constants), b.place))

    def described_by(self, part: Any) -> Table:
        """This table as a reader's, with what its `Rows` or `TextFile` says."""
        said = {name: getattr(part, name) for name in ("undirected", "bipartite", "removals")}
        return replace(self, standard=True, **said)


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


def listing(columns: Sequence[str]) -> str:
    """
    >>> listing(["a", "b", "c"])
    "'a', 'b' and 'c'"
    """
    shortened = [shown(each) for each in columns[:12]]
    return " and ".join(filter(None, [", ".join(shortened[:-1]), shortened[-1]]))
