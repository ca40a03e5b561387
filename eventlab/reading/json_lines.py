"""JSON Lines as a table."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from eventlab.reading.files import decode, text_blocks
from eventlab.reading.options import Options
from eventlab.reading.records import parse_lines
from eventlab.reading.table import Batch, Table


def json_table(path: Path, top: bytes, options: Options) -> Table:
    """JSON Lines. A nested field is a column such as "user.id"."""

    def frame_of(block: bytes, line: int, columns: Collection[str] | None) -> pl.DataFrame:
        # Numbers stay as they are spelled, so that no id or time loses a digit.
        records = [dict(_flat(each)) for _, each in parse_lines(block, path, line, verbatim=True)]
        names = columns or dict.fromkeys(name for record in records for name in record)
        return pl.DataFrame({name: _cells([each.get(name) for each in records]) for name in names})

    sample = frame_of(top, 1, None)

    def quickly(block: bytes, line: int, needed: Collection[str]) -> pl.DataFrame | None:
        """polars respells a number that is not a 64-bit integer, and a value of another kind."""
        if any("." in name or sample[name].dtype != pl.String for name in needed):
            return None
        keys = "|".join(re.escape(json.dumps(name)) for name in needed)
        respelled = rf"({keys})\s*:\s*(\[|\{{|-?\d+[.eE]|-?\d{{19}})"
        if pl.Series([decode(block, path, line)]).str.contains(respelled).item():
            return None
        try:
            return pl.read_ndjson(block, schema=dict.fromkeys(needed, pl.String))
        except pl.exceptions.PolarsError:
            return None

    def batches(needed: Collection[str], integers: Collection[str]) -> Iterator[Batch]:
        for line, block in text_blocks(path, options.encoding):

            def place(row: int, line: int = line, block: bytes = block) -> str:
                filled = [at for at, text in enumerate(block.split(b"\n")) if text.strip()]
                return f"{path.name}, line {line + filled[row]}"

            frame = quickly(block, line, needed)
            yield Batch(frame_of(block, line, needed) if frame is None else frame, place)

    return Table(path.name, sample, batches)


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _cells(values: list[Any]) -> pl.Series:
    """JSON values as text, or as lists of text if any is a list."""

    def text(value: Any) -> str | None:
        return value if value is None or isinstance(value, str) else json.dumps(value)

    if not any(isinstance(value, list) for value in values):
        return pl.Series(list(map(text, values)), dtype=pl.String)
    lists = (value if isinstance(value, list) else [value] for value in values)
    return pl.Series([list(map(text, each)) for each in lists], dtype=pl.List(pl.String))
