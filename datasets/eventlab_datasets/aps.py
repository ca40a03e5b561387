"""The article metadata that the American Physical Society gives to researchers."""

import json
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any
from unicodedata import normalize

from eventlab.reading import Rows, files_in, open_text, reader
from eventlab.runtime.progress import spans
from eventlab_datasets.bibliography import author
from eventlab_datasets.exports import top

if TYPE_CHECKING:
    from eventlab_datasets.shapes import Article, Byline


def _json_files(path: Path) -> Iterator[Path]:
    return (file for file in files_in(path) if file.name.lower().endswith(".json"))


def _is_aps(path: Path) -> bool:
    if (first := next(_json_files(path), None)) is None or first.stat().st_size > 1e7:
        return False
    try:
        article = json.loads(top(first, 10**7))
    except ValueError, RecursionError:
        return False
    return (
        isinstance(article, dict)
        and "date" in article
        and bool({"authors", "journal"} & {*article})
    )


@cache
def _is_person(kind: str | None) -> bool:
    """A collaboration is listed among the authors, but is no person."""
    return normalize("NFKC", kind or "").strip().lower().startswith("person")


def _name(byline: Byline) -> str | None:
    """The APS sets some initials apart with thin spaces, and others with plain ones."""
    return author(byline.name or f"{byline.firstname or ''} {byline.surname or ''}")


def _columns(articles: list[Article]) -> dict[str, list[Any]]:
    names = [
        [_name(one) for one in each.authors or () if _is_person(one.type)] for each in articles
    ]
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
    from eventlab_datasets.batches import Places, tabulate
    from eventlab_datasets.json_files import Decoder
    from eventlab_datasets.shapes import Article

    decoder, files = Decoder(Article), list(_json_files(path))

    def articles() -> Iterator[tuple[list[Article], Places]]:
        for start, stop in spans(len(files), "Reading articles", 100):
            for file in files[start:stop]:
                with open_text(file) as text:
                    found = decoder.document(text.read(), file.name)
                yield found, Places([file.name] * len(found))

    return (Rows(*batch) for batch in tabulate(articles(), _columns))
