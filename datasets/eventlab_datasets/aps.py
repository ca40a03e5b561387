"""The article metadata that the American Physical Society gives to researchers."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eventlab.reading import Rows, files_in, reader
from eventlab.runtime.progress import spans

if TYPE_CHECKING:
    from eventlab_datasets.shapes import Article


def _json_files(path: Path) -> Iterator[Path]:
    return (file for file in files_in(path) if file.name.lower().endswith(".json"))


def _is_aps(path: Path) -> bool:
    if (first := next(_json_files(path), None)) is None or first.stat().st_size > 1e7:
        return False
    try:
        article = json.loads(first.read_bytes())
    except ValueError:
        return False
    return (
        isinstance(article, dict)
        and "date" in article
        and bool({"authors", "journal"} & {*article})
    )


@cache
def _is_person(kind: str | None) -> bool:
    """A collaboration is listed among the authors, but is no person."""
    return (kind or "").strip().lower().startswith("person")


def _columns(articles: list[Article]) -> dict[str, list[Any]]:
    names = [[one.name for one in each.authors or () if _is_person(one.type)] for each in articles]
    journals = (each.journal for each in articles)
    return {
        "time": [each.date for each in articles],
        "members": list(chain.from_iterable(names)),
        "sizes": list(map(len, names)),
        "journal": [each.get("id") if isinstance(each, dict) else each for each in journals],
    }


@reader(recognises=_is_aps)
def aps(path: Path) -> Iterator[Rows]:
    """The APS's tree of JSON files, one an article: its authors by name, on its date."""
    from eventlab.reading.decoding import Decoder
    from eventlab_datasets.records import Places, tabulate
    from eventlab_datasets.shapes import Article

    decoder, files = Decoder(Article), list(_json_files(path))

    def articles(some: list[Path]) -> tuple[list[Article], Places]:
        found = [decoder.one(file.read_bytes(), file.name) for file in some]
        return found, Places([file.name for file in some])

    parts = spans(len(files), "Reading articles", 100)
    return tabulate((articles(files[start:stop]) for start, stop in parts), _columns)
