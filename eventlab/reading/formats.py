"""Opening a file or an object in memory as a `Table`, whatever its format."""

import re
import sys
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from eventlab.errors import EventlabError, unknown_name
from eventlab.events import EventLog
from eventlab.reading.delimited import SAMPLE_BYTES, TextTables
from eventlab.reading.dialect import Row, find_header
from eventlab.reading.files import damaged, first_line, is_workbook, magic, text_blocks
from eventlab.reading.native import metadata_of, saved_metadata, stored_rows
from eventlab.reading.options import Options
from eventlab.reading.overlapping import interruptibly
from eventlab.reading.table import (
    BATCH_ROWS,
    SAMPLE_ROWS,
    Batch,
    Hints,
    Table,
    as_text,
    distinct_names,
    text_cells,
)
from eventlab.results.result import SAVED
from eventlab.runtime.progress import spans, task
from eventlab.text import counted

_DOCUMENT = re.compile(
    rb"\s*((//|```).*\n\s*)*"
    rb'(\[\s*[{\[]|\{\s*"|<(\?xml|!DOCTYPE|html)|\*[Vv]ertices|%%Matrix|graph\s*\[)'
)


def file_table(path: Path, options: Options, texts: TextTables) -> Table | None:
    """The table in a file, or None if it is empty. The content tells the format, not the name."""
    if (start := magic(path)).startswith(b"PAR1"):
        return _parquet_table(path)
    if is_workbook(path, start):
        return interruptibly(lambda: _sheet_table(path, options))
    top = b""
    for _, block in text_blocks(path, options.encoding, SAMPLE_BYTES):
        top += block
        if len(top) >= SAMPLE_BYTES // 2 and re.search(rb"(?m)^[^#%\n]", block):
            break
    if top[257:262] == b"ustar":
        raise EventlabError(f"{path.name} is a tar archive. Unpack it, and give what it holds.")
    if b"\0" in top:
        line = top.count(b"\n", 0, top.index(b"\0")) + 1
        raise EventlabError(
            f"{path.name} is not UTF-8 text, Parquet or a workbook: line {line} has a zero byte. "
            "If it is a spreadsheet's 'Unicode text', give --encoding utf-16."
        )
    if SAVED.match(top[: 1 << 16]):
        raise EventlabError(f"{path.name} is a saved result. Only `compare` and `fit` take one.")
    if re.match(rb'\s*(.*\n){0,3}[ \t]*\{[ \t]*"[^"\n]*"\s*:', top) and top.lstrip()[:1] != b"[":
        from eventlab.reading.json_lines import json_table

        return json_table(path, top, options)
    if _DOCUMENT.match(top):
        raise EventlabError(
            f"{path.name} is a document or a graph file, not a table of events. "
            "Save it as CSV, or as JSON Lines with one object to a line."
        )
    return texts.sniffed(path, top)


def _sliced_table(
    name: str,
    names: list[str],
    length: int,
    rows: Callable[[list[int], int, int], pl.DataFrame],
    first_row: int = 1,
) -> Table:
    """A table of which `rows(positions of columns, start, stop)` gives any part."""
    names = distinct_names(names)

    def part(columns: Collection[str], start: int, stop: int) -> Batch:
        frame = rows([names.index(column) for column in columns], start, stop)
        frame.columns = list(columns)
        return Batch(frame, lambda row: f"{name}, row {first_row + start + row}")

    def batches(needed: Collection[str], hints: Hints) -> Iterator[Batch]:
        return (part(needed, *span) for span in spans(length, f"Reading {name}", BATCH_ROWS))

    return Table(name, names, lambda: part(names, 0, min(length, SAMPLE_ROWS)).frame, batches)


def _frame_table(name: str, frame: pl.DataFrame, names: list[str], first_row: int = 1) -> Table:
    return _sliced_table(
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
        elif isinstance(data, Mapping):
            frame = pl.DataFrame({str(key): _column(cells) for key, cells in data.items()})
        elif named:
            frame = pl.DataFrame(data)
        else:
            columns = data.T if hasattr(data, "T") else map(list, zip(*data, strict=True))
            frame = pl.DataFrame({str(at): _column(cells) for at, cells in enumerate(columns, 1)})
    except (pl.exceptions.PolarsError, TypeError, ValueError) as error:
        raise EventlabError(f"Cannot read the {name}: {first_line(error)}") from error
    table = _frame_table(name, frame, frame.columns)
    table.header = named
    return table


def log_table(log: EventLog) -> Table:
    """A log as the table that its Parquet file would be."""
    names = stored_rows(log, 0, 0).columns
    table = _sliced_table(
        log.name, names, len(log), lambda at, start, stop: stored_rows(log, start, stop)[:, at]
    )
    table.saved, table.standard, table.undirected = metadata_of(log), True, not log.directed
    table.bipartite = log.bipartite
    return table


def _column(cells: Any) -> pl.Series:
    """Cells of one type as they are, and mixed ones as text."""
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

    table = _sliced_table(name, [each if header else "" for each in data.columns], len(data), rows)
    table.header = header
    return table


@contextmanager
def _undamaged(
    path: Path, kind: type[BaseException] = pl.exceptions.PanicException
) -> Iterator[None]:
    try:
        yield
    except (pl.exceptions.PolarsError, OSError, kind) as error:
        raise damaged(path, error) from error


def _parquet_table(path: Path) -> Table:
    with _undamaged(path):
        scan = pl.scan_parquet(path.absolute(), glob=False, hive_partitioning=False)
        names, length = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    # Rows are decoded a row group at a time, so a longer stretch is kept for the next batches.
    held: dict[tuple[int, ...], tuple[int, pl.DataFrame]] = {}

    def rows(positions: list[int], start: int, stop: int) -> pl.DataFrame:
        first, frame = held.get(tuple(positions), (0, None))
        if frame is None or not first <= start <= stop <= first + len(frame):
            first, count = start, 4 * BATCH_ROWS if stop > SAMPLE_ROWS else stop - start
            held.clear()
            with _undamaged(path):
                frame = scan.select(pl.nth(positions)).slice(start, count).collect()
            held[tuple(positions)] = first, frame
        return frame[start - first : stop - first]

    table = _sliced_table(path.name, names, length, rows)
    if saved := saved_metadata(path):
        table.saved, table.standard, table.undirected = saved, True, not saved["directed"]
    return table


def _sheet_table(path: Path, options: Options) -> Table | None:
    import fastexcel

    with _undamaged(path, fastexcel.FastExcelError), task(f"Reading {path.name}"):
        book = fastexcel.read_excel(path.read_bytes())
        if options.sheet and options.sheet not in book.sheet_names:
            raise unknown_name("sheet", options.sheet, book.sheet_names)
        sheets = [
            book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            for title in ([options.sheet] if options.sheet else book.sheet_names)
        ]
        if not (sheets := [each for each in sheets if each.height]):
            return None
        sheet = max(sheets, key=lambda each: each.height * each.width)
        text = pl.DataFrame(sheet.to_arrow())  # Unlike to_polars, this releases the GIL.
        cells = ([(cell or "").strip() for cell in row] for row in text.head(200).rows())
        rows = [Row(row, at, at + 1) for at, row in enumerate(cells) if any(row)]
        header, first = find_header(rows, text.width, path.name, options)
        skip = rows[first].start if first < len(rows) else len(text)
        frame = text[skip:]
        for column in frame.get_columns():
            if column.str.contains(r"^-?\d{16,}$").any():
                # Text keeps its digits, and a number only 15. Spell that so that it shows.
                [typed] = book.load_sheet(
                    sheet.name, header_row=None, skip_rows=skip, use_columns=[column.name],
                    schema_sample_rows=None,
                ).to_polars()  # fmt: skip
                if typed.dtype.is_float():
                    spelled = [None if each is None else f"{each:.14E}" for each in typed]
                    frame = frame.with_columns(pl.Series(column.name, spelled, pl.String))
    table = _frame_table(path.name, frame, header.cells if header else [""] * text.width, skip + 1)
    filled = pl.select(pl.any_horizontal(as_text(each).is_not_null() for each in frame)).to_series()
    table = table.adjusted(lambda batch, start: batch.filter(filled.slice(start, len(batch.frame))))
    table.header = header is not None
    if titles := first - (header is not None):
        table.remarks.append(f"Passed over {counted(titles, 'row')} above the data.")
    if len(sheets) > 1:
        table.remarks.append(
            f"Read only {sheet.name!r}, the largest of {len(sheets)} sheets. --sheet picks another."
        )
    return table
