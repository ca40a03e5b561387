"""Shuffling a long array."""

import numpy as np

from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans, task

_DRAWS = 1 << 16


def permute(values: np.ndarray, rng: np.random.Generator) -> None:
    """`rng.shuffle(values)`, but it fetches ahead, shows progress and stops at Ctrl-C."""
    last = len(values) - 1
    with task("Shuffling", last) as progress:
        while last > 0:
            kind = np.uint32 if last < 2**32 else np.uint64
            draws = rng.integers(
                np.iinfo(kind).max, size=min(last, _DRAWS), dtype=kind, endpoint=True
            )
            placed = _swap_down(values, last, draws.astype(np.int64))
            last -= placed
            progress.advance(placed)


@kernel
def _swap_down(values: np.ndarray, last: int, draws: np.ndarray) -> int:
    # Fisher and Yates. A draw keeps as many bits as the place has, and is void if it is beyond it.
    mask, count = 1, 0
    while mask < last:
        mask = 2 * mask + 1
    for draw in draws:
        draws[count] = draw & mask
        count += draw & mask <= last - count
        mask >>= last - count <= mask >> 1
    for each in range(count):
        prefetch(values, draws[min(each + 32, count - 1)] * values.strides[0] // values.itemsize)
        one, other = np.uint64(last - each), np.uint64(draws[each])
        values[one], values[other] = values[other], values[one]
    return count


def order_within_runs(tied_to_next: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random order of one more item than `tied_to_next` has, in which none leaves its run."""
    order, earlier = np.arange(len(tied_to_next) + 1), 0
    for start, stop in spans(len(order), "Shuffling"):
        earlier = _shuffle_runs(tied_to_next, start, rng.random(stop - start), earlier, order)
    return order


@kernel
def _shuffle_runs(
    tied_to_next: np.ndarray, start: int, chance: np.ndarray, earlier: int, order: np.ndarray
) -> int:
    # Fisher and Yates, begun again at each run of ties.
    for each in range(max(start, 1), start + len(chance)):
        earlier = earlier + 1 if tied_to_next[each - 1] else 0
        other = each - int(chance[each - start] * (earlier + 1))
        order[each], order[other] = order[other], order[each]
    return earlier
