"""JSON objects in a declared shape. msgspec passes over the fields that the shape leaves out."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, TypeVar

import msgspec

from eventlab.errors import EventlabError
from eventlab.reading.files import count_bytes, not_utf8
from eventlab.reading.records import not_an_object

Shape = TypeVar("Shape")

_REFUSALS = (msgspec.DecodeError, ValueError, RecursionError)
_CONSTANTS = {"NaN": None, "Infinity": "inf", "-Infinity": "-inf"}


class Decoder[Shape]:
    """Integers keep every digit. So do decimals if they are `verbatim`, which makes them text."""

    def __init__(self, shape: type[Shape], verbatim: bool = False) -> None:
        self._decoder = msgspec.json.Decoder(shape, float_hook=str if verbatim else None)

    def one(self, text: bytes, place: str) -> Shape:
        try:
            return self._decoder.decode(text)
        except _REFUSALS:
            return self._leniently(text, place)

    def lines(self, block: bytes, name: str, line: int) -> tuple[list[Shape], Sequence[int]]:
        """The object on each line that is not blank, and the numbers of those lines."""
        with suppress(*_REFUSALS):
            records = self._decoder.decode_lines(block)
            if len(records) == count_bytes(block, ord("\n")):
                return records, range(line, line + len(records))
        texts = {at: text for at, text in enumerate(block.split(b"\n"), line) if text.strip()}
        return [self.one(text, f"{name}, line {at}") for at, text in texts.items()], list(texts)

    def _leniently(self, text: bytes, place: str) -> Shape:
        """Take what real exports hold: NaN, half of an emoji, and "" or [] for no object."""
        try:
            record = json.loads(
                text,
                parse_float=self._decoder.float_hook,
                parse_constant=_CONSTANTS.get,
                object_hook=_empty_as_null,
            )
            return self._decoder.decode(
                json.dumps(record, ensure_ascii=False).encode(errors="replace")
            )
        except UnicodeDecodeError:
            raise not_utf8(place) from None
        except msgspec.ValidationError as error:
            raise EventlabError(
                f"{place}: this record is not of the expected shape ({error}). "
                "Mend it or remove it."
            ) from None
        except _REFUSALS:
            raise not_an_object(place) from None


def _empty_as_null(record: dict[str, Any]) -> dict[str, Any]:
    return {name: None if value in ("", []) else value for name, value in record.items()}
