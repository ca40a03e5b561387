"""Bibliographies that Web of Science exports, as tab-delimited or as plain text."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.reading import Rows, open_text, reader
from eventlab_datasets.bibliography import (
    Paper,
    author,
    checked_year,
    key_of,
    paper_rows,
    publication_time,
    split_list,
)
from eventlab_datasets.exports import filled_files, only_exports, starts_with_export, top

_PLAIN = re.compile(r"^(FN .*\n\s*VR \d|PT [A-Z] *\n(AU|AF|BA|BE|CA|GP|TI) )", re.M)
_HEADER = re.compile(
    r'^(?=.*\bA[UF]\b)(?=.*\b(PT|UT)\b)([ "]*[A-Z][A-Z0-9][ "]*\t){2,}', re.M | re.I
)
_ORCID = re.compile(r"([^;/]+)/ *(\d{4}- ?\d{4}- ?\d{4}- ?\d{3}[\dX])")
#: Tags that serve --where and --by under their own names.
_COLUMNS = ("PT", "DT", "SO", "PY", "LA", "TC")
_TAGS = (*_COLUMNS, "AU", "AF", "OI", "PD", "EA", "EY", "UT", "TI")


def _is_utf16(file: Path) -> bool:
    """Its formats called Win and Mac are UTF-16, and start with that encoding's mark."""
    return top(file, 2) in ("\xff\xfe", "\xfe\xff")


def _top(file: Path) -> str:
    return top(file, encoding="utf-16") if _is_utf16(file) else top(file)


def _is_wos(file: Path) -> bool:
    start = _top(file)
    return bool(_PLAIN.search(start) or _HEADER.search("\n".join(start.split("\n")[:10])))


def _tabbed(lines: Iterable[str], name: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Web of Science quotes nothing, so a title may open a quote and never close it."""
    tags: list[str] = []
    for number, line in enumerate(lines, 1):
        line = line.removeprefix("\ufeff").rstrip("\n")
        # A spreadsheet that saved the file again has quoted some cells.
        cells = [each.strip(' "') for each in line.split("\t")]
        if _HEADER.match(line[:600]):  # Exports that were joined keep their headers.
            tags = line.upper().replace('"', "").split()
        elif tags and any(cells):
            if len(cells) < len(tags) or any(cells[len(tags) :]):
                raise EventlabError(
                    f"{name}, line {number}: this row has {len(cells)} cells, and the header "
                    f"{len(tags)}. Mend it, or export the file again."
                )
            pairs = zip(tags, cells, strict=False)
            yield number, {tag: cell for tag, cell in pairs if tag in _TAGS}


def _records(file: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    with open_text(file, default="utf-16" if _is_utf16(file) else "utf-8") as text:
        if not _PLAIN.search(_top(file)):
            yield from _tabbed(text, file.name)
            return
        from rispy import WokParser

        from eventlab_datasets.tagged import tagged_records

        for line, record in tagged_records(text, file.name, WokParser, _TAGS):
            yield line, record | {tag: ";".join(record.get(tag, ())) for tag in ("AU", "AF")}


class _Authors:
    """Who a name is. Only some authors give an ORCID, and not on each of their papers."""

    def __init__(self) -> None:
        self._spelling: dict[str, str] = {}
        self._orcids: defaultdict[str, set[str]] = defaultdict(set)

    def _name(self, written: str) -> str | None:
        """Older records are in capitals, and only some have stops after initials."""
        name = author(written)
        return name and self._spelling.setdefault(name.casefold().replace(".", ""), name)

    def of(self, record: dict[str, Any]) -> list[str | None]:
        """A paper's authors: by the ORCID that it gives with a name, or else by name."""
        names = [self._name(each) for each in split_list(record.get("AF") or record.get("AU"))]
        given = defaultdict(set)
        for written, orcid in _ORCID.findall(record.get("OI", "")):
            if (name := self._name(written)) and names.count(name) == 1:
                given[name].add(orcid.replace(" ", ""))
                self._orcids[name] |= given[name]
        return [min(given[name]) if name and name in given else name for name in names]

    def settled(self, name: str | None) -> str | None:
        """Once all papers are read, a name that has only ever had one ORCID takes it."""
        orcids = self._orcids.get(name or "", ())
        return min(orcids) if len(orcids) == 1 else name


def _paper(file: Path, line: int, record: dict[str, Any], authors: _Authors) -> Paper:
    # A paper in early access has no PY yet. DA is the day of the export.
    year = checked_year(record.get("PY"), f"{file.name}, line {line}")
    early = () if year else (record.get("EY"), record.get("EA"))
    time = publication_time(year, *early, record.get("PD"))
    columns = {tag: record.get(tag) or None for tag in _COLUMNS}
    columns |= {"type": columns["DT"], "journal": columns["SO"], "year": time and time[:4]}
    key = key_of(record.get("UT"), record.get("TI"))
    return Paper(file.name, line, authors.of(record), time, key, columns)


@reader(recognises=lambda path: starts_with_export(filled_files(path), _is_wos), together=True)
def wos(paths: list[Path]) -> Iterator[Rows]:
    """Web of Science's tab-delimited or plain text: each paper's authors, on its date."""
    authors = _Authors()
    papers = [
        _paper(file, line, record, authors)
        for file in only_exports(paths, _is_wos, "an export from Web of Science")
        for line, record in _records(file)
    ]
    return paper_rows(
        paper._replace(authors=list(map(authors.settled, paper.authors))) for paper in papers
    )
