"""Saving a log in eventlab's own layouts, which docs/input.md describes."""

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

    from eventlab.events import EventLog, Stretch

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
    write_pieces([log], path)
    return [] if str(path).lower().endswith(".parquet") else _lost_in_csv(log)


def write_pieces(pieces: Iterable[Stretch], path: PathLike) -> None:
    """Save one log that comes in pieces, each as it comes. The last one describes the whole."""
    name = str(path).lower()
    if name == "-":
        for text in _csv(pieces):
            _print(text)
        return
    with whole_file(path) as partial, partial.open("wb") as file:
        if name.endswith(".parquet"):
            _write_parquet(pieces, file)
        elif name.endswith(".gz"):
            from isal import igzip

            # No name and no date in the header, so that the same log gives the same bytes.
            with igzip.IGzipFile("", "wb", 1, file, mtime=0) as packed:
                packed.writelines(_csv(pieces))
        else:
            file.writelines(_csv(pieces))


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


def _batches(pieces: Iterable[Stretch]) -> Iterator[tuple[Stretch, pl.DataFrame]]:
    before = 0
    for log in pieces:
        for span in spans(len(log) or 1, "Writing", _BATCH):
            rows = stored_rows(log, *span)
            yield log, rows.with_columns(rows["time"] + before) if log.time is None else rows
        before += len(log)


def _csv(pieces: Iterable[Stretch]) -> Iterator[bytes]:
    for number, (_, batch) in enumerate(_batches(pieces)):
        text = BytesIO()
        batch.select(COLUMNS).write_csv(
            text, include_header=not number, datetime_format="%Y-%m-%dT%H:%M:%S%.fZ"
        )
        yield text.getvalue()


def _lost_in_csv(log: EventLog) -> list[str]:
    losses = {
        "that the log is undirected (read it with --undirected)": not log.directed,
        "which events form a group": log.group is not None,
        "the link types": log.type is not None,
    }
    return [f"CSV does not keep {what}; .parquet does." for what, lost in losses.items() if lost]


def _write_parquet(pieces: Iterable[Stretch], file: IO[bytes]) -> None:
    import polars as pl
    import pyarrow.parquet as pq

    in_utc = pl.selectors.datetime().dt.replace_time_zone("UTC")
    wide = pl.selectors.by_name("source", "target") & pl.selectors.integer()
    oldest = pl.CompatLevel.oldest()
    tables = (
        (log, batch.with_columns(in_utc, wide.cast(pl.Int64)).to_arrow(compat_level=oldest))
        for log, batch in _batches(pieces)
    )
    log, table = next(tables)
    schema = table.schema
    # Packed differences are smaller than plain integers, and quicker to write and to read.
    packed = [each.name for each in schema if str(each.type).startswith(("int", "timestamp"))]
    encodings = dict.fromkeys(packed, "DELTA_BINARY_PACKED")
    # Beside a stored Arrow schema, pyarrow's readers would not show metadata that is added last.
    with pq.ParquetWriter(
        file, schema, use_dictionary=["type"], column_encoding=encodings, store_schema=False
    ) as writer:
        writer.write_table(table)
        for log, table in tables:  # noqa: B007 (the last log is wanted)
            writer.write_table(table)
        writer.add_key_value_metadata({METADATA_KEY: json.dumps(metadata_of(log))})
