"""Delimited text. polars parses each block; `csv` takes one that it refuses, and names the line."""

import csv
import re
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading.formats.dialect import NO_SEPARATOR, Dialect, long_cells
from eventlab.reading.formats.text import LONGEST_ROW, count_bytes, text_blocks
from eventlab.reading.plugin import TextFile
from eventlab.reading.table import Batch, Table, as_text
from eventlab.runtime.background import side_by_side

#: Bytes of text that are looked at to find the layout.
SAMPLE_BYTES = 1 << 18
_NEWLINE, _SPACE, _QUOTE, _MINUS, _ZERO, _NINE = b'\n "-09'


def text_table(path: Path, dialect: Dialect) -> Table:
    remarks: list[str] = []

    def batches(needed: Collection[str], integers: Collection[str]) -> Iterator[Batch]:
        return _Parser(path, dialect, integers, remarks).batches(text_blocks(path))

    def first_rows() -> pl.DataFrame:
        blocks = text_blocks(path, size=SAMPLE_BYTES)
        first = next(_Parser(path, dialect, (), remarks).batches(blocks), None)
        return first.frame if first else pl.DataFrame(schema=_schema(dialect))

    return Table(path.name, dialect.columns, first_rows, batches, dialect.header, remarks=remarks)


def described_table(file: TextFile) -> Table:
    """The table in a file whose layout a reader knows."""
    table = text_table(file.path, Dialect(file.sep, file.columns, None, True, ragged=True))
    table = table.with_constants({} if file.time is None else {"time": file.time})
    return table.described_by(file)


def _schema(dialect: Dialect, integers: Collection[str] = ()) -> dict[str, pl.DataType]:
    return {name: pl.Int64() if name in integers else pl.String() for name in dialect.columns}


class _Parser:
    def __init__(
        self, path: Path, dialect: Dialect, integers: Collection[str], remarks: list[str]
    ) -> None:
        self.path, self.dialect, self.integers, self.remarks = path, dialect, integers, remarks
        self.sep = dialect.sep.encode()
        header = dialect.header_line.encode()
        self.header = _squeezed(header + b"\n")[:-1] if self.sep == b" " else header

    def batches(self, blocks: Iterator[tuple[int, bytes]]) -> Iterator[Batch]:
        # `rest` holds the lines of a row whose quote was still open at the end of a block.
        rest, rest_line, skip = b"", 0, self.dialect.skip
        for number, ((line, given), guess) in enumerate(side_by_side(self._guess, blocks)):
            block = given
            if skip is None:
                skip = re.findall(rb"\A(?:(?:[#%].*)?\n)*", block[:SAMPLE_BYTES])[0].count(b"\n")
            if (above := skip + 1 - line) > 0:
                *skipped, block = block.split(b"\n", above)
                line += len(skipped)
            if rest:
                line, block = rest_line, rest + block
            block = self._tidy(block)
            line += len(block) - len(block := block.lstrip(b"\n"))
            if not block:
                continue
            if self.dialect.ragged and not number:
                self._refuse_other_separator(block, line)
            if guess is not None and block == given:
                frame, rest = guess, b""
            else:
                frame, rest = self._parse(block, line)
            if rest:
                rest_line = line + block.count(b"\n", 0, len(block) - len(rest))
            if len(rest) > LONGEST_ROW:
                break
            batch = Batch(frame, partial(self._place, block, line))
            if frame is not guess and b'"' in block and count_bytes(block, _NEWLINE) > len(frame):
                _refuse_swallowed_rows(batch, self.dialect.sep)
            batch = _without_blank_rows(batch)
            if len(batch.frame):
                yield batch
        if rest:
            raise _open_quote(f"{self.path.name}, line {rest_line}")

    def _guess(self, numbered: tuple[int, bytes]) -> pl.DataFrame | None:
        """The rows of a later block, if it needs no tidying and no row runs into or out of it."""
        line, block = numbered
        return None if line == 1 or b'"' in block else self._by_polars(block, quoted=False)

    def _tidy(self, block: bytes) -> bytes:
        """Squeeze runs of spaces and blank out comments. No line changes its number."""
        if self.sep == b" ":
            block = _squeezed(block)
        if self.sep != NO_SEPARATOR.encode() and (b"#" in block or b"%" in block):
            prose = rb'[^\n"%s]*' % (b"" if self.sep == b" " else re.escape(self.sep))
            block = re.sub(rb"\n[#%%](?: %s)?(?=\n)" % prose, b"\n", b"\n" + block)[1:]
        return block

    def _refuse_other_separator(self, block: bytes, line: int) -> None:
        """Where a reader names the separator, another would leave every row without a target."""
        one_cell = len(self.dialect.columns) > 1 and self.sep not in block
        if one_cell and (mark := re.match(rb".*?([,;|\t])", block)):
            wanted = "spaces" if self.sep == b" " else repr(self.dialect.sep)
            raise EventlabError(
                f"{self.path.name}, line {line}: cells are split by {mark[1].decode()!r}, where "
                f"this layout has {wanted}. Save the file with {wanted}, or give --reader table."
            )

    def _parse(self, block: bytes, line: int) -> tuple[pl.DataFrame, bytes]:
        """The block's whole rows, and the text of a last one that is not whole."""
        # A quote means something only at the start of a cell; in 5" disk it is a character.
        openings = (self.sep + b'"', b'\n"', self.sep + b' "', b'\n "', b'  "')
        quoted = b'"' in block and (
            block.startswith((b'"', b' "')) or any(map(block.__contains__, openings))
        )
        cut = _end_of_whole_rows(block) if quoted else len(block)
        whole, rest = block[:cut], block[cut:]
        # polars would keep the quotes of a cell that starts with a space.
        spaced = quoted and self.sep + b' "' in block
        if not spaced and (frame := self._by_polars(whole, quoted)) is not None:
            return frame, rest
        return self._carefully(self._without_headers(block), line)

    def _by_polars(self, block: bytes, quoted: bool) -> pl.DataFrame | None:
        plain = self.integers and _integers_are_plain(block, self.sep[0])
        if plain and (frame := self._quickly(block, self.integers, quoted)) is not None:
            return frame
        return self._quickly(self._without_headers(block), (), quoted)

    def _without_headers(self, block: bytes) -> bytes:
        """Blank out the header where it comes again, as it does in files joined end to end."""
        if not self.header or self.header + b"\n" not in block:
            return block
        again = rb"(?m)^(?:\xef\xbb\xbf)?%s$" % re.escape(self.header)
        block, count = re.subn(again, b"", block)
        if count:
            self.remarks.append("Passed over the header where it comes again.")
        return block

    def _quickly(
        self, block: bytes, integers: Collection[str], quoted: bool
    ) -> pl.DataFrame | None:
        # Every column is parsed: polars would not notice a row with too many cells otherwise.
        try:
            return pl.read_csv(
                block,
                has_header=False,
                separator=self.dialect.sep,
                quote_char='"' if quoted else None,
                schema=_schema(self.dialect, integers),
                truncate_ragged_lines=self.dialect.ragged,
                extra_columns="ignore" if self.dialect.ragged else "raise",
            )
        except pl.exceptions.PolarsError, OSError:  # It takes some text for an archive.
            return None

    def _carefully(self, block: bytes, line: int) -> tuple[pl.DataFrame, bytes]:
        lines = block.decode().split("\n")[:-1]
        width, rows, rest = len(self.dialect.columns), [], ""
        with long_cells():
            for cells, start, stop in self._records(lines):
                if stop > len(lines):
                    rest = "\n".join(lines[start:]) + "\n"
                    break
                if stop - start > 1 and not self._is_well_quoted(lines[start:stop]):
                    raise _open_quote(f"{self.path.name}, line {line + start}")
                if len(cells) > width and not self.dialect.ragged and any(cells[width:]):
                    raise EventlabError(
                        f"{self.path.name}, line {line + start}: {len(cells)} cells, where "
                        f"{width} are expected. Put quotes around a cell that holds the "
                        "separator, or give the right one with --sep."
                    )
                rows.append(
                    [cell or None for cell in cells[:width]] + [None] * (width - len(cells))
                )
        return pl.DataFrame(rows, _schema(self.dialect), orient="row"), rest.encode()

    def _records(self, lines: list[str]) -> Iterator[tuple[list[str], int, int]]:
        """Each row and its range of lines. One with an open quote runs past the last line."""
        ended = (each + "\n" for each in [*lines, ""])
        records = csv.reader(ended, delimiter=self.dialect.sep, skipinitialspace=True)
        start = 0
        for cells in records:
            if start < len(lines):
                yield cells, start, records.line_num
            start = records.line_num

    def _is_well_quoted(self, lines: list[str]) -> bool:
        try:
            list(csv.reader(lines, delimiter=self.dialect.sep, skipinitialspace=True, strict=True))
        except csv.Error:
            return False
        return True

    def _place(self, block: bytes, line: int, row: int) -> str:
        with long_cells():
            records = self._records(block.decode().split("\n"))
            _, start, _ = next(islice(records, row, None))
        return f"{self.path.name}, line {line + start}"


def _open_quote(place: str) -> EventlabError:
    return EventlabError(
        f"{place}: a quote opens and is not closed, so it would swallow the rows below. "
        "Close it or remove it."
    )


def _refuse_swallowed_rows(batch: Batch, sep: str) -> None:
    """Refuse a cell of several lines that are shaped as rows. Two stray quotes make one."""
    mark = rf"\x{ord(sep):02x}"
    cell, last = rf"[^{mark}\n]*", batch.frame.width - 1
    for at, column in enumerate(batch.frame):
        if column.dtype != pl.String or not last:
            continue
        long = column.str.contains("\n", literal=True).arg_true()
        if not len(long):
            continue
        ends, whole, starts = (rf"(?:{cell}{mark}){{{n}}}{cell}" for n in (last - at, last, at))
        swallowed = column[long].str.contains(rf"^{ends}\n(?:{whole}\n)*{starts}$")
        if sep in ", ;":  # Prose has these too, but seldom a bare number or date between them.
            swallowed &= column[long].str.contains(
                rf"\n\d[-\d:/.T]*{mark}|{mark}\d[-\d:/.T]*[\n{mark}]"
            )
        if swallowed.any():
            raise _open_quote(batch.place(long.filter(swallowed)[0]))


def _without_blank_rows(batch: Batch) -> Batch:
    first, *others = batch.frame.get_columns()
    if not all(column.has_nulls() or column.dtype == pl.String for column in (first, *others)):
        return batch
    # Narrow the suspects a column at a time, so that a clean block costs next to nothing.
    last = others[-1] if others else first
    suspect = last.is_null() | (last == "") if last.dtype == pl.String else last.is_null()
    if not suspect.any():
        return batch
    for column in (first, *others[:-1]):
        suspect &= (as_text(column) if column.dtype == pl.String else column).is_null()
        if not suspect.any():
            return batch
    return batch.filter(~suspect)


def _end_of_whole_rows(block: bytes) -> int:
    """Where the last line that ends outside quotes ends, if stray quotes do not hide it."""
    cut, odd = len(block), count_bytes(block, _QUOTE) % 2
    for _ in range(100):
        if not odd or not cut:
            break
        start = block.rfind(b"\n", 0, cut - 1) + 1
        cut, odd = start, odd ^ block.count(b'"', start, cut) % 2
    opens_cell = re.match(rb'(?:[^\n"]*[^\w\n" ])?"', block[cut:])
    return cut if cut and not odd and opens_cell else len(block)


def _squeezed(block: bytes) -> bytes:
    r"""One space between cells and none around a line. Quoted spaces stay.

    >>> _squeezed(b'  7\t 1 \n"a  b" c\n')
    b'7 1\n"a  b" c\n'
    """
    text = np.frombuffer(block.replace(b"\t", b" "), np.uint8)
    space = text == _SPACE
    if b'"' in block:
        quotes = np.cumsum(text == _QUOTE, dtype=np.uint8)
        ends = np.flatnonzero(text == _NEWLINE)
        before_line = np.repeat(np.r_[np.uint8(0), quotes[ends[:-1]]], np.diff(ends, prepend=-1))
        space &= (quotes - before_line) % 2 == 0
    gap = space | (text == _NEWLINE)
    if len(text) and not space[0] and not (gap[1:] & gap[:-1]).any():
        return text.base  # type: ignore[return-value]
    # Keep only the last space of a run, and that only between two cells.
    keep = ~(space & np.r_[gap[1:], True])
    text, space = text[keep], space[keep]
    return text[~(space & np.r_[True, text[:-1] == _NEWLINE])].tobytes()


def _integers_are_plain(block: bytes, sep: int) -> bool:
    r"""Whether each cell that parses as an integer is spelled as that integer is printed.

    Only a cell's start can differ, as in 007, +7 and -0; a space or a quote could hide those.

    >>> [_integers_are_plain(each, 44) for each in (b"0,-7,,10\n", b"1,07\n", b"+1,7\n")]
    [True, False, False]
    """
    # Whole-block steps, since each step waits for the GIL while numba loads on another thread.
    text = np.frombuffer(block, np.uint8)
    suspect = text <= _ZERO
    if sep < _ZERO:  # One comparison then finds the end of each cell, among a few other bytes.
        suspect[1:] &= text[:-1] <= max(sep, _NEWLINE)
    else:
        suspect[1:] &= (text[:-1] == sep) | (text[:-1] == _NEWLINE)
    starts = np.flatnonzero(suspect)
    starts = starts[(text[starts - 1] == sep) | (text[starts - 1] == _NEWLINE)]
    first, second = text[starts], text.take(starts + 1, mode="clip")
    plain = (first == sep) | (first == _NEWLINE)
    plain |= (first == _ZERO) & ((second < _ZERO) | (second > _NINE))
    plain |= (first == _MINUS) & (second != _ZERO)
    return bool(plain.all())
