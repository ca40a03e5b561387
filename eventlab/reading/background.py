"""Parsing on another thread: ahead of its use, or so that this one hears Ctrl-C."""

from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

from eventlab.runtime.threads import result_of, thread_count, using_threads


def ahead[Item](items: Iterator[Item]) -> Generator[Item]:
    """The same items, each made on another thread while the one before it is used."""
    if thread_count() == 1:
        yield from items
        return
    with using_threads(thread_count()) as cores:
        fetch = partial(copy_context().run, lambda: next(items, None))
    with ThreadPoolExecutor(1) as pool:
        try:
            coming = pool.submit(fetch)
            while (item := result_of(coming)) is not None:
                coming = pool.submit(fetch)
                yield item
        finally:
            cores.interrupted = True  # An item that nobody waits for stops at its next checkpoint.


def interruptibly[Item](call: Callable[[], Item]) -> Item:
    """`call()`, for a long call into a library that releases the GIL and never looks up."""
    pool = ThreadPoolExecutor(1)
    try:
        return result_of(pool.submit(copy_context().run, call))
    finally:
        pool.shutdown(wait=False)
