"""How much a tail's fit varies between samples, when each chooses its own xmin."""

from collections.abc import Callable, Sequence

import numpy as np

from eventlab.estimators.alternatives import Alternative, likelihood_ratio
from eventlab.estimators.power_law import Fit, Histogram
from eventlab.network import Graph

_GROUPS = 32
#: A bent law takes far longer to fit than the power law, so fewer samples serve for it.
_MOST_BENT = 25


def weight_resampler(graph: Graph, sample: Histogram) -> Callable[[np.random.Generator], Histogram]:
    """Draws groups of nodes again, with the edges among them: a hub's weights vary together."""
    one, other = graph.source % _GROUPS, graph.target % _GROUPS
    cell = np.searchsorted(sample.values, graph.weight) * _GROUPS**2 + one * _GROUPS + other
    table = np.bincount(cell, minlength=len(sample.values) * _GROUPS**2).reshape(-1, _GROUPS**2)

    def resample(rng: np.random.Generator) -> Histogram:
        times = rng.multinomial(_GROUPS, np.full(_GROUPS, 1 / _GROUPS))
        copies = np.outer(times, times)
        np.fill_diagonal(copies, times)
        return Histogram(sample.values, table @ copies.ravel())

    return resample


def ratio_spread(fits: Sequence[Fit], alternative: Alternative) -> float:
    """Of a likelihood ratio. It can far exceed Vuong's error, which takes the tail as given."""
    fits = fits if alternative == "exponential" else fits[:_MOST_BENT]
    ratios = [likelihood_ratio(*each, alternative).value for each in fits]
    return float(np.std(ratios, ddof=1)) if len(ratios) > 1 else 0.0
