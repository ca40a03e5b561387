"""Random graphs with the same degrees, by swapping the ends of edges."""

import numpy as np

from eventlab.network.graph import Graph
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans

_SPAN = 1 << 19
_LOOK_AHEAD = 8


def rewire(
    graph: Graph, rng: np.random.Generator, *, directed: bool = True, sweeps: int = 10
) -> Graph:
    """Turn pairs of edges a–b, c–d into a–d, c–b (Maslov and Sneppen 2002).

    In each sweep, every edge tries one random partner. A swap that would make a self-loop or
    repeat an edge is refused and still counts, so all the graphs within reach are equally likely.
    Edge e keeps its position and its weight, and each node its degree.

    If `directed`, each node also keeps its numbers of edges as source and as target. Otherwise
    the order of an edge's ends means nothing, and a–c, b–d is tried as often.

    >>> ring = Graph(9, np.arange(9, dtype="i4"), np.arange(1, 10, dtype="i4") % 9, np.ones(9, int))
    >>> rewire(ring, np.random.default_rng(0)).degree.tolist()
    [2, 2, 2, 2, 2, 2, 2, 2, 2]
    """
    edges = graph.edges
    ends = np.column_stack([graph.source, graph.target]).ravel()
    # The set of edges, by open addressing, at most a third full. 0 marks a free slot.
    table = np.zeros(1 << (3 * edges).bit_length(), np.int64)
    for start, stop in spans(edges, "Listing edges"):
        _fill(ends, start, stop, table)
    for start, stop in spans(sweeps * edges, "Rewiring", _SPAN):
        # Edge e has its source at 2e and its target at 2e + 1.
        _swap(ends, start, rng.integers(2 * edges, size=stop - start) | directed, table)
    return Graph(graph.nodes, ends[::2].copy(), ends[1::2].copy(), graph.weight)


@kernel
def _key(one: int, other: int) -> int:
    """A number for each unordered pair, never 0, whose high half is well mixed."""
    key = (min(one, other) << 32 | max(one, other)) * 0x2545F4914F6CDD1D
    return (key ^ key >> 32 & 0xFFFFFFFF) * 0x5851F42D4C957F2D


@kernel
def _slot(table: np.ndarray, key: int) -> int:
    """Where `key` is, or the free slot where it would go."""
    mask = len(table) - 1
    slot = key >> 30 & mask
    while table[slot] and table[slot] != key:
        slot = slot + 1 & mask
    return slot


@kernel
def _fill(ends: np.ndarray, start: int, stop: int, table: np.ndarray) -> None:
    for edge in range(start, stop):
        key = _key(ends[2 * edge], ends[2 * edge + 1])
        table[_slot(table, key)] = key


@kernel
def _swap(ends: np.ndarray, start: int, partners: np.ndarray, table: np.ndarray) -> None:
    mask, last = len(table) - 1, len(partners) - 1
    mine = (2 * start - 1) % len(ends)
    for step in range(len(partners)):
        mine = mine + 2 if mine + 2 < len(ends) else 1
        prefetch(ends, partners[min(step + 2 * _LOOK_AHEAD, last)])
        soon = mine + 2 * _LOOK_AHEAD
        if soon < len(ends):
            theirs = partners[min(step + _LOOK_AHEAD, last)]
            for one in (ends[soon ^ 1], ends[theirs ^ 1]):
                prefetch(table, _key(one, ends[soon]) >> 30 & mask)
                prefetch(table, _key(one, ends[theirs]) >> 30 & mask)

        theirs = partners[step]
        a, b, c, d = ends[mine ^ 1], ends[mine], ends[theirs ^ 1], ends[theirs]
        if a == d or c == b or table[_slot(table, _key(a, d))] or table[_slot(table, _key(c, b))]:
            continue
        ends[mine], ends[theirs] = d, b
        for old, new in ((_key(a, b), _key(a, d)), (_key(c, d), _key(c, b))):
            # Keys that had stepped past the one removed move back, so that they are still found.
            hole = _slot(table, old)
            slot = hole + 1 & mask
            while table[slot]:
                if slot - (table[slot] >> 30) & mask >= slot - hole & mask:
                    table[hole], hole = table[slot], slot
                slot = slot + 1 & mask
            table[hole] = 0
            table[_slot(table, new)] = new
