"""How the chance of a new partner falls with degree (Ubaldi et al. 2021, Figs. 1d-f and 5a)."""

from typing import Annotated

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.bins import log_bin
from eventlab.estimators.strengthening import SCALE_BOUNDS, Trials, fit_strengthening
from eventlab.network import Network
from eventlab.observables import observable
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Columns, Figure, Measurement, Series
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans
from eventlab.text import counted, number

#: Drawing every class would hide the pattern, and bloat a result.
_CLASSES_DRAWN = 40

FIGURES = (
    Figure(
        "classes",
        "Chance of a new partner, by class",
        curve="classes",
        x="scaled_degree",
        series=(Series("p"), Series("p_fit", "(1 + k/c)^−β", "fit", "average")),
        x_label="Rescaled degree k / c",
        y_label="Chance p of a new partner",
        by="nodes",
        by_label="Nodes in the class",
        caption="A class is the nodes of like entrance and final degree; the busiest classes are "
        "shown. If the law holds, all fall on the line once degree is divided by the class's c.",
    ),
    Figure(
        "collapse",
        "Chance of a new partner, with β scaled out",
        curve="classes",
        x="scaled_degree",
        series=(Series("root"), Series("root_fit", "1 / (1 + k/c)", "fit", "average")),
        x_label="Rescaled degree k / c",
        y_label="p to the power 1/β",
        by="nodes",
        by_label="Nodes in the class",
        caption="The same points, raised to 1/β so that every log has the same line. A small β "
        "magnifies their scatter.",
    ),
    Figure(
        "average",
        "Chance of a new partner, over all classes",
        curve="average",
        x="scaled_degree",
        series=(Series("p"), Series("p_fit", "(1 + k/c)^−β", "fit")),
        x_label="Rescaled degree k / c",
        y_label="Chance p of a new partner",
        caption="All classes pooled. The slope at the right is −β: the steeper it is, the more "
        "well-connected nodes keep to their old partners.",
    ),
    Figure(
        "scales",
        "Strengthening constants",
        curve="scales",
        x="scale",
        series=(Series("share", style="steps"),),
        x_label="Strengthening constant c",
        y_label="Share of classes",
        y_scale="linear",
        caption="c is the degree at which a class starts to prefer old partners. The two end bins "
        "hold the classes whose c lies on a bound.",
    ),
)


@observable(
    position=60,
    cites=[UBALDI],
    estimates={"paper_exponent": "β: the chance of a new partner falls as k^−β"},
)
def strengthening(
    network: Network,
    *,
    cohort_base: Annotated[float, Parameter("base of the log bins of entrance", 1.05)] = 1.5,
    degree_base: Annotated[float, Parameter("base of the log bins of final degree", 1.05)] = 1.25,
    min_degrees: Annotated[int, Parameter("distinct degrees needed in a class", at_least=2)] = 5,
    min_classes: Annotated[int, Parameter("classes needed", at_least=1)] = 3,
    min_repeats: Annotated[int, Parameter("events on old edges needed", at_least=1)] = 30,
) -> Measurement:
    """How the chance that a node's next contact is new falls with its degree.

    Fits p(k) = (1 + k/c)^(−β) by maximum likelihood, with a c for each class of entrance and
    final degree. A class counts only degrees that all its nodes pass.
    """
    trials, nodes = count_trials(network, cohort_base, degree_base, min_degrees)
    if len(nodes) < min_classes:
        raise Unsupported(
            f"needs {min_classes} classes of nodes that act at {min_degrees} degrees; "
            f"has {len(nodes)}"
        )
    if (repeats := int(trials.old.sum())) < min_repeats:
        raise Unsupported(f"needs {min_repeats} events on old edges; has {repeats}")
    peak, scale = fit_strengthening(trials)
    bounded = int(np.isin(scale, SCALE_BOUNDS).sum())
    findings = [
        f"the chance of a new partner falls with degree as (1 + k/c)^−{number(peak.value)}",
        f"c is fitted for {counted(len(nodes), 'class', 'classes')}; {bounded} lie on a bound",
    ]
    curves = _curves(trials, nodes, peak.value, scale)
    return Measurement(
        {"paper_exponent": peak.estimate}, curves, findings, FIGURES, peak.notes("β")
    )


def count_trials(
    network: Network, cohort_base: float, degree_base: float, min_degrees: int
) -> tuple[Trials, np.ndarray]:
    """The events by class and degree, and each kept class's number of nodes."""
    log, edges, final = network.log, network.edges, network.graph.degree
    degree_bin = log_bin(np.arange(1, final.max() + 1), degree_base)
    bins = degree_bin[-1] + 1
    class_of = log_bin(network.entrance, cohort_base) * bins + degree_bin[final - 1]
    nodes = np.bincount(class_of)
    # A class has a cell for each degree that its nodes can have, so a node's cell just goes up
    # by one with its degree.
    largest = np.searchsorted(degree_bin, np.arange(len(nodes)) % bins, "right")
    cells = np.where(nodes > 0, largest + 1, 0)
    origin = np.cumsum(cells) - cells
    cell_of = origin[class_of]
    counts = np.zeros((cells.sum(), 2), np.int64)
    known = 0
    for start, stop in spans(network.events, "Counting new partners"):
        before = network.before(slice(start, stop))
        ends = log.source, log.target
        known = _count(*ends, *edges[:4], start, before, log.directed, known, cell_of, counts)

    owner = np.repeat(np.arange(len(nodes)), cells)
    degree = np.arange(len(counts)) - origin[owner]
    passed = degree < (degree_base ** np.arange(float(bins)))[owner % bins]
    used = (degree >= 1) & passed & (counts[:, 0] + counts[:, 1] > 0)
    sizes = np.bincount(owner[used], minlength=len(nodes))
    kept = sizes >= min_degrees
    used &= kept[owner]
    starts = np.concatenate([[0], np.cumsum(sizes[kept])])
    columns = degree[used], counts[used, 1], counts[used, 0]
    return Trials(starts, *(each.astype(float) for each in columns)), nodes[kept]


@kernel
def _count(
    source: np.ndarray,
    target: np.ndarray,
    edge_of: np.ndarray,
    first: np.ndarray,
    one_end: np.ndarray,
    other_end: np.ndarray,
    start: int,
    before: np.ndarray,
    directed: bool,
    known: int,
    cell_of: np.ndarray,
    counts: np.ndarray,
) -> int:
    for event in range(start, start + len(before)):
        ahead = min(event + 16, len(source) - 1)
        prefetch(cell_of, source[ahead])
        prefetch(cell_of, target[ahead])
        # Degrees lag behind: they take in an edge only once its group is over.
        while known < len(first) and first[known] < before[event - start]:
            cell_of[one_end[known]] += 1
            cell_of[other_end[known]] += 1
            known += 1
        new = 1 if edge_of[event] >= known else 0
        counts[cell_of[source[event]], new] += 1
        if not directed:
            counts[cell_of[target[event]], new] += 1
    return known


def _curves(
    trials: Trials, nodes: np.ndarray, exponent: float, scale: np.ndarray
) -> dict[str, Columns]:
    owner = np.repeat(np.arange(len(nodes)), np.diff(trials.starts))
    events, log_x = trials.new + trials.old, np.log(trials.degree / scale[owner])

    def pooled(
        chosen: np.ndarray | slice, key: np.ndarray
    ) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        total, new, x = (
            np.bincount(key, weights=each[chosen]) for each in (events, trials.new, events * log_x)
        )
        keys = np.flatnonzero(total)
        p = new[keys] / total[keys]
        x = np.exp(x[keys] / total[keys])
        count = total[keys].astype(np.int64)
        return keys, {"scaled_degree": x, "p": p, "root": p ** (1 / exponent), "events": count}

    _, average = pooled(slice(None), (2 * (log_x - log_x.min())).astype(int))
    # A bin that expects only a few new partners is noise, and would look like a misfit.
    expected = average["events"] * (1 + average["scaled_degree"]) ** -exponent
    firm = expected >= min(max(20, expected.sum() / 1000), np.median(expected))
    average = {name: column[firm] for name, column in average.items()}
    average["root_fit"] = 1 / (1 + average["scaled_degree"])
    average["p_fit"] = average["root_fit"] ** exponent

    busiest = np.argsort(-np.bincount(owner, weights=events), kind="stable")[:_CLASSES_DRAWN]
    drawn = np.isin(owner, busiest)
    keys, classes = pooled(drawn, owner[drawn] * 64 + log_bin(trials.degree[drawn], 1.5))

    half_decade = np.rint(2 * np.log10(scale / SCALE_BOUNDS[0])).astype(int)
    counts = np.bincount(half_decade, minlength=17)
    return {
        "classes": {"class": keys // 64, "nodes": nodes[keys // 64]} | classes,
        "average": average,
        "scales": {
            "scale": np.geomspace(*SCALE_BOUNDS, len(counts)),
            "classes": counts,
            "share": counts / len(scale),
        },
    }
