"""Groups of nodes among which a random walk lingers."""

from typing import Annotated

import numpy as np

from eventlab.algorithms.partitions import infomap_partitions, number_by_size, score_partition
from eventlab.algorithms.subgraph import MOST_NODES, SampleSize, sample
from eventlab.estimators.densities import log_binned_density
from eventlab.estimators.searches import best_of
from eventlab.network import Network
from eventlab.observables import observable
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Figure, Measurement, Series
from eventlab.runtime.progress import spans
from eventlab.text import counted, number, percent

_FIGURE = Figure(
    name="sizes",
    title="Sizes of communities",
    curve="sizes",
    x="x",
    series=(Series("density", "communities"),),
    x_label="community size r",
    y_label="probability P(r)",
    caption="The probability of each size, in logarithmic bins. Every small component is a "
    "community of its own, which raises the left end.",
)

_METHOD = (
    "M. Rosvall and C. T. Bergstrom (2008). Maps of random walks on complex networks reveal "
    "community structure. PNAS 105, 1118."
)


@observable(
    estimates={
        "modularity": "weight inside communities, beyond what strengths alone would put there",
        "count": "communities that Infomap finds",
    },
    position=160,
    cites=[UBALDI, _METHOD],
    rests_on={"*": "graph"},
    slow=True,
)
def communities(
    network: Network,
    *,
    trials: Annotated[int, Parameter("Keep the best of this many.", at_least=1, at_most=1000)] = 10,
    nodes: SampleSize = MOST_NODES,
) -> Measurement:
    """Communities by two-level Infomap, and their weighted modularity.

    The best trial has the shortest description (Rosvall and Bergstrom 2008). Errors are standard
    deviations over the trials.
    """
    chosen = network.derive(sample, nodes)
    graph = chosen.graph
    first = int(network.rng("Infomap").integers(1, 1 << 30))
    found = infomap_partitions(graph, list(range(first, first + trials)))
    scores = [score_partition(graph, found[trial]) for trial, _ in spans(trials, "Scoring", 1)]
    ranked = sorted(scores)
    community = number_by_size(found[scores.index(ranked[0])])
    size = np.bincount(community)

    where = "the sample" if chosen.notes else "the nodes"
    return Measurement(
        {
            "modularity": best_of([each.modularity for each in ranked]),
            "count": best_of([each.communities for each in ranked]),
        },
        {"sizes": log_binned_density(*np.unique(size, return_counts=True))},
        [
            f"{counted(len(size), 'community', 'communities')} with modularity "
            f"{number(ranked[0].modularity)}; the largest holds {percent(size[0] / graph.nodes)} "
            f"of {where}",
            "Sparse random graphs have a high modularity too: the rewire null shows how high",
        ],
        [_FIGURE],
        chosen.notes,
        per_node={"community": chosen.spread(community)},
    )
