"""Groups with a dense core, and a periphery that is linked to the core more than to itself."""

import math
from collections.abc import Callable
from functools import partial
from typing import Annotated

import numpy as np

from eventlab.algorithms.cores import Pairs, find_pairs
from eventlab.algorithms.partitions import number_by_size
from eventlab.algorithms.rewiring import rewire
from eventlab.algorithms.subgraph import MOST_NODES, SampleSize, sample
from eventlab.estimators.densities import log_binned_density
from eventlab.estimators.errors import mean_estimate
from eventlab.estimators.searches import best_of
from eventlab.estimators.significance import Groups, discoveries, size_matched_p
from eventlab.network import Graph, Network
from eventlab.observables import observable
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Columns, Estimate, Figure, Measurement, Series
from eventlab.runtime.progress import task
from eventlab.runtime.threads import parallel_map
from eventlab.text import counted, number, percent

_LEAST_NODES = 3
_MOST_LISTED = 2000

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
        "significant_pairs": "pairs that beat those of like size in rewired graphs",
    },
    position=170,
    cites=[UBALDI, _METHOD],
    rests_on={"*": "graph"},
    slow=True,
)
def core_periphery(
    network: Network,
    *,
    runs: Annotated[int, Parameter("Keep the best of this many searches.", at_least=1)] = 10,
    merges: Annotated[
        int, Parameter("Rounds of joining pairs; 0 leaves only moves of single nodes.", at_least=0)
    ] = 1,
    test: Annotated[bool, Parameter("Whether to test the pairs against rewired graphs.")] = True,
    rewirings: Annotated[
        int, Parameter("How many graphs to rewire; 0 chooses by the graph's size.", at_least=0)
    ] = 0,
    level: Annotated[float, Parameter("The false discovery rate.", above=0, below=1)] = 0.05,
    nodes: SampleSize = MOST_NODES,
) -> Measurement:
    """Core–periphery pairs by the method of Kojaku and Masuda, and their significance.

    The errors of Q and of the number of pairs are standard deviations over the runs.
    """
    chosen = network.derive(sample, nodes)

    def search(graph: Graph, purpose: str) -> list[Pairs]:
        return find_pairs(graph, partial(network.rng, purpose), runs=runs, merges=merges)

    found = search(chosen.graph, "cores")
    pair, groups = _describe(chosen.graph, found[0])
    quality, size, _ = groups
    core_share = np.bincount(pair, found[0].core) / size
    shares = core_share[size >= _LEAST_NODES]

    estimates = {
        "quality": best_of([each.quality.sum() for each in found]),
        "core_share": Estimate.missing(f"needs a pair with {_LEAST_NODES} nodes"),
        "pairs": best_of([len(np.unique(each.pair)) for each in found]),
        "significant_pairs": Estimate.missing("needs the setting test=true"),
    }
    table = {"pair": np.arange(len(size)), "size": size, "core_share": core_share, "q": quality}
    per_node = {"core_pair": pair, "core_role": np.where(found[0].core, "core", "periphery")}
    curves: dict[str, Columns] = {"sizes": log_binned_density(*np.unique(size, return_counts=True))}
    findings = [f"{counted(len(size), 'core–periphery pair')}, Q = {number(quality.sum())}"]
    if len(shares):
        estimates["core_share"] = mean_estimate(shares)
        counts = np.bincount((shares * 20 + 0.5).astype(int), minlength=21)
        curves["core_shares"] = {"core_share": np.arange(21) / 20, "share": counts / len(shares)}
        findings[0] += f", {percent(shares.mean())} core"
    if test:
        rewirings = rewirings or _enough_rewirings(chosen.graph, len(size))
        p = size_matched_p(groups, _null_pairs(network, chosen.graph, search, rewirings))
        significant = discoveries(p, level)
        table |= {"p": p, "significant": significant.astype(int)}
        per_node["core_p"] = p[pair]
        estimates["significant_pairs"] = Estimate(significant.sum())
        findings[0] += f"; {significant.sum():,} significant"
        findings.append(
            f"Random graphs have such pairs too. Against {counted(rewirings, 'rewired graph')}, "
            f"{percent((p <= level).mean())} of pairs have p ≤ {level:g}; allowing for the number "
            f"of tests, {percent(significant[pair].mean())} of nodes lie in significant pairs"
        )
    findings[0] += " (sampled)" if chosen.notes else ""
    curves["pairs"] = {name: column[:_MOST_LISTED] for name, column in table.items()}
    cut = f"The curve of pairs lists the {_MOST_LISTED:,} largest; the node table has them all."
    return Measurement(
        estimates,
        curves,
        findings,
        [figure for figure in _FIGURES if figure.curve in curves],
        chosen.notes + ([cut] if len(size) > _MOST_LISTED else []),
        per_node={name: chosen.spread(column) for name, column in per_node.items()},
    )


def _describe(graph: Graph, pairs: Pairs) -> tuple[np.ndarray, Groups]:
    """Each node's pair, numbered from the largest, and the pairs in that order."""
    pair = number_by_size(pairs.pair)
    volume = np.bincount(pair, graph.strength)
    quality = np.zeros(len(volume))
    quality[pair] = pairs.quality[pairs.pair]
    return pair, Groups(quality, np.bincount(pair), volume / volume.sum())


def _enough_rewirings(graph: Graph, pairs: int) -> int:
    """Many where they are cheap, and few where each gives many pairs to compare with."""
    return max(2, min(100_000 // graph.edges, 50), min(math.ceil(400 / pairs), 10))


def _null_pairs(
    network: Network, graph: Graph, search: Callable[[Graph, str], list[Pairs]], rewirings: int
) -> Groups:
    """The pairs that the very same search finds in rewired graphs."""

    def by_chance(replica: int) -> Groups:
        rewired = rewire(graph, network.rng("rewiring for cores", replica), directed=False)
        best = search(rewired, f"cores of rewiring {replica}")[0]
        progress.advance()
        return _describe(rewired, best)[1]

    with task("Testing cores", rewirings) as progress:
        return Groups(
            *map(np.concatenate, zip(*parallel_map(by_chance, range(rewirings)), strict=True))
        )
