"""The event log: who contacted whom, in order."""

import hashlib
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from eventlab.errors import EventlabError
from eventlab.events.stretch import PER_EVENT, Origin, Stretch
from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import SPAN, spans

if TYPE_CHECKING:
    import igraph
    import pandas as pd
    import polars as pl


@dataclass(frozen=True, eq=False, repr=False)
class EventLog(Stretch):
    """Events in time order, without self-loops. `eventlab.read` and `generate` make these.

    Arrays are contiguous and have an item for each event; long ones are mapped from disk. Making
    a log that breaks any of the rules below raises `EventlabError`.

    Attributes:
        source, target: int32 node numbers, from 0 by first appearance, source before target.
        nodes: How many nodes there are.
        time: Sorted int64, float64 or datetime64 (UTC); None where order is the only time.
        labels: Each node's id, as text or as integers; None where its number is its id.
        directed: Whether only the source acts.
        group: int64 that never decreases, shared by the events of one paper, email or meeting.
        type: int32 positions in `type_names`, for logs with link types.
        origin: How the log came to be.
        clock: What the times mean. By default, what their type and size say.
        bipartite: Whether sources and targets are two kinds of node, such as users and items.
        node_table: What is known of nodes, under a first column "id" of text. It may lack some
            nodes, and list others that have no event.

    >>> log = EventLog.from_codes([7, 2, 7], [5, 7, 5], time=[10, 20, 20])
    >>> log, log.source.tolist(), log.ids.to_list(), log.clock.kind
    (<EventLog: 3 directed events among 3 nodes>, [0, 2, 0], ['7', '5', '2'], 'numbers')
    """

    def __post_init__(self) -> None:
        from eventlab.events import invariants  # Late, since numba is slow to import.

        for name, values in self._per_event().items():
            object.__setattr__(self, name, invariants.stored(name, values))
        super().__post_init__()
        invariants.check(self)

    @classmethod
    def from_codes(
        cls, source: Any, target: Any, labels: pl.Series | None = None, **fields: Any
    ) -> Self:
        """A log from ordered events whose nodes have any non-negative integer codes.

        `labels[code]` is a node's id; without `labels`, the code is.
        """
        import polars as pl

        from eventlab.events.numbering import number_by_appearance

        source, target, codes = number_by_appearance(source, target)
        if labels is not None and codes.max(initial=-1) >= len(labels):
            raise EventlabError(f"Code {codes.max():,} has no label: there are {len(labels):,}.")
        labels = pl.Series(codes) if labels is None else pl.Series(labels).gather(codes)
        return cls(source, target, len(codes), labels=labels, **fields)

    def __repr__(self) -> str:
        kind = "directed" if self.directed else "undirected"
        return f"<EventLog: {len(self):,} {kind} events among {self.nodes:,} nodes>"

    @property
    def name(self) -> str:
        """What to call this log in a table or a legend."""
        return str(self.origin.record.get("source", "log"))

    @property
    def ids(self) -> pl.Series:
        """Each node's id as text, in the order of the node numbers."""
        import polars as pl

        labels = pl.int_range(self.nodes, eager=True) if self.labels is None else self.labels
        return labels.cast(pl.String).alias("id")

    @cached_property
    def attributes(self) -> pl.DataFrame | None:
        """The node table with a row for each node, by number, and nulls where it lacks one."""
        if self.node_table is None:
            return None
        return self.ids.to_frame().join(self.node_table, "id", "left", maintain_order="left")

    @cached_property
    def silent_nodes(self) -> pl.DataFrame | None:
        """The rows of the node table whose nodes have no event."""
        if self.node_table is None:
            return None
        return self.node_table.join(self.ids.to_frame(), "id", "anti", maintain_order="left")

    def head(self, events: int) -> Self:
        """The first `events` events.

        >>> EventLog.from_codes([0, 2, 0], [1, 0, 3]).head(2)
        <EventLog: 2 directed events among 3 nodes>
        """
        if events >= len(self):
            return self
        first = {name: array[:events] for name, array in self._per_event().items()}
        nodes = 1 + int(max(first["source"].max(initial=-1), first["target"].max(initial=-1)))
        labels = None if self.labels is None else self.labels[:nodes]
        record = self.origin.record | {"cut_to": len(first["source"])}
        origin = replace(self.origin, record=record)
        return replace(self, nodes=nodes, labels=labels, origin=origin, **first)

    def take(self, events: slice | np.ndarray) -> Self:
        """The events under a mask, or at rising positions, as a log of their own.

        >>> EventLog.from_codes([0, 2, 0], [1, 0, 3]).take([False, True, True]).ids.to_list()
        ['2', '0', '3']
        """
        chosen = events if isinstance(events, slice) else np.asarray(events)
        if not _ascends(chosen, len(self)):
            raise EventlabError("take() keeps events in their order, so positions must not fall.")
        arrays = {name: gather(array, chosen) for name, array in self._per_event().items()}
        taken = {"events": len(self), "fingerprint": self.fingerprint()}
        record = {"source": f"part of {self.name}", "taken_from": taken}
        return self.with_events(**arrays, origin=Origin(record, files=self.origin.files))

    def with_events(self, source: np.ndarray, target: np.ndarray, **fields: Any) -> Self:
        """A log of the same kind with other events among these nodes, which it numbers anew."""
        kept = ("directed", "type_names", "clock", "bipartite", "node_table")
        fields = {name: getattr(self, name) for name in kept} | fields
        return self.from_codes(source, target, self.labels, **fields)

    def _per_event(self) -> dict[str, Any]:
        return {name: array for name in PER_EVENT if (array := getattr(self, name)) is not None}

    def provenance(self) -> dict[str, Any]:
        """What every result records as its "input": how the log came to be, and its hashes."""
        clock = self.clock.to_dict() | {"fingerprint": self.time_fingerprint()}
        facts = {"events": len(self), "directed": self.directed, "clock": clock}
        return {
            "source": self.name,
            **self.origin.record,
            **facts,
            "fingerprint": self.fingerprint(),
        }

    def fingerprint(self) -> str:
        """A hash of who met whom in what order. It reveals no id and ignores their spelling."""
        digest = hashlib.sha256(b"directed" if self.directed else b"undirected")
        for start, stop in spans(len(self), "Fingerprinting", size=1 << 22):
            digest.update(self.source[start:stop].data)
            digest.update(self.target[start:stop].data)
            if self.group is not None:
                digest.update((np.diff(self.group[start : stop + 1]) != 0).data)
        return digest.hexdigest()[:32]

    def time_fingerprint(self) -> str | None:
        """A hash of when the events happened; None without times."""
        if self.time is None:
            return None
        digest = hashlib.sha256(f"{self.time.dtype.kind} {self.clock.unit}".encode())
        for start, stop in spans(len(self), "Fingerprinting", size=1 << 22):
            digest.update(self.time[start:stop].view(np.uint8).data)
        return digest.hexdigest()[:32]

    def to_polars(self, start: int = 0, stop: int | None = None) -> pl.DataFrame:
        """Events `start` to `stop` under their ids. With no clock, time counts events from 1.

        >>> EventLog.from_codes([7, 2], [5, 7]).to_polars().rows()
        [(1, '7', '5'), (2, '2', '7')]
        """
        import polars as pl

        start, stop, _ = slice(start, stop).indices(len(self))
        columns = {name: array[start:stop] for name, array in self._per_event().items()}
        time = columns.pop("time") if "time" in columns else np.arange(start + 1, stop + 1)
        for end in ("source", "target"):
            ids = pl.Series(columns[end]) if self.labels is None else self.labels[columns[end]]
            columns[end] = ids.cast(pl.String)
        if "type" in columns:
            columns["type"] = pl.Series(self.type_names)[columns["type"]]
        return pl.DataFrame({"time": time} | columns)

    def to_pandas(self) -> pd.DataFrame:
        """The events as a table: time, source, target, and any group and type."""
        return self.to_polars().to_pandas()

    def to_igraph(self) -> igraph.Graph:
        """The final undirected graph, with each node's `name` and each edge's `weight`.

        >>> EventLog.from_codes([7, 2, 5], [5, 7, 7]).to_igraph().es["weight"]
        [2, 1]
        """
        import igraph
        import polars as pl

        ends = pl.col("source", "target")
        edges = (
            pl.DataFrame({"source": self.source, "target": self.target})
            .group_by(
                low=pl.min_horizontal(ends), high=pl.max_horizontal(ends), maintain_order=True
            )
            .len()
        )
        return igraph.Graph(
            n=self.nodes,
            edges=edges["low", "high"].to_numpy(),
            vertex_attrs={"name": self.ids.to_list()},
            edge_attrs={"weight": edges["len"].to_list()},
        )


def _ascends(chosen: slice | np.ndarray, length: int) -> bool:
    if isinstance(chosen, slice):
        return chosen.indices(length)[2] > 0
    positions = (
        np.where(chosen < 0, chosen + length, chosen) if chosen.dtype != bool else chosen[:0]
    )
    return bool((positions[1:] >= positions[:-1]).all())


def gather(array: np.ndarray, chosen: slice | np.ndarray) -> np.ndarray:
    """`array[chosen]`, in steps that Ctrl-C can stop if it is many positions."""
    if isinstance(chosen, slice) or chosen.dtype == bool or 0 < len(chosen) <= SPAN:
        return array[chosen]
    part = event_array(len(chosen), array.dtype)
    for start, stop in spans(len(chosen), "Taking events"):
        part[start:stop] = array.take(chosen[start:stop])
    return part
