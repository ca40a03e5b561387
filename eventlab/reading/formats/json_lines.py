"""Rows of named fields: JSON Lines, JSON arrays, and the edge lists of NetworkX.

A nested field is a column such as "user.id".
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from functools import reduce
from itertools import chain
from pathlib import Path
from threading import Lock
from typing import Any

import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading.formats.memory import frame_table, text_cells
from eventlab.reading.formats.paths import naming
from eventlab.reading.formats.records import objects_in
from eventlab.reading.formats.text import count_bytes, open_text, text_blocks
from eventlab.reading.table import Batch, Table
from eventlab.reading.values.ids import integers_if_all
from eventlab.runtime.background import side_by_side

#: The keys that lead to a value, from the outside in.
type Keys = tuple[str, ...]
#: Each column's keys. Some records may nest a field, and others have a dot in its key.
type Ways = dict[str, list[Keys]]

_VERBATIM = json.JSONDecoder(parse_float=str, parse_constant={"NaN": None}.get)
#: What polars would change: a decimal with more digits than a float.
_BEYOND_POLARS = r":\s*-?([0-9]{10,}\.[0-9]{7}|[0-9]{16,}\.|[0-9.]+[eE]\+)"
#: A line as NetworkX writes it: two ids, and a dict of the edge's attributes.
EDGE_WITH_DICT = r"^\s*([^\s,;]+)[\s,;]+([^\s,;]+)[\s,;]+(\{(?:'.*)?\})\s*$"


def _lines_table(path: Path, top: bytes, columns: list[str], parse: Callable[..., Batch]) -> Table:
    """`parse(first line, block, needed, integers)` may leave the integers as text."""

    def batches(needed: Collection[str], integers: Collection[str]) -> Iterator[Batch]:
        def parsed(numbered: tuple[int, bytes]) -> Batch:
            batch = parse(*numbered, needed, integers)
            whole = (integers_if_all(batch.frame[name]) for name in integers)
            return Batch(batch.frame.with_columns(whole), batch.place)

        return (batch for _, batch in side_by_side(parsed, text_blocks(path)))

    return Table(path.name, columns, lambda: parse(1, top, columns, ()).frame, batches)


def json_table(path: Path, top: bytes) -> Table:
    first = [record for _, record in objects_in(top, path, 1)]
    ways, in_python = _ways(first), Lock()  # Threads that need the GIL only slow each other.

    def parse(line: int, block: bytes, needed: Collection[str], integers: Collection[str]) -> Batch:
        own = {name: ways[name] for name in needed}
        # For an integer, polars refuses any other value, even "7" or 7.0.
        bare = {name for name in integers if type(_cell(first[0], ways[name])) is int}
        for attempt in (bare, ()) if bare else (bare,):
            if (frame := _scalars(block, own, attempt)) is not None:
                return Batch(frame, lambda row: f"{path.name}, line {line + row}")
        with in_python:
            found = list(objects_in(block, path, line, _VERBATIM))
            places = [place for place, _ in found]
            return Batch(_frame([record for _, record in found], own), places.__getitem__)

    return _lines_table(path, top, list(ways), parse)


def json_array_table(path: Path) -> Table | None:
    """A JSON array of objects, which is held in memory whole. None if it is something else."""
    with naming(path), open_text(path) as text:
        records = _VERBATIM.decode(text.read())
    if not all(type(each) is dict for each in records):
        return None
    frame = _frame(records, _ways(records))
    return frame_table(path.name, frame, frame.columns)


def _frame(records: list[dict[str, Any]], ways: Ways) -> pl.DataFrame:
    return pl.DataFrame({n: text_cells([_cell(each, ways[n]) for each in records]) for n in ways})


def _ways(records: list[dict[str, Any]]) -> Ways:
    ways: Ways = {}
    for keys in _leaves(records):
        ways.setdefault(".".join(keys), []).append(keys)
    return ways


def _leaves(records: list[dict[str, Any]]) -> Iterator[Keys]:
    for key in dict.fromkeys(chain.from_iterable(records)):
        values = [each[key] for each in records if key in each]
        inner = [each for each in values if type(each) is dict]
        if len(inner) < len(values):
            yield (key,)
        yield from ((key, *rest) for rest in _leaves(inner))


def _scalars(block: bytes, ways: Ways, integers: Collection[str]) -> pl.DataFrame | None:
    """The block as polars reads it; None if it holds lists, blank lines or anything irregular."""
    spelled = len(integers) < len(ways) and b"." in block
    if spelled and pl.Series([block.decode()]).str.contains(_BEYOND_POLARS).item():
        return None
    schema: dict[str, Any] = {}
    try:
        for name, [[*outer, key]] in ways.items():
            fields = reduce(lambda fields, each: fields.setdefault(each, {}), outer, schema)
            fields[key] = pl.Int64 if name in integers else pl.String
        rows = pl.read_ndjson(block, schema=_typed(schema)).to_struct()
    except pl.exceptions.PolarsError, TypeError, ValueError:
        return None
    frame = pl.DataFrame({n: reduce(lambda s, key: s.struct[key], ways[n][0], rows) for n in ways})
    # A list or an object comes as its text, and half of an emoji as a zero.
    texts = (each for each in frame if each.dtype == pl.String)
    nested = any(each.str.starts_with(mark).any() for each in texts for mark in "[{\0")
    return None if nested or len(frame) != count_bytes(block, ord("\n")) else frame


def _typed(schema: dict[str, Any]) -> dict[str, Any]:
    return {k: pl.Struct(_typed(v)) if isinstance(v, dict) else v for k, v in schema.items()}


def _cell(record: dict[str, Any], ways: list[Keys]) -> Any:
    for keys in ways:
        value: Any = record
        for key in keys:
            value = value.get(key) if type(value) is dict else None
        if type(value) is str:
            return value.encode(errors="replace").decode()  # It may end in half of an emoji.
        if value is not None and type(value) is not dict:
            return json.dumps(value) if type(value) is bool else value
    return None


def edge_list_table(path: Path, top: bytes) -> Table:
    """Lines such as `7 1 {'time': 1612252800}`, as source, target and a column for each key."""
    keys = dict.fromkeys(re.findall(r"(?:\{|, )'([\w ]+)': ", top.decode()))

    def parse(line: int, block: bytes, needed: Collection[str], _: Collection[str]) -> Batch:
        lines = pl.Series(block.decode().split("\n")[:-1], dtype=pl.String)
        rows = (~lines.str.contains(r"^\s*([#%]\s.*)?$")).arg_true()
        source, target, data = lines.gather(rows).str.extract_groups(EDGE_WITH_DICT).struct.unnest()
        if data.has_nulls():
            place = f"{path.name}, line {line + rows[data.is_null().arg_true()[0]]}"
            raise EventlabError(f"{place}: this is not two ids and a dict. Mend or remove it.")
        cells = {"source": source, "target": target}
        for key in set(needed) - cells.keys():
            value = data.str.extract(rf"'{key}': ('[^']*'|[\w.]+\([^)]*\)|[^,}}]*)")
            cells[key] = value.str.replace(r"^[\w.]+\(([^,]*)\)$", "$1").str.strip_chars("'")
        frame = pl.DataFrame(cells).select(needed)
        return Batch(frame, lambda row: f"{path.name}, line {line + rows[row]}")

    return _lines_table(path, top, list({"source": None, "target": None} | keys), parse)
