"""Events as trials: at its degree just before, did the node that acts meet someone new?"""

import numpy as np

from eventlab.network.temporal import Network
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans


def count_by_degree(network: Network, origin: np.ndarray, cells: int) -> np.ndarray:
    """Events on old edges (column 0) and on new ones (1). Node i at degree k counts in the row
    `origin[i] + k`, so nodes with one origin are pooled."""
    log, cell_of, counts = network.log, origin.copy(), np.zeros((cells, 2), np.int64)
    known = 0
    for start, stop in spans(network.events, "Counting new partners"):
        before, ends = network.before(slice(start, stop)), (log.source, log.target)
        known = _count(
            *ends, *network.edges[:4], start, before, log.directed, known, cell_of, counts
        )
    return counts


@kernel
def _count(
    source: np.ndarray,
    target: np.ndarray,
    edge_of: np.ndarray,
    first: np.ndarray,
    one_end: np.ndarray,
    other_end: np.ndarray,
    start: int,
    before: np.ndarray,
    directed: bool,
    known: int,
    cell_of: np.ndarray,
    counts: np.ndarray,
) -> int:
    for event in range(start, start + len(before)):
        ahead = min(event + 16, len(source) - 1)
        prefetch(cell_of, source[ahead])
        prefetch(cell_of, target[ahead])
        # Degrees lag behind: they take in an edge only once its group is over.
        while known < len(first) and first[known] < before[event - start]:
            cell_of[one_end[known]] += 1
            cell_of[other_end[known]] += 1
            known += 1
        new = 1 if edge_of[event] >= known else 0
        counts[cell_of[source[event]], new] += 1
        if not directed:
            counts[cell_of[target[event]], new] += 1
    return known
