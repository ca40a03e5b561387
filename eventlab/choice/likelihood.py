"""The conditional logit's likelihood: option j is chosen with a chance ∝ exp(θ·x_j)."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from eventlab.choice.options import Options
from eventlab.runtime.kernels import kernel
from eventlab.runtime.threads import checkpoint, parallel_map

#: Rows in one product of matrices, so that its factors stay in the cache.
_ROWS = 1 << 12


class Likelihood(NamedTuple):
    """A log-likelihood at some θ, and its derivatives."""

    value: float
    #: Each choice's gradient: the chosen option's x, less the mean that θ expects.
    scores: np.ndarray
    #: Minus the Hessian.
    information: np.ndarray

    @property
    def gradient(self) -> np.ndarray:
        return np.einsum("ck->k", self.scores, dtype=float)

    @classmethod
    def total(cls, parts: Iterable[Likelihood]) -> Likelihood:
        values, scores, information = zip(*parts, strict=True)
        return cls(sum(values), np.concatenate(scores), np.sum(information, axis=0))


def likelihood(blocks: Sequence[Options], theta: np.ndarray) -> Likelihood:
    """
    >>> two = Options.listed(np.array([[1.0], [0.0]]), np.array([0, 2]))
    >>> at_zero = likelihood([two], np.zeros(1))
    >>> round(at_zero.value, 3), at_zero.gradient.tolist(), at_zero.information.tolist()
    (-0.693, [0.5], [[0.25]])
    """
    return Likelihood.total(parallel_map(lambda block: _of_block(block, theta), blocks))


def expectations(block: Options, theta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
    """The log-likelihood, each choice's mean x, and the times that each row is to be chosen."""
    checkpoint()
    x = block.x
    utility = x @ theta
    utility -= utility.max()
    mean, expected = np.empty((len(block), x.shape[1])), np.zeros(len(x))
    chance = np.empty(np.diff(block.starts).max())
    entries = block.starts, block.row, block.count
    log_totals = _expect(*entries, x, utility, np.exp(utility), chance, mean, expected)
    return float(utility[block.chosen].sum() - log_totals), mean, expected


def _of_block(block: Options, theta: np.ndarray) -> Likelihood:
    x, (value, mean, expected) = block.x, expectations(block, theta)
    # A choice's information is its variance of x: the mean square, less the mean's square.
    information = -(mean.T @ mean)
    for start in range(0, len(x), _ROWS):
        rows = x[start : start + _ROWS]
        information += (rows.T * expected[start : start + _ROWS]) @ rows
    return Likelihood(value, x[block.chosen] - mean, information)


def extents(blocks: Sequence[Options]) -> tuple[np.ndarray, np.ndarray]:
    """For each effect, the most that any option lay below, and above, the one that was chosen."""

    def of_block(block: Options) -> np.ndarray:
        checkpoint()
        found = np.zeros((2, block.x.shape[1]))
        _extend(block.starts, block.row, block.chosen, block.x, found[0], found[1])
        return found

    below, above = np.max(parallel_map(of_block, blocks), axis=0)
    return below, above


@kernel
def _expect(
    starts: np.ndarray,
    row: np.ndarray,
    count: np.ndarray,
    x: np.ndarray,
    utility: np.ndarray,
    weight: np.ndarray,
    chance: np.ndarray,
    mean: np.ndarray,
    expected: np.ndarray,
) -> float:
    # Gives each choice its mean x, each row its expected choices, and returns Σ log denominator.
    log_totals, last = 0.0, x.shape[1] - 1
    for choice in range(len(starts) - 1):
        rows = row[starts[choice] : starts[choice + 1]]
        counts = count[starts[choice] : starts[choice + 1]]
        total = shift = 0.0
        for entry in range(len(rows)):
            chance[entry] = counts[entry] * weight[np.uint32(rows[entry])]
            total += chance[entry]
        if total < 1e-200:  # All lie far below the block's best, so they need a scale of their own.
            total, shift = 0.0, -np.inf
            for each in rows:
                shift = max(shift, utility[each])
            for entry in range(len(rows)):
                chance[entry] = counts[entry] * np.exp(utility[rows[entry]] - shift)
                total += chance[entry]
        log_totals += shift + np.log(total)
        scale = 1 / total
        for entry in range(len(rows)):
            expected[np.uint32(rows[entry])] += chance[entry] * scale
        # Four sums at a time stay in registers, and do not wait for each other.
        for first in range(0, last + 1, 4):
            a, b = np.uint32(first), np.uint32(min(first + 1, last))
            c, d = np.uint32(min(first + 2, last)), np.uint32(min(first + 3, last))
            sum_a = sum_b = sum_c = sum_d = 0.0
            for entry in range(len(rows)):
                each, share = np.uint32(rows[entry]), chance[entry]
                sum_a += share * x[each, a]
                sum_b += share * x[each, b]
                sum_c += share * x[each, c]
                sum_d += share * x[each, d]
            mean[choice, a], mean[choice, b] = sum_a * scale, sum_b * scale
            mean[choice, c], mean[choice, d] = sum_c * scale, sum_d * scale
    return log_totals


@kernel
def _extend(
    starts: np.ndarray,
    row: np.ndarray,
    chosen: np.ndarray,
    x: np.ndarray,
    below: np.ndarray,
    above: np.ndarray,
) -> None:
    for choice in range(len(chosen)):
        for effect in range(x.shape[1]):
            least = most = own = x[chosen[choice], effect]
            for each in row[starts[choice] : starts[choice + 1]]:
                value = x[np.uint32(each), np.uint32(effect)]
                least, most = min(least, value), max(most, value)
            below[effect] = max(below[effect], own - least)
            above[effect] = max(above[effect], most - own)
