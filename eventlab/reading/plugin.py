"""Readers for layouts that are not plain tables. docs/readers.md says how to write one."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError


@dataclass(frozen=True)
class Reader:
    """A layout: how to know it, and how to turn it into tables. Made by `@reader`."""

    name: str
    summary: str
    tables: Callable[[Any], Iterable[Any]]
    recognises: Callable[[Path], bool] | None = None
    together: bool = False


@dataclass(frozen=True)
class TextFile:
    """What a reader yields to have a delimited file with no header read for it.

    Attributes:
        path: The file, which may be compressed.
        columns: Names for its first columns. Any further ones are ignored.
        sep: What separates the cells; a space stands for any run of spaces and tabs.
        time: The time of all its rows, where no column holds one.
        undirected: Whether both ends of an event act.
        bipartite: Whether sources and targets are two kinds of node.
        removals: A column in which a negative number marks a row that removes a link.
    """

    path: Path
    columns: Sequence[str]
    sep: str = " "
    time: Any = None
    undirected: bool = False
    bipartite: bool = False
    removals: str | None = None


@dataclass(frozen=True)
class Rows:
    """A table that a reader yields, with more to say about it.

    Attributes:
        table: A dict of columns, or a pandas, polars or Arrow table.
        places: Where each row came from, as in "a.jsonl, line 3", for messages.
        files: Files that it was made from beside the path, so that no output replaces them.
        undirected: Whether both ends of an event act.
        bipartite: Whether sources and targets are two kinds of node.
        removals: A column in which a negative number marks a row that removes a link.
        remarks: Warnings about the data. They go into results, so they must name no node.
        dropped: How many rows the reader left out, by reason, as in {"repeated_record": 3}.
    """

    table: Any
    places: Sequence[str] = ()
    files: Sequence[Path] = ()
    undirected: bool = False
    bipartite: bool = False
    removals: str | None = None
    remarks: Sequence[str] = ()
    dropped: Mapping[str, int] = field(default_factory=dict)


def reader(
    function: Callable[[Any], Iterable[Any]] | None = None,
    *,
    recognises: Callable[[Path], bool] | None = None,
    together: bool = False,
) -> Any:
    """Make a `Reader` of a function that takes a path and yields tables.

    A table is a dict of columns, a pandas, polars or Arrow table, `Rows` or a `TextFile`. Its
    columns are `source` and `target`, or `members` (a list in each row) with or without `source`;
    then `time` if there is one, and any others for `--where` and `--by`.

    `recognises(path)` is asked about every log that is read, so it must be quick and sure.
    With `together`, the function is called once, with the list of all the paths of a log.

    >>> @reader(recognises=lambda path: path.suffix == ".arrows")
    ... def arrows(path):
    ...     "Lines such as 'ann -> bo'."
    ...     rows = [line.split() for line in path.read_text().splitlines()]
    ...     yield {"source": [row[0] for row in rows], "target": [row[2] for row in rows]}
    >>> arrows.summary
    "Lines such as 'ann -> bo'."
    """

    def make(function: Callable[[Any], Iterable[Any]]) -> Reader:
        summary = (inspect.getdoc(function) or "").partition("\n")[0]
        return Reader(function.__name__, summary, function, recognises, together)

    return make if function is None else make(function)


def choose_reader(named: str | Reader | None, path: Path, remarks: list[str]) -> Reader | None:
    """The reader that was asked for, or the one that knows `path`. None means a plain table."""
    from eventlab import plugins

    if isinstance(named, Reader):
        return named
    if named:
        return None if named.lower() == "table" else plugins.load("readers", named, Reader)
    willing = {}
    for name in plugins.names("readers"):
        try:
            candidate = plugins.load("readers", name, Reader)
            if candidate.recognises and candidate.recognises(path):
                willing[name] = candidate
        except (Exception, SystemExit) as error:
            remarks.append(f"The reader {name!r} failed, and was passed over: {error}")
    if len(willing) > 1:
        raise EventlabError(
            f"The readers {' and '.join(willing)} each know {path.name}. Choose with --reader."
        )
    return next(iter(willing.values()), None)
