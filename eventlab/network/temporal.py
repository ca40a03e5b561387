"""A log, seen as a network that grows."""

import zlib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from eventlab.network.edges import Edges, number_edges
from eventlab.network.graph import Graph
from eventlab.network.triangles import NEVER
from eventlab.runtime.kernels import kernel
from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import spans
from eventlab.runtime.threads import shared_property

if TYPE_CHECKING:
    from eventlab.events import EventLog

Value = TypeVar("Value")


class _Derived:
    def __init__(self, compute: Callable[[], Any]) -> None:
        self.compute = compute

    @shared_property
    def value(self) -> Any:
        value = self.compute()
        del self.compute  # It holds the network, which would then wait for the cycle collector.
        return value


@dataclass(eq=False)
class Network:
    """What an observable is given. Treat its arrays as read-only: others share them.

    Events are counted from 0 here, so event i has intrinsic time t = i + 1.

    `tests_claims` is off where only the papers' statistics are wanted, and quickly: for the
    signature alone, a null's replicas and a fit's simulations. An observable then skips its tests
    and any costly estimator beyond those, and its sentences assert nothing. With
    `keeps_estimates`, it still gives every estimate. Without `needs_errors`, as in a fit's
    simulations, it may leave errors out.
    """

    log: EventLog
    seed: int = 0
    tests_claims: bool = True
    keeps_estimates: bool = False
    needs_errors: bool = True
    #: If the log is another in a new order, each node's number in that one.
    original: np.ndarray | None = None

    def __post_init__(self) -> None:
        self._derived: dict[tuple[Any, ...], _Derived] = {}
        self._borrowed: dict[tuple[Any, ...], _Derived] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, or one sent to another process, computes its own parts again."""
        modes = self.tests_claims, self.keeps_estimates, self.needs_errors, self.original
        return Network, (self.log, self.seed, *modes)

    @property
    def events(self) -> int:
        return len(self.log)

    @property
    def nodes(self) -> int:
        return self.log.nodes

    @property
    def wants_every_estimate(self) -> bool:
        """Whether to run the costly estimators that stand beside the papers' own."""
        return self.tests_claims or self.keeps_estimates

    def rng(self, purpose: str, replica: int = 0) -> np.random.Generator:
        """Random numbers fixed by the seed, a name and a number, whatever else runs or ran."""
        return np.random.default_rng([self.seed, zlib.crc32(purpose.encode()), replica])

    def derive(self, compute: Callable[..., Value], *arguments: Any) -> Value:
        """`compute(self, *arguments)`, computed once for all the observables that ask for it."""
        fresh = _Derived(lambda: compute(self, *arguments))
        return self._derived.setdefault((compute, *arguments), fresh).value

    def borrow(self, compute: Callable[..., Value], *arguments: Any) -> Value:
        """Like `derive`, for something large that is kept only until `release`."""
        fresh = _Derived(lambda: compute(self, *arguments))
        return self._borrowed.setdefault((compute, *arguments), fresh).value

    def release(self) -> None:
        """Free what was borrowed, since a result keeps its network."""
        self._borrowed.clear()

    @shared_property
    def edges(self) -> Edges:
        return number_edges(self.log.source, self.log.target)

    @shared_property
    def graph(self) -> Graph:
        """The final graph, with its edges in the order of their first events."""
        edges = self.edges
        # The weights cost a pass over the log, and the signature has no use for them.
        return Graph(self.nodes, edges.source, edges.target, partial(getattr, edges, "weight"))

    @shared_property
    def entrance(self) -> np.ndarray:
        """The t of each node's first event."""
        # Nodes are numbered by first appearance, and a node's first event is also an edge's.
        newest = np.maximum(self.edges.source, self.edges.target)
        np.maximum.accumulate(newest, out=newest)
        return np.repeat(self.edges.first, np.diff(newest, prepend=np.int32(-1))) + 1

    @shared_property
    def activity(self) -> np.ndarray:
        """Each node's number of events as source; in an undirected log, at either end."""
        if not self.log.directed:
            return self.graph.strength
        activity = np.zeros(self.nodes, np.int64)
        for start, stop in spans(self.events, "Counting activity", max(1 << 22, self.nodes)):
            activity += np.bincount(self.log.source[start:stop], minlength=self.nodes)
        return activity

    @shared_property
    def replies(self) -> np.ndarray:
        """The events that are the first of their edge in the other direction, in order."""
        used, found = np.zeros(self.graph.edges, np.uint8), np.empty(self.graph.edges + 1, np.int64)
        count = 0
        for start, stop in spans(self.events, "Finding replies"):
            part = slice(start, stop)
            upward = self.log.source[part] < self.log.target[part]
            count += _find_replies(self.edges.of_event[part], upward, start, used, found[count:])
        return found[:count]

    @shared_property
    def mutual(self) -> np.ndarray:
        """Whether each edge is used in both directions."""
        mutual = np.zeros(self.graph.edges, bool)
        mutual[self.edges.of_event[self.replies]] = True
        return mutual

    @shared_property
    def out_degree(self) -> np.ndarray:
        """Each node's number of distinct targets."""
        return self._count_arcs(self.edges.source, self.edges.target)

    @shared_property
    def in_degree(self) -> np.ndarray:
        """Each node's number of distinct sources."""
        return self._count_arcs(self.edges.target, self.edges.source)

    def _count_arcs(self, first_end: np.ndarray, reply_end: np.ndarray) -> np.ndarray:
        ends = np.concatenate([first_end, reply_end[self.mutual]])
        return np.bincount(ends, minlength=self.nodes)

    @shared_property
    def closed_at(self) -> np.ndarray:
        """The event that first gave each edge's ends a common neighbour; if none, `events`."""
        closed_by = self.graph.census.closed_by
        return np.where(
            closed_by == NEVER, self.events, self.edges.first.take(closed_by, mode="clip")
        )

    def before(self, events: slice | np.ndarray) -> np.ndarray:
        """For each of these events, how many events came before it and its whole group.

        So edge e exists just before event i if `edges.first[e] < before(i)`.
        """
        if self.log.group is not None:
            return self._group_start[events]
        return np.arange(*events.indices(self.events)) if isinstance(events, slice) else events

    @shared_property
    def _group_start(self) -> np.ndarray:
        group = self.log.group
        assert group is not None
        starts = event_array(self.events, np.int64)
        for start, stop in spans(self.events, "Finding groups"):
            opens = np.diff(group[start:stop], prepend=group[start]) != 0
            marked = np.where(opens, np.arange(start, stop), np.searchsorted(group, group[start]))
            np.maximum.accumulate(marked, out=starts[start:stop])
        return starts


@kernel
def _find_replies(
    edge_of: np.ndarray, upward: np.ndarray, start: int, used: np.ndarray, found: np.ndarray
) -> int:
    # `used` has a bit for each of an edge's directions.
    count = np.uint64(0)
    for event in range(len(edge_of)):
        edge, direction = np.uint32(edge_of[event]), 1 + upward[event]
        found[count] = start + event
        count += np.uint64(used[edge] == 3 - direction)
        used[edge] |= direction
    return int(np.int64(count))
