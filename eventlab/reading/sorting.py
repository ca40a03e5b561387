"""The stable sort by time: polars in memory, and DuckDB on disk."""

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
import polars as pl

from eventlab.reading.entries import Entries
from eventlab.reading.files import first_line, scratch_folder
from eventlab.runtime import memory
from eventlab.runtime.progress import spans, task
from eventlab.runtime.threads import checkpoint, parallel_map, result_of, thread_count

#: Items that are worked on at once, to stay in the processor's cache.
_CACHED = 1 << 16


def sort(entries: Entries, keys: list[str]) -> bool:
    """Sort the entries by the columns `keys`, stably. Says whether any had to move."""
    if not keys or all(_in_order(entries, keys, part) for part in entries.parts("Checking order")):
        return False
    if 8 * len(entries) > memory.LARGEST_IN_MEMORY:
        _sort_on_disk(entries, keys)
        return True
    with task("Sorting"):
        names = list(entries.columns)
        if len(keys) == 1 and (order := _sort_packed(entries[keys[0]])) is not None:
            names.remove(keys[0])
        else:
            order = _order([entries[key] for key in keys])

        def rearrange(name: str) -> None:
            entries.columns[name] = _taken(entries[name], order)

        parallel_map(rearrange, names)
    return True


def _in_order(entries: Entries, keys: list[str], part: slice) -> bool:
    tied: Any = True
    for key in keys:
        values = entries[key][part.start : part.stop + 1]
        falls = values[1:] < values[:-1]
        if (falls if tied is True else falls & tied).any():
            return False
        if key != keys[-1]:
            tied = (values[1:] == values[:-1]) & tied
    return True


def _taken(values: np.ndarray, order: np.ndarray) -> np.ndarray:
    """`values[order]` in pieces, since numpy would first widen all the positions."""
    taken = np.empty_like(values)
    for start, stop in spans(len(order), "Sorting", _CACHED):
        values.take(order[start:stop], out=taken[start:stop], mode="clip")
    return taken


def _order(keys: list[np.ndarray]) -> np.ndarray:
    """Positions in stable order."""
    frame = pl.DataFrame({str(at): each for at, each in enumerate(keys)})
    return frame.select(pl.arg_sort_by(frame.columns, maintain_order=True)).to_series().to_numpy()


def _sort_packed(key: np.ndarray) -> np.ndarray | None:
    """Sort `key` in place and give its order, if each value fits in a word beside its position.

    That is several times as fast as sorting the positions.
    """
    if key.dtype != np.int64:
        return None
    least, bits, unit = int(key.min()), len(key).bit_length(), 1
    if (span := int(key.max()) - least) >= 1 << 63:
        return None
    while (span // unit).bit_length() + bits > 63:
        unit *= 1000  # Whole seconds may be stored in a finer unit.
    if unit > 1 and ((key - least) % unit).any():
        return None
    for start, stop in spans(len(key), "Sorting", _CACHED):
        key[start:stop] = (key[start:stop] - least) // unit << bits | np.arange(start, stop)
    packed = pl.Series(key).sort().to_numpy()
    order = np.empty(len(key), np.uint32)
    for start, stop in spans(len(key), "Sorting", _CACHED):
        key[start:stop] = (packed[start:stop] >> bits) * unit + least
        order[start:stop] = packed[start:stop] & (1 << bits) - 1
    return order


def _sort_on_disk(entries: Entries, keys: list[str]) -> None:
    """A sort has taken in every row before it gives one out, so the arrays are overwritten."""
    # Arrow's own allocator reserves a gigabyte, which counts against a limit on memory.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    import duckdb
    import pyarrow as pa

    names, length, stopping = list(entries.columns), len(entries), threading.Event()
    fields = [(name, pa.from_numpy_dtype(entries[name].dtype)) for name in names]
    schema = pa.schema([*fields, ("position", pa.int64())])

    def unsorted() -> Iterator[Any]:
        for start in range(0, length, 1 << 20):
            stop = min(start + (1 << 20), length)
            columns = [entries[name][start:stop].copy() for name in names]
            yield pa.record_batch([*columns, np.arange(start, stop)], schema)
            progress.done = stop / 2

    def run(database: Any) -> None:
        database.execute("SET enable_progress_bar = false")  # It would write to standard output.
        database.register("entries", pa.RecordBatchReader.from_batches(schema, unsorted()))
        columns, order = (", ".join(f'"{name}"' for name in each) for each in (names, keys))
        query = database.sql(f"SELECT {columns} FROM entries ORDER BY {order}, position")
        done = 0
        for batch in query.to_arrow_reader(1 << 20):
            for name in names:
                entries[name][done : done + len(batch)] = batch[name].to_numpy()
            if stopping.is_set():
                return
            done += len(batch)
            progress.done = (length + done) / 2
        if done != length:
            raise OSError("the sort ended early")

    with scratch_folder() as folder, task("Sorting on disk", length) as progress:
        # DuckDB takes about twice its limit, and measuring must still fit afterwards.
        settings: dict[str, Any] = {
            "temp_directory": str(folder),
            "memory_limit": f"{min(1 << 32, max(1 << 28, memory.available_bytes() // 8))}B",
            "threads": min(4, thread_count()),
            "autoinstall_known_extensions": False,
        }
        # The query runs on another thread, so that this one hears Ctrl-C.
        with duckdb.connect(config=settings) as database, ThreadPoolExecutor(1) as pool:
            sorting = pool.submit(run, database)
            try:
                while wait([sorting], 0.1).not_done:  # Only this thread can hear a checkpoint.
                    checkpoint()
                result_of(sorting)
            except (duckdb.IOException, duckdb.OutOfMemoryException, OSError) as error:
                raise memory.scratch_error(OSError(first_line(error))) from error
            finally:
                stopping.set()
                while wait([sorting], 0.05).not_done:  # An interrupt between two steps is lost.
                    database.interrupt()
