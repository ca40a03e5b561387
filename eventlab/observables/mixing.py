"""Whether like links to like (Li et al. 2014, Figs. 5 and 6)."""

from dataclasses import replace
from functools import partial
from itertools import pairwise

import numpy as np

from eventlab.estimators.assortativity import assortativity_by, pearson, readings
from eventlab.estimators.bins import binned_means, time_grid
from eventlab.estimators.errors import node_jackknife
from eventlab.network import Network
from eventlab.network.leave_one_out import degree_sums
from eventlab.network.two_steps import walks_from
from eventlab.observables import observable
from eventlab.observables._chance import (
    account,
    beyond_chance,
    beyond_degrees,
    both,
    by_error,
    side_of,
)
from eventlab.observables._claims import in_part
from eventlab.papers import LI
from eventlab.results.claim import LEVEL, Claim
from eventlab.results.measurement import Columns, Estimate, Figure, Measurement, Series
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans, task
from eventlab.text import number

_SPAN = 1 << 16
_MOST_COLUMNS = 50

FIGURES = (
    Figure(
        "history",
        "Assortativity in time",
        curve="later_history",
        x="time",
        series=(Series("assortativity", style="line"),),
        x_label="Intrinsic time t (events)",
        y_label="Assortativity r",
        y_scale="linear",
        caption="Above 0, hubs link to hubs; below, to small nodes, as unequal degrees alone can "
        "make them. The first points rest on few edges, and are the least certain.",
    ),
    Figure(
        "mean_degree",
        "Mean degree in time",
        curve="history",
        x="time",
        series=(Series("mean_degree", style="line"),),
        x_label="Intrinsic time t (events)",
        y_label="Mean degree",
        y_scale="linear",
        caption="A network whose mean degree keeps rising is becoming denser as it grows.",
    ),
    Figure(
        "neighbour_degree",
        "Neighbours' degree against own degree",
        curve="neighbour_degree",
        x="degree",
        series=(Series("neighbour_degree"),),
        x_label="Degree k",
        y_label="Mean degree of neighbours kₙₙ(k)",
        caption="It rises where r > 0, and falls where r < 0. It falls by chance too, where there "
        "are too few hubs to be each other's partners.",
    ),
)


@observable(
    position=120,
    cites=[LI],
    rests_on={"*": "graph"},
    estimates={
        "assortativity": "r: correlation of an edge's two degrees",
        "assortativity_*": "r of an edge's two ends, in that column of the node table",
    },
    claims={
        "mixes": "assortativity differs from what activity, degrees and growth give",
        "mixes_by_*": "partners are more alike, or less, in that column than by chance",
    },
)
def mixing(network: Network) -> Measurement:
    """Whether hubs link to hubs or to small nodes.

    r is the Pearson correlation of the degrees at an edge's ends, each edge taken both ways.
    Each column of a node table gets its own r (Newman 2003). Errors are a jackknife over nodes.

    >>> import eventlab
    >>> kite = {"source": [1, 2, 3, 3], "target": [2, 3, 1, 4]}
    >>> round(eventlab.measure(kite, "mixing").estimate("mixing.assortativity").value, 2)
    -0.71
    """
    graph = network.graph
    history = _history(network)
    binned = binned_means(graph.degree, walks_from(graph) / graph.degree)
    curve = {"degree": binned["x"], "neighbour_degree": binned["y"], "nodes": binned["count"]}
    found = Measurement({}, figures=FIGURES)
    if np.isnan(value := history["assortativity"][-1]):
        reason = f"needs degrees that differ; all are {graph.degree[0]}"
        found.estimates["assortativity"] = Estimate.missing(reason)
        found.claims["mixes"] = Claim.undecided("targets", reason)
    else:
        estimate = Estimate(value, node_jackknife(pearson, *degree_sums(graph), graph=graph))
        claim = _mixes(network, estimate)
        found.estimates["assortativity"], found.claims["mixes"] = estimate, claim
        found.findings.append(_headline(network, value, claim))
    _add_attributes(network, found)
    # On a handful of edges r swings between −1 and 1, which would flatten the rest of a figure.
    drawn = history["edges"] >= min(100, graph.edges // 2)
    later = {name: history[name][drawn] for name in ("time", "assortativity")}
    found.columns = {"history": history, "later_history": later, "neighbour_degree": curve}
    return found


def _mixes(network: Network, estimate: Estimate) -> Claim:
    """r must lie on the same side of both nulls. Either alone may be the one that fits the log,
    and the side was not chosen beforehand, so each test is two-sided."""
    dealt = beyond_chance(network, "targets", _assortativity, estimate, "either")
    if not dealt.holds:
        return dealt
    grown = beyond_chance(network, "growth", _assortativity, estimate, side_of(dealt))
    if grown.p is not None:
        p = min(1, 2 * grown.p)
        grown = replace(grown, holds=p <= LEVEL, p=p)
    return both(dealt, grown)


def _assortativity(network: Network) -> float:
    graph = network.graph
    return _correlation(graph.degree.astype(np.int32), graph.source, graph.target)


def _headline(network: Network, value: float, claim: Claim) -> str:
    if not claim.holds:
        return f"partners' degrees have correlation {_evidence(network, value, claim)}"
    above = side_of(claim) == "above"
    # Chance itself is often disassortative, and then r < 0 may still be more than it gives.
    kind = "" if above != (value > 0) else "assortative: " if above else "disassortative: "
    more = "more" if above else "less"
    return f"{kind}hubs link to hubs {more} than by chance ({_evidence(network, value, claim)})"


def _evidence(network: Network, value: float, claim: Claim) -> str:
    if claim.holds is None or claim.expected is None:
        return f"r = {number(value)}"
    if not claim.holds:
        return f"r = {number(value)}, not clearly unlike what {account(network, claim)}"
    if (part := in_part(claim)) and claim.observed is not None:
        return (
            f"r = {number(value)}; {number(claim.observed)} against {number(claim.expected)}{part}"
        )
    if number(value) == number(claim.expected):
        return f"r = {number(value)}, off by only {number(abs(value - claim.expected))}"
    return f"r = {number(value)} against {number(claim.expected)}"


def _add_attributes(network: Network, found: Measurement) -> None:
    """An estimate, a claim and a sentence for each way to read each column of the node table."""
    table = network.log.attributes
    if table is None:
        return
    if table.width > 1 + _MOST_COLUMNS:
        found.notes.append(f"Only the first {_MOST_COLUMNS} columns of the node table are used.")
    for column in table.get_columns()[1 : 1 + _MOST_COLUMNS]:
        for suffix, numeric in readings(column).items():
            name = column.name + suffix
            estimate = Estimate.attempt(assortativity_by, network.graph, column, numeric)
            claim = Claim.undecided("rewire", estimate.reason)
            if estimate.value is not None:
                statistic = partial(_by_column, column.name, numeric)
                claim = beyond_degrees(network, statistic, estimate, "either")
                # Rewiring breaks up groups, whose edges vary together. The error allows for them.
                if claim.holds and network.log.group is not None:
                    claim = both(claim, by_error(estimate, claim.expected or 0, side_of(claim)))
                what = f"column {column.name}" + (", read as classes" if suffix else "")
                found.findings.append(_likeness(network, what, estimate.value, claim))
            found.estimates[f"assortativity_{name}"] = estimate
            found.claims[f"mixes_by_{name}"] = claim


def _by_column(name: str, numeric: bool, shuffled: Network) -> float:
    assert shuffled.log.attributes is not None
    arguments = shuffled.graph, shuffled.log.attributes[name], numeric
    value = Estimate.attempt(partial(assortativity_by, error=False), *arguments).value
    return np.nan if value is None else value


def _likeness(network: Network, what: str, value: float, claim: Claim) -> str:
    evidence = _evidence(network, value, claim)
    if not claim.holds:
        return f"In {what}, partners have {evidence}"
    more = "more" if side_of(claim) == "above" else "less"
    return f"In {what}, partners are {more} alike than by chance ({evidence})"


def _history(network: Network) -> Columns:
    edges, time = network.edges, time_grid(network.events)
    edge_count = np.searchsorted(edges.first, time)
    node_count = np.searchsorted(network.entrance, time, "right")
    degree, values = np.zeros(network.nodes, np.int32), []
    with task("Following assortativity", int(edge_count.sum())) as progress:
        for (start, stop), nodes in zip(pairwise([0, *edge_count]), node_count, strict=True):
            if stop > start:
                np.add.at(degree, edges.source[start:stop], np.int32(1))
                np.add.at(degree, edges.target[start:stop], np.int32(1))
                value = _correlation(degree[:nodes], edges.source[:stop], edges.target[:stop])
            values.append(value)
            progress.advance(stop)
    return {
        "time": time,
        "nodes": node_count,
        "edges": edge_count,
        "assortativity": np.array(values),
        "mean_degree": 2 * edge_count / node_count,
    }


def _correlation(degree: np.ndarray, source: np.ndarray, target: np.ndarray) -> float:
    if degree.min() == degree.max():
        return np.nan
    _, products, squares = _moments(degree, source, target)
    return float(np.clip(products / squares, -1, 1))


def _moments(degree: np.ndarray, source: np.ndarray, target: np.ndarray) -> tuple[float, ...]:
    """The mean degree over the ends of edges; and about it, the sums over edges of their ends'
    product and mean square. Centring keeps the sums' digits."""
    mean = np.einsum("i,i", degree, degree, dtype=np.int64) / (2 * len(source))
    sums = [
        _sum_moments(degree, mean, source[start:stop], target[start:stop])
        for start, stop in spans(len(source), "Correlating degrees", _SPAN)
    ]
    return mean, *np.sum(sums, axis=0)


@kernel
def _sum_moments(
    degree: np.ndarray, mean: float, source: np.ndarray, target: np.ndarray
) -> tuple[float, float]:
    products, squares = 0.0, 0.0
    for edge in range(len(source)):
        one, other = degree[np.uint32(source[edge])] - mean, degree[np.uint32(target[edge])] - mean
        products += one * other
        squares += (one * one + other * other) / 2
    return products, squares
