"""Events as trials: at its degree just before, did the node that acts meet someone new?"""

import numpy as np

from eventlab.network.temporal import Network
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans


def count_by_degree(network: Network, origin: np.ndarray, cells: int) -> np.ndarray:
    """Events on old edges (column 0) and on new ones (1). Node i at degree k counts in the row
    `origin[i] + k`, so nodes with one origin are pooled."""
    log, cell_of, counts = network.log, origin.copy(), np.zeros((cells, 2), np.int64)
    events, state = (log.source, log.target, network.edges.of_event), (0, 0)
    for start, stop in spans(network.events, "Counting new partners"):
        before = network.before(slice(start, stop))
        state = _count(*events, start, before, log.directed, *state, cell_of, counts)
    return counts


@kernel
def _count(
    source: np.ndarray,
    target: np.ndarray,
    edge_of: np.ndarray,
    start: int,
    before: np.ndarray,
    directed: bool,
    past: int,
    known: int,
    cell_of: np.ndarray,
    counts: np.ndarray,
) -> tuple[int, int]:
    # Degrees lag behind, to take in an edge only once its group is over: they hold the `known`
    # edges of the first `past` events. No branch asks whether an edge is new, which is a toss-up.
    for step in range(len(before)):
        event, ahead = np.uint64(start + step), np.uint64(min(start + step + 16, len(source) - 1))
        prefetch(cell_of, source[ahead])
        prefetch(cell_of, target[ahead])
        while past < before[step]:
            earlier = np.uint64(past)
            first = edge_of[earlier] == known
            cell_of[np.uint32(source[earlier])] += first
            cell_of[np.uint32(target[earlier])] += first
            past, known = past + 1, known + first
        new = np.uint64(edge_of[event] >= known)
        counts[np.uint64(cell_of[np.uint32(source[event])]), new] += 1
        if not directed:
            counts[np.uint64(cell_of[np.uint32(target[event])]), new] += 1
    return past, known
