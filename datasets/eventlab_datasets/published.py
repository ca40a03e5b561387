"""The four logs of Ubaldi et al. (2021), by their published figures, to compare with or to fit.

The numbers are from the paper and from the saved outputs of its authors' public analysis.
"""

from eventlab import Estimate
from eventlab.comparing import Target
from eventlab.papers import UBALDI

_TERMS = (
    "strengthening.paper_exponent",
    "growth.edge_exponent",
    "one_sided_triangles.clustering",
    "one_sided_triangles.old_open",
    "one_sided_triangles.old_closed",
    "one_sided_triangles.new_open",
    "one_sided_triangles.new_closed",
)
_CAVEATS = (
    "The published triangle figures credit a triangle only to the two nodes that closed it, so "
    "they are compared with one_sided_triangles, not with closure and clustering.",
    "The published q (degree_growth.exponent) was fitted over other ranges, and is left out of "
    "the cost.",
    "Published figures are of the authors' whole logs, and most observables drift with size.",
)


def _target(
    name: str, values: list[float], errors: list[float], *caveats: str, events: int | None = None
) -> Target:
    estimates = dict(zip(_TERMS, map(Estimate, values, errors, strict=False), strict=True))
    return Target(name, estimates, UBALDI, (*_CAVEATS, *caveats), events)


twitter = _target(
    "twitter",
    [0.46, 0.87, 0.129, 0.237, 0.616, 0.072, 0.074],
    [0.0076, 0.003, 0.0026, 0.009, 0.017, 0.0058, 0.0019],
)
phone = _target(
    "phone",
    [1.97, 0.44, 0.115, 0.50, 0.476, 0.00217, 0.01],
    [0.01, 0.00067, 0.001, 0.001, 0.005, 0.0046, 0.0025],
    "The paper's best model of the phone log has ρ > ν, where runs differ enormously, and its "
    "strengthening exponent is not reproduced.",
    events=2_000_000_000,
)
aps = _target(
    "aps",
    [0.155, 0.98, 0.44, 0.052, 0.35, 0.485, 0.10],
    [0.01, 0.0025, 0.0038, 0.0085, 0.0151, 0.0258, 0.016],
)
aps_1_link = _target(
    "aps-1-link",
    [0.08, 0.998, 0.034, 0.2012, 0.0654, 0.661, 0.0729],
    [0.01, 0.0025, 0.0091, 0.0103, 0.0081, 0.0173, 0.0092],
)
