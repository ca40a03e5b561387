"""Turning what a model yields into a checked log, whole or in pieces."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from eventlab.errors import EventlabError
from eventlab.events import Stretch
from eventlab.events.numbering import Numbering
from eventlab.generating.batches import LARGEST_NODE, MIXED, Batch, Breach, batches, node_table
from eventlab.generating.items import Node
from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import spans, task

_KINDS: dict[str, Any] = {
    "source": np.int32,
    "target": np.int32,
    "group": np.int64,
    "time": np.int64,
}


def collect(
    start: Callable[[], Iterable[Any]], name: str, most: int | None, room: int, piece: float
) -> Iterator[Stretch]:
    """The first `most` events that `start()` yields, cut whenever there are `piece` or more.

    Nodes keep their numbers from one piece to the next, and only the last piece has the node
    table. `room` saves growing the arrays.
    """
    numbering, count, done = Numbering(), 0, 0
    columns: Batch = {}
    last: dict[str, Any] = {}
    described: list[Node] = []

    def cut(*, final: bool) -> Stretch:
        part: dict[str, Any] = {name: column[:count] for name, column in columns.items()}
        numbering.apply(part["source"], part["target"])
        if final and described:
            part["node_table"] = node_table(described, numbering.code_of[: numbering.nodes])
        return Stretch(nodes=numbering.nodes, **part)

    try:
        with task(f"Generating {name}", most) as progress:
            for batch in batches(start, most, described):
                _check(batch, last, done)
                if count >= piece:
                    yield cut(final=False)
                    columns, count = {name: column[:0] for name, column in columns.items()}, 0
                stop = count + len(batch["source"])
                columns = _with_room(columns, batch, count, max(stop, room))
                for field, column in columns.items():
                    column[count:stop] = batch[field]
                progress.advance(stop - count)
                last = {field: column[stop - 1] for field, column in columns.items()}
                count, done = stop, done + stop - count
        if not done:
            raise Breach("it yielded no events")
        whole = cut(final=True)
    except Breach as breach:
        raise EventlabError(f"The generator {name!r} is broken: {breach}.") from breach.__cause__
    yield whole


def _check(batch: Batch, last: dict[str, Any], count: int) -> None:
    """`last` is the event before the batch, and `count` of them came before it."""
    source, target, time = batch["source"], batch["target"], batch.get("time")
    if last and ("group" in batch) != ("group" in last):
        raise Breach("it yielded both groups and lone events. Make each lone event a Group too")
    if last and batch.keys() != last.keys():
        raise Breach(MIXED)
    for end in (source, target):
        if end.dtype.kind not in "iu" or end.min() < 0 or end.max() > LARGEST_NODE:
            raise Breach(f"its nodes must be whole numbers from 0 to {LARGEST_NODE:,}")
    if (loops := source == target).any():
        first = loops.argmax()
        raise Breach(f"event {count + first + 1:,} is a self-loop of node {source[first]}")
    if time is not None:
        if time.dtype.kind not in "iuf" or not np.isfinite(time).all():
            raise Breach("its times must be finite numbers")
        if (time[1:] < time[:-1]).any() or (last and time[0] < last["time"]):
            raise Breach("its times go backwards")


def _with_room(columns: Batch, batch: Batch, count: int, length: int) -> Batch:
    """`columns`, whose first `count` items are in use, or longer copies of them."""
    kinds = {name: _KINDS[name] for name in batch}
    # A clock may start at the integer 0 and go on in fractions.
    if any(each["time"].dtype.kind == "f" for each in (columns, batch) if "time" in each):
        kinds["time"] = np.float64
    if columns and all(length <= len(c) and c.dtype == kinds[n] for n, c in columns.items()):
        return columns
    longer = {name: event_array(max(length, 2 * count), kind) for name, kind in kinds.items()}
    for start, stop in spans(count, "Making room"):
        for name, old in columns.items():
            longer[name][start:stop] = old[start:stop]
    return longer
