"""Writing a model's log as it is made."""

import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from eventlab.errors import EventlabError
from eventlab.events import Stretch
from eventlab.generating.api import run_in_pieces
from eventlab.generating.model import Model
from eventlab.parameters import parse_count
from eventlab.runtime.files import PathLike
from eventlab.runtime.memory import format_bytes
from eventlab.writing.logs import check_destination, losses, write_pieces

#: Events that are written at once. A shorter run lets go of its state before the writers load.
_PIECE = 1 << 20


class _LateFraction(Exception):
    """A clock has turned to fractions, and Parquet's column is already of integers."""


class Written(NamedTuple):
    events: int
    nodes: int
    remarks: tuple[str, ...]


def generate_into(
    path: PathLike, model: Model, events: Any, seed: int, parameters: Mapping[str, Any]
) -> Written:
    """Run a model as `generate` does, and write its log as it goes."""
    check_destination(path)
    if events is not None and model.size not in parameters and str(path) != "-":
        _require_disk(parse_count("events", events), Path(path))
    written = Written(0, 0, ())

    def pieces(fractional: bool) -> Iterator[Stretch]:
        nonlocal written
        count, clocks = 0, set()
        for log in run_in_pieces(model, events, seed, parameters, _PIECE):
            count += len(log)
            written = Written(count, log.nodes, (*log.origin.remarks, *losses(log, path)))
            time = log.time.astype(float) if fractional and log.time is not None else log.time
            clocks.add(getattr(time, "dtype", None))
            if len(clocks) > 1 and str(path).lower().endswith(".parquet"):
                raise _LateFraction
            yield replace(log, time=time)

    try:
        write_pieces(pieces(fractional=False), path)
    except _LateFraction:
        write_pieces(pieces(fractional=True), path)
    return written


def _require_disk(events: int, path: Path) -> None:
    """Refuse a run that would surely fill the disk: an event takes a byte at the very least."""
    is_stream = path.exists() and not path.is_file()
    if not is_stream and events > (free := shutil.disk_usage(path.parent).free):
        raise EventlabError(
            f"{events:,} events will not fit in the {format_bytes(free)} that are free for {path}. "
            "Ask for fewer events."
        )
