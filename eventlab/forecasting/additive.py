"""The additive model: the choice model's logit, on bent lines through the features."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eventlab.choice import Options
from eventlab.choice.likelihood import Likelihood, likelihood
from eventlab.choice.logit import inverse
from eventlab.forecasting.features import GROUPS, NAMES, NEVER
from eventlab.forecasting.lessons import Lessons
from eventlab.runtime.kernels import kernel

_MOST_CHOICES, _BLOCK = 8000, 500
_MET, _NEWCOMER = NAMES.index("met"), NAMES.index("newcomer")
#: A term is of the options that the source has met, of the strangers, or of the newcomer.
_PARTNER, _STRANGER, _NEW = range(3)
#: In place of a column, for a kind's own constant.
_CONSTANT = -1
#: The features that matter differently above and below their median.
_BENT = ("degree", "lag", "wait", "pair_lag", "pair_wait", "pair_wait_sent", "rank")
#: The precision of a normal prior on each term's effect over one standard deviation. It gives a
#: short log, and one that a feature separates, moderate scores.
_PRECISION = 4.0


@dataclass(frozen=True, eq=False)
class Additive:
    """Term k is `min(x[column[k]], cap[k])` for the options of `kind[k]`, and 0 for the others."""

    kind: np.ndarray
    column: np.ndarray
    cap: np.ndarray
    theta: np.ndarray

    @classmethod
    def fit(cls, lessons: Lessons) -> Self:
        lessons = lessons.where(np.arange(len(lessons)) % -(-len(lessons) // _MOST_CHOICES) == 0)
        kinds = _kinds(lessons.x)
        kind, column, cap = (np.array(each) for each in zip(*_terms(lessons.x, kinds), strict=True))
        constant = column == _CONSTANT
        terms = np.minimum(lessons.x[:, column], cap.astype(np.float32))
        terms[:, constant] = 1
        spread = np.ones(len(kind))
        for each in np.unique(kinds):
            own = (kind == each) & ~constant
            spread[own] = terms[kinds == each][:, own].std(axis=0)
        spread[constant] = 0.03  # A constant has to offset all the others, so it is left free.
        terms *= kinds[:, None] == kind
        blocks = []
        for first in range(0, len(lessons), _BLOCK):
            starts = lessons.starts[first : first + _BLOCK + 1]
            rows = slice(starts[0], starts[-1])
            blocks.append(Options.listed(terms[rows], starts - starts[0], lessons.offset[rows]))
        theta = _penalised_peak(blocks, _PRECISION * np.maximum(spread, 0.03) ** 2)
        return cls(kind, column, cap.astype(np.float32), theta)

    def scores(self, x: np.ndarray) -> np.ndarray:
        scores = np.empty(len(x))
        bounds = np.searchsorted(self.kind, np.arange(4))
        _score(x, bounds, self.column, self.cap, self.theta, scores)
        return scores


def _kinds(x: np.ndarray) -> np.ndarray:
    return np.where(x[:, _MET] > 0, _PARTNER, np.where(x[:, _NEWCOMER] > 0, _NEW, _STRANGER))


def _terms(x: np.ndarray, kinds: np.ndarray) -> list[tuple[int, int, float]]:
    """(kind, column, cap), sorted by kind."""
    of_source = range(len(GROUPS["the source's habits"]))
    terms = []
    for kind in (_PARTNER, _STRANGER, _NEW):
        own = x[kinds == kind]
        # The source's features are the same for all its options, so they only shift whole kinds.
        terms += [(kind, _CONSTANT, 1.0)] * (kind != _PARTNER)
        for column in range(x.shape[1]) if len(own) else ():
            values = own[:, column]
            if values.min() == values.max() or (kind == _PARTNER and column in of_source):
                continue
            real = values[values < NEVER]
            terms.append((kind, column, float(real.max()) + 1))
            if column < len(NAMES) and NAMES[column] in _BENT:
                terms.append((kind, column, float(np.median(real))))
    return terms


def _penalised_peak(blocks: list[Options], precision: np.ndarray) -> np.ndarray:
    """Newton's method, until a step would gain under a tenth of a unit of log-likelihood."""

    def at(theta: np.ndarray) -> tuple[float, Likelihood]:
        found = likelihood(blocks, theta)
        return found.value - precision @ theta**2 / 2, found

    theta = np.zeros(len(precision))
    height, here = at(theta)
    for _ in range(30):
        gradient = here.gradient - precision * theta
        step = inverse(here.information + np.diag(precision)) @ gradient
        while step @ gradient >= 0.2 and (there := at(theta + step))[0] < height:
            step /= 3
        if not step @ gradient >= 0.2:
            break
        theta, (height, here) = theta + step, there
    return theta


@kernel
def _score(
    x: np.ndarray,
    bounds: np.ndarray,
    column: np.ndarray,
    cap: np.ndarray,
    theta: np.ndarray,
    scores: np.ndarray,
) -> None:
    for row in range(len(x)):
        kind = _PARTNER if x[row, _MET] else _NEW if x[row, _NEWCOMER] else _STRANGER
        total = 0.0
        for term in range(bounds[kind], bounds[kind + 1]):
            total += theta[term] * (
                1 if column[term] == _CONSTANT else min(x[row, column[term]], cap[term])
            )
        scores[row] = total
