"""Closure and clustering, counted as the published figures of Ubaldi et al. (2021) were."""

from dataclasses import replace
from itertools import pairwise
from typing import Annotated

import numpy as np

from eventlab import Measurement, Network, Parameter, observable
from eventlab.errors import Unsupported
from eventlab.estimators.errors import mean_estimate
from eventlab.observables.closure import KINDS, measure_shares
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans, task
from eventlab.text import number, percent


@observable(
    position=85,
    estimates={
        "clustering": "c, crediting a triangle only to the two nodes that closed it",
        "old_open": "OO: repeats an edge whose source has closed no triangle on it",
        "old_closed": "OC: repeats an edge whose source has closed a triangle on it",
        "new_open": KINDS["new_open"],
        "new_closed": KINDS["new_closed"],
    },
)
def one_sided_triangles(
    network: Network,
    *,
    start: Annotated[float, Parameter("share of the log to pass over", at_least=0, below=1)] = 0.6,
    blocks: Annotated[int, Parameter("blocks whose scatter is the error", 3, 1000)] = 10,
) -> Measurement:
    """Closure and clustering where only the two nodes that close a triangle know of it.

    When a new edge (i, j) closes a triangle with w, it counts for the clustering of i and j, and
    it closes the arcs i→j, j→i, i→w and j→w. Nothing changes for w. A repeated event is closed
    if its arc is. Use this only to compare with the published figures.

    So that the order of a paper's authors does not matter, all the edges that a group adds to
    a triangle close it together, and an undirected event counts half for each of its arcs.
    """
    if network.events < 100:
        raise Unsupported(f"needs 100 events; has {network.events}")
    credit, arc_closed_at = _close_triangles(network)
    shares = measure_shares(
        network.events, lambda cuts: _count_kinds(network, arc_closed_at, cuts), start, blocks
    )
    degree = network.graph.degree
    clustering = mean_estimate(2 * credit / np.maximum(degree * (degree - 1), 1))
    finding = (
        f"counted from one side, clustering is {number(clustering.value)} and "
        f"{percent(shares.estimates['old_closed'].value or 0)} of late events repeat a closed arc"
    )
    figure = replace(
        shares.figures[0],
        title="Events on open and closed arcs, counted from one side",
        caption="A repeated event is closed if its source helped to close a triangle on that "
        "edge. The level lines are the estimates.",
    )
    estimates = {"clustering": clustering} | shares.estimates
    return replace(shares, estimates=estimates, findings=[finding], figures=[figure])


def _close_triangles(network: Network) -> tuple[np.ndarray, np.ndarray]:
    """Each node's credited triangles, and when each edge's arcs (upward, downward) were closed."""
    graph = network.graph
    born = network.before(network.edges.first)
    credit = np.zeros(graph.nodes, np.int64)
    closed_at = np.full((graph.edges, 2), network.events, np.int64)
    edge_to = np.full(graph.nodes, -1, np.int32)
    # An edge costs as many steps as its smaller end has neighbours. Cut that into short pieces.
    steps = graph.sum_at_nodes(np.minimum(graph.degree[graph.source], graph.degree[graph.target]))
    cuts = np.flatnonzero(np.diff(np.cumsum(steps) >> 25)) + 1
    with task("Counting one-sided triangles", len(cuts) + 1) as progress:
        for start, stop in pairwise([0, *cuts.tolist(), graph.nodes]):
            _visit(*graph.adjacency, graph.degree, born, start, stop, edge_to, credit, closed_at)
            progress.advance()
    return credit, closed_at


@kernel
def _visit(
    starts: np.ndarray,
    neighbour: np.ndarray,
    edge: np.ndarray,
    degree: np.ndarray,
    born: np.ndarray,
    start: int,
    stop: int,
    edge_to: np.ndarray,
    credit: np.ndarray,
    closed_at: np.ndarray,
) -> None:
    # Neighbours come in the order of their edges, so those of i that are marked so far are older
    # than the edge (i, j). Each triangle is met once: from the larger end of its last edge.
    for i in range(start, stop):
        for place in range(starts[i], starts[i + 1]):
            j, last = neighbour[place], edge[place]
            if degree[j] < degree[i] or (degree[j] == degree[i] and j < i):
                for onward in range(starts[j], starts[j + 1]):
                    w, from_j = neighbour[onward], edge[onward]
                    if from_j == last:
                        break
                    from_i, now = edge_to[w], born[last]
                    if from_i < 0:
                        continue
                    _credit(i, j, last, w, from_i, now, credit, closed_at)
                    _credit(j, i, last, w, from_j, now, credit, closed_at)
                    if born[max(from_i, from_j)] == now:
                        _credit(w, i, from_i, j, from_j, now, credit, closed_at)
            edge_to[j] = last
        for place in range(starts[i], starts[i + 1]):
            edge_to[neighbour[place]] = -1


@kernel
def _credit(
    node: int,
    one: int,
    to_one: int,
    other: int,
    to_other: int,
    now: int,
    credit: np.ndarray,
    closed_at: np.ndarray,
) -> None:
    credit[node] += 1
    closed_at[to_one, int(node > one)] = min(closed_at[to_one, int(node > one)], now)
    closed_at[to_other, int(node > other)] = min(closed_at[to_other, int(node > other)], now)


def _count_kinds(network: Network, arc_closed_at: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    """The events of each kind (columns) between successive cuts (rows)."""
    log, counts = network.log, np.zeros((len(cuts) - 1) * len(KINDS))
    for start, stop in spans(network.events, "Classing events"):
        edge, before = network.edges.of_event[start:stop], network.before(slice(start, stop))
        new = network.edges.first[edge] >= before
        row = np.repeat(np.arange(len(cuts) - 1), np.diff(cuts.clip(start, stop)))
        downward = (log.source[start:stop] > log.target[start:stop]).astype(np.int8)
        ways = [downward] if log.directed else [downward, 1 - downward]
        for way in ways:
            closed = np.where(new, network.closed_at[edge], arc_closed_at[edge, way]) < before
            cell = row * len(KINDS) + 2 * new + closed
            counts += np.bincount(cell, minlength=len(counts)) / len(ways)
    return counts.reshape(-1, len(KINDS))
