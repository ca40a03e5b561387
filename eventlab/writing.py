"""Saving a log in eventlab's own layouts, which docs/input.md describes."""

from __future__ import annotations

import gzip
import json
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from eventlab import __version__
from eventlab.errors import EventlabError
from eventlab.reading.native import COLUMNS, FORMAT, METADATA_KEY
from eventlab.runtime.files import PathLike, check_output, whole_file
from eventlab.runtime.progress import spans

if TYPE_CHECKING:
    import polars as pl

    from eventlab.log import EventLog

_BATCH = 1 << 20


def check_destination(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, a place or a format that `write` would refuse."""
    if str(path) == "-":
        return
    if not str(path).lower().endswith((".csv", ".csv.gz", ".parquet")):
        raise EventlabError(
            f"Cannot tell the format of {path}. End its name in .parquet, .csv or .csv.gz, "
            "or give - for CSV on standard output."
        )
    check_output(path, inputs)


def write(log: EventLog, path: PathLike) -> list[str]:
    """Save `log` as .parquet, .csv or .csv.gz, or as CSV on standard output if `path` is "-".

    The file appears whole or not at all, and never replaces one that the log was read from.
    Returns sentences on what the format could not keep; Parquet keeps everything.
    """
    check_destination(path, log.origin.files)
    name = str(path).lower()
    if name == "-":
        for text in _csv(log):
            _print(text)
        return _lost_in_csv(log)
    with whole_file(path) as partial, partial.open("wb") as file:
        if name.endswith(".parquet"):
            _write_parquet(log, file)
            return []
        if name.endswith(".gz"):
            # No name and no date in the header, so that the same log gives the same bytes.
            with gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
                packed.writelines(_csv(log))
        else:
            file.writelines(_csv(log))
    return _lost_in_csv(log)


def _print(text: bytes) -> None:
    if not hasattr(sys.stdout, "buffer"):  # A notebook takes only text.
        sys.stdout.write(text.decode())
        return
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(text)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        raise EventlabError(f"Cannot write to standard output: {error.strerror}.") from error


def _batches(log: EventLog) -> Iterator[pl.DataFrame]:
    """The events under their ids. Unlike `to_polars`, this leaves integer ids as integers."""
    import numpy as np
    import polars as pl

    for start, stop in spans(len(log) or 1, "Writing", _BATCH):
        part = slice(start, min(stop, len(log)))
        time = np.arange(start + 1, part.stop + 1) if log.time is None else log.time[part]
        columns: dict[str, Any] = {"time": time}
        for name, nodes in (("source", log.source[part]), ("target", log.target[part])):
            columns[name] = nodes if log.labels is None else log.labels.gather(nodes)
        if log.group is not None:
            columns["group"] = log.group[part]
        if log.type is not None:
            columns["type"] = pl.Series(log.type_names, dtype=pl.String).gather(log.type[part])
        yield pl.DataFrame(columns)


def _csv(log: EventLog) -> Iterator[bytes]:
    from io import BytesIO

    yield ",".join(COLUMNS).encode() + b"\n"
    for batch in _batches(log):
        text = BytesIO()
        batch.select(COLUMNS).write_csv(
            text, include_header=False, datetime_format="%Y-%m-%dT%H:%M:%S%.fZ"
        )
        yield text.getvalue()


def _lost_in_csv(log: EventLog) -> list[str]:
    losses = {
        "that the log is undirected (read it with --undirected)": not log.directed,
        "which events form a group": log.group is not None,
        "the link types": log.type is not None,
    }
    return [f"CSV does not keep {what}; .parquet does." for what, lost in losses.items() if lost]


def _write_parquet(log: EventLog, file: IO[bytes]) -> None:
    import polars as pl
    import pyarrow.parquet as pq

    about = {
        "format": FORMAT,
        "version": __version__,
        "directed": log.directed,
        "clock": log.time is not None,
        "types": log.type_names,
        "record": log.origin.record,
    }
    in_utc = pl.selectors.datetime().dt.replace_time_zone("UTC")
    wide = pl.selectors.by_name("source", "target") & pl.selectors.integer()
    oldest = pl.CompatLevel.oldest()
    tables = (
        batch.with_columns(in_utc, wide.cast(pl.Int64)).to_arrow(compat_level=oldest)
        for batch in _batches(log)
    )
    first = next(tables)
    schema = first.schema.with_metadata({METADATA_KEY: json.dumps(about)})
    with pq.ParquetWriter(file, schema, use_dictionary=["type"], write_statistics=False) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
