"""The higher-order data sets of Benson, Abebe, Schaub, Jadbabaie and Kleinberg (2018)."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.reading import Rows, reader, text_blocks

_PARTS = ("nverts", "simplices", "times")
_NAME = re.compile(r"(.+)-(nverts|simplices|times)\.txt(\.\w+)?", re.I)


def _data_sets(path: Path) -> list[list[Path]]:
    """The three files of each data set that `path` holds or belongs to."""
    own = _NAME.fullmatch(path.name)
    if not (own or path.is_dir()):
        return []
    folder = path if path.is_dir() else path.parent
    found: dict[str, dict[str, Path]] = {}
    # Of a file and its archive, the file comes last and stays.
    for file in sorted(folder.iterdir(), reverse=True):
        if (name := _NAME.fullmatch(file.name)) and (not own or name[1] == own[1]):
            found.setdefault(name[1], {})[name[2].lower()] = file
    return [
        [parts.get(part, folder / f"{stem}-{part}.txt") for part in _PARTS]
        for stem, parts in found.items()
    ]


def _is_simplices(path: Path) -> bool:
    return any(files[0].exists() or files[1].exists() for files in _data_sets(path))


def _values(file: Path) -> Any:
    """A file's values, as integers where they all are."""
    import polars as pl

    def parsed(block: bytes) -> pl.Series:
        text = pl.Series([block.decode()])
        spaced = b" " in block or b"\t" in block
        cells = (text.str.extract_all(r"\S+") if spaced else text.str.split("\n")).explode()
        cells = cells.filter(cells != "")
        # 007 and +7 are other ids than 7.
        plain = not text.str.contains(r"[^0-9\s]|(^|\s)0[0-9]|[0-9]{19}").item()
        return cells.cast(pl.Int64) if plain else cells

    parts = [parsed(block) for _, block in text_blocks(file)]
    kind = pl.Int64 if all(each.dtype == pl.Int64 for each in parts) else pl.String
    return pl.concat([each.cast(kind) for each in parts] or [pl.Series(dtype=kind)])


@reader(recognises=_is_simplices)
def simplices(path: Path) -> Iterator[Rows]:
    """The -nverts, -simplices and -times files of Benson et al.: timed groups."""
    import polars as pl

    from eventlab_datasets.batches import lists_of

    if len(found := _data_sets(path)) != 1:
        raise EventlabError(
            f"{path.name} holds {len(found)} sets of -nverts, -simplices and -times files. "
            "Give a folder with one set, or one file of a set."
        )
    files = found[0]
    sizes, members, times = map(_values, files)
    whole = sizes.dtype == pl.Int64 and (sizes > 0).all()
    if not whole or sizes.sum() != len(members) or len(sizes) != len(times):
        raise EventlabError(
            f"{files[0].name} does not match the other two files: it should give a size for each "
            f"of {len(times):,} times, adding up to {len(members):,} members. Get whole copies."
        )
    yield Rows({"time": times, "members": lists_of(members, sizes.to_numpy())}, files=files)
