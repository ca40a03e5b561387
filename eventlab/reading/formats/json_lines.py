"""Rows of named fields: JSON Lines, JSON arrays, and the edge lists of NetworkX.

A nested field is a column such as "user.id".
"""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from functools import reduce
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading.formats.memory import frame_table, text_cells
from eventlab.reading.formats.paths import naming
from eventlab.reading.formats.records import objects_in
from eventlab.reading.formats.text import blocks_ahead, count_bytes, open_text
from eventlab.reading.table import Batch, Table
from eventlab.reading.values.ids import integers_if_all

#: The keys that lead to a value, from the outside in.
type Keys = tuple[str, ...]
#: Each column's keys. Some records may nest a field, and others have a dot in its key.
type Ways = dict[str, list[Keys]]

_VERBATIM = json.JSONDecoder(parse_float=str, parse_constant={"NaN": None}.get)
#: What polars would change: a decimal with more digits than a float.
_BEYOND_POLARS = r":\s*-?([0-9]{10,}\.[0-9]{7}|[0-9]{16,}\.|[0-9.]+[eE]\+)"
#: A line as NetworkX writes it: two ids, and a dict of the edge's attributes.
EDGE_WITH_DICT = r"^\s*([^\s,;]+)[\s,;]+([^\s,;]+)[\s,;]+(\{(?:'.*)?\})\s*$"


def json_table(path: Path, top: bytes) -> Table:
    first = [record for _, record in objects_in(top, path, 1)]
    ways = _ways(first)

    def parse(block: bytes, line: int, types: Mapping[str, Any]) -> Batch:
        for attempt in (types, dict.fromkeys(types, pl.String)):
            if (frame := _scalars(block, ways, attempt)) is not None:
                return Batch(frame, lambda row: f"{path.name}, line {line + row}")
        found = list(objects_in(block, path, line, _VERBATIM))
        frame = _frame([record for _, record in found], {name: ways[name] for name in types})
        return Batch(frame, [place for place, _ in found].__getitem__)

    def batches(needed: Collection[str], integers: Collection[str]) -> Iterator[Batch]:
        types: dict[str, Any] = dict.fromkeys(needed, pl.String)
        for name in integers:  # polars refuses any other value for an integer, even "7" or 7.0.
            if not any(isinstance(_cell(each, ways[name]), str) for each in first[:100]):
                types[name] = pl.Int64
        for line, block in blocks_ahead(path):
            yield _with_integers(parse(block, line, types), integers)

    as_text = dict.fromkeys(ways, pl.String)
    return Table(path.name, list(ways), lambda: parse(top, 1, as_text).frame, batches)


def _with_integers(batch: Batch, names: Collection[str]) -> Batch:
    whole = (integers_if_all(batch.frame[name]) for name in names)
    return Batch(batch.frame.with_columns(whole), batch.place)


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


def _scalars(block: bytes, ways: Ways, types: Mapping[str, Any]) -> pl.DataFrame | None:
    """The block as polars reads it; None if it holds lists, blank lines or anything irregular."""
    spelled = pl.String in types.values() and b"." in block
    if spelled and pl.Series([block.decode()]).str.contains(_BEYOND_POLARS).item():
        return None
    schema: dict[str, Any] = {}
    try:
        for name, dtype in types.items():
            [[*outer, key]] = ways[name]
            reduce(lambda fields, each: fields.setdefault(each, {}), outer, schema)[key] = dtype
        rows = pl.read_ndjson(block, schema=_typed(schema)).to_struct()
    except pl.exceptions.PolarsError, TypeError, ValueError:
        return None
    frame = pl.DataFrame({n: reduce(lambda s, key: s.struct[key], ways[n][0], rows) for n in types})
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

    def parse(block: bytes, line: int, needed: Collection[str]) -> Batch:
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

    def batches(needed: Collection[str], integers: Collection[str]) -> Iterator[Batch]:
        for line, block in blocks_ahead(path):
            yield _with_integers(parse(block, line, needed), integers)

    columns = list({"source": None, "target": None} | keys)
    return Table(path.name, columns, lambda: parse(top, 1, columns).frame, batches)
