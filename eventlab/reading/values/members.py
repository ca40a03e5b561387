"""Cells that list several nodes."""

import polars as pl

from eventlab.errors import EventlabError
from eventlab.events.spellings import ADDRESS
from eventlab.reading.table import as_text, shown

#: What may stand between members, the likeliest first.
_SEPARATORS = ("::", ";", "|", " and ")
_ALSO_IN_NAMES = ("\t", "\n", ",", " ")


def _share(cells: pl.Series, pattern: str, literal: bool = False) -> float:
    return int(cells.str.contains(pattern, literal=literal).sum()) / max(1, cells.count())


def _common_mark(cells: pl.Series, marks: tuple[str, ...], share: float) -> str | None:
    """The first of `marks` that more than this share of the cells hold."""
    return next((mark for mark in marks if _share(cells, mark, literal=True) > share), None)


def _recipients(text: pl.Series, sep: str = ";") -> pl.Series:
    parts = text.str.replace_all(r'"[^"]*"\s*<', "<").str.split(sep)
    found = pl.element().str.extract_all(rf"{ADDRESS}|^[^@]*$").explode(empty_as_null=True)
    return parts.list.eval(found)


def _address_lists(text: pl.Series) -> pl.Series:
    """The cells that hold two different addresses."""
    text = text.filter(text.str.count_matches("@", literal=True) > 1)
    mailed = pl.element().filter(pl.element().str.contains("@")).str.to_lowercase().n_unique()
    return text.filter(_recipients(text).list.eval(mailed).list.first() > 1)


class Members:
    """How to split the cells of a column, judged by its first rows."""

    def __init__(self, sample: pl.Series, sep: str | None = None) -> None:
        self._name, self._sep, self._text = sample.name, sep, as_text(sample)
        self._bracketed = _share(self._text, r"^\[.*\]$") > 0.9
        self._mail = _share(self._text, ADDRESS) > 0.5
        #: Whether the cells are plainly lists: by their type, their brackets or their addresses.
        self.are_lists = (
            sample.dtype in (pl.List, pl.Array)
            or self._bracketed
            or (self._mail and len(_address_lists(self._text)) > 0)
        )

    def split(self, cells: pl.Series) -> pl.Series:
        if cells.dtype in (pl.List, pl.Array):
            return cells.arr.to_list() if cells.dtype == pl.Array else cells
        text = cells.cast(pl.String)
        if self._bracketed:  # What pandas writes for a list: ['Ann', "O'Neil"] or [7, 8].
            items = text.str.extract_all(r"""'[^']*'|"[^"]*"|[^\s,;\[\]'"][^,;\[\]]*""")
            return items.list.eval(pl.element().str.replace(r"""^'(.*)'$|^"(.*)"$""", "$1$2"))
        if self._mail:
            return _recipients(text, ";" if self._sep in (None, " ") else self._sep or ";")
        return text.str.split(self._sep or "\0")

    @property
    def separator(self) -> str | None:
        return _common_mark(self._text, _SEPARATORS, 1 / 4)

    @property
    def advice(self) -> str:
        """The option to suggest, with the separator that the cells show."""
        return f"--member-sep {self.separator!r}" if self.separator else "--member-sep"

    @property
    def run_together(self) -> str | None:
        """A sentence, if names follow one another with no mark between, as Springer has them."""
        joined = self._text.filter(self._text.str.contains(r" \p{Lu}\p{Ll}{2,}\d*\p{Lu}"))
        if self.separator or _share(self._text, ",") > 0.5 or len(joined) <= self._text.count() / 4:
            return None
        return (
            f"Column {shown(self._name)} runs its names together, as in {shown(joined[0])}, so "
            "--members cannot split them. Export the list again, as RIS or with a separator."
        )

    @property
    def doubt(self) -> str | None:
        """Why --member-sep looks like the wrong separator for these cells, if it does."""
        if not self._sep or self.are_lists:
            return None
        given, name = f"--member-sep {self._sep!r}", shown(self._name)
        if _share(self._text, self._sep, literal=True):
            rest = self._text.str.replace_all(self._sep, "\0", literal=True)
            mark = _common_mark(rest, _SEPARATORS, 1 / 4)
            cause = f"{given} leaves {mark!r} inside many members of column {name}."
        else:
            mark = _common_mark(self._text, _SEPARATORS + _ALSO_IN_NAMES, 1 / 20)
            cause = (
                f"{given} is not in the first rows of column {name}, so each cell is one member."
            )
            if not mark:
                return cause
        return mark and f"{cause} If the separator is {mark!r}, give --member-sep {mark!r}."


def refuse_lists(ids: pl.Series, name: str, source: str, target: str) -> None:
    """Refuse an id such as "ann;bo", where ann and bo are nodes too."""

    def refusal(cell: str, options: str) -> EventlabError:
        return EventlabError(
            f"In {name}, {shown(cell)} lists several nodes. "
            f"Give --source {source!r} --members {target!r} {options}."
        )

    if ids.dtype != pl.String:
        return
    marked = ids.filter(ids.str.contains(r"[;,| ]"))
    if len(mails := _address_lists(marked)):
        raise refusal(mails[0], "--member-sep ';'")
    # Names hold commas and spaces too, so those take more evidence.
    for mark, least, share in ((";", 1, 0.3), ("|", 1, 0.3), (",", 2, 0.5), (" ", 3, 0.6)):
        cells = marked.filter(marked.str.contains(mark, literal=True)).head(1000).to_list()
        parts = [[each.strip() for each in cell.split(mark) if each.strip()] for cell in cells]
        wanted = [each for some in parts for each in some]
        known = set(ids.filter(ids.is_in(wanted))) if cells else set()
        enough = any if mark == ";" else all
        lists = [
            c for c, p in zip(cells, parts, strict=True) if p and enough(e in known for e in p)
        ]
        if len(lists) >= max(least, share * len(cells)):
            raise refusal(max(lists, key=len), f"--member-sep {mark!r}")
