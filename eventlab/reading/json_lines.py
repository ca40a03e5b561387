"""JSON Lines as a table."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from eventlab.reading.files import decode, text_blocks
from eventlab.reading.options import Options
from eventlab.reading.records import parse_lines
from eventlab.reading.table import Batch, Hints, Table, text_cells


def json_table(path: Path, top: bytes, options: Options) -> Table:
    """JSON Lines. A nested field is a column such as "user.id"."""

    def frame_of(block: bytes, line: int, columns: Collection[str] | None) -> pl.DataFrame:
        # Numbers stay as they are spelled, so that no id or time loses a digit.
        records = [dict(_flat(each)) for _, each in parse_lines(block, path, line, verbatim=True)]
        names = columns or dict.fromkeys(name for record in records for name in record)
        return pl.DataFrame(
            {name: text_cells([each.get(name) for each in records]) for name in names}
        )

    sample = frame_of(top, 1, None)
    numeric = {
        name for name, value in next(parse_lines(top, path, 1))[1].items() if type(value) is int
    }

    def quickly(
        block: bytes, line: int, needed: Collection[str], hints: Hints
    ) -> pl.DataFrame | None:
        if any("." in name or sample[name].dtype != pl.String for name in needed):
            return None
        # polars is strict about an integer, but rounds a long decimal that it is to give as text.
        for whole in ([name for name in hints if name in numeric], []):
            keys = "|".join(re.escape(json.dumps(name)) for name in needed if name not in whole)
            rounded = rf"({keys})\s*:\s*-?([\d.]{{18}}|[\d.]+[eE])"
            if keys and pl.Series([decode(block, path, line)]).str.contains(rounded).item():
                return None
            schema = {name: pl.Int64 if name in whole else pl.String for name in needed}
            with suppress(pl.exceptions.PolarsError):
                return pl.read_ndjson(block, schema=schema)
        return None

    def batches(needed: Collection[str], hints: Hints) -> Iterator[Batch]:
        for line, block in text_blocks(path, options.encoding):
            frame = quickly(block, line, needed, hints)
            frame = frame_of(block, line, needed) if frame is None else frame
            yield Batch(frame, partial(_place, path, block, line))

    return Table(path.name, sample.columns, lambda: sample, batches)


def _place(path: Path, block: bytes, line: int, row: int) -> str:
    filled = [at for at, text in enumerate(block.split(b"\n")) if text.strip()]
    return f"{path.name}, line {line + filled[row]}"


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
