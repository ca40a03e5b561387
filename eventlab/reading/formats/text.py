"""From a file to its text: unpacked, decoded, and in blocks of whole lines."""

import io
import os
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import IO, Any

from eventlab.errors import EventlabError
from eventlab.reading.formats.paths import files_in, is_data, naming
from eventlab.runtime.progress import Task, task

#: Characters that are parsed at once.
BLOCK = 1 << 22
#: A longer row is refused.
LONGEST_ROW = 1 << 26
ZIP = b"PK\x03\x04"
#: The --encoding of the log that is being read, so that no reader has to pass it on.
ENCODING: ContextVar[str | None] = ContextVar("encoding", default=None)


class _Unpacked(io.RawIOBase):
    """The bytes inside a file, with progress, and with errors that name it."""

    def __init__(self, path: Path, file: io.BufferedReader, progress: Task) -> None:
        from xopen import xopen

        self._path, self._file, self._progress = path, file, progress
        if not file.peek().startswith(ZIP):
            self._stream: Any = xopen(file, "rb", threads=0)
            return
        archive = zipfile.ZipFile(file)
        held = [each for each in archive.infolist() if not each.is_dir() and is_data(each.filename)]
        if len(held) != 1 or held[0].flag_bits & 1:
            raise EventlabError(
                f"{path.name} is not a zip of one unlocked file. Unpack it, and give the folder."
            )
        self._stream = archive.open(held[0])

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._progress.advance(self._file.tell() - self._progress.done)
        with naming(self._path):
            return self._stream.readinto(buffer)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A file's unpacked bytes, as a stream for a `with` block."""
    # Opened by its number, a file has no name, so its content tells how it is packed.
    # Browsers unpack a .gz and keep the name.
    with naming(path):
        number = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    with (
        os.fdopen(number, "rb") as file,
        task(f"Reading {path.name}", os.fstat(number).st_size) as done,
    ):
        with naming(path):
            unpacked = _Unpacked(path, file, done)
        yield io.BufferedReader(unpacked)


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
    """`block.count(byte)`, several times as fast on a long block."""
    if len(block) < 1 << 15:
        return block.count(byte)
    import numpy as np

    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == byte))


def first_text(path: Path, size: int = 1 << 12, default: str = "utf-8") -> bytes:
    """The first lines of `path`, or of the first file below it; empty if they cannot be had.

    This is for recognising a layout. Whoever then reads the file reports what is wrong with it.
    """
    try:
        return next(text_blocks(next(files_in(path)), default, size))[1]
    except EventlabError, StopIteration:
        return b""
