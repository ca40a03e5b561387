"""JSON records in a declared shape. msgspec passes over the fields that the shape leaves out."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from eventlab.errors import EventlabError
from eventlab.reading import open_text, text_blocks
from eventlab.reading.formats.text import count_bytes
from eventlab.runtime.memory import require_memory
from eventlab_datasets.batches import Places
from eventlab_datasets.exports import json_top, spans_lines

# Few enough that the objects stay in the processor's cache, and die before garbage is collected.
_BLOCK_BYTES = 1 << 16

_REFUSALS = (msgspec.DecodeError, ValueError, RecursionError)
_SPACE = re.compile(r"\s*")
_LENIENT = json.JSONDecoder(
    parse_constant={"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}.get,
    object_hook=lambda record: {k: None if v in ("", []) else v for k, v in record.items()},
)


class Decoder[Shape]:
    """Reads objects of one shape, alone or in lists. Integers keep every digit."""

    def __init__(self, shape: type[Shape]) -> None:
        self._objects = msgspec.json.Decoder(shape)
        self._values = msgspec.json.Decoder(shape | list[shape])  # type: ignore[valid-type]

    def lines(self, block: bytes, name: str, line: int) -> tuple[list[Shape], Iterable[int]]:
        """The records in whole lines, and the line of each."""
        with suppress(*_REFUSALS):
            records = self._objects.decode_lines(block)
            if len(records) == count_bytes(block, ord("\n")):
                return records, range(line, line + len(records))
        texts = enumerate(block.decode().split("\n"), line)
        found = [(each, at) for at, text in texts for each in self.document(text, name, at)]
        return [each for each, _ in found], [at for _, at in found]

    def document(self, text: str, name: str, line: int = 1) -> list[Shape]:
        """The records in any number of JSON values, which start at `line`."""
        try:
            values = self._values.decode_lines(text)
        except _REFUSALS:
            values = list(self._leniently(text, name, line))
        return [each for value in values for each in (value if type(value) is list else [value])]

    def _leniently(self, text: str, name: str, line: int) -> Iterator[Any]:
        """Take what real exports hold: NaN, half of an emoji, and "" or [] for no object."""

        def fault(at: int, cause: str) -> EventlabError:
            place = f"{name}, line {line + text.count('\n', 0, at)}"
            return EventlabError(f"{place}: this is {cause}. Mend it or remove it.")

        end = 0
        while (start := _SPACE.match(text, end).end()) < len(text):  # type: ignore[union-attr]
            try:
                value, end = _LENIENT.raw_decode(text, start)
                mended = json.dumps(value, ensure_ascii=False).encode(errors="replace")
                yield self._values.decode(mended)
            except msgspec.ValidationError as error:
                raise fault(start, f"not a record of the expected shape ({error})") from None
            except _REFUSALS as error:
                raise fault(getattr(error, "pos", start), "not whole JSON") from None


def records_in[Shape](
    files: Iterable[Path],
    shape: type[Shape],
    pages_of: Callable[[list[Shape]], list[list[Shape] | None]],
) -> Iterator[tuple[list[Shape], Places]]:
    """The records in JSON Lines, in indented JSON or in a JSON list, some at a time.

    `pages_of` gives the records that each object wraps, or None for one that is a record itself.
    """
    decoder = Decoder(shape)

    def unwrapped(records: list[Shape], lines: Iterable[int]) -> tuple[list[Shape], list[int]]:
        pages = pages_of(records)
        if pages.count(None) == len(pages):
            return records, list(lines)
        lists = [[one] if page is None else page for one, page in zip(records, pages, strict=True)]
        numbers = [at for at, each in zip(lines, lists, strict=True) for _ in each]
        return [record for each in lists for record in each], numbers

    for file in files:
        if spans_lines(json_top(file)):
            way_out = "Save it as JSON Lines, with one record to a line."
            require_memory(3 * file.stat().st_size, f"Reading {file.name} whole", way_out)
            with open_text(file) as text:
                whole = decoder.document(text.read(), file.name)
            records, _ = unwrapped(whole, range(len(whole)))
            numbers = list(range(1, len(records) + 1))
            yield records, Places([file.name] * len(records), numbers, "record")
            continue
        for line, block in text_blocks(file, size=_BLOCK_BYTES):
            records, numbers = unwrapped(*decoder.lines(block, file.name, line))
            yield records, Places([file.name] * len(records), numbers)
