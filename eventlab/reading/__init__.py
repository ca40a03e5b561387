"""Reading logs."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from eventlab.reading.options import LAYOUT_OPTIONS, Options
from eventlab.reading.plugin import Reader as Reader
from eventlab.reading.plugin import reader as reader


def describe(record: dict[str, Any]) -> list[str]:
    return [f"{record.get('source')}: {record.get('events')} events."]


def is_native(path: Any) -> bool:
    with Path(path).open("rb") as file:
        return file.read(19).startswith((b"PAR1", b"time,source,target\n"))


def read_beside(log: Any, **options: Any) -> Any:
    if isinstance(log, str | Path) and is_native(log):
        options = {name: value for name, value in options.items() if name not in LAYOUT_OPTIONS}
    return read(log, **options)


def read(log: Any, **options: Any) -> Any:
    """Read a clean table."""
    import gzip

    import polars as pl

    from eventlab.log import EventLog, Origin

    if isinstance(log, EventLog):
        return log
    given, path = Options.parse(options), Path(log)
    data = path.read_bytes()
    data = gzip.decompress(data) if path.suffix == ".gz" else data
    if path.suffix == ".parquet":
        frame = pl.read_parquet(data)
    else:
        sep = "," if b"," in data[:99] else " "
        frame = pl.read_csv(data, separator=sep, has_header=data[:1].isalpha(), comment_prefix="%")
    cells = frame.get_columns()
    if len(cells) > 2 and (cells[0].name.startswith("time") or "tij" in path.name):
        cells = [cells[1], cells[2], cells[0]]
    frame = pl.DataFrame({"s": cells[0], "t": cells[1], "w": cells[-1]}).filter(
        pl.col.s != pl.col.t
    )
    frame = frame.sort("w", maintain_order=True) if len(cells) > 2 else frame
    frame = frame.head(given.head or len(frame))
    ends = pl.concat([frame["s"], frame["t"]])
    codes = (ends.rank("dense") - 1).to_numpy().reshape(2, -1)
    record = {"source": path.name, "rows": len(cells[0]), "events": len(frame)}
    return EventLog.from_codes(
        *codes,
        ends.unique().sort(),
        time=frame["w"].to_numpy() if len(cells) > 2 else None,
        directed=not given.undirected,
        origin=Origin(record, tuple(describe(record)), (path,)),
    )
