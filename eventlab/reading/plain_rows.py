"""One compiled pass over the commonest long logs: unquoted integers, texts and ISO 8601 times.

It takes a block only if every row is regular. It reports nothing: the general parser does that.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from eventlab.reading.table import Hints
from eventlab.runtime.kernels import kernel, lowest_bit, matches_of_eight

_SKIPPED, _TEXT, _INTEGER, _MOMENT, _ZONED = range(5)
_KINDS = {"text": _TEXT, "id": _INTEGER, "number": _INTEGER, "moment": _MOMENT, "zoned": _ZONED}
_NEWLINE, _SPACE, _PLUS, _MINUS, _POINT, _ZERO, _COLON, _T, _Z = b"\n +-.0:TZ"
_SHAPE = np.frombuffer(b"0000-00-00T00:00:00", np.uint8)
_IN_WORDS = np.array([each.isalnum() or each in b"+-." for each in map(int.to_bytes, range(256))])
#: The days from 1970 to the start of each month from then to 2199.
_MONTHS = np.arange("1970-01", "2200-02", dtype="datetime64[M]").astype("datetime64[D]").view(int)
# numba tests every signed index for being negative, so positions are unsigned.
_ONE, _EIGHT, _TEN, _HALF = map(np.uint64, (1, 8, 10, 32))


def plain_rows(
    block: bytes, sep: int, columns: Sequence[str], hints: Hints, gaps: Sequence[bytes] = ()
) -> pl.DataFrame | None:
    r"""The hinted columns of lines without quotes, or None if any cell is not as hinted.

    `gaps` are the bytes before each cell and after the last, where those are not just separators.
    A cell before a gap that does not start with `sep` is a number; or, without a hint, a word.

    >>> plain_rows(b"7,x,0\n", ord(","), "uwv", {"u": "id", "w": "text"}).rows()
    [(7, 'x')]
    """
    kinds = np.array([_KINDS[hints[name]] if name in hints else _SKIPPED for name in columns])
    if kinds.min() <= _TEXT and not block.isascii():
        try:
            block.decode()
        except UnicodeDecodeError:
            return None
    names = [name for name in columns if name in hints]
    values = np.empty((len(names), len(block) // (len(columns) + len(names)) + 1), np.int64)
    months = _MONTHS if kinds.max() > _INTEGER else None
    padded = np.array(gaps, f"S{max(map(len, gaps)) + 1}")[:, None].view(np.uint8) if gaps else None
    if (rows := _parse(np.frombuffer(block, np.uint8), sep, kinds, months, padded, values)) < 0:
        return None
    return pl.DataFrame(
        {
            name: _column(values[at, :rows], _KINDS[hints[name]], block)
            for at, name in enumerate(names)
        }
    )


def _column(values: np.ndarray, kind: int, block: bytes) -> pl.Series:
    if kind != _TEXT:
        return pl.Series(values) if kind == _INTEGER else pl.Series(values).cast(pl.Datetime("us"))
    import pyarrow as pa

    views = np.zeros((len(values), 4), np.uint32)
    _fill_views(np.frombuffer(block, np.uint8), values, views, views.view(np.uint8))
    buffers = [None, pa.py_buffer(views), pa.py_buffer(block)]
    return pl.Series(pa.Array.from_buffers(pa.string_view(), len(values), buffers))


@kernel
def _fill_views(text: np.ndarray, cells: np.ndarray, words: np.ndarray, octets: np.ndarray) -> None:
    """Arrow's string views, which leave the text where it is.

    A view is a length and then up to 12 bytes; or a length, 4 bytes, a buffer and an offset.
    """
    for row in range(len(cells)):
        start, length = cells[row] >> 32, cells[row] & 0xFFFFFFFF
        words[row, 0] = length
        for at in range(length if length <= 12 else 4):
            octets[row, 4 + at] = text[np.uint64(start + at)]
        if length > 12:
            words[row, 3] = start


@kernel
def _parse(
    text: np.ndarray,
    sep: int,
    kinds: np.ndarray,
    months: np.ndarray | None,
    gaps: np.ndarray | None,
    values: np.ndarray,
) -> int:
    """Fill `values` from text that ends in a newline. Gives the number of rows, or -1.

    The value of a text is where it starts, in the upper half, and its length.

    Without `months`, numba leaves out the reading of dates, which is most of the compiling.
    """
    at, row = np.uint64(0), 0
    while at < len(text):
        filled = 0
        for column in range(len(kinds)):
            if gaps is not None:
                at = _past(text, at, gaps, column)
                if not at:
                    return -1
            kind, start = kinds[column], at
            if kind <= _TEXT:
                if gaps is None or gaps[column + 1, 0] == sep:
                    at = _end_of_cell(text, at, sep)
                else:
                    while _IN_WORDS[text[at]]:
                        at += _ONE
                    if at == start or (kind == _TEXT and not _is_digit(text[at - _ONE])):
                        return -1
                if kind == _TEXT:
                    if at == start:
                        return -1
                    values[filled, row] = start << _HALF | (at - start)
                    filled += 1
            elif kind == _INTEGER:
                number, digit = np.uint64(0), np.uint64(text[at] - _ZERO)
                while digit < _TEN:
                    number = number * _TEN + digit
                    at += _ONE
                    digit = np.uint64(text[at] - _ZERO)
                padded = text[start] == _ZERO and at - start > 1
                if at == start or padded or at - start > 19 or np.int64(number) < 0:
                    return -1
                values[filled, row] = number
                filled += 1
            elif months is not None:
                length, values[filled, row] = _moment(text[at:], months, kind == _ZONED)
                if not length:
                    return -1
                at += np.uint64(length)
                filled += 1
            if gaps is None:
                if text[at] != (sep if column + 1 < len(kinds) else _NEWLINE):
                    return -1
                at += _ONE
        if gaps is not None:
            at = _past(text, at, gaps, len(kinds))
            if not at:
                return -1
        row += 1
    return row


@kernel
def _end_of_cell(text: np.ndarray, at: np.uint64, sep: int) -> np.uint64:
    while at + _EIGHT <= len(text):
        ends = matches_of_eight(text, at, sep) | matches_of_eight(text, at, _NEWLINE)
        if ends:
            return at + np.uint64(lowest_bit(ends))
        at += _EIGHT
    while text[at] != sep and text[at] != _NEWLINE:
        at += _ONE
    return at


@kernel
def _past(text: np.ndarray, at: np.uint64, gaps: np.ndarray, gap: int) -> np.uint64:
    """Where a gap that starts `at` ends, or 0 if it is not there. Only the last holds a newline."""
    step = np.uint64(0)
    while gaps[gap, step]:
        if text[at + step] != gaps[gap, step]:
            return np.uint64(0)
        step += _ONE
    return at + step


@kernel
def _moment(text: np.ndarray, months: np.ndarray, zoned: bool) -> tuple[int, int]:
    """The length of the time that starts `text` (0 if none does), and its microseconds in UTC."""
    if len(text) <= 19:
        return 0, 0
    fits = (text[10] == _T) | (text[10] == _SPACE)
    for at in range(19):
        if _SHAPE[at] == _ZERO:
            fits &= _is_digit(text[at])
        elif at != 10:
            fits &= text[at] == _SHAPE[at]
    year, month, day = 100 * _pair(text, 0) + _pair(text, 2), _pair(text, 5), _pair(text, 8)
    hour, minute, second = _pair(text, 11), _pair(text, 14), _pair(text, 17)
    if not (fits and 1970 <= year < 2200 and 1 <= month <= 12 and day >= 1):
        return 0, 0
    month += 12 * (year - 1970) - 1
    day += months[month] - 1
    if day >= months[month + 1] or hour > 23 or minute > 59 or second > 59:
        return 0, 0
    ticks, at = (((day * 24 + hour) * 60 + minute) * 60 + second) * 10**6, 19
    if text[at] == _POINT and _is_digit(text[at + 1]):
        at, worth = at + 1, 10**5
        while worth and _is_digit(text[at]):
            ticks += (text[at] - _ZERO) * worth
            at, worth = at + 1, worth // 10
    if not zoned or text[at] == _Z:
        return at + zoned, ticks
    if len(text) <= at + 5 or (text[at] != _PLUS and text[at] != _MINUS):
        return 0, 0
    last = at + 3 + (text[at + 3] == _COLON)
    for digit in (at + 1, at + 2, last, last + 1):
        fits &= _is_digit(text[digit])
    hour, minute = _pair(text, at + 1), _pair(text, last)
    if not fits or hour > 23 or minute > 59:
        return 0, 0
    offset = (hour * 60 + minute) * 60 * 10**6
    return last + 2, ticks - offset if text[at] == _PLUS else ticks + offset


@kernel
def _is_digit(byte: int) -> bool:
    return (byte >= _ZERO) & (byte < _ZERO + 10)


@kernel
def _pair(text: np.ndarray, at: int) -> int:
    return 10 * np.int64(text[at]) + np.int64(text[at + 1]) - 11 * _ZERO  # type: ignore[return-value]
