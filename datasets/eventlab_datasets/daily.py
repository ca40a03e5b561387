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


def _has_title(file: Path) -> bool:
    """Whether a line of words stands above lines of numbers, where it would pass for two ids."""
    lines = (line.strip() for line in first_text(file, 1 << 9).splitlines())
    numbers = [line[:1].isdigit() for line in lines if line and line[:1] not in b"#%"]
    return len(numbers) > 5 and not numbers[0] and all(numbers[3:])


@reader(recognises=_is_daily)
def daily(path: Path) -> Iterator[TextFile]:
    """A folder of timed-net-YYYY-MM-DD.dat, each line two ids: the paper's Twitter data."""
    for file in files_in(path):
        if not (day := re.search(r"\d{4}-\d\d-\d\d", file.name)):
            raise EventlabError(
                f"{file.name} has no date in its name. Move it, or give a quoted glob such as "
                "'timed-net-*.dat'."
            )
        if _has_title(file):
            raise EventlabError(
                f"{file.name} has words above its numbers. Remove them, or start the line with #."
            )
        yield TextFile(file, ("source", "target"), time=date.fromisoformat(day[0]))
