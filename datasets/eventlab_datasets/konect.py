"""Networks of the KONECT collection (Kunegis 2013)."""

import re
from collections.abc import Iterator
from pathlib import Path

from eventlab.errors import EventlabError
from eventlab.reading import TextFile, files_in, first_text, reader, text_blocks

#: It is the first line, unless someone has put a note above it.
_HEADING = re.compile(rb"(?:.*\n){0,5}?[ \t]*%\s*(sym|asym|bip)\b[ \t]*([\w-]*)", re.I)
_TWO_CELLS = r"(?m)^[ \t]*[^%#\s]\S*[ \t]+\S+[ \t]+"
#: KONECT writes 0 for a time that it does not know.
_A_TIME = _TWO_CELLS + r"\S+[ \t]+\S*[^0.\s]"


def _networks(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    return sorted(each for each in path.glob("out.*") if each.is_file())


def _is_konect(path: Path) -> bool:
    return any(_HEADING.match(first_text(each)) for each in _networks(path)[:1])


def _survey(file: Path) -> tuple[bool, int]:
    """Whether any row has a time; if none has, how many weights there are, up to two."""
    import polars as pl

    weights: set[float] = set()
    for _, block in text_blocks(file, size=1 << 18):
        text = pl.Series([block.decode()])
        if text.str.contains(_A_TIME).item():
            return True, 0
        if len(weights) < 2 and text.str.contains(_TWO_CELLS + r"\S").item():
            cells = text.str.split("\n").explode().str.extract(_TWO_CELLS + r"(\S+)")
            weights.update(cells.unique().cast(pl.Float64, strict=False).drop_nulls())
    return False, min(2, len(weights))


@reader(recognises=_is_konect)
def konect(path: Path) -> Iterator[TextFile]:
    """KONECT's out.* files: source, target, and perhaps a weight and a time."""
    networks = _networks(path) or list(files_in(path))
    if len(networks) > 1:
        raise EventlabError(f"{path.name} holds {len(networks)} networks. Give one of its files.")
    for file in networks:
        heading = _HEADING.match(first_text(file))
        structure, kind = (
            (each.decode().lower() for each in heading.groups()) if heading else ("", "")
        )
        if heading and re.search(rb"^[^%#\n]*\w", heading[0], re.M):
            raise EventlabError(
                f"{file.name} has text above KONECT's heading. Remove it, or start it with %."
            )
        timed, weights = _survey(file)
        # In these kinds a row is one act, whatever its weight.
        if weights > 1 and not re.match("dynamic|signed|multi", kind):
            raise EventlabError(
                f"{file.name} is an aggregated list, with weights and no times, so it has no order "
                "of events to measure. To take row order, give --reader table --time none."
            )
        columns = ("source", "target", "weight", "time")[: 4 if timed else 3 if weights else 2]
        yield TextFile(
            file,
            columns,
            undirected=structure == "sym",
            bipartite=structure == "bip",
            removals="weight" if kind == "dynamic" and "weight" in columns else None,
        )
