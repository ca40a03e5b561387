"""Telling whoever watches how far the work has come. Nobody watches by default."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from eventlab.runtime.threads import checkpoint

#: Cheap steps between two checkpoints. Their temporary arrays stay within the processor's cache.
SPAN = 1 << 19


@dataclass(eq=False)
class Task:
    """A piece of work under way. Its owner may change any field at any time."""

    description: str
    total: float | None = None
    done: float = 0

    def advance(self, amount: float = 1) -> None:
        self.done += amount
        checkpoint()


_watched: ContextVar[list[Task] | None] = ContextVar("watched", default=None)


@contextmanager
def watching() -> Iterator[list[Task]]:
    """Give a list that holds, at any moment, the tasks under way inside this block."""
    tasks: list[Task] = []
    token = _watched.set(tasks)
    try:
        yield tasks
    finally:
        _watched.reset(token)


@contextmanager
def task(description: str, total: float | None = None) -> Iterator[Task]:
    """Announce a piece of work for as long as the block runs."""
    tasks = _watched.get()
    if tasks is None:
        tasks = []
    current = Task(description, total)
    tasks.append(current)
    try:
        yield current
    finally:
        tasks.remove(current)


def spans(count: int, description: str, size: int = SPAN) -> Iterator[tuple[int, int]]:
    """Cut `range(count)` into `(start, stop)` pieces, with progress and a checkpoint for each.

    >>> list(spans(5, "Counting", size=2))
    [(0, 2), (2, 4), (4, 5)]
    """
    with task(description, count) as current:
        for start in range(0, count, size):
            stop = min(start + size, count)
            yield start, stop
            current.advance(stop - start)
