"""`--nodes`: a table of what is known of nodes, with their ids first."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from eventlab.errors import EventlabError
from eventlab.events import EventLog, Origin
from eventlab.events.spellings import spelled_as, whole_floats
from eventlab.reading.account import on_node_table
from eventlab.reading.formats.inputs import Input
from eventlab.reading.options import Options
from eventlab.reading.table import Table, as_text, distinct_names, shown
from eventlab.reading.values.ids import GAPS, Ids
from eventlab.reading.values.numerals import plain_numbers
from eventlab.text import counted


class Unmatched(EventlabError):
    """The table is not of this log's nodes."""


def with_nodes(log: EventLog, nodes: Any) -> EventLog:
    """`log` with the node table in `nodes`, a path or a table."""
    ids = log.ids
    with ExitStack() as cleanup:
        source = Input(nodes, Options(reader="table"), cleanup)
        tables = _with_right_header(source, ids)
        if not tables or len({tuple(each.columns) for each in tables}) > 1:
            raise EventlabError(f"--nodes: {source.name} must be one table, with rows.")
        parts = [batch.frame for each in tables for batch in each.batches(each.columns, ())]
    frame = _tidied(pl.concat(parts, how="vertical_relaxed"), ids, source.name)
    listed = ids.filter(ids.is_in(frame["id"].implode()))
    if len(listed) < min(len(ids), len(frame)) / 4 or not len(listed):
        raise Unmatched(
            f"--nodes: {source.name} lists only {len(listed):,} of the log's "
            f"{counted(len(ids), 'node')}. Its first column must hold ids such as {shown(ids[0])}."
        )
    if len(both := listed.filter(listed.is_duplicated())):
        raise EventlabError(
            f"--nodes: {shown(both[0])} is a source and also a target, of another kind, and "
            f"{source.name} cannot say which it means. Give the two kinds different ids."
        )
    about = {"rows": len(frame), "columns": frame.columns[1:], "lacks": len(ids) - len(listed)}
    origin = Origin(
        log.origin.record | {"node_table": about},
        (*log.origin.remarks, on_node_table(about)),
        (*log.origin.files, *map(Path.absolute, source.files)),
    )
    return replace(log, node_table=frame, origin=origin)


def _with_right_header(source: Input, ids: pl.Series) -> list[Table]:
    """Text alone seldom shows whether a first row is a header, but the log's ids do."""

    def opened(header: bool | None) -> list[Table]:
        source.options = replace(source.options, header=header)
        return [table for table in source.tables() if len(table.sample)]

    try:
        tables = opened(None)
    except EventlabError:
        tables = opened(True)
    if not tables or not source.files:
        return tables
    if tables[0].header:
        return opened(False) if (first := tables[0].columns[0]) != "1" and first in ids else tables
    column, *others = map(as_text, tables[0].sample)
    recurs = any(each.is_duplicated()[0] or each.str.contains(r"^-?\d")[0] for each in others)
    return tables if recurs or column[0] in ids or (column[0] or "").isdigit() else opened(True)


def _tidied(frame: pl.DataFrame, ids: pl.Series, name: str) -> pl.DataFrame:
    def matches(cells: pl.Series) -> int:
        return int(as_text(cells).unique().is_in(ids.implode()).sum())

    first, *others = frame.get_columns()
    # The ids may follow the index that pandas and R write, or stand anywhere else.
    is_index = first.name in ("1", "Unnamed: 0") and len(others) > 1
    keys = [each for each in others[:30] if not each.drop_nulls().is_duplicated().any()]
    if (best := max(keys, key=matches, default=None)) is not None and matches(best):
        if is_index and best is others[0] and matches(best) >= matches(first):
            first, *others = others
        elif not matches(first):
            first, others = best, [each for each in frame if each.name != best.name]
    others = [each for each in others if each.count() or not each.name.isdigit()]
    if frame.columns[:3] == ["id", "degree", "events"] and first.dtype == pl.String:
        first = first.str.strip_prefix("'")  # Our own tables guard ids against spreadsheets so.
    spellings = Ids(small=0)
    codes = spellings.codes(first, lambda row: f"{name}, row {row + 1}")
    if (meanings := spellings.meanings()) is not None:
        codes = meanings[codes]
    columns = [each.filter(codes >= 0) for each in others]
    listed = spellings.labels(codes[codes >= 0]).cast(pl.String)
    columns = [spelled_as(ids, listed).fill_null(listed), *map(_typed, columns)]
    names = distinct_names(["id", *(each.name for each in others)])
    frame = pl.DataFrame(dict(zip(names, columns, strict=True))).unique(maintain_order=True)
    if len(twice := frame["id"].filter(frame["id"].is_duplicated())):
        raise EventlabError(
            f"--nodes: {name} has rows for {shown(twice[0])} that differ. Keep one."
        )
    return frame


def _typed(cells: pl.Series) -> pl.Series:
    """Numbers, if all are. 007 is a code, and stays text."""
    if cells.dtype != pl.String and not cells.dtype.is_float():
        return cells
    text = as_text(cells)
    gaps = text.is_in(GAPS) | text.str.contains(r"^#[A-Z/0]+[!?]$")  # A spreadsheet's errors too.
    filled = whole_floats(text.set(gaps.fill_null(False), None).str.normalize("NFKC"))
    if filled.str.contains(r"^(\+|0\d|\d{19})").any():
        return text
    for reading in ("decimal-point", "decimal-comma"):
        for dtype in (pl.Int64, pl.Float64):
            numbers = plain_numbers(filled, reading).cast(dtype, strict=False)
            if numbers.null_count() == filled.null_count() < len(filled):
                return numbers
    return text
