"""How much a tail's fit varies between samples, when each chooses its own xmin."""

from collections.abc import Callable, Sequence
from statistics import NormalDist

import numpy as np

from eventlab.estimators.alternatives import Alternative, likelihood_ratio
from eventlab.estimators.power_law import Fit, Histogram
from eventlab.network import Graph

_GROUPS = 32
#: A bent law takes far longer to fit than the power law, so fewer samples serve for it.
_MOST_BENT = 20


def weight_resampler(
    graph: Graph, sample: Histogram, step: int
) -> Callable[[np.random.Generator], Histogram]:
    """Draws groups of nodes again, with the edges among them: a hub's weights vary together.

    `sample` counts the weights in units of `step`.
    """
    one, other = graph.source % _GROUPS, graph.target % _GROUPS
    cell = np.searchsorted(step * sample.values.astype(np.int64), graph.weight) * _GROUPS**2
    cell += one * _GROUPS + other
    table = np.bincount(cell, minlength=len(sample.values) * _GROUPS**2).reshape(-1, _GROUPS**2)

    def resample(rng: np.random.Generator) -> Histogram:
        times = rng.multinomial(_GROUPS, np.full(_GROUPS, 1 / _GROUPS))
        copies = np.outer(times, times)
        np.fill_diagonal(copies, times)
        return Histogram(sample.values, table @ copies.ravel())

    return resample


def ratio_spread(fits: Sequence[Fit], alternative: Alternative, own: float) -> float:
    """Of a likelihood ratio, about the log's `own`. It can far exceed Vuong's error, which takes
    the tail as given."""
    fits = fits if alternative == "exponential" else fits[:_MOST_BENT]
    ratios = [likelihood_ratio(*each, alternative).value for each in fits]
    return float(np.sqrt(np.mean(np.square(np.subtract(ratios, own)))))


def p_spread(p: float) -> float:
    """How much a p-value varies between logs, which is far more than between its bootstraps.

    A test's normal score has a spread of about 1, whether or not its null is true. Here it is
    taken as 1.5, since xmin can jump and a network's values are not independent.

    >>> round(p_spread(0.5), 2), round(p_spread(0.001), 1)
    (0.35, 0.1)
    """
    normal = NormalDist()
    score = normal.inv_cdf(min(p, 0.999))
    shifts = map(normal.inv_cdf, np.arange(0.5, 200) / 200)
    return float(np.std([normal.cdf(score + 1.5 * shift) for shift in shifts]))


def scale_spread(sample: Histogram) -> float:
    """The relative error of the nodes' mean value. A log has so many events, so what one more hub
    takes, all others lose; resampling the values misses that.

    >>> scale_spread(Histogram(np.array([1.0, 3.0]), np.array([2, 2])))
    0.25
    """
    values, counts = sample
    mean = np.average(values, weights=counts)
    return float(np.sqrt((counts * (values / mean - 1) ** 2).sum()) / counts.sum())
