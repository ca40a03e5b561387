"""The mean distance, the effective diameter and the giant share, and their errors."""

import math
from collections.abc import Sequence

import numpy as np

from eventlab.algorithms.distances import MOST_BATCHES, MOST_SOURCES, count_distances, is_deep
from eventlab.estimators.errors import lumpiness
from eventlab.estimators.searches import enough_searches
from eventlab.network import Graph
from eventlab.network.adjacency import Adjacency
from eventlab.runtime.progress import spans, task
from eventlab.runtime.threads import parallel_map

_RESAMPLES, _MOST_BINS = 200, 1000
#: In a graph this many steps deep, sources seldom reach a node together. They get that many steps.
_DEEP, _MOST_LONE_STEPS = 200, 20_000_000
#: One search serves this many sources. A graph gets as many searches as fit in so many edges.
_FULL_SEARCH, _MOST_SHARED_STEPS = MOST_BATCHES * MOST_SOURCES, 4_000_000
#: The jackknife leaves out one node in this many.
_GROUPS = 10


def count_in_batches(
    adjacency: Adjacency,
    batches: Sequence[np.ndarray],
    group: np.ndarray | None = None,
    left_out: Sequence[int] = (),
) -> np.ndarray:
    """A row for each batch of sources: the nodes at distance 1, 2, …"""

    def search(first: int) -> np.ndarray:
        part = slice(first, first + MOST_BATCHES)
        counts = count_distances(adjacency, batches[part], group, left_out[part])
        progress.advance(len(counts))
        return counts[:, 1:]

    with task("Finding shortest paths", len(batches)) as progress:
        found = parallel_map(search, range(0, len(batches), MOST_BATCHES))
    if len(found) == 1:
        return found[0]
    furthest = max(each.shape[1] for each in found)
    return np.vstack([np.pad(each, ((0, 0), (0, furthest - each.shape[1]))) for each in found])


def in_batches(sources: np.ndarray, least: int = 1) -> list[np.ndarray]:
    """At least so many batches, if there are enough sources."""
    return np.array_split(sources, max(min(least, len(sources)), -(-len(sources) // MOST_SOURCES)))


def enough_sources(graph: Graph, node: int) -> int:
    """1,024; down to 256 in a large graph; and down to 32 if it is also deep from `node`, where
    no step is shared."""
    shared = _FULL_SEARCH * min(max(_MOST_SHARED_STEPS // graph.edges, 1), 4)
    alone = max(32, _MOST_LONE_STEPS // graph.edges)
    return alone if alone < shared and is_deep(graph.adjacency, node, _DEEP) else shared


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
    kept = min(len(giant) // 4, sources // 4, _FULL_SEARCH)
    if not kept:
        return np.zeros(2)
    if kept < _FULL_SEARCH < len(giant) // 100:
        # Among so few sources, one that is cut off with its only partners would swamp the rest.
        order = order[np.argsort(graph.degree[order] < 3, kind="stable")]
    group = np.full(graph.nodes, _GROUPS, np.uint8)
    group[order[kept:]] = np.arange(len(giant) - kept) % _GROUPS
    # In a large graph, a few of the groups give the spread well enough.
    groups, batches = enough_searches(graph, least=4), in_batches(order[:kept])
    left_out = np.arange(groups).repeat(len(batches)).tolist()
    counts = count_in_batches(graph.adjacency, batches * groups, group, left_out)
    counts = counts.reshape(groups, len(batches), counts.shape[1]).sum(axis=1)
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
    moved = np.append(counts, 0.0)
    moved[:2] += np.array([-1, 1]) * min(more, 1) * counts[0]
    return np.abs(mean_and_diameter(moved) - mean_and_diameter(counts))


def group_errors(graph: Graph, group: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Likewise a large group, whose events join the same few nodes, takes them from the others.

    In a random graph, steps beyond the first go as 1/log(mean degree). That prices an event.
    """
    log_degree = max(math.log(2 * graph.edges / graph.nodes), 1)
    return np.maximum(mean_and_diameter(counts) - 1, 0) * lumpiness(group) / log_degree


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
