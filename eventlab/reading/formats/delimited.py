"""Delimited text. polars parses every block; one that it refuses is mended, or its fault named."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading.formats import quotes
from eventlab.reading.formats.dialect import NO_SEPARATOR, Dialect
from eventlab.reading.formats.text import LONGEST_ROW, count_bytes, text_blocks
from eventlab.reading.plugin import TextFile
from eventlab.reading.table import Batch, Table, as_text
from eventlab.runtime.background import side_by_side

#: Bytes of text that are looked at to find the layout.
SAMPLE_BYTES = 1 << 18
_NEWLINE, _SPACE, _QUOTE, _MINUS, _ZERO, _NINE = b'\n "-09'
_REFUSALS = (pl.exceptions.PolarsError, OSError)  # polars takes some text for an archive.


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
            if len(rest) > LONGEST_ROW:
                break
            if rest and b'"' not in block:  # Nothing here can close it.
                rest += block
                continue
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
            batch = Batch(frame, partial(self._place, block, line))
            if frame is not guess and b'"' in block and count_bytes(block, _NEWLINE) > len(frame):
                quotes.refuse_swallowed_rows(batch, self.dialect.sep)
            batch = _without_blank_rows(batch)
            if len(batch.frame):
                yield batch
        if rest:
            raise quotes.open_quote(f"{self.path.name}, line {rest_line}")

    def _guess(self, numbered: tuple[int, bytes]) -> pl.DataFrame | None:
        """The rows of a later block, if it needs no tidying and no row runs into or out of it."""
        line, block = numbered
        return None if line == 1 or b'"' in block else self._as_it_is(block, quoted=False)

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
        # polars would keep the quotes of a cell that starts with a space.
        if not quotes.has_quoted_cell(block, self.sep, after=b" "):
            quoted = quotes.has_quoted_cell(block, self.sep)
            cut = quotes.end_of_whole_rows(block, self.dialect.sep) if quoted else len(block)
            frame = self._as_it_is(whole := block[:cut], quoted)
            # Between spaces, swallowed rows look like prose, so a cell of many lines is checked.
            exact = quoted and self.sep == b" "
            if frame is not None and not (exact and count_bytes(whole, _NEWLINE) > len(frame)):
                return frame, block[cut:]
        return self._mended(self._without_headers(block), line)

    def _mended(self, block: bytes, line: int) -> tuple[pl.DataFrame, bytes]:
        every = quotes.pieces(block, self.dialect.sep)
        unclosed = quotes.left_open(every["text"]).arg_true()
        cells = every.filter(pl.col("row") < every["row"][unclosed[0]]) if len(unclosed) else every
        if not self.dialect.ragged:
            self._refuse_long_rows(cells, line)
        rest = b""
        if len(unclosed):
            above = every["lines"][len(cells)]
            if unclosed[0] < len(every) - 1:  # Only the last cell may go on in the next block.
                raise quotes.open_quote(f"{self.path.name}, line {line + above}")
            rest = block.split(b"\n", above)[-1]
        # polars takes the width from the first row, and some first bytes for those of an archive.
        empty_row = self.sep * (len(self.dialect.columns) - 1) + b"\n"
        text = empty_row + quotes.requoted(cells["text"])
        return self._read(text, (), quoted=True, ragged=True)[1:], rest

    def _refuse_long_rows(self, cells: pl.DataFrame, line: int) -> None:
        width = len(self.dialect.columns)
        beyond = cells.filter(pl.col("row") == pl.col("row").shift(width))
        if len(filled := beyond.filter(~pl.col("text").str.contains(r'(?s)^("")?.$'))):
            row = cells.filter(row=filled["row"][0])
            raise EventlabError(
                f"{self.path.name}, line {line + row['lines'][0]}: {len(row)} cells, where "
                f"{width} are expected. Put quotes around a cell that holds the separator, or "
                "give the right one with --sep."
            )

    def _as_it_is(self, block: bytes, quoted: bool) -> pl.DataFrame | None:
        if self.integers and _integers_are_plain(block, self.sep[0]):
            with suppress(*_REFUSALS):
                return self._read(block, self.integers, quoted, self.dialect.ragged)
        with suppress(*_REFUSALS):
            return self._read(self._without_headers(block), (), quoted, self.dialect.ragged)
        return None

    def _without_headers(self, block: bytes) -> bytes:
        """Blank out the header where it comes again, as it does in files joined end to end."""
        if not self.header or self.header + b"\n" not in block:
            return block
        again = rb"(?m)^(?:\xef\xbb\xbf)?%s$" % re.escape(self.header)
        block, count = re.subn(again, b"", block)
        if count:
            self.remarks.append("Passed over the header where it comes again.")
        return block

    def _read(
        self, block: bytes, integers: Collection[str], quoted: bool, ragged: bool
    ) -> pl.DataFrame:
        # Every column is parsed: polars would not notice a row with too many cells otherwise.
        return pl.read_csv(
            block,
            has_header=False,
            separator=self.dialect.sep,
            quote_char='"' if quoted else None,
            schema=_schema(self.dialect, integers),
            truncate_ragged_lines=ragged,
            extra_columns="ignore" if ragged else "raise",
        )

    def _place(self, block: bytes, line: int, row: int) -> str:
        above = quotes.pieces(block, self.dialect.sep).filter(row=row)["lines"][0]
        return f"{self.path.name}, line {line + above}"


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
