"""Work on another thread: ahead of its use, or so that this one hears Ctrl-C."""

from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import copy_context
from functools import partial

from eventlab.runtime.threads import result_of, thread_count, using_threads

_MOST_WORKERS = 4


@contextmanager
def meanwhile(prepare: Callable[[], object]) -> Iterator[None]:
    """Load, while the block runs, what is needed after it. A failure shows when that is used."""
    with ThreadPoolExecutor(1) as pool:
        if thread_count() > 1:
            pool.submit(prepare)
        yield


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


def side_by_side[Item, Value](
    function: Callable[[Item], Value], items: Iterator[Item]
) -> Generator[tuple[Item, Value]]:
    """Each item with `function(item)`, in order, with the next few under way on other threads.

    >>> list(side_by_side(abs, iter([-1, 2])))
    [(-1, 1), (2, 2)]
    """
    workers, failure = min(thread_count(), _MOST_WORKERS), None
    running: deque[tuple[Item, Future[Value]]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        while True:
            # Items made for nothing, as under --head, must not fail what comes before them.
            try:
                while not failure and len(running) < 2 * workers - 1:
                    item = next(items)
                    running.append((item, pool.submit(function, item)))
            except Exception as error:
                failure = error
            if not running:
                break
            item, future = running.popleft()
            yield item, result_of(future)
    if failure and not isinstance(failure, StopIteration):
        raise failure


def interruptibly[Item](call: Callable[[], Item]) -> Item:
    """`call()`, for a long call into a library that releases the GIL and never looks up."""
    pool = ThreadPoolExecutor(1)
    try:
        return result_of(pool.submit(copy_context().run, call))
    finally:
        pool.shutdown(wait=False)
