"""Holding a winner to what it was not fitted on: the shape of the log's graph."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from eventlab.comparing.cost import AGREEMENT
from eventlab.results import Estimate
from eventlab.simulations.shape import Shape

#: Each check in words, and the gap that is too small to count, as a share and as an amount.
#: Runs can scatter less than neighbouring parameters differ, so scatter alone would be too strict.
CHECKS = {
    "nodes": ("the number of nodes", 0.1, 0.0),
    "mean_degree": ("the mean degree", 0.1, 0.0),
    "degree_spread": ("the spread of the degrees", 0.1, 0.05),
    "modularity": ("modularity", 0.0, 0.05),
    "giant_share": ("the giant share", 0.0, 0.05),
}
#: Those that every run of a search has.
OF_DEGREES = frozenset({"nodes", "mean_degree", "degree_spread"})


@dataclass(frozen=True)
class Check:
    """The log's value, and the runs' mean with their standard deviation as its error.

    `passes` is None if either side lacks it, or if the runs are too few to tell.
    """

    reference: float | None
    model: Estimate
    passes: bool | None


def check_shape(reference: Shape, runs: Sequence[Shape]) -> dict[str, Check]:
    """Whether the log could be one more of these runs, or is close to them anyway.

    >>> found = check_shape({"nodes": 327}, [{"nodes": 239}, {"nodes": 240}, {"nodes": 241}])
    >>> found["nodes"].passes, found["modularity"].passes
    (False, None)
    >>> runs = [{"nodes": 180}, {"nodes": 200}, {"nodes": 220}]
    >>> [check_shape({"nodes": each}, runs)["nodes"].passes for each in (250, 300, 400)]
    [True, None, False]
    """
    checks = {}
    for name, (_, share, amount) in CHECKS.items():
        ours, values = reference.get(name), [run[name] for run in runs if name in run]
        if not values:
            checks[name] = Check(ours, Estimate.missing("no run has it"), None)
            continue
        mean, passes = statistics.fmean(values), None
        scatter = statistics.stdev(values) if len(values) > 1 else None
        theirs = Estimate(mean, scatter)
        if ours is not None:
            if abs(ours - mean) <= max(AGREEMENT * (scatter or 0), share * ours, amount):
                passes = True
            elif not scatter or abs(ours - mean) > _reach(len(values)) * scatter:
                passes = False
        checks[name] = Check(ours, theirs, passes)
    return checks


def _reach(runs: int) -> float:
    """`AGREEMENT` deviations, widened as Student's t is, since few runs know theirs poorly."""
    return AGREEMENT * (1 + 1 / runs) ** 0.5 * (1 + (AGREEMENT**2 + 1) / (4 * (runs - 1)))
