"""Searches for communities that move nodes, merge communities, and move those in turn."""

from copy import copy

import numpy as np

from eventlab.algorithms.local_moves import Level, move_nodes
from eventlab.algorithms.partitions import components, leaf_hosts, score_partition
from eventlab.network.graph import Graph


class Search:
    """A graph, made ready for any number of searches. Each gives every node's community.

    >>> ends = np.array([[0, 1, 2, 3, 4, 5, 0], [1, 2, 0, 4, 5, 3, 3]], np.int32)
    >>> two_triangles = Search(Graph(6, *ends, np.ones(7, np.int64)))
    >>> two_triangles.infomap(np.random.default_rng(0)).tolist()
    [0, 0, 0, 1, 1, 1]
    """

    def __init__(self, graph: Graph) -> None:
        self._level, self._number = Level.of(graph), np.arange(graph.nodes)
        if np.count_nonzero(graph.degree == 1) > graph.nodes // 1000:
            self._level, self._number = self._level.merged(leaf_hosts(graph))

    def unweighted(self, degree: np.ndarray) -> Search:
        """The search of the same edges, each with weight 1. Folding leaves joins no two ties."""
        plain, (starts, ties, _) = copy(self), self._level
        volume = np.bincount(self._number, degree).astype(np.int64)
        plain._level = Level(starts, ties.copy(), np.column_stack([volume, np.diff(starts)]))
        plain._level.ties[:, 1] = 1
        return plain

    def infomap(self, rng: np.random.Generator) -> np.ndarray:
        """A short two-level description, as Rosvall, Axelsson and Bergstrom (2009) seek it.

        Merged nodes cannot part again. So afterwards single nodes may move, then pieces of
        communities, and then single nodes once more.
        """
        level = self._level
        community = _climb(level, _climb(level, _apart(level), rng), rng)
        piece = _apart(level)
        move_nodes(level.within(community), piece, rng, modularity=False)
        pieces, piece = level.merged(piece)
        start = np.empty(pieces.nodes, np.int32)
        start[piece] = community
        return _climb(level, _climb(pieces, start, rng)[piece], rng)[self._number]

    def louvain(self, rng: np.random.Generator) -> np.ndarray:
        """A high modularity, after Blondel, Guillaume, Lambiotte and Lefebvre (2008)."""
        return _climb(self._level, _apart(self._level), rng, modularity=True)[self._number]


def search_partition(graph: Graph, rng: np.random.Generator) -> np.ndarray:
    """One trial of Infomap. Where no division shortens the description, the components."""
    found = components(graph), Search(graph).infomap(rng)
    return min(found, key=lambda community: score_partition(graph, community))


def _apart(level: Level) -> np.ndarray:
    return np.arange(level.nodes, dtype=np.int32)


def _climb(
    level: Level, moved: np.ndarray, rng: np.random.Generator, modularity: bool = False
) -> np.ndarray:
    """From these communities, move and merge until next to nothing merges."""
    community = _apart(level)
    while True:
        move_nodes(level, moved, rng, modularity)
        above, number = level.merged(moved)
        community = number[community]
        if above.nodes > 0.999 * level.nodes:
            return community
        level, moved = above, _apart(above)
