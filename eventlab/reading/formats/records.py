"""Whole JSON records, one to a line. Light to import, for readers and their recognising."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.reading.formats.paths import files_in
from eventlab.reading.formats.text import first_text, text_blocks


def objects_in(block: bytes, path: Path, line: int) -> Iterator[tuple[str, dict[str, Any]]]:
    """The place and the object of each line that is not blank or a comment."""
    for number, text in enumerate(block.decode().split("\n"), line):
        if not (text := text.strip().removesuffix(",")) or text.startswith(("#", "//", "```")):
            continue
        try:
            record = json.loads(text)
        except ValueError, RecursionError:
            record = None
        place = f"{path.name}, line {number}"
        if not isinstance(record, dict):
            raise EventlabError(f"{place}: this is not one whole JSON object. Mend or remove it.")
        yield place, record


def json_records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object in a file or a folder of JSON Lines, after its place, as in "a.jsonl, line 3"."""
    for file in files_in(path):
        for line, block in text_blocks(file):
            yield from objects_in(block, file, line)


def first_records(path: Path) -> list[dict[str, Any]]:
    """The first few objects of JSON Lines, or none if `path` holds something else."""
    top = first_text(path)
    try:
        return [each for _, each in objects_in(top, path, 1)] if top.lstrip()[:1] == b"{" else []
    except EventlabError:
        return []
