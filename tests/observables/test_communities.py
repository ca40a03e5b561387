import infomap
import networkx as nx
import numpy as np
import pytest
from helpers import log_of, logs, random_log
from hypothesis import given, settings
from hypothesis import strategies as st

import eventlab
from eventlab.algorithms import partitions
from eventlab.algorithms.partitions import components, infomap_partitions, score_partition
from eventlab.algorithms.subgraph import choose_nodes


def as_networkx(graph):
    whole = nx.Graph()
    whole.add_weighted_edges_from(np.column_stack([graph.source, graph.target, graph.weight]))
    return whole


def test_planted_communities_are_recovered():
    blocks = nx.planted_partition_graph(8, 25, 0.5, 0.01, seed=0)
    log = log_of(np.random.default_rng(0).permutation(list(blocks.edges)))
    found = eventlab.measure(log, "communities")["communities"]
    planted = log.labels.to_numpy() // 25
    assert found.estimates["count"].value == 8
    assert len(set(zip(planted, found.per_node["community"], strict=True))) == 8
    expected = nx.community.modularity(blocks, blocks.graph["partition"])
    assert found.estimates["modularity"].value == pytest.approx(expected)


@given(logs())
def test_components_and_weighted_modularity_match_networkx(log):
    graph = eventlab.Network(log).graph
    whole, labels = as_networkx(graph), np.arange(graph.nodes) % 3
    first = {node: min(each) for each in nx.connected_components(whole) for node in each}
    assert dict(enumerate(components(graph).tolist())) == first
    groups = [set(np.flatnonzero(labels == each)) for each in range(3)]
    expected = nx.community.modularity(whole, groups)
    assert score_partition(graph, labels).modularity == pytest.approx(expected, abs=1e-12)


def test_folding_leaves_describes_a_graph_as_briefly_as_plain_infomap():
    graph = eventlab.Network(random_log(0, 2500, 3000, skew=0.6)).graph
    assert (graph.degree == 1).mean() > 0.3
    links = np.column_stack([graph.source, graph.target, graph.weight])
    plain = infomap.Network().add_links(links).run(two_level=True, seed=1, num_trials=5)
    modules = plain.modules()
    theirs = score_partition(graph, np.array([modules[node] for node in range(graph.nodes)]))
    assert theirs.description_length == pytest.approx(plain.codelength)
    ours = min(score_partition(graph, each) for each in infomap_partitions(graph, [1, 2, 3, 4, 5]))
    assert ours.description_length < plain.codelength * 1.001


def test_worker_processes_give_what_this_process_would(monkeypatch):
    graph = eventlab.Network(random_log(0, 800, 400, skew=0.5)).graph
    here = infomap_partitions(graph, [1, 2, 3])
    monkeypatch.setattr(partitions, "_MOST_LINKS_IN_PROCESS", 0)
    assert np.array_equal(infomap_partitions(graph, [1, 2, 3]), here)


@settings(max_examples=100)
@given(st.integers(0, 10**6), st.floats(0, 1))
def test_a_sample_has_the_size_asked_for_and_no_lone_node(seed, share):
    rng = np.random.default_rng(seed)
    pairs = rng.integers(200, size=(rng.integers(10, 250), 2))
    graph = eventlab.Network(log_of(pairs[pairs[:, 0] != pairs[:, 1]])).graph
    count = 2 + int(share * (graph.nodes - 3))
    part = graph.with_nodes(choose_nodes(graph, count))
    assert count - 1 <= part.nodes <= count
    assert part.degree.min() >= 1


def test_a_sample_takes_communities_whole_and_says_that_it_is_one():
    log = log_of(list(nx.ring_of_cliques(40, 8).edges))
    names = ["communities", "core_periphery"]
    result = eventlab.measure(log, names, settings={f"{name}.nodes": 80 for name in names})
    for found in (result[name] for name in names):
        assert "sample of 80 of the 320" in found.notes[0]
        assert all((len(each), each.count()) == (320, 80) for each in found.per_node.values())
    sizes = np.bincount(result["communities"].per_node["community"].compressed())
    assert (sizes >= 8).sum() >= 9  # Only the clique where the growth stopped is cut.
