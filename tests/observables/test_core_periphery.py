import networkx as nx
import numpy as np
import planted_graphs
import pytest
from helpers import log_of, logs, random_log
from hypothesis import given
from scipy import stats

import eventlab
from eventlab.algorithms import cores
from eventlab.algorithms.label_switching import Lists, switch_labels
from eventlab.estimators.periphery import sparse_periphery_p
from eventlab.estimators.significance import adjusted_p
from eventlab.network import Graph


def measure(log, seed=0, **settings):
    settings = {f"core_periphery.{name}": value for name, value in settings.items()}
    return eventlab.measure(log, "core_periphery", settings=settings, seed=seed)["core_periphery"]


def literal_quality(graph, pair, core):
    weights = np.zeros((graph.nodes, graph.nodes))
    weights[graph.source, graph.target] = weights[graph.target, graph.source] = graph.weight
    surplus = weights - np.outer(weights.sum(0), weights.sum(0)) / weights.sum()
    return surplus[(core[:, None] | core) & (pair[:, None] == pair)].sum() / weights.sum()


@given(logs(most=80))
def test_q_is_as_defined_and_no_single_move_raises_it(log):
    graph = eventlab.Network(log).graph
    best, other = cores.find_pairs(graph, np.random.default_rng, runs=2, merges=1)
    quality = literal_quality(graph, best.pair, best.core)
    assert best.quality.sum() == pytest.approx(quality, abs=1e-12)
    assert best.quality.sum() >= other.quality.sum()
    starts, neighbour, _ = graph.adjacency
    for node in range(graph.nodes):
        for near in [node, *neighbour[starts[node] : starts[node + 1]]]:
            for role in (False, True):
                pair, core = best.pair.copy(), best.core.copy()
                pair[node], core[node] = best.pair[near], role
                assert literal_quality(graph, pair, core) <= quality + 1e-9


@pytest.mark.parametrize(("seed", "scale"), [(0, 1), (1, 1), (2, 2**31)])
def test_no_single_move_raises_q_where_nodes_keep_digests(seed, scale):
    graph = eventlab.Network(random_log(seed, 20_000, 120)).graph
    graph = Graph(graph.nodes, graph.source, graph.target, graph.weight * scale)
    rng = np.random.default_rng(seed)
    part = rng.integers(4, size=graph.nodes, dtype=np.int32)
    switch_labels(Lists.of(graph), part, rng)
    quality = literal_quality(graph, part // 2, part % 2 == 1)
    for node in range(graph.nodes):
        for other in range(4):
            moved = np.where(np.arange(graph.nodes) == node, other, part)
            assert literal_quality(graph, moved // 2, moved % 2 == 1) <= quality + 1e-12


@given(logs(least=20, most=150))
def test_merges_and_splits_match_their_definitions(log):
    graph, rng = eventlab.Network(log).graph, np.random.default_rng(0)
    part = rng.integers(min(12, 2 * graph.nodes), size=graph.nodes, dtype=np.int32)
    pair, core = part // 2, part % 2 == 1
    quality, used = literal_quality(graph, pair, core), np.unique(pair)

    def gain(one, other):
        return literal_quality(graph, np.where(pair == one, other, pair), core) - quality

    merged = cores._merge_pairs(Lists.of(graph), part) // 2
    joined = {(one, other) for one, other in zip(pair, merged, strict=True) if one != other}
    best = {one: max(gain(one, other) for other in used) for one in used}
    assert bool(joined) == (max(best.values()) > 1e-12)
    for one, other in joined:
        assert [best[one], best[other]] == pytest.approx([gain(one, other)] * 2)

    inside = graph.with_edges(pair[graph.source] == pair[graph.target]).strength
    for each in used:
        strongest = sorted(np.flatnonzero(pair == each), key=lambda node: -inside[node])
        splits = [
            np.where(pair == each, np.isin(range(graph.nodes), strongest[:count]), core)
            for count in range(len(strongest) + 1)
        ]
        core = max([core, *splits], key=lambda roles: literal_quality(graph, pair, roles))
    split = cores.pair_qualities(graph, cores._split_by_strength(graph, part))
    assert split.sum() == pytest.approx(literal_quality(graph, pair, core), abs=1e-12)


@pytest.mark.parametrize(("pairs", "size"), [(2, 100), (6, 50)])
@pytest.mark.parametrize("seed", range(3))
def test_planted_cores_are_recovered_and_significant(pairs, size, seed):
    rng, nodes = np.random.default_rng(seed), np.arange(pairs * size)
    pair, core = nodes // size, nodes % size < 0.3 * size
    # Links within a periphery would make the planted roles no longer the best for Q.
    chance = np.where(pair[:, None] == pair, 0.6 * (core[:, None] | core), 0.01)
    log = log_of(rng.permutation(np.argwhere(np.triu(rng.random(chance.shape) < chance, 1))))
    found, original = measure(log), log.labels.to_numpy()
    assert len(set(zip(pair[original], found.per_node["core_pair"], strict=True))) == pairs
    assert np.mean((found.per_node["core_role"] == "core") == core[original]) > 0.97
    assert found.estimates["core_share"].value == pytest.approx(0.3, abs=0.03)
    assert found.estimates["significant_pairs"].value == found.estimates["pairs"].value == pairs


@pytest.mark.parametrize("seed", range(10))
def test_the_hub_of_a_star_is_its_only_core_in_every_run(seed):
    found = measure(log_of([(leaf, 0) for leaf in range(1, 20)]), seed, runs=1, test=False)
    assert found.per_node["core_role"].tolist() == ["periphery", "core"] + ["periphery"] * 18
    assert found.estimates["quality"].value == pytest.approx(0.25)


@pytest.mark.parametrize("weighted", [False, True])
def test_configuration_models_have_no_more_significant_pairs_than_the_level(weighted):
    rng, tables = np.random.default_rng(0), []
    for seed in range(10):
        degrees = 2 * np.minimum(rng.zipf(2.2, 400), 12)
        graph = nx.Graph(nx.configuration_model(degrees.tolist(), seed=seed))
        pairs = np.array([each for each in graph.edges if each[0] != each[1]])
        log = log_of(pairs.repeat(rng.geometric(0.3, len(pairs)) if weighted else 1, axis=0))
        tables.append(measure(log, seed, rewirings=10).columns["pairs"])
    p, significant = (
        np.concatenate([each[key] for each in tables]) for key in ("p", "significant")
    )
    assert significant.mean() <= 0.05
    assert (p <= 0.05).mean() <= 0.05 + 2 * np.sqrt(0.05 * 0.95 / len(p))
    # Without weights many small pairs tie, and a tie counts against a pair.
    assert p.mean() == pytest.approx(0.5, abs=0.08) if weighted else p.mean() > 0.5


@pytest.mark.parametrize("kind", ["blocks", "unequal_blocks", "two_mode_blocks"])
def test_coreless_blocks_beat_rewired_graphs_but_are_not_significant(kind):
    found = measure(getattr(planted_graphs, kind)(np.random.default_rng(0), 5000), rewirings=5)
    assert (found.columns["pairs"]["p"] < 0.05).sum() >= 5
    assert found.estimates["significant_pairs"].value == 0
    assert found.claims["cores"].holds is False


def test_a_large_graph_is_not_rewired_if_no_periphery_is_sparse(monkeypatch):
    monkeypatch.setattr("eventlab.observables.core_periphery._LARGE", 0)
    log = planted_graphs.blocks(np.random.default_rng(0), 3000)
    found = measure(log)
    assert (found.claims["cores"].holds, found.claims["cores"].against) == (False, "strengths")
    assert (found.per_node["core_p"].count(), "rewirings=1" in found.notes[0]) == (0, True)
    assert measure(log, rewirings=1).per_node["core_p"].count() == log.nodes


def test_a_large_graph_gets_one_search_only_if_its_pairs_are_strong(monkeypatch):
    monkeypatch.setattr("eventlab.observables.core_periphery.enough_searches", lambda *_, least: 1)
    for kind, runs in (("uniform", 4), ("cores", 1)):
        log = getattr(planted_graphs, kind)(np.random.default_rng(0), 5000)
        assert measure(log, test=False).estimates == measure(log, test=False, runs=runs).estimates


def test_few_rewirings_give_the_verdict_of_many():
    """Ten pairs with cores lie among two thousand lone edges and small trees."""
    rng = np.random.default_rng(0)
    planted, noise = planted_graphs.cores(rng, 5000), 1000 + rng.integers(8000, size=(4000, 2))
    pairs = np.vstack([np.column_stack([planted.source, planted.target]), noise])
    log = log_of(pairs[pairs[:, 0] != pairs[:, 1]])
    assert [measure(log, rewirings=each).claims["cores"].holds for each in (1, 10)] == [True] * 2


@given(logs(least=20, most=150))
def test_the_test_of_a_periphery_matches_its_twin(log):
    graph = eventlab.Network(log).graph
    group = np.arange(graph.nodes) % 2
    weights = np.zeros((graph.nodes, graph.nodes))
    weights[graph.source, graph.target] = weights[graph.target, graph.source] = graph.weight
    for each, found in enumerate(sparse_periphery_p(graph, group, None)):
        inside = weights[np.ix_(group == each, group == each)]
        strength, events, scores = inside.sum(0), inside.sum() / 2, [0]
        chance = np.outer(strength, strength) - np.diag(strength**2)
        for count in range(1, np.count_nonzero(strength)):
            core = np.argsort(-strength, kind="stable")[:count]
            block, share = np.ix_(core, core), strength[core].sum() / strength.sum()
            lump = (inside**2).sum() / inside.sum()
            missing = events * chance[block].sum() / chance.sum() - inside[block].sum() / 2
            scores.append((missing - lump / 2) / (np.sqrt(lump * events) * share * (1 - share)))
        assert found == pytest.approx(min(1, len(inside) * stats.norm.sf(max(scores))))


def test_adjusted_p_values_match_scipy():
    p = np.random.default_rng(0).integers(1, 40, 200) ** 2 / 1600
    assert adjusted_p(p) == pytest.approx(stats.false_discovery_control(p))
