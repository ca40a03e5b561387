"""Saving a log in eventlab's own layouts, which docs/input.md describes."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator
from io import BytesIO
from typing import IO, TYPE_CHECKING

from eventlab.errors import EventlabError
from eventlab.reading.native import COLUMNS, METADATA_KEY, metadata_of, stored_rows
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
            from isal import igzip

            # No name and no date in the header, so that the same log gives the same bytes.
            with igzip.IGzipFile("", "wb", 1, file, mtime=0) as packed:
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
    return (stored_rows(log, *span) for span in spans(len(log) or 1, "Writing", _BATCH))


def _csv(log: EventLog) -> Iterator[bytes]:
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

    in_utc = pl.selectors.datetime().dt.replace_time_zone("UTC")
    wide = pl.selectors.by_name("source", "target") & pl.selectors.integer()
    oldest = pl.CompatLevel.oldest()
    tables = (
        batch.with_columns(in_utc, wide.cast(pl.Int64)).to_arrow(compat_level=oldest)
        for batch in _batches(log)
    )
    first = next(tables)
    schema = first.schema.with_metadata({METADATA_KEY: json.dumps(metadata_of(log))})
    # Packed differences are smaller than plain integers, and quicker to write and to read.
    packed = [each.name for each in schema if str(each.type).startswith(("int", "timestamp"))]
    encodings = dict.fromkeys(packed, "DELTA_BINARY_PACKED")
    with pq.ParquetWriter(
        file, schema, use_dictionary=["type"], column_encoding=encodings
    ) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table)
