"""Core–periphery pairs, after Kojaku and Masuda (2018), New Journal of Physics 20, 043012.

Each node has a pair c, and is core (x = 1) or periphery (x = 0). With weights A, strengths d and
2M = Σd, the search maximises

    Q = (1/2M) Σ_ij (A_ij − d_i·d_j/2M)·(x_i + x_j − x_i·x_j)·[c_i = c_j]

A node's `part` is 2c + x.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from eventlab.algorithms.label_switching import LEAST_GAIN, Lists, switch_labels
from eventlab.algorithms.partitions import members_in_order, weight_inside
from eventlab.network.graph import Graph
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import task
from eventlab.runtime.threads import checkpoint, parallel_map


class Pairs(NamedTuple):
    #: Each node's pair and role. Not every number below `len(quality)` is a pair in use.
    pair: np.ndarray
    core: np.ndarray
    #: Each pair's term of Q.
    quality: np.ndarray


def find_pairs(
    graph: Graph,
    streams: Callable[[int], np.random.Generator],
    *,
    runs: int,
    merges: int,
    done: Sequence[Pairs] = (),
) -> list[Pairs]:
    """The outcome of each run, the best first. `streams(n)` gives run n its random numbers.

    A run switches labels from singleton cores, takes the two kinds of step that single moves
    cannot (`merges` rounds of joining pairs, then new roles), and switches labels again. The
    first runs may be `done` already.

    >>> path = Graph(3, np.int32([0, 1]), np.int32([1, 2]), np.ones(2, int))
    >>> find_pairs(path, np.random.default_rng, runs=1, merges=1)[0].core.tolist()
    [False, True, False]
    """
    lists = Lists.of(graph)

    def run(number: int) -> Pairs:
        rng = streams(number)
        part = np.arange(1, 2 * graph.nodes, 2, dtype=np.int32)
        switch_labels(lists, part, rng)
        for _ in range(merges):
            part = _merge_pairs(lists, part)
        part = _split_by_strength(graph, part)
        switch_labels(lists, part, rng)
        progress.advance()
        return Pairs(part >> 1, part & 1 == 1, pair_qualities(graph, part))

    with task("Finding cores", runs - len(done)) as progress:
        found = [*done, *parallel_map(run, range(len(done), runs))]
    return sorted(found, key=lambda pairs: -pairs.quality.sum())


def pair_qualities(graph: Graph, part: np.ndarray) -> np.ndarray:
    """Each pair's term of Q."""
    pair, core = part >> 1, part & 1
    to_periphery, to_core = weight_inside(graph, pair, core)
    linked = np.bincount(pair, to_core + core * to_periphery, graph.nodes)
    periphery, core = np.bincount(part, graph.strength, 2 * graph.nodes).reshape(-1, 2).T
    total = float(graph.strength.sum())
    return (linked - core * (core + 2 * periphery) / total) / total


def _split_by_strength(graph: Graph, part: np.ndarray) -> np.ndarray:
    """In each pair, make the core its strongest nodes, as many as is best, unless Q would fall.

    Single moves cannot swap a core and a periphery that came out the wrong way round.
    """
    pair, core = part >> 1, part & 1
    to_periphery, to_core = weight_inside(graph, pair, core)
    # The weakest first and, among equals, the latest.
    order = np.argsort((to_periphery + to_core) * graph.nodes - np.arange(graph.nodes))
    rank, lost = np.empty(graph.nodes, np.int32), np.zeros(graph.nodes, np.int64)
    rank[order] = np.arange(graph.nodes)
    _weigh_losses(graph.source, graph.target, graph.weight, pair, rank, lost)
    cut, sums = np.full(graph.nodes, -1), np.zeros((graph.nodes, 3))
    total = float(graph.strength.sum())
    _best_cuts(pair[order], graph.strength[order], lost, total, sums, cut)
    volume, within = (
        np.bincount(part, each, 2 * graph.nodes)[::2] for each in (graph.strength, to_periphery)
    )
    better = sums[:, 2] >= volume * volume / total - within
    return np.where(better[pair], 2 * pair + (rank > cut[pair]), part)


@kernel
def _weigh_losses(
    source: np.ndarray,
    target: np.ndarray,
    weight: np.ndarray,
    pair: np.ndarray,
    rank: np.ndarray,
    lost: np.ndarray,
) -> None:
    """An edge is lost to Q once both its ends are periphery: at the later of their ranks."""
    for edge in range(len(source)):
        one, other = np.uint32(source[edge]), np.uint32(target[edge])
        if pair[one] == pair[other]:
            lost[max(rank[one], rank[other])] += weight[edge]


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


def _merge_pairs(lists: Lists, part: np.ndarray) -> np.ndarray:
    """Join any two pairs that would each raise Q most by joining the other. Roles stay."""
    checkpoint()
    nodes, pair = len(part), part >> 1
    members = members_in_order(pair)
    volume = np.bincount(part, lists.strength, 2 * nodes)
    partner, scratch = (
        np.arange(nodes, dtype=np.int32),
        (np.zeros(nodes, np.int64), np.empty(nodes + 1, np.int32)),
    )
    _best_partners(*lists[:2], volume.sum(), members, part, volume, partner, *scratch)
    joined = (partner[partner[pair]] == pair) & (partner[pair] < pair)
    return np.where(joined, 2 * partner[pair] + (part & 1), part)


@kernel
def _best_partners(
    starts: np.ndarray,
    ties: np.ndarray,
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
        prefetch(starts, members[min(step + 16, len(members) - 1)])
        prefetch(ties, 2 * starts[members[min(step + 8, len(members) - 1)]])
        for place in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            other = part[np.uint32(ties[place, 0])]
            pair = np.uint32(other >> 1)
            weight = ties[place, 1] * ((pair != own) & (other | part[node]) & 1)
            near[np.uint64(count)] = pair
            count += (weight_to[pair] == 0) & (weight > 0)
            weight_to[pair] += weight
        if step + 1 < len(members) and part[members[step + 1]] >> 1 == own:
            continue
        best_gain, periphery, core = LEAST_GAIN, volume[2 * own], volume[2 * own + 1]
        for each in range(count):
            other = near[each]
            expected = (core + periphery) * volume[2 * other + 1] + core * volume[2 * other]
            gain, weight_to[other] = weight_to[other] - expected / total, 0
            if gain > best_gain:
                partner[own], best_gain = other, gain
        count = 0
