"""Tables in memory: those of pandas, polars and Arrow, and plain Python."""

import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading.table import Batch, Place, Table, distinct_names
from eventlab.runtime.progress import spans

#: Rows of a typed table that are looked at to find its layout, and that are read at once.
SAMPLE_ROWS = 10_000
BATCH_ROWS = 1 << 19


def rows_from(name: str, first: int) -> Place:
    return lambda row: f"{name}, row {first + row}"


def sliced_table(
    name: str,
    names: list[str],
    length: int,
    rows: Callable[[list[int], int, int], pl.DataFrame],
    first_row: int = 1,
) -> Table:
    """A table of which `rows(positions of columns, start, stop)` gives any part."""
    names = distinct_names(names)
    position = {name: at for at, name in enumerate(names)}

    def part(columns: Collection[str], start: int, stop: int) -> Batch:
        frame = rows([position[column] for column in columns], start, stop)
        frame.columns = list(columns)
        return Batch(frame, rows_from(name, first_row + start))

    def batches(needed: Collection[str], integers: Collection[str]) -> Iterator[Batch]:
        return (part(needed, *span) for span in spans(length, f"Reading {name}", BATCH_ROWS))

    return Table(name, names, lambda: part(names, 0, min(length, SAMPLE_ROWS)).frame, batches)


def frame_table(name: str, frame: pl.DataFrame, names: list[str], first_row: int = 1) -> Table:
    return sliced_table(
        name, names, len(frame), lambda at, start, stop: frame[start:stop, at], first_row
    )


def memory_table(data: Any, name: str = "table") -> Table:
    """A pandas, polars or Arrow table, a dict of columns, or an array of rows."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        return _pandas_table(data, name)
    named = isinstance(data, Mapping | pl.LazyFrame) or hasattr(data, "__arrow_c_stream__")
    if not (named or isinstance(data, list | tuple) or getattr(data, "ndim", 0) == 2):
        raise EventlabError(
            f"Cannot read a {type(data).__name__}. Give a path, or a pandas, polars or Arrow table."
        )
    try:
        if isinstance(data, pl.DataFrame | pl.LazyFrame):
            frame = data.lazy().collect()
            types: list[Any] = frame.dtypes
        elif named and not isinstance(data, Mapping):
            import pyarrow as pa

            arrow = pa.table(data)
            frame, types = from_arrow(arrow), arrow.schema.types
        else:
            columns = data if named else dict(enumerate(_transposed(data), 1))
            frame = pl.DataFrame({str(key): _column(cells) for key, cells in columns.items()})
            types = [getattr(each, "dtype", None) for each in columns.values()]
    except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise EventlabError(f"Cannot read the {name}: {cause}") from error
    table = frame_table(name, frame, frame.columns)
    return replace(table, header=named, zones=zones_of(table.columns, types))


def _transposed(rows: Any) -> Any:
    return rows.T if hasattr(rows, "T") else map(list, zip(*rows, strict=True))


def from_arrow(data: Any) -> pl.DataFrame:
    """An Arrow table or batch with its datetimes in UTC, since polars knows no zone like +05:30."""
    import pyarrow as pa

    def plain(column: Any) -> Any:
        zoned = getattr(column.type, "tz", None)
        return column.cast(pa.timestamp(column.type.unit)) if zoned else column

    names = distinct_names(data.schema.names)
    return pl.DataFrame([pl.Series(n, plain(c)) for n, c in zip(names, data.columns, strict=True)])


def zones_of(columns: Sequence[str], types: Sequence[Any]) -> dict[str, str]:
    """The zone of each column whose type, of any library, has one."""
    found = (getattr(each, "tz", None) or getattr(each, "time_zone", None) for each in types)
    zones = {name: str(zone) for name, zone in zip(columns, found, strict=True) if zone}
    return {name: re.sub(r"^UTC(?=[-+])", "", zone) for name, zone in zones.items()}


def _column(cells: Any) -> pl.Series:
    """Cells of one type as they are, and mixed ones as text."""
    if hasattr(cells, "dt") and getattr(cells.dtype, "tz", None):
        cells = cells.dt.tz_convert(None)
    if hasattr(cells, "dtype") and cells.dtype != object:
        with suppress(TypeError, ValueError, NotImplementedError, pl.exceptions.PolarsError):
            return pl.Series(pl.from_pandas(cells) if hasattr(cells, "iloc") else cells)
    cells = list(cells)
    some = set(map(type, cells[:20]))
    if str not in some and set(map(type, cells)) - {type(None)} in ({int}, {float}):
        with suppress(TypeError, OverflowError):
            return pl.Series(cells)
    return text_cells(cells)


def _pandas_table(data: Any, name: str) -> Table:
    header = not all(isinstance(each, int) for each in data.columns)
    if any(data.index.names) or data.index.dtype.kind == "M":
        levels = [each or "" for each in data.index.names]
        if not set(levels) <= set(data.columns):
            data = data.reset_index(names=levels, allow_duplicates=True)

    def rows(positions: list[int], start: int, stop: int) -> pl.DataFrame:
        columns = (data.iloc[start:stop, at] for at in positions)
        plain = (each.dt.start_time if "period" in str(each.dtype) else each for each in columns)
        return pl.DataFrame({str(at): _column(each) for at, each in enumerate(plain)})

    table = sliced_table(name, [each if header else "" for each in data.columns], len(data), rows)
    return replace(table, header=header, zones=zones_of(table.columns, list(data.dtypes)))


def text_cells(values: Sequence[Any]) -> pl.Series:
    """Python values of any kinds as text, or as lists of text if any is a list.

    >>> text_cells([[7, "a"], [], 9]).to_list()
    [['7', 'a'], None, ['9']]
    """
    examples = dict(zip(map(type, values), values, strict=True))
    if not (listed := {kind for kind, value in examples.items() if _is_list(value)}):
        return _spelled(values)
    import pyarrow as pa

    lists = [each if type(each) in listed else () if each is None else [each] for each in values]
    items = _spelled(list(chain.from_iterable(lists)))
    ends = pl.Series(np.cumsum([0, *map(len, lists)]))  # For numpy's, Arrow would import pandas.
    empty = (ends.diff()[1:] == 0).to_arrow()
    return pl.Series(pa.LargeListArray.from_arrays(ends.to_arrow(), items.to_arrow(), mask=empty))


def _is_list(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or getattr(value, "ndim", 0) > 0


def _spelled(values: Sequence[Any]) -> pl.Series:
    def text(value: Any) -> str | None:
        if value is None or isinstance(value, str):
            return value
        return None if str(value) in ("nan", "NaT", "<NA>") else str(value)

    if (kinds := set(map(type, values)) - {type(None)}) in ({str}, {int}):
        with suppress(TypeError, OverflowError):
            return pl.Series(values, dtype=pl.Int64 if int in kinds else pl.String).cast(pl.String)
    return pl.Series(list(map(text, values)), dtype=pl.String)
