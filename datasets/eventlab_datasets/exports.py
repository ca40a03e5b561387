"""Knowing a program's exports by their first text. Light to import."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path

from eventlab.errors import EventlabError
from eventlab.reading import files_in, open_text

#: A byte-order mark, as Latin-1 reads it.
UTF8_MARK = "\xef\xbb\xbf"


def top(file: Path, size: int = 1 << 13, encoding: str = "latin-1") -> str:
    """A file's first characters, in `encoding` unless the user names one; empty on any fault.

    Latin-1 takes any bytes, so a layout is known by its ASCII, and its reader reports the rest.
    """
    try:
        with open_text(file, default=encoding) as text:
            return text.read(size).removeprefix(UTF8_MARK)
    except EventlabError:
        return ""


def json_top(file: Path) -> str:
    """Enough of a JSON file to hold the keys of its first record; empty if it is no JSON."""
    if top(file, 1 << 8).lstrip()[:1] not in ("{", "["):
        return ""
    return top(file, 1 << 17).lstrip()


def spans_lines(start: str) -> bool:
    r"""Whether JSON that starts so is a list or is indented, and so is not JSON Lines.

    >>> [spans_lines(each) for each in ('{"a": 1}\n{', '{\n "a": 1', '[{"a": 1}')]
    [False, True, True]
    """
    line, ended, _ = start.partition("\n")
    return start.startswith("[") or bool(ended and not line.rstrip().endswith("}"))


def filled_files(path: Path) -> Iterator[Path]:
    """The data files at or below `path` that are not empty."""
    return (file for file in files_in(path) if file.stat().st_size)


def starts_with_export(files: Iterable[Path], is_export: Callable[[Path], bool]) -> bool:
    """Whether one of the first few files is an export."""
    return any(map(is_export, islice(files, 3)))


def only_exports(
    paths: list[Path],
    is_export: Callable[[Path], bool],
    kind: str,
    files_at: Callable[[Path], Iterable[Path]] = filled_files,
) -> Iterator[Path]:
    """Each file once. One of another kind is refused, since it may hold part of the log."""
    for file in dict.fromkeys(file for path in paths for file in files_at(path)):
        if not is_export(file):
            raise EventlabError(
                f"{file.name} is not {kind}. Move it away, or give a quoted glob without it."
            )
        yield file
