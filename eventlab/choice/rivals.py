"""How much an attachment exponent hangs on the luck of single rivals.

A hub that is popular for reasons of its own gains more than its size predicts, from every chooser
at once. Errors that are clustered by chooser miss that, so each rival is also left out in turn.
"""

import numpy as np

from eventlab.choice.logit import Logit
from eventlab.choice.options import Options
from eventlab.choice.strangers import Sizes, Trail
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans

#: Beside the gainers, about this many of the largest nodes are left out for each choice.
_WATCHED = 4
# The columns of a watched node's sums: its expected share of the score and of the information.
_SCORE, _INFORMATION = range(2)


def watch_rivals(degree: np.ndarray, gainer: np.ndarray) -> np.ndarray:
    """Number from 1 the nodes that can matter, and give 0 to the rest: those are never chosen, and
    are too small to be expected to."""
    at_least = np.cumsum(np.bincount(degree)[::-1])[::-1]
    watched = degree >= np.count_nonzero(at_least > _WATCHED * len(gainer))
    watched[gainer] = True
    watch, nodes = np.zeros(len(degree), np.int32), np.flatnonzero(watched)
    watch[nodes] = np.arange(1, len(nodes) + 1)
    return watch


def rival_variance(
    model: Logit,
    options: Options,
    counted: np.ndarray,
    trail: Trail,
    gainer: np.ndarray,
    sizes: Sizes,
    kind: str,
) -> float:
    """The variance of α, by a jackknife over rivals.

    Args:
        options, counted, trail: What `list_strangers` gave.
        gainer: For each of the choices in `options`, the `watch` of who was chosen.
        kind: "balance", "distant" or "all".
    """
    exponent, log_size = model.theta[0], options.x[:, 0]
    pull = np.exp(exponent * log_size).take(options.row) * options.count
    total = np.add.reduceat(pull, options.starts[:-1])
    score = model.at_peak.scores[:, 0]
    mean = log_size[options.chosen] - score
    # A rival of size k is chosen with chance k^α / total, so these three sums over its choices
    # give what it is expected to add to the score and to the information.
    moments = np.zeros((len(counted) + 1, 3))
    moments[:-1][counted] = np.column_stack([1 / total, mean / total, mean**2 / total])
    with_near, with_far = kind != "distant", kind != "balance"
    later = moments[::-1].cumsum(axis=0)[::-1] * with_far
    logs = sizes.logs.take(sizes.level)
    pulls = np.append(0, np.exp(exponent * logs[1:]))

    watched = int(trail.steps.max()) // 4 + 1
    size, sums = np.zeros(watched, np.int32), np.zeros((watched, 2))
    times = np.array([0, -int(with_far), with_near - with_far], float)
    for start, stop in spans(len(counted), "Leaving out rivals", max(16, len(counted) // 32)):
        _expect(start, stop, *trail, times, moments, later, logs, pulls, size, sums)
    residual = np.bincount(gainer, score, watched) - sums[:, _SCORE]
    information = model.at_peak.information[0, 0]
    # One Newton step gives α without each rival. None is taken for more than half of the evidence.
    shift = residual / np.maximum(information - sums[:, _INFORMATION], information / 2)
    return float(np.einsum("i,i", shift, shift))


@kernel
def _expect(
    start: int, stop: int, steps: np.ndarray, ends: np.ndarray, times: np.ndarray,
    moments: np.ndarray, later: np.ndarray, logs: np.ndarray, pulls: np.ndarray,
    size: np.ndarray, sums: np.ndarray,
) -> None:  # fmt: skip
    # A node that grows counts as a far rival in all `later` choices at its new size, and no more
    # at its old. Each choice corrects that, so many `times`, for those who are barred or near.
    for choice in range(start, stop):
        for place in range(ends[choice - 1] if choice else 0, ends[choice]):
            node, what = np.uint32(steps[place] >> 2), np.uint32(steps[place] & 3)
            x, pull = logs[np.uint32(size[node])], pulls[np.uint32(size[node])]
            if what:
                pull *= times[what]
                once, by_x, by_square = pull, pull * x, pull * x * x
                a, b, c = moments[choice, 0], moments[choice, 1], moments[choice, 2]
            else:
                size[node] += 1
                y, new = logs[np.uint32(size[node])], pulls[np.uint32(size[node])]
                once, by_x, by_square = new - pull, new * y - pull * x, new * y * y - pull * x * x
                a, b, c = later[choice, 0], later[choice, 1], later[choice, 2]
            sums[node, _SCORE] += by_x * a - once * b
            sums[node, _INFORMATION] += by_square * a - 2 * by_x * b + once * c
