"""The triangles of a dense graph, such as one of face-to-face contacts, from its matrix."""

import numpy as np

from eventlab.network.triangles import NEVER, Census
from eventlab.runtime.kernels import count_bits, kernel
from eventlab.runtime.progress import spans, task
from eventlab.runtime.threads import parallel_map

#: Cells of the matrix that one job compares: a fraction of a second.
_JOB = 1 << 27


def is_dense(nodes: int, edges: int) -> bool:
    """Whether a sixth of all pairs are linked. Comparing whole rows, many cells at a time, is
    then quicker than visiting triangles, and the matrix takes at most 48 bytes an edge."""
    return 0 < nodes**2 <= 12 * edges


def take_dense_census(nodes: int, source: np.ndarray, target: np.ndarray) -> Census:
    edge_between = np.full((nodes, nodes), NEVER, np.int32)
    edge_between[source, target] = edge_between[target, source] = np.arange(len(source))
    census = Census(np.empty_like(source), np.empty_like(source))
    size = max(1, _JOB // nodes**2)

    def work(start: int) -> None:
        _compare_rows(edge_between, start, min(start + size, nodes), *census)
        progress.advance(size)

    with task("Counting triangles", nodes) as progress:
        parallel_map(work, range(0, nodes, size))
    return census


def count_dense_triangles(nodes: int, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """Each node's number of triangles. Without a census, the matrix needs only bits."""
    linked, twice = np.zeros((nodes, nodes // 64 + 1), np.int64), np.zeros(nodes, np.int64)
    _set_bits(source, target, linked)
    for start, stop in spans(len(source), "Counting triangles", 1 + _JOB // nodes):
        _count_shared_bits(source[start:stop], target[start:stop], linked, twice)
    return twice // 2


@kernel
def _set_bits(source: np.ndarray, target: np.ndarray, linked: np.ndarray) -> None:
    for edge in range(len(source)):
        for one, other in ((source[edge], target[edge]), (target[edge], source[edge])):
            linked[one, other >> 6] |= 1 << (other & 63)


@kernel
def _count_shared_bits(
    source: np.ndarray, target: np.ndarray, linked: np.ndarray, twice: np.ndarray
) -> None:
    for edge in range(len(source)):
        one, other, shared = np.uint32(source[edge]), np.uint32(target[edge]), 0
        for word in range(linked.shape[1]):
            shared += count_bits(linked[one, word] & linked[other, word])
        twice[one] += shared
        twice[other] += shared


@kernel
def _compare_rows(
    edge_between: np.ndarray, start: int, stop: int, triangles: np.ndarray, closed_by: np.ndarray
) -> None:
    # A third node is a common neighbour from the later of its two edges on, which is NEVER if
    # either is absent. Sums stay in 32 bits, so that twice as many fit in a vector.
    for one in range(start, stop):
        for other in range(one):
            edge = edge_between[one, other]
            if edge != NEVER:
                ours, theirs = edge_between[one], edge_between[other]
                count, earliest = np.int32(0), np.int32(NEVER)
                for third in range(len(ours)):
                    later = max(ours[third], theirs[third])
                    count = np.int32(count + (later != NEVER))
                    earliest = min(earliest, later)
                triangles[edge], closed_by[edge] = count, earliest
