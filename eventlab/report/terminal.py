"""Paragraphs and tables as plain text of a given width."""

import re
import shutil
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest
from unicodedata import east_asian_width

from eventlab.report.pieces import Block, Table, Verbatim
from eventlab.text import printable

_GAP = "  "
_WIDEST = 120
#: Columns of words are wrapped to make a table fit, but not to less than this.
_NARROWEST = 24


def as_text(blocks: Sequence[Block], width: int | None = None) -> str:
    """The default width is the terminal's.

    >>> print(as_text([Table(["log", "events"], [["a.csv", "1,200"], ["b", "7"]], "lr")], 80))
    log    events
    ─────  ──────
    a.csv   1,200
    b           7
    """
    width = min(max(width or shutil.get_terminal_size((100, 40)).columns, 40), _WIDEST)
    parts = (
        _wrap(block, width) if isinstance(block, str) else _table(block, width) for block in blocks
    )
    return "\n\n".join("\n".join(lines) for lines in parts)


def _wrap(text: str, width: int) -> list[str]:
    if isinstance(text, Verbatim):
        return [printable(text)]
    # No line ends inside "r = 0.2". Printable text has no NUL of its own.
    glued = re.sub(r" ([=+±≤≥<>]) ", "\0\\1\0", printable(text))
    lines = textwrap.wrap(glued, width, break_on_hyphens=False) or [""]
    return [line.replace("\0", " ") for line in lines]


def _table(table: Table, width: int) -> Iterator[str]:
    if table.caption:
        yield from _wrap(table.caption, width)
    rows = [row for row in [table.header, *table.rows] if row]
    natural = [max(_width(printable(cell)) for cell in cells) for cells in zip(*rows, strict=True)]
    for part, widths in enumerate(_fit(natural, table, width)):
        if part:
            yield ""
        if table.header:
            yield from _row(table.header, widths, table.align)
            yield _GAP.join("─" * each for each in widths.values())
        for row in table.rows:
            yield from _row(row, widths, table.align)


def _fit(natural: list[int], table: Table, width: int) -> Iterator[dict[int, int]]:
    """Each column's width. A table that cannot fit is cut into parts that repeat its first."""
    if not natural:
        yield {}
        return
    least = [min(each, _NARROWEST) for each in natural]
    least[0] = min(natural[0], width // 2)
    parts = [{0: least[0]}]
    for column in range(1, len(natural)):
        if len(parts[-1]) > 1 and _span(parts[-1]) + len(_GAP) + least[column] > width:
            parts.append({0: least[0]})
        parts[-1][column] = least[column]
    for widths in parts:
        for column in reversed(widths):
            widths[column] += max(0, min(natural[column] - widths[column], width - _span(widths)))
        yield widths


def _span(widths: dict[int, int]) -> int:
    return sum(widths.values()) + len(_GAP) * (len(widths) - 1)


def _row(cells: Sequence[str], widths: dict[int, int], align: str) -> Iterator[str]:
    wrapped = [_wrap(cells[column], max(width, 1)) for column, width in widths.items()]
    for line in zip_longest(*wrapped, fillvalue=""):
        yield _GAP.join(
            (text.rjust if align[column] == "r" else text.ljust)(width + len(text) - _width(text))
            for text, (column, width) in zip(line, widths.items(), strict=True)
        ).rstrip()


def _width(text: str) -> int:
    """Chinese and Japanese letters take two columns."""
    return len(text) + sum(east_asian_width(each) in ("W", "F") for each in text)
