"""The claims about the final graph, on logs where each is false and where it is planted."""

import math
from dataclasses import replace

import networkx as nx
import numpy as np
import planted_graphs
import polars as pl
import pytest
from helpers import log_of

import eventlab
from eventlab.observables import _chance, _modular
from eventlab.observables._dealing import stretches
from eventlab.observables._growth import rewire_in_stretches

NAMES = "overlap,mixing,communities,core_periphery"
QUICK = {"core_periphery.rewirings": 2, "core_periphery.runs": 2, "communities.trials": 2}
WITHOUT = ["uniform", "unequal", "two_mode", "growing", "repeats", "papers"]


def measure(kind, seed=0, events=3000):
    log = getattr(planted_graphs, kind)(np.random.default_rng(seed), events)
    return eventlab.measure(log, NAMES, settings=QUICK, seed=seed, threads=1)


def test_logs_without_structure_seldom_get_a_claim():
    results = [measure(kind, seed) for kind in WITHOUT for seed in range(3)]
    held = np.array([[bool(each.holds) for each in result.claims.values()] for result in results])
    assert held.mean() <= 0.07
    assert held.reshape(len(WITHOUT), 3, -1).sum(axis=1).max() <= 1
    for result in results:
        if not result.claims["mixing.mixes"].holds:
            assert "assortative" not in result["mixing"].findings[0]
        if not result.claims["overlap.strong_ties"].holds:
            assert "strong ties" not in "".join(result["overlap"].findings)


@pytest.mark.parametrize(
    ("kind", "claim"),
    [
        ("blocks", "overlap.strong_ties"),
        ("assortative", "mixing.mixes"),
        ("sparse_blocks", "communities.modular"),
        ("two_mode_blocks", "communities.modular"),
        ("cores", "core_periphery.cores"),
    ],
)
def test_planted_structure_is_found(kind, claim):
    assert measure(kind, events=6000).claims[claim].holds


@pytest.mark.parametrize("directed", [True, False])
def test_growth_alone_does_not_mix(directed):
    logs = (eventlab.generate("attachment", nodes=300, m=8, seed=seed) for seed in range(4))
    results = [eventlab.measure(replace(log, directed=directed), "mixing") for log in logs]
    assert sum(each.claims["mixing.mixes"].holds for each in results) <= 1
    for each in results:
        claim = each.claims["mixing.mixes"]
        assert claim.against == "growth"
        assert claim.expected == pytest.approx(claim.observed, abs=0.015)


def test_rewiring_in_stretches_keeps_the_degrees_as_they_grew():
    network = eventlab.Network(planted_graphs.growing(np.random.default_rng(0), 2000))
    rewired = rewire_in_stretches(network, np.random.default_rng(0))
    edges = network.graph.edges
    ours, theirs = rewired.to_polars(), network.log.to_polars()[network.edges.first]
    for cut in stretches(0, edges, math.isqrt(edges)):
        for end in ("source", "target"):
            assert sorted(ours[end][:cut]) == sorted(theirs[end][:cut])
    assert eventlab.Network(rewired).graph.edges == edges
    pairs = [set(each.select("source", "target").rows()) for each in (ours, theirs)]
    assert len(pairs[0] & pairs[1]) < edges / 4


def test_communities_are_found_in_an_edge_list_that_is_sorted_by_them():
    log = log_of(list(nx.planted_partition_graph(4, 40, 0.4, 0.01, seed=0).edges))
    assert eventlab.measure(log, "communities").claims["communities.modular"].holds


def test_communities_are_found_in_the_weights_of_a_complete_graph():
    pairs = np.array(list(nx.complete_graph(30).edges))
    pairs = pairs.repeat(np.where(pairs[:, 0] % 3 == pairs[:, 1] % 3, 8, 1), axis=0)
    log = log_of(np.random.default_rng(0).permutation(pairs), directed=False)
    assert eventlab.measure(log, "communities").claims["communities.modular"].holds


def test_one_replica_settles_only_a_plain_test_of_a_long_log(monkeypatch):
    monkeypatch.setattr(_chance, "_LONG_LOG", 0)
    plain, unclear = (measure(kind).claims["communities.modular"] for kind in ("blocks", "uniform"))
    assert (plain.holds, plain.replicas) == (True, 1)
    assert (unclear.holds, unclear.replicas > 1) == (False, True)


@pytest.mark.parametrize("kind", ["sparse_blocks", "cores", "uniform", "growing", "papers"])
def test_the_short_cuts_of_a_large_graph_change_no_verdict(monkeypatch, kind):
    def verdicts():
        log = getattr(planted_graphs, kind)(np.random.default_rng(0), 6000)
        result = eventlab.measure(log, "communities,core_periphery", settings=settings)
        count = result.estimate("core_periphery.significant_pairs").value
        return count, [each.holds for each in result.claims.values()]

    settings = {"core_periphery.runs": 1, "communities.trials": 1}
    expected = verdicts()
    monkeypatch.setattr(_modular, "_LARGE", 0)
    monkeypatch.setattr(_modular, "_MINIATURE", 2000)
    monkeypatch.setattr("eventlab.observables.core_periphery._LARGE", 0)
    assert verdicts() == expected


def test_each_column_of_a_node_table_gets_an_estimate_and_a_claim():
    rng, nodes = np.random.default_rng(0), np.arange(600)
    table = {
        "id": [f"person {each}" for each in nodes],
        "team": [f"team {each // 60}" for each in nodes],
        "code": rng.permutation(10)[nodes // 60],
        "age": nodes / 10 + rng.random(600),
        "luck": rng.random(600),
        "name": [f"name {each}" for each in nodes],
        "empty": pl.Series([None] * 600, dtype=pl.Float64),
    }
    log = planted_graphs.sparse_blocks(rng, 3000)
    log = replace(log, labels="person " + log.ids, node_table=pl.DataFrame(table))
    result = eventlab.measure(log, "mixing")
    found = result["mixing"]
    assert {name: each.holds for name, each in found.claims.items() if name != "mixes"} == {
        "mixes_by_team": True,
        "mixes_by_code": True,
        "mixes_by_code_classes": True,
        "mixes_by_age": True,
        "mixes_by_luck": False,
        "mixes_by_name": None,
        "mixes_by_empty": None,
    }
    team, code = (found.estimates[f"assortativity_{name}"] for name in ("team", "code_classes"))
    assert team.value == pytest.approx(code.value) == pytest.approx(0.9, abs=0.03)
    saved = str(result.to_dict())
    assert not any(text in saved for text in ("person ", "team 1", "name 1"))
