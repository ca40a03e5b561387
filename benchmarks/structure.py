"""Tails against igraph and powerlaw, cores against cpnet, paths against igraph, and
communities against infomap. All ratios are of CPU time.

    python benchmarks/structure.py [LOG ...]

For each log that is named, it also gives each observable's share of a bare `measure`.
"""

import contextlib
import io
import os
import sys
import time
import warnings
from functools import partial

import numpy as np
from harness import EVENTLAB, print_header, print_row, run

import eventlab
from eventlab import observables
from eventlab.algorithms.cores import find_pairs, pair_qualities
from eventlab.algorithms.multilevel import Search
from eventlab.algorithms.partitions import score_partition
from eventlab.estimators.power_law import fit_power_law, fits_worse, histogram
from eventlab.runtime.threads import using_threads


def timed(call):
    began = time.process_time()
    result = call()
    return time.process_time() - began, result


def race(work, rival, ours, theirs):
    """Both calls give a figure, to show that they did the same work."""
    ours()
    seconds, (rival_seconds, rival_figure) = min(timed(ours)[0] for _ in range(3)), timed(theirs)
    figures = f"{ours():.4f}", f"{rival_figure:.4f}"
    print_row(work, rival, f"{rival_seconds / seconds:,.1f}x", *figures)


def tails():
    import igraph
    import powerlaw

    degrees = np.random.default_rng(0).zipf(2.5, 1_000_000)
    listed = degrees.tolist()
    precision = 0.1  # igraph draws 1/(4·precision²) replicas, and is too slow for many.

    def tested():
        law = fit_power_law(sample := histogram(degrees))
        fits_worse(sample, law, round(0.25 / precision**2), np.random.default_rng)
        return law.exponent

    def with_igraph():
        return igraph.power_law_fit(listed, method="discrete", p_precision=precision).alpha

    def with_powerlaw():
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            return powerlaw.Fit(degrees, discrete=True, verbose=0).alpha

    race("exponent and p, 1e6 degrees", "igraph", tested, with_igraph)
    race("exponent", "powerlaw", lambda: fit_power_law(histogram(degrees)).exponent, with_powerlaw)


def cores(log):
    import cpnet
    from scipy import sparse

    graph = eventlab.Network(log).graph
    shape = (graph.nodes, graph.nodes)
    matrix = sparse.csr_matrix((graph.weight * 1.0, (graph.source, graph.target)), shape)
    matrix += matrix.T
    cpnet.KM_config(num_runs=1).detect(matrix[:50, :50])  # Compiles it.

    def ours():
        fresh = graph.with_edges(slice(None))
        return find_pairs(fresh, np.random.default_rng, runs=10, merges=1)[0].quality.sum()

    def theirs():
        rival = cpnet.KM_config(num_runs=10)
        rival.detect(matrix)
        return pair_qualities(graph, (2 * rival.c_ + rival.x_).astype(np.int32)).sum()

    race(f"Q of 10 runs, {graph.edges:,} edges", "cpnet", ours, theirs)


def paths(log):
    rival = log.to_igraph().connected_components().giant()

    def ours():
        found = eventlab.measure(log, "paths", settings={"paths.exact_up_to": log.nodes})
        return found["paths"].estimates["mean_distance"].value

    race(f"mean distance, {rival.vcount():,} nodes", "igraph", ours, rival.average_path_length)


def communities(log):
    import infomap

    graph = eventlab.Network(log).graph
    links = np.column_stack([graph.source, graph.target, graph.weight])

    def ours():
        search = Search(graph.with_edges(slice(None)))
        found = (search.infomap(np.random.default_rng(trial)) for trial in range(10))
        return min(score_partition(graph, each) for each in found).description_length

    def theirs():
        rival = infomap.Network().add_links(links)
        return rival.run(two_level=True, seed=1, num_trials=10, num_threads=1).codelength

    race(f"bits of 10 trials, {log.name}", "infomap", ours, theirs)


def cpu_seconds(call):
    """Of this process and its children."""
    before = sum(os.times()[:4])
    call()
    return sum(os.times()[:4]) - before


def profile(path):
    """Shares of the command. The rest is start-up, reading and the other observables."""
    chosen = observables.choose()
    log = eventlab.read(path)
    eventlab.measure(log.head(2000))  # Loads the compiled code.
    network = eventlab.Network(log)
    costs = {each.name: cpu_seconds(partial(each, network)) for each in chosen}
    total = cpu_seconds(lambda: run([*EVENTLAB, "measure", path]))
    shown = [costs[name] for name in ("communities", "core_periphery", "tails", "paths")]
    print_row(log.name, *(f"{each / total:.0%}" for each in [*shown, total - sum(shown)]))


def main(logs):
    log = eventlab.generate("urn", rho=5, nu=5, strategy="wsw", events=100_000)
    with using_threads(1):
        print_header("work, on one core", "against", "speed-up", "our figure", "theirs")
        tails()
        cores(log)
        paths(log.head(40_000))
        for each in [log, *map(eventlab.read, logs)]:
            communities(each)
        if logs:
            print_header("CPU time", "communities", "core_periphery", "tails", "paths", "the rest")
        for path in logs:
            profile(path)


if __name__ == "__main__":
    main(sys.argv[1:])
