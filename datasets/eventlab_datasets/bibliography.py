"""What the readers of bibliographies share: papers, their dates, and their authors' names."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import lru_cache
from itertools import batched, groupby
from typing import Any, NamedTuple

from eventlab.errors import EventlabError
from eventlab.reading import Rows
from eventlab.text import counted

_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u2060\ufeff"))
_NOBODY = re.compile(r"\[?(anon(ymous)?|et\.? al|no author.*|unknown|others)[.,\s\]]*", re.I)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = re.compile(r"(?<!\d)(1[5-9]|20)\d\d(?!\d)")
_IN_DIGITS = re.compile(r"\d{4}[-/.](?P<month>\d\d?)(?!\d)(?:[-/.](?P<day>\d\d?))?")
_IN_WORDS = re.compile(
    rf"(?:\b(?P<before>\d\d?)[ -])?\b(?P<month>{'|'.join(_MONTHS)})[a-z]*"
    r"(?:\.? (?P<day>\d\d?)\b)?",
    re.I,
)


class Paper(NamedTuple):
    file: str
    line: int
    authors: list[str | None]
    time: str | None
    #: What a second copy of it shares, if anything is sure to tell one.
    key: str | None
    #: For --where and --by. A file's papers all have the same names here.
    columns: dict[str, str | None]


@lru_cache(1 << 16)
def author(name: str | None) -> str | None:
    r"""A name with plain spaces and composed accents, or None if it stands for nobody.

    >>> author("J.\u2009D.\xa0Roe "), author("[Anonymous]")
    ('J. D. Roe', None)
    """
    name = name or ""
    if not name.isascii():
        name = unicodedata.normalize("NFC", name.translate(_INVISIBLE))
    name = " ".join(name.split())
    return None if not name or _NOBODY.fullmatch(name) else name


def split_list(cell: str | None) -> list[str]:
    """
    >>> split_list("7; 8;")
    ['7', '8']
    """
    return [item for each in (cell or "").split(";") if (item := each.strip())]


def publication_time(*fields: str | None) -> str | None:
    """The first year in these fields, with the month and day from the first that agrees with it.

    >>> publication_time("2020", "MAR 5"), publication_time("2020///", "2020/03//")
    ('2020-03-05', '2020-03')
    >>> publication_time("2020", "SPR", "DEC 2019"), publication_time("in press")
    ('2020', None)
    """
    years = {text: _YEAR.search(text) for text in fields if text}
    if not (year := next((found[0] for found in years.values() if found), None)):
        return None
    for text, own in years.items():
        if (own and own[0] != year) or not (
            found := _IN_DIGITS.match(text) or _IN_WORDS.search(text)
        ):
            continue
        name, day = found["month"].lower(), found["day"] or found.groupdict().get("before")
        month = int(name) if name.isdigit() else _MONTHS.index(name) + 1
        with suppress(ValueError):
            return str(date(int(year), month, int(day or 0) or 1))[: 10 if day else 7]
    return year


def checked_year(cell: str | None, place: str) -> str | None:
    """The year in a cell that should hold one, as a spreadsheet may spell it; None if empty."""
    if not cell:
        return None
    with suppress(ValueError):
        cell = f"{float(cell):g}"
    if not (year := publication_time(cell)):
        raise EventlabError(f"{place}: cannot read the year {cell[:40]!r}. Mend it or empty it.")
    return year


def key_of(identifier: str | None, title: str | None) -> str | None:
    """Chapters may share their book's DOI, so the title counts too, however it is punctuated."""
    return re.sub(r"\W", "", f"{identifier}_{title or ''}").casefold() if identifier else None


def paper_rows(papers: Iterable[Paper]) -> Iterator[Rows]:
    """A group of authors for each paper, once."""
    from eventlab_datasets.batches import Places, closing_note, once_each, tabulate

    def columns(some: list[Paper]) -> dict[str, list[Any]]:
        return {name: [paper.columns[name] for paper in some] for name in some[0].columns} | {
            "time": [paper.time for paper in some],
            "members": [name for paper in some for name in paper.authors],
            "sizes": [len(paper.authors) for paper in some],
            "key": [paper.key for paper in some],
        }

    def placed(alike: Iterable[Paper]) -> Iterator[tuple[list[Paper], Places]]:
        for some in batched(alike, 1000, strict=False):
            yield list(some), Places([each.file for each in some], [each.line for each in some])

    runs = groupby(papers, lambda paper: paper.columns.keys())
    years = finer = 0
    for rows in once_each(each for _, run in runs for each in tabulate(placed(run), columns)):
        lengths = rows.table["time"].str.len_bytes()
        years, finer = years + (lengths == 4).sum(), finer + (lengths > 4).sum()
        yield rows
    if years and finer:
        remark = (
            f"Only the year is given for {years:,} of {counted(years + finer, 'dated paper')}; "
            "such a paper counts as of 1 January."
        )
        yield closing_note([remark])
