"""eventlab's own files, which docs/input.md describes."""

import base64
import io
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.events import EventLog, Stretch
from eventlab.reading.formats.memory import sliced_table
from eventlab.reading.formats.parquet import open_parquet
from eventlab.reading.formats.paths import naming
from eventlab.reading.table import Saved, Table
from eventlab.version import __version__

COLUMNS = ("time", "source", "target")
#: What a CSV file has beyond those, where the log needs it. It then always has "directed".
FURTHER_COLUMNS = ("group", "type", "directed", "bipartite", "time_unit", "time_zone")
#: The version of the Parquet layout, and the keys of its metadata.
FORMAT = 2
KEY, NODES_KEY = "eventlab", "eventlab.nodes"

_KINDS = {"format": int, "directed": bool, "clock": bool, "types": list, "record": dict}


def stored_rows(log: Stretch, start: int, stop: int) -> pl.DataFrame:
    """Events under their ids. Unlike `to_polars`, this leaves integer ids as integers."""
    part = slice(start, min(stop, len(log)))
    time = np.arange(start + 1, part.stop + 1) if log.time is None else log.time[part]
    columns: dict[str, Any] = {"time": time}
    for name, nodes in (("source", log.source[part]), ("target", log.target[part])):
        columns[name] = nodes if log.labels is None else log.labels.gather(nodes)
    if log.group is not None:
        columns["group"] = log.group[part]
    if log.type is not None:
        columns["type"] = pl.Series(log.type_names, dtype=pl.String).gather(log.type[part])
    return pl.DataFrame(columns)


def _about(log: Stretch) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": __version__,
        "directed": log.directed,
        "bipartite": log.bipartite,
        "clock": log.time is not None,
        "times": log.clock.to_dict(),
        "types": list(log.type_names),
        "record": log.origin.record,
    }


def metadata_of(log: Stretch) -> dict[str, str]:
    """All of a log that its rows do not hold, as Parquet's metadata."""
    metadata = {KEY: json.dumps(_about(log))}
    if log.node_table is not None:
        log.node_table.write_parquet(nodes := io.BytesIO())
        metadata[NODES_KEY] = base64.b64encode(nodes.getvalue()).decode()
    return metadata


def parquet_metadata(path: Path) -> Mapping[bytes, bytes]:
    """A Parquet file's metadata if eventlab wrote it, and otherwise nothing."""
    with open_parquet(path) as file:
        metadata = file.metadata.metadata or {}
    return metadata if KEY.encode() in metadata else {}


def with_metadata(table: Table, path: Path) -> Table:
    """The table of a Parquet file, with what eventlab noted in it."""
    if not (metadata := parquet_metadata(path)) or not set(COLUMNS) <= set(table.columns):
        return table
    with naming(path):
        about = json.loads(metadata[KEY.encode()])
        if (version := about["format"]) > FORMAT:
            raise EventlabError(
                f"{path.name} has format {version}, and this eventlab reads up to {FORMAT}. "
                "Upgrade it."
            )
        if not all(isinstance(about.get(name), kind) for name, kind in _KINDS.items()):
            raise EventlabError(f"{path.name} has damaged metadata. Convert its log again.")
        nodes = metadata.get(NODES_KEY.encode())
        return _ours(table, about, pl.read_parquet(base64.b64decode(nodes)) if nodes else None)


def log_table(log: EventLog) -> Table:
    """A log as the table that its Parquet file would be."""
    names = stored_rows(log, 0, 0).columns
    table = sliced_table(
        log.name, names, len(log), lambda at, start, stop: stored_rows(log, start, stop)[:, at]
    )
    return _ours(table, _about(log), log.node_table)


def _ours(table: Table, about: dict[str, Any], nodes: pl.DataFrame | None) -> Table:
    # Format 1 has no "times", and its dates are in UTC.
    clock = about.get("times", {} if about["clock"] else {"kind": "order"})
    zones = {"time": clock["zone"]} if clock.get("zone") else {} if clock else table.zones
    return replace(
        table,
        standard=True,
        undirected=not about["directed"],
        bipartite=about.get("bipartite", False),
        zones=zones,
        saved=Saved(clock, True, about["types"], about["record"], nodes),
    )


def has_our_header(columns: Any) -> bool:
    """Whether a CSV file's columns are ours. Anybody's file may have the plain three."""
    further = [name for name in FURTHER_COLUMNS if name in columns]
    return list(columns) == [*COLUMNS, *further] and (not further or "directed" in further)


def with_further_columns(table: Table) -> Table:
    """The table of a CSV file, with what its columns say of the log if eventlab wrote them."""
    if not (has_our_header(table.columns) and "directed" in table.columns and len(table.sample)):
        return table
    first = table.sample.row(0, named=True)
    if first["directed"] not in ("true", "false"):
        return table
    clock = {name: first[f"time_{name}"] for name in ("unit", "zone") if f"time_{name}" in first}
    if clock.get("unit") == "unknown":
        clock |= {"kind": "numbers", "unit": None}
    return replace(
        table,
        standard=True,
        undirected=first["directed"] == "false",
        bipartite=first.get("bipartite") == "true",
        saved=Saved(clock),
    )
