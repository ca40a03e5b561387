"""Groups of nodes among which a random walk lingers."""

import math
from functools import partial
from typing import Annotated

import numpy as np

from eventlab.algorithms.infomap_package import infomap_partitions
from eventlab.algorithms.multilevel import Search
from eventlab.algorithms.partitions import components, number_by_size, score_partition
from eventlab.algorithms.subgraph import SampleSize, sample
from eventlab.estimators.densities import log_binned_density
from eventlab.estimators.searches import (
    best_of,
    collapse_spread,
    count_error,
    enough_searches,
    quality_error,
)
from eventlab.network import Graph, Network
from eventlab.observables import observable
from eventlab.observables._chance import account
from eventlab.observables._modular import modular
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.runtime.progress import task
from eventlab.runtime.threads import parallel_map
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
    claims={"modular": "the graph divides better than activity and degrees make it"},
)
def communities(
    network: Network,
    *,
    trials: Annotated[
        int, Parameter("Keep the best of this many; 0 chooses by size.", at_least=0, at_most=1000)
    ] = 0,
    nodes: SampleSize = 0,
    package: Annotated[bool, Parameter("Search with the slower infomap package.")] = False,
) -> Measurement:
    """Communities by two-level Infomap, and their weighted modularity.

    The best trial has the shortest description (Rosvall and Bergstrom 2008).

    >>> import eventlab
    >>> kite = {"source": [1, 2, 3, 3], "target": [2, 3, 1, 4]}
    >>> eventlab.measure(kite, "communities").estimate("communities.count").value
    1
    """
    chosen = network.derive(sample, nodes)
    graph, trials = chosen.graph, trials or enough_searches(chosen.graph, least=1)
    search = Search(graph)
    if package:
        first = int(network.rng("Infomap").integers(1, 1 << 30))
        found = infomap_partitions(graph, list(range(first, first + trials)))
    else:
        found = _trials(network, search, trials)
    community, estimates = _best(graph, found)
    size = np.bincount(community)

    claim, weighted = modular(network, graph, search, nodes)
    where = "the sample" if chosen.notes else "the nodes"
    modularity = number(round(estimates["modularity"].value or 0, 12) + 0.0)
    headline = f"{counted(len(size), 'community', 'communities')} with modularity {modularity}"
    findings = [headline, f"The largest holds {percent(size[0] / graph.nodes)} of {where}"]
    if claim.holds is not None:
        more = "more" if claim.holds else "not clearly more"
        findings[0] += f"; {more} modular than by chance"
        findings.append(
            f"A search for {'weighted' if weighted else 'unweighted'} modularity itself reaches "
            f"{number(claim.observed)}, {more} than {account(network, claim)}"
        )
    return Measurement(
        estimates,
        {"sizes": log_binned_density(*np.unique(size, return_counts=True))},
        findings,
        [_FIGURE],
        chosen.notes,
        per_node={"community": chosen.spread(community)},
        claims={"modular": claim},
    )


def _trials(network: Network, search: Search, trials: int) -> list[np.ndarray]:
    def run(trial: int) -> np.ndarray:
        community = search.infomap(network.rng("Infomap", trial))
        progress.advance()
        return community

    with task("Finding communities", trials) as progress:
        return parallel_map(run, range(trials))


def _best(graph: Graph, found: list[np.ndarray]) -> tuple[np.ndarray, dict[str, Estimate]]:
    """The partition with the shortest description, and its estimates."""
    # A search that starts from single nodes can miss that no division beats the components.
    undivided = components(graph)
    baseline, *scores = parallel_map(partial(score_partition, graph), [undivided, *found])
    shortest, ranked = min(scores), sorted(min(each, baseline) for each in scores)
    divided = found[scores.index(shortest)]
    error = quality_error(graph, divided)
    collapse = collapse_spread(shortest, baseline, error)

    def estimate(part: str, error: float) -> Estimate:
        jump = collapse * (getattr(shortest, part) - getattr(baseline, part))
        return best_of([getattr(each, part) for each in ranked], math.hypot(error, jump))

    if baseline <= shortest:
        divided, error = undivided, quality_error(graph, undivided)
    return number_by_size(divided), {
        "modularity": estimate("modularity", error),
        "count": estimate("communities", count_error(graph, ranked[0].communities)),
    }
