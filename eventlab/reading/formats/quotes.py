"""Quotes in delimited text as people write them, and as polars wants them.

A quote means something only at the start of a cell; in 5" disk it is a character.
"""

import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading.formats.text import count_bytes
from eventlab.reading.table import Batch

_INSIDE = r'(?:[^"]|"")*'


def has_quoted_cell(block: bytes, sep: bytes, after: bytes = b"") -> bool:
    """Whether a cell may start with a quote, `after` nothing or after spaces."""
    starts = (sep, b"\n", after) if after else (sep, b"\n")
    return b'"' in block and (
        block.startswith(after + b'"') or any(each + after + b'"' in block for each in starts)
    )


def pieces(block: bytes, sep: str) -> pl.DataFrame:
    """The `text` of each cell with the mark that ends it, its `row` and the `lines` above it."""
    ends = rf"\x{ord(sep):02x}\n"
    cell = rf' *(?:"{_INSIDE}(?:"|\z))?[^{ends}]*[{ends}]?'
    text = pl.Series("text", [block.decode()]).str.extract_all(cell).explode(empty_as_null=False)
    breaks = {"row": text.str.ends_with("\n"), "lines": text.str.count_matches("\n", literal=True)}
    counts = {name: each.cum_sum() - each.cast(pl.UInt32) for name, each in breaks.items()}
    return pl.DataFrame(counts).with_columns(text.str.strip_chars_start(" "))


def left_open(text: pl.Series) -> pl.Series:
    """Which pieces have a quote that does not close on its line, nor at the end of the cell."""
    return ~text.str.contains(rf'(?s)^(?:[^"]|"{_INSIDE}"[^"]$|"(?:[^"\n]|"")*"[^"])')


def requoted(text: pl.Series) -> bytes:
    r"""Closed pieces as one text, in which only whole cells are quoted.

    >>> requoted(pieces(b'5" disk, "a, b","Hi" there\n', ",")["text"])
    b'"5"" disk","a, b","Hi there"\n'
    """
    # Of "John "Jack" Smith", polars drops the inner quotes, so that has to stay as it is.
    odd = (~text.str.contains(r'(?s)^(?:[^"]*|"(?:[^"]*"[^"]*")*[^"]*".)$')).arg_true()
    parts = text.gather(odd).str.extract_groups(rf'(?s)^(?:"({_INSIDE})")?(.*)(.)$')
    inside, after, end = parts.struct.unnest()
    cells = '"' + inside.fill_null("") + after.str.replace_all('"', '""') + '"' + end
    return text.scatter(odd, cells).str.join("").item().encode()


def end_of_whole_rows(block: bytes, sep: str) -> int:
    """Where the last line that ends outside quotes ends, if stray quotes do not hide it."""
    cut, odd = len(block), count_bytes(block, ord('"')) % 2
    for _ in range(100):
        if not odd or not cut:
            break
        start = block.rfind(b"\n", 0, cut - 1) + 1
        cut, odd = start, odd ^ block.count(b'"', start, cut) % 2
    if odd or cut in (0, len(block)):
        return len(block)
    last = pieces(block[cut:], sep)[-1]
    return cut if last["row"][0] == 0 and left_open(last["text"])[0] else len(block)


def open_quote(place: str) -> EventlabError:
    return EventlabError(
        f"{place}: a quote opens and is not closed, so it would swallow the rows below. "
        "Close it or remove it."
    )


def refuse_swallowed_rows(batch: Batch, sep: str) -> None:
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
        # The second quote is in the same column, or else whole rows lie between.
        swallowed = column[long].str.contains(rf"^{ends}\n(?:{whole}\n)*(?:{starts}|{whole}\n.*)$")
        if sep in ", ;":  # Prose has these too, but seldom a bare number or date between them.
            swallowed &= column[long].str.contains(
                rf"\n\d[-\d:/.T]*{mark}|{mark}\d[-\d:/.T]*[\n{mark}]"
            )
        if swallowed.any():
            raise open_quote(batch.place(long.filter(swallowed)[0]))
