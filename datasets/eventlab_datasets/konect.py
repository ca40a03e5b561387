"""Networks of the KONECT collection (Kunegis 2013)."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.reading import TextFile, files_in, first_text, reader

_HEADING = re.compile(rb"%\s*(sym|asym|bip)\b")


def _networks(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(each for each in path.glob("out.*") if each.is_file())


def _is_konect(path: Path) -> bool:
    return any(_HEADING.match(first_text(each)) for each in _networks(path)[:1])


@reader(recognises=_is_konect)
def konect(path: Path) -> Iterator[Any]:
    """KONECT's out.* files: source, target, and perhaps a weight and a time."""
    networks = _networks(path) or list(files_in(path))
    if len(networks) > 1:
        raise EventlabError(f"{path.name} holds {len(networks)} networks. Give one of its files.")
    for file in networks:
        top = first_text(file, 1 << 16)
        heading = _HEADING.match(top)
        if heading and heading[1] == b"bip":
            raise EventlabError(
                f"{file.name} is bipartite: its two columns number different things. To link the "
                "members of each group, give --members 1 --group 2, or the other way round."
            )
        rows = [line.split() for line in top.splitlines() if line.strip() and line[:1] != b"%"]
        width = min(4, max(map(len, rows), default=2))
        if width == 3 and len({row[-1] for row in rows if len(row) == 3}) > 1:
            raise EventlabError(
                f"{file.name} is an aggregated list, with weights and no times, so it has no order "
                "of events to measure. To take row order, give --reader table --time none."
            )
        columns = ("source", "target", "weight", "time")[: max(2, width)]
        yield TextFile(file, columns, undirected=bool(heading and heading[1] == b"sym"))
