"""`--nodes`: a table of what is known of nodes, with their ids first."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import polars as pl

from eventlab.errors import EventlabError
from eventlab.events import EventLog
from eventlab.reading.ids import Ids
from eventlab.reading.table import EMPTY, Table, as_text, distinct_names, shown
from eventlab.reading.times import plain_numbers
from eventlab.text import counted


def with_nodes(
    log: EventLog, opened: Callable[[bool | None], Table | None], name: str
) -> tuple[EventLog, dict[str, Any]]:
    """`log` with the node table that `opened(header)` gives, and what its record says of that."""
    ids = log.ids
    table = _with_right_header(opened, ids)
    if table is None or not len(table.sample):
        raise EventlabError(f"--nodes: {name} has no rows.")
    frame = pl.concat([each.frame for each in table.batches(table.columns, {})])
    frame = frame.select(
        _tidy(frame[:, 0], name), *(_typed(each) for each in frame.get_columns()[1:])
    )
    frame.columns = distinct_names(["id", *frame.columns[1:]])
    frame = frame.drop_nulls("id").unique(maintain_order=True)
    if len(twice := frame["id"].filter(frame["id"].is_duplicated())):
        raise EventlabError(
            f"--nodes: {name} has rows for {shown(twice[0])} that differ. Keep one."
        )
    found = int(ids.is_in(frame["id"].implode()).sum())
    if found < min(len(ids), len(frame)) / 4:
        raise EventlabError(
            f"--nodes: {name} lists only {found:,} of the log's {counted(len(ids), 'node')}. Its "
            f"first column must hold their ids, such as {shown(ids[0])}."
        )
    record = {"rows": len(frame), "columns": frame.columns[1:], "lacks": len(ids) - found}
    return replace(log, node_table=frame), record


def _with_right_header(
    opened: Callable[[bool | None], Table | None], ids: pl.Series
) -> Table | None:
    try:
        table = opened(None)
    except EventlabError:
        table = opened(True)
    if table is None or not len(table.sample):
        return table
    if table.header:
        return opened(False) if table.columns[0] in ids and table.columns[0] != "1" else table
    first, *others = (as_text(each) for each in table.sample)
    recurs = any(each.is_duplicated()[0] or each.str.contains(r"^\d")[0] for each in others)
    return table if recurs or first[0] in ids else opened(True)


def _tidy(cells: pl.Series, name: str) -> pl.Series:
    ids = Ids(small=0)
    codes = ids.codes(cells, lambda row: f"{name}, row {row + 1}")
    if (meanings := ids.meanings()) is not None:
        codes = meanings[codes]
    return ids.labels(codes.clip(0)).cast(pl.String).set(pl.Series(codes < 0), None)


def _typed(cells: pl.Series) -> pl.Series:
    """Numbers, if all are. 007 is a code, and stays text."""
    if cells.dtype != pl.String:
        return cells
    text = as_text(cells)
    filled = text.set(text.is_in(EMPTY).fill_null(False), None)
    if filled.str.contains(r"^(\+|0\d|\d{19})").any():
        return text
    for reading in ("decimal-point", "decimal-comma"):
        for dtype in (pl.Int64, pl.Float64):
            numbers = plain_numbers(filled, reading).cast(dtype, strict=False)
            if numbers.null_count() == filled.null_count() < len(filled):
                return numbers.alias(cells.name)
    return text
