"""From what the user names to the files that hold the log."""

import glob
import os
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

from eventlab.errors import EventlabError
from eventlab.runtime.progress import task

_DIGITS = re.compile("([0-9]+)")
# Hidden and open files, what Spark and the systems leave, and notes that are not tables.
_NOT_DATA = re.compile(
    r"\.|~\$|(_SUCCESS|_(common_)?metadata|_temporary|_(committed|started)_\d+|__MACOSX)$"
    r"|thumbs\.db$|desktop\.ini$|.*\.md$"
    r"|(readme|licen[cs]e)(?![a-z])(?!.*\.(csv|tsv|jsonl|parquet))",
    re.I,
)


def find_paths(log: str | os.PathLike[str], cleanup: ExitStack) -> list[Path]:
    """The files or folders that `log` stands for. A stream is copied, to be read twice."""
    if str(log) == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise EventlabError("Nothing is piped to standard input. Give a file in place of -.")
        return [_spool(sys.stdin.buffer, "standard input", cleanup)]
    if "://" in str(log):
        raise EventlabError(f"{log} is an address. Download the log, and give the file.")
    path = Path(os.path.expanduser(log))  # noqa: PTH111 (Path's raises for an unknown user)
    with naming(path):
        if str(log) and (path.is_file() or path.is_dir()):
            return [path]
        if str(log) and path.exists():
            with path.open("rb") as pipe:
                return [_spool(pipe, path.name, cleanup)]
    if matches := glob.glob(str(path), recursive=True) if str(log) else []:  # noqa: PTH207
        return sorted(map(Path, matches), key=lambda match: _natural(str(match)))
    raise EventlabError(f"Cannot read {log}: there is no such file or folder.")


def _spool(stream: IO[bytes], name: str, cleanup: ExitStack) -> Path:
    from eventlab.runtime.memory import scratch_error

    try:
        copy = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="eventlab-")), name)
        with task(f"Reading {name}"), copy.open("wb") as file:
            shutil.copyfileobj(stream, file)
    except OSError as error:
        raise scratch_error(error) from error
    return copy


def files_in(path: Path) -> Iterator[Path]:
    """`path` itself, or the data files below it in name order, with day-2 before day-10."""
    if not path.is_dir():
        yield path
        return
    with naming(path), os.scandir(path) as entries:
        is_folder = {each.name: each.is_dir() for each in entries}
    for name in _data_names(tuple(is_folder)):
        yield from files_in(path / name) if is_folder[name] else [path / name]


def is_data(name: str) -> bool:
    return not _NOT_DATA.match(name.rpartition("/")[2])


@lru_cache(1)
def _data_names(names: tuple[str, ...]) -> list[str]:
    """Remembered, since every reader looks into the folder."""
    return sorted(filter(is_data, names), key=_natural)


def _natural(name: str) -> list[Any]:
    pieces: list[Any] = _DIGITS.split(name)
    pieces[1::2] = [(int(piece), piece) for piece in pieces[1::2]]
    return pieces


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn the many errors of files and of their formats into one that names the file."""
    try:
        yield
    except EventlabError, MemoryError:
        raise
    except Exception as error:
        if isinstance(error, OSError) and error.errno:
            raise EventlabError(f"Cannot read {path}: {error.strerror}.") from error
        cause = str(error).strip().partition("\n")[0]
        raise EventlabError(
            f"{path.name} is cut off or damaged ({cause}). Get a whole copy of it."
        ) from error


def magic(path: Path) -> bytes:
    """A file's first bytes, which tell its format better than its name does."""
    with naming(path), path.open("rb", buffering=0) as file:
        return file.read(8)
