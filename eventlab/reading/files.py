"""From what the user names to blocks of UTF-8 text: paths, archives and encodings."""

import glob
import io
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import lru_cache
from itertools import filterfalse
from pathlib import Path
from typing import IO, Any

from eventlab.errors import EventlabError
from eventlab.runtime.progress import Task, task
from eventlab.runtime.threads import checkpoint

#: Bytes of text that are parsed at once.
BLOCK = 1 << 22
#: Bytes that are scanned at once, to stay in the processor's cache.
CACHED = 1 << 19
#: A longer row is refused.
LONGEST_ROW = 1 << 26
#: The --encoding of the log that is being read, so that no reader has to pass it on.
ENCODING: ContextVar[str | None] = ContextVar("encoding", default=None)
ZIP = b"PK\x03\x04"

_DIGITS = re.compile("([0-9]+)")
_NOT_DATA = re.compile(r"[._]|~\$|readme|licen[cs]e|thumbs\.db|desktop\.ini|.*\.md$", re.I)


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private folder under TMPDIR, removed however the block ends."""
    from eventlab.runtime.memory import scratch_error

    try:
        folder = tempfile.TemporaryDirectory(prefix="eventlab-")
    except OSError as error:
        raise scratch_error(error) from error
    with folder as name:
        yield Path(name)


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

    copy = cleanup.enter_context(scratch_folder()) / name
    try:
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
    return sorted(filterfalse(_NOT_DATA.match, names), key=_natural)


def _natural(name: str) -> list[Any]:
    pieces: list[Any] = _DIGITS.split(name)
    pieces[1::2] = [(int(piece), piece) for piece in pieces[1::2]]
    return pieces


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Turn the many errors of files and archives into one that names the file."""
    try:
        yield
    except (OSError, EOFError, *_archive_errors()) as error:
        if isinstance(error, OSError) and error.errno:
            raise EventlabError(f"Cannot read {path}: {error.strerror}.") from error
        raise damaged(path, error) from error


def _archive_errors() -> tuple[type[Exception], ...]:
    from compression import lzma, zlib, zstd

    from isal import isal_zlib

    return lzma.LZMAError, zlib.error, zstd.ZstdError, isal_zlib.error, zipfile.BadZipFile


def damaged(path: Path, error: BaseException) -> EventlabError:
    return EventlabError(
        f"{path.name} is cut off or damaged ({first_line(error)}). Get a whole copy of it."
    )


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def magic(path: Path) -> bytes:
    """A file's first bytes, which tell its format better than its name does."""
    with naming(path), path.open("rb", buffering=0) as file:
        return file.read(8)


def is_workbook(path: Path, start: bytes) -> bool:
    if not start.startswith(b"PK\x03\x04"):
        return start.startswith(b"\xd0\xcf\x11\xe0")
    with naming(path), zipfile.ZipFile(path) as archive:
        return bool({"[Content_Types].xml", "content.xml"} & set(archive.namelist()))


class _Watched(io.FileIO):
    """A file that shows its progress."""

    progress = Task("")

    def readinto(self, buffer: Any) -> int | None:
        self.progress.done = self.tell()
        checkpoint()
        return super().readinto(buffer)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A file's unpacked bytes, as a stream for a `with` block. Errors name the file."""
    from xopen import xopen

    # Opened by its number, it has no name, so the content decides: browsers unpack a .gz
    # and keep its name.
    with naming(path), task(f"Reading {path.name}", path.stat().st_size) as progress:
        watched = _Watched(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)))
        watched.progress = progress
        with io.BufferedReader(watched) as file:
            if not file.peek().startswith(ZIP):
                yield xopen(file, "rb", threads=0)
                return
            archive = zipfile.ZipFile(file)
            held = [e for e in archive.infolist() if not e.is_dir() and is_data(e.filename)]
            if len(held) != 1 or held[0].flag_bits & 1:
                raise EventlabError(
                    f"{path.name} is not a zip of one unlocked file. Give it unpacked."
                )
            yield archive.open(held[0])


@contextmanager
def open_text(path: Path, default: str = "utf-8") -> Iterator[IO[str]]:
    """As `open_bytes`, but text: in the user's --encoding, or else in the `default` one."""
    encoding = ENCODING.get() or default
    with open_bytes(path) as stream:
        try:
            yield io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" else encoding)
        except UnicodeError as error:
            raise EventlabError(
                f"{path.name} is not {encoding} text. Name its encoding, as in --encoding cp1252 "
                "or --encoding utf-16."
            ) from error


def text_blocks(
    path: Path, encoding: str | None = None, size: int | None = None
) -> Iterator[tuple[int, bytes]]:
    r"""A file's text as UTF-8 in blocks of whole lines, each with its first line's number.

    Every line ends in \n. `encoding` is the one to use if the user gave none.
    """
    line = 1
    with open_text(path, encoding or "utf-8") as text:
        while block := text.read(size or BLOCK):
            if not block.endswith("\n"):
                rest = text.readline(LONGEST_ROW)
                if len(rest) == LONGEST_ROW:
                    raise EventlabError(
                        f"{path.name}, line {line + block.count('\n')}: the line is over "
                        f"{LONGEST_ROW >> 20} MB long. A log has one row to a line; check that "
                        "this is the right file."
                    )
                block += rest
            if not block.endswith("\n"):  # The end, which DOS marks with a byte of its own.
                block = block.removesuffix("\x1a") + "\n"
            encoded = block.encode()
            yield line, encoded
            line += count_bytes(encoded, ord("\n"))


def count_bytes(block: bytes, byte: int) -> int:
    """`block.count(byte)`, several times as fast."""
    import numpy as np

    text = np.frombuffer(block, np.uint8)
    pieces = (text[at : at + CACHED] for at in range(0, len(text), CACHED))
    return sum(int(np.count_nonzero(piece == byte)) for piece in pieces)


def decode(block: bytes, path: Path, line: int = 1) -> str:
    """The text of a block that starts at `line`."""
    try:
        return block.decode()
    except UnicodeDecodeError as error:
        line += block.count(b"\n", 0, error.start)
        raise not_utf8(f"{path.name}, line {line}") from None


def not_utf8(place: str) -> EventlabError:
    return EventlabError(
        f"{place}: the text is not UTF-8. Name its encoding, as in --encoding cp1252."
    )


def first_text(path: Path, size: int = 1 << 12, default: str = "utf-8") -> bytes:
    """The first lines of `path`, or of the first file below it; empty if they cannot be had.

    This is for recognising a layout. Whoever then reads the file reports what is wrong with it.
    """
    try:
        return next(text_blocks(next(files_in(path)), default, size))[1]
    except EventlabError, StopIteration:
        return b""
