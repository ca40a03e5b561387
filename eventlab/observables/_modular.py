"""The claim that a graph divides better than chance makes it.

It compares by Louvain's search, since Infomap's modularity drops to 0 in a dense graph.
"""

import math
from dataclasses import replace
from functools import cache, partial

import numpy as np

from eventlab.algorithms.miniature import miniature
from eventlab.algorithms.multilevel import Search
from eventlab.algorithms.partitions import score_partition
from eventlab.algorithms.subgraph import sample
from eventlab.estimators.searches import quality_error
from eventlab.network import Graph, Network
from eventlab.network.dense import is_dense
from eventlab.observables._chance import beyond_chance, beyond_degrees, both, by_error
from eventlab.results import Claim, Estimate
from eventlab.results.claim import LEVEL

#: Growth alone lifts modularity above that of a rewired graph, but by far less than this. Past it
#: communities are real even if they take turns in time, where dealt targets would keep them.
_BEYOND_GROWTH = 0.1
#: A graph of `_LARGE` edges is first set against a miniature. Its modularity lies well within
#: `_DOUBT` of a rewired graph's, so it settles all but close cases.
_LARGE, _MINIATURE, _DOUBT = 500_000, 200_000, 0.05


def modular(network: Network, graph: Graph, search: Search, nodes: int) -> tuple[Claim, bool]:
    """The claim, and whether the modularity that it quotes is weighted.

    `graph` is the network's `sample` of so many `nodes`. Each search is made only if the verdict
    still needs it.
    """
    if not network.tests_claims:
        return Claim.undecided("targets", "it was not tested"), True

    def louvain(theirs: Graph) -> float:
        return score_partition(theirs, Search(theirs).louvain(network.rng("Louvain"))).modularity

    def by_chance(shuffled: Network, rng: np.random.Generator | None = None) -> float:
        theirs = sample(shuffled, nodes).graph
        if rng and is_dense(graph.nodes, graph.edges):
            # Edges have next to nowhere to go, so their weights move instead.
            theirs = replace(theirs, weight=rng.permutation(theirs.weight))
        return louvain(theirs)

    @cache
    def observed(weights: bool) -> Estimate:
        if not weights and np.ptp(graph.weight) == 0:
            return observed(True)
        ours = graph if weights else graph.unweighted()
        ready = search if weights else search.unweighted(graph.degree)
        community = ready.louvain(network.rng("Louvain"))
        return Estimate(score_partition(ours, community).modularity, quality_error(ours, community))

    @cache
    def roughly() -> float:
        """A rewired graph's modularity, where a miniature can tell it; else NaN."""
        if graph.edges < _LARGE or graph is not network.graph:
            return math.nan
        directed = network.log.directed or network.log.bipartite
        small = miniature(graph, _MINIATURE, network.rng("miniature"), directed)
        return math.nan if small is None else louvain(small)

    def margin(chance: float) -> float:
        return (observed(False).value or 0) - chance

    @cache
    def shape() -> Claim:
        # Rewiring is exact for who is linked, but scatters weights that belong to the active.
        if margin(roughly()) > _BEYOND_GROWTH + _DOUBT:
            error = math.hypot(math.sqrt(2) * (observed(False).error or 0), _DOUBT / 2)
            claim = by_error(replace(observed(False), error=error), roughly(), "above")
            return replace(claim, against="rewire", replicas=1)
        return beyond_degrees(network, by_chance, observed(False), "above")

    if network.log.group is None and margin(0) > _BEYOND_GROWTH:
        hopeless = margin(roughly()) < _BEYOND_GROWTH - _DOUBT
        if not hopeless and _beyond_growth(shape()):
            return shape(), False
    weighted = observed(True)
    if (weighted.value or 0) < 1e-12:
        return Claim(False, 1, "targets", observed=0), True  # No graph has less.
    claim = beyond_chance(network, "targets", by_chance, weighted)
    if not claim.holds:
        return claim, True
    # Either of two tests may do, so each p is doubled.
    if (linked := _doubled(shape())).holds:
        claim = both(claim, linked)
        return claim, claim is not linked
    moved = partial(by_chance, rng=network.rng("moving weights"))
    return both(claim, _doubled(beyond_chance(network, "rewire", moved, weighted))), True


def _beyond_growth(claim: Claim) -> bool:
    return bool(claim.holds) and (claim.observed or 0) - (claim.expected or 0) > _BEYOND_GROWTH


def _doubled(claim: Claim) -> Claim:
    if claim.p is None:
        return claim
    return replace(claim, holds=2 * claim.p <= LEVEL, p=min(1, 2 * claim.p))
