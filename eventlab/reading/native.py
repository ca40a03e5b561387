"""eventlab's own layouts, as `eventlab.write` makes them."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eventlab.errors import EventlabError
from eventlab.reading.files import first_text, magic
from eventlab.version import __version__

if TYPE_CHECKING:
    import polars as pl

    from eventlab.events import Stretch

COLUMNS = ("time", "source", "target")
#: The version of the Parquet layout, and the key of its metadata.
FORMAT = 1
METADATA_KEY = "eventlab"

_KINDS = {"format": int, "directed": bool, "clock": bool, "types": list, "record": dict}
_OUR_CSV = re.compile(rb"time,source,target\n(-?[\d.]+(e[-+]?\d+)?,|\d{4}-\d\d-\d\dT[\d:.]+Z,|$)")


def metadata_of(log: Stretch) -> dict[str, Any]:
    """All of a log that its rows do not hold."""
    return {
        "format": FORMAT,
        "version": __version__,
        "directed": log.directed,
        "clock": log.time is not None,
        "types": list(log.type_names),
        "record": log.origin.record,
    }


def stored_rows(log: Stretch, start: int, stop: int) -> pl.DataFrame:
    """Events under their ids. Unlike `to_polars`, this leaves integer ids as integers."""
    import numpy as np
    import polars as pl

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


def saved_metadata(path: Path) -> dict[str, Any] | None:
    """What eventlab noted in a Parquet file that it wrote; None for any other file."""
    if not magic(path).startswith(b"PAR1"):
        return None
    import polars as pl

    try:
        with path.open("rb") as file:
            saved = json.loads(pl.read_parquet_metadata(file)[METADATA_KEY])
        version = int(saved["format"])
    except KeyError, TypeError, ValueError, pl.exceptions.PolarsError:
        return None
    if version > FORMAT:
        raise EventlabError(
            f"{path.name} has format {version}, and this eventlab reads up to {FORMAT}. Upgrade it."
        )
    if not all(isinstance(saved.get(name), kind) for name, kind in _KINDS.items()):
        raise EventlabError(f"{path.name} has damaged metadata. Convert its log again.")
    return saved


def is_native(path: Any) -> bool:
    """Whether `path` is a file in eventlab's own schema, Parquet or CSV."""
    if not isinstance(path, str | Path) or not Path(path).is_file():
        return False
    if saved_metadata(Path(path)):
        return True
    top = first_text(Path(path))
    return bool(_OUR_CSV.match(top)) and "\ufffd" not in top.decode(errors="replace")
