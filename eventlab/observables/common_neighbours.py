"""How the chance of a link grows with common neighbours (Li et al. 2014, Fig. 1c)."""

from itertools import pairwise
from typing import Annotated

import numpy as np

from eventlab.estimators.bins import share_of
from eventlab.estimators.preference import Bins, Window, fit_preference, kernel_curve, window_starts
from eventlab.network import Graph, Network
from eventlab.network.two_steps import count_common_neighbours, count_second_neighbours, walks_from
from eventlab.observables import observable
from eventlab.papers import LI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Figure, Measurement, Series
from eventlab.runtime.threads import parallel_map
from eventlab.text import number

FIGURE = Figure(
    "kernel",
    "Chance of a link against common neighbours",
    curve="kernel",
    x="common",
    series=(Series("kernel"), Series("fit", "fitted power law", "fit")),
    x_label="Common neighbours n",
    y_label="Relative chance of a link Π(n)",
    caption="A slope of 1 means that each common neighbour adds the same chance, as a two-step "
    "random walk would.",
)


@observable(
    position=110,
    cites=[LI],
    needs_triangles=True,
    estimates={"paper_exponent": "a link's chance grows as common neighbours^this"},
)
def common_neighbours(
    network: Network,
    *,
    start: Annotated[float, Parameter("share of the edges to pass over", 0, below=1)] = 0.5,
    windows: Annotated[int, Parameter("windows in the rest", 1, 1000)] = 5,
    max_paths: Annotated[int, Parameter("two-step paths to count exactly", 1)] = 50_000_000,
    min_gains: Annotated[int, Parameter("links needed", at_least=1)] = 30,
) -> Measurement:
    """How the chance that two nodes link grows with their common neighbours.

    In each window, C(n) unlinked pairs start with n ≥ 1 common neighbours, and A(n) of them link.
    The exponent is that of `attachment`, with pairs for nodes and n for size.
    """
    edges = network.graph.edges
    cuts = list(pairwise(window_starts(edges, share_of(edges, start), windows)))
    counted = parallel_map(lambda cut: count_window(network, *cut, max_paths), cuts)
    tallies = [window for window, _ in counted]
    peak = fit_preference(tallies, min_gains)
    bins = Bins.of(tallies)
    kernel = kernel_curve(tallies, bins, peak.value)
    notes = peak.notes("the exponent")
    if sampled := sum(not exact for _, exact in counted):
        notes.append(
            f"In {sampled} of {windows} windows, unlinked pairs are counted from a sample, whose "
            "noise the error leaves out. Raise common_neighbours.max_paths to count them all."
        )
    return Measurement(
        {"paper_exponent": peak.estimate},
        {"kernel": {"common": bins.size, "kernel": kernel, "fit": bins.size**peak.value}},
        [f"the chance that two nodes link grows as their common neighbours^{number(peak.value)}"],
        [FIGURE],
        notes,
    )


def count_window(network: Network, start: int, stop: int, max_paths: int) -> tuple[Window, bool]:
    """C(n) and A(n) for the edges from `start` up to `stop`, and whether C is exact."""
    graph = network.graph
    past = graph.with_edges(slice(start))
    degree = past.degree
    later_degree = degree + graph.with_edges(slice(start, stop)).degree
    linked = count_common_neighbours(graph.adjacency, degree, later_degree)
    exact = bool(np.sum(degree * (degree - 1.0)) / 2 <= max_paths)
    if exact:
        nodes, weights = np.flatnonzero(degree), np.ones(np.count_nonzero(degree))
    else:
        nodes, weights = _sample(past, 2 * max_paths, network.rng("common_neighbours", start))
    _, pairs = count_second_neighbours(graph.adjacency, degree, nodes, weights)
    # Each pair is reached from both ends. One that links existed, even if the sample missed it.
    unlinked = np.maximum(np.pad(pairs / 2, (0, len(linked) - len(pairs))), linked)
    return Window.from_histograms(unlinked, linked), exact


def _sample(graph: Graph, walks: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Nodes with about that many walks among them, and the inverse of each one's chance.

    The chance grows with degree, since only hubs can have many common neighbours: those pairs
    are rare, and weigh most in the likelihood.
    """
    cost = np.bincount(graph.degree, weights=walks_from(graph) - graph.degree)
    degree = np.arange(len(cost))
    # If all nodes from degree d on are taken, and lower ones with chance k/d, the sample costs:
    capped = np.cumsum(cost * degree)[1:] / degree[1:] + (cost.sum() - np.cumsum(cost))[1:]
    if capped[-1] <= walks:
        rate = 1 / degree[1:][capped <= walks][0]
    else:
        rate = walks / np.sum(cost * degree)
    chance = np.minimum(1, rate * graph.degree)
    # Evenly spaced draws along the degrees vary less than independent ones.
    order = np.argsort(graph.degree, kind="stable")
    steps = np.floor(np.cumsum(chance[order]) + rng.random())
    nodes = np.sort(order[np.diff(steps, prepend=0) > 0])
    return nodes, 1 / chance[nodes]
