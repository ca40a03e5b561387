"""The article metadata that the American Physical Society gives to researchers."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.reading import Rows, files_in, reader
from eventlab_datasets.records import Record, tabulate


def _articles(path: Path) -> Iterator[tuple[str, Record]]:
    for file in files_in(path):
        if file.suffix.lower() == ".json":
            try:
                yield file.name, json.loads(file.read_bytes())
            except ValueError as error:
                raise EventlabError(f"{file.name} is not JSON ({error}). Mend it.") from error


def _is_aps(path: Path) -> bool:
    files = (each for each in files_in(path) if each.suffix.lower() == ".json")
    if (first := next(files, None)) is None or first.stat().st_size > 1e7:
        return False
    try:
        article = json.loads(first.read_bytes())
    except ValueError:
        return False
    return (
        isinstance(article, dict)
        and "date" in article
        and bool({"authors", "journal"} & {*article})
    )


def _rows(article: Record) -> Iterator[tuple[Any, ...]]:
    # A collaboration is listed among the authors, but is no person.
    people = (
        each for each in article.get("authors") or [] if each.get("type", "Person") == "Person"
    )
    journal = article.get("journal")
    journal = journal.get("id") if isinstance(journal, dict) else journal
    yield article.get("date"), [each.get("name") for each in people], journal


@reader(recognises=_is_aps)
def aps(path: Path) -> Iterator[Rows]:
    """The APS's tree of JSON files, one an article: its authors by name, on its date."""
    return tabulate(_articles(path), ("time", "members", "journal"), _rows)
