"""How many steps apart nodes lie."""

from typing import Annotated

import numpy as np

from eventlab.algorithms.partitions import components
from eventlab.estimators.path_lengths import (
    count_in_batches,
    crowding_errors,
    enough_sources,
    giant_share_error,
    graph_errors,
    group_errors,
    in_batches,
    mean_and_diameter,
    sampling_errors,
)
from eventlab.network import Network
from eventlab.observables import observable
from eventlab.papers import LI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.text import number, percent

_LEAST_BATCHES = 16
_MOST_POINTS = 500

_FIGURE = Figure(
    name="distances",
    title="Distances in the largest component",
    curve="distances",
    x="distance",
    series=(Series("share", "at this distance", "line"), Series("within", "within it", "line")),
    x_label="distance in steps",
    y_label="share of pairs of nodes",
    caption="The effective diameter is where the running share passes 0.9. A narrow peak at a "
    "few steps is what random graphs have too.",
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
        int, Parameter("How many to search from in a larger one; 0 chooses.", at_least=0)
    ] = 0,
) -> Measurement:
    """Shortest paths in the largest component, ignoring direction and weight.

    Errors are a jackknife over groups of nodes, with the error of sampling sources added.

    >>> import eventlab
    >>> kite = {"source": [1, 2, 3, 3], "target": [2, 3, 1, 4]}
    >>> eventlab.measure(kite, "paths").estimate("paths.giant_share").value
    1.0
    """
    component = components(network.graph)
    size = np.bincount(component)
    giant = np.flatnonzero(component == size.argmax())
    sources = max(sources or enough_sources(network.graph, giant[0]), 2)
    count = sources if len(giant) > max(exact_up_to, sources) else len(giant)
    chosen = network.rng("sources of paths").choice(giant, count, replace=False)
    batches = count_in_batches(network.graph.adjacency, in_batches(chosen, _LEAST_BATCHES))
    counts = batches.sum(axis=0)
    errors = sampling_errors(batches, len(chosen) / len(giant), network.rng("errors of paths"))
    errors = np.hypot(errors, crowding_errors(network.graph, counts))
    if network.log.group is not None:
        errors = np.hypot(errors, group_errors(network.graph, network.log.group, counts))
    if network.tests_claims:
        rng = network.rng("nodes left out of paths")
        errors = np.hypot(errors, graph_errors(network.graph, giant, count, rng))
    mean, diameter = map(Estimate, mean_and_diameter(counts), errors, strict=True)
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
            "giant_share": Estimate(share, giant_share_error(size)),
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
