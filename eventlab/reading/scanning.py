"""Quick looks at the bytes of delimited text, before it is parsed."""

import re

import numpy as np

from eventlab.reading.files import CACHED, count_bytes

_NEWLINE, _SPACE, _QUOTE, _MINUS, _ZERO, _NINE = b'\n "-09'


def end_of_whole_rows(block: bytes) -> int:
    """Where the last line that ends outside quotes ends, if stray quotes do not hide it."""
    cut, odd = len(block), count_bytes(block, _QUOTE) % 2
    for _ in range(100):
        if not odd or not cut:
            break
        start = block.rfind(b"\n", 0, cut - 1) + 1
        cut, odd = start, odd ^ block.count(b'"', start, cut) % 2
    opens_cell = re.match(rb'(?:[^\n"]*[^\w\n" ])?"', block[cut:])
    return cut if cut and not odd and opens_cell else len(block)


def squeezed(block: bytes) -> bytes:
    r"""One space between cells and none around a line. Quoted spaces stay.

    >>> squeezed(b'  7\t 1 \n"a  b" c\n')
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


def integers_are_plain(block: bytes, sep: int) -> bool:
    r"""Whether each cell that parses as an integer is spelled as that integer is printed.

    Only a cell's start can differ, as in 007, +7 and -0; a space or a quote could hide those.

    >>> [integers_are_plain(each, 44) for each in (b"0,-7,,10\n", b"1,07\n", b"+1,7\n")]
    [True, False, False]
    """
    text, found = np.frombuffer(block, np.uint8), [np.zeros(1, np.int64)]
    for at in range(0, len(text), CACHED):
        piece = text[at : at + CACHED + 1]
        suspect = (piece[:-1] == sep) | (piece[:-1] == _NEWLINE)
        suspect &= piece[1:] <= _ZERO
        found.append(at + 1 + np.flatnonzero(suspect))
    starts = np.concatenate(found)
    first, second = text[starts], text.take(starts + 1, mode="clip")
    plain = (first > _ZERO) | (first == sep) | (first == _NEWLINE)
    plain |= (first == _ZERO) & ((second < _ZERO) | (second > _NINE))
    plain |= (first == _MINUS) & (second != _ZERO)
    return bool(plain.all())
