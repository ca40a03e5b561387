"""Workbooks. Sheets with the same columns are one log."""

import zipfile
from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from eventlab.errors import EventlabError, unknown_name
from eventlab.reading.formats.dialect import Row, find_header
from eventlab.reading.formats.memory import frame_table
from eventlab.reading.formats.paths import naming
from eventlab.reading.formats.text import ZIP
from eventlab.reading.options import Options
from eventlab.reading.table import Batch, Table, as_text, shown
from eventlab.runtime.progress import task
from eventlab.text import counted


def is_workbook(path: Path, start: bytes) -> bool:
    if not start.startswith(ZIP):
        return start.startswith(b"\xd0\xcf\x11\xe0")
    with naming(path), zipfile.ZipFile(path) as archive:
        return bool({"[Content_Types].xml", "content.xml"} & set(archive.namelist()))


def sheet_tables(path: Path, options: Options) -> list[Table]:
    """The sheet that --sheet names, or else the largest and all that are like it."""
    import fastexcel

    with naming(path), task(f"Reading {path.name}"):
        book = fastexcel.read_excel(path.read_bytes())
        if options.sheet and options.sheet not in book.sheet_names:
            raise unknown_name("sheet", options.sheet, book.sheet_names)
        titles = [options.sheet] if options.sheet else book.sheet_names
        sheets = [book.load_sheet(t, header_row=None, skip_rows=0, dtypes="string") for t in titles]
        if not (sheets := [each for each in sheets if each.height]):
            return []
        largest = max(sheets, key=lambda each: each.height * each.width)
        tables = {
            each.name: _table(
                book, each, path.name + f" ({each.name})" * (len(sheets) > 1), options
            )
            for each in sheets
            if each.width >= min(2, largest.width)
        }
    main = tables[largest.name]

    def is_like(table: Table) -> bool:
        ours, theirs = ({name.casefold() for name in each.columns} for each in (main, table))
        if main.header and table.header:  # One sheet may have a column of notes.
            return len(ours & theirs) >= max(min(3, len(ours)), max(len(ours), len(theirs)) - 1)
        return not main.header and not table.header and ours == theirs

    like = {title: table for title, table in tables.items() if is_like(table)}
    if len(sheets) > 1:
        main.remarks.append(
            f"Read {len(like)} of {len(sheets)} sheets: {', '.join(map(repr, like))}. "
            "--sheet picks one."
        )
    return list(like.values())


def _table(book: Any, sheet: Any, name: str, options: Options) -> Table:
    text = pl.DataFrame(sheet.to_arrow())  # Unlike to_polars, this releases the GIL.
    cells = ([(cell or "").strip() for cell in row] for row in text.head(200).rows())
    rows = [Row(row, at, at + 1) for at, row in enumerate(cells) if any(row)]
    header, first = find_header(rows, text.width, name, options)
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
    whole = frame_table(name, frame, header.cells if header else [""] * text.width, skip + 1)
    filled = pl.select(pl.any_horizontal(as_text(each).is_not_null() for each in frame)).to_series()
    table = whole.adjusted(lambda batch, start: batch.filter(filled.slice(start, len(batch.frame))))

    def batches(needed: Collection[str], integers: Collection[str]) -> Iterator[Batch]:
        for column in needed:
            _refuse_some_dates(frame[:, whole.columns.index(column)], column, name)
        return table.batches(needed, integers)

    if titles := first - (header is not None):
        table.remarks.append(f"Passed over {counted(titles, 'row')} above the data.")
    return replace(table, header=header is not None, batches=batches)


def _refuse_some_dates(cells: pl.Series, column: str, name: str) -> None:
    """A spreadsheet that expects 12/31 takes 01/02 for January, and leaves 13/02 as text."""
    left = cells.filter(cells.str.contains(r"^\s*\d\d?[-/.]\d\d?[-/.]\d\d"))
    if len(left) and cells.str.contains(r"^\d{4}-\d\d-\d\d \d").any():
        raise EventlabError(
            f"In {name}, only some cells of column {shown(column)} are dates; others, such as "
            f"{shown(left[0])}, are text. The spreadsheet may have swapped days and months. "
            "Give the original file, or import that column as text."
        )
