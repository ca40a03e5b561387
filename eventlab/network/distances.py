"""Shortest-path lengths, by breadth-first search from 64 sources at once (Then et al. 2014)."""

import numpy as np

from eventlab.network.adjacency import Adjacency
from eventlab.runtime.kernels import kernel
from eventlab.runtime.threads import checkpoint

#: Each source has one bit of a word.
MOST_SOURCES = 64
_STEPS_AT_A_TIME = 1 << 23


def count_distances(adjacency: Adjacency, sources: np.ndarray) -> np.ndarray:
    """Item d is the number of (source, node) pairs that lie d steps apart, from d = 0 on."""
    nodes = len(adjacency.starts) - 1
    seen, fresh = np.zeros(nodes, np.int64), np.zeros((2, nodes), np.int64)
    seen[sources] = fresh[0, sources] = 1 << np.arange(len(sources))
    # A ring, with room for this distance's nodes and the next one's.
    queue = np.empty(1 << (2 * nodes).bit_length(), np.int32)
    queue[: len(sources)] = sources
    counts = np.zeros(nodes, np.int64)
    head, turn, tail, distance = 0, len(sources), len(sources), 0
    while head < tail:
        checkpoint()
        head, turn, tail, distance = _search(
            *adjacency[:2], seen, fresh, queue, counts, head, turn, tail, distance
        )
    return counts[: distance + 1].copy()


@kernel
def _search(
    starts: np.ndarray,
    neighbour: np.ndarray,
    seen: np.ndarray,
    fresh: np.ndarray,
    queue: np.ndarray,
    counts: np.ndarray,
    head: int,
    turn: int,
    tail: int,
    distance: int,
) -> tuple[int, int, int, int]:
    """Go on for a while. The queue's nodes lie at `distance` up to `turn`, and then one further.

    `seen` holds the sources that have reached a node, and `fresh[d % 2]` those that did at d.
    """
    mask, steps = len(queue) - 1, 0
    while head < tail and steps < _STEPS_AT_A_TIME:
        if head == turn:
            turn, distance = tail, distance + 1
        node, now = queue[head & mask], distance & 1
        head += 1
        arrived, fresh[now, node] = fresh[now, node], 0
        for place in range(starts[node], starts[node + 1]):
            other = neighbour[place]
            new = arrived & ~seen[other]
            if new:
                if not fresh[1 - now, other]:
                    queue[tail & mask] = other
                    tail += 1
                fresh[1 - now, other] |= new
                seen[other] |= new
        steps += starts[node + 1] - starts[node]
        bits = 0
        while arrived:
            arrived &= arrived - 1
            bits += 1
        counts[distance] += bits
    return head, turn, tail, distance
