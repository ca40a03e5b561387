"""How many steps apart nodes lie."""

import math
from collections.abc import Callable
from itertools import chain
from typing import Annotated

import numpy as np

from eventlab.algorithms.distances import MOST_BATCHES, MOST_SOURCES, count_distances
from eventlab.algorithms.partitions import components
from eventlab.network import Network
from eventlab.observables import observable
from eventlab.papers import LI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.runtime.progress import spans, task
from eventlab.runtime.threads import parallel_map
from eventlab.text import number, percent

_LEAST_BATCHES = 16
_RESAMPLES = 200
_MOST_POINTS = 500

_FIGURE = Figure(
    name="distances",
    title="Distances in the largest component",
    curve="distances",
    x="distance",
    series=(Series("share", "at this distance", "line"), Series("within", "within it", "line")),
    x_label="distance in steps",
    y_label="share of pairs of nodes",
    caption="A narrow peak at a few steps marks a small world. The effective diameter is where "
    "the running share passes 0.9.",
    x_scale="linear",
    y_scale="linear",
)


@observable(
    estimates={
        "mean_distance": "mean number of steps between two nodes of the largest component",
        "effective_diameter": "steps within which 90% of those pairs lie",
        "giant_share": "share of the nodes that lie in the largest component",
    },
    position=140,
    cites=[LI],
    rests_on={"*": "graph"},
)
def paths(
    network: Network,
    *,
    exact_up_to: Annotated[
        int, Parameter("Search from every node of a component up to this size.", at_least=0)
    ] = 5000,
    sources: Annotated[
        int, Parameter("How many nodes to search from in a larger one.", at_least=2)
    ] = 1024,
) -> Measurement:
    """Shortest paths in the largest component, ignoring direction and weight."""
    component = components(network.graph)
    giant = np.flatnonzero(component == np.bincount(component).argmax())
    chosen = giant
    if len(giant) > max(exact_up_to, sources):
        chosen = network.rng("sources of paths").choice(giant, sources, replace=False)
    batches = _search_from(network, chosen)
    counts = batches.sum(axis=0)
    # A bootstrap over the batches, whose spread shrinks to 0 as the sources take in every node.
    # A jackknife would miss the kinks in the effective diameter.
    shrink = math.sqrt((1 - len(chosen) / len(giant)) * len(batches) / (len(batches) - 1))
    even = np.full(len(batches), 1 / len(batches))
    redrawn = network.rng("errors of paths").multinomial(len(batches), even, _RESAMPLES)

    def estimate(statistic: Callable[[np.ndarray], float]) -> Estimate:
        if not shrink:
            return Estimate(statistic(counts), 0.0)
        others = [
            statistic(np.einsum("b,bd", 1 + shrink * (redrawn[each] - 1), batches))
            for each, _ in spans(_RESAMPLES, "Resampling paths", 1)
        ]
        return Estimate(statistic(counts), float(np.std(others, ddof=1)))

    mean, diameter = estimate(_mean), estimate(_effective_diameter)
    share = len(giant) / network.nodes
    shown = np.linspace(0, len(counts) - 1, min(len(counts), _MOST_POINTS)).round().astype(int)
    curve = {
        "distance": shown + 1,
        "share": counts[shown] / counts.sum(),
        "within": counts.cumsum()[shown] / counts.sum(),
    }
    sampled = f"Distances are from {len(chosen):,} random nodes of {len(giant):,} to all others."
    return Measurement(
        {
            "mean_distance": mean,
            "effective_diameter": diameter,
            "giant_share": Estimate(share, 0.0),
        },
        {"distances": curve},
        [
            f"The largest component holds {percent(share)} of nodes, "
            f"{number(mean.value)} steps apart on average",
            f"Nine in ten of its pairs lie within {number(diameter.value)} steps",
        ],
        [_FIGURE],
        [sampled] if len(chosen) < len(giant) else [],
    )


def _search_from(network: Network, sources: np.ndarray) -> np.ndarray:
    """A row for each batch of sources: the numbers of nodes at distance 1, 2, …"""
    adjacency = network.graph.adjacency
    count = max(min(_LEAST_BATCHES, len(sources)), math.ceil(len(sources) / MOST_SOURCES))
    batches = np.array_split(sources, count)

    def search(first: int) -> np.ndarray:
        counts = count_distances(adjacency, batches[first : first + MOST_BATCHES])
        progress.advance(len(counts))
        return counts[:, 1:]

    with task("Finding shortest paths", count) as progress:
        rows = list(chain(*parallel_map(search, range(0, count, MOST_BATCHES))))
    furthest = max(map(len, rows))
    return np.array([np.pad(row, (0, furthest - len(row))) for row in rows], float)


def _mean(counts: np.ndarray) -> float:
    return float(np.average(np.arange(1, len(counts) + 1), weights=counts))


def _effective_diameter(counts: np.ndarray) -> float:
    """Where the share of pairs within d steps reaches 0.9, on straight lines between whole d."""
    within = np.append(0, counts.cumsum()) / counts.sum()
    return float(np.interp(0.9, within, np.arange(len(within))))
