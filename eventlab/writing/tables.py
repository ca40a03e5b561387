"""What was measured of each node and each edge, under the original ids."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.runtime.files import PathLike, check_output, whole_file
from eventlab.runtime.progress import spans, task
from eventlab.text import FORMULA

if TYPE_CHECKING:
    import pandas as pd

    from eventlab.network import Network
    from eventlab.results.result import Result

_FORMATS = (".parquet", ".xlsx", ".csv")
_SHEET_ROWS = 1_048_575
_CELL_CHARACTERS = 32_767
#: Rows between two signs of progress, and two chances for Ctrl-C.
_CSV_SPAN, _SHEET_SPAN = 1 << 18, 1 << 10
_EPOCH = datetime(2000, 1, 1)


def node_table(result: Result, path: PathLike | None = None) -> pd.DataFrame:
    """A row for each node: its id, degree, entrance, and what the observables measured of it.

    With `path`, the table is also written, as .parquet, .xlsx or .csv.
    """
    return make_table(node_columns, result, path).to_pandas()


def edge_table(result: Result, path: PathLike | None = None) -> pd.DataFrame:
    """A row for each edge: its first event's ends, its weight, and what was measured of it.

    With `path`, the table is also written, as .parquet, .xlsx or .csv.
    """
    return make_table(edge_columns, result, path).to_pandas()


def node_columns(result: Result, network: Network) -> dict[str, Any]:
    log = network.log
    columns = {
        "id": log.ids,
        "degree": network.graph.degree,
        "events": network.graph.strength,
        "activity": network.activity,
        "entrance": network.entrance,
    }
    if log.time is not None:
        columns["entrance_time"] = log.time[network.entrance - 1]
    if log.directed:
        columns |= {"out_degree": network.out_degree, "in_degree": network.in_degree}
    for measurement in result.values():
        columns |= measurement.per_node
    return columns


def edge_columns(result: Result, network: Network) -> dict[str, Any]:
    log, edges, ids = network.log, network.edges, network.log.ids
    columns = {
        "source": ids.gather(edges.source),
        "target": ids.gather(edges.target),
        "weight": edges.weight,
        "first_event": edges.first + 1,
    }
    if log.time is not None:
        columns["first_time"] = log.time[edges.first]
    if log.type is not None:
        columns["type"] = pl.Series(log.type_names).gather(log.type[edges.first])
    for measurement in result.values():
        columns |= measurement.per_edge
    return columns


def check_table_path(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    if Path(path).suffix.lower() not in _FORMATS:
        raise EventlabError(
            f"Cannot write a table to {path}. End its name in {', '.join(_FORMATS)}."
        )
    check_output(path, inputs)


def make_table(
    columns_of: Callable[[Result, Network], dict[str, Any]], result: Result, path: PathLike | None
) -> pl.DataFrame:
    if result.network is None:
        raise EventlabError("A saved result holds no ids. Measure the log again for its tables.")
    with task("Making the table"):
        columns = columns_of(result, result.network)
        table = pl.DataFrame([_series(values).alias(name) for name, values in columns.items()])
    if path is not None:
        check_table_path(path, result.input_files)
        write = {".parquet": _write_parquet, ".xlsx": _write_xlsx, ".csv": _write_csv}
        with whole_file(path) as partial, partial.open("wb") as file:
            write[Path(path).suffix.lower()](table, file)
    return table


def _series(values: Any) -> pl.Series:
    """NaN and masked items become empty cells."""
    if isinstance(values, np.ma.MaskedArray):
        return pl.Series(values.data).scatter(np.flatnonzero(np.ma.getmaskarray(values)), None)
    return pl.Series(values, nan_to_null=True)


def _pieces(table: pl.DataFrame, rows: int) -> Iterator[tuple[int, pl.DataFrame]]:
    for start, stop in spans(len(table), "Writing the table", rows):
        yield start, table[start:stop]


def _write_parquet(table: pl.DataFrame, file: Any) -> None:
    with task("Writing the table"):
        table.write_parquet(file)


def _write_csv(table: pl.DataFrame, file: Any) -> None:
    text = pl.col(pl.String)
    guarded = pl.when(text.str.contains(FORMULA)).then("'" + text).otherwise(text)
    for start, piece in _pieces(table, _CSV_SPAN):
        piece.with_columns(guarded.name.keep()).write_csv(file, include_header=not start)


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
        book = Workbook(file, options | {"tmpdir": scratch})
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
