import infomap
import networkx as nx
import numpy as np
import pytest
from helpers import log_of, logs, random_log
from hypothesis import given, settings
from hypothesis import strategies as st

import eventlab
from eventlab.algorithms import infomap_package
from eventlab.algorithms.infomap_package import infomap_partitions
from eventlab.algorithms.local_moves import Level, move_nodes
from eventlab.algorithms.miniature import miniature
from eventlab.algorithms.multilevel import Search, search_partition
from eventlab.algorithms.partitions import components, score_partition
from eventlab.algorithms.rewiring import rewire
from eventlab.algorithms.subgraph import choose_nodes
from eventlab.observables.communities import communities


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
    parts = sorted(nx.connected_components(whole), key=min)
    numbers = {node: number for number, each in enumerate(parts) for node in each}
    assert dict(enumerate(components(graph).tolist())) == numbers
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


@pytest.mark.parametrize(("events", "nodes", "groups"), [(2500, 3000, False), (3000, 1500, True)])
def test_the_search_is_as_good_as_the_infomap_package(events, nodes, groups):
    graph = eventlab.Network(random_log(0, events, nodes, skew=0.6, groups=groups)).graph
    theirs = min(score_partition(graph, each) for each in infomap_partitions(graph, [1, 2, 3]))
    found = [search_partition(graph, np.random.default_rng(seed)) for seed in range(3)]
    ours = min(score_partition(graph, each) for each in found)
    assert ours.description_length < theirs.description_length * 1.001
    assert ours.modularity == pytest.approx(theirs.modularity, abs=0.01)


def test_louvain_is_as_good_as_that_of_networkx():
    graph = eventlab.Network(random_log(0, 2500, 1000, skew=0.6)).graph
    whole = as_networkx(graph)
    theirs = nx.community.modularity(whole, nx.community.louvain_communities(whole, seed=0))
    ours = score_partition(graph, Search(graph).louvain(np.random.default_rng(0))).modularity
    assert ours == pytest.approx(theirs, abs=0.01)


@given(logs(most=60), st.booleans())
def test_nodes_move_until_no_move_lowers_the_cost(log, modularity):
    def cost(community):
        score = score_partition(graph, community)
        return -score.modularity if modularity else score.description_length

    graph, rng = eventlab.Network(log).graph, np.random.default_rng(0)
    community, before = rng.integers(graph.nodes, size=graph.nodes, dtype=np.int32) // 2, None
    while not np.array_equal(community, before):
        before = community.copy()
        move_nodes(Level.of(graph), community, rng, modularity)
        assert cost(community) <= cost(before) + 1e-9
    starts, neighbour, _ = graph.adjacency
    for node in range(graph.nodes):
        for other in [graph.nodes, *community[neighbour[starts[node] : starts[node + 1]]]]:
            moved = np.where(np.arange(graph.nodes) == node, other, community)
            assert cost(moved) >= cost(community) - 1e-9


def test_no_move_shortens_the_description_where_a_series_stands_for_the_logarithm():
    rng = np.random.default_rng(0)
    pairs = rng.integers(35_000, size=(40_000, 2))
    graph = eventlab.Network(log_of(pairs[pairs[:, 0] != pairs[:, 1]])).graph
    community, before = np.arange(graph.nodes, dtype=np.int32), None
    while not np.array_equal(community, before):
        before = community.copy()
        move_nodes(Level.of(graph), community, rng, modularity=False)
    length = score_partition(graph, community).description_length
    for edge in np.flatnonzero(community[graph.source] != community[graph.target])[::100]:
        moved = community.copy()
        moved[graph.source[edge]] = community[graph.target[edge]]
        assert score_partition(graph, moved).description_length >= length - 1e-11


@given(logs(most=100))
def test_a_search_without_weights_is_that_of_the_unweighted_graph(log):
    graph = eventlab.Network(log).graph
    searches = Search(graph).unweighted(graph.degree), Search(graph.unweighted())
    assert np.array_equal(*(each.louvain(np.random.default_rng(0)) for each in searches))


@pytest.mark.parametrize("directed", [False, True])
def test_a_miniature_is_as_modular_as_a_rewired_graph(directed):
    def modularity(graph):
        return score_partition(graph, Search(graph).louvain(rng)).modularity

    rng = np.random.default_rng(0)
    graph = eventlab.Network(eventlab.generate("urn", events=100_000)).graph.unweighted()
    small = miniature(graph, graph.edges // 4, rng, directed)
    assert small.edges == pytest.approx(graph.edges / 4, rel=0.03)
    rewired = rewire(graph, rng, directed=directed)
    assert modularity(small) == pytest.approx(modularity(rewired), abs=0.025)
    clique = eventlab.Network(log_of(list(nx.complete_graph(60).edges))).graph
    assert miniature(clique, 500, rng, directed) is None


@given(logs(most=100))
def test_merged_and_inner_levels_match_their_matrices(log):
    def matrix(level):
        rows = np.repeat(np.arange(level.nodes), np.diff(level.starts))
        weights = np.zeros((level.nodes, level.nodes), int)
        weights[rows, level.ties[:, 0]] = level.ties[:, 1]
        assert weights.sum(1).tolist() == level.sums[:, 1].tolist()
        return weights

    level = Level.of(eventlab.Network(log).graph)
    community = np.random.default_rng(0).integers(level.nodes, size=level.nodes, dtype=np.int32)
    same = community[:, None] == community
    assert np.array_equal(matrix(level.within(community)), matrix(level) * same)
    merged, number = level.merged(community)
    member = np.eye(merged.nodes, dtype=int)[number]
    assert np.array_equal(member @ member.T, same)
    assert np.array_equal(matrix(merged), member.T @ (matrix(level) * ~same) @ member)
    assert np.array_equal(merged.sums[:, 0], level.sums[:, 0] @ member)


def test_a_graph_above_100_000_nodes_is_taken_whole():
    log = log_of(np.arange(120_000).reshape(-1, 3)[:, [0, 1, 1, 2, 2, 0]])
    found = communities(eventlab.Network(log, tests_claims=False), trials=1)
    assert (found.estimates["count"].value, found.notes) == (40_000, [])


def test_the_package_can_be_asked_for():
    log = log_of(list(nx.ring_of_cliques(6, 5).edges))
    found = eventlab.measure(log, "communities", settings={"communities.package": True})
    assert found.estimate("communities.count").value == 6


def test_worker_processes_give_what_this_process_would(monkeypatch):
    graph = eventlab.Network(random_log(0, 800, 400, skew=0.5)).graph
    here = infomap_partitions(graph, [1, 2, 3])
    monkeypatch.setattr(infomap_package, "_MOST_LINKS_IN_PROCESS", 0)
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
