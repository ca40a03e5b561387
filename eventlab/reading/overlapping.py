"""Parsing the next batch while the last one is used."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import TypeVar

from eventlab.runtime.threads import result_of, thread_count

Item = TypeVar("Item")


def ahead(items: Iterator[Item]) -> Generator[Item]:
    """The same items, each made on another thread while the one before it is used."""
    if thread_count() == 1:
        yield from items
        return
    fetch = partial(copy_context().run, lambda: next(items, None))
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(fetch)
        while (item := result_of(coming)) is not None:
            coming = pool.submit(fetch)
            yield item
