"""A static, undirected, weighted graph, held as arrays."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eventlab.network.adjacency import Adjacency, list_neighbours
from eventlab.network.dense import is_dense, take_dense_census
from eventlab.network.triangles import Census, point_upwards, take_census
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans
from eventlab.runtime.threads import shared_property

_SHAPE = ("degree", "adjacency", "upwards", "census")


class _Weights:
    """A field that is set to an array, or to a function that gives it when it is first read."""

    def __get__(self, graph: Graph | None, _: type | None = None) -> np.ndarray:
        if graph is None:
            raise AttributeError  # Tells `dataclass` that the field has no default.
        if callable(weight := vars(graph)["weight"]):
            weight = vars(graph)["weight"] = weight()
        return weight

    def __set__(self, graph: Graph, weight: np.ndarray | Callable[[], np.ndarray]) -> None:
        vars(graph)["weight"] = weight


@dataclass(eq=False)
class Graph:
    """Edge e joins `source[e]` and `target[e]` (int32) with `weight[e]` (int64). None repeats."""

    nodes: int
    source: np.ndarray
    target: np.ndarray
    weight: _Weights = _Weights()

    @property
    def edges(self) -> int:
        return len(self.source)

    @shared_property
    def degree(self) -> np.ndarray:
        """Each node's number of distinct partners."""
        return self.sum_at_nodes(np.broadcast_to(1, self.edges))

    @shared_property
    def strength(self) -> np.ndarray:
        """Each node's number of events, at either end."""
        return self.sum_at_nodes(self.weight)

    @shared_property
    def adjacency(self) -> Adjacency:
        return list_neighbours(self.source, self.target, self.degree, both_ways=True)

    @shared_property
    def upwards(self) -> Adjacency:
        return point_upwards(self.source, self.target, self.degree)

    @shared_property
    def census(self) -> Census:
        if is_dense(self.nodes, self.edges):
            return take_dense_census(self.nodes, self.source, self.target)
        return take_census(self.upwards)

    @shared_property
    def triangles(self) -> np.ndarray:
        """Each node's number of triangles."""
        return self.sum_at_nodes(self.census.triangles) // 2

    @shared_property
    def clustering(self) -> np.ndarray:
        """The share of each node's pairs of neighbours that are linked; 0 below degree 2."""
        degree, triangles, clustering = self.degree, self.triangles, np.empty(self.nodes)
        for start, stop in spans(self.nodes, "Finding clustering", 1 << 16):
            part = slice(start, stop)
            pairs = degree[part] * (degree[part] - 1)
            clustering[part] = 2 * triangles[part] / np.maximum(pairs, 1)
        return clustering

    @shared_property
    def overlap(self) -> np.ndarray:
        """Each edge's share of common neighbours among all the other neighbours of its ends."""
        common = self.census.triangles
        degree, overlap = self.degree.astype(np.uint32), np.empty(self.edges)
        for start, stop in spans(self.edges, "Finding overlaps", 1 << 16):
            part = slice(start, stop)
            others = degree.take(self.source[part]) + degree.take(self.target[part]) - 2
            overlap[part] = common[part] / np.maximum(others - common[part], 1)
        return overlap

    def sum_at_nodes(self, per_edge: np.ndarray) -> np.ndarray:
        """For each node, the exact sum of whole numbers over its edges."""
        sums = np.zeros(self.nodes, np.int64)
        for start, stop in spans(self.edges, "Summing over edges"):
            part = slice(start, stop)
            values = np.require(per_edge[part], np.int64, ["C", "W"])
            _add_at_ends(self.source[part], self.target[part], values, sums)
        return sums

    def unweighted(self) -> Graph:
        """The same edges, each with weight 1. It shares what does not depend on weights."""
        plain = Graph(self.nodes, self.source, self.target, np.ones(self.edges, np.int64))
        known = {name: each for name, each in vars(self).copy().items() if name in _SHAPE}
        vars(plain).update(known, strength=self.degree)
        return plain

    def with_edges(self, chosen: slice | np.ndarray) -> Graph:
        """The same nodes with only some edges. `slice(n)` gives the graph when it had n."""
        return Graph(self.nodes, self.source[chosen], self.target[chosen], self.weight[chosen])

    def with_nodes(self, kept: np.ndarray) -> Graph:
        """The subgraph on the nodes under a mask. They are numbered anew, in the same order."""
        inside = self.with_edges(kept[self.source] & kept[self.target])
        number = np.cumsum(kept, dtype=np.int32) - 1
        return Graph(int(kept.sum()), number[inside.source], number[inside.target], inside.weight)


@kernel
def _add_at_ends(
    source: np.ndarray, target: np.ndarray, values: np.ndarray, sums: np.ndarray
) -> None:
    for edge in range(len(source)):
        ahead = np.uint64(min(edge + 32, len(source) - 1))
        prefetch(sums, source[ahead])
        prefetch(sums, target[ahead])
        sums[np.uint32(source[edge])] += values[edge]
        sums[np.uint32(target[edge])] += values[edge]
