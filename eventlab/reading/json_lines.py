"""JSON Lines as a table. A nested field is a column such as "user.id".

Each block goes to `plain_rows` if its lines differ only in their values, and otherwise to msgspec.
"""

import json
import re
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, repeat
from pathlib import Path
from typing import Any

import msgspec
import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading import files
from eventlab.reading.decoding import Decoder
from eventlab.reading.ids import integers_if_all
from eventlab.reading.options import Options
from eventlab.reading.table import Batch, Hints, Table, text_cells

#: The keys that lead to a value, from the outside in.
Keys = tuple[str, ...]
#: The ways to each column. Some records may nest a field, and others have a dot in its key.
Fields = dict[str, list[Keys]]

# Keys are matched too, so that nothing inside one is taken for a value.
_CELL = re.compile(rb'"[^"]*"\s*:|"(?P<text>[^"]*)"|(?<=[:\s])(?P<bare>[-+.\w]+)(?=\s*[,}])')


def json_table(path: Path, top: bytes, options: Options) -> Table:
    fields: Fields = {}
    for keys in _leaves(Decoder(dict, verbatim=True).lines(top, path.name, 1)[0]):
        fields.setdefault(".".join(keys), []).append(keys)

    def batches(needed: Collection[str], hints: Hints) -> Iterator[Batch]:
        parser = _Parser(path.name, {name: fields[name] for name in needed}, hints)
        # Short blocks, so that their objects stay in the processor's cache.
        for line, block in files.text_blocks(path, options.encoding, files.BLOCK // 8):
            yield parser.batch(block, line)

    def first_rows() -> pl.DataFrame:
        return _Parser(path.name, fields, {}).batch(top, 1).frame

    return Table(path.name, list(fields), first_rows, batches)


def _leaves(records: list[dict[str, Any]]) -> Iterator[Keys]:
    for key in dict.fromkeys(chain.from_iterable(records)):
        values = [each[key] for each in records if key in each]
        inner = [each for each in values if type(each) is dict]
        if len(inner) < len(values):
            yield (key,)
        yield from ((key, *rest) for rest in _leaves(inner))


class _Parser:
    def __init__(self, name: str, fields: Fields, hints: Hints) -> None:
        self.name, self.fields, self.hints = name, fields, hints
        self.decoder = _decoder(tuple(chain.from_iterable(fields.values())))

    def batch(self, block: bytes, line: int) -> Batch:
        # The first block shows how times are spelled, and spares a short log the compiler.
        frame = self._plainly(block) if line > 1 else None
        if frame is None:
            records, lines = self.decoder.lines(block, self.name, line)
            frame = pl.DataFrame({name: self._column(records, name) for name in self.fields})
        else:
            lines = range(line, line + len(frame))
        return Batch(frame, lambda row: f"{self.name}, line {lines[row]}", len(block))

    def _column(self, records: list[Any], name: str) -> pl.Series:
        values, *others = (_values(records, keys) for keys in self.fields[name])
        for other in others:
            values = [two if one is None else one for one, two in zip(values, other, strict=True)]
        kinds, wants_integers = set(map(type, values)), self.hints.get(name) in ("id", "number")
        if wants_integers and kinds <= {int, type(None)}:
            with suppress(TypeError, OverflowError):
                return pl.Series(values, dtype=pl.Int64)
        if not kinds <= {int, str, list, type(None)}:  # An object is no cell.
            values = [each if type(each) in (int, str, list) else _truth(each) for each in values]
        text = text_cells(values)
        return integers_if_all(text) if wants_integers else text

    def _plainly(self, block: bytes) -> pl.DataFrame | None:
        """The rows, if every line is the first with other values in their places."""
        escapes = b"\\" in block
        if escapes and b'\\"' in block:
            return None
        first = block[: block.index(b"\n") + 1]
        cells = [each for each in _CELL.finditer(first) if each.lastgroup]
        edges = [0, *(at for each in cells for at in each.span(each.lastgroup or 0)), len(first)]
        gaps = [first[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]
        # Parsed with its number in each cell, the line says which cell is which field.
        numbered = gaps[0] + b"".join(b"%d%s" % pair for pair in enumerate(gaps[1:], 1))
        try:
            record = self.decoder.one(numbered, self.name)
        except EventlabError:
            return None
        places = {name: str(_values([record], ways[0])[0]) for name, ways in self.fields.items()}
        columns = [str(at + 1) for at in range(len(cells))]
        if not set(places.values()) <= set(columns):
            return None
        hints = {at: self.hints.get(name, "text") for name, at in places.items()}

        from eventlab.reading.plain_rows import plain_rows

        if (frame := plain_rows(block, ord('"'), columns, hints, gaps)) is None:
            return None
        with suppress(msgspec.DecodeError):
            found = {name: frame[at] for name, at in places.items()}
            return pl.DataFrame(
                {n: _unescaped(each) if escapes else each for n, each in found.items()}
            )
        return None


def _unescaped(cells: pl.Series) -> pl.Series:
    if cells.dtype != pl.String:
        return cells
    rows = cells.str.contains("\\", literal=True).arg_true()
    if not len(rows):
        return cells
    listed = cells.gather(rows).str.join('","').item()
    return cells.scatter(rows, pl.Series(msgspec.json.decode(f'["{listed}"]'), dtype=pl.String))


@lru_cache(16)
def _decoder(wanted: tuple[Keys, ...]) -> Decoder[Any]:
    # msgspec takes no field of a struct with such a name.
    odd = re.search(r'["\\\x00-\x1f]', "".join(chain.from_iterable(wanted)))
    return Decoder(dict if odd else _shape(wanted), verbatim=True)


def _shape(wanted: Collection[Keys]) -> Any:
    """A struct of only the wanted fields. Where an object is expected, anything else may come."""

    def under(key: str) -> Any:
        inner = [keys[1:] for keys in wanted if keys[0] == key and keys[1:]]
        return _shape(inner) | str | int | float | bool | list | None if inner else Any

    names = {_attribute(keys[0]): keys[0] for keys in wanted}
    fields = [(name, under(key), None) for name, key in names.items()]
    return msgspec.defstruct("Record", fields, rename=names, gc=False)


def _attribute(key: str) -> str:
    return f"key_{key.encode().hex()}"


def _values(records: list[Any], keys: Keys) -> list[Any]:
    whole = bool(records) and type(records[0]) is dict
    for key in keys:
        if whole:
            records = [each.get(key) if type(each) is dict else None for each in records]
        else:
            records = list(map(getattr, records, repeat(sys.intern(_attribute(key))), repeat(None)))
    return records


def _truth(value: Any) -> str | None:
    return json.dumps(value) if type(value) is bool else None
