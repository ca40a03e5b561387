"""Bibliographies in RIS, as Zotero, EndNote, Mendeley and most databases export them."""

import re
from collections.abc import Iterator
from pathlib import Path

from eventlab.reading import Rows, open_text, reader
from eventlab_datasets.bibliography import (
    Paper,
    author,
    key_of,
    paper_rows,
    publication_time,
    split_list,
)
from eventlab_datasets.exports import filled_files, only_exports, starts_with_export, top

_START = re.compile(r"^TY[ \t]{1,3}-[ \t]+[A-Za-z].*\n\s*[A-Z][A-Z0-9][ \t]{1,3}-", re.M)
#: The tags that may hold each field, the best first. A2 and ED are editors, and Y2 is a visit.
_AUTHORS, _DATES, _TITLES = ("AU", "A1"), ("PY", "Y1", "DA"), ("TI", "T1")
_JOURNALS, _IDENTIFIERS = ("T2", "JF", "JO", "JA"), ("DO", "AN")


def _is_ris(file: Path) -> bool:
    return bool(_START.search(top(file)))


def _papers(file: Path) -> Iterator[Paper]:
    from eventlab_datasets.tagged import RisParser, tagged_records

    tags = (*_AUTHORS, *_DATES, *_TITLES, *_JOURNALS, *_IDENTIFIERS)
    with open_text(file) as text:
        for line, record in tagged_records(text, file.name, RisParser, tags):
            names, title, journal, identifier = (
                next(filter(None, map(record.get, each)), None)
                for each in (_AUTHORS, _TITLES, _JOURNALS, _IDENTIFIERS)
            )
            authors = [author(name) for each in names or () for name in split_list(each)]
            time = publication_time(*map(record.get, _DATES))
            key = key_of(identifier and identifier.rpartition("doi.org/")[2], title)
            columns = {"type": record["TY"], "journal": journal, "year": time and time[:4]}
            yield Paper(file.name, line, authors, time, key, columns)


@reader(recognises=lambda path: starts_with_export(filled_files(path), _is_ris), together=True)
def ris(paths: list[Path]) -> Iterator[Rows]:
    """RIS from a reference manager or a database: each paper's authors by name, on its date."""
    files = only_exports(paths, _is_ris, "a RIS file")
    return paper_rows(paper for file in files for paper in _papers(file))
