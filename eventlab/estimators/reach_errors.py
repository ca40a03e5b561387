"""How far the share of pairs that a path joins would move in another log of the same process."""

import math
from collections.abc import Callable

import numpy as np

from eventlab.estimators.errors import fixed_length_shifts
from eventlab.network import Network
from eventlab.network.spreading import SOURCES, spread
from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import spans
from eventlab.runtime.threads import parallel_map

#: The jackknife cuts a log into this many parts, and a long log into fewer.
_PARTS, _PARTS_IF_LONG, _LONG = 10, 5, 500_000
#: Groups draw their part from a list this long, which repeats.
_LOTS = 1 << 20


def share_error(
    network: Network, sources: np.ndarray, reaches: np.ndarray, reached_by: np.ndarray
) -> float:
    """From how many others each of `sources` reaches, and how many of them reach each node.

    A node moves the share by whom it reaches, by who reaches it, and by the paths through it.
    """
    nodes, rng = network.nodes, network.rng("errors of reach")
    shares = reaches / (nodes - 1)
    outward, inward = np.std(shares), np.std(reached_by / len(sources))
    variance = (outward + inward) ** 2 / nodes + outward**2 * (1 / len(sources) - 1 / nodes)

    parts = _PARTS if network.events < _LONG else _PARTS_IF_LONG
    taken = np.sort(rng.choice(len(sources), min(len(sources), SOURCES), replace=False))
    log, part_of = network.log, (rng.permutation(nodes) % parts).astype(np.int8)

    def jackknife(gone: Callable[[int, slice], np.ndarray], part_of: np.ndarray) -> float:
        return _variance_of_paths(network, sources[taken], shares[taken], parts, gone, part_of)

    def of_nodes(part: int, events: slice) -> np.ndarray:
        return (part_of.take(log.source[events]) == part) | (
            part_of.take(log.target[events]) == part
        )

    through = jackknife(of_nodes, part_of)
    if (group := log.group) is not None:
        # No node stands for a large group, whose members all gain their paths together.
        lots = rng.integers(parts, size=_LOTS, dtype=np.int8)
        by_groups = jackknife(
            lambda part, events: lots.take(group[events] % _LOTS) == part, np.full(nodes, -1)
        )
        through = max(through, by_groups)
    return math.sqrt(variance + through)


def _variance_of_paths(
    network: Network,
    sources: np.ndarray,
    shares: np.ndarray,
    parts: int,
    gone: Callable[[int, slice], np.ndarray],
    part_of: np.ndarray,
) -> float:
    """A jackknife of the share that the same sources reach. Each part takes away the events under
    the mask `gone(part, events)`, and the nodes whose `part_of` it is."""

    def without(part: int) -> tuple[np.ndarray, float]:
        lost = event_array(network.events, np.bool_)
        for start, stop in spans(network.events, "Leaving out events", 1 << 16):
            lost[start:stop] = gone(part, slice(start, stop))
        left = np.count_nonzero(part_of != part)
        reaches = spread(network, sources, np.array([network.events]), lost).reaches
        change = np.where(part_of[sources] == part, np.nan, reaches / max(left - 1, 1) - shares)
        return change, (1 - np.count_nonzero(lost) / network.events) * network.nodes / left

    changes, density = map(np.array, zip(*parallel_map(without, range(parts)), strict=True))
    if np.isnan(changes).all(axis=1).any():
        return 0.0
    change = np.nanmean(changes, axis=1)
    # So few sources differ by chance in what they lose, which is no scatter of the whole share.
    chance = np.nanvar(changes - np.nanmean(changes, axis=0) - change[:, None] + change.mean())
    chance *= 1 / len(sources) - 1 / network.nodes
    scatter = max(np.var(change), np.var(fixed_length_shifts(change, density)))
    return float(max(scatter - chance, 0) * (parts - 1))
