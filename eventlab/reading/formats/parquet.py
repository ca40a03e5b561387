"""Parquet, a batch at a time."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import polars as pl

from eventlab.reading.formats import memory
from eventlab.reading.formats.paths import naming
from eventlab.reading.table import Batch, Table, distinct_names
from eventlab.runtime.progress import task


def open_parquet(path: Path) -> Any:
    # Arrow's own allocator reserves a gigabyte, which counts against a limit on memory.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    import pyarrow.parquet as pq

    with naming(path):
        return pq.ParquetFile(
            path,
            # Or Arrow keeps all that it has read, and a long file fills the memory.
            pre_buffer=False,
            buffer_size=1 << 20,
            coerce_int96_timestamp_unit="us",  # In nanoseconds, Spark's wrap around before 1677.
            thrift_string_size_limit=2**31 - 1,  # A node table is long metadata.
        )


def parquet_table(path: Path) -> Table:
    with open_parquet(path) as file:
        schema, length = file.schema_arrow, file.metadata.num_rows
    stored = dict(zip(distinct_names(schema.names), schema.names, strict=True))

    def batches(
        needed: Collection[str], integers: Collection[str], size: int | None = None
    ) -> Iterator[Batch]:
        with open_parquet(path) as file, naming(path), task(f"Reading {path.name}", length) as done:
            wanted = list(dict.fromkeys(stored[name] for name in needed))
            for batch in file.iter_batches(size or memory.BATCH_ROWS, columns=wanted):
                frame = memory.from_arrow(batch)
                yield Batch(frame, memory.rows_from(path.name, int(done.done) + 1))
                done.advance(len(frame))

    def first_rows() -> pl.DataFrame:
        first = next(batches(stored, (), memory.SAMPLE_ROWS), None)
        return first.frame if first else pl.DataFrame()

    zones = memory.zones_of(list(stored), schema.types)
    return Table(path.name, list(stored), first_rows, batches, zones=zones)
