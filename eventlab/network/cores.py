"""Core–periphery pairs, after Kojaku and Masuda (2018), New Journal of Physics 20, 043012.

Each node has a pair c, and is core (x = 1) or periphery (x = 0). With weights A, strengths d and
2M = Σd, the search maximises

    Q = (1/2M) Σ_ij (A_ij − d_i·d_j/2M)·(x_i + x_j − x_i·x_j)·[c_i = c_j]

A node's `part` is 2c + x.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eventlab.network.graph import Graph
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import task
from eventlab.runtime.threads import checkpoint, parallel_map

_LEAST_GAIN = 1e-9
_EDGES_AT_A_TIME = 1 << 22


class Pairs(NamedTuple):
    #: Each node's pair and role. Not every number below `len(quality)` is a pair in use.
    pair: np.ndarray
    core: np.ndarray
    #: Each pair's term of Q.
    quality: np.ndarray


class _Lists(NamedTuple):
    """A graph's adjacency, with weights in place of edges. Sums of these floats are exact."""

    starts: np.ndarray
    neighbour: np.ndarray
    weight: np.ndarray
    strength: np.ndarray


def find_pairs(
    graph: Graph, streams: Callable[[int], np.random.Generator], *, runs: int, merges: int
) -> list[Pairs]:
    """The outcome of each run, the best first. `streams(n)` gives run n its random numbers.

    A run switches labels from singleton cores, takes the two kinds of step that single moves
    cannot (`merges` rounds of joining pairs, then new roles), and switches labels again.
    """
    starts, neighbour, edge = graph.adjacency
    lists = _Lists(
        starts, neighbour, graph.weight.astype(float)[edge], graph.strength.astype(float)
    )

    def run(number: int) -> Pairs:
        rng = streams(number)
        part = np.arange(1, 2 * graph.nodes, 2, dtype=np.int32)
        _switch_labels(lists, part, rng)
        for _ in range(merges):
            part = _merge_pairs(lists, part)
        part = _split_by_strength(graph, part)
        _switch_labels(lists, part, rng)
        progress.advance()
        return Pairs(part >> 1, part & 1 == 1, pair_qualities(graph, part))

    with task("Finding cores", runs) as progress:
        return sorted(parallel_map(run, range(runs)), key=lambda pairs: -pairs.quality.sum())


def pair_qualities(graph: Graph, part: np.ndarray) -> np.ndarray:
    """Each pair's term of Q."""
    linked = np.zeros(graph.nodes)
    _sum_inside(graph.source, graph.target, graph.weight, part, linked)
    periphery, core = np.bincount(part, graph.strength, 2 * graph.nodes).reshape(-1, 2).T
    total = float(graph.strength.sum())
    return (2 * linked - core * (core + 2 * periphery) / total) / total


@kernel
def _sum_inside(
    source: np.ndarray, target: np.ndarray, weight: np.ndarray, part: np.ndarray, linked: np.ndarray
) -> None:
    for edge in range(len(source)):
        one, other = part[source[edge]], part[target[edge]]
        linked[one >> 1] += weight[edge] * ((one >> 1 == other >> 1) & (one | other) & 1)


def _switch_labels(lists: _Lists, part: np.ndarray, rng: np.random.Generator) -> None:
    """Move nodes, in random order, until no single move raises Q."""
    nodes = len(part)
    volume = np.bincount(part, lists.strength, 2 * nodes)
    scratch = np.zeros(2 * nodes), np.empty(nodes + 1, np.int32)
    order = rng.permutation(nodes)
    blocks = np.array_split(order, min(nodes, 1 + len(lists.weight) // _EDGES_AT_A_TIME))
    # Most moves follow a neighbour's, so only such nodes are tried again until none is left.
    # Only a sweep over all of them can show that the search is over.
    waiting, everyone = np.ones(nodes, bool), True
    while True:
        moves = 0
        for block in blocks:
            checkpoint()
            due = block if everyone else block[waiting[block]]
            moves += _sweep(*lists, volume.sum(), due, waiting, part, volume, *scratch)
        if everyone and not moves:
            return
        everyone = not moves


@kernel
def _sweep(
    starts: np.ndarray,
    neighbour: np.ndarray,
    weight: np.ndarray,
    strength: np.ndarray,
    total: float,
    order: np.ndarray,
    waiting: np.ndarray,
    part: np.ndarray,
    volume: np.ndarray,
    weight_to: np.ndarray,
    near: np.ndarray,
) -> int:
    moves, last = 0, len(order) - 1
    for step in range(len(order)):
        prefetch(starts, order[min(step + 8, last)])
        ahead = starts[order[min(step + 4, last)]]
        prefetch(neighbour, ahead)
        prefetch(weight, ahead)
        node = order[step]
        waiting[node] = False
        present, share = part[node], strength[node] / total
        volume[present] -= strength[node]
        near[0], count = present, 1
        for place in range(starts[node], starts[node + 1]):
            other = part[neighbour[place]]
            near[count] = other
            count += weight_to[other] == 0
            weight_to[other] += weight[place]

        best, best_gain = present, -np.inf
        for each in range(count):
            periphery, core = near[each] & ~1, near[each] | 1
            as_periphery = weight_to[core] - share * volume[core]
            as_core = (
                as_periphery
                + weight_to[periphery]
                - share * (volume[periphery] + 0.5 * strength[node])
            )
            if each == 0:
                # The margin grows with the rounding error, so that no move is ever undone.
                margin = max(_LEAST_GAIN, 1e-14 * strength[node])
                best_gain = (as_core if present & 1 else as_periphery) + margin
            if as_periphery > best_gain:
                best, best_gain = periphery, as_periphery
            if as_core > best_gain:
                best, best_gain = core, as_core
        for each in range(count):
            weight_to[near[each]] = 0

        volume[best] += strength[node]
        if best != present:
            part[node] = best
            moves += 1
            for place in range(starts[node], starts[node + 1]):
                waiting[neighbour[place]] = True
    return moves


def _split_by_strength(graph: Graph, part: np.ndarray) -> np.ndarray:
    """In each pair, make the core its strongest nodes, as many as is best, unless Q would fall.

    Single moves cannot swap a core and a periphery that came out the wrong way round.
    """
    pair = part >> 1
    inside = graph.with_edges(np.flatnonzero(pair[graph.source] == pair[graph.target]))
    # The weakest first and, among equals, the latest.
    order = np.argsort(inside.strength * graph.nodes - np.arange(graph.nodes))
    rank = np.empty_like(order)
    rank[order] = np.arange(graph.nodes)
    # An edge is lost to Q once both its ends are periphery.
    completed = np.maximum(rank[inside.source], rank[inside.target])
    lost = np.bincount(completed, inside.weight, graph.nodes)
    cut = np.full(graph.nodes, -1)
    total = float(graph.strength.sum())
    _best_cuts(pair[order], graph.strength[order], lost, total, np.zeros((graph.nodes, 3)), cut)
    split = 2 * pair + (rank > cut[pair])
    better = pair_qualities(graph, split) >= pair_qualities(graph, part)
    return np.where(better[pair], split, part)


@kernel
def _best_cuts(
    pair: np.ndarray,
    strength: np.ndarray,
    lost: np.ndarray,
    total: float,
    sums: np.ndarray,
    cut: np.ndarray,
) -> None:
    """Move nodes to the periphery one by one, and note the last at which each pair did best.

    A periphery of strength D, with weight W inside it, adds (D²/2M − 2W)/2M to Q.
    """
    for rank in range(len(pair)):
        own = pair[rank]
        sums[own, 0] += strength[rank]
        sums[own, 1] += lost[rank]
        gain = sums[own, 0] * sums[own, 0] / total - 2 * sums[own, 1]
        if gain > sums[own, 2]:
            sums[own, 2], cut[own] = gain, rank


def _merge_pairs(lists: _Lists, part: np.ndarray) -> np.ndarray:
    """Join any two pairs that would each raise Q most by joining the other. Roles stay."""
    checkpoint()
    nodes, pair = len(part), part >> 1
    members = np.argsort(pair.astype(np.int64) * nodes + np.arange(nodes))
    volume = np.bincount(part, lists.strength, 2 * nodes)
    partner, scratch = (
        np.arange(nodes, dtype=np.int32),
        (np.zeros(nodes), np.empty(nodes, np.int32)),
    )
    _best_partners(*lists[:3], volume.sum(), members, part, volume, partner, *scratch)
    joined = (partner[partner[pair]] == pair) & (partner[pair] < pair)
    return np.where(joined, 2 * partner[pair] + (part & 1), part)


@kernel
def _best_partners(
    starts: np.ndarray,
    neighbour: np.ndarray,
    weight: np.ndarray,
    total: float,
    members: np.ndarray,
    part: np.ndarray,
    volume: np.ndarray,
    partner: np.ndarray,
    weight_to: np.ndarray,
    near: np.ndarray,
) -> None:
    """`members` lists the nodes pair by pair. Only edges with a core at an end count."""
    count = 0
    for step in range(len(members)):
        node = members[step]
        own = part[node] >> 1
        for place in range(starts[node], starts[node + 1]):
            other = part[neighbour[place]]
            if other >> 1 != own and (other | part[node]) & 1:
                near[count] = other >> 1
                count += weight_to[other >> 1] == 0
                weight_to[other >> 1] += weight[place]
        if step + 1 < len(members) and part[members[step + 1]] >> 1 == own:
            continue
        best_gain, periphery, core = _LEAST_GAIN, volume[2 * own], volume[2 * own + 1]
        for each in range(count):
            other = near[each]
            expected = (core + periphery) * volume[2 * other + 1] + core * volume[2 * other]
            gain, weight_to[other] = weight_to[other] - expected / total, 0
            if gain > best_gain:
                partner[own], best_gain = other, gain
        count = 0
