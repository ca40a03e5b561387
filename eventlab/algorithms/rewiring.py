"""Random graphs with the same degrees, by swapping the ends of edges."""

import numpy as np

from eventlab.network.graph import Graph
from eventlab.runtime.kernels import kernel, lowest_bit, matches_of_eight, prefetch
from eventlab.runtime.memory import aligned_rows
from eventlab.runtime.progress import spans

_SPAN = 1 << 17
_LOOK_AHEAD = 8

# The set of edges is a table whose rows are cache lines, each searched at once. A row has seven
# keys, of which 0 is none, and then the number that went on to later rows because it was full.
# Where a matrix of bits is smaller, the table is that instead, and `side` is its side, not 0.
_KEY_BITS, _PASSED = 0b1111111, 7
_KEYS_PER_ROW = 3


def rewire(
    graph: Graph,
    rng: np.random.Generator,
    *,
    directed: bool = True,
    sweeps: int = 10,
    cuts: np.ndarray | None = None,
) -> Graph:
    """Turn pairs of edges a–b, c–d into a–d, c–b (Maslov and Sneppen 2002).

    In each sweep, every edge tries one random partner. A swap that would make a self-loop or
    repeat an edge is refused and still counts, so all the graphs within reach are equally likely.
    Edge e keeps its position and its weight, and each node its degree.

    If `directed`, each node also keeps its numbers of edges as source and as target. Otherwise
    the order of an edge's ends means nothing, and a–c, b–d is tried as often. With `cuts`, which
    run from 0 to the number of edges, only edges between the same two cuts are paired.

    >>> ring = Graph(9, np.arange(9, dtype="i4"), np.arange(1, 10, dtype="i4") % 9, np.ones(9, int))
    >>> rewire(ring, np.random.default_rng(0)).degree.tolist()
    [2, 2, 2, 2, 2, 2, 2, 2, 2]
    """
    edges = graph.edges
    ends = np.column_stack([graph.source, graph.target]).ravel()
    rows, matrix_rows = edges // _KEYS_PER_ROW + 1, graph.nodes**2 // 512 + 1
    side = graph.nodes if matrix_rows < rows else 0
    table = aligned_rows(min(rows, matrix_rows), 8, np.int64).ravel()
    for start, stop in spans(edges, "Listing edges"):
        _fill(ends, start, stop, table, side)
    if cuts is not None:
        block_of = np.repeat(np.arange(len(cuts) - 1, dtype=np.int32), np.diff(cuts))
    for start, stop in spans(sweeps * edges, "Rewiring", _SPAN):
        # Edge e has its source at 2e and its target at 2e + 1.
        if cuts is None:
            partners = rng.integers(2 * edges, size=stop - start)
        else:
            block = block_of.take(np.arange(start, stop), mode="wrap")
            partners = rng.integers(2 * cuts[block], 2 * cuts[block + 1])
        _swap(ends, start, partners | directed, table, side)
    return Graph(graph.nodes, ends[::2].copy(), ends[1::2].copy(), graph.weight)


@kernel
def _key(one: int, other: int, side: int) -> int:
    return min(one, other) * (side or 1 << 32) + max(one, other)


@kernel
def _home(table: np.ndarray, key: int, side: int) -> int:
    """Where to look for `key` first."""
    if side:
        return key >> 6
    mixed = (key ^ key >> 29) * 0x2545F4914F6CDD1D >> 32 & 0xFFFFFFFF
    return mixed * (len(table) >> 3) >> 32 << 3


@kernel
def _holds(table: np.ndarray, key: int, side: int) -> bool:
    row = home = _home(table, key, side)
    if side:
        return table[np.uint64(row)] >> (key & 63) & 1 == 1
    while not matches_of_eight(table, row, key) & _KEY_BITS:
        passed, row = table[row + _PASSED], row + 8 if row + 8 < len(table) else 0
        if not passed or row == home:
            return False
    return True


@kernel
def _update(table: np.ndarray, key: int, side: int, adding: bool) -> None:
    """Add a key that is not in the set, or remove one that is."""
    row, sought = _home(table, key, side), 0 if adding else key
    if side:
        table[np.uint64(row)] ^= 1 << (key & 63)
        return
    while not matches_of_eight(table, row, sought) & _KEY_BITS:
        table[row + _PASSED] += 1 if adding else -1
        row = row + 8 if row + 8 < len(table) else 0
    slot = lowest_bit(matches_of_eight(table, row, sought))
    table[np.uint64(row + slot)] = key if adding else 0


@kernel
def _fill(ends: np.ndarray, start: int, stop: int, table: np.ndarray, side: int) -> None:
    for edge in range(start, stop):
        soon = min(edge + 4 * _LOOK_AHEAD, stop - 1)
        prefetch(table, _home(table, _key(ends[2 * soon], ends[2 * soon + 1], side), side))
        _update(table, _key(ends[2 * edge], ends[2 * edge + 1], side), side, True)


@kernel
def _keys(ends: np.ndarray, mine: int, theirs: int, side: int) -> tuple[int, int, int, int]:
    """The two edges that a swap of these ends would make, and the two that it would break."""
    a, b = ends[np.uint64(mine ^ 1)], ends[np.uint64(mine)]
    c, d = ends[np.uint64(theirs ^ 1)], ends[np.uint64(theirs)]
    return _key(a, d, side), _key(c, b, side), _key(a, b, side), _key(c, d, side)


@kernel
def _swap(ends: np.ndarray, start: int, partners: np.ndarray, table: np.ndarray, side: int) -> None:
    last = len(partners) - 1
    mine = (2 * start - 1) % len(ends)
    for step in range(len(partners)):
        mine = mine + 2 if mine + 2 < len(ends) else 1
        if step + 2 * _LOOK_AHEAD <= last and mine + 2 * _LOOK_AHEAD < len(ends):
            prefetch(ends, partners[step + 2 * _LOOK_AHEAD])
            for key in _keys(ends, mine + 2 * _LOOK_AHEAD, partners[step + _LOOK_AHEAD], side):
                prefetch(table, _home(table, key, side))

        theirs = partners[step]
        one, other = np.uint64(mine), np.uint64(theirs)
        if ends[np.uint64(mine ^ 1)] == ends[other] or ends[np.uint64(theirs ^ 1)] == ends[one]:
            continue
        made, also_made, broken, also_broken = _keys(ends, mine, theirs, side)
        if _holds(table, made, side) or _holds(table, also_made, side):
            continue
        ends[one], ends[other] = ends[other], ends[one]
        _update(table, broken, side, False)
        _update(table, also_broken, side, False)
        _update(table, made, side, True)
        _update(table, also_made, side, True)
