import networkx as nx
import numpy as np
import planted_graphs
import pytest
from helpers import log_of, logs, random_log
from hypothesis import given

import eventlab
from eventlab.algorithms import distances
from eventlab.observables.paths import paths


def measure(log, seed=0, **settings):
    settings = {f"paths.{name}": value for name, value in settings.items()}
    return eventlab.measure(log, "paths", settings=settings, seed=seed)["paths"].estimates


@given(logs(most=300))
def test_exact_paths_match_networkx(log):
    graph = nx.Graph(zip(log.source.tolist(), log.target.tolist(), strict=True))
    giant = graph.subgraph(max(nx.connected_components(graph), key=len))
    lengths = np.array([d for _, row in nx.shortest_path_length(giant) for d in row.values() if d])
    d = next(d for d in range(1, len(giant)) if (lengths <= d).mean() >= 0.9)
    found = measure(log)
    assert found["giant_share"].value == len(giant) / len(graph)
    assert found["mean_distance"].value == pytest.approx(lengths.mean())
    assert found["effective_diameter"].value == pytest.approx(
        d - 1 + (0.9 - (lengths < d).mean()) / (lengths == d).mean()
    )


def test_the_error_allows_for_the_events_that_large_groups_take():
    logs = (planted_graphs.papers(np.random.default_rng(seed), 2000) for seed in range(20))
    found = [paths(eventlab.Network(log)).estimates["effective_diameter"] for log in logs]
    assert np.std([each.value for each in found]) < 1.5 * np.median([each.error for each in found])


def test_a_long_chain_with_full_words_of_sources():
    chain = log_of([(node, node + 1) for node in range(2047)])
    assert measure(chain)["mean_distance"].value == pytest.approx(2049 / 3)


def test_a_search_resumes_where_it_paused():
    # Long enough for several pauses: each source alone walks the whole ring.
    nodes = 200_001
    ring = np.column_stack([np.arange(nodes), (np.arange(nodes) + 1) % nodes])
    adjacency = eventlab.Network(log_of(ring)).graph.adjacency
    [counts] = distances.count_distances(adjacency, [np.arange(16) * 3000])
    assert counts.tolist() == [16] + [32] * (nodes // 2)


@given(logs(least=200, most=600))
def test_each_batch_has_its_own_counts(log):
    graph = nx.Graph(zip(log.source.tolist(), log.target.tolist(), strict=True))
    batches = np.array_split(np.arange(min(log.nodes, 150)), min(log.nodes, 10))
    found = distances.count_distances(eventlab.Network(log).graph.adjacency, batches)
    for batch, counts in zip(batches, found, strict=True):
        lengths = [d for node in batch for d in nx.shortest_path_length(graph, node).values()]
        assert counts.tolist() == np.bincount(lengths, minlength=len(counts)).tolist()


@given(logs(least=100, most=400))
def test_a_batch_searches_as_if_its_group_were_not_there(log):
    graph = nx.Graph(zip(log.source.tolist(), log.target.tolist(), strict=True))
    group, sources = (np.arange(log.nodes) % 4).astype(np.uint8), np.arange(log.nodes)[:40:4]
    adjacency, left_out = eventlab.Network(log).graph.adjacency, [1, 2, 3, 1, 9]
    found = distances.count_distances(adjacency, [sources] * 5, group, left_out)
    for gone, counts in zip(left_out, found, strict=True):
        rest = graph.subgraph(np.flatnonzero(group != gone).tolist()).copy()
        lengths = [d for node in sources for d in nx.shortest_path_length(rest, node).values()]
        assert counts.tolist() == np.bincount(lengths, minlength=len(counts)).tolist()
    furthest = max(nx.shortest_path_length(graph, 0).values())
    assert distances.is_deep(adjacency, 0, furthest)
    assert not distances.is_deep(adjacency, 0, furthest + 1)


@pytest.mark.parametrize("name", ["mean_distance", "effective_diameter"])
def test_the_error_of_a_few_sources_is_their_spread_around_the_exact_value(name):
    log = random_log(0, 1500, 900, skew=0.3)
    exact = measure(log)[name].value
    # Without claims, the errors leave out the jackknife over the graph.
    networks = (eventlab.Network(log, seed, tests_claims=False) for seed in range(40))
    sampled = [paths(each, exact_up_to=0, sources=32).estimates[name] for each in networks]
    stated, actual = np.mean([(each.error**2, (each.value - exact) ** 2) for each in sampled], 0)
    assert stated**0.5 == pytest.approx(actual**0.5, rel=0.25)


def test_a_long_chain_gets_fewer_sources_and_an_error_to_match():
    nodes = 200_000
    found = paths(eventlab.Network(log_of(np.arange(nodes).repeat(2)[1:-1])))
    mean = found.estimates["mean_distance"]
    assert "from 100 random nodes" in found.notes[0]
    assert abs(mean.value - nodes / 3) < 3 * mean.error < 0.1 * nodes / 3
