"""Random graphs with the same degrees, by swapping the ends of edges."""

import numpy as np

from eventlab.network.graph import Graph
from eventlab.runtime.kernels import count_bits, kernel, matches_of_eight, prefetch
from eventlab.runtime.memory import aligned_rows
from eventlab.runtime.progress import spans

_SPAN = 1 << 17
_LOOK_AHEAD = 8

# The set of edges is a table whose rows are cache lines, each searched at once. A row has seven
# keys, of which 0 is none, and then the number that went on to later rows because it was full.
_KEY_BITS, _PASSED = 0b1111111, 7
_KEYS_PER_ROW = 2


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
    table = aligned_rows(edges // _KEYS_PER_ROW + 1, 8, np.int64).ravel()
    for start, stop in spans(edges, "Listing edges"):
        _fill(ends, start, stop, table)
    for start, stop in spans(sweeps * edges, "Rewiring", _SPAN):
        # Edge e has its source at 2e and its target at 2e + 1.
        _swap(ends, start, rng.integers(2 * edges, size=stop - start) | directed, table)
    return Graph(graph.nodes, ends[::2].copy(), ends[1::2].copy(), graph.weight)


@kernel
def _key(one: int, other: int) -> int:
    return min(one, other) << 32 | max(one, other)


@kernel
def _home(table: np.ndarray, key: int) -> int:
    """Where the first row that may hold `key` begins."""
    mixed = (key ^ key >> 29) * 0x2545F4914F6CDD1D >> 32 & 0xFFFFFFFF
    return mixed * (len(table) >> 3) >> 32 << 3


@kernel
def _holds(table: np.ndarray, key: int) -> bool:
    row = home = _home(table, key)
    while not matches_of_eight(table, row, key) & _KEY_BITS:
        passed, row = table[row + _PASSED], row + 8 if row + 8 < len(table) else 0
        if not passed or row == home:
            return False
    return True


@kernel
def _update(table: np.ndarray, key: int, adding: bool) -> None:
    """Add a key that is not in the set, or remove one that is."""
    row, sought = _home(table, key), 0 if adding else key
    while not matches_of_eight(table, row, sought) & _KEY_BITS:
        table[row + _PASSED] += 1 if adding else -1
        row = row + 8 if row + 8 < len(table) else 0
    found = matches_of_eight(table, row, sought)
    table[np.uint64(row + count_bits(~found & found - 1))] = key if adding else 0


@kernel
def _fill(ends: np.ndarray, start: int, stop: int, table: np.ndarray) -> None:
    for edge in range(start, stop):
        soon = min(edge + 4 * _LOOK_AHEAD, stop - 1)
        prefetch(table, _home(table, _key(ends[2 * soon], ends[2 * soon + 1])))
        _update(table, _key(ends[2 * edge], ends[2 * edge + 1]), True)


@kernel
def _edge_to(ends: np.ndarray, end: int) -> tuple[int, int]:
    return ends[np.uint64(end ^ 1)], ends[np.uint64(end)]


@kernel
def _swap(ends: np.ndarray, start: int, partners: np.ndarray, table: np.ndarray) -> None:
    last = len(partners) - 1
    mine = (2 * start - 1) % len(ends)
    for step in range(len(partners)):
        mine = mine + 2 if mine + 2 < len(ends) else 1
        if step + 2 * _LOOK_AHEAD <= last and mine + 2 * _LOOK_AHEAD < len(ends):
            prefetch(ends, partners[step + 2 * _LOOK_AHEAD])
            a, b = _edge_to(ends, mine + 2 * _LOOK_AHEAD)
            c, d = _edge_to(ends, partners[step + _LOOK_AHEAD])
            prefetch(table, _home(table, _key(a, d)))
            prefetch(table, _home(table, _key(c, b)))
            prefetch(table, _home(table, _key(a, b)))
            prefetch(table, _home(table, _key(c, d)))

        theirs = partners[step]
        (a, b), (c, d) = _edge_to(ends, mine), _edge_to(ends, theirs)
        if a == d or c == b or _holds(table, _key(a, d)) or _holds(table, _key(c, b)):
            continue
        ends[np.uint64(mine)], ends[np.uint64(theirs)] = d, b
        _update(table, _key(a, b), False)
        _update(table, _key(c, d), False)
        _update(table, _key(a, d), True)
        _update(table, _key(c, b), True)
