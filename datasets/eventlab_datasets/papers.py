"""The APS co-authorships of Ubaldi et al. (2021), as deposited in figshare 13308428."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.reading import files_in, first_text, reader, text_blocks

#: Small files are split together.
_BATCH_BYTES = 1 << 20
#: What may end a line and is no part of an id: a spreadsheet puts a comma there for an empty cell.
_TRAILING = " \t,;"
#: A line of whole numbers. They may have been saved as floats, such as 7.0.
_NUMBERS = re.compile(r'[\s",;]*\d(?:[\d\s",;]|\.0(?!\d))*')

_YEAR, _MONTH, _DAY = r"(?P<y>(18|19|20)\d\d)", r"(?P<m>0?[1-9]|1[0-2])", r"(?P<d>\d\d?)"
#: How a file's name may spell its date, the finest first.
_DATES = (
    rf"{_YEAR}[-_./]{_MONTH}[-_./]{_DAY}",
    rf"{_YEAR}(?P<m>\d\d)(?P<d>\d\d)",
    rf"{_YEAR}[-_./]{_MONTH}",
    rf"{_YEAR}(?P<m>\d\d)",
    rf"{_MONTH}[-_.]{_YEAR}",
    _YEAR,
)


def _is_papers(path: Path) -> bool:
    """Whole numbers, in lines of more lengths than a table with a few gaps would have."""
    lines: list[str] = []
    for file in files_in(path):
        lines += filter(str.strip, first_text(file).decode().splitlines())
        if len(lines) > 200 or (lines and not any(map(_NUMBERS.fullmatch, lines[:10]))):
            break
    lists = [ids.split("\t") for line in lines if (ids := line.strip().rstrip(_TRAILING))]
    if path.is_dir() and all(each.isdigit() for ids in lists for each in ids):
        return len(set(map(len, lists))) > 2
    # One file, or a title, floats, a stray word or other separators, takes more evidence.
    mark = next((each for each in "\t;" if any(each in line for line in lines)), ",")
    widths = [len(line.split(mark)) for line in lines if _NUMBERS.fullmatch(line)]
    if len(widths) < max(10, 0.8 * len(lines)) or len(set(widths)) < 4:
        return False
    named = (line for line in lines[:10] if not re.search(r"(^|[\t,;])\W*\d", line))
    header = any(sum(map(bool, line.split(mark))) >= max(widths) for line in named)
    return not header and max(Counter(widths).values()) < 0.7 * len(widths)


def _check_start(file: Path, block: bytes) -> None:
    """Refuse numbers under a heading or split otherwise, since either would pass for ids."""
    lines = block[: 1 << 11].decode(errors="ignore").split("\n")[:-1]
    numeric = [bool(_NUMBERS.fullmatch(line)) for line in lines]
    for at, line in enumerate(lines if sum(numeric) > len(lines) / 2 else []):
        line = line.strip().rstrip(_TRAILING)
        if re.search("[,;]", line) if numeric[at] else "\t" in line and not any(numeric[:at]):
            raise EventlabError(
                f"{file.name}, line {at + 1}: this is not a paper's authors, split by tabs. "
                "Mend or remove it; or, if the file is a table, give --reader table."
            )


def dates_in(names: list[str]) -> list[date] | list[int] | None:
    """The date or the year in each name, if all spell one in one way and they are not all equal.

    >>> dates_in(["aps_1960_2.dat", "aps_1960_10.dat"])
    [datetime.date(1960, 2, 1), datetime.date(1960, 10, 1)]
    >>> dates_in(["1960.txt", "1961.txt"]), dates_in(["1960.txt", "part-2.txt"])
    ([1960, 1961], None)
    """
    for spelling in _DATES:
        found = [re.search(rf"(?<!\d){spelling}(?!\d)", name) for name in names]
        parts = [match.groupdict() for match in found if match]
        if len(parts) < len(names) or all(each == parts[0] for each in parts):
            continue
        if spelling == _YEAR:
            return [int(each["y"]) for each in parts]
        with suppress(ValueError):
            return [date(int(each["y"]), int(each["m"]), int(each.get("d", 1))) for each in parts]
    return None


@reader(recognises=_is_papers, together=True)
def papers(paths: list[Path]) -> Iterator[Any]:
    """A folder of files with one paper a line, its authors split by tabs: the paper's APS data."""
    import polars as pl

    names = {
        file: file.name if file == path else file.relative_to(path).as_posix()
        for path in paths
        for file in files_in(path)
    }
    dates = dates_in(list(names.values()))

    def table(blocks: list[tuple[str, Any]]) -> pl.DataFrame:
        texts = pl.DataFrame(blocks, schema=["members", "time"], orient="row")
        members = pl.col("members")
        lines = texts.with_columns(members.str.split("\n")).explode("members")
        trimmed = members.str.strip_chars_end(_TRAILING).str.strip_chars()
        filled = lines.with_columns(trimmed).filter(members != "")
        return filled.select(members.str.split("\t"), *(["time"] if dates else []))

    blocks, length = [], 0
    for number, file in enumerate(names):
        for line, block in text_blocks(file):
            if line == 1:
                _check_start(file, block)
            if b'"' in block:
                block = re.sub(rb'(?<![^\t\n])"(\d*)"(?![^\t\n])', rb"\1", block)
            blocks.append((block.decode(), dates and dates[number]))
            if (length := length + len(block)) >= _BATCH_BYTES:
                yield table(blocks)
                blocks, length = [], 0
    if blocks:
        yield table(blocks)
