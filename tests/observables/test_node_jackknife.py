"""The errors of clustering, overlap and mixing, against really leaving each node out."""

import networkx as nx
import numpy as np
import planted_graphs
import polars as pl
import pytest
from helpers import log_of, logs, random_log
from hypothesis import given, settings

from eventlab import Network, measure, observables
from eventlab.algorithms.cores import find_pairs, pair_qualities
from eventlab.estimators.assortativity import assortativity_by
from eventlab.estimators.lost_overlap import overlap_sum
from eventlab.estimators.searches import quality_error
from eventlab.network.leave_one_out import clustering_sums, degree_sums


def without_each_node(log):
    whole = nx.Graph(zip(log.source.tolist(), log.target.tolist(), strict=True))
    return whole, [nx.Graph(e for e in whole.edges if node not in e) for node in range(log.nodes)]


def overlaps(graph):
    for i, j in graph.edges:
        if common := len(set(graph[i]) & set(graph[j])):
            yield i, j, common / (graph.degree[i] + graph.degree[j] - 2 - common)


def literal_sums(graph):
    k = np.array([each for _, each in graph.degree])
    return [
        sum(nx.clustering(graph).values()),
        len(graph),
        sum(nx.triangles(graph).values()),
        np.sum(k * (k - 1) / 2),
        *(np.sum(k**power) for power in (1, 2, 3)),
        sum(2 * graph.degree[i] * graph.degree[j] for i, j in graph.edges),
    ]


def literal_error(whole, values):
    shift = np.array(values) - np.mean(values)
    together = sum(2 * overlap**2 * shift[i] * shift[j] for i, j, overlap in overlaps(whole))
    return np.sqrt((np.sum(shift**2) + max(together, 0)) * (1 - 1 / len(shift)))


@settings(max_examples=25)
@given(logs(most=120))
def test_sums_are_those_of_the_graph_without_each_node(log):
    graph = Network(log).graph
    found = [total - lost for total, lost in (*clustering_sums(graph), *degree_sums(graph))]
    expected = [literal_sums(each) for each in without_each_node(log)[1]]
    assert np.transpose(found) == pytest.approx(np.array(expected), abs=1e-9)


@pytest.mark.parametrize("groups", [False, True])
def test_errors_are_those_of_a_literal_jackknife(groups):
    log = random_log(1, 300, 50, groups=groups, skew=0.7)
    whole, parts = without_each_node(log)
    found = measure(log, "clustering,mixing,overlap").estimates
    for name, statistic, tolerance in (
        ("clustering.average", nx.average_clustering, 1e-6),
        ("clustering.transitivity", nx.transitivity, 1e-6),
        ("mixing.assortativity", nx.degree_assortativity_coefficient, 1e-6),
        ("overlap.mean", lambda g: sum(each[2] for each in overlaps(g)) / len(g.edges), 0.1),
    ):
        expected = literal_error(whole, [statistic(each) for each in parts])
        assert found[name].error == pytest.approx(expected, rel=tolerance), name


def test_lost_overlap_is_exact_where_no_edge_has_two_triangles():
    log = log_of([(0, 1), (1, 2), (0, 2), (2, 3), (0, 4), (4, 5), (1, 6)])
    total, lost = overlap_sum(Network(log).graph, lambda _, overlap: overlap)
    expected = [sum(each[2] for each in overlaps(part)) for part in without_each_node(log)[1]]
    assert total - lost == pytest.approx(expected)


@pytest.mark.parametrize("numeric", [False, True])
def test_assortativity_by_attribute_matches_networkx(numeric):
    log = random_log(2, 300, 40)
    values = np.random.default_rng(0).integers(4, size=log.nodes) ** 2
    coefficient = (
        nx.numeric_assortativity_coefficient if numeric else nx.attribute_assortativity_coefficient
    )
    whole, parts = without_each_node(log)
    for each in (whole, *parts):
        nx.set_node_attributes(each, dict(enumerate(values.tolist())), "x")
    graph = Network(log).graph
    found = assortativity_by(graph, pl.Series(values), numeric)
    assert found.value == pytest.approx(coefficient(whole, "x"))
    assert found.error == pytest.approx(literal_error(whole, [coefficient(g, "x") for g in parts]))
    lacking = assortativity_by(graph, pl.Series(values).scatter(3, None), numeric)
    assert lacking.value == pytest.approx(coefficient(parts[3], "x"))


@pytest.mark.parametrize("kind", ["unequal", "papers"])
def test_errors_cover_the_spread_between_seeds(kind):
    found = []
    for seed in range(25):
        log = getattr(planted_graphs, kind)(np.random.default_rng(seed), 3000)
        network = Network(log, tests_claims=False)
        found.append(
            [
                (each.value, each.error)
                for name in ("clustering", "overlap", "mixing")
                for each in observables.find(name)(network).estimates.values()
                if each.error
            ]
        )
    values, errors = np.transpose(found, (2, 0, 1))
    assert (values.std(axis=0, ddof=1) < 1.5 * errors.mean(axis=0)).all()


@pytest.mark.parametrize("cores", [False, True])
def test_the_error_of_a_quality_is_that_of_a_literal_jackknife(cores):
    log = random_log(3, 400, 60)
    graph = Network(log).graph
    best = find_pairs(graph, np.random.default_rng, runs=1, merges=1)[0]
    part = (2 * best.pair + (best.core | (not cores))).astype(np.int32)
    left_out = [
        pair_qualities(
            graph.with_edges((graph.source != node) & (graph.target != node)), part
        ).sum()
        for node in range(graph.nodes)
    ]
    found = quality_error(graph, best.pair, best.core if cores else None)
    assert found == pytest.approx(literal_error(without_each_node(log)[0], left_out), rel=0.2)
