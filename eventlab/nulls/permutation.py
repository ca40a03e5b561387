"""Shuffling a long array."""

import numpy as np

from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import task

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
