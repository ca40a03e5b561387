"""Whether like links to like (Li et al. 2014, Figs. 5 and 6)."""

from itertools import pairwise

import numpy as np

from eventlab.estimators.bins import binned_means, time_grid
from eventlab.estimators.errors import jackknife_error
from eventlab.network import Graph, Network
from eventlab.network.two_steps import walks_from
from eventlab.observables import observable
from eventlab.papers import LI
from eventlab.results.measurement import Columns, Estimate, Figure, Measurement, Series
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans, task
from eventlab.text import number

_SPAN = 1 << 16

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
        caption="Above 0, hubs link to hubs; below, to small nodes. The first points rest on few "
        "edges, and are the least certain.",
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
        caption="It rises in an assortative network, and falls in a disassortative one.",
    ),
)


@observable(
    position=120,
    cites=[LI],
    rests_on={"*": "graph"},
    estimates={"assortativity": "r: correlation of an edge's two degrees"},
)
def mixing(network: Network) -> Measurement:
    """Whether hubs link to hubs or to small nodes.

    r is the Pearson correlation of the degrees at an edge's ends, each edge taken both ways.
    Its error is a jackknife over edges, with the degrees held fixed (Newman 2003).
    """
    graph = network.graph
    history = _history(network)
    binned = binned_means(graph.degree, walks_from(graph) / graph.degree)
    curve = {"degree": binned["x"], "neighbour_degree": binned["y"], "nodes": binned["count"]}
    value = history["assortativity"][-1]
    if np.isnan(value):
        estimate = Estimate.missing(f"needs degrees that differ; all are {graph.degree[0]}")
        findings = []
    else:
        error = _error(graph)
        estimate = Estimate(value, error)
        if abs(value) <= 2 * error:
            verdict = "neutral: degree says little of a partner's degree"
        elif value > 0:
            verdict = "assortative: hubs tend to link to hubs"
        else:
            verdict = "disassortative: hubs tend to link to small nodes"
        findings = [f"{verdict} (r = {number(value)})"]
    # On a handful of edges r swings between −1 and 1, which would flatten the rest of a figure.
    drawn = history["edges"] >= min(100, graph.edges // 2)
    later = {name: history[name][drawn] for name in ("time", "assortativity")}
    curves = {"history": history, "later_history": later, "neighbour_degree": curve}
    return Measurement({"assortativity": estimate}, curves, findings, FIGURES)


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


def _error(graph: Graph) -> float:
    degree = graph.degree.astype(np.int32)
    mean, products, squares = _moments(degree, graph.source, graph.target)
    without_one = []
    for start, stop in spans(graph.edges, "Leaving out edges", _SPAN):
        one, other = (degree.take(end[start:stop]) - mean for end in (graph.source, graph.target))
        shift = ((one + other) / 2) ** 2 / (graph.edges - 1)
        variance = squares - (one**2 + other**2) / 2 - shift
        defined = variance > 1e-9 * squares
        without_one.append((products - one * other - shift)[defined] / variance[defined])
    return jackknife_error(np.concatenate(without_one))
