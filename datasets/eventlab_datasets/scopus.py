"""Bibliographies that Scopus exports as CSV."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from unicodedata import normalize

from eventlab.errors import EventlabError
from eventlab.reading import Rows, open_text, reader
from eventlab_datasets.bibliography import (
    Paper,
    author,
    checked_year,
    key_of,
    paper_rows,
    split_list,
)
from eventlab_datasets.exports import filled_files, only_exports, starts_with_export, top

_IDS, _OLD_IDS = "author(s) id", "author ids"
_FULL_NAMES, _NAMES = "author full names", "authors"
_ID_AFTER_NAME = re.compile(r"\((\d+)\)\s*(?:;|$)")
#: What follows a comma and still belongs to the name before it.
_REST_OF_NAME = re.compile(r"(?:-?[^\W\d_]{1,2}\.[ -]?)+|Jr|Sr|II|III|IV")


def _plain(name: str) -> str:
    return " ".join(normalize("NFKC", name).replace("_", " ").split()).casefold()


def _header(file: Path) -> tuple[int, str] | None:
    """How many lines lie above the header, and the separator, which a spreadsheet may change."""
    lines = top(file).split("\n")
    for above, line in enumerate(lines[:10]):
        for separator in ",;\t|" if "author" in line.casefold() else "":
            names = {_plain(each.strip(' "')) for each in line.split(separator)}
            if _IDS in names or {_NAMES, "eid"} <= names:
                return above, separator
    return None


def _names(cell: str) -> list[str]:
    """Scopus has listed authors in three ways.

    >>> _names("Roe J.; Li X."), _names("Roe J., Li X."), _names("Roe, J., Jr., Li, X.-Y.")
    (['Roe J.', 'Li X.'], ['Roe J.', 'Li X.'], ['Roe J. Jr.', 'Li X.-Y.'])
    """
    names: list[str] = []
    for listed in split_list(cell):
        for at, part in enumerate(filter(None, map(str.strip, listed.split(",")))):
            if at and (";" in cell or _REST_OF_NAME.fullmatch(part)):
                names[-1] += f" {part}"
            else:
                names.append(part)
    return names


def _authors(record: dict[str, str], place: str) -> list[str | None]:
    ids = split_list(record.get(_IDS) or record.get(_OLD_IDS))
    # A spreadsheet takes a lone id for a number and may round it, but not one after a name.
    if not (ids and all(map(str.isdigit, ids))):
        ids = _ID_AFTER_NAME.findall(record.get(_FULL_NAMES, "")) or ids
    if len(ids) == 1 and re.fullmatch(r"[\d.,]+E\+\d+", ids[0], re.I):
        return [None]  # A sole author makes no event, so nothing is lost.
    if ids or record.keys() & {_IDS, _OLD_IDS}:
        return list(map(author, ids))
    if _NAMES not in record:
        raise EventlabError(f"{place}: there are no authors. Export them too.")
    return list(map(author, _names(record[_NAMES])))


def _rows(file: Path) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not blank, the header first, after the line that it starts on."""
    above, separator = _header(file) or (0, ",")
    limit = csv.field_size_limit(1 << 26)  # A large collaboration's addresses fill megabytes.
    with open_text(file) as text:
        rows = csv.reader(
            islice(text, above, None), delimiter=separator, skipinitialspace=True, strict=True
        )
        line = above + 1
        try:
            for row in rows:
                if any(map(str.strip, row)):
                    yield line, row
                line = above + rows.line_num + 1
        except csv.Error as error:
            raise EventlabError(
                f"{file.name}, line {line}: a quote is unclosed or out of place ({error}). "
                "Mend it, or export the file again."
            ) from None
        finally:
            csv.field_size_limit(limit)


def _papers(file: Path) -> Iterator[Paper]:
    rows = _rows(file)
    header = [name.strip() for name in next(rows)[1]]
    names = list(map(_plain, header))
    width = max(at for at, name in enumerate(names, 1) if name)
    # Scopus's own "Source" is the word Scopus, and no end of an event.
    own = {header[at]: at for at, name in enumerate(names) if name not in ("", "source")}
    if "year" not in names:
        raise EventlabError(
            f"{file.name} has no Year, so its papers have no order. Export that column too."
        )
    for line, row in rows:
        if _plain(row[0].strip('\ufeff"')) == names[0] and row[1:] == header[1:]:
            continue  # Exports that were joined keep their headers.
        place = f"{file.name}, line {line}"
        if len(row) < width or any(row[width:]):
            raise EventlabError(
                f"{place}: this row has {len(row)} cells, and the header {width}. "
                "Mend it, or export the file again."
            )
        record = dict(zip(names, map(str.strip, row), strict=False))
        columns = {name: row[at].strip() or None for name, at in own.items()}
        columns |= {"type": record.get("document type"), "journal": record.get("source title")}
        key = key_of(record.get("eid") or record.get("doi"), record.get("title"))
        time = checked_year(record["year"], place)
        yield Paper(file.name, line, _authors(record, place), time, key, columns)


def _is_scopus(file: Path) -> bool:
    return _header(file) is not None


@reader(recognises=lambda path: starts_with_export(filled_files(path), _is_scopus), together=True)
def scopus(paths: list[Path]) -> Iterator[Rows]:
    """Scopus's CSV: each paper's authors by id, in its year."""
    files = list(only_exports(paths, _is_scopus, "a CSV file from Scopus"))
    by_name = [file for file in files if not _has_ids(file)]
    if 0 < len(by_name) < len(files):
        raise EventlabError(
            f"{by_name[0].name} has no Author(s) ID, and other files have, so an author would be "
            "two nodes. Export it again with that column."
        )
    return paper_rows(paper for file in files for paper in _papers(file))


def _has_ids(file: Path) -> bool:
    return bool({_IDS, _OLD_IDS, _FULL_NAMES} & set(map(_plain, next(_rows(file))[1])))
