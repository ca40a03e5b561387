from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from helpers import log_of, logs, random_log
from hypothesis import given
from hypothesis import strategies as st

from eventlab import Network
from eventlab.algorithms import rewiring
from eventlab.algorithms.rewiring import rewire


def pairs_of(graph):
    return list(zip(graph.source.tolist(), graph.target.tolist(), strict=True))


def literal_rewire(graph, rng, directed, sweeps=10):
    edges = [list(pair) for pair in pairs_of(graph)]
    for step, drawn in enumerate(rng.integers(2 * len(edges), size=sweeps * len(edges))):
        mine, theirs, end = edges[step % len(edges)], edges[drawn // 2], directed or drawn % 2
        proposed = [{mine[0], theirs[end]}, {theirs[1 - end], mine[1]}]
        if all(len(pair) == 2 and pair not in map(set, edges) for pair in proposed):
            mine[1], theirs[end] = theirs[end], mine[1]
    return list(map(tuple, edges))


@given(logs(most=120), st.booleans())
def test_swaps_match_their_definition_and_keep_degrees(log, directed):
    graph = Network(log).graph
    rewired = rewire(graph, np.random.default_rng(1), directed=directed)
    assert pairs_of(rewired) == literal_rewire(graph, np.random.default_rng(1), directed)
    assert np.array_equal(rewired.degree, graph.degree)
    assert np.array_equal(rewired.weight, graph.weight)
    if directed:
        assert np.array_equal(rewired.source, graph.source)
        assert np.array_equal(np.sort(rewired.target), np.sort(graph.target))


@pytest.mark.parametrize("keys_per_row", [3, 7])
def test_swaps_match_their_definition_in_a_table_that_overflows(monkeypatch, keys_per_row):
    monkeypatch.setattr(rewiring, "_KEYS_PER_ROW", keys_per_row)
    # With so many nodes, a matrix would be the larger.
    graph = replace(Network(random_log(0, 150, 30)).graph, nodes=1000)
    rewired = rewire(graph, np.random.default_rng(1))
    assert pairs_of(rewired) == literal_rewire(graph, np.random.default_rng(1), True)


def test_every_graph_with_the_degrees_is_equally_likely():
    # Of the 70 graphs on six nodes of degree 2, 10 are two triangles.
    ring = Network(log_of([(node, (node + 1) % 6) for node in range(6)])).graph
    rng = np.random.default_rng(0)
    drawn = Counter(
        frozenset(map(frozenset, pairs_of(rewire(ring, rng, directed=False)))) for _ in range(3500)
    )
    assert len(drawn) == 70
    assert np.std(list(drawn.values())) == pytest.approx(50**0.5, rel=0.3)
