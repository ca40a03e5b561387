"""Turning what a model yields into a checked log, whole or in pieces."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import Any

import numpy as np

from eventlab.errors import EventlabError
from eventlab.events import Stretch
from eventlab.events.numbering import Numbering
from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import spans, task

#: Single events are turned into arrays this many at a time.
_BATCH = 1 << 10

_LARGEST_NODE = 2**31 - 1
_SHAPE = "it must yield (source, target) or (time, source, target), as numbers or equal arrays"
_MIXED = "it gave some events a time, and others none"


class _Breach(Exception):
    """A model has not kept its side of the contract."""


def collect(
    start: Callable[[], Iterable[Any]], name: str, most: int | None, room: int, piece: float
) -> Iterator[Stretch]:
    """The first `most` events that `start()` yields, cut whenever there are `piece` or more.

    Nodes keep their numbers from one piece to the next. `room` saves growing the arrays.
    """
    numbering, count, done = Numbering(), 0, 0
    columns: list[np.ndarray] = []
    last: list[np.ndarray] = []

    def cut() -> Stretch:
        *time, source, target = (column[:count] for column in columns)
        numbering.apply(source, target)
        return Stretch(source, target, numbering.nodes, time[0] if time else None)

    try:
        with task(f"Generating {name}", most) as progress:
            for batch in _batches(start, most):
                _check(batch, last, done)
                if count >= piece:
                    yield cut()
                    columns, count = [column[:0] for column in columns], 0
                stop = count + len(batch[0])
                columns = _with_room(columns, batch, count, max(stop, room))
                for column, part in zip(columns, batch, strict=True):
                    column[count:stop] = part
                progress.advance(stop - count)
                last = [column[stop - 1] for column in columns]
                count, done = stop, done + stop - count
        if not done:
            raise _Breach("it yielded no events")
    except _Breach as breach:
        raise EventlabError(f"The generator {name!r} is broken: {breach}.") from breach.__cause__
    yield cut()


def _batches(start: Callable[[], Iterable[Any]], most: int | None) -> Iterator[list[np.ndarray]]:
    """The events as columns. The model is never asked for one more than is wanted."""
    left = most or 2**63
    singles: list[Sequence[Any]] = []
    try:
        for item in start():
            # A matrix is refused: a small one could hold its events as rows or as columns.
            if not (isinstance(item, tuple | list) or np.ndim(item) == 1) or len(item) not in (
                2,
                3,
            ):
                raise _Breach(_SHAPE)
            if isinstance(item[-1], int | np.integer) or np.ndim(item[-1]) == 0:
                singles.append(tuple(item))
                left -= 1
                if len(singles) == _BATCH:
                    yield _drain(singles)
            elif length := min(left, len(item[-1])):
                if singles:
                    yield _drain(singles)
                if any(np.shape(each) != (len(item[-1]),) for each in item):
                    raise _Breach(_SHAPE)
                yield [np.asarray(each)[:length] for each in item]
                left -= length
            if not left:
                break
    except EventlabError, _Breach, MemoryError, CancelledError:
        raise
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise _Breach(f"{type(error).__name__}: {error} ({place})") from error
    if singles:
        yield _drain(singles)


def _drain(singles: list[Sequence[Any]]) -> list[np.ndarray]:
    if len(set(map(len, singles))) > 1:
        raise _Breach(_MIXED)
    columns = [np.array(column) for column in zip(*singles, strict=True)]
    singles.clear()
    return columns


def _check(batch: list[np.ndarray], last: list[np.ndarray], count: int) -> None:
    """`last` is the event before the batch, and `count` of them came before it."""
    *times, source, target = batch
    if last and len(batch) != len(last):
        raise _Breach(_MIXED)
    for end in (source, target):
        if end.dtype.kind not in "iu" or end.min() < 0 or end.max() > _LARGEST_NODE:
            raise _Breach(f"its nodes must be whole numbers from 0 to {_LARGEST_NODE:,}")
    if (loops := source == target).any():
        first = loops.argmax()
        raise _Breach(f"event {count + first + 1:,} is a self-loop of node {source[first]}")
    for time in times:
        if time.dtype.kind not in "iuf" or not np.isfinite(time).all():
            raise _Breach("its times must be finite numbers")
        if (time[1:] < time[:-1]).any() or (last and time[0] < last[0]):
            raise _Breach("its times go backwards")


def _with_room(
    columns: list[np.ndarray], batch: list[np.ndarray], count: int, length: int
) -> list[np.ndarray]:
    """`columns`, whose first `count` items are in use, or longer copies of them."""
    # A clock may start at the integer 0 and go on in fractions.
    fractions = any(each.dtype.kind == "f" for each in columns[:1] + batch[:1])
    kinds = [np.float64 if fractions else np.int64, np.int32, np.int32][-len(batch) :]
    if columns and length <= len(columns[0]) and columns[0].dtype == kinds[0]:
        return columns
    longer = [event_array(max(length, 2 * count), kind) for kind in kinds]
    for start, stop in spans(count, "Making room"):
        for new, old in zip(longer, columns, strict=True):
            new[start:stop] = old[start:stop]
    return longer
