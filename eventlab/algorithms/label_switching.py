"""Moving single nodes between the parts of core–periphery pairs. `cores` defines the terms."""

import itertools
from typing import NamedTuple

import numpy as np

from eventlab.algorithms.ties import list_ties
from eventlab.network.graph import Graph
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.threads import checkpoint

LEAST_GAIN = 1e-9
_EDGES_AT_A_TIME = 1 << 22
#: A digest pays for its upkeep if the node has this many times more neighbours than it has rows.
_LEAST_SAVING = 8
#: A search may crawl along a chain, one move to a sweep. So after this many sweeps, or at once
#: above that many nodes, it ends when fewer than one node in a thousand moves.
_PATIENCE, _LARGE = 60, 100_000


class Lists(NamedTuple):
    """A graph's adjacency. Each row of `ties` is a neighbour and the weight of the edge to it."""

    starts: np.ndarray
    ties: np.ndarray
    #: Sums of these floats are exact.
    strength: np.ndarray

    @classmethod
    def of(cls, graph: Graph) -> Lists:
        largest = max(graph.strength.max(), 2 * graph.nodes)
        return cls(*list_ties(graph, largest), graph.strength.astype(float))


def switch_labels(lists: Lists, part: np.ndarray, rng: np.random.Generator) -> None:
    """Move nodes, in random order, until no single move raises Q.

    A node whose many neighbours lie in few parts keeps a *digest*: rows of a part and its weight,
    to which a neighbour that moves adds two more. It lies in `digests` where the node's ties lie
    in theirs, and has `rows[node]` rows. One that fills up is dropped.
    """
    nodes = len(part)
    volume = np.bincount(part, lists.strength, 2 * nodes)
    digests, rows = np.empty_like(lists.ties), np.zeros(nodes, np.int32)
    scratch = np.zeros(2 * nodes, lists.ties.dtype), np.empty(nodes + 1, np.uint32)
    # Runs of like numbers would suit the cache, but the share of cores then depends on their order.
    order = rng.permutation(nodes)
    blocks = np.array_split(order, min(nodes, 1 + len(lists.ties) // _EDGES_AT_A_TIME))
    # Most moves follow a neighbour's, so only such nodes are tried again until none is left.
    # Only a sweep over all of them can show that the search is over.
    waiting, everyone, total = np.ones(nodes, bool), True, volume.sum()
    patience = 0 if nodes > _LARGE else _PATIENCE
    for sweep in itertools.count():
        moves = 0
        for block in blocks:
            checkpoint()
            due = block if everyone else block[waiting[block]]
            moves += _sweep(*lists, total, due, waiting, part, volume, digests, rows, *scratch)
        if (everyone and not moves) or (sweep >= patience and moves < nodes // 1000):
            return
        everyone = not moves


@kernel
def _sweep(
    starts: np.ndarray,
    ties: np.ndarray,
    strength: np.ndarray,
    total: float,
    order: np.ndarray,
    waiting: np.ndarray,
    part: np.ndarray,
    volume: np.ndarray,
    digests: np.ndarray,
    rows: np.ndarray,
    weight_to: np.ndarray,
    near: np.ndarray,
) -> int:
    moves, last = 0, len(order) - 1
    for step in range(len(order)):
        prefetch(starts, order[min(step + 8, last)])
        prefetch(strength, order[min(step + 8, last)])
        soon = order[min(step + 4, last)]
        if rows[soon]:
            prefetch(digests, 2 * starts[soon])
        else:
            for line in range(min(16, 1 + (starts[soon + 1] - starts[soon]) // 8)):
                prefetch(ties, 2 * starts[soon] + 16 * line)
        later, sooner = starts[order[min(step + 2, last)]], starts[order[min(step + 1, last)]]
        if len(part) > _LARGE and max(later, sooner) + 8 <= len(ties):
            for place in range(8):
                prefetch(part, ties[np.uint64(later + place), 0])
                other = np.uint32(part[np.uint32(ties[np.uint64(sooner + place), 0])])
                prefetch(weight_to, other)
                prefetch(volume, other)

        node = order[step]
        waiting[node] = False
        begin, end = np.uint64(starts[node]), np.uint64(starts[node + 1])
        present, share = np.uint32(part[node]), strength[node] / total
        volume[present] -= strength[node]
        near[0], count = present, np.uint64(1)
        for place in range(begin, begin + np.uint64(rows[node]) if rows[node] else end):
            if rows[node]:
                other, weight = np.uint32(digests[place, 0]), digests[place, 1]
            else:
                other, weight = np.uint32(part[np.uint32(ties[place, 0])]), ties[place, 1]
            near[count] = other
            count += np.uint64(weight_to[other] == 0)
            weight_to[other] += weight

        best, best_gain = present, -np.inf
        for each in range(count):
            periphery, core = np.uint32(near[each] & ~1), np.uint32(near[each] | 1)
            as_periphery = weight_to[core] - share * volume[core]
            as_core = (
                as_periphery
                + weight_to[periphery]
                - share * (volume[periphery] + 0.5 * strength[node])
            )
            if each == 0:
                # The margin grows with the rounding error, so that no move is ever undone.
                margin = max(LEAST_GAIN, 1e-14 * strength[node])
                best_gain = (as_core if present & 1 else as_periphery) + margin
            elif max(as_periphery, as_core) <= best_gain or not weight_to[near[each]]:
                continue
            if as_periphery > best_gain:
                best, best_gain = periphery, as_periphery
            if as_core > best_gain:
                best, best_gain = core, as_core

        free = begin
        if rows[node] or _LEAST_SAVING * np.int64(count) <= np.int64(end - begin):
            for each in range(count):
                if weight_to[near[each]]:
                    digests[free, 0], digests[free, 1] = near[each], weight_to[near[each]]
                    weight_to[near[each]] = 0
                    free += np.uint64(1)
        else:
            for each in range(count):
                weight_to[near[each]] = 0
        rows[node] = free - begin

        volume[best] += strength[node]
        if best == present:
            continue
        part[node] = best
        moves += 1
        for place in range(begin, end):
            other, weight = np.uint32(ties[place, 0]), ties[place, 1]
            waiting[other] = True
            if rows[other]:
                free = np.uint64(starts[other] + rows[other])
                if np.int64(free) + 2 > starts[other + 1]:
                    rows[other] = 0
                    continue
                digests[free, 0], digests[free, 1] = present, -weight
                digests[free + np.uint64(1), 0], digests[free + np.uint64(1), 1] = best, weight
                rows[other] += 2
    return moves
