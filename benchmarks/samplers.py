"""Which sample of nodes stays closest to the whole graph in modularity, clustering and overlap.

    python benchmarks/samplers.py [LOG ...]

Samples take 10% and 30% of the nodes of two synthetic logs, and of any logs that are named. A cell
is the mean of |sample − whole| / whole. Methods that draw at random do so from a fixed seed.
"""

import sys
from collections import deque

import numpy as np
from harness import print_header, print_row

import eventlab
from eventlab.algorithms.multilevel import search_partition
from eventlab.algorithms.partitions import score_partition
from eventlab.algorithms.subgraph import choose_nodes

SHARES = (0.1, 0.3)


def neighbours(graph, node):
    starts, neighbour, _ = graph.adjacency
    return neighbour[starts[node] : starts[node + 1]].tolist()


def earliest_nodes(graph, rng):
    yield from range(graph.nodes)


def random_nodes(graph, rng):
    yield from rng.permutation(graph.nodes)


def highest_degrees(graph, rng):
    yield from np.argsort(-graph.degree, kind="stable")


def ends_of_random_edges(graph, rng):
    yield from rng.permutation(np.column_stack([graph.source, graph.target])).ravel()


def random_neighbourhoods(graph, rng):
    for node in rng.permutation(graph.nodes):
        yield from [node, *neighbours(graph, node)]


def snowball(graph, rng):
    seen = set()
    for root in highest_degrees(graph, rng):
        queue = deque([root])
        while queue:
            if (node := queue.popleft()) not in seen:
                seen.add(node)
                queue += neighbours(graph, node)
                yield node


def random_walks(graph, rng):
    for node in rng.permutation(graph.nodes):
        for chance in rng.random(100):
            yield node
            node = neighbours(graph, node)[int(chance * graph.degree[node])]


def first_of(order):
    """The sampler that keeps the first distinct nodes of an order."""

    def choose(graph, count):
        kept = set()
        for node in order(graph, np.random.default_rng(0)):
            kept.add(node)
            if len(kept) == count:
                break
        return np.isin(np.arange(graph.nodes), list(kept))

    return choose


ORDERS = (
    earliest_nodes,
    random_nodes,
    highest_degrees,
    ends_of_random_edges,
    random_neighbourhoods,
    snowball,
    random_walks,
)
SAMPLERS = {"greedy growth (eventlab)": choose_nodes} | {
    order.__name__.replace("_", " "): first_of(order) for order in ORDERS
}


def features(graph):
    graph = graph.with_nodes(graph.degree > 0)
    found = (search_partition(graph, np.random.default_rng(seed)) for seed in range(2))
    best = min(score_partition(graph, each) for each in found)
    return np.array([best.modularity, graph.clustering.mean(), graph.overlap.mean()])


def main(paths):
    logs = {
        "urn, wsw 5/5": eventlab.generate("urn", rho=5, nu=5, strategy="wsw", events=200_000),
        "urn, ssw 6/15": eventlab.generate("urn", rho=6, nu=15, strategy="ssw", events=60_000),
    }
    logs |= {log.name: log for log in map(eventlab.read, paths)}
    errors = {name: [] for name in SAMPLERS}
    for log in logs.values():
        graph = eventlab.Network(log).graph
        whole = features(graph)
        for name, choose in SAMPLERS.items():
            masks = [choose(graph, int(share * graph.nodes)) for share in SHARES]
            found = np.array([features(graph.with_nodes(kept)) for kept in masks])
            errors[name].append(np.abs(found / whole - 1).mean(axis=0))

    ranked = sorted(errors.items(), key=lambda item: np.mean(item[1]))
    print_header("sampler", "modularity", "clustering", "overlap", "mean")
    for name, each in ranked:
        print_row(name, *(f"{error:.0%}" for error in [*np.mean(each, axis=0), np.mean(each)]))
    print_header("sampler", *logs)
    for name, each in ranked:
        print_row(name, *(f"{error:.0%}" for error in np.mean(each, axis=1)))


if __name__ == "__main__":
    main(sys.argv[1:])
