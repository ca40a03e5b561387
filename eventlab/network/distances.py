"""Shortest-path lengths, by breadth-first search from 64 sources at once (Then et al. 2014)."""

import numpy as np

from eventlab.network.adjacency import Adjacency
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans
from eventlab.runtime.threads import checkpoint

#: Each source has one bit of a word.
MOST_SOURCES = 64
_STEPS_AT_A_TIME = 1 << 23


def count_distances(adjacency: Adjacency, sources: np.ndarray) -> np.ndarray:
    """Item d is the number of (source, node) pairs that lie d steps apart, from d = 0 on.

    `unseen` holds the sources that have yet to reach a node, and `fresh[d % 2]` those that did at
    distance d. A narrow front pushes its bits along its edges. Once it is wide, it is quicker for
    every other node to pull them (Beamer, Asanović and Patterson 2012).
    """
    starts, neighbour, _ = adjacency
    nodes, bits = len(starts) - 1, 1 << np.arange(len(sources))
    unseen, fresh = np.full(nodes, np.bitwise_or.reduce(bits)), np.zeros((2, nodes), np.int64)
    unseen[sources] ^= bits
    fresh[0, sources] = bits
    # A ring, with room for this distance's nodes and the next one's.
    queue = np.empty(1 << (2 * nodes).bit_length(), np.int32)
    queue[: len(sources)] = sources
    counts = np.zeros(nodes, np.int64)
    head, turn, tail, distance = 0, len(sources), len(sources), 0
    wide, block = nodes // 16, max(1, _STEPS_AT_A_TIME * nodes // len(neighbour))
    while head < tail:
        checkpoint()
        if head < turn or tail - head <= wide:
            head, turn, tail, distance = _push(
                starts, neighbour, unseen, fresh, queue, counts, wide, head, turn, tail, distance
            )
            continue
        distance += 1
        now, then = fresh[distance % 2], fresh[1 - distance % 2]
        for start, stop in spans(nodes, "Widening a search", block):
            counts[distance] += _pull(starts, neighbour, start, stop, unseen, now, then)
        now[:] = 0
        front = np.flatnonzero(then)
        head, turn, tail, queue[: len(front)] = 0, 0, len(front), front
    return counts[: distance + 1].copy()


@kernel
def _count_bits(word: int) -> int:
    count = 0
    while word:
        word &= word - 1
        count += 1
    return count


@kernel
def _pull(
    starts: np.ndarray,
    neighbour: np.ndarray,
    start: int,
    stop: int,
    unseen: np.ndarray,
    now: np.ndarray,
    then: np.ndarray,
) -> int:
    """Fill in the next front, and count the bits of the present one."""
    count = 0
    for node in range(start, stop):
        count += _count_bits(now[node])
        if unseen[node]:
            near = 0
            for place in range(starts[node], starts[node + 1]):
                near |= now[neighbour[place]]
            then[node] = near & unseen[node]
            unseen[node] &= ~near
    return count


@kernel
def _push(
    starts: np.ndarray,
    neighbour: np.ndarray,
    unseen: np.ndarray,
    fresh: np.ndarray,
    queue: np.ndarray,
    counts: np.ndarray,
    wide: int,
    head: int,
    turn: int,
    tail: int,
    distance: int,
) -> tuple[int, int, int, int]:
    """Go on for a while. The queue's nodes lie at `distance` up to `turn`, and then one further."""
    mask, steps = len(queue) - 1, 0
    while head < tail and steps < _STEPS_AT_A_TIME:
        if head == turn:
            if tail - head > wide:
                break
            turn, distance = tail, distance + 1
        node, now = queue[head & mask], distance & 1
        head += 1
        arrived, fresh[now, node] = fresh[now, node], 0
        counts[distance] += _count_bits(arrived)
        for place in range(starts[node], starts[node + 1]):
            other = neighbour[place]
            new = arrived & unseen[other]
            if new:
                if not fresh[1 - now, other]:
                    queue[tail & mask] = other
                    tail += 1
                fresh[1 - now, other] |= new
                unseen[other] ^= new
        steps += starts[node + 1] - starts[node]
    return head, turn, tail, distance
