"""closure, clustering, overlap and mixing."""

import networkx as nx
import numpy as np
import pytest
import twins
from helpers import log_of, logs
from hypothesis import given, settings
from scipy import stats

from eventlab import Network, generate, measure
from eventlab.algorithms.common_neighbours import overlap_of
from eventlab.estimators.tie_strength import sampled_correlation


def graph_of(log, events=None):
    graph = nx.Graph()
    for i, j in zip(log.source[:events].tolist(), log.target[:events].tolist(), strict=True):
        graph.add_edge(i, j, weight=graph.get_edge_data(i, j, {"weight": 0})["weight"] + 1)
    return graph


@given(logs(100))
def test_closure_matches_its_twin(log):
    events, found = twins.replay(log), measure(log, "closure")["closure"]
    late = events[3 * len(log) // 5 :]
    blocks = [late[b * len(late) // 10 : (b + 1) * len(late) // 10] for b in range(10)]
    scatter = np.std([twins.closure_shares(each) for each in blocks], axis=0, ddof=1)
    assert [each.value for each in found.estimates.values()] == pytest.approx(
        twins.closure_shares(late)
    )
    assert [each.error for each in found.estimates.values()] == pytest.approx(scatter)
    time = twins.time_grid(len(log))
    history = [twins.closure_shares(events[a:b]) for a, b in zip([0, *time], time, strict=False)]
    assert found.curves["shares"][list(found.estimates)].to_numpy() == pytest.approx(
        np.array(history)
    )


def test_a_groups_own_triangles_close_nothing():
    papers = [range(start, start + 4) for start in range(0, 80, 4)]
    pairs = [(i, j) for paper in papers for i in paper for j in paper if i != j]
    log = log_of(pairs, group=np.arange(len(pairs)) // 12)
    assert measure(log, "closure").estimate("closure.new_open").value == 1


def test_drift_is_named():
    rng = np.random.default_rng(0)
    new = rng.random(5000) < np.linspace(1, 0, 5000)
    log = log_of(np.column_stack([np.cumsum(new), np.cumsum(new) + 1]))
    assert "drift" in measure(log, "closure")["closure"].notes[0]


@given(logs(3))
def test_clustering_matches_networkx(log):
    graph, found = graph_of(log), measure(log, "clustering")["clustering"].estimates
    local = list(nx.clustering(graph).values())
    assert found["average"].value == pytest.approx(np.mean(local))
    assert found["triangles"].value == sum(nx.triangles(graph).values()) // 3
    has_path = max(dict(graph.degree).values()) > 1
    assert found["transitivity"].value == (
        pytest.approx(nx.transitivity(graph)) if has_path else None
    )


@settings(max_examples=20)
@given(logs())
def test_overlap_matches_its_definition(log):
    graph, found = graph_of(log), measure(log, "overlap")["overlap"]
    overlap = {}
    for i, j in graph.edges:
        n = len(set(graph[i]) & set(graph[j]))
        overlap[i, j] = n / (graph.degree[i] + graph.degree[j] - 2 - n) if n else 0
    values = np.array(list(overlap.values()))
    weights = np.array([graph.edges[edge]["weight"] for edge in overlap])
    assert found.estimates["mean"].value == pytest.approx(values.mean())
    varies = np.ptp(values) > 0 and np.ptp(weights) > 0
    expected = (
        pytest.approx(stats.spearmanr(weights, values).statistic, abs=1e-9) if varies else None
    )
    assert found.estimates["weight_correlation"].value == expected
    for row in found.curves["by_weight"].itertuples():
        light, heavy = weights <= row.weight, weights >= row.weight
        expected = light.mean(), values[light].mean(), values[heavy].mean()
        assert (row.share, row.up_to, row.from_on) == pytest.approx(expected)
    for row in found.curves["pruning"][1::4].itertuples():
        assert row.overlap == np.percentile(values[values > 0], row.percentile)
        rest = nx.Graph([edge for edge, value in overlap.items() if value > row.overlap])
        expected = nx.average_clustering(rest) if rest else np.nan
        assert row.clustering == pytest.approx(expected, nan_ok=True)


def assortativity(ends):
    one, other = np.vstack([ends, np.fliplr(ends)]).T
    return np.corrcoef(one, other)[0, 1] if np.ptp(one) else np.nan


@given(logs(30))
def test_mixing_matches_its_definition(log):
    found = measure(log, "mixing")["mixing"]
    for row in found.curves["history"][::-6].itertuples():
        graph = graph_of(log, row.time)
        expected = assortativity([(graph.degree[i], graph.degree[j]) for i, j in graph.edges])
        assert row.assortativity == pytest.approx(expected, nan_ok=True, abs=1e-9)
        assert row.mean_degree == pytest.approx(2 * len(graph.edges) / len(graph))
    graph, curve = graph_of(log), found.curves["neighbour_degree"]
    expected = sum(nx.average_neighbor_degree(graph).values())
    assert (curve["neighbour_degree"] * curve["nodes"]).sum() == pytest.approx(expected)


@given(logs())
def test_the_overlap_of_chosen_edges_is_that_of_the_census(log):
    graph = Network(log).graph
    edges = np.random.default_rng(0).integers(graph.edges, size=50)
    assert np.array_equal(overlap_of(graph, edges), graph.overlap[edges])


def test_a_sample_of_edges_gives_the_correlation_within_its_error():
    graph = Network(generate("urn", events=60_000)).graph
    exact, error = sampled_correlation(graph, graph.edges, np.random.default_rng(0))
    assert (exact, error) == (pytest.approx(stats.spearmanr(graph.weight, graph.overlap)[0]), 0)
    found = np.array(
        [sampled_correlation(graph, 2500, np.random.default_rng(n)) for n in range(40)]
    )
    assert np.mean((found[:, 0] - exact) ** 2) ** 0.5 == pytest.approx(found[:, 1].mean(), rel=0.3)
