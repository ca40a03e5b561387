"""Events as arrays, before anything is known to be true of them."""

from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from eventlab.events.clock import Clock

if TYPE_CHECKING:
    import polars as pl

#: The fields that have an item for each event.
PER_EVENT = ("source", "target", "time", "group", "type")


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
class Stretch:
    """A piece of a log that is written as it is made. Nodes have their numbers in the whole log.

    It has the fields of an `EventLog`, which describes them, but none of its guarantees.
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
    clock: Clock = field(default_factory=Clock)
    bipartite: bool = False
    node_table: pl.DataFrame | None = None

    def __post_init__(self) -> None:
        if (self.time is None) != (self.clock.kind == "order"):
            object.__setattr__(self, "clock", Clock.of(self.time))

    def __len__(self) -> int:
        return len(self.source)

    def with_origin(self, origin: Origin) -> Self:
        """The same events with another origin. Unlike `replace`, it does not check them again."""
        other = copy(self)
        object.__setattr__(other, "origin", origin)
        return other
