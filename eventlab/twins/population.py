"""Who arrives: each node is given, on arrival, a plan of how many partners it will have."""

import numpy as np

from eventlab.twins.model import Population
from eventlab.twins.vocabulary import FEWEST_ALIKE

#: Classes of degree begin at these values: every number up to 8, then four to a doubling.
_BOUNDS = np.unique((2 ** np.arange(0, 31, 0.25)).round().astype(np.int64))


def growing_cuts(count: int, least: int, growth: float, most: float) -> np.ndarray:
    """Cuts of `range(count)` into parts that grow with their start, up to a share of the whole.

    >>> growing_cuts(100, 10, 1.0, 0.3).tolist()
    [0, 10, 20, 40, 70, 100]
    """
    cuts = [0]
    while (
        count - (cut := cuts[-1] + max(least, int(min(growth * cuts[-1], most * count)))) >= least
    ):
        cuts.append(cut)
    return np.array([*cuts, count])


def cohort_cuts(nodes: int) -> np.ndarray:
    """Where to split nodes that are in order of arrival."""
    return growing_cuts(nodes, 2 * FEWEST_ALIKE, 0.4, 0.04)[1:-1]


def fit_population(degree: np.ndarray) -> Population:
    """From final degrees in order of arrival. Classes are merged until none is small.

    >>> fit_population(np.array([90, 4, 3, 3, 5, 1, 1, 1, 1, 1, 1]))
    Population(least=[1, 3], mean=[1.0, 21.0], cohorts=[[6, 5]])
    """
    counts = np.bincount(np.searchsorted(_BOUNDS, degree, "right") - 1)
    least, held = [], 0
    for bound in np.flatnonzero(counts)[::-1]:
        if (held := held + counts[bound]) >= FEWEST_ALIKE:
            least.append(int(_BOUNDS[bound]))
            held = 0
    if held:
        least[-1:] = [int(_BOUNDS[np.flatnonzero(counts)[0]])]
    least.reverse()
    group = np.searchsorted(least, degree, "right") - 1
    mean = [float(f"{each:.3g}") for each in np.bincount(group, degree) / np.bincount(group)]
    cohorts = np.split(group, cohort_cuts(len(degree)))
    table = [np.bincount(each, minlength=len(least)).tolist() for each in cohorts]
    return Population(least, mean, table)


def draw_plans(population: Population, rng: np.random.Generator) -> list[np.ndarray]:
    """Each cohort's plans. A class is spread evenly about its mean; the top one has a tail."""
    table = np.array(population.cohorts)
    group = np.tile(np.arange(table.shape[1]), len(table)).repeat(table.ravel())
    plans = np.zeros(len(group), np.int64)
    for each in np.unique(group):
        least, mean, members = population.least[each], population.mean[each], group == each
        spread = (np.arange(members.sum()) + 0.5) / members.sum()
        if each == table.shape[1] - 1:
            spread = -np.log(spread)
        exact = least + max(mean - least, 0) * spread / spread.mean()
        # Rounding the running sum keeps the class's total.
        plans[members] = rng.permutation(np.diff(np.floor(exact.cumsum() + 0.5), prepend=0))
    cohorts = np.split(plans.clip(1), table.sum(axis=1).cumsum()[:-1])
    return [rng.permutation(each) for each in cohorts]
