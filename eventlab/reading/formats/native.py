"""eventlab's own files and logs as tables, with what they say of themselves."""

import base64
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from eventlab.errors import EventlabError
from eventlab.events import EventLog
from eventlab.events.stored import (
    COLUMNS,
    FORMAT,
    KEY,
    NODES_KEY,
    facts_of,
    has_our_header,
    stored_rows,
)
from eventlab.reading.formats.memory import sliced_table
from eventlab.reading.formats.parquet import open_parquet
from eventlab.reading.formats.paths import naming
from eventlab.reading.table import Saved, Table

_KINDS = {"format": int, "directed": bool, "clock": bool, "types": list, "record": dict}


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
    return _ours(table, facts_of(log), log.node_table)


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
