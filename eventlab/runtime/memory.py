"""Knowing what fits in memory, and keeping on disk what does not."""

import mmap
import os
import tempfile
from pathlib import Path
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from eventlab.errors import EventlabError

#: An array with an item for each event stays in memory up to this size.
LARGEST_IN_MEMORY = 1 << 28

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_bytes(reserved: int = 0) -> int:
    """What this process can still use, within the machine's, a container's and its own limits.

    That includes `reserved` bytes that it has allocated and not touched. Only its own limits count
    those as taken.
    """
    import psutil

    process = psutil.Process()
    used = process.memory_info()
    room = [psutil.virtual_memory().available]
    if hasattr(process, "rlimit") and hasattr(used, "data"):
        for resource, taken in ((psutil.RLIMIT_DATA, used.data), (psutil.RLIMIT_AS, used.vms)):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                room.append(limit - taken + reserved)
    for path in map(Path, _CONTAINER_LIMITS):
        if path.exists() and (text := path.read_text().strip()).isdigit():
            room.append(int(text) - used.rss)
    return max(0, min(room))


def format_bytes(size: float) -> str:
    """
    >>> format_bytes(2.5e9), format_bytes(3e7)
    ('2.5 GB', '30 MB')
    """
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.0f} MB"


def require_memory(size: float, work: str, way_out: str, reserved: int = 0) -> None:
    """Refuse `work` at once if its `size` in bytes cannot fit, `reserved` ones included."""
    if size > 1e7 and size > (room := available_bytes(reserved)):
        raise EventlabError(
            f"{work} needs about {format_bytes(size)} of memory, "
            f"and {format_bytes(room)} is free. {way_out}"
        )


def extended(array: np.ndarray, length: int) -> np.ndarray:
    """A copy that zeros fill to `length`. Unlike np.pad's, they cost no memory until used."""
    longer = np.zeros(length, array.dtype)
    longer[: len(array)] = array
    return longer


def aligned_rows(rows: int, columns: int, dtype: DTypeLike) -> np.ndarray:
    """Zeros that begin at a cache line, so that no row of 16, 32 or 64 bytes lies across two.

    >>> aligned_rows(5, 8, np.int64).ctypes.data % 64
    0
    """
    size = rows * columns * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(rows, columns)


def event_array(length: int, dtype: DTypeLike) -> np.ndarray:
    """Zeros, one for each event: in memory, or mapped from a scratch file if they are many.

    The file has no name, so nobody else can open it and no exit can leave it behind.
    """
    size = length * np.dtype(dtype).itemsize
    if size <= LARGEST_IN_MEMORY:
        return np.zeros(length, dtype)
    try:
        with tempfile.TemporaryFile() as scratch:
            # Claim the blocks now: a mapped page that finds the disk full kills the process.
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(scratch.fileno(), 0, size)
            else:
                scratch.truncate(size)
            return np.frombuffer(mmap.mmap(scratch.fileno(), size), dtype)
    except OSError as error:
        raise scratch_error(error) from error


class Growing:
    """An `event_array` whose length is not known until it is filled."""

    def __init__(self, dtype: np.dtype) -> None:
        self._held, self._length = np.empty(0, dtype), 0
        self._file: IO[bytes] | None = None

    def extend(self, values: np.ndarray) -> None:
        held, start, stop = self._held, self._length, self._length + len(values)
        most = LARGEST_IN_MEMORY // held.itemsize
        if self._file is None and stop <= most:
            if stop > len(held):
                # numpy asks for huge pages, which are far cheaper to fill than a bytearray's.
                self._held = np.empty(min(4 * stop, stop + most // 4, most), held.dtype)
                self._held[:start] = held[:start]
            self._held[start:stop], self._length = values, stop
            return
        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115
            self._file.writelines(
                [held[:start].data, np.ascontiguousarray(values, held.dtype).data]
            )
            self._file.flush()
        except OSError as error:
            raise scratch_error(error) from error
        self._held, self._length = np.empty(0, held.dtype), 0

    def finish(self) -> np.ndarray:
        if self._file is None:
            self._held.resize(self._length, refcheck=False)
            return self._held
        try:
            with self._file:
                return np.frombuffer(mmap.mmap(self._file.fileno(), 0), self._held.dtype)
        except OSError as error:
            raise scratch_error(error) from error


def scratch_error(error: OSError) -> EventlabError:
    """What to tell a user whose scratch folder cannot take our files."""
    return EventlabError(
        f"Cannot write scratch files in {tempfile.gettempdir()}: {error.strerror or error}. "
        "Set TMPDIR to a folder with more room."
    )
