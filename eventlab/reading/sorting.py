"""The stable sort by time: numpy or polars in memory, and DuckDB on disk."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

import numpy as np
import polars as pl

from eventlab.reading.entries import Entries
from eventlab.reading.files import scratch_folder
from eventlab.runtime import memory
from eventlab.runtime.progress import task
from eventlab.runtime.threads import checkpoint, parallel_map, thread_count


def sort(entries: Entries, keys: list[str]) -> bool:
    """Sort the entries by the columns `keys`, stably. Says whether any had to move."""
    if not keys or all(_in_order(entries, keys, part) for part in entries.parts("Checking order")):
        return False
    if 8 * len(entries) > memory.LARGEST_IN_MEMORY:
        _sort_on_disk(entries, keys)
        return True
    with task("Sorting"):
        order = _order([entries[key] for key in keys])

        def rearrange(name: str) -> None:
            entries.columns[name] = entries[name].take(order)

        parallel_map(rearrange, list(entries.columns))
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


def _order(keys: list[np.ndarray]) -> np.ndarray:
    """Positions in stable order. A key packed with its position sorts ten times as fast."""
    key, bits = keys[0], len(keys[0]).bit_length()
    if len(keys) == 1 and key.dtype.kind == "i":
        least = int(key.min())
        span = int(key.max()) - least
        if span < 1 << 63:
            packed = np.subtract(key, least, dtype=np.int64)
            while span.bit_length() + bits > 63 and not (packed % 1000).any():
                packed //= 1000  # Whole seconds, stored in a finer unit.
                span //= 1000
            if span.bit_length() + bits <= 63:
                packed <<= bits
                packed |= np.arange(len(key))
                packed.sort()
                packed &= (1 << bits) - 1
                return packed
    frame = pl.DataFrame({str(at): each for at, each in enumerate(keys)})
    return frame.select(pl.arg_sort_by(frame.columns, maintain_order=True)).to_series().to_numpy()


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
                # polars' handler of Ctrl-C restarts a wait that has no timeout.
                while wait([sorting], 0.1).not_done:
                    checkpoint()
                sorting.result()
            except (duckdb.IOException, duckdb.OutOfMemoryException, OSError) as error:
                raise memory.scratch_error(OSError(str(error).partition("\n")[0])) from error
            finally:
                stopping.set()
                while wait([sorting], 0.05).not_done:  # An interrupt between two steps is lost.
                    database.interrupt()
