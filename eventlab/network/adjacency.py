"""Each node's neighbours, side by side in one array."""

from typing import NamedTuple

import numpy as np

from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans


class Adjacency(NamedTuple):
    """Node i's neighbours are `neighbour[starts[i]:starts[i + 1]]`, and `edge` joins each to it.

    They come in the order of their edges, so a node's first k neighbours are those that it had
    when its degree was k.
    """

    starts: np.ndarray
    neighbour: np.ndarray
    edge: np.ndarray


def list_neighbours(
    source: np.ndarray, target: np.ndarray, sizes: np.ndarray, *, both_ways: bool
) -> Adjacency:
    """List each edge at its source, and at its target if `both_ways`. Node i gets `sizes[i]`."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    free = starts[:-1].copy()
    neighbour, edge = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.int32)
    for start, stop in spans(len(source), "Listing neighbours"):
        _scatter(source, target, start, stop, both_ways, free, neighbour, edge)
    return Adjacency(starts, neighbour, edge)


@kernel
def _scatter(
    source: np.ndarray,
    target: np.ndarray,
    start: int,
    stop: int,
    both_ways: bool,
    free: np.ndarray,
    neighbour: np.ndarray,
    edge: np.ndarray,
) -> None:
    for each in range(start, stop):
        one, other = source[each], target[each]
        neighbour[free[one]], edge[free[one]] = other, each
        free[one] += 1
        if both_ways:
            neighbour[free[other]], edge[free[other]] = one, each
            free[other] += 1
