"""Parsing on another thread: ahead of its use, or so that this one hears Ctrl-C."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import partial

from eventlab.runtime.threads import result_of, thread_count, using_threads


def ahead[Item](items: Iterator[Item]) -> Generator[Item]:
    """The same items, made in order on another thread while earlier ones are used."""
    if thread_count() == 1:
        yield from items
        return
    with using_threads(thread_count()) as cores:
        fetch = partial(copy_context().run, lambda: next(items, None))
    pool = ThreadPoolExecutor(1)
    try:
        # With two asked for, the thread goes on to the next without waiting to be woken.
        coming = deque(pool.submit(fetch) for _ in range(2))
        while (item := result_of(coming.popleft())) is not None:
            coming.append(pool.submit(fetch))
            yield item
    finally:
        cores.interrupted = True  # An item that nobody waits for stops at its next checkpoint.
        pool.shutdown(cancel_futures=True)


def interruptibly[Item](call: Callable[[], Item]) -> Item:
    """`call()`, for a long call into a library that releases the GIL and never looks up."""
    pool = ThreadPoolExecutor(1)
    try:
        return result_of(pool.submit(copy_context().run, call))
    finally:
        pool.shutdown(wait=False)
