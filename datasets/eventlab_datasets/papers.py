"""The APS co-authorships of Ubaldi et al. (2021), as deposited in figshare 13308428."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

from eventlab.reading import files_in, first_text, reader, text_blocks

#: Small files are split together.
_BATCH_BYTES = 1 << 20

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
    if not path.is_dir():
        return False
    lines: list[bytes] = []
    for file in files_in(path):
        lines += filter(bytes.strip, first_text(file).splitlines())
        if len(lines) > 200 or (lines and not lines[0].strip()[:1].isdigit()):
            break
    lists = [line.strip().split(b"\t") for line in lines]
    return all(each.isdigit() for ids in lists for each in ids) and len(set(map(len, lists))) > 2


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
        filled = lines.with_columns(members.str.strip_chars()).filter(members != "")
        return filled.select(members.str.split("\t"), *(["time"] if dates else []))

    blocks, length = [], 0
    for number, file in enumerate(names):
        for _, block in text_blocks(file):
            blocks.append((block.decode(), dates and dates[number]))
            if (length := length + len(block)) >= _BATCH_BYTES:
                yield table(blocks)
                blocks, length = [], 0
    if blocks:
        yield table(blocks)
