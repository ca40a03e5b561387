"""JSON Lines and JSON arrays. A nested field is a column such as "user.id".

polars makes every row. `json` finds the fields, and the line at fault in a block that is refused.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import reduce
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from eventlab.reading.formats.memory import frame_table
from eventlab.reading.formats.paths import naming
from eventlab.reading.formats.records import objects_in
from eventlab.reading.formats.text import open_text, text_blocks
from eventlab.reading.table import Batch, Table
from eventlab.reading.values.ids import integers_if_all
from eventlab.runtime.background import side_by_side

#: The keys that lead to a value, from the outside in.
type Keys = tuple[str, ...]
#: Each column's keys. Some records may nest a field, and others have a dot in its key.
type Ways = dict[str, list[Keys]]

#: A number with more digits than a float has, which polars would round.
_LONG = r"-?(?:[0-9]{10,}\.[0-9]{7}|[0-9]{16,}\.|[0-9.]+[eE]\+)"
#: What lies before the next bare value that polars would refuse or round, and that value.
_ODD_VALUE = re.compile(
    rb'((?:"(?:[^"\\\n]++|\\.)*+"|[^"NI\d-]++|(?!%s|-?\d{20}|-I)[-\d][-+\d.eE]*+)*+)'
    rb"(?:(NaN|-?Infinity)|([-\d][-+\d.eE]*+)|(.*))" % _LONG.encode()
)
#: An escaped backslash, an escaped emoji, or half of one, as where a text was cut.
_ESCAPE = re.compile(rb"(?i)\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(ud[89a-f]\w\w))")
#: A comment, or a comma after a record.
_NO_RECORD = rb"(?m)^[ \t]*(?:#|//|```).*|,[ \t]*$"


def lines_table(path: Path, top: bytes, columns: list[str], parse: Callable[..., Batch]) -> Table:
    """`parse(first line, block, needed, integers)` may leave the integers as text."""

    def batches(needed: Collection[str], integers: Collection[str]) -> Iterator[Batch]:
        def parsed(numbered: tuple[int, bytes]) -> Batch:
            batch = parse(*numbered, needed, integers)
            whole = (integers_if_all(batch.frame[name]) for name in integers)
            return Batch(batch.frame.with_columns(whole), batch.place)

        return (batch for _, batch in side_by_side(parsed, text_blocks(path)))

    return Table(path.name, columns, lambda: parse(1, top, columns, ()).frame, batches)


def json_table(path: Path, top: bytes) -> Table:
    first = [record for _, record in objects_in(_without_half_emoji(top), path, 1)]
    ways = _ways(first)
    bare = {name for name, [keys, *_] in ways.items() if type(_under(first[0], keys)) is int}

    def parse(line: int, block: bytes, needed: Collection[str], integers: Collection[str]) -> Batch:
        def place(row: int) -> str:
            return next(islice(objects_in(block, path, line), row, None))[0]

        with naming(path):
            try:
                return Batch(_frame(block, {n: ways[n] for n in needed}, bare & {*integers}), place)
            except pl.exceptions.PolarsError:
                list(objects_in(block, path, line))  # polars does not say which line is at fault.
                raise

    return lines_table(path, top, list(ways), parse)


def json_array_table(path: Path) -> Table | None:
    """A JSON array of objects, which is held in memory whole. None if it is something else."""
    from msgspec.json import Encoder

    with naming(path):
        with open_text(path) as text:
            records = json.loads(_without_half_emoji(text.read().encode()), parse_float=str)
        if not all(type(each) is dict for each in records):
            return None
        frame = _frame(Encoder().encode_lines(records), _ways(records), set())
    return frame_table(path.name, frame, frame.columns)


def _under(record: Any, keys: Keys) -> Any:
    return reduce(lambda value, key: value.get(key) if type(value) is dict else None, keys, record)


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


def _frame(block: bytes, ways: Ways, integers: set[str]) -> pl.DataFrame:
    """The columns of some lines, as text or as lists of text. `integers` may come as such."""
    kinds = {keys: pl.Int64 if n in integers else pl.String for n in ways for keys in ways[n]}
    block, cells = _without_half_emoji(block), None
    if len(integers) == len(ways) or not _has_long_number(block):
        with suppress(pl.exceptions.PolarsError):  # For an integer it refuses even "7" and 7.0.
            cells = _read(block, kinds, strict=True)
    if cells is None:
        block = _ODD_VALUE.sub(_mended, re.sub(_NO_RECORD, b"", block))
        _read(block, {("",): pl.String}, strict=True)  # Or a line that is no object would be empty.
        cells = _read(block, dict.fromkeys(kinds, pl.String))
    # A list or an object has come as text, which only another reading tells from "[deleted]".
    for opening, kind in (("{", pl.Struct({})), ("[", pl.List(pl.String))):
        texts = {keys: each for keys, each in cells.items() if each.dtype == pl.String}
        suspects = [keys for keys, each in texts.items() if each.str.starts_with(opening).any()]
        for keys, nested in _read(block, dict.fromkeys(suspects, kind)).items():
            cells[keys] = texts[keys].set(nested.is_not_null(), None)
            if opening == "[" and (filled := nested.list.len() > 0).any():
                lists = pl.select(pl.when(filled).then(nested)).to_series()
                cells[keys] = _either([lists, cells[keys]]) if cells[keys].count() else lists
    return pl.DataFrame({name: _either([cells[keys] for keys in ways[name]]) for name in ways})


def _read(block: bytes, kinds: dict[Keys, Any], strict: bool = False) -> dict[Keys, pl.Series]:
    """The values under some keys. Unless `strict`, one of another kind is null."""
    # No schema has room for both "user" and what is inside it.
    outer = {keys[:depth] for keys in kinds for depth in range(len(keys))}
    schemas: dict[int, dict[Keys, Any]] = {}
    for keys, kind in kinds.items():
        schemas.setdefault(len(keys) * (keys in outer), {})[keys] = kind
    cells: dict[Keys, pl.Series] = {}
    for some in schemas.values():
        rows = pl.read_ndjson(block, schema=_schema(some), ignore_errors=not strict).to_struct()
        cells |= {keys: reduce(lambda s, key: s.struct[key], keys, rows) for keys in some}
    return cells


def _schema(kinds: dict[Keys, Any]) -> dict[str, Any]:
    inner: dict[str, dict[Keys, Any]] = {}
    for (key, *rest), kind in kinds.items():
        inner.setdefault(key, {})[tuple(rest)] = kind
    return {
        key: each[()] if () in each else pl.Struct(_schema(each)) for key, each in inner.items()
    }


def _either(columns: list[pl.Series]) -> pl.Series:
    """Each row's first value. Beside lists, a text is a list of one."""
    if any(each.dtype == pl.List for each in columns):
        columns = [each if each.dtype == pl.List else _in_lists(each) for each in columns]
    return reduce(pl.Series.fill_null, columns)


def _in_lists(text: pl.Series) -> pl.Series:
    return pl.select(pl.when(text.is_not_null()).then(pl.concat_list(text))).to_series()


def _without_half_emoji(block: bytes) -> bytes:
    if b"\\" not in block:
        return block
    return _ESCAPE.sub(lambda found: b"?" if found[1] else found[0], block)


def _has_long_number(block: bytes) -> bool:
    decimal = b"." in block or b"+" in block
    return decimal and pl.Series([block.decode()]).str.contains(rf"[:,\[]\s*{_LONG}").item()


def _mended(found: re.Match[bytes]) -> bytes:
    return found[1] + (b"null" if found[2] else b'"%s"' % found[3] if found[3] else found[4])
