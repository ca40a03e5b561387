"""Moving single nodes between communities, and merging each community into one node.

A community with strength V, of which X leaves it, adds to one of two costs. With f(x) = x·log x:

    the map equation    f(ΣX) + Σ [f(X + V) − 2·f(X)]
    less modularity     ΣX + Σ V²/ΣV

Both are given up to a scale and a constant, in whole weights, so that no sum drifts.
"""

import math
from typing import NamedTuple

import numpy as np

from eventlab.algorithms.partitions import members_in_order
from eventlab.algorithms.ties import list_ties
from eventlab.network.graph import Graph
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.memory import aligned_rows
from eventlab.runtime.threads import checkpoint

_MOST_SWEEPS = 10
_EDGES_AT_A_TIME = 1 << 21
#: Up to this many nodes stay in the cache, and need no fetching ahead.
_CACHED = 1 << 15
#: Nodes are shuffled within runs of this many, which stay in the cache.
_RUN = 1 << 12
_X_LOG_X = np.arange(1 << 13) * np.log(np.maximum(np.arange(1 << 13), 1))


class Level(NamedTuple):
    """A graph whose nodes may each stand for many. A row of `ties` is a neighbour and a weight."""

    starts: np.ndarray
    ties: np.ndarray
    #: Each node's V and X.
    sums: np.ndarray

    @classmethod
    def of(cls, graph: Graph) -> Level:
        strength = graph.strength
        return cls(*list_ties(graph, strength.sum() + 1), np.column_stack([strength, strength]))

    @property
    def nodes(self) -> int:
        return len(self.sums)

    def merged(self, community: np.ndarray) -> tuple[Level, np.ndarray]:
        """The level whose nodes are these communities, and each present node's number in it."""
        checkpoint()
        used = np.zeros(self.nodes, bool)
        used[community] = True
        number = (np.cumsum(used, dtype=np.int32) - 1)[community]
        count = int(used.sum())
        starts, sums = np.zeros(count + 1, np.int64), np.zeros((count, 2), np.int64)
        ties = np.empty((len(self.ties) + 1, 2), self.ties.dtype)
        _merge(
            *self, number, members_in_order(number), np.zeros(count, ties.dtype), starts, ties, sums
        )
        return Level(starts, ties[: starts[-1]], sums), number

    def within(self, community: np.ndarray) -> Level:
        """The same nodes, with only the ties inside communities."""
        inner = Level(np.zeros_like(self.starts), np.empty_like(self.ties), self.sums * [1, 0])
        _keep_inside(self.starts, self.ties, community, *inner)
        return inner._replace(ties=inner.ties[: inner.starts[-1]])


def move_nodes(
    level: Level, community: np.ndarray, rng: np.random.Generator, modularity: bool
) -> None:
    """Move each node to where it costs least: a neighbour's community, or one of its own."""
    nodes = level.nodes
    # A community's row has its V, its X, and the weight to it from the node at hand.
    sums, waiting = aligned_rows(nodes, 4, level.ties.dtype), np.ones(nodes, bool)
    if np.array_equal(community, np.arange(nodes)):
        sums[:, :2] = level.sums
    else:
        _sum_communities(*level, community, sums)
    free, unused = np.flatnonzero(sums[:, 0] == 0), np.empty(nodes + 1, np.int32)
    unused[: len(free)] = free
    totals = np.array([sums[:, 0].sum(), sums[:, 1].sum(), len(free)], np.int64)
    state = waiting, community, sums, totals, unused, np.empty(nodes + 2, np.uint32)
    blocks = np.array_split(_shuffle_in_runs(nodes, rng), 1 + len(level.ties) // _EDGES_AT_A_TIME)
    for _ in range(_MOST_SWEEPS):
        for block in blocks:
            checkpoint()
            due = block[waiting[block]]
            _sweep(*level, modularity, _X_LOG_X, due, *state)
        if not waiting.any():
            return


def _shuffle_in_runs(nodes: int, rng: np.random.Generator) -> np.ndarray:
    """The nodes in random order, but with those of like number together."""
    order = np.arange(-(-nodes // _RUN) * _RUN if nodes > _RUN else nodes, dtype=np.int32)
    order = rng.permutation(rng.permuted(order.reshape(-1, min(nodes, _RUN)), axis=1)).ravel()
    return order[order < nodes]


@kernel
def _sum_communities(
    starts: np.ndarray, ties: np.ndarray, own: np.ndarray, community: np.ndarray, sums: np.ndarray
) -> None:
    for node in range(len(own)):
        home, leaving = community[node], 0
        for place in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            leaving += ties[place, 1] * (community[np.uint32(ties[place, 0])] != home)
        sums[home, 0] += own[node, 0]
        sums[home, 1] += leaving


@kernel
def _rise(x: int, step: int, table: np.ndarray) -> float:
    """f(x + step) − f(x)."""
    y = x + step
    before = table[np.uint64(x)] if x < len(table) else x * math.log(x)
    return (table[np.uint64(y)] if y < len(table) else y * math.log(y)) - before


@kernel
def _sweep(
    starts: np.ndarray,
    ties: np.ndarray,
    own: np.ndarray,
    modularity: bool,
    table: np.ndarray,
    order: np.ndarray,
    waiting: np.ndarray,
    community: np.ndarray,
    sums: np.ndarray,
    totals: np.ndarray,
    unused: np.ndarray,
    near: np.ndarray,
) -> None:
    # `totals` has ΣV, ΣX, and the height of the stack of `unused` numbers of communities.
    last = len(order) - 1
    for step in range(len(order)):
        # Each of these fetches what the next needs, some steps on.
        prefetch(starts, order[np.uint64(min(step + 12, last))])
        prefetch(own, 2 * order[np.uint64(min(step + 12, last))])
        prefetch(ties, 2 * starts[np.uint32(order[np.uint64(min(step + 6, last))])])
        later = starts[np.uint32(order[np.uint64(min(step + 3, last))])]
        soon = starts[np.uint32(order[np.uint64(min(step + 1, last))])]
        if len(sums) > _CACHED and max(later, soon) + 8 <= len(ties):
            for place in range(8):
                prefetch(community, ties[np.uint64(later + place), 0])
                prefetch(sums, 4 * community[np.uint32(ties[np.uint64(soon + place), 0])])

        node = np.uint32(order[step])
        begin, end = np.uint64(starts[node]), np.uint64(starts[node + 1])
        present, volume, leaving = np.uint32(community[node]), own[node, 0], own[node, 1]
        waiting[node] = False
        near[0], count, sums[present, 2] = present, np.uint64(1), 1
        for place in range(begin, end):
            other = np.uint32(community[np.uint32(ties[place, 0])])
            near[count] = other
            count += np.uint64(sums[other, 2] == 0)
            sums[other, 2] += ties[place, 1]
        sums[present, 2] -= 1

        # The node is taken out, and then put where it adds least. Staying wins a near tie.
        sums[present, 0] -= volume
        sums[present, 1] -= leaving - 2 * sums[present, 2]
        totals[1] -= leaving - 2 * sums[present, 2]
        if sums[present, 0]:
            near[count] = unused[totals[2] - 1]
            count += np.uint64(1)
        # Where the node is a small part of ΣX, f's series spares a logarithm for each candidate.
        smooth, inverse = leaving << 12 < totals[1], 1 / totals[1]
        slope = 1 + math.log(totals[1]) if smooth and not modularity else 0.0
        best, least, best_change = present, math.inf, 0
        for each in range(count):
            other = near[each]
            change, sums[other, 2] = leaving - 2 * sums[other, 2], 0
            size, exits = sums[other, 0], sums[other, 1]
            if modularity:
                cost = change + 2.0 * size * volume / totals[0]
            else:
                share = change * inverse
                cost = change * (slope + share * (0.5 - share / 6))
                if not smooth:
                    cost = _rise(totals[1], change, table)
                cost += _rise(exits + size, change + volume, table) - 2 * _rise(
                    exits, change, table
                )
            if cost < least:
                best, least, best_change = other, cost - 1e-14 * totals[0] * (each == 0), change
        if best != present and not sums[best, 0]:
            totals[2] -= 1
        elif best != present and not sums[present, 0]:
            unused[totals[2]] = present
            totals[2] += 1
        sums[best, 0] += volume
        sums[best, 1] += best_change
        totals[1] += best_change
        if best != present:
            community[node] = best
            for place in range(begin, end):
                neighbour = np.uint32(ties[place, 0])
                waiting[neighbour] |= community[neighbour] != best


@kernel
def _merge(
    starts: np.ndarray,
    ties: np.ndarray,
    own: np.ndarray,
    community: np.ndarray,
    members: np.ndarray,
    weight_to: np.ndarray,
    new_starts: np.ndarray,
    new_ties: np.ndarray,
    sums: np.ndarray,
) -> None:
    # `members` lists the nodes community by community.
    free, last = 0, len(members) - 1
    for step in range(len(members)):
        later = members[np.uint64(min(step + 16, last))]
        prefetch(starts, later)
        prefetch(own, 2 * later)
        prefetch(community, later)
        soon = starts[np.uint32(members[np.uint64(min(step + 8, last))])]
        prefetch(ties, 2 * soon)
        prefetch(ties, 2 * soon + 12)
        node = np.uint32(members[step])
        home = np.uint32(community[node])
        sums[home, 0] += own[node, 0]
        for place in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            other = np.uint32(community[np.uint32(ties[place, 0])])
            new_ties[np.uint64(free), 0] = other
            free += (weight_to[other] == 0) & (other != home)
            weight_to[other] += ties[place, 1] * (other != home)
        if step == last or community[members[step + 1]] != home:
            for row in range(np.uint64(new_starts[home]), np.uint64(free)):
                other = np.uint32(new_ties[row, 0])
                new_ties[row, 1], weight_to[other] = weight_to[other], 0
                sums[home, 1] += new_ties[row, 1]
            new_starts[home + 1] = free


@kernel
def _keep_inside(
    starts: np.ndarray,
    ties: np.ndarray,
    community: np.ndarray,
    new_starts: np.ndarray,
    new_ties: np.ndarray,
    sums: np.ndarray,
) -> None:
    free = 0
    for node in range(len(community)):
        kept = 0
        for place in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            inside = community[np.uint32(ties[place, 0])] == community[node]
            new_ties[np.uint64(free), 0] = ties[place, 0]
            new_ties[np.uint64(free), 1] = ties[place, 1]
            kept += ties[place, 1] * inside
            free += inside
        sums[node, 1] = kept
        new_starts[node + 1] = free
