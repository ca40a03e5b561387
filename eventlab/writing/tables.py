"""What was measured of each node and each edge, under the original ids."""

import warnings
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.runtime.files import PathLike
from eventlab.runtime.progress import task
from eventlab.writing.sheets import check_sheet_path, sheet_kind, write_sheet

if TYPE_CHECKING:
    import pandas as pd

    from eventlab.network import Network
    from eventlab.results import Columns, Result


def node_table(result: Result, path: PathLike | None = None) -> pd.DataFrame:
    """A row for each node: its id, degree, entrance, and what the observables measured of it.

    With `path`, the table is also written, as .parquet, .xlsx or .csv.

    >>> from eventlab import measure
    >>> result = measure({"source": ["Ann", "Ann"], "target": ["Bo", "Cy"]}, only="summary")
    >>> node_table(result).set_index("id")["degree"].to_dict()
    {'Ann': 2, 'Bo': 1, 'Cy': 1}
    """
    return _as_frame("node", result, path)


def edge_table(result: Result, path: PathLike | None = None) -> pd.DataFrame:
    """A row for each edge: its first event's ends, its weight, and what was measured of it.

    With `path`, the table is also written, as .parquet, .xlsx or .csv.

    >>> from eventlab import measure
    >>> result = measure({"source": ["Ann", "Bo"], "target": ["Bo", "Ann"]}, only="summary")
    >>> edge_table(result)[["source", "target", "weight"]].values.tolist()
    [['Ann', 'Bo', 2]]
    """
    return _as_frame("edge", result, path)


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
    return _with_measured(columns, {name: each.per_node for name, each in result.items()})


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
    return _with_measured(columns, {name: each.per_edge for name, each in result.items()})


#: Each table's columns, and those that it always begins with.
_TABLES = {
    "node": (node_columns, ["id", "degree", "events"]),
    "edge": (edge_columns, ["source", "target", "weight", "first_event"]),
}


def _with_measured(columns: dict[str, Any], measured: dict[str, Columns]) -> dict[str, Any]:
    """A column whose name is taken goes under its observable's, so that none replaces another."""
    for observable, own in measured.items():
        for name, values in own.items():
            while name in columns:
                name = f"{observable}_{name}"
            columns[name] = values
    return columns


def check_table_path(name: str, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    check_sheet_path(path, inputs, sheet_kind(f"a table of {name}s", _TABLES[name][1]))


def make_table(name: str, result: Result, path: PathLike | None) -> tuple[pl.DataFrame, list[str]]:
    """The "node" or "edge" table, and what the user should know of its file."""
    if result.network is None:
        raise EventlabError("A saved result holds no ids. Measure the log again for its tables.")
    columns_of, first = _TABLES[name]
    with task("Making the table"):
        columns = columns_of(result, result.network)
        table = pl.DataFrame([_series(values).alias(name) for name, values in columns.items()])
    if path is None:
        return table, []
    kind = sheet_kind(f"a table of {name}s", first)
    return table, write_sheet(table, path, result.input_files, kind)


def _as_frame(name: str, result: Result, path: PathLike | None) -> pd.DataFrame:
    table, notes = make_table(name, result, path)
    for note in notes:
        warnings.warn(note, stacklevel=3)
    return table.to_pandas()


def _series(values: Any) -> pl.Series:
    """NaN and masked items become empty cells."""
    if isinstance(values, np.ma.MaskedArray):
        return pl.Series(values.data).scatter(np.flatnonzero(np.ma.getmaskarray(values)), None)
    return pl.Series(values, nan_to_null=True)
