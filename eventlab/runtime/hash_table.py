"""A hash table that numbers keys by first appearance, across batches.

polars' `Categorical` does the same, but takes several times as long for a million ids.
"""

import numpy as np

from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.memory import require_memory

_SPREAD = np.uint64(0x9E3779B97F4A7C15)
_LOW_HALF = np.uint64(0xFFFFFFFF)


class Interner:
    """A key is 64 bits and the upper 32 of a `check`. A slot holds both, and the key's number."""

    def __init__(self) -> None:
        self.count = 0
        self._slots = np.zeros(2 << 10, np.uint64)

    def number(self, keys: np.ndarray, checks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The number of each key, and the positions of the keys that are new."""
        numbers, fresh = np.empty(len(keys), np.int32), np.empty(len(keys), np.int64)
        before, done = self.count, 0
        while True:
            shift = np.uint64(66 - len(self._slots).bit_length())
            done, self.count = _number(
                keys, checks, done, self._slots, shift, self.count, numbers, fresh, before
            )
            if done == len(keys):
                return numbers, fresh[: self.count - before]
            factor = 4 if len(self._slots) < 1 << 23 else 2
            require_memory(self._slots.nbytes * factor, "Numbering the ids", "Try --where.")
            wider = np.zeros(factor * len(self._slots), np.uint64)
            _move(self._slots, wider, np.uint64(66 - len(wider).bit_length()))
            self._slots = wider


@kernel
def _number(
    keys: np.ndarray,
    checks: np.ndarray,
    start: int,
    slots: np.ndarray,
    shift: np.uint64,
    count: int,
    numbers: np.ndarray,
    fresh: np.ndarray,
    before: int,
) -> tuple[int, int]:
    # Stops when half of the slots are taken. A slot stores its number plus one; 0 is free.
    for row in range(start, len(keys)):
        if 4 * count >= len(slots):
            return row, count
        prefetch(slots, 2 * np.int64((keys[min(row + 16, len(keys) - 1)] * _SPREAD) >> shift))
        key, check = keys[row], checks[row] & ~_LOW_HALF
        at = 2 * np.int64((key * _SPREAD) >> shift)
        while slots[at + 1] and (slots[at] != key or slots[at + 1] & ~_LOW_HALF != check):
            at = (at + 2) & (len(slots) - 1)
        if not slots[at + 1]:
            fresh[count - before] = row
            count += 1
            slots[at], slots[at + 1] = key, check | np.uint64(count)
        numbers[row] = np.int64(slots[at + 1] & _LOW_HALF) - 1
    return len(keys), count


@kernel
def _move(slots: np.ndarray, wider: np.ndarray, shift: np.uint64) -> None:
    for old in range(0, len(slots), 2):
        if slots[old + 1]:
            at = 2 * np.int64((slots[old] * _SPREAD) >> shift)
            while wider[at + 1]:
                at = (at + 2) & (len(wider) - 1)
            wider[at], wider[at + 1] = slots[old], slots[old + 1]
