"""The choice model's history, with what a forecast needs besides: times, and each node's pace."""

from typing import Any, NamedTuple

import numpy as np

from eventlab.choice import History
from eventlab.choice.kernels import OWN_AT
from eventlab.events import EventLog
from eventlab.runtime.kernels import kernel
from eventlab.runtime.memory import extended, require_memory
from eventlab.runtime.progress import SPAN
from eventlab.runtime.threads import checkpoint

#: The columns of `Pace.last`: a node's events, and those that it sent; then 1 + its last event
#: as source, as target, and on a new edge.
OWN, OWN_SENT, LAST_SENT, LAST_GOT, LAST_NEW = range(5)
#: The columns of `Pace.heat`. The first five fade with the log's events, over `FADING` of them,
#: and stand as at the node's last event. The others are running means over its own events.
BRIEF, LATELY, LONG, GOT_LONG, NEW_LONG, SEEKS, SOUGHT, REPEATS, ANSWERS, USUAL_WAIT = range(10)
FADING = np.array([30.0, 1000.0, 20_000.0, 5000.0, 5000.0])
#: The columns of `Pace.edge`: 1 + the last event from the lower end, and from the higher; and
#: 1 + the edge's first event, and its last but one; how many in a row went the way of its last,
#: and how often the way has turned.
FIRST_MET, MET_BEFORE, RUN, TURNS = 2, 3, 4, 5
_BYTES_PER_EVENT, _BYTES_PER_NODE = 36, 120


class Pace(NamedTuple):
    #: For each event: its time since the first, in ticks; and each end's event before it, or −1.
    time: np.ndarray
    earlier: np.ndarray
    last: np.ndarray
    heat: np.ndarray
    edge: np.ndarray
    #: For each end of an edge, a running mean of the log of its wait since the edge's last event.
    usual_wait: np.ndarray
    #: The nodes that can be chosen, in order of arrival, and the event that brought each.
    offer: np.ndarray
    arrival: np.ndarray
    #: How many of those there are.
    offered: np.ndarray
    directed: bool
    two_modes: bool


class Past:
    """All that is known, and a moment within it. `seek` moves that moment.

    Node `nodes`, the first that has no number yet, stands for anybody new.
    """

    def __init__(self, log: EventLog) -> None:
        size = _BYTES_PER_EVENT * len(log) + _BYTES_PER_NODE * log.nodes
        require_memory(size, "A forecast from this log", "Use --since to take its recent part.")
        self.log, self.nodes, self.history = log, log.nodes, History.before(log)
        time, self.tick = np.arange(len(log), dtype=float), 1.0
        if log.time is not None:
            time = (log.time - log.time[0]).astype(float)
            self.tick = _short_gap(time)
            time /= self.tick
        self._start(time)

    def _start(self, time: np.ndarray) -> None:
        self.now = 0
        self.pace = Pace(
            time=time,
            earlier=np.zeros((len(time), 2), np.int32),
            last=np.zeros((0, 5), np.int32),
            heat=np.zeros((0, 10), np.float32),
            edge=np.zeros((0, 6), np.int32),
            usual_wait=np.zeros((0, 2), np.float32),
            offer=np.zeros(0, np.int32),
            arrival=np.zeros(0, np.int32),
            offered=np.zeros(1, np.int64),
            directed=self.log.directed or self.log.bipartite,
            two_modes=self.log.bipartite,
        )

    def __len__(self) -> int:
        return self.history.events

    def add(self, source: int, target: int, time: float) -> None:
        """Queue an event after all the others. It counts once `seek` passes it."""
        if (event := len(self)) == len(self.pace.time):
            self._widen(("time", "earlier"), event + event // 4 + 16)
        self.pace.time[event] = time
        self.history.queue(source, target)

    def seek(self, events: int) -> None:
        """Know the first so many events, and no others. No group may be cut by that."""
        if events < self.now:
            self.history.rewind()
            self._start(self.pace.time)
        self.history.reserve(self.nodes + 1)
        if events > self.now:
            self.history.advance(events)
        state = self.history.state
        if len(self.pace.last) < len(state.node):
            self._widen(("last", "heat", "offer", "arrival"), len(state.node))
        if len(self.pace.edge) < len(state.edge):
            self._widen(("edge", "usual_wait"), len(state.edge))
        while self.now < events:
            stop = min(self.now + SPAN, events)
            _follow(state.source, state.target, state.node, state.own, self.pace, self.now, stop)
            self.now = stop
            checkpoint()

    def _widen(self, names: tuple[str, ...], rows: int) -> None:
        def wider(array: np.ndarray) -> np.ndarray:
            width = int(np.prod(array.shape[1:]))
            return extended(array.ravel(), rows * width).reshape(rows, *array.shape[1:])

        widened: dict[str, Any] = {name: wider(getattr(self.pace, name)) for name in names}
        self.pace = self.pace._replace(**widened)

    def time_of(self, event: int, known: int) -> float:
        """When an event of the log happened. Without a clock, its group follows what is `known`."""
        return float(known if self.log.time is None else self.pace.time[event])

    def next_moment(self) -> float:
        """A usual gap after the last event that is known."""
        recent = self.pace.time[max(self.now - 1000, 0) : self.now]
        gaps = np.diff(recent)
        return recent[-1] + (np.median(gaps[gaps > 0]) if gaps.any() else 1)

    def known_before(self, events: np.ndarray) -> np.ndarray:
        """For each of these events of the log, how many are strictly earlier."""
        order = self.log.group if self.log.time is None else self.log.time
        return events if order is None else np.searchsorted(order, order[events])


def _short_gap(time: np.ndarray) -> float:
    """A gap that few of the first events' gaps fall below, so that no feature has a unit."""
    gaps = np.diff(time[:1000])
    return float(np.quantile(gaps[gaps > 0], 0.1)) if gaps.any() else 1.0


@kernel
def _follow(
    source: np.ndarray,
    target: np.ndarray,
    node: np.ndarray,
    own: np.ndarray,
    pace: Pace,
    start: int,
    stop: int,
) -> None:
    # The history is ahead, and lists the edge of each node's events, so no edge is looked up.
    last, heat = pace.last, pace.heat

    def log_wait(mark: int, event: int) -> float:
        return np.log2(np.float32(1 + pace.time[event] - pace.time[mark - 1]))

    for event in range(start, stop):
        ends = source[event], target[event]
        number = own[node[ends[0], OWN_AT] + last[ends[0], OWN]]
        edge = pace.edge[number]
        new = edge[FIRST_MET] == 0
        edge[MET_BEFORE] = max(edge[0], edge[1])
        way = np.int64(ends[0] > ends[1])
        answers = edge[1 - way] > edge[way]
        edge[RUN], edge[TURNS] = 1 if answers else edge[RUN] + 1, edge[TURNS] + answers
        edge[FIRST_MET] = event + 1 if new else edge[FIRST_MET]
        for side in range(2):
            end, other = ends[side], ends[1 - side]
            sends, gets = side == 0 or not pace.directed, side == 1 or not pace.directed
            before = max(last[end, LAST_SENT], last[end, LAST_GOT])
            pace.earlier[event, side] = before - 1
            if before == 0 and (side == 1 or not pace.two_modes):
                pace.offer[pace.offered[0]], pace.arrival[pace.offered[0]] = end, event
                pace.offered[0] += 1
            for column in range(len(FADING)):
                gain = gets if column == GOT_LONG else new if column == NEW_LONG else True
                fade = np.exp(np.float32((before - 1 - event) / FADING[column]))
                heat[end, column] = heat[end, column] * fade + gain
            if sends:
                again = before > 0 and edge[MET_BEFORE] == before
                last[end, OWN_SENT] += 1
                rate = max(1 / last[end, OWN_SENT], 0.15)
                heat[end, SEEKS] += rate * (new - heat[end, SEEKS])
                heat[end, REPEATS] += rate * (again - heat[end, REPEATS])
                heat[end, ANSWERS] += rate * (answers - heat[end, ANSWERS])
                if last[end, LAST_SENT]:
                    wait = log_wait(last[end, LAST_SENT], event)
                    heat[end, USUAL_WAIT] += min(2 * rate, 1) * (wait - heat[end, USUAL_WAIT])
                if not new:
                    usual, its = pace.usual_wait[number], np.int64(end > other)
                    wait = log_wait(edge[MET_BEFORE], event)
                    usual[its] += (0.3 if usual[its] else 1) * (wait - usual[its])
                last[end, LAST_SENT] = edge[np.int64(end > other)] = event + 1
            if gets:
                rate = max(1 / (last[end, OWN] - last[end, OWN_SENT] * pace.directed + 1), 0.1)
                heat[end, SOUGHT] += rate * (new - heat[end, SOUGHT])
                last[end, LAST_GOT] = event + 1
            if new:
                last[end, LAST_NEW] = event + 1
            last[end, OWN] += 1
