"""Whole JSON records, for readers and for recognising a layout. Light to import."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.reading.files import decode, files_in, first_text, text_blocks


def not_an_object(place: str) -> EventlabError:
    return EventlabError(f"{place}: this is not one whole JSON object. Mend it or remove it.")


def _objects(block: bytes, path: Path, line: int) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, text in enumerate(decode(block, path, line).split("\n"), line):
        if not text.strip():
            continue
        try:
            record = json.loads(text)
        except ValueError, RecursionError:
            record = None
        if not isinstance(record, dict):
            raise not_an_object(f"{path.name}, line {number}")
        yield f"{path.name}, line {number}", record


def json_records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object in a file or a folder of JSON Lines, after its place, as in "a.jsonl, line 3"."""
    for file in files_in(path):
        for line, block in text_blocks(file):
            yield from _objects(block, file, line)


def first_records(path: Path) -> list[dict[str, Any]]:
    """The first few objects of JSON Lines, or none if `path` holds something else."""
    top = first_text(path)
    try:
        return [each for _, each in _objects(top, path, 1)] if top.lstrip()[:1] == b"{" else []
    except EventlabError:
        return []
