"""Shortest-path lengths, by breadth-first search from many sources at once (Then et al. 2014)."""

from collections.abc import Sequence

import numpy as np

from eventlab.network.adjacency import Adjacency
from eventlab.runtime.kernels import count_bits, kernel, prefetch
from eventlab.runtime.memory import aligned_rows
from eventlab.runtime.progress import spans
from eventlab.runtime.threads import checkpoint

#: Each source has one bit. A node's words lie side by side, so one wait for memory serves them all.
_WORDS = 4
#: Each batch of sources has a field of this many bits, and is counted apart.
MOST_SOURCES = 16
_FIELDS = 64 // MOST_SOURCES
MOST_BATCHES = _WORDS * _FIELDS
_STEPS_AT_A_TIME = 1 << 22
_LOOK_AHEAD = 32


def count_distances(
    adjacency: Adjacency,
    batches: Sequence[np.ndarray],
    group: np.ndarray | None = None,
    left_out: Sequence[int] = (),
) -> np.ndarray:
    """Item [b, d] counts the pairs of a source of batch b and a node that lie d steps apart.

    If each node has a `group` (uint8), batch b searches as if group `left_out[b]` were not there.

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
    wide = nodes // 8
    seen, soon = (aligned_rows(nodes, _WORDS, np.int64).ravel() for _ in range(2))
    # Places in `seen`, with room for a narrow front and any that may follow it.
    queue = np.empty(wide + len(seen) + 1, np.int64)
    counts = np.zeros((nodes + 1, MOST_BATCHES), np.int64)
    # For each group, the sources that may reach its nodes.
    allowed, started = np.zeros((256, _WORDS), np.int64), []
    for batch, sources in enumerate(batches):
        word, field = divmod(batch, _FIELDS)
        bits = 1 << MOST_SOURCES * field + np.arange(len(sources))
        started.append(_WORDS * sources.astype(np.int64) + word)
        soon[started[-1]] |= bits
        allowed[:, word] |= np.bitwise_or.reduce(bits)
        allowed[list(left_out[batch : batch + 1]), word] ^= np.bitwise_or.reduce(bits)
    graph = starts, neighbour, np.zeros(nodes, np.uint8) if group is None else group, allowed

    places = np.unique(np.concatenate(started))
    queue[: len(places)] = places
    head, turn, tail, distance = 0, 0, len(places), -1
    block = max(1, _STEPS_AT_A_TIME * nodes // len(neighbour))
    while head < tail:
        checkpoint()
        head, turn, tail, distance = _push(
            *graph, seen, soon, queue, counts, wide, head, turn, tail, distance
        )
        if tail != turn or turn - head <= wide:
            continue
        front = turn - head
        while front > wide:
            distance += 1
            front = sum(
                _pull(*graph, start, stop, seen, soon, counts[distance])
                for start, stop in spans(nodes, "Widening a search", block)
            )
            seen, soon = soon, seen
        places = np.flatnonzero(seen != soon)
        queue[:front], soon[places] = places, seen[places]
        head, turn, tail = 0, front, front
    # The last pull may have found nobody.
    return counts[: distance + counts[distance].any(), : len(batches)].T


def is_deep(adjacency: Adjacency, node: int, steps: int) -> bool:
    """Whether a search from `node` goes on for so many steps before its front is wide.

    >>> from eventlab.network import Graph
    >>> path = Graph(3, np.int32([0, 1]), np.int32([1, 2]), np.ones(2, int))
    >>> is_deep(path.adjacency, 0, 2), is_deep(path.adjacency, 1, 2)
    (True, False)
    """
    starts, neighbour, _ = adjacency
    seen, front = np.zeros(len(starts) - 1, bool), np.array([node])
    for _ in range(steps):
        seen[front], sizes = True, starts[front + 1] - starts[front]
        if sizes.sum() > max(len(neighbour) // 16, 1000):
            return False
        ends = sizes.cumsum()
        reached = neighbour[np.arange(ends[-1]) + (starts[front + 1] - ends).repeat(sizes)]
        if not len(front := np.unique(reached[~seen[reached]])):
            return False
    return True


@kernel
def _pull(
    starts: np.ndarray,
    neighbour: np.ndarray,
    group: np.ndarray,
    allowed: np.ndarray,
    start: int,
    stop: int,
    seen: np.ndarray,
    soon: np.ndarray,
    counts: np.ndarray,
) -> int:
    """Fill in these nodes' `soon`, and count the words that gained a source."""
    front, last = 0, np.uint64(len(neighbour) - 1)
    for node in range(start, stop):
        own, kind, unseen = _WORDS * node, group[node], 0
        for word in range(_WORDS):
            soon[np.uint64(own + word)] = seen[np.uint64(own + word)]
            unseen |= seen[np.uint64(own + word)] ^ allowed[kind, word]
        if not unseen:
            continue
        a = b = c = d = 0  # The four words, which stay in registers.
        for place in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            prefetch(seen, _WORDS * neighbour[min(place + np.uint64(_LOOK_AHEAD), last)])
            other = _WORDS * neighbour[place]
            a, b = a | seen[np.uint64(other)], b | seen[np.uint64(other + 1)]
            c, d = c | seen[np.uint64(other + 2)], d | seen[np.uint64(other + 3)]
        for word in range(_WORDS):
            near = (a if word == 0 else b) if word < 2 else (c if word == 2 else d)
            new = near & allowed[kind, word] & ~seen[np.uint64(own + word)]
            soon[np.uint64(own + word)] |= new
            front += new != 0
            for field in range(_FIELDS):
                counts[_FIELDS * word + field] += count_bits(new >> MOST_SOURCES * field & 0xFFFF)
    return front


@kernel
def _push(
    starts: np.ndarray,
    neighbour: np.ndarray,
    group: np.ndarray,
    allowed: np.ndarray,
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
    steps = 0
    while head < tail and steps < _STEPS_AT_A_TIME:
        if head == turn:
            tail, distance = tail - head, distance + 1
            for each in range(tail):
                at = queue[each] = queue[np.uint64(head + each)]
                new = soon[np.uint64(at)] ^ seen[np.uint64(at)]
                seen[np.uint64(at)] ^= new
                for field in range(_FIELDS):
                    cell = np.uint64(distance), np.uint64(at % _WORDS * _FIELDS + field)
                    counts[cell] += count_bits(new >> MOST_SOURCES * field & 0xFFFF)
            head, turn = 0, tail
            if tail > wide:
                break
        if head + 30 < tail:
            # Each of these fetches what the next needs, ten steps on.
            prefetch(starts, queue[np.uint64(head + 30)] // _WORDS)
            prefetch(neighbour, starts[np.uint64(queue[np.uint64(head + 20)] // _WORDS)])
            later = np.uint64(queue[np.uint64(head + 10)] // _WORDS)
            for place in range(np.uint64(starts[later]), np.uint64(starts[later + np.uint64(1)])):
                prefetch(soon, _WORDS * neighbour[place])
                prefetch(seen, _WORDS * neighbour[place])
        at = queue[np.uint64(head)]
        node, word, arrived = at // _WORDS, at % _WORDS, seen[np.uint64(at)]
        head += 1
        begin, end = starts[np.uint64(node)], starts[np.uint64(node + 1)]
        for place in range(np.uint64(begin), np.uint64(end)):
            other = np.uint64(_WORDS * neighbour[place] + word)
            if arrived & ~soon[other]:
                new = arrived & ~soon[other] & allowed[group[np.uint32(neighbour[place])], word]
                queue[np.uint64(tail)] = other
                tail += (soon[other] == seen[other]) & (new != 0)
                soon[other] |= new
        steps += end - begin
    return head, turn, tail, distance
