"""The likelihood of p(k) = (1 + k/c)^(−β), with one β for all classes and a c for each."""

import math
from typing import NamedTuple

import numpy as np

from eventlab.estimators.likelihood import Peak, maximise
from eventlab.runtime.kernels import kernel
from eventlab.runtime.threads import checkpoint, cut_into_blocks, parallel_map

EXPONENT_BOUNDS = (0.01, 10.0)
SCALE_BOUNDS = (1e-4, 1e4)
_LOWEST, _HIGHEST = map(math.log, SCALE_BOUNDS)
#: Cells in one thread's job: a few milliseconds of work.
_JOB = 1 << 15


class Trials(NamedTuple):
    """Events on new and on old edges, in cells by class and degree.

    Class i has the cells from `starts[i]` up to `starts[i + 1]`.
    """

    starts: np.ndarray
    degree: np.ndarray
    new: np.ndarray
    old: np.ndarray


def fit_strengthening(trials: Trials, *, interval: bool = True) -> tuple[Peak, np.ndarray]:
    """β by its profile likelihood, and each class's c at that β."""
    classes = len(trials.starts) - 1
    jobs = cut_into_blocks(trials.starts, _JOB)
    solved = {1.0: np.zeros(classes)}

    def profile(exponent: float) -> tuple[float, float]:
        checkpoint()
        # The scales found for the nearest β are a close start.
        log_scale = solved[min(solved, key=lambda each: abs(math.log(each / exponent)))].copy()
        parts = parallel_map(lambda job: _best_scales(*trials, *job, exponent, log_scale), jobs)
        solved[exponent] = log_scale
        return sum(each[0] for each in parts), sum(each[1] for each in parts)

    peak = maximise(
        profile, [EXPONENT_BOUNDS[0], 0.1, 0.4, 1.5, EXPONENT_BOUNDS[1]], interval=interval
    )
    log_scale = solved[peak.value]
    on_bound = [log_scale == _LOWEST, log_scale == _HIGHEST]
    return peak, np.select(on_bound, SCALE_BOUNDS, np.exp(log_scale))


@kernel
def _best_scales(
    starts: np.ndarray,
    degree: np.ndarray,
    new: np.ndarray,
    old: np.ndarray,
    first: int,
    last: int,
    exponent: float,
    log_scale: np.ndarray,
) -> tuple[float, float]:
    # Newton's method on each class's log c, inside a shrinking bracket. At the best c, the
    # profile's derivative in β is the partial one, so it comes with the same pass.
    total, total_slope = 0.0, 0.0
    for each in range(first, last):
        here, below, above = log_scale[each], -math.inf, math.inf
        for _ in range(100):
            log_scale[each], scale = here, math.exp(here)
            likelihood, slope, gradient, curvature = 0.0, 0.0, 0.0, 0.0
            for cell in range(starts[each], starts[each + 1]):
                stretch = math.log1p(degree[cell] / scale)
                # With a = −log p, `pull` and `bend` are the cell's first two derivatives in a.
                pull, bend = -new[cell], 0.0
                likelihood -= new[cell] * exponent * stretch
                if old[cell]:
                    odds = 1 / math.expm1(exponent * stretch)
                    likelihood -= old[cell] * math.log1p(odds)
                    pull += old[cell] * odds
                    bend = -old[cell] * odds * (1 + odds)
                share = degree[cell] / (scale + degree[cell])
                slope += pull * stretch
                gradient -= pull * exponent * share
                curvature += exponent * share * (bend * exponent * share + pull * (1 - share))
            if gradient > 0:
                below = here
            else:
                above = here
            settled = gradient * gradient < -1e-11 * curvature or above - below < 1e-9
            if settled or below == _HIGHEST or above == _LOWEST:
                break
            step = -gradient / curvature if curvature < 0 else math.copysign(4.0, gradient)
            here = min(max(here + min(max(step, -4.0), 4.0), _LOWEST), _HIGHEST)
            if not below < here < above:
                here = (below + above) / 2
        total += likelihood
        total_slope += slope
    return total, total_slope
