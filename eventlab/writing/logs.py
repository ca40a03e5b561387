"""Saving a log in eventlab's own layouts, which docs/input.md describes."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from eventlab.errors import EventlabError
from eventlab.runtime.files import Kind, PathLike, check_output, whole_file
from eventlab.runtime.progress import spans
from eventlab.text import printable

if TYPE_CHECKING:
    import polars as pl

    from eventlab.events import EventLog, Stretch

_BATCH = 1 << 20


def _is_ours(path: Path) -> bool:
    from eventlab.events.stored import has_our_header
    from eventlab.reading import first_text
    from eventlab.reading.formats.native import parquet_metadata

    with suppress(EventlabError):
        return bool(parquet_metadata(path))
    header, first, *_ = (*first_text(path).decode().split("\n", 2), "", "")
    return has_our_header(header.split(",")) and bool(_OUR_TIME.match(first))


_OUR_TIME = re.compile(r"-?[\d.]+(e[-+]?\d+)?,|\d{4}-\d\d-\d\dT[-+\d:.Z]+,|$")
LOG_KIND = Kind("a log that eventlab wrote", _is_ours)


def check_destination(path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work is done, a place or a format that `write` would refuse."""
    if str(path) == "-":
        return
    if not str(path).lower().endswith((".csv", ".csv.gz", ".parquet")):
        raise EventlabError(
            f"Cannot tell the format of {path}. End its name in .parquet, .csv or .csv.gz, "
            "or give - for CSV on standard output."
        )
    check_output(path, inputs, LOG_KIND)


def write(log: EventLog, path: PathLike) -> list[str]:
    """Save `log` as .parquet, .csv or .csv.gz, or as CSV on standard output if `path` is "-".

    The file appears whole or not at all, and never replaces one that the log was read from.
    Returns sentences on what the format could not keep; Parquet keeps everything.

    >>> import eventlab
    >>> write(eventlab.read({"from": ["Ann"], "to": ["Bo"], "time": [5]}), "-")
    time,source,target
    5,Ann,Bo
    []
    """
    check_destination(path, log.origin.files)
    write_pieces([log], path, log.origin.files)
    return losses(log, path)


def losses(log: Stretch, path: PathLike) -> list[str]:
    """Sentences on what a file of this name does not keep of `log`."""
    if log.node_table is None or str(path).lower().endswith(".parquet"):
        return []
    return ["CSV does not keep the nodes' attributes; .parquet does."]


def write_pieces(
    pieces: Iterable[Stretch], path: PathLike, inputs: Iterable[PathLike] = ()
) -> None:
    """Save one log that comes in pieces, each as it comes. The last one describes the whole."""
    name = str(path).lower()
    if name == "-":
        for text in _csv(pieces, on_terminal=sys.stdout.isatty()):
            _print(text)
        return
    with whole_file(path, inputs, LOG_KIND, holds_ids=True) as partial, partial.open("wb") as file:
        if name.endswith(".parquet"):
            _write_parquet(pieces, file)
        elif name.endswith(".gz"):
            from xopen import xopen

            # It puts no name and no date in the header, so the same log gives the same bytes.
            with xopen(file, "wb", compresslevel=1, threads=0, format="gz") as packed:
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
    from eventlab.events.stored import stored_rows

    before = 0
    for log in pieces:
        for span in spans(len(log) or 1, "Writing", _BATCH):
            rows = stored_rows(log, *span)
            yield log, rows.with_columns(rows["time"] + before) if log.time is None else rows
        before += len(log)


def _csv(pieces: Iterable[Stretch], on_terminal: bool = False) -> Iterator[bytes]:
    import polars as pl

    for number, (log, batch) in enumerate(_batches(pieces)):
        if not number:
            further, offset = _further_columns(log), _offset(log)
        batch = batch.with_columns(**{name: pl.lit(value) for name, value in further.items()})
        if offset[:1] in ("+", "-"):
            batch = batch.with_columns(pl.col("time") + log.clock.tzinfo.utcoffset(None))
        if on_terminal:  # An id must not drive it. A pipe gets every id as it is.
            batch = batch.with_columns(pl.col(pl.String).map_elements(printable, pl.String))
        text = BytesIO()
        batch.write_csv(
            text, include_header=not number, datetime_format=f"%Y-%m-%dT%H:%M:%S%.f{offset}"
        )
        yield text.getvalue()


def _offset(log: Stretch) -> str:
    """What follows each date. A zone with a name has a column too."""
    zone = log.clock.zone if log.clock.kind == "dates" else None
    return "" if zone is None else zone if zone[0] in "+-" else "Z"


def _further_columns(log: Stretch) -> dict[str, Any]:
    """What a reader could not tell from the events alone, as columns with one value."""
    import polars as pl

    from eventlab.events.moments import usual_clock
    from eventlab.reading.values.numerals import dates_in_digits

    columns: dict[str, Any] = {"bipartite": True} if log.bipartite else {}
    clock, time = log.clock, log.time
    if time is not None and len(time) and clock.kind != "dates":
        counts = (time[0], time[-1]) == (1, len(time)) and (time[1:1000] > time[:-1][:999]).all()
        misleads = counts or dates_in_digits(pl.Series(time[:1000]))
        if misleads or usual_clock(time, zone=clock.zone) != clock:
            columns["time_unit"] = clock.unit or "unknown"
    if clock.zone and (clock.kind != "dates" or (_offset(log) == "Z" and clock.zone != "UTC")):
        columns["time_zone"] = clock.zone
    plain = log.directed and log.group is None and log.type is None and not columns
    return {} if plain else {"directed": log.directed} | columns


def _write_parquet(pieces: Iterable[Stretch], file: IO[bytes]) -> None:
    import polars as pl
    import pyarrow.parquet as pq

    from eventlab.events.stored import metadata_of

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
        writer.add_key_value_metadata(metadata_of(log))
