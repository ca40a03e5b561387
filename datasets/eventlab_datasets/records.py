"""What the readers of JSON records share."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

from eventlab.errors import EventlabError
from eventlab.reading import Rows

Record = dict[str, Any]

_BATCH = 20_000


def tabulate(
    records: Iterable[tuple[str, Record]],
    columns: tuple[str, ...],
    rows_of: Callable[[Record], Iterable[tuple[Any, ...]]],
) -> Iterator[Rows]:
    """Batches of the rows that `rows_of` finds in each record. "members" is a list of ids."""

    def placed() -> Iterator[tuple[Any, ...]]:
        for place, record in records:
            try:
                for row in rows_of(record):
                    yield place, *row
            except (AttributeError, KeyError, TypeError) as error:
                raise EventlabError(
                    f"{place}: this record is not of the expected shape "
                    f"({type(error).__name__}: {error}). Mend it or remove it."
                ) from error

    rows = placed()
    while batch := list(islice(rows, _BATCH)):
        places, *cells = zip(*batch, strict=True)
        yield Rows(dict(zip(columns, cells, strict=True)), places)
