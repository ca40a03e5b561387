"""Joining small batches, since each has a cost whatever its size."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from itertools import accumulate

import polars as pl

from eventlab.reading.table import Batch

_ENOUGH_ROWS = 1 << 16


def joined_batches(numbered: Iterable[tuple[Batch, int]]) -> Iterator[tuple[Batch, int]]:
    """The same rows in fewer batches. Each comes with the number of its last table."""
    parts: list[Batch] = []
    rows = last = 0
    for batch, table in numbered:
        if parts and batch.frame.dtypes != parts[0].frame.dtypes:
            yield _joined(parts), last
            parts, rows = [], 0
        parts.append(batch)
        rows, last = rows + len(batch.frame), table
        # A batch's place keeps its text alive, so few are held.
        if rows >= _ENOUGH_ROWS or len(parts) >= 64 or len(batch.frame) > 2000:
            yield _joined(parts), last
            parts, rows = [], 0
    if parts:
        yield _joined(parts), last


def _joined(parts: list[Batch]) -> Batch:
    if len(parts) == 1:
        return parts[0]
    starts = [0, *accumulate(len(each.frame) for each in parts)]
    places = [each.place for each in parts]

    def place(row: int) -> str:
        part = bisect_right(starts, row) - 1
        return places[part](row - starts[part])

    return Batch(pl.concat([each.frame for each in parts], rechunk=True), place)
