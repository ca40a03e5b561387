"""What the readers of JSON records share. Imported only when one of them reads."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from eventlab.reading import Rows, text_blocks
from eventlab.reading.decoding import Decoder
from eventlab.reading.table import lists_of, text_cells

Shape = TypeVar("Shape")

# Few enough that the objects stay in the processor's cache, and die before garbage is collected.
_BLOCK_BYTES, _BATCH_ROWS = 1 << 16, 1 << 13


@dataclass
class Places(Sequence[str]):
    """Each row's file and line, spelled only when a message needs it."""

    files: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, row: Any) -> Any:
        return f"{self.files[row]}, line {self.lines[row]}" if self.lines else self.files[row]


def records_in[Shape](
    files: Iterable[Path],
    shape: type[Shape],
    pages_of: Callable[[list[Shape]], list[list[Shape] | None]],
) -> Iterator[tuple[list[Shape], Places]]:
    """The records in JSON Lines, some at a time.

    `pages_of` gives the records that each line wraps, or None for a line that is one itself.
    """
    decoder = Decoder(shape)
    for file in files:
        for line, block in text_blocks(file, size=_BLOCK_BYTES):
            records, lines = decoder.lines(block, file.name, line)
            pages = pages_of(records)
            if pages.count(None) < len(pages):
                lists = [
                    [one] if page is None else page
                    for one, page in zip(records, pages, strict=True)
                ]
                records = [record for each in lists for record in each]
                lines = [at for at, each in zip(lines, lists, strict=True) for _ in each]
            yield records, Places([file.name] * len(records), list(lines))


def tabulate[Shape](
    found: Iterable[tuple[list[Shape], Places]],
    columns_of: Callable[[list[Shape]], dict[str, list[Any]]],
) -> Iterator[Rows]:
    """Batches with a row for each record.

    From `columns_of`, "members" holds all the rows' members end to end, and "sizes" counts them.
    """
    cells, places = defaultdict[str, list[Any]](list), Places()
    for records, more in found:
        for name, values in columns_of(records).items():
            cells[name] += values
        places.files += more.files
        places.lines += more.lines
        if len(places) >= _BATCH_ROWS:
            yield _rows(cells, places)
            cells, places = defaultdict(list), Places()
    if places:
        yield _rows(cells, places)


def _rows(cells: dict[str, Any], places: Places) -> Rows:
    members = lists_of(text_cells(cells["members"]), cells.pop("sizes"))
    # As text, a batch that has only years reads as part of a column of dates.
    return Rows(cells | {"time": text_cells(cells["time"]), "members": members}, places)
