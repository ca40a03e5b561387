"""What happened between successive cuts of a log, and what its graph was like at each."""

from collections.abc import Callable
from typing import Any

import numpy as np

from eventlab.network import Network
from eventlab.observables.closure import KINDS, count_kinds
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans
from eventlab.runtime.threads import parallel_map
from eventlab.timelines.assortativity import assortativity_at
from eventlab.timelines.clustering import clustering_at


def period_columns(network: Network, cuts: np.ndarray) -> dict[str, np.ndarray]:
    """A row for each period. NaN marks a share of no events, or what the graph does not define."""
    edges, nodes = so_far(network, cuts)
    events, graph = np.diff(cuts), network.graph
    # The graph needs a look only at the ends of the periods that changed it.
    sizes, size_of = np.unique(edges[1:], return_inverse=True)
    triangles = not network.log.bipartite
    jobs: list[Callable[[], Any]] = [
        lambda: _active_nodes(network, cuts),
        lambda: assortativity_at(graph, sizes),
        lambda: closure_counts(network, cuts),
        lambda: clustering_at(graph, sizes) if triangles else np.full(len(sizes), np.nan),
    ]
    active, assortativity, shares, clustering = parallel_map(lambda job: job(), jobs)
    with np.errstate(invalid="ignore"):
        return {
            "events": events,
            "active_nodes": active,
            "new_nodes": np.diff(nodes),
            "new_edges": np.diff(edges),
            "new_edge_share": np.diff(edges) / events,
            **{kind: shares.get(kind, np.nan) / events for kind in KINDS},
            "nodes": nodes[1:],
            "edges": edges[1:],
            "mean_degree": 2 * edges[1:] / nodes[1:],
            "clustering": clustering[size_of] / nodes[1:],
            "assortativity": assortativity[size_of],
        }


def so_far(network: Network, cuts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The numbers of edges and of nodes that the events before each cut have."""
    edges = np.searchsorted(network.edges.first, cuts)
    return edges, np.searchsorted(network.entrance, cuts, "right")


def closure_counts(network: Network, cuts: np.ndarray) -> dict[str, np.ndarray]:
    """The events of each kind between successive cuts. A two-mode log has no such kinds."""
    if network.log.bipartite:
        return {}
    return dict(zip(KINDS, count_kinds(network, cuts).T, strict=True))


def _active_nodes(network: Network, cuts: np.ndarray) -> np.ndarray:
    log = network.log
    active, seen_in = np.zeros(len(cuts) - 1, np.int64), np.full(log.nodes, -1, np.int32)
    for start, stop in spans(len(log), "Counting active nodes"):
        period = int(np.searchsorted(cuts, start, "right")) - 1
        _count_active(log.source, log.target, start, stop, cuts, period, seen_in, active)
    return active


@kernel
def _count_active(
    source: np.ndarray,
    target: np.ndarray,
    start: int,
    stop: int,
    cuts: np.ndarray,
    period: int,
    seen_in: np.ndarray,
    active: np.ndarray,
) -> None:
    while start < stop:
        end, count = min(cuts[period + 1], stop), 0
        for event in range(np.uint64(start), np.uint64(end)):
            soon = min(event + np.uint64(32), np.uint64(stop - 1))
            prefetch(seen_in, source[soon])
            prefetch(seen_in, target[soon])
            for node in (np.uint32(source[event]), np.uint32(target[event])):
                count += seen_in[node] != period
                seen_in[node] = period
        active[period] += count
        start, period = end, period + 1
