"""Finding, from the top of a text file, its separator, its header and where its data start.

The standard sniffer is no help here: it never tries runs of spaces, and titles mislead it.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import islice

from eventlab.errors import EventlabError
from eventlab.reading.formats.text import LONGEST_ROW
from eventlab.reading.layout import names
from eventlab.reading.options import Options
from eventlab.reading.table import distinct_names, shown

#: The separator of a file with one column.
NO_SEPARATOR = "\x1f"

_ROWS_SEEN = 200
_COMMENT = re.compile(r"\s*[#%]([\s#%!=-]|$)")
_SHEET_ERROR = re.compile(r"#(N/A|DIV/0!|[A-Z]+[!?])")
_NUMBER = re.compile(r"[-+]?(\d+([.,]\d*)?|\.\d+)([eE][-+]?\d+)?")
_DATE = re.compile(r"\d{1,4}[-/.]\d\d?[-/.]\d|\d:\d\d|\d[- ][A-Z][a-z]{2}\w*[- ]\d|\d, \d{4}")
_MOMENT = re.compile(r"\d{9}|\d{1,4}[-/.]\d\d?[-/.]\d")
_CLOCK = re.compile(r"\d\d?:\d\d\S*")


@dataclass(frozen=True)
class Dialect:
    """`sep` is a space for any run of spaces and tabs.

    `skip` lines lie above the data; None stands for as many as start with # or %.
    """

    sep: str
    columns: Sequence[str]
    skip: int | None
    header: bool = False
    header_line: str = ""
    titles: int = 0
    ragged: bool = False


@dataclass(frozen=True)
class Row:
    cells: list[str]
    start: int
    stop: int
    comment: bool = False

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def marked(self) -> bool:
        """Whether it starts as a comment does, which a #hashtag does too."""
        first = self.cells[0]
        return self.comment or (first.startswith(("#", "%")) and not _SHEET_ERROR.fullmatch(first))


@contextmanager
def long_cells() -> Iterator[None]:
    """Let the csv module read an author list of any length."""
    before = csv.field_size_limit(2 * LONGEST_ROW)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def sniff(text: str, name: str, options: Options, earlier: Dialect | None) -> Dialect | None:
    """The dialect of a file that starts with `text`, or None if it has no rows.

    That of an `earlier` file of the same log spares most of the work.
    """
    lines = text.split("\n")
    widths = {len(line.split(earlier.sep)) for line in lines[:2]} if earlier else set()
    alike = earlier if earlier and widths == {len(earlier.columns)} - {1} else None
    if alike and alike.skip == 1 and alike.header_line == lines[0].strip():
        return alike
    wanted = _named_columns(options)
    with long_cells():
        sep = alike.sep if alike else options.sep or _separator(lines, wanted, options)
        rows = _rows(lines, sep)
    if not (body := [row for row in rows if not row.comment]):
        return None
    width = _usual_width(body)
    header, first = find_header(rows, width, name, options, loose=sep == " ")
    data = [row for row in rows[first:] if not row.comment]
    titles = sum(row is not header and not row.marked for row in rows[:first])
    skip = data[0].start if data else len(lines)
    if sep == " " and header and data and len(_unmarked(header)) > max(len(r.cells) for r in data):
        header, titles = None, titles + 1  # Names with spaces in them line up with nothing.
    if header is None:
        return Dialect(sep, distinct_names([""] * width), skip, titles=titles)
    columns = distinct_names(_fitted(_unmarked(header), data, width))
    return Dialect(sep, columns, skip, True, lines[header.start].strip(), titles)


def _named_columns(options: Options) -> set[str]:
    given = (options.source, options.target, options.time, options.members, options.group)
    parts = {part for each in given if each for part in (each, *each.split(","))}
    return {names.key(each) for each in parts if not each.isdigit()} - {"none", ""}


def _rows(lines: list[str], sep: str) -> list[Row]:
    """The first rows that are not blank. A quote in a comment above them opens nothing."""
    rows, top = [], 0
    while top < len(lines) and (not lines[top].strip() or _COMMENT.match(lines[top])):
        if lines[top].strip():
            cells = lines[top].lstrip("#% \t").split(None if sep == " " else sep) or [""]
            rows.append(Row([cell.strip() for cell in cells], top, top + 1, comment=True))
        top += 1
    below = (line.replace("\t", " ").strip() if sep == " " else line for line in lines[top:])
    records = csv.reader(below, delimiter=sep, skipinitialspace=True)
    start = top
    for cells in islice(records, _ROWS_SEEN):
        row = Row([cell.strip() for cell in cells], start, top + records.line_num)
        rows += [row] if row.filled else []
        start = row.stop
    return rows


def _usual_width(rows: list[Row]) -> int:
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def _separator(lines: list[str], wanted: set[str], options: Options) -> str:
    """The separator that gives a known header, or else the most rows of one width."""
    scores, widths, tokens = {}, {" ": 0}, []
    marks = set("".join(islice(filter(None, lines), 5 * _ROWS_SEEN)))
    marks |= {" "} if "\t" in marks else set()
    marks |= {NO_SEPARATOR} if options.members else set()
    for sep in filter(marks.__contains__, ("\t", ";", "|", ",", " ", NO_SEPARATOR)):
        rows = [row for row in _rows(lines, sep) if not row.comment]
        # The sample may end inside a quoted cell.
        if not (rows := rows[:-1] if len(rows) > 2 and rows[-1].stop >= len(lines) else rows):
            continue
        width = widths[sep] = _usual_width(rows)
        usual = [row for row in rows if len(row.cells) == width]
        # Rows that end in a separator are one cell wider than their header.
        heads = [row for row in rows[:30] if len(row.cells) in (width, max(2, width - 1))]
        named = any(_names_roles(row.cells, wanted) for row in heads)
        # With the wrong separator, quotes do not wrap whole cells.
        mark = r"\s" if sep == " " else re.escape(sep)
        cell = rf'(?: *+"(?:[^"]++|"")*+" *?|[^"{mark}]*+)'
        wrapped = re.compile(rf"{cell}(?:[{mark}]{cell})*+")
        quoted = sum(not wrapped.fullmatch("\n".join(lines[r.start : r.stop])) for r in usual)
        if width > 1 and (named or sep != options.member_sep):
            scores[sep] = (named, quoted < len(usual) / 2, round(len(usual) / len(rows), 1))
        elif sep == NO_SEPARATOR:
            scores[sep] = (named, quoted < len(usual) / 2, 0.85 if options.member_sep else 0)
        if sep == " ":
            tokens = [cell for row in usual[len(usual) // 2 :] for cell in row.cells]
    best = max(scores, key=lambda sep: scores[sep], default=",")
    if widths.get(best) != 2 or widths[" "] <= 2 or scores.get(" ", ()) < scores[best]:
        return best
    # "a b 2,5" and "7\t1 1 25" split evenly at their one comma or tab, but spaces explain more.
    numbers = [each for each in tokens if best == "\t" or best in each]
    return " " if all(map(_NUMBER.fullmatch, numbers)) else best


def _names_roles(cells: list[str], wanted: set[str]) -> bool:
    if wanted:
        return wanted <= set(map(names.key, cells))
    ends = set(map(names.end_key, cells))
    return any(ends & first and ends & second for first, second in names.ROLES)


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _DATE.search(cell))


def find_header(
    rows: list[Row], width: int, name: str, options: Options, loose: bool = False
) -> tuple[Row | None, int]:
    """The header, if there is one, and the position in `rows` at which the data start.

    Where cells are split at spaces (`loose`), a title can have any width, and hold numbers.
    """
    body = [row for row in rows if not row.comment and len(row.cells) == width]
    typed = _typed_columns(body[1:] or body, width)
    seen = Counter(cell for cells in {tuple(row.cells) for row in body} for cell in set(cells))

    def values_in(row: Row) -> int:
        return sum(_is_value(cell) for at, cell in enumerate(row.cells) if at in typed)

    def recurring(row: Row) -> int:
        return sum(seen[cell] > 1 for cell in row.cells if cell)

    def is_data(row: Row) -> bool:
        if row.comment or row.filled < min(2, width) or (row.marked and 0 in typed):
            return False
        if len(row.cells) != width:
            return bool(typed) and values_in(row) == sum(at < len(row.cells) for at in typed) > 0
        if not typed:
            return True
        return values_in(row) >= (len(typed) / 2 if loose else 1) or recurring(row) > 1

    wanted = _named_columns(options)
    for at, row in enumerate(rows if options.header is not False else []):
        if row.comment:
            continue
        if _names_roles(row.cells, wanted) and not values_in(row) and recurring(row) < 2:
            if not row.marked or len(row.cells) >= width - 1:
                return row, at + 1
        elif is_data(row) and row.filled == width and values_in(row) == len(typed):
            break

    first = next((at for at, row in enumerate(rows) if is_data(row)), len(rows))
    above = [row for row in rows[:first] if not row.marked and len(row.cells) >= width - 1]
    above = [row for row in above if row.filled >= max(min(2, width), (width - 1) / 2)]
    if sum(row.filled == width for row in above) > 2 + loose:  # Text ids, with numbers below.
        first, above = rows.index(above[0]), []
    if options.header is False:
        return None, rows.index(above[-1]) if above and not loose else first
    if above:
        return above[-1], first
    if first < len(rows):
        top = rows[first]
        if options.header or _numbers_the_columns(top, body[-1]):
            return top, first + 1
        if not typed and not recurring(top):
            if _reads_as_names(top, body[1:]):
                return top, first + 1
            if len(body) > 20 and sum(bool(recurring(row)) for row in body) > 0.95 * len(body):
                raise EventlabError(
                    f"{name}, line {top.start + 1}: cannot tell whether "
                    f"{shown(', '.join(top.cells))} names the columns or is an event. "
                    "Give --header or --no-header."
                )
    for row in reversed(rows[:first]):
        if row.marked and len(row.cells) == width and _names_roles(_unmarked(row), wanted):
            return row, first
    return None, first


def _typed_columns(rows: list[Row], width: int) -> set[int]:
    """The columns of numbers or dates, under which a header stands out."""
    columns = [[row.cells[at] for row in rows if row.cells[at]] for at in range(width)]
    tails = [cells[len(cells) // 4 :] for cells in columns]
    return {at for at, cells in enumerate(tails) if sum(map(_is_value, cells)) > 0.9 * len(cells)}


def _numbers_the_columns(top: Row, last: Row) -> bool:
    """Whether `top` is the 0,1,2 that pandas writes over columns without names."""
    numbers = top.cells[1:] if not top.cells[0] else top.cells
    if numbers != [str(number) for number in range(len(numbers))]:
        return False
    dated = any(map(_MOMENT.match, last.cells))
    return not top.cells[0] or (len(numbers) > 2 and dated)


def _reads_as_names(top: Row, below: list[Row]) -> bool:
    """Whether a first row of text, whose cells come nowhere else, is a header."""
    if any(names.is_known(cell) and len(cell) > 1 for cell in top.cells):
        return True
    cells, joined = [cell for row in below for cell in row.cells], ",".join(top.cells[:2])
    if numbered := re.fullmatch(r"(.{3,})(?:1|[ _]a),\1(?:2|[ _]b)", joined, re.I):
        return not any(cell.startswith(numbered[1]) for cell in cells)
    # Words above ids that all have a digit or an @.
    marked = [bool(re.search(r"[\d@]", cell)) for cell in top.cells + cells]
    return len(below) >= 5 and not any(marked[: len(top.cells)]) and all(marked[len(top.cells) :])


def _unmarked(header: Row) -> list[str]:
    return [header.cells[0].lstrip("#% "), *header.cells[1:]]


def _fitted(header: list[str], data: list[Row], width: int) -> list[str]:
    """The header, with blanks over the columns that it is usual to leave unnamed."""
    full = [row.cells for row in data if len(row.cells) == width]
    extra = [cell for cells in full for cell in cells[len(header) :]]
    if not any(extra):
        return header + [""] * (width - len(header))
    if width == len(header) + 1:
        for at in range(1, width):  # "2021-02-03 10:00" in a file that is split at spaces.
            if all(_CLOCK.fullmatch(cells[at]) and _DATE.match(cells[at - 1]) for cells in full):
                return [*header[:at], "", *header[at:]]
        # R leaves its row names without a heading. Or is it a last column of times that has none?
        index = [cells[0] for cells in full]
        counts = all(re.fullmatch(r"\d{1,8}", each) for each in index)
        timed = any(names.key(each) in names.TIMES | names.PERIODS for each in header)
        if len(set(index)) == len(index) and (counts or len(full) >= 10):
            if timed or not any(map(_MOMENT.match, extra)):
                return ["", *header]
            return [*header, ""]
    # One name may stand over a list of numbers.
    listed = all(_NUMBER.fullmatch(cell) for cells in full for cell in cells[len(header) - 1 :])
    if listed and len(full) == len(data) and "." in "".join(extra):
        return header + [""] * (width - len(header))
    return header
