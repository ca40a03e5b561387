"""What the readers of JSON records share."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from eventlab.errors import EventlabError
from eventlab.reading import Rows

Record = dict[str, Any]

_BATCH = 50_000


def tabulate(
    records: Iterable[tuple[str, Record]],
    columns: tuple[str, ...],
    rows_of: Callable[[Record], Iterable[tuple[Any, ...]]],
) -> Iterator[Rows]:
    """Batches of the rows that `rows_of` finds in each record. "members" is a list of ids."""
    import polars as pl

    def placed() -> Iterator[tuple[Any, ...]]:
        for place, record in records:
            try:
                yield from [(place, *row) for row in rows_of(record)]
            except (AttributeError, KeyError, TypeError) as error:
                raise EventlabError(
                    f"{place}: this record is not of the expected shape "
                    f"({type(error).__name__}: {error}). Mend it or remove it."
                ) from error

    def text(value: Any) -> str | None:
        return None if value is None else str(value)

    rows = placed()
    while batch := list(islice(rows, _BATCH)):
        places, *cells = zip(*batch, strict=True)
        table = {}
        for name, values in zip(columns, cells, strict=True):
            if name == "members":
                # One text a row is built many times faster than one list a row.
                joined = ["\x1f".join(text(each) or "" for each in ids) for ids in values]
                table[name] = pl.Series(joined).str.split("\x1f")
            else:
                table[name] = pl.Series(list(map(text, values)), dtype=pl.String)
        yield Rows(table, places)
