"""From records to the tables that a reader yields. Imported only when a reader reads."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from eventlab.reading import Rows

#: Rows and members in a batch. Each batch costs some sixty calls into polars.
_BATCH_CELLS = 1 << 17


@dataclass
class Places(Sequence[str]):
    """Each row's file and its line, or other `unit`, spelled only when a message needs it."""

    files: list[str] = field(default_factory=list)
    numbers: list[int] = field(default_factory=list)
    unit: str = "line"

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, row: Any) -> Any:
        within = f", {self.unit} {self.numbers[row]}" if self.numbers else ""
        return self.files[row] + within

    def only(self, rows: list[int]) -> Places:
        numbers = self.numbers and [self.numbers[row] for row in rows]
        return Places([self.files[row] for row in rows], numbers, self.unit)


type Batch = tuple[pl.DataFrame, Places]


def lists_of(items: pl.Series, sizes: Sequence[int] | np.ndarray) -> pl.Series:
    """Consecutive lists of these sizes.

    >>> lists_of(pl.Series([7, 8, 9]), [2, 0, 1]).to_list()
    [[7, 8], [], [9]]
    """
    # Given numpy's array, Arrow would import pandas, which takes longer than a small log does.
    offsets = pl.Series(np.r_[0, np.cumsum(sizes, dtype=np.int64)]).to_arrow()
    return pl.Series(pa.LargeListArray.from_arrays(offsets, items.to_arrow()))


def _texts(values: list[Any]) -> pl.Series:
    """As text, ids keep every digit, and a batch of years can be part of a column of dates."""
    try:
        return pl.Series(values, dtype=pl.String)
    except TypeError:
        return pl.Series([None if each is None else str(each) for each in values], dtype=pl.String)


def tabulate[Record](
    found: Iterable[tuple[list[Record], Places]],
    columns_of: Callable[[list[Record]], dict[str, list[Any]]],
) -> Iterator[Batch]:
    """Batches of text, with a row for each record.

    From `columns_of`, "members" holds all the rows' members end to end, and "sizes" counts them.
    """
    cells, places = defaultdict[str, list[Any]](list), Places()

    def batch() -> Batch:
        sizes = cells.pop("sizes")
        columns = {name: _texts(values) for name, values in cells.items()}
        return pl.DataFrame(columns | {"members": lists_of(columns["members"], sizes)}), places

    for records, more in found:
        full = len(places) + len(cells["members"]) >= _BATCH_CELLS
        if full or (places and places.unit != more.unit):
            yield batch()
            cells, places = defaultdict(list), Places()
        for name, values in columns_of(records).items():
            cells[name] += values
        places.files += more.files
        places.numbers += more.numbers
        places.unit = more.unit
    if places:
        yield batch()


class Repeats:
    """Finds the keys that have come before, in eight bytes for each.

    Keys are compared by a 64-bit hash, so two of 10⁸ are confused in one log of 4,000.

    >>> repeats = Repeats()
    >>> repeats.marks(pl.Series(["a", None, "a", None])).tolist()
    [False, False, True, False]
    >>> repeats.marks(pl.Series(["b", "a"])).tolist()
    [False, True]
    """

    def __init__(self) -> None:
        # Each is sorted, and over twice as long as the next, so there are few to search.
        self._runs: list[np.ndarray] = []

    def marks(self, keys: pl.Series) -> np.ndarray:
        hashes = keys.hash()
        known = keys.is_not_null().to_numpy()
        marks = known & ~hashes.is_first_distinct().to_numpy()
        new = np.sort(hashes.to_numpy()[known])
        for run in self._runs:
            if len(old := new[run.take(run.searchsorted(new), mode="clip") == new]):
                marks |= np.isin(hashes.to_numpy(), old)
        while self._runs and len(self._runs[-1]) <= 2 * len(new):
            new = np.sort(np.concatenate([self._runs.pop(), new]))
        if len(new):
            self._runs.append(new)
        return marks


def once_each(batches: Iterable[Batch]) -> Iterator[Rows]:
    """The rows but for those whose "key" has come before, as it does in overlapping exports."""
    repeats = Repeats()
    for frame, places in batches:
        marks = repeats.marks(frame["key"])
        if count := int(marks.sum()):
            frame, places = frame.filter(~marks), places.only(np.flatnonzero(~marks).tolist())
        yield Rows(frame.drop("key"), places, dropped={"repeated_record": count})


def closing_note(remarks: Sequence[str] = (), **dropped: int) -> Rows:
    """What is known only once every row has been read."""
    return Rows({"members": []}, remarks=remarks, dropped=dropped)
