"""attachment and common_neighbours."""

from collections import Counter

import numpy as np
import pytest
import twins
from helpers import log_of, logs, random_log
from hypothesis import given, settings

from eventlab import Network, measure
from eventlab.network.links import KINDS, find_links
from eventlab.network.two_steps import count_second_neighbours, were_two_steps_apart
from eventlab.observables.common_neighbours import count_window


def close(expected):
    return None if expected is None else pytest.approx(expected, abs=1e-4)


@given(logs())
def test_kinds_of_link(log):
    links = find_links(Network(log))
    expected = [
        (
            event.t,
            first,
            "reciprocal" if not event.new else "balance" if event.closed else "distant",
        )
        for event, first in twins.links_of(twins.replay(log), log.directed)
    ]
    kinds = [KINDS[each] for each in links.kind]
    assert list(zip(links.event + 1, links.opens_edge, kinds, strict=True)) == expected


@settings(max_examples=15)
@given(logs(100, 600))
def test_attachment_matches_its_twin(log):
    events, found = twins.replay(log), measure(log, "attachment")["attachment"].estimates
    assert len(found) == (18 if log.directed else 6)
    for name in (each for each in found if each.startswith("paper_")):
        windows = twins.attachment_windows(events, log.directed, *name.split("_")[1:])
        assert found[name].value == close(twins.preference_exponent(windows)), name


@given(logs(20, 600))
def test_common_neighbours_matches_its_twin(log):
    network, windows = Network(log), twins.common_neighbour_windows(twins.replay(log))
    parts = twins.second_half(range(network.graph.edges), 5)
    for (_, edges), (unlinked, linked) in zip(parts, windows, strict=True):
        found, exact = count_window(network, edges.start, edges.stop, max_paths=10**9)
        assert exact
        assert dict(zip(found.size, found.candidates, strict=True)) == unlinked
        assert +Counter(dict(zip(found.size, found.gains, strict=True))) == linked
    exponent = measure(log, "common_neighbours").estimate("common_neighbours.paper_exponent")
    assert exponent.value == close(twins.preference_exponent(windows))


@given(logs())
def test_second_neighbours(log):
    graph, near = Network(log).graph, twins.neighbours_of(twins.replay(log))
    nodes = np.arange(log.nodes)
    reach, _ = count_second_neighbours(graph.adjacency, graph.degree, nodes, np.ones(log.nodes))
    expected = [set().union(*map(near.get, near[i])) - near[i] - {i} for i in nodes]
    assert reach.tolist() == list(map(len, expected))


@given(logs())
def test_two_steps_apart_without_a_census(log):
    network = Network(log)
    graph, known = (
        network.graph,
        np.searchsorted(network.edges.first, network.before(network.edges.first)),
    )
    found = were_two_steps_apart(graph, graph.source, graph.target, known)
    events = twins.replay(log)
    assert found.tolist() == [events[each].closed for each in network.edges.first]


def test_a_sample_of_pairs_comes_close_and_says_so():
    log = random_log(0, 20_000, 5000, skew=0.8)
    exact, sampled = (
        measure(log, "common_neighbours", settings={"common_neighbours.max_paths": most})
        for most in (10**9, 100_000)
    )
    assert not exact["common_neighbours"].notes
    assert "sample" in sampled["common_neighbours"].notes[0]
    expected = exact.estimate("common_neighbours.paper_exponent")
    assert sampled.estimate("common_neighbours.paper_exponent").value == pytest.approx(
        expected.value, abs=3 * expected.error
    )


def test_balance_links_favour_hubs_only_through_what_is_on_offer():
    # Every unlinked pair two steps apart is as likely as any other to link.
    rng, nodes = np.random.default_rng(0), 1500
    weights = np.arange(1, nodes + 1) ** -0.5
    pairs = rng.choice(nodes, (6000, 2), p=weights / weights.sum())
    pairs = pairs[pairs[:, 0] != pairs[:, 1]]
    linked = np.zeros((nodes, nodes), np.float32)
    linked[tuple(pairs.T)] = linked[tuple(pairs.T[::-1])] = 1
    offers = np.argwhere(np.triu((linked @ linked > 0) & (linked == 0), 1))
    log = log_of([*pairs, *rng.choice(offers, 1400, replace=False)], directed=False)
    late = {"attachment.start": 0.82, "attachment.windows": 1}
    found = measure(log, "attachment", settings=late)["attachment"]
    assert found.estimates["paper_balance_degree"].value > 0.6
    curve = found.curves["offer"].query("3 < size < 40")
    assert twins.slope(curve["size"], curve["per_offer"]) == pytest.approx(0, abs=0.15)
