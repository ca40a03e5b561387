"""JSON records, for readers and for plain JSON Lines. Light to import."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.reading.files import decode, files_in, first_text, text_blocks


def parse_lines(
    block: bytes, path: Path, line: int, verbatim: bool = False
) -> Iterator[tuple[int, dict[str, Any]]]:
    """The object on each line of a block, with the line's number. `verbatim` numbers are text."""
    parse = json.JSONDecoder(parse_int=str, parse_float=str).decode if verbatim else json.loads
    for number, text in enumerate(decode(block, path, line).split("\n"), line):
        if not text.strip():
            continue
        try:
            record = parse(text)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise EventlabError(
                f"{path.name}, line {number}: this is not one whole JSON object. "
                "Mend the line or remove it."
            )
        yield number, record


def json_records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object in a file or a folder of JSON Lines, after its place, as in "a.jsonl, line 3"."""
    for file in files_in(path):
        for line, block in text_blocks(file):
            for number, record in parse_lines(block, file, line):
                yield f"{file.name}, line {number}", record


def first_records(path: Path) -> list[dict[str, Any]]:
    """The first few objects of JSON Lines, or none if `path` holds something else."""
    top = first_text(path)
    try:
        return [each for _, each in parse_lines(top, path, 1)] if top.lstrip()[:1] == b"{" else []
    except EventlabError:
        return []
