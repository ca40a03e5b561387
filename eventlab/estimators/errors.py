"""Standard errors."""

from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from eventlab.network import Graph
from eventlab.network.leave_one_out import Sum, covariance_of_partners
from eventlab.results.measurement import Estimate
from eventlab.runtime.progress import spans


def standard_error(values: np.ndarray) -> float:
    """Of the mean of `values`; 0 for a single one, which has no spread."""
    return float(np.std(values, ddof=1) / np.sqrt(len(values))) if len(values) > 1 else 0.0


def mean_estimate(values: np.ndarray) -> Estimate:
    """
    >>> mean_estimate(np.array([1, 3])).to_dict()
    {'value': 2.0, 'error': 1.0}
    """
    return Estimate(np.mean(values), standard_error(values))


def jackknife_error(left_out: np.ndarray) -> float:
    """From the estimates made with each part of the data left out in turn."""
    return float(np.std(left_out) * np.sqrt(len(left_out) - 1))


def lumpiness(group: np.ndarray | None, power: float = 1) -> float:
    """The relative error of a sum over a log's groups, where each adds its events to that power.

    >>> lumpiness(np.array([0, 0, 0, 1, 1, 1, 1])) * 7, lumpiness(None)
    (5.0, 0.0)
    """
    if group is None:
        return 0.0
    by_size, start = Counter[int](), 0
    for _, end in spans(len(group), "Sizing groups"):
        # A span takes the rest of its last group.
        if (stop := int(np.searchsorted(group, group[end - 1], "right"))) > start:
            ends = np.flatnonzero(np.diff(group[start:stop]))
            sizes = np.diff(ends, prepend=-1, append=stop - start - 1)
            by_size.update(dict(zip(*np.unique_counts(sizes), strict=True)))
            start = stop
    size, groups = np.array(sorted(by_size.items()), float).T
    return float(np.sqrt(np.sum(groups * size ** (2 * power))) / np.sum(groups * size**power))


def fixed_length_shifts(shifts: np.ndarray, density: np.ndarray) -> np.ndarray:
    """A jackknife's shifts, had other events taken the place of those that each part left out.

    A log has so many events, so a hub or a large group takes its own from everyone else. `density`
    is the events per node without each part, over the whole log's. The mean shift prices an event.

    >>> fixed_length_shifts(np.array([-2.0, -2.0]), np.array([0.25, 0.75])).tolist()
    [1.0, -1.0]
    """
    lost = 1 - density
    return shifts - shifts.mean() * lost / lost.mean() if lost.mean() > 0 else shifts


def node_jackknife(statistic: Callable[..., Any], *sums: Sum, graph: Graph | None = None) -> float:
    """The standard error of a function of sums, from leaving out each node in turn.

    Each of `sums` is a total, and what it loses without each node. `statistic` takes the sums, as
    arrays. Nothing is recomputed or drawn, so the numbering of nodes changes nothing.

    With `graph`, partners vary together as far as their circles coincide: the authors of one large
    paper are one piece of evidence, not many. That never lowers the error.

    >>> x, ones = np.array([1.0, 3.0]), np.ones(2)
    >>> node_jackknife(np.divide, (x.sum(), x), (2, ones))
    1.0
    """
    shift = np.empty(len(sums[0][1]))
    with np.errstate(divide="ignore", invalid="ignore"):
        # In short spans, since fresh memory for whole arrays costs more than the arithmetic.
        for start, stop in spans(len(shift), "Finding errors", 1 << 16):
            shift[start:stop] = statistic(*(total - loss[start:stop] for total, loss in sums))
    defined = np.isfinite(shift)
    if (count := np.count_nonzero(defined)) < 2:
        return 0.0
    if count < len(shift):
        shift[~defined] = shift[defined].mean()
    shift -= shift.mean()
    variance = np.einsum("i,i", shift, shift)
    if graph is not None:
        variance += max(0.0, covariance_of_partners(graph, shift))
    return float(np.sqrt(variance * (count - 1) / count))
