"""Turning what a model yields into columns."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eventlab.errors import EventlabError
from eventlab.generating.items import Group, Node

if TYPE_CHECKING:
    import polars as pl

#: Events by the names of a log's fields.
type Batch = dict[str, np.ndarray]

#: Single events, and the events of groups, are turned into arrays this many at a time.
_SINGLES, _GROUPED = 1 << 10, 1 << 14

LARGEST_NODE = 2**31 - 1
MIXED = "it gave some events a time, and others none"
_SHAPE = "it must yield (source, target) or (time, source, target), as numbers or equal arrays"
_FIELDS = ("time", "source", "target")


class Breach(Exception):
    """A model has not kept its side of the contract."""


def batches(
    start: Callable[[], Iterable[Any]], most: int | None, described: list[Node]
) -> Iterator[Batch]:
    """The events as columns. The model is never asked for one more than is wanted.

    What it says of nodes is added to `described`.
    """
    left, groups = most or 2**63, _Groups()
    singles: list[Sequence[Any]] = []
    try:
        for item in start():
            if type(item) is Node:
                described.append(item)
            elif type(item) is Group:
                left -= groups.add(item, left)
                if groups.events >= _GROUPED:
                    yield groups.drain()
            # A matrix is refused: a small one could hold its events as rows or as columns.
            elif not (isinstance(item, tuple | list) or np.ndim(item) == 1) or len(item) not in (
                2,
                3,
            ):
                raise Breach(_SHAPE)
            elif isinstance(item[-1], int | np.integer) or np.ndim(item[-1]) == 0:
                singles.append(tuple(item))
                left -= 1
                if len(singles) == _SINGLES:
                    yield _drain(singles)
            elif length := min(left, len(item[-1])):
                if singles:
                    yield _drain(singles)
                if any(np.shape(each) != (len(item[-1]),) for each in item):
                    raise Breach(_SHAPE)
                yield _named([np.asarray(each)[:length] for each in item])
                left -= length
            if not left:
                break
        if singles:
            yield _drain(singles)
        if groups.events:
            yield groups.drain()
    except EventlabError, Breach, MemoryError, CancelledError:
        raise
    except (Exception, SystemExit) as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        place = f"{Path(frame.filename).name}, line {frame.lineno}"
        raise Breach(f"{type(error).__name__}: {error} ({place})") from error


def _named(columns: list[np.ndarray]) -> Batch:
    return dict(zip(_FIELDS[-len(columns) :], columns, strict=True))


def _drain(singles: list[Sequence[Any]]) -> Batch:
    if len(set(map(len, singles))) > 1:
        raise Breach(MIXED)
    columns = [np.array(column) for column in zip(*singles, strict=True)]
    singles.clear()
    return _named(columns)


class _Groups:
    """Groups that wait to become events. A sender is kept as its group's first member."""

    def __init__(self) -> None:
        self.events = self._numbered = 0
        self._members: list[int] = []
        self._shapes: list[tuple[int, int]] = []
        self._times: list[float | None] = []

    def add(self, group: Group, most: int) -> int:
        """How many events it gives, which is `most` at most."""
        members = [*group.members] if group.sender is None else [group.sender, *group.members]
        size = len(members)
        if len(set(members)) < size:
            raise Breach("a group has one node twice")
        if events := min((size - 1) * (size if group.sender is None else 1), most):
            self._members += members
            self._shapes.append((size, events))
            self._times.append(group.time)
            self.events += events
        return events

    def drain(self) -> Batch:
        # Pairs come as in two nested loops, so a sender's events are the first of them.
        sizes, counts = np.array(self._shapes).T
        group = np.repeat(np.arange(len(sizes)), counts)
        pair = np.arange(self.events) - (np.cumsum(counts) - counts)[group]
        one, other = np.divmod(pair, (sizes - 1)[group])
        members, first = np.array(self._members), (np.cumsum(sizes) - sizes)[group]
        batch = {
            "source": members[first + one],
            "target": members[first + other + (other >= one)],
            "group": self._numbered + group,
        }
        if (untimed := self._times.count(None)) < len(sizes):
            if untimed:
                raise Breach(MIXED)
            batch["time"] = np.array(self._times)[group]
        self._members, self._shapes, self._times = [], [], []
        self.events, self._numbered = 0, self._numbered + len(sizes)
        return batch


def node_table(described: list[Node], codes: np.ndarray) -> pl.DataFrame:
    """The attributes of the nodes that have events. `codes` are the model's numbers for those."""
    import polars as pl

    values: dict[str, dict[int, Any]] = {}
    for each in described:
        nodes = each.node if isinstance(each.node, list) else [each.node]
        if not all(type(node) is int for node in nodes):
            raise Breach("a Node takes a node's number, or an array of them")
        for name, given in each.attributes.items():
            if isinstance(given, list) and len(given) != len(nodes):
                raise Breach(f"a Node has {len(nodes):,} nodes, but {len(given):,} of {name}")
            column = given if isinstance(given, list) else [given] * len(nodes)
            values.setdefault(name, {}).update(zip(nodes, column, strict=True))
    if "id" in values:
        raise Breach("an attribute cannot be called id")
    table, order = {"id": pl.int_range(len(codes), eager=True).cast(pl.String)}, codes.tolist()
    for name, of_node in values.items():
        kinds = set(map(type, of_node.values())) - {type(None)}
        if not (kinds <= {int, float} or kinds in ({str}, {bool})):
            raise Breach(f"the attribute {name} must be all text, all numbers or all booleans")
        table[name] = pl.Series(list(map(of_node.get, order)), strict=False)
    return pl.DataFrame(table)
