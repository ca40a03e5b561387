"""The event log: who contacted whom, in order."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import SPAN, spans

if TYPE_CHECKING:
    import igraph
    import pandas as pd
    import polars as pl


@dataclass(frozen=True)
class Origin:
    """How a log came to be.

    `record` goes into every result as its "input", so it is strict JSON with no node ids and no
    absolute paths. `remarks` are sentences for the user's eyes alone, and may name nodes.
    `files` are what was read, so that no output replaces one of them.
    """

    record: dict[str, Any] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    files: tuple[Path, ...] = ()


@dataclass(frozen=True, eq=False, repr=False)
class EventLog:
    """Events in time order, without self-loops. `eventlab.read` and `generate` make these.

    Arrays are contiguous and have an item for each event; long ones are mapped from disk.

    Attributes:
        source, target: int32 node numbers, from 0 by first appearance, source before target.
        nodes: How many nodes there are.
        time: Sorted int64, float64 or datetime64 (UTC); None where order is the only time.
        labels: Each node's id, as text or as integers; None where its number is its id.
        directed: Whether only the source acts.
        group: int64 that never decreases, shared by the events of one paper, email or meeting.
        type: int32 positions in `type_names`, for logs with link types.
    """

    source: np.ndarray
    target: np.ndarray
    nodes: int
    time: np.ndarray | None = None
    labels: pl.Series | None = None
    directed: bool = True
    group: np.ndarray | None = None
    type: np.ndarray | None = None
    type_names: tuple[str, ...] = ()
    origin: Origin = field(default_factory=Origin)

    @classmethod
    def from_codes(
        cls,
        source: np.ndarray,
        target: np.ndarray,
        labels: pl.Series | None = None,
        **fields: Any,
    ) -> EventLog:
        """A log from ordered events whose nodes have any small non-negative integer codes.

        `labels[code]` is a node's id; without `labels`, the code is.
        """
        import polars as pl

        from eventlab.numbering import number_by_appearance

        source, target, codes = number_by_appearance(source, target)
        labels = pl.Series(codes) if labels is None else labels.gather(codes)
        return cls(source, target, len(codes), labels=labels, **fields)

    def __len__(self) -> int:
        return len(self.source)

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

    def head(self, events: int) -> EventLog:
        """The first `events` events."""
        if events >= len(self):
            return self
        first = self._per_event(slice(events))
        nodes = 1 + int(max(first["source"].max(initial=-1), first["target"].max(initial=-1)))
        labels = None if self.labels is None else self.labels[:nodes]
        origin = replace(self.origin, record=self.origin.record | {"cut_to": events})
        return replace(self, nodes=nodes, labels=labels, origin=origin, **first)

    def take(self, events: slice | np.ndarray) -> EventLog:
        """The events at the given positions, or under a mask, with their nodes numbered anew."""
        return EventLog.from_codes(
            labels=self.labels,
            directed=self.directed,
            type_names=self.type_names,
            origin=self.origin,
            **self._per_event(events),
        )

    def _per_event(self, chosen: slice | np.ndarray) -> dict[str, Any]:
        names = ("source", "target", "time", "group", "type")
        arrays = {name: array for name in names if (array := getattr(self, name)) is not None}
        return {name: _part(array, chosen) for name, array in arrays.items()}

    def fingerprint(self) -> str:
        """A hash of who met whom in what order. It reveals no id and ignores their spelling."""
        digest = hashlib.sha256(b"directed" if self.directed else b"undirected")
        for start, stop in spans(len(self), "Fingerprinting", size=1 << 22):
            digest.update(self.source[start:stop].data)
            digest.update(self.target[start:stop].data)
            if self.group is not None:
                digest.update((np.diff(self.group[start : stop + 1]) != 0).data)
        return digest.hexdigest()[:32]

    def to_polars(self, start: int = 0, stop: int | None = None) -> pl.DataFrame:
        """Events `start` to `stop` under their ids. With no clock, time counts events from 1."""
        import polars as pl

        start, stop, _ = slice(start, stop).indices(len(self))
        columns = self._per_event(slice(start, stop))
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
        """The final undirected graph, with each node's `name` and each edge's `weight`."""
        import igraph

        from eventlab.network import Network

        graph = Network(self).graph
        return igraph.Graph(
            n=self.nodes,
            edges=np.column_stack([graph.source, graph.target]),
            vertex_attrs={"name": self.ids.to_list()},
            edge_attrs={"weight": graph.weight.tolist()},
        )


def _part(array: np.ndarray, chosen: slice | np.ndarray) -> np.ndarray:
    """`array[chosen]`, in steps that Ctrl-C can stop if it is many positions."""
    if isinstance(chosen, slice) or len(chosen) <= SPAN or np.asarray(chosen[:1]).dtype == bool:
        return array[chosen]
    part = event_array(len(chosen), array.dtype)
    for start, stop in spans(len(chosen), "Taking events"):
        part[start:stop] = array.take(chosen[start:stop])
    return part
