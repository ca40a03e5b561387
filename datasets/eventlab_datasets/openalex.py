"""Works from OpenAlex (Priem, Piwowar and Orr 2022)."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eventlab.reading import Rows, files_in, first_records, reader

if TYPE_CHECKING:
    from eventlab_datasets.shapes import Work

#: OpenAlex files all unknown authors under one id, and all deleted ones under another.
_NOBODY = {
    prefix + id for prefix in ("https://openalex.org/", "") for id in ("A9999999999", "A5317838346")
}


def _data_files(path: Path) -> Iterator[Path]:
    return (file for file in files_in(path) if not file.name.startswith("manifest"))


def _is_openalex(path: Path) -> bool:
    records = first_records(next(_data_files(path), path))
    pages = (each["results"] for each in records if isinstance(each.get("results"), list))
    works = chain(records, *pages)
    return any(isinstance(work, dict) and "authorships" in work for work in works)


def _pages(records: list[Work]) -> list[list[Work] | None]:
    """A line holds one work, or one page of the API's results."""
    return [each.results for each in records]


def _columns(works: list[Work]) -> dict[str, list[Any]]:
    authorships = [each.authorships or () for each in works]
    ids = [each.author and each.author.id for listed in authorships for each in listed]
    return {
        "time": [each.publication_date or each.publication_year for each in works],
        "members": [None if each in _NOBODY else each for each in ids],
        "sizes": list(map(len, authorships)),
        "type": [each.type for each in works],
    }


@reader(recognises=_is_openalex)
def openalex(path: Path) -> Iterator[Rows]:
    """OpenAlex works as JSON Lines: each work's authors, on its publication date."""
    from eventlab_datasets.records import records_in, tabulate
    from eventlab_datasets.shapes import Work

    return tabulate(records_in(_data_files(path), Work, _pages), _columns)
