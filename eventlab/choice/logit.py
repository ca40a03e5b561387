"""Fitting the conditional logit (McFadden 1974), without the effects that have no estimate."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from eventlab.choice.likelihood import Likelihood, extents, likelihood
from eventlab.choice.options import Options

CONSTANT = "is the same for all the options of each choice"
COLLINEAR = "adds nothing to the effects before it (it is collinear)"
HIGHEST = "separates the data: the chosen option always has its highest value"
LOWEST = "separates the data: the chosen option always has its lowest value"
SEPARATES = "separates the data, together with other effects"

_MOST_STEPS = 100
#: The first step may change the log odds between two options by this much for each effect.
_FIRST_REACH = 6.0


@dataclass(frozen=True, eq=False)
class Logit:
    """A fitted model. Its arrays have an item for each effect that was `kept`."""

    #: The columns of x that have an estimate, and why each of the others has none.
    kept: np.ndarray
    left_out: dict[int, str]
    theta: np.ndarray
    at_peak: Likelihood
    #: The widest gap between two options of one choice, or up to twice that.
    span: np.ndarray

    @property
    def covariance(self) -> np.ndarray:
        """The inverse of the information. It holds if the model is right."""
        return inverse(self.at_peak.information)

    def coefficients(self) -> np.ndarray:
        """θ for every column of x, with 0 for those left out."""
        theta = np.zeros(len(self.kept) + len(self.left_out))
        theta[self.kept] = self.theta
        return theta


def fit_logit(blocks: Sequence[Options], start: np.ndarray | None = None) -> Logit:
    """Maximise the likelihood of these choices, from `start` or from 0.

    Of two options, the one with x = 1 is chosen three times in four, so θ = log 3:

    >>> x = np.array([[1.0, 7], [0, 7]] * 3 + [[0, 7], [1, 7]])
    >>> model = fit_logit([Options.listed(x, np.arange(0, 9, 2))])
    >>> np.exp(model.theta).round(4).tolist(), model.left_out
    ([3.0], {1: 'is the same for all the options of each choice'})
    """
    below, above = extents(blocks)
    span = below + above
    left_out = {
        int(effect): HIGHEST if below[effect] else LOWEST if above[effect] else CONSTANT
        for effect in np.flatnonzero((below == 0) | (above == 0))
    }
    start = np.zeros(len(span)) if start is None else start
    while True:
        kept = np.array([each for each in range(len(span)) if each not in left_out], int)
        narrowed = [with_columns(block, kept, span[kept]) for block in blocks]
        at_start = likelihood(narrowed, start[kept])
        if redundant := _collinear(at_start.information):
            left_out |= dict.fromkeys(kept[redundant].tolist(), COLLINEAR)
            continue
        theta, at_peak, runaway = climb(narrowed, start[kept], span[kept], at_start=at_start)
        if runaway is None:
            return Logit(kept, dict(sorted(left_out.items())), theta, at_peak, span[kept])
        left_out[int(kept[runaway])] = SEPARATES


def with_columns(block: Options, kept: np.ndarray, span: np.ndarray) -> Options:
    """The block with only these effects, and with no constant so large as to drown their gaps."""
    x = block.x if len(kept) == block.x.shape[1] else block.x.take(kept, axis=1)
    return replace(block, x=x - x[0] if (np.abs(x[0]) > 100 * span).any() else x)


def climb(
    blocks: Sequence[Options],
    theta: np.ndarray,
    span: np.ndarray,
    *,
    free: np.ndarray | slice = np.s_[:],
    tolerance: float = 1e-4,
    at_start: Likelihood | None = None,
) -> tuple[np.ndarray, Likelihood, int | None]:
    """Newton's method on the `free` coefficients, until a step is under `tolerance` errors.

    Returns θ, the likelihood just before that last step, and the effect that runs away, if one
    does. Where the data are separated the likelihood levels off, but the steps stay long.
    """
    here, reach = at_start or likelihood(blocks, theta), _FIRST_REACH
    for _ in range(_MOST_STEPS):
        step, gradient = np.zeros(len(theta)), here.gradient
        step[free] = inverse(here.information[free][:, free]) @ gradient[free]
        change, rise = np.abs(step) * span, step @ gradient
        if rise <= tolerance**2 and change.max(initial=0) < 0.2:
            return theta + step, here, None
        if rise <= 1e-8:
            break
        length = min(1.0, reach / change.max())
        # Near the peak, rounding hides the rise.
        floor = here.value - 1e-12 * abs(here.value)
        while not (there := likelihood(blocks, theta + length * step)).value >= floor:
            length /= 3
        reach = max(_FIRST_REACH, 2 * length * change.max())
        theta, here = theta + length * step, there
    return theta, here, int(change.argmax())


def inverse(information: np.ndarray) -> np.ndarray:
    """The inverse, whatever the effects' units. What is all but unknown gets a vast variance."""
    scale = np.sqrt(np.maximum(np.diag(information), 1e-100))
    units = np.outer(scale, scale)
    values, vectors = np.linalg.eigh(information / units)
    return (vectors / np.maximum(values, 1e-14)) @ vectors.T / units


def _collinear(information: np.ndarray) -> list[int]:
    """The effects of whose variance those before them leave next to nothing."""
    rest, found = information.copy(), []
    for effect in range(len(rest)):
        if rest[effect, effect] <= 1e-9 * information[effect, effect]:
            found.append(effect)
        else:
            rest -= np.outer(rest[effect], rest[effect]) / rest[effect, effect]
    return found
