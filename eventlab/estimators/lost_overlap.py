"""What a sum over overlaps would lose without each node."""

from collections.abc import Callable

import numpy as np

from eventlab.network import Graph
from eventlab.network.leave_one_out import Sum, over_partners
from eventlab.runtime.progress import spans

#: The temporary arrays of so many edges stay in the cache.
_SPAN = 1 << 14


def overlap_sum(graph: Graph, score: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Sum:
    """Σ score(edges, their overlaps) over the edges in triangles.

    Without a node, its own edges go; its partners' edges have one neighbour fewer; and the far
    sides of its triangles have one *common* neighbour fewer. To spare a visit to the triangles,
    a far side is taken to change as its ends' other edges do on average.
    """
    inner = np.flatnonzero(graph.census.triangles)
    lost, narrower_at, opened_at = np.zeros((3, graph.nodes))
    total, opened = 0.0, np.empty(len(inner))
    degree, twice = graph.degree.astype(np.int32), 2.0 * graph.triangles

    def gather(part: slice) -> tuple[np.ndarray, ...]:
        ends = (each.take(inner[part]).astype(np.intp) for each in (graph.source, graph.target))
        return *ends, graph.census.triangles.take(inner[part]).astype(float)

    for start, stop in spans(len(inner), "Leaving out nodes", _SPAN):
        one, other, common = gather(part := slice(start, stop))
        others = degree.take(one) - common + degree.take(other) - 2
        own = score(inner[part], common / others)
        narrower = own - score(inner[part], common / np.maximum(others - 1, common))
        fewer = own - score(inner[part], (common - 1) / np.maximum(others - 1, 1))
        opened[part], total = common * (fewer - 2 * narrower), total + own.sum()
        for sums, values in (
            (lost, own - narrower),
            (narrower_at, narrower),
            (opened_at, opened[part]),
        ):
            np.add.at(sums, one, values)
            np.add.at(sums, other, values)
    for start, stop in spans(len(inner), "Leaving out nodes", _SPAN):
        one, other, common = gather(part := slice(start, stop))
        for gone, partner in ((one, other), (other, one)):
            mean = (opened_at.take(partner) - opened[part]) / (twice.take(partner) - common)
            np.add.at(lost, gone, common * mean / 2)
    return total, lost + over_partners(graph, narrower_at) if len(inner) else lost
