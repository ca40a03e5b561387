"""How the degree of a cohort grows with its age (Ubaldi et al. 2021, Fig. 1g-i)."""

from itertools import pairwise
from typing import Annotated

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.bins import log_bin_in_order, time_grid
from eventlab.estimators.errors import mean_estimate
from eventlab.estimators.slopes import Line, fit_line
from eventlab.network import Network
from eventlab.observables import observable
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.text import counted, number

FIGURES = (
    Figure(
        "cohorts",
        "Growth of each cohort's degree",
        curve="cohorts",
        x="age",
        series=(Series("degree", style="line"), Series("fit", "mean slope q", "fit", "mean")),
        x_label="Age t / tₑ",
        y_label="Mean degree",
        by="entrance",
        by_label="Entrance tₑ",
        caption="Each line follows the nodes that entered at about the same time. If they are "
        "parallel, one exponent q describes early and late arrivals alike.",
    ),
    Figure(
        "slopes",
        "Exponent of each cohort",
        curve="slopes",
        x="entrance",
        series=(Series("slope"), Series("mean", "mean q", "fit")),
        x_label="Entrance tₑ",
        y_label="Slope of mean degree",
        y_scale="linear",
        caption="q is the mean of these slopes. A trend means that it hides a difference between "
        "early and late arrivals.",
    ),
)


@observable(
    position=30, cites=[UBALDI], estimates={"exponent": "q: a cohort's degree grows as t^q"}
)
def degree_growth(
    network: Network,
    *,
    cohort_base: Annotated[float, Parameter("base of the log bins of entrance", 1.05)] = 1.5,
    min_nodes: Annotated[int, Parameter("nodes needed in a cohort", at_least=1)] = 10,
    min_age: Annotated[float, Parameter("t / tₑ that a cohort must reach", at_least=1)] = 10,
    fit_from: Annotated[float, Parameter("t / tₑ at which the fit starts", at_least=1)] = 5,
) -> Measurement:
    """How a node's degree grows with its age.

    A cohort is the nodes whose entrance lies in one log bin, which ends at tₑ. The exponent q is
    the mean over cohorts of the slope of their mean degree against t.
    """
    time = time_grid(network.events)
    cohort = log_bin_in_order(network.entrance, cohort_base)
    size = np.bincount(cohort)
    entrance = cohort_base ** np.arange(1.0, len(size) + 1)
    usable = (size >= min_nodes) & (min_age * entrance <= network.events)
    used = np.flatnonzero(usable & (fit_from * entrance <= time[-2:][0]))
    if not len(used):
        raise Unsupported(
            f"needs a cohort of {min_nodes} nodes from the first 1/{min_age:g} of the log"
        )
    degree = _total_degrees(network, cohort.astype(np.int16), time)[:, used] / size[used]
    age = time[:, None] / entrance[used]
    fitted = time[:, None] >= fit_from * entrance[used]
    lines = [
        fit_line(x[rows], y[rows]) for x, y, rows in zip(age.T, degree.T, fitted.T, strict=True)
    ]
    slopes = np.array([line.slope for line in lines])
    exponent = mean_estimate(slopes) if len(used) > 1 else Estimate(slopes[0], lines[0].error)

    mean = slopes.mean()
    guide = Line(mean, np.mean(np.log(degree[fitted]) - mean * np.log(age[fitted])), 0)
    ages = np.geomspace(age[fitted].min(), age.max(), 20)
    shown = (age >= 1).T
    return Measurement(
        {"exponent": exponent},
        columns={
            "cohorts": {
                "entrance": np.repeat(entrance[used], shown.sum(axis=1)),
                "age": age.T[shown],
                "degree": degree.T[shown],
            },
            "mean": {"age": ages, "fit": guide.at(ages)},
            "slopes": {
                "entrance": entrance[used],
                "nodes": size[used],
                "slope": slopes,
                "mean": np.full(len(used), mean),
            },
        },
        findings=[
            f"a node's degree grows as t^{number(mean)}, over {counted(len(used), 'cohort')}"
        ],
        figures=FIGURES,
    )


def _total_degrees(network: Network, cohort: np.ndarray, time: np.ndarray) -> np.ndarray:
    """The sum of each cohort's degrees (columns) at each time (rows)."""
    edges = network.edges
    gains = np.zeros((len(time), cohort[-1] + 1), np.int64)
    cuts = [0, *np.searchsorted(edges.first, time)]
    for row, (start, stop) in zip(gains, pairwise(cuts), strict=True):
        for end in (edges.source, edges.target):
            row += np.bincount(cohort.take(end[start:stop]), minlength=len(row))
    return gains.cumsum(axis=0)
