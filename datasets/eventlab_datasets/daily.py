"""The Twitter mentions of Ubaldi et al. (2021), as deposited in figshare 13308428."""

import re
from collections.abc import Iterator
from datetime import date
from pathlib import Path

from eventlab.errors import EventlabError
from eventlab.reading import TextFile, files_in, first_text, reader

_NAME = re.compile(r"timed-net-(\d{4}-\d\d-\d\d)\.dat(\.\w+)?", re.I)


def _is_daily(path: Path) -> bool:
    return any(_NAME.fullmatch(each.name) for each in (path.iterdir() if path.is_dir() else [path]))


def _check_start(file: Path) -> None:
    """Refuse a title, or the commas of a spreadsheet, since either would pass for ids."""
    lines = (line.strip() for line in first_text(file, 1 << 9).splitlines())
    rows = [line for line in lines if line and line[:1] not in b"#%"]
    numbers = [row[:1].isdigit() for row in rows]
    if len(rows) > 5 and not numbers[0] and all(numbers[3:]):
        raise EventlabError(
            f"{file.name} has words above its numbers. Remove them, or start the line with #."
        )
    if any(re.match(rb"\d+\s+\d+[,;]", row) for row in rows):
        raise EventlabError(
            f"{file.name} has a comma or a semicolon after its ids. Split its cells by spaces only."
        )


@reader(recognises=_is_daily)
def daily(path: Path) -> Iterator[TextFile]:
    """A folder of timed-net-YYYY-MM-DD.dat, each line two ids: the paper's Twitter data."""
    for file in files_in(path):
        if not (day := re.search(r"\d{4}-\d\d-\d\d", file.name)):
            raise EventlabError(
                f"{file.name} has no date in its name. Move it, or give a quoted glob such as "
                "'timed-net-*.dat'."
            )
        _check_start(file)
        yield TextFile(file, ("source", "target"), time=date.fromisoformat(day[0]))
