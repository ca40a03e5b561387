"""A part of a large graph that resembles the whole. benchmarks/samplers.py chose the method."""

from typing import Annotated, NamedTuple

import numpy as np

from eventlab.algorithms.partitions import components
from eventlab.network.graph import Graph
from eventlab.network.temporal import Network
from eventlab.parameters import Parameter
from eventlab.runtime.progress import task

#: The setting of the observables that can work on a sample.
SampleSize = Annotated[
    int,
    Parameter("Work on a sample of this many nodes in a larger graph; 0 never does.", at_least=0),
]


class Sample(NamedTuple):
    graph: Graph
    #: A mask over the whole graph's nodes.
    kept: np.ndarray

    @property
    def notes(self) -> list[str]:
        if self.kept.all():
            return []
        return [
            f"This is of a sample of {self.graph.nodes:,} of the {len(self.kept):,} nodes. "
            "A sample's values can be far from the whole graph's, which nodes=0 gives."
        ]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """A value for each node of the whole graph, masked outside the sample."""
        whole = np.zeros(len(self.kept), values.dtype)
        missing = ~self.kept
        whole[self.kept], missing[self.kept] = np.ma.filled(values, 0), np.ma.getmaskarray(values)
        return np.ma.masked_array(whole, missing)


def sample(network: Network, nodes: int) -> Sample:
    """At most `nodes` nodes, or all if that is 0. Ask for it as `network.derive(sample, nodes)`."""
    graph = network.graph
    if not 0 < nodes < graph.nodes:
        return Sample(graph, np.ones(graph.nodes, bool))
    kept = choose_nodes(graph, max(nodes, 2))
    return Sample(graph.with_nodes(kept), kept)


def choose_nodes(graph: Graph, count: int) -> np.ndarray:
    """A mask of `count` nodes, or one fewer, that each keep an edge. No seed changes it.

    The largest component gives its share of them. The rest are other components, whole but for
    the last, in a fixed order that has nothing to do with their size or age.
    """
    component = components(graph)
    size = np.bincount(component)
    largest = int(size.argmax())
    share = max(2, -(-count * int(size[largest]) // graph.nodes))
    others, first = np.unique(component, return_index=True)
    others = others[others != largest]
    # Multiples of the golden ratio, modulo 1, spread evenly however many are taken.
    others = others[np.argsort(np.arange(len(others)) * 0.6180339887498949 % 1, kind="stable")]
    whole = others[size[others].cumsum() <= count - share]
    kept = np.isin(component, whole)
    _grow(graph, kept, first[largest], share)
    if (left := count - int(kept.sum())) > 1:
        _grow(graph, kept, first[others[len(whole)]], left)
    return kept


def _grow(graph: Graph, kept: np.ndarray, root: int, count: int) -> None:
    """From `root`, keep adding the nodes that have the largest share of their partners inside.

    That cuts few edges, so communities and triangles come whole.
    """
    starts, neighbour, _ = graph.adjacency
    inside, listed = np.zeros(graph.nodes, np.int64), np.zeros(graph.nodes, bool)
    frontier, taken = np.array([root]), 0
    with task("Sampling nodes", count) as progress:
        while taken < count:
            # Each round adds 2%, which does as well as one node at a time. Ties go to the older.
            step = min(1 + taken // 50, count - taken, len(frontier))
            rank = frontier - ((inside[frontier] << 31) // graph.degree[frontier] << 31)
            # Those ranked beyond the places left can win one only if they are reached again.
            left = min(count - taken, len(frontier))
            frontier = frontier[np.argpartition(rank, (step - 1, left - 1))]
            listed[frontier[left:]] = False
            added, frontier = frontier[:step], frontier[step:left]
            kept[added] = True
            reached = np.concatenate([neighbour[starts[node] : starts[node + 1]] for node in added])
            reached = reached[~kept[reached]]
            frontier = np.append(frontier, np.unique(reached[~listed[reached]]))
            listed[reached] = True
            np.add.at(inside, reached, 1)
            taken += step
            progress.advance(step)
