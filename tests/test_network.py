"""The shared structure against a replay of the log with sets."""

import pickle
from collections import Counter, defaultdict
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from helpers import log_of, logs, random_log
from hypothesis import given

import eventlab
from eventlab import Network
from eventlab.network.dense import count_dense_triangles, take_dense_census
from eventlab.network.triangles import take_census
from eventlab.runtime.threads import using_threads


def pairs_of(log):
    return list(zip(log.source.tolist(), log.target.tolist(), strict=True))


@given(logs())
def test_nodes_are_numbered_by_first_appearance(log):
    seen = list(dict.fromkeys(node for pair in pairs_of(log) for node in pair))
    assert seen == list(range(log.nodes))
    entrance = [next(t for t, pair in enumerate(pairs_of(log), 1) if n in pair) for n in seen]
    assert Network(log).entrance.tolist() == entrance


@given(logs())
def test_edges_and_arcs(log):
    network, events = Network(log), [frozenset(pair) for pair in pairs_of(log)]
    weight = Counter(events)
    order = list(weight)
    assert network.edges.of_event.tolist() == [order.index(each) for each in events]
    assert network.edges.first.tolist() == [events.index(each) for each in order]
    assert network.edges.weight.tolist() == list(weight.values())
    arcs = set(pairs_of(log))
    assert network.out_degree.tolist() == [sum(s == n for s, _ in arcs) for n in range(log.nodes)]
    assert network.in_degree.tolist() == [sum(t == n for _, t in arcs) for n in range(log.nodes)]
    actors = Counter(n for pair in pairs_of(log) for n in pair[: 1 if log.directed else 2])
    assert network.activity.tolist() == [actors[n] for n in range(log.nodes)]


@given(logs())
def test_census_knows_when_each_edge_first_had_a_common_neighbour(log):
    network = Network(log)
    edges = list(zip(network.graph.source.tolist(), network.graph.target.tolist(), strict=True))
    neighbours, closed_at = defaultdict(set), {}
    for event, (one, other) in enumerate(pairs_of(log)):
        neighbours[one].add(other)
        neighbours[other].add(one)
        for i, j in edges:
            if neighbours[i] & neighbours[j]:
                closed_at.setdefault((i, j), event)
    assert network.closed_at.tolist() == [closed_at.get(edge, len(log)) for edge in edges]
    common = [len(neighbours[i] & neighbours[j]) for i, j in edges]
    assert network.graph.census.triangles.tolist() == common
    expected = nx.clustering(nx.Graph(edges))
    assert network.graph.clustering == pytest.approx([expected[n] for n in range(log.nodes)])


@given(logs())
def test_the_matrix_and_the_lists_give_one_census(log):
    graph = Network(log).graph
    dense = take_dense_census(graph.nodes, graph.source, graph.target)
    assert np.array_equal(dense, take_census(graph.upwards))
    by_bits = count_dense_triangles(graph.nodes, graph.source, graph.target)
    assert np.array_equal(by_bits, graph.triangles)


@given(logs())
def test_neighbours_are_listed_in_the_order_of_meeting(log):
    starts, neighbour, _ = Network(log).graph.adjacency
    for node in range(log.nodes):
        met = [sum(pair) - node for pair in pairs_of(log) if node in pair]
        assert neighbour[starts[node] : starts[node + 1]].tolist() == list(dict.fromkeys(met))


@given(logs())
def test_just_before_means_before_the_whole_group(log):
    group = list(range(len(log))) if log.group is None else log.group.tolist()
    assert Network(log).before(slice(None)).tolist() == [group.index(each) for each in group]


def test_a_log_that_fills_many_spans_and_blocks():
    rng = np.random.default_rng(0)
    source = rng.integers(0, 30_000, 1_200_000)
    log = log_of(np.column_stack([source, (source + rng.integers(1, 40, len(source))) % 30_000]))
    key = np.minimum(log.source, log.target) * np.int64(log.nodes) + np.maximum(
        log.source, log.target
    )
    censuses = []
    for threads in (1, 4):
        with using_threads(threads):
            network = Network(log)
            censuses.append(network.graph.census)
    assert np.array_equal(network.edges.first, np.sort(np.unique(key, return_index=True)[1]))
    assert np.array_equal(key[network.edges.first][network.edges.of_event], key)
    assert np.array_equal(*censuses)
    expected = log.to_igraph().transitivity_local_undirected(mode="zero")
    assert np.allclose(network.graph.clustering, expected)


def test_weights_are_counted_only_when_read_and_survive_a_copy():
    log = random_log(0, 500, 30)
    network = eventlab.measure(log, "signature").network
    assert "weight" not in vars(network.edges)
    sent = pickle.loads(pickle.dumps(network.graph))
    expected = np.bincount(network.edges.of_event).tolist()
    for graph in (sent, replace(network.graph, nodes=99), network.graph):
        assert graph.weight.tolist() == expected
