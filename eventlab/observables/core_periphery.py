"""Groups with a dense core, and a periphery that is linked to the core more than to itself."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Annotated

import numpy as np

from eventlab.algorithms.cores import Pairs, find_pairs
from eventlab.algorithms.partitions import number_by_size
from eventlab.algorithms.rewiring import rewire
from eventlab.algorithms.subgraph import SampleSize, sample
from eventlab.estimators.densities import log_binned_density
from eventlab.estimators.errors import standard_error
from eventlab.estimators.periphery import sparse_periphery_p
from eventlab.estimators.searches import best_of, count_error, enough_searches, quality_error
from eventlab.estimators.significance import Groups, adjusted_p, size_matched_p
from eventlab.network import Graph, Network
from eventlab.observables import observable
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results import Claim
from eventlab.results.measurement import Columns, Estimate, Figure, Measurement, Series
from eventlab.runtime.progress import task
from eventlab.runtime.threads import parallel_map
from eventlab.text import counted, number, percent

_LEAST_NODES = 3
#: A smaller pair has too few edges to show a sparse periphery, and would only add to the tests.
_LEAST_TESTED = 8
_MOST_LISTED = 2000
#: Below this Q, a giant pair forms in some searches and not in others, so one search is too few.
_WEAK, _RUNS_IF_WEAK = 0.6, 4
#: From this many edges on, a graph is rewired only if some pair's verdict depends on it. It then
#: gets fewer sweeps, after which its assortativity and triangles have settled.
_LARGE, _SWEEPS, _SWEEPS_IF_LARGE = 500_000, 10, 4

_FIGURES = (
    Figure(
        name="core_shares",
        title="Share of core nodes in a pair",
        curve="core_shares",
        x="core_share",
        series=(Series("share", "pairs", "steps"),),
        x_label="share of core nodes",
        y_label="share of pairs",
        caption="Over the pairs with at least 3 nodes. Stars lie to the left, and evenly knit "
        "groups to the right. Small pairs make the spikes at 1/4, 1/3 and 1/2.",
        x_scale="linear",
        y_scale="linear",
    ),
    Figure(
        name="sizes",
        title="Sizes of core–periphery pairs",
        curve="sizes",
        x="x",
        series=(Series("density", "pairs"),),
        x_label="nodes in a pair",
        y_label="probability",
        caption="The probability of each size, in logarithmic bins, significant or not.",
    ),
)

_METHOD = (
    "S. Kojaku and N. Masuda (2018). Core-periphery structure requires something else in the "
    "network. New Journal of Physics 20, 043012."
)


@observable(
    estimates={
        "quality": "Q: weight that touches a core within its pair, beyond chance",
        "core_share": "mean share of core nodes in a pair of at least 3 nodes",
        "pairs": "core–periphery pairs found",
        "significant_pairs": "pairs that beat chance, and have a sparse periphery",
    },
    position=170,
    cites=[UBALDI, _METHOD],
    rests_on={"*": "graph"},
    slow=True,
    claims={"cores": "some pair beats chance, and its periphery is sparser than chance makes it"},
)
def core_periphery(
    network: Network,
    *,
    runs: Annotated[
        int, Parameter("Keep the best of this many searches; 0 chooses by size.", at_least=0)
    ] = 0,
    merges: Annotated[
        int, Parameter("Rounds of joining pairs; 0 leaves only moves of single nodes.", at_least=0)
    ] = 1,
    test: Annotated[bool, Parameter("Whether to test the pairs against rewired graphs.")] = True,
    rewirings: Annotated[
        int, Parameter("How many graphs to rewire; 0 chooses by the graph's size.", at_least=0)
    ] = 0,
    level: Annotated[float, Parameter("The false discovery rate.", above=0, below=1)] = 0.05,
    nodes: SampleSize = 0,
) -> Measurement:
    """Core–periphery pairs by the method of Kojaku and Masuda, and their significance.

    A pair is significant if it passes their (q, s) test, which any community does, and its
    periphery is also sparser within than its members' strengths make it.

    >>> import eventlab
    >>> star = {"source": [0] * 4, "target": [1, 2, 3, 4]}
    >>> eventlab.measure(star, "core_periphery").estimate("core_periphery.core_share").value
    0.2
    """
    chosen = network.derive(sample, nodes)
    graph, by_size = chosen.graph, not runs
    runs = runs or enough_searches(graph, least=1)

    def search(graph: Graph, purpose: str, done: Sequence[Pairs] = ()) -> list[Pairs]:
        streams = partial(network.rng, purpose)
        return find_pairs(graph, streams, runs=runs, merges=merges, done=done)

    found = search(graph, "cores")
    if by_size and runs < _RUNS_IF_WEAK and found[0].quality.sum() < _WEAK:
        runs = _RUNS_IF_WEAK
        found = search(graph, "cores", found)
    pair, groups = _describe(graph, found[0])
    quality, size, _ = groups
    core_share = np.bincount(pair, found[0].core) / size
    shares = _core_shares(found[0])

    # A lone search shows no spread. In large graphs, searches scatter about as much as the error.
    doubt = math.sqrt(2) if runs == 1 else 1
    notes, untested = chosen.notes, "needs the setting test=true"
    estimates = {
        "quality": best_of(
            [each.quality.sum() for each in found],
            doubt * quality_error(graph, pair, found[0].core),
        ),
        "core_share": Estimate.missing(f"needs a pair with {_LEAST_NODES} nodes"),
        "pairs": best_of(
            [len(np.flatnonzero(np.bincount(each.pair))) for each in found],
            doubt * count_error(graph, len(size)),
        ),
        "significant_pairs": Estimate.missing(untested),
    }
    claim = Claim.undecided("rewire", f"it {untested}")
    table = {"pair": np.arange(len(size)), "size": size, "core_share": core_share, "q": quality}
    per_node = {"core_pair": pair, "core_role": np.where(found[0].core, "core", "periphery")}
    curves: dict[str, Columns] = {"sizes": log_binned_density(*np.unique(size, return_counts=True))}
    findings = [f"{counted(len(size), 'core–periphery pair')}, Q = {number(quality.sum())}"]
    if len(shares):
        means = [each.mean() for each in map(_core_shares, found) if len(each)]
        estimates["core_share"] = best_of(means, doubt * standard_error(shares))
        counts = np.bincount((shares * 20 + 0.5).astype(int), minlength=21)
        curves["core_shares"] = {"core_share": np.arange(21) / 20, "share": counts / len(shares)}
        findings[0] += f", {percent(shares.mean())} core"
    if test:
        side = np.bincount(graph.source, minlength=graph.nodes) > 0
        periphery_p = sparse_periphery_p(graph, pair, side if network.log.bipartite else None)
        adjusted = _adjusted(periphery_p, size)
        if rewirings or graph.edges < _LARGE or adjusted.min() <= level:
            rewirings = rewirings or _enough_rewirings(graph, len(size))
            p = size_matched_p(groups, _null_pairs(network, graph, search, rewirings))
            adjusted = _adjusted(np.maximum(p, periphery_p), size)
            per_node["core_p"] = p[pair]
            findings.append(
                "The search finds pairs in any graph. "
                f"Against {counted(rewirings, 'rewired graph')}, "
                f"{percent((p <= level).mean())} have p ≤ {level:g}, which needs no core. With "
                "a sparse periphery required too, and allowing for the number of tests, "
                f"{percent((adjusted <= level)[pair].mean())} of nodes lie in significant pairs"
            )
        else:
            # A pair must pass both tests, so no rewiring could change the verdict.
            p = np.full(len(size), np.nan)
            per_node["core_p"] = np.ma.masked_all(graph.nodes)
            findings.append(
                "The search finds pairs in any graph. Allowing for the number of tests, none has "
                "a periphery sparser than chance makes it"
            )
            notes.append("No pair needed a rewired graph, so p is empty; rewirings=1 gives it.")
        significant = adjusted <= level
        table |= {"p": p, "periphery_p": periphery_p, "significant": significant.astype(int)}
        per_node["core_significant"] = significant[pair]
        estimates["significant_pairs"] = Estimate(int(significant.sum()))
        against = "rewire" if rewirings else "strengths"
        claim = Claim(bool(significant.any()), adjusted.min(), against, replicas=rewirings or None)
        findings[0] += (
            f"; {significant.sum():,} significant" if claim.holds else "; none significant"
        )
    findings[0] += " (sampled)" if chosen.notes else ""
    curves["pairs"] = {name: column[:_MOST_LISTED] for name, column in table.items()}
    cut = f"The curve of pairs lists the {_MOST_LISTED:,} largest; the node table has them all."
    return Measurement(
        estimates,
        curves,
        findings,
        [figure for figure in _FIGURES if figure.curve in curves],
        notes + ([cut] if len(size) > _MOST_LISTED else []),
        per_node={name: chosen.spread(column) for name, column in per_node.items()},
        claims={"cores": claim},
    )


def _adjusted(p: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The false discovery rate at which each pair is significant; 1 for those too small to try."""
    adjusted, tried = np.ones(len(size)), size >= _LEAST_TESTED
    adjusted[tried] = adjusted_p(p[tried])
    return adjusted


def _core_shares(pairs: Pairs) -> np.ndarray:
    size = np.bincount(pairs.pair)
    return np.bincount(pairs.pair, pairs.core)[size >= _LEAST_NODES] / size[size >= _LEAST_NODES]


def _describe(graph: Graph, pairs: Pairs) -> tuple[np.ndarray, Groups]:
    """Each node's pair, numbered from the largest, and the pairs in that order."""
    pair = number_by_size(pairs.pair)
    volume = np.bincount(pair, graph.strength)
    quality = np.zeros(len(volume))
    quality[pair] = pairs.quality[pairs.pair]
    return pair, Groups(quality, np.bincount(pair), volume / volume.sum())


def _enough_rewirings(graph: Graph, pairs: int) -> int:
    """Many where they are cheap, and few where each gives many pairs to compare with."""
    least = min(math.ceil(400 / pairs), 10, 2_000_000 // graph.edges)
    return max(1 + (graph.edges < 200_000), min(100_000 // graph.edges, 50), least)


def _null_pairs(
    network: Network, graph: Graph, search: Callable[[Graph, str], list[Pairs]], rewirings: int
) -> Groups:
    """The pairs that the very same search finds in rewired graphs."""

    def by_chance(replica: int) -> Groups:
        rng = network.rng("rewiring for cores", replica)
        sweeps = _SWEEPS if graph.edges < _LARGE else _SWEEPS_IF_LARGE
        rewired = rewire(graph, rng, directed=network.log.bipartite, sweeps=sweeps)
        best = search(rewired, f"cores of rewiring {replica}")[0]
        progress.advance()
        return _describe(rewired, best)[1]

    with task("Testing cores", rewirings) as progress:
        return Groups(
            *map(np.concatenate, zip(*parallel_map(by_chance, range(rewirings)), strict=True))
        )
