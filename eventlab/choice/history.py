"""What has happened so far, kept so that any pair's facts are quick to find."""

from collections.abc import Collection, Sequence
from typing import Any, Self

import numpy as np

from eventlab.choice import kernels
from eventlab.choice.kernels import EDGES, FACTS, KIND, NOW, OWN_USED, PARTNERS_USED, STEPS, State
from eventlab.errors import EventlabError
from eventlab.events import EventLog
from eventlab.runtime.memory import aligned_rows, extended, require_memory
from eventlab.runtime.progress import spans
from eventlab.runtime.threads import checkpoint

#: Lists of partners take up to 8 places for each event, and a place is a 32-bit number.
MOST_EVENTS = 250_000_000
_BYTES_PER_EVENT, _BYTES_PER_NODE = 40, 100


class History:
    """A growing network. Nodes are numbers from 0, and new ones may arrive at any time.

    It holds the first `now` of its events. `common=True` keeps a
    count of each edge's common neighbours, which pays if partners are often asked about.

    >>> history = History()
    >>> for source, target in [(0, 1), (1, 2), (0, 1)]:
    ...     history.observe(source, target)
    >>> facts = history.facts(0, [1, 2, 7])
    >>> facts["weight"].tolist(), facts["common"].tolist(), facts["partner_lag"].tolist()
    ([2, 0, 0], [0, 1, 0], [1, 2, 4])
    """

    def __init__(self, *, directed: bool = True, common: bool = False) -> None:
        def zeros(*shape: int) -> np.ndarray:
            return np.zeros(shape, np.int32)

        self.events = 0
        self.state = State(
            source=zeros(0),
            target=zeros(0),
            act=zeros(0),
            totals=np.zeros(7, np.int64),
            node=zeros(0, 16),
            edge=zeros(0, 8),
            table=zeros(2, 3),
            partner=zeros(0),
            partner_edge=zeros(0),
            own=zeros(0),
            mark=zeros(0),
            between=zeros(0, 3),
            directed=directed,
            counts_triangles=common,
            keeps_own=True,
        )

    @classmethod
    def before(
        cls, log: EventLog, *, common: bool = False, kinds: np.ndarray | None = None
    ) -> Self:
        """The history at the start of `log`, with its events yet to come. See `advance`.

        `kinds` gives each node the number that the facts "source_kind" and "target_kind" report.
        """
        if len(log) > MOST_EVENTS:
            raise EventlabError(f"The choice model takes {MOST_EVENTS:,} events. Use --head.")
        size = _BYTES_PER_EVENT * len(log) + _BYTES_PER_NODE * log.nodes
        require_memory(size, "The history of this log", "Use --head, --since or --until.")
        history = cls(directed=log.directed or log.bipartite, common=common)
        opens = np.ones(len(log), np.int32)
        if log.group is not None:
            opens[1:] = log.group[1:] != log.group[:-1]
        source, target = (np.require(each, None, "W") for each in (log.source, log.target))
        history.events, room = len(log), 4 * len(log) + 4096
        history.state = history.state._replace(
            source=source.view(np.ndarray),
            target=target.view(np.ndarray),
            act=np.cumsum(opens, out=opens),
            # Room that is never touched costs nothing, and spares the copies of growing.
            partner=np.zeros(room, np.int32),
            partner_edge=np.zeros(room, np.int32),
            own=np.zeros(room, np.int32),
        )
        history.reserve(max(log.nodes, 0 if kinds is None else len(kinds)))
        if kinds is not None:
            history.state.node[: len(kinds), KIND] = kinds
        return history

    @property
    def now(self) -> int:
        """How many events it holds."""
        return int(self.state.totals[NOW])

    def advance(self, events: int | None = None) -> None:
        """Take in the waiting events before the act of this one; by default, all of them."""
        last = events is None or events >= self.events
        act = np.iinfo(np.int32).max if last else int(self.state.act[events])
        self.state.totals[STEPS] = 0
        while not kernels.advance(self.state, act):
            self.make_room()

    def observe(self, source: int, target: int, *, same_act: bool = False) -> None:
        """Take in one event after the others. With `same_act`, it joins the last one's group."""
        self.queue(source, target, same_act=same_act)
        self.advance()

    def queue(self, source: int, target: int, *, same_act: bool = False) -> None:
        """Add one event to those that wait for `advance`."""
        if source == target or min(source, target) < 0:
            raise EventlabError("An event needs two different nodes, numbered from 0.")
        self.reserve(max(source, target) + 1)
        state, event = self.state, self.events
        if event == len(state.act):  # These are copies, so a log's own arrays never change.
            names = ("source", "target", "act")
            longer: dict[str, Any] = {
                name: extended(getattr(state, name), 2 * event + 16) for name in names
            }
            state = self.state = state._replace(**longer)
        state.source[event], state.target[event] = source, target
        state.act[event] = state.act[event - 1] + (not same_act) if event else 1
        self.events += 1

    def rewind(self) -> None:
        """Go back to before the first event. All of them wait again."""
        state, kinds = self.state, self.state.node[:, KIND].copy()
        for array in (state.totals, state.node, state.edge, state.table):
            array.fill(0)
        state.node[:, KIND] = kinds

    def edges(self, source: int, options: Sequence[int] | np.ndarray) -> np.ndarray:
        """The number of each option's edge with `source`, or −1."""
        options = np.ascontiguousarray(options, np.int64)
        edges = np.empty_like(options)
        kernels.find_edges(self.state.table, int(source), options, edges)
        return edges

    def facts(
        self, source: int, options: Sequence[int] | np.ndarray, names: Collection[str] = FACTS
    ) -> dict[str, np.ndarray]:
        """The `FACTS` of these names for each option of `source`, were it to choose next."""
        options = np.ascontiguousarray(options, np.int64)
        if min(source, options.min(initial=0)) < 0:
            raise EventlabError("Nodes are numbered from 0.")
        self.reserve(max(source, int(options.max(initial=0))) + 1)
        table = np.empty((len(options), len(FACTS)), np.int32)
        paths = "two_paths" in names
        kernels.describe(self.state, int(source), options, "common" in names, paths, table)
        return {name: table[:, place] for place, name in enumerate(FACTS) if name in names}

    def reserve(self, nodes: int) -> None:
        """Make room for this many nodes."""
        if nodes > len(self.state.node):
            nodes = max(nodes, 2 * len(self.state.node))
            self.state = self.state._replace(
                node=_with_rows(self.state.node, nodes),
                mark=np.zeros(nodes, np.int32),
                between=np.empty((nodes, 3), np.int32),
            )

    def make_room(self) -> None:
        """Enlarge whatever may have stopped a kernel, and let it take more steps."""
        checkpoint()
        state, count = self.state, self.state.totals
        count[STEPS] = 0
        if self.now == self.events:
            return
        if (edges := int(count[EDGES])) == len(state.edge):
            # Waiting events will make edges about as often as those so far.
            likely = 1.1 * edges * self.events / max(self.now, 1)
            room = int(min(max(likely, 2 * edges), 16 * edges)) + 1024
            require_memory(56 * room, "The history of this log", "Use --head, --since or --until.")
            table = np.zeros((2 * room, 3), np.int32)
            for start, stop in spans(edges, "Indexing edges"):
                kernels.index_edges(state.edge, start, stop, table)
            state = state._replace(edge=_with_rows(state.edge, room), table=table)
        ends = [state.source[self.now], state.target[self.now]]
        moved = 2 * (int(state.node[ends, kernels.EVENTS].sum()) + 1)
        pools: dict[str, Any] = {}
        for name, used in (
            ("partner", PARTNERS_USED),
            ("partner_edge", PARTNERS_USED),
            ("own", OWN_USED),
        ):
            if (needed := int(count[used]) + moved) > len(pool := getattr(state, name)):
                pools[name] = extended(pool[: count[used]], min(2 * needed + 4096, 2**31 - 1))
        self.state = state._replace(**pools)


def _with_rows(array: np.ndarray, rows: int) -> np.ndarray:
    longer = aligned_rows(rows, array.shape[1], array.dtype)
    longer[: len(array)] = array
    return longer
