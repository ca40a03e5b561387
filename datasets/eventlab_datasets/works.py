"""OpenAlex's works as tables, from JSON or Parquet. Imported only when `openalex` reads."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading import Rows
from eventlab.runtime.progress import task
from eventlab.text import counted
from eventlab_datasets.batches import Batch, Places, closing_note, once_each, tabulate
from eventlab_datasets.json_files import records_in
from eventlab_datasets.shapes import Work

#: OpenAlex files all unknown authors under one id, and all deleted ones under another.
_NOBODY = {
    prefix + id for prefix in ("https://openalex.org/", "") for id in ("A9999999999", "A5317838346")
}
#: The API's lists of works give no more of a work's authors.
_MOST_AUTHORS = 100
_FIELDS = (
    "id", "publication_date", "publication_year", "type", "is_authors_truncated", "authors_count",
)  # fmt: skip


def _pages(records: list[Work]) -> list[list[Work] | None]:
    """An object is one work, or one page of the API's results."""
    return [each.results for each in records]


def _columns(works: list[Work]) -> dict[str, list[Any]]:
    authorships = [each.authorships or () for each in works]
    ids = [each.author and each.author.id for listed in authorships for each in listed]
    return {
        "time": [each.publication_date or each.publication_year for each in works],
        "members": [None if each in _NOBODY else each for each in ids],
        "sizes": list(map(len, authorships)),
        "type": [each.type for each in works],
        "key": [each.id for each in works],
        "is_authors_truncated": [each.is_authors_truncated for each in works],
        "authors_count": [each.authors_count for each in works],
    }


def _from_parquet(file: Path) -> Iterator[Batch]:
    """The same columns. Of the authorships, only the ids are read."""
    from pyarrow.parquet import ParquetFile

    # With `pre_buffer`, Arrow keeps all that it has read.
    with ParquetFile(file, pre_buffer=False) as parquet, task(f"Reading {file.name}") as progress:
        progress.total = parquet.metadata.num_rows
        leaves = [column.path for column in parquet.schema]
        wanted = [
            path
            for path in leaves
            if path in (*_FIELDS, "authorships")
            or (path.startswith("authorships.") and path.endswith(".author.id"))
        ]
        if not any(path.startswith("authorships") for path in wanted):
            raise EventlabError(f"{file.name} has no authorships with ids. Give files of works.")
        for batch in parquet.iter_batches(columns=wanted):
            frame, first = pl.DataFrame(batch), int(progress.done) + 1
            numbers = list(range(first, first + len(frame)))
            yield _standard(frame), Places([file.name] * len(frame), numbers, "row")
            progress.advance(len(frame))


def _standard(frame: pl.DataFrame) -> pl.DataFrame:
    def text(name: str) -> pl.Expr:
        return (pl.col(name) if name in frame.columns else pl.lit(None)).cast(pl.String)

    authorships = pl.col("authorships")
    if frame["authorships"].dtype == pl.String:  # Some copies keep nested fields as JSON.
        shape = pl.List(pl.Struct({"author": pl.Struct({"id": pl.String})}))
        authorships = authorships.str.json_decode(shape)
    author = pl.element().struct["author"].struct["id"].cast(pl.String)
    return frame.select(
        time=pl.coalesce(text("publication_date").replace("", None), text("publication_year")),
        members=authorships.list.eval(pl.when(~author.is_in(_NOBODY)).then(author)),
        type=text("type"),
        key=text("id"),
        is_authors_truncated=text("is_authors_truncated"),
        authors_count=text("authors_count"),
    )


def _truncated(frame: pl.DataFrame) -> int:
    """How many works say that they have more authors, or say nothing and stop at the limit."""
    listed = pl.col("members").list.len()
    said = pl.col("is_authors_truncated").str.to_lowercase() == "true"
    fewer = listed < pl.col("authors_count").cast(pl.Float64, strict=False)
    return frame.select(pl.coalesce(said, fewer, listed == _MOST_AUTHORS).sum()).item()


def work_rows(files: list[Path], is_parquet: Callable[[Path], bool]) -> Iterator[Rows]:
    """A group of authors for each work, once."""

    def batches() -> Iterator[Batch]:
        for parquet, alike in groupby(files, is_parquet):
            if parquet:
                yield from (batch for file in alike for batch in _from_parquet(file))
            else:
                yield from tabulate(records_in(alike, Work, _pages), _columns)

    truncated = 0
    for rows in once_each(batches()):
        truncated += _truncated(rows.table)
        yield replace(rows, table=rows.table.select("time", "members", "type"))
    if truncated:
        remark = (
            f"The list of authors looks truncated in {counted(truncated, 'work')}: OpenAlex's API "
            f"stops at {_MOST_AUTHORS}. Fetch those works one by one, use the snapshot, or leave "
            f"them out with --max-group-size {_MOST_AUTHORS - 1}."
        )
        yield closing_note([remark])
