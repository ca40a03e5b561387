"""Tables that hold ids, as Parquet, xlsx or CSV. An id never becomes a spreadsheet's formula."""

import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from io import BytesIO
from pathlib import Path
from typing import Any

import polars as pl

from eventlab.errors import EventlabError
from eventlab.runtime.files import Kind, PathLike, check_output, whole_file
from eventlab.runtime.progress import spans, task
from eventlab.text import GUARDED, counted, printable

_FORMATS = (".parquet", ".xlsx", ".csv")
_SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
#: Rows between two signs of progress, and two chances for Ctrl-C.
_CSV_SPAN, _SHEET_SPAN = 1 << 18, 1 << 10
_EPOCH = datetime(2000, 1, 1)


def sheet_kind(name: str, first_columns: Sequence[str]) -> Kind:
    """The tables whose columns begin with these."""

    def recognises(path: Path) -> bool:
        try:
            return _columns(path)[: len(first_columns)] == list(first_columns)
        except Exception:  # Whatever keeps a file from opening, it is not one of ours.
            return False

    return Kind(f"{name} that eventlab wrote", recognises)


def _columns(path: Path) -> list[str]:
    with path.open("rb") as file:
        match path.suffix.lower():
            case ".parquet":
                return list(pl.read_parquet_schema(file))
            case ".xlsx":
                return pl.read_excel(file, read_options={"n_rows": 1}).columns
            case _:
                return file.readline(1 << 12).decode().strip().split(",")


def check_sheet_path(path: PathLike, inputs: Iterable[PathLike], kind: Kind) -> None:
    """Refuse, before any work is done, what `write_sheet` would."""
    if Path(path).suffix.lower() not in _FORMATS:
        raise EventlabError(
            f"Cannot write a table to {path}. End its name in {', '.join(_FORMATS)}."
        )
    check_output(path, inputs, kind)


def write_sheet(
    table: pl.DataFrame, path: PathLike, inputs: Sequence[PathLike], kind: Kind
) -> list[str]:
    """Write the table in the format of its name, and give what the user should know of it."""
    check_sheet_path(path, inputs, kind)
    suffix = Path(path).suffix.lower()
    write = {".parquet": _write_parquet, ".xlsx": _write_xlsx, ".csv": _write_csv}[suffix]
    with whole_file(path, inputs, holds_ids=True) as partial, partial.open("wb") as file:
        write(table, file)
    return _csv_notes(table, path) if suffix == ".csv" else []


def print_sheet(table: pl.DataFrame) -> list[str]:
    """As `write_sheet`, but as CSV on standard output. No id can drive a terminal."""
    if sys.stdout.isatty():
        table = table.with_columns(pl.col(pl.String).map_elements(printable, pl.String))
    _write_csv(table, text := BytesIO())
    sys.stdout.write(text.getvalue().decode())
    return _csv_notes(table, "the table")


def _pieces(table: pl.DataFrame, rows: int) -> Iterator[tuple[int, pl.DataFrame]]:
    for start, stop in spans(len(table), "Writing the table", rows):
        yield start, table[start:stop]


def _write_parquet(table: pl.DataFrame, file: Any) -> None:
    import pyarrow.parquet as pq

    with task("Writing the table"):
        pq.write_table(
            table.to_arrow(compat_level=pl.CompatLevel.oldest()), file, compression="zstd"
        )


def _write_csv(table: pl.DataFrame, file: Any) -> None:
    text = pl.col(pl.String)
    guarded = pl.when(text.str.contains(GUARDED)).then("'" + text).otherwise(text)
    table = table.rename(lambda name: "'" * bool(re.match(GUARDED, name)) + name)
    for start, piece in _pieces(table, _CSV_SPAN):
        piece.with_columns(guarded.name.keep()).write_csv(file, include_header=not start)


def _csv_notes(table: pl.DataFrame, path: PathLike) -> list[str]:
    texts = table.select(pl.col(pl.String))
    if not (changed := sum(int(each.str.contains(GUARDED).sum()) for each in texts)):
        return []
    return [
        f"In {Path(path).name}, an apostrophe stands before {counted(changed, 'id')} that a "
        "spreadsheet would run as a formula. --nodes takes it off again; to join elsewhere, drop "
        "one leading apostrophe, or write .xlsx or .parquet, which keep ids exactly."
    ]


def _write_xlsx(table: pl.DataFrame, file: Any) -> None:
    from xlsxwriter import Workbook

    longest = max(each.str.len_chars().max() or 0 for each in table.select(pl.col(pl.String)))
    if len(table) > _SHEET_ROWS or longest > _CELL_CHARACTERS:  # type: ignore[operator]
        raise EventlabError(
            f"A sheet holds {_SHEET_ROWS:,} rows of {_CELL_CHARACTERS:,} characters a cell, and "
            f"this table of {len(table):,} rows does not fit. Write .parquet or .csv."
        )
    options = {"constant_memory": True, "default_date_format": "yyyy-mm-dd hh:mm:ss"}
    with tempfile.TemporaryDirectory(prefix="eventlab-", ignore_cleanup_errors=True) as scratch:
        # No `with`, which would pack the rows so far even after Ctrl-C.
        book = Workbook(packed := BytesIO(), options | {"tmpdir": scratch})
        book.set_properties({"created": _EPOCH})  # The same table gives the same bytes.
        sheet = book.add_worksheet()
        # Left alone, the library turns some text into formulas and links.
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.write_row(0, 0, table.columns)
        for start, piece in _pieces(table, _SHEET_SPAN):
            for number, row in enumerate(piece.iter_rows(), start + 1):
                sheet.write_row(number, 0, row)
        with task("Packing the sheet"):
            book.close()
    file.write(packed.getbuffer())
