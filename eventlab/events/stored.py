"""A log as the rows and the metadata of eventlab's own files, which docs/input.md describes."""

import base64
import io
import json
from typing import Any

import numpy as np
import polars as pl

from eventlab.events.stretch import Stretch
from eventlab.version import __version__

COLUMNS = ("time", "source", "target")
#: What a CSV file has beyond those, where the log needs it. It then always has "directed".
FURTHER_COLUMNS = ("group", "type", "directed", "bipartite", "time_unit", "time_zone")
#: The version of the Parquet layout, and the keys of its metadata.
FORMAT = 2
KEY, NODES_KEY = "eventlab", "eventlab.nodes"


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


def facts_of(log: Stretch) -> dict[str, Any]:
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
    metadata = {KEY: json.dumps(facts_of(log))}
    if log.node_table is not None:
        log.node_table.write_parquet(nodes := io.BytesIO())
        metadata[NODES_KEY] = base64.b64encode(nodes.getvalue()).decode()
    return metadata


def has_our_header(columns: Any) -> bool:
    """Whether a CSV file's columns are ours. Anybody's file may have the plain three."""
    further = [name for name in FURTHER_COLUMNS if name in columns]
    return list(columns) == [*COLUMNS, *further] and (not further or "directed" in further)
