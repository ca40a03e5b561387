"""Choices and their options, in the form that the logit reads."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np


@dataclass(frozen=True, eq=False)
class Options:
    """A block of choices. Options that are alike share a row of `x`, and are counted.

    Choice c has the entries `starts[c]:starts[c + 1]`. An entry stands for `count` options whose
    effects are `x[row]`. The chosen option is among them, and its effects are `x[chosen[c]]`.
    In a sample, `count` is inverse to the chance of being drawn.
    """

    x: np.ndarray
    starts: np.ndarray
    row: np.ndarray
    count: np.ndarray
    chosen: np.ndarray

    def __post_init__(self) -> None:
        types = {"x": "f8", "starts": "i8", "row": "i4", "count": "f4", "chosen": "i4"}
        for name, dtype in types.items():
            object.__setattr__(self, name, np.ascontiguousarray(getattr(self, name), dtype))

    @classmethod
    def listed(cls, x: np.ndarray, starts: np.ndarray, offset: np.ndarray | None = None) -> Self:
        """Choices with a row for each option, the chosen one first.

        `offset` is added to θ·x: for an option that was drawn with chance q, it is −log q.

        >>> len(Options.listed(np.array([[1.0], [0.0], [2.0], [5.0]]), np.array([0, 2, 4])))
        2
        """
        count = np.ones(len(x)) if offset is None else np.exp(offset)
        return cls(x, starts, np.arange(len(x)), count, starts[:-1])

    def __len__(self) -> int:
        return len(self.chosen)

    def part(self, start: int, stop: int) -> Self:
        """Some consecutive choices. No array is copied."""
        return replace(self, starts=self.starts[start : stop + 1], chosen=self.chosen[start:stop])


def split(blocks: list[Options], choices: int) -> tuple[list[Options], list[Options]]:
    """The first so many choices, and the rest."""
    early, late = [], []
    for block in blocks:
        cut = min(max(choices, 0), len(block))
        early.append(block.part(0, cut))
        late.append(block.part(cut, len(block)))
        choices -= len(block)
    return [each for each in early if len(each)], [each for each in late if len(each)]
