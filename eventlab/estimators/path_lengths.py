"""The mean distance, the effective diameter and the giant share, and their errors."""

import math
from itertools import chain

import numpy as np

from eventlab.algorithms.distances import MOST_BATCHES, MOST_SOURCES, count_distances
from eventlab.estimators.searches import enough_searches
from eventlab.network import Graph
from eventlab.network.adjacency import Adjacency
from eventlab.runtime.progress import spans, task
from eventlab.runtime.threads import parallel_map

_RESAMPLES, _MOST_BINS = 200, 1000
#: In a graph this many steps deep, sources seldom reach a node together. They get that many steps.
_DEEP, _MOST_LONE_STEPS = 200, 20_000_000
#: The jackknife leaves out one node in this many.
_GROUPS = 10


def count_in_batches(adjacency: Adjacency, sources: np.ndarray, least: int) -> np.ndarray:
    """A row for each of at least so many batches of sources: the nodes at distance 1, 2, …"""
    count = max(min(least, len(sources)), math.ceil(len(sources) / MOST_SOURCES))
    batches = np.array_split(sources, count)

    def search(first: int) -> np.ndarray:
        counts = count_distances(adjacency, batches[first : first + MOST_BATCHES])
        progress.advance(len(counts))
        return counts[:, 1:]

    with task("Finding shortest paths", count) as progress:
        rows = list(chain(*parallel_map(search, range(0, count, MOST_BATCHES))))
    furthest = max(map(len, rows))
    return np.array([np.pad(row, (0, furthest - len(row))) for row in rows], float)


def enough_sources(graph: Graph, node: int) -> int:
    """1,024, or down to 32 in a large graph that is deep from `node`, where no step is shared."""
    affordable = max(32, _MOST_LONE_STEPS // graph.edges)
    if affordable >= 1024 or count_distances(graph.adjacency, [np.array([node])]).size < _DEEP:
        return 1024
    return affordable


def mean_and_diameter(counts: np.ndarray) -> np.ndarray:
    """From the pairs at distance 1, 2, …: their mean, and where the share within d reaches 0.9.

    >>> mean_and_diameter(np.array([5, 5])).tolist()
    [1.5, 1.8]
    """
    within, distance = np.append(0, counts.cumsum()) / counts.sum(), np.arange(len(counts) + 1)
    return np.array([np.average(distance[1:], weights=counts), np.interp(0.9, within, distance)])


def sampling_errors(batches: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """The errors that come from which nodes are sources, where that `share` of them are.

    A node is both a source and a target, so its own remoteness gives four times the variance that
    a target's does, which `graph_errors` has. A bootstrap over the batches finds the rest, with
    the error of the sample; a jackknife would miss the kinks in the effective diameter.
    """
    count, width = len(batches), math.ceil(batches.shape[1] / _MOST_BINS)
    batches = np.add.reduceat(batches, range(0, batches.shape[1], width), axis=1)
    scale = math.sqrt((1 - share + 3 * share) * count / (count - 1))
    weights = rng.multinomial(count, np.full(count, 1 / count), _RESAMPLES)
    others = [
        mean_and_diameter(np.einsum("b,bd", weights[each], batches))
        for each, _ in spans(_RESAMPLES, "Resampling paths", 1)
    ]
    return width * scale * np.std(others, axis=0, ddof=1)


def graph_errors(
    graph: Graph, giant: np.ndarray, sources: int, rng: np.random.Generator
) -> np.ndarray:
    """A jackknife over groups of nodes. All search from the same sources, which none leaves out."""
    order = rng.permutation(giant)
    kept = min(len(giant) // 4, sources // 4, MOST_BATCHES * MOST_SOURCES)
    group = np.full(graph.nodes, -1, np.int8)
    group[order[kept:]] = np.arange(len(giant) - kept) % _GROUPS
    if not kept:
        return np.zeros(2)

    def without(left_out: int) -> np.ndarray:
        edges = (group[graph.source] != left_out) & (group[graph.target] != left_out)
        if not edges.any():
            return np.zeros(1)
        return count_in_batches(graph.with_edges(edges).adjacency, order[:kept], 1).sum(axis=0)

    # In a large graph, a few of the groups give the spread well enough.
    counts = parallel_map(without, range(enough_searches(graph, least=4)))
    found = [mean_and_diameter(each) for each in counts if each.any()]
    if len(found) < 2:
        return np.zeros(2)
    variance = np.var(found, axis=0, ddof=1) * (_GROUPS - 1) ** 2 / _GROUPS
    return np.sqrt(variance / (1 - kept / len(giant)))


def crowding_errors(graph: Graph, counts: np.ndarray) -> np.ndarray:
    """What no jackknife sees: in a log of fixed length, a hub's events are taken from the others.

    A further event makes a new edge as often as edges have just one (Good and Turing). That moves
    pairs between one step and two, which matters only in a dense graph.
    """
    events = graph.strength.std() * math.sqrt(graph.nodes)
    more = events * np.mean(graph.weight == 1) / graph.weight.sum()
    moved = np.append(counts, 0)
    moved[:2] += np.array([-1, 1]) * min(more, 1) * counts[0]
    return np.abs(mean_and_diameter(moved) - mean_and_diameter(counts))


def giant_share_error(size: np.ndarray) -> float:
    """From the components' sizes: χ·√(g(1 − g)/N), as in a random graph.

    χ is the mean size of the component of a node outside the largest. It grows without bound near
    the point where a giant appears. One stray node is allowed for, even if none was seen.

    >>> round(giant_share_error(np.array([900] + [2] * 50)), 3)
    0.019
    """
    nodes, largest = int(size.sum()), int(size.max())
    others, share = np.delete(size, size.argmax()).astype(float), largest / nodes
    mean_size = (np.sum(others**2) + 1) / (others.sum() + 1)
    error = mean_size * math.sqrt(share * (others.sum() + 1)) / nodes
    return float(min(error, share / 2, (others.sum() + 1) / nodes))
