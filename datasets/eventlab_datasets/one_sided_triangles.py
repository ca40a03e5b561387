"""Closure and clustering, counted as the published figures of Ubaldi et al. (2021) were."""

from dataclasses import replace
from functools import reduce
from typing import Annotated

import numpy as np

from eventlab import Measurement, Network, Parameter, observable
from eventlab.errors import Unsupported
from eventlab.estimators.errors import mean_estimate
from eventlab.network.triangles import tally_triangles
from eventlab.observables.closure import KINDS, measure_shares
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans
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
    graph, born = network.graph, network.before(network.edges.first)
    tallies = tally_triangles(
        graph.upwards,
        lambda: (np.zeros(graph.nodes, np.int64), np.full((graph.edges, 2), network.events)),
        lambda sides, tally: _credit(
            graph.upwards.edge.take(sides), graph.source, graph.target, born, *tally
        ),
    )
    credits, closings = zip(*tallies, strict=True)
    return reduce(np.add, credits), reduce(np.minimum, closings)


@kernel
def _credit(
    sides: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
    born: np.ndarray,
    credit: np.ndarray,
    closed_at: np.ndarray,
) -> None:
    # Each two sides meet at a corner, which knows of the triangle if either of them closed it.
    for each in range(len(sides)):
        a, b, c = sides[each, 0], sides[each, 1], sides[each, 2]
        now = born[max(a, b, c)]
        for one, other in ((a, b), (b, c), (c, a)):
            if born[max(one, other)] == now:
                shared = source[one] in (source[other], target[other])
                corner = source[one] if shared else target[one]
                credit[corner] += 1
                for edge in (one, other):
                    way = int(corner > min(source[edge], target[edge]))
                    closed_at[edge, way] = min(closed_at[edge, way], now)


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
