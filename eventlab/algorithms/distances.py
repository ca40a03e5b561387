"""Shortest-path lengths, by breadth-first search from many sources at once (Then et al. 2014)."""

from collections.abc import Sequence

import numpy as np

from eventlab.network.adjacency import Adjacency
from eventlab.runtime.kernels import count_bits, kernel, prefetch
from eventlab.runtime.memory import aligned_rows
from eventlab.runtime.progress import spans
from eventlab.runtime.threads import checkpoint

#: Each source has one bit of a word, and each batch of sources one word of a node.
MOST_SOURCES = 64
#: A node's words lie side by side, so one wait for memory serves this many batches.
MOST_BATCHES = 4
_STEPS_AT_A_TIME = 1 << 22
_LOOK_AHEAD = 24


def count_distances(adjacency: Adjacency, batches: Sequence[np.ndarray]) -> np.ndarray:
    """Item [b, d] counts the pairs of a source of batch b and a node that lie d steps apart.

    `seen` holds the sources within the present distance of a node, and `soon` those found within
    the next. A narrow front pushes its bits along its edges, word by word. Once it is wide, it is
    quicker for every node to pull them (Beamer, Asanović and Patterson 2012).

    >>> from eventlab.network import Graph
    >>> path = Graph(3, np.int32([0, 1]), np.int32([1, 2]), np.ones(2, int))
    >>> count_distances(path.adjacency, [np.array([0, 1])]).tolist()
    [[2, 3, 1]]
    """
    starts, neighbour, _ = adjacency
    nodes = len(starts) - 1
    wide = nodes // 16
    seen, soon = (aligned_rows(nodes, MOST_BATCHES, np.int64).ravel() for _ in range(2))
    # A ring of places in `seen`, with room for a narrow front and any that may follow it.
    queue = np.empty(1 << (wide + len(seen)).bit_length(), np.int64)
    counts = np.zeros((nodes + 1, MOST_BATCHES), np.int64)
    everyone, tail = np.zeros(MOST_BATCHES, np.int64), 0
    for batch, sources in enumerate(batches):
        bits, places = 1 << np.arange(len(sources)), MOST_BATCHES * sources + batch
        soon[places], everyone[batch] = bits, np.bitwise_or.reduce(bits)
        queue[tail : tail + len(sources)] = places
        tail += len(sources)

    head, turn, distance = 0, 0, -1
    block = max(1, _STEPS_AT_A_TIME * nodes // len(neighbour))
    while head < tail:
        checkpoint()
        head, turn, tail, distance = _push(
            starts, neighbour, seen, soon, queue, counts, wide, head, turn, tail, distance
        )
        if tail != turn or turn - head <= wide:
            continue
        front = turn - head
        while front > wide:
            distance += 1
            front = sum(
                _pull(starts, neighbour, start, stop, everyone, seen, soon, counts[distance])
                for start, stop in spans(nodes, "Widening a search", block)
            )
            seen, soon = soon, seen
        places = np.flatnonzero(seen != soon)
        queue[:front], soon[places] = places, seen[places]
        head, turn, tail = 0, front, front
    return np.trim_zeros(counts[: distance + 1], "b", axis=0).T[: len(batches)].copy()


@kernel
def _pull(
    starts: np.ndarray,
    neighbour: np.ndarray,
    start: int,
    stop: int,
    everyone: np.ndarray,
    seen: np.ndarray,
    soon: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Fill in these nodes' `soon`, and count the words that gained a source."""
    front, last = 0, np.uint64(len(neighbour) - 1)
    for node in range(start, stop):
        own, unseen = MOST_BATCHES * node, 0
        for batch in range(MOST_BATCHES):
            soon[np.uint64(own + batch)] = seen[np.uint64(own + batch)]
            unseen |= seen[np.uint64(own + batch)] ^ everyone[batch]
        if not unseen:
            continue
        for place in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            prefetch(seen, MOST_BATCHES * neighbour[min(place + np.uint64(_LOOK_AHEAD), last)])
            other = MOST_BATCHES * neighbour[place]
            for batch in range(MOST_BATCHES):
                soon[np.uint64(own + batch)] |= seen[np.uint64(other + batch)]
        for batch in range(MOST_BATCHES):
            new = soon[np.uint64(own + batch)] ^ seen[np.uint64(own + batch)]
            counts[batch] += count_bits(new)
            front += new != 0
    return front


@kernel
def _push(
    starts: np.ndarray,
    neighbour: np.ndarray,
    seen: np.ndarray,
    soon: np.ndarray,
    queue: np.ndarray,
    counts: np.ndarray,
    wide: int,
    head: int,
    turn: int,
    tail: int,
    distance: int,
) -> tuple[int, int, int, int]:
    """Go on for a while. The queue's words lie at `distance` up to `turn`, and then one further."""
    mask, steps = len(queue) - 1, 0
    while head < tail and steps < _STEPS_AT_A_TIME:
        if head == turn:
            turn, distance = tail, distance + 1
            for each in range(head, tail):
                word = np.uint64(queue[each & mask])
                batch = word % np.uint64(MOST_BATCHES)
                counts[distance, batch] += count_bits(soon[word] ^ seen[word])
                seen[word] = soon[word]
            if tail - head > wide:
                break
        node, batch = divmod(queue[head & mask], MOST_BATCHES)
        arrived = seen[np.uint64(queue[head & mask])]
        head += 1
        for place in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            other = np.uint64(MOST_BATCHES * neighbour[place] + batch)
            if arrived & ~soon[other]:
                queue[np.uint64(tail & mask)] = other
                tail += soon[other] == seen[other]
                soon[other] |= arrived
        steps += starts[node + 1] - starts[node]
    return head, turn, tail, distance
