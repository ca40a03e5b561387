"""Paragraphs and tables as plain text of a given width."""

import re
import shutil
from collections.abc import Iterator, Sequence

from rich import table as rich_table
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.text import Text

from eventlab.report.pieces import Block, Table, Verbatim
from eventlab.text import printable

_GAP = 2
#: Stands for a space at which no line may end, as in "r = 0.2". Unicode keeps it for such use.
_GLUE = "\ufdd0"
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
    return "\n\n".join("\n".join(_lines(block, width)) for block in blocks)


def _lines(block: Block, width: int) -> Iterator[str]:
    if isinstance(block, Verbatim):
        yield printable(block)
    elif isinstance(block, str):
        yield from _render(_text(block), width)
    else:
        if block.caption:
            yield from _lines(block.caption, width)
        rows = [row for row in [block.header, *block.rows] if row]
        natural = [max(cell_len(printable(c)) for c in cells) for cells in zip(*rows, strict=True)]
        for part, widths in enumerate(_fit(natural, width) if rows else ()):
            yield from [""] * bool(part) + _render(_grid(block, widths), _span(widths))


def _text(words: str) -> Text:
    return Text(re.sub(r" ([=+±≤≥<>]) ", rf"{_GLUE}\1{_GLUE}", printable(words)), overflow="fold")


def _grid(table: Table, widths: dict[int, int]) -> rich_table.Table:
    grid = rich_table.Table.grid(padding=(0, _GAP))
    for column, width in widths.items():
        grid.add_column(width=width, justify="right" if table.align[column] == "r" else "left")
    rule = ["─" * widths.get(column, 0) for column in range(len(table.align))]
    for row in [table.header, rule, *table.rows] if table.header else table.rows:
        grid.add_row(*(_text(row[column]) for column in widths))
    return grid


def _render(content: RenderableType, width: int) -> list[str]:
    lines = Console(width=width, height=1, force_jupyter=False).render_lines(content, pad=False)
    return ["".join(each.text for each in line).replace(_GLUE, " ").rstrip() for line in lines]


def _fit(natural: list[int], width: int) -> Iterator[dict[int, int]]:
    """Each column's width. A table that cannot fit is cut into parts that repeat its first."""
    least = [min(each, _NARROWEST) for each in natural]
    least[0] = min(natural[0], width // 2)
    parts = [{0: least[0]}]
    for column in range(1, len(natural)):
        if len(parts[-1]) > 1 and _span(parts[-1]) + _GAP + least[column] > width:
            parts.append({0: least[0]})
        parts[-1][column] = least[column]
    for widths in parts:
        for column in reversed(widths):
            widths[column] += max(0, min(natural[column] - widths[column], width - _span(widths)))
        yield widths


def _span(widths: dict[int, int]) -> int:
    return sum(widths.values()) + _GAP * (len(widths) - 1)
