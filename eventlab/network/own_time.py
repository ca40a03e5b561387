"""Each node's history on its own clock, which ticks at each of its events, at either end.

The events of a group have no order, so the group is one tick.
"""

from typing import NamedTuple

import numpy as np

from eventlab.network.temporal import Network
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans

_TICK, _PLACE, _GROUP = range(3)


class OwnTime(NamedTuple):
    """Node i has `ticks[i]` ticks, counted from 1. `gains[starts[i]:starts[i + 1]]` are those at
    which its degree rose, so `gains` runs parallel to the graph's adjacency."""

    ticks: np.ndarray
    starts: np.ndarray
    gains: np.ndarray

    def degree_after(self, nodes: np.ndarray, ticks: np.ndarray | int) -> np.ndarray:
        """k_i(u): these nodes' degrees after that many of their own ticks."""
        degree = np.empty(len(nodes), np.int64)
        _count_gains(self.starts, self.gains, nodes, np.zeros_like(degree) + ticks, degree)
        return degree


def own_time(network: Network) -> OwnTime:
    """Ask for it as `network.derive(own_time)`, so that it is computed once."""
    log, graph = network.log, network.graph
    starts = np.concatenate([[0], np.cumsum(graph.degree)])
    # A node's tick, its next free place and its latest group lie together, to cost one cache miss.
    state = np.zeros((network.nodes, 3), np.int64)
    state[:, _PLACE], state[:, _GROUP] = starts[:-1], -1
    gains = np.empty(2 * graph.edges, np.int64)
    seen = 0
    for start, stop in spans(network.events, "Following each node", 1 << 16):
        part = slice(start, stop)
        events = log.source[part], log.target[part], network.edges.of_event[part]
        seen = _follow(*events, network.before(part), seen, state, gains)
    return OwnTime(state[:, _TICK].copy(), starts, gains)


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
    group: np.ndarray,
    seen: int,
    state: np.ndarray,
    gains: np.ndarray,
) -> int:
    last = len(source) - 1
    for event in range(len(source)):
        later, soon = np.uint64(min(event + 24, last)), np.uint64(min(event + 12, last))
        prefetch(state, 3 * np.int64(source[later]) + 1)
        prefetch(state, 3 * np.int64(target[later]) + 1)
        if edge[soon] >= seen:
            prefetch(gains, state[np.uint32(source[soon]), _PLACE])
            prefetch(gains, state[np.uint32(target[soon]), _PLACE])
        # Edges are numbered by first event, so an edge is new when its number is the next one.
        new = edge[event] == seen
        seen += new
        for node in (np.uint32(source[event]), np.uint32(target[event])):
            state[node, _TICK] += state[node, _GROUP] != group[event]
            state[node, _GROUP] = group[event]
            if new:
                gains[np.uint64(state[node, _PLACE])] = state[node, _TICK]
                state[node, _PLACE] += 1
    return seen
