"""Each node's neighbours, side by side in one array."""

from typing import NamedTuple

import numpy as np

from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans

_SPAN = 1 << 15
_LOOK_AHEAD = 32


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
    places = np.empty(2 * _SPAN, np.int64)
    for start, stop in spans(len(source), "Listing neighbours", _SPAN):
        ends = source[start:stop], target[start:stop]
        _scatter(*ends, start, both_ways, free, places, neighbour, edge)
    return Adjacency(starts, neighbour, edge)


@kernel
def _scatter(
    source: np.ndarray,
    target: np.ndarray,
    start: int,
    both_ways: bool,
    free: np.ndarray,
    places: np.ndarray,
    neighbour: np.ndarray,
    edge: np.ndarray,
) -> None:
    # The places are found first, so that they can be fetched ahead of need.
    count = len(source) << both_ways
    for end in range(count):
        ahead = min(end + _LOOK_AHEAD, count - 1)
        prefetch(free, (target if ahead & both_ways else source)[np.uint64(ahead >> both_ways)])
        node = np.uint32((target if end & both_ways else source)[np.uint64(end >> both_ways)])
        places[end] = free[node]
        free[node] += 1
    for end in range(count):
        ahead = places[np.uint64(min(end + _LOOK_AHEAD, count - 1))]
        prefetch(neighbour, ahead)
        prefetch(edge, ahead)
        place, each = np.uint64(places[end]), np.uint64(end >> both_ways)
        neighbour[place] = source[each] if end & both_ways else target[each]
        edge[place] = start + np.int64(each)
