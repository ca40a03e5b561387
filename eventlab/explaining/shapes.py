"""An effect's free-form shape: a coefficient for each range of its values, in place of a line."""

import numpy as np

from eventlab.choice.clusters import clustered_errors
from eventlab.choice.logit import fit_logit
from eventlab.choice.model import Fitted
from eventlab.choice.options import Options
from eventlab.runtime.kernels import kernel
from eventlab.runtime.threads import checkpoint, parallel_map

#: The most ranges, and the fewest times that a value in each must have been chosen.
_RANGES, _FEWEST = 8, 5

type Shape = dict[str, list[float]]


def free_shape(fitted: Fitted, column: int, bond: np.ndarray | None) -> Shape | None:
    """The log odds of each range, against the most chosen one, with the other effects held fixed.

    Its columns are "x", the mean among those chosen; "value", "error" and "chosen". An effect
    with under three ranges has no shape but its line.
    """
    held, others = fitted.held, fitted.logit.coefficients()
    others[column] = 0
    values = np.concatenate([block.x[block.chosen, column] for block in held.blocks])
    cuts = _cuts(values)
    if (ranges := len(cuts) + 1) < 3:
        return None
    picked = np.searchsorted(cuts, values, "right")
    chosen = np.bincount(picked, minlength=ranges)

    def weigh(block: Options) -> np.ndarray:
        checkpoint()
        sums, entries = np.zeros((len(block), ranges)), (block.starts, block.row, block.count)
        utility = block.x @ others
        weight = np.exp(np.maximum(utility - utility.max(), -700))
        _add_by_range(*entries, weight, block.x[:, column], cuts, sums)
        return np.maximum(sums / sums.sum(axis=1, keepdims=True), 1e-30 * (sums > 0))

    # All the options of one range now act as one, so this is a logit with very few options.
    weights = np.concatenate(parallel_map(weigh, held.blocks))
    choice, row = np.nonzero(weights)
    starts = np.searchsorted(choice, np.arange(len(weights) + 1))
    free = np.delete(np.arange(ranges), base := chosen.argmax())
    start = fitted.logit.coefficients()[column] * (centre := np.bincount(picked, values) / chosen)
    options = Options(np.eye(ranges)[:, free], starts, row, weights[choice, row], picked)
    model = fit_logit([options], np.clip(start[free] - start[base], -10, 10))
    if model.left_out:
        return None
    value, error = np.zeros((2, ranges))
    value[free] = model.theta
    clustered = clustered_errors(model.at_peak.scores, model.covariance, held.made.chooser, bond)
    error[free] = np.fmax(clustered, np.sqrt(np.diag(model.covariance)))
    columns = {"x": centre, "value": value, "error": error, "chosen": chosen}
    return {name: each.tolist() for name, each in columns.items()}


def _cuts(values: np.ndarray) -> np.ndarray:
    """Where each range but the first begins: evenly spaced, at values that were chosen.

    >>> _cuts(np.repeat([0.0, 1, 2, 3], [50, 2, 9, 6])).tolist()
    [1.0, 3.0]
    """
    distinct, counts = np.unique(values, return_counts=True)
    below = np.cumsum(counts) - counts
    places = np.arange(len(distinct))
    if len(distinct) > _RANGES:
        low, high = np.quantile(values, [0.005, 0.995])
        even = np.linspace(low, high, _RANGES + 1)[1:-1]
        places = np.unique(np.searchsorted(distinct, even))
    kept, done = [], 0
    for place in places:
        if below[place] - done >= _FEWEST and len(values) - below[place] >= _FEWEST:
            kept.append(place)
            done = below[place]
    return distinct[kept]


@kernel
def _add_by_range(
    starts: np.ndarray,
    row: np.ndarray,
    count: np.ndarray,
    weight: np.ndarray,
    values: np.ndarray,
    cuts: np.ndarray,
    sums: np.ndarray,
) -> None:
    for choice in range(len(sums)):
        for entry in range(np.uint64(starts[choice]), np.uint64(starts[choice + 1])):
            each, place = np.uint32(row[entry]), 0
            for cut in cuts:
                place += values[each] >= cut
            sums[choice, np.uint64(place)] += count[entry] * weight[each]
