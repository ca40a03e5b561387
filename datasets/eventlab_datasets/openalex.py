"""Works from OpenAlex (Priem, Piwowar and Orr 2022)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eventlab.reading import Rows, files_in, first_records, json_records, reader
from eventlab_datasets.records import Record, tabulate

#: OpenAlex files all unknown authors under one id, and all deleted ones under another.
_NOBODY = {
    prefix + id for prefix in ("https://openalex.org/", "") for id in ("A9999999999", "A5317838346")
}


def _works(record: Record) -> list[Record]:
    """A line holds one work, or one page of the API's results."""
    return record["results"] if isinstance(record.get("results"), list) else [record]


def _data_files(path: Path) -> Iterator[Path]:
    return (file for file in files_in(path) if not file.name.startswith("manifest"))


def _is_openalex(path: Path) -> bool:
    records = first_records(next(_data_files(path), path))
    works = (work for record in records for work in _works(record))
    return any(isinstance(work, dict) and "authorships" in work for work in works)


def _rows(record: Record) -> Iterator[tuple[Any, ...]]:
    for work in _works(record):
        ids = [(each.get("author") or {}).get("id") for each in work.get("authorships") or []]
        authors = [None if each in _NOBODY else each for each in ids]
        yield (
            work.get("publication_date") or work.get("publication_year"),
            authors,
            work.get("type"),
        )


@reader(recognises=_is_openalex)
def openalex(path: Path) -> Iterator[Rows]:
    """OpenAlex works as JSON Lines: each work's authors, on its publication date."""
    records = (each for file in _data_files(path) for each in json_records(file))
    return tabulate(records, ("time", "members", "type"), _rows)
