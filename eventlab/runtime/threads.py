"""Sharing the cores. Kernels release the GIL, so threads are enough.

A job runs only while it holds one of `thread_count()` turns, and hands its turn back while it
waits. So jobs may nest, and no core idles behind one that waits for a shared result.
"""

import os
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import pairwise
from typing import Any, TypeVar

from eventlab.errors import EventlabError

Item = TypeVar("Item")
Value = TypeVar("Value")


class _Cores:
    def __init__(self, count: int) -> None:
        self.count = count
        self.turns = threading.Semaphore(count)
        self.interrupted = False


_cores: ContextVar[_Cores | None] = ContextVar("cores", default=None)
_held_turn: ContextVar[threading.Semaphore | None] = ContextVar("held_turn", default=None)


def thread_count() -> int:
    """How many threads may work at once: the caller's limit, or the cores that we may use."""
    if cores := _cores.get():
        return cores.count
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def using_threads(count: int | None) -> Iterator[_Cores]:
    """Limit the work inside to `count` threads. None keeps the present limit."""
    if count is not None and count < 1:
        raise EventlabError(f"--threads must be at least 1; got {count}.")
    cores = _cores.get()
    if cores is None or count is not None:
        cores = _Cores(count or thread_count())
    token = _cores.set(cores)
    try:
        yield cores
    finally:
        _cores.reset(token)


def checkpoint() -> None:
    """Stop here if the user has pressed Ctrl-C, which only the main thread hears."""
    if (cores := _cores.get()) and cores.interrupted:
        raise CancelledError


@contextmanager
def _waiting() -> Iterator[None]:
    turns = _held_turn.get()
    if turns:
        turns.release()
    try:
        yield
    finally:
        if turns:
            turns.acquire()


def cut_into_blocks(starts: Any, size: int) -> list[tuple[int, int]]:
    """Ranges of rows that hold about `size` items each, where row i's begin at `starts[i]`.

    >>> cut_into_blocks([0, 1, 2, 9, 10, 11], 2)
    [(0, 2), (2, 3), (3, 4), (4, 5)]
    """
    cuts = {bisect_left(starts, item) for item in range(0, starts[-1], size)}
    return list(pairwise(sorted({0, *cuts, len(starts) - 1})))


def result_of[Value](future: Future[Value]) -> Value:
    """Wait in short spells: once polars is imported, Ctrl-C no longer wakes an untimed wait."""
    while not future.done():
        wait([future], timeout=0.1)
    return future.result()


def parallel_map[Item, Value](
    function: Callable[[Item], Value], items: Iterable[Item]
) -> list[Value]:
    """`[function(item) for item in items]`, on as many threads as are allowed."""
    items = list(items)
    if thread_count() == 1 or len(items) <= 1:
        return [function(item) for item in items]

    def job(cores: _Cores, item: Item) -> Value:
        with cores.turns:
            checkpoint()
            _held_turn.set(cores.turns)
            return function(item)

    with using_threads(None) as cores, _waiting():
        # Spare threads take the turns of those that wait.
        pool = ThreadPoolExecutor(min(len(items), 2 * cores.count + 2))
        try:
            futures = [pool.submit(copy_context().run, job, cores, item) for item in items]
            return [result_of(future) for future in futures]
        except KeyboardInterrupt:
            cores.interrupted = True
            raise
        finally:
            pool.shutdown(wait=False, cancel_futures=True)


class shared_property[Value]:
    """A `cached_property` that is computed once, however many threads ask for it."""

    def __init__(self, compute: Callable[[Any], Value]) -> None:
        self._compute = compute
        self.__doc__ = compute.__doc__

    def __get__(self, owner: Any, _: type | None = None) -> Value:
        if owner is None:
            return self  # type: ignore[return-value]
        name, known = self._compute.__name__, vars(owner)
        lock = known.setdefault(f"_{name}_lock", threading.Lock())
        while name not in known:
            if lock.acquire(blocking=False):
                try:
                    if name not in known:
                        known[name] = self._compute(owner)
                finally:
                    lock.release()
            else:
                with _waiting(), lock:
                    pass
        known.pop(f"_{name}_lock", None)  # Locks cannot be copied or sent to a worker.
        return known[name]
