"""Each node's history on its own clock, which ticks at each of its events, at either end."""

from typing import NamedTuple

import numpy as np

from eventlab.network.temporal import Network
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import spans


class OwnTime(NamedTuple):
    """All nodes' events, laid end to end: node i's u-th event is tick `origin[i] + u`.

    `gains[starts[i]:starts[i + 1]]` are the ticks at which node i's degree rose, so `gains` is
    sorted, and runs parallel to the graph's adjacency. In a log with groups, `rests` are the ticks
    at which a node's share of a group is over, after a 0.
    """

    origin: np.ndarray
    starts: np.ndarray
    gains: np.ndarray
    rests: np.ndarray | None

    def degree_after(self, nodes: np.ndarray, events: np.ndarray | int) -> np.ndarray:
        """k_i(u): these nodes' degrees after that many of their own events, which they have.

        A group's events have no order, so its new partners are spread evenly over them.
        """
        ticks = self.origin[nodes] + events
        if self.rests is None:
            return self._degree_at(nodes, ticks)
        place = np.searchsorted(self.rests, ticks)
        begin, end = self.rests[place - 1], self.rests[place]
        low, high = self._degree_at(nodes, begin), self._degree_at(nodes, end)
        return low + (high - low) * (ticks - begin) / (end - begin)

    def groups(self) -> np.ndarray:
        """Each node's number of groups, in a log that has them."""
        assert self.rests is not None
        return np.diff(np.searchsorted(self.rests, self.origin), append=len(self.rests) - 1)

    def _degree_at(self, nodes: np.ndarray, ticks: np.ndarray) -> np.ndarray:
        degree = np.empty(len(nodes), np.int64)
        _count_gains(self.starts, self.gains, nodes, ticks, degree)
        return degree


def own_time(network: Network) -> OwnTime:
    """Ask for it as `network.derive(own_time)`, so that it is computed once."""
    log, graph = network.log, network.graph
    origin = np.cumsum(graph.strength) - graph.strength
    starts = np.concatenate([[0], np.cumsum(graph.degree)])
    # A node's tick and its next free place lie side by side, and cost one cache miss.
    state = np.column_stack([origin, starts[:-1]])
    gains = np.empty(2 * graph.edges, np.int64)
    seen = 0
    for start, stop in spans(network.events, "Following each node"):
        events = slice(start, stop)
        edge = network.edges.of_event[events]
        seen = _follow(log.source[events], log.target[events], edge, seen, state, gains)
    return OwnTime(origin, starts, gains, None if log.group is None else _rests(network, origin))


def _rests(network: Network, origin: np.ndarray) -> np.ndarray:
    log, resting = network.log, event_array(2 * network.events + 1, bool)
    state = np.column_stack([origin, np.full(len(origin), -1)])
    for start, stop in spans(network.events, "Following each node's groups"):
        events = slice(start, stop)
        _mark_rests(log.source[events], log.target[events], network.before(events), state, resting)
    resting[-1] = True
    return np.flatnonzero(resting)


@kernel
def _mark_rests(
    source: np.ndarray,
    target: np.ndarray,
    group: np.ndarray,
    state: np.ndarray,
    resting: np.ndarray,
) -> None:
    # `state` has each node's tick and latest group. Its origin is the last tick of the node before.
    for event in range(len(source)):
        for node in (source[event], target[event]):
            resting[state[node, 0]] |= state[node, 1] != group[event]
            state[node, 0] += 1
            state[node, 1] = group[event]


@kernel
def _count_gains(
    starts: np.ndarray, gains: np.ndarray, nodes: np.ndarray, ticks: np.ndarray, degree: np.ndarray
) -> None:
    for each in range(len(nodes)):
        prefetch(gains, starts[nodes[min(each + 8, len(nodes) - 1)]])
        low, left = starts[nodes[each]], starts[nodes[each] + 1] - starts[nodes[each]]
        while left > 1:
            low += left // 2 * (gains[low + left // 2] <= ticks[each])
            left -= left // 2
        degree[each] = low - starts[nodes[each]] + (gains[low] <= ticks[each])


@kernel
def _follow(
    source: np.ndarray,
    target: np.ndarray,
    edge: np.ndarray,
    seen: int,
    state: np.ndarray,
    gains: np.ndarray,
) -> int:
    last = len(source) - 1
    for event in range(len(source)):
        later, soon = np.uint64(min(event + 24, last)), np.uint64(min(event + 12, last))
        prefetch(state, 2 * source[later])
        prefetch(state, 2 * target[later])
        if edge[soon] >= seen:
            prefetch(gains, state[np.uint32(source[soon]), 1])
            prefetch(gains, state[np.uint32(target[soon]), 1])
        # Edges are numbered by first event, so an edge is new when its number is the next one.
        new = edge[event] == seen
        seen += new
        for node in (np.uint32(source[event]), np.uint32(target[event])):
            state[node, 0] += 1
            if new:
                gains[np.uint64(state[node, 1])] = state[node, 0]
                state[node, 1] += 1
    return seen
