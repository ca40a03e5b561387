from itertools import pairwise

import numpy as np
import planted_logs
import pytest
from helpers import log_of, random_log, shared

import eventlab
from eventlab.choice import links, strangers
from eventlab.choice.links import attachment_exponent, common_neighbour_exponent
from eventlab.choice.logit import fit_logit
from eventlab.choice.options import Options
from eventlab.choice.rivals import rival_variance
from eventlab.errors import Unsupported
from eventlab.network import Network


def listed(log, role, kind, common):
    """Every rival of every gain, found from the definitions, and which node each one is."""
    pairs = list(zip(log.source.tolist(), log.target.tolist(), strict=True))
    in_turn = not (log.directed or log.bipartite)
    rows, nodes, starts, seen = [], [], [0], set()
    for event, pair in enumerate(pairs):
        link = pair if log.directed else frozenset(pair)
        if link in seen:
            continue
        seen.add(link)
        past = pairs[: event if log.group is None else np.searchsorted(log.group, log.group[event])]
        out, into = ([set() for _ in range(log.nodes)] for _ in range(2))
        for source, target in past:
            out[source].add(target)
            into[target].add(source)
        partners = [one | other for one, other in zip(out, into, strict=True)]
        size = [len(each) for each in {"degree": partners, "out": out, "in": into}[role]]
        barred = set()
        if (in_turn or role == "out") and log.group is None and past:
            for node in past[-1]:
                own = [node in each for each in past]
                barred |= {node} if all(own[own.index(True) :]) else set()
        if log.bipartite:
            barred |= set((log.target if role == "out" else log.source).tolist())
        turns = [pair, pair[::-1]] if in_turn else [pair[::-1] if role == "out" else pair]
        for chooser, gainer in turns:
            x = {}
            for node in set(range(log.nodes)) - partners[chooser] - barred - {chooser}:
                between = len(partners[chooser] & partners[node])
                if size[node] and {"balance": between, "distant": not between, "all": True}[kind]:
                    x[node] = [np.log(size[node]), np.log1p(between)][: 1 + common]
            if gainer in x and len(x) > 1:
                rows += [x.pop(gainer), *x.values()]
                nodes += [gainer, *x]
                starts.append(len(rows))
    return Options.listed(np.array(rows), np.array(starts)), np.array(nodes)


def literal(*arguments):
    options, _ = listed(*arguments)
    return fit_logit([options]).theta[-1], len(options)


@pytest.mark.parametrize(("directed", "groups"), [(True, False), (False, False), (False, True)])
@pytest.mark.parametrize("kind", ["balance", "distant", "all"])
def test_the_jackknife_over_rivals_equals_its_literal_twin(monkeypatch, directed, groups, kind):
    log, found = random_log(3, 400, 70, directed=directed, groups=groups, skew=1.2), []
    monkeypatch.setattr(links, "rival_variance", lambda *a: found.append(rival_variance(*a)) or 0)
    role = "in" if directed else "degree"
    exponent = attachment_exponent(Network(log), role, kind, start=0, least=5).value
    options, nodes = listed(log, role, kind, False)
    residual, information = np.zeros((2, log.nodes))
    for start, stop in pairwise(options.starts):
        x = options.x[start:stop, 0]
        chance = np.exp(exponent * x) / np.exp(exponent * x).sum()
        x = x - chance @ x
        residual[nodes[start:stop]] += ((np.arange(len(x)) == 0) - chance) * x
        information[nodes[start:stop]] += chance * x**2
    rest = np.maximum(information.sum() - information, information.sum() / 2)
    assert found == [pytest.approx(np.sum((residual / rest) ** 2), rel=1e-3)]


@pytest.mark.parametrize("groups", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_every_exponent_equals_its_literal_twin(directed, groups):
    log = random_log(3, 500, 90, directed=directed, groups=groups, skew=0.7)
    network = Network(log)
    for role in ["degree", "out", "in"] if directed else ["degree"]:
        for kind in ("balance", "distant", "all"):
            found = attachment_exponent(network, role, kind, start=0, least=5)
            assert (found.value, found.choices) == pytest.approx(literal(log, role, kind, False))
    found = common_neighbour_exponent(network, start=0)
    assert (found.value, found.choices) == pytest.approx(literal(log, "degree", "all", True))


def test_rivals_in_a_two_mode_log_are_of_the_gainers_mode():
    rng = np.random.default_rng(0)
    log = log_of(rng.integers(40, size=(300, 2)) + np.array([0, 40]), bipartite=True)
    for role in ("degree", "out", "in"):
        found = attachment_exponent(Network(log), role, "all", start=0)
        assert (found.value, found.choices) == pytest.approx(literal(log, role, "all", False))
    with pytest.raises(Unsupported, match="needs 30 gains; has 0"):
        attachment_exponent(Network(log), "degree", "balance")


def grown(exponent, directed, nodes=2500, each=3):
    rng = np.random.default_rng(0)
    degree, pairs = np.zeros(nodes), [(1, 0), (2, 1), (0, 2)]
    degree[:3] = 2
    for node in range(3, nodes):
        weight = degree[:node] ** exponent
        targets = rng.choice(node, each, replace=False, p=weight / weight.sum())
        pairs += [(node, target) for target in targets]
        degree[targets] += 1
        degree[node] = each
    return Network(log_of(pairs, directed=directed))


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("exponent", [0, 0.5, 1])
def test_a_planted_exponent_comes_back_and_common_neighbours_are_nil(exponent, directed):
    network = grown(exponent, directed)
    for kind in ("balance", "distant", "all"):
        found = attachment_exponent(network, "degree", kind, start=0.1)
        assert abs(found.value - exponent) < 3 * found.error
    assert found.error < 0.04
    found = common_neighbour_exponent(network, start=0.1)
    assert abs(found.value) < 3 * found.error


def test_the_error_of_common_neighbours_allows_for_popular_gainers():
    def widening(name):
        network = Network(planted_logs.draw(name, 6000, 0))
        whole, quick = (common_neighbour_exponent(network, most=most) for most in (None, 10**9))
        return whole.error / quick.error

    assert widening("uniform pairs") < 1.1 < widening("unequal senders and receivers")


def test_a_sample_of_the_choices_estimates_the_same():
    found = attachment_exponent(grown(1, True), "degree", "all", effort=0.03)
    assert found.sampled
    assert 500 <= found.choices < 1500
    assert abs(found.value - 1) < 3 * found.error


def test_pooled_sizes_and_a_replicas_sample_of_kinds_change_little(monkeypatch):
    network = grown(1, True)
    exact = attachment_exponent(network, "degree", "distant")
    monkeypatch.setattr(links, "_FINE", links._COARSE)
    pooled = attachment_exponent(network, "degree", "distant")
    assert pooled.value != exact.value
    assert pooled[:2] == pytest.approx(exact[:2], abs=0.002)

    monkeypatch.setattr(links, "_CLASSED", 3000)
    replica = Network(network.log, tests_claims=False)
    found = attachment_exponent(replica, "degree", "distant")
    assert found.sampled
    assert abs(found.value - exact.value) < found.error
    # Balance links are rare, so all links are classed, and still without a census.
    rare = [attachment_exponent(each, "degree", "balance") for each in (replica, network)]
    assert rare[0] == rare[1]
    assert "census" not in vars(replica.graph)


def test_listing_in_small_pieces_changes_nothing(monkeypatch):
    network = Network(random_log(3, 500, 90, directed=False, skew=0.7))
    whole = attachment_exponent(network, "degree", "distant"), common_neighbour_exponent(network)
    monkeypatch.setattr(strangers, "_ROOM", 7)
    monkeypatch.setattr(strangers, "_REACHED", 5)
    monkeypatch.setattr(strangers, "_HIGHEST_FLOOR", 50)
    parts = attachment_exponent(network, "degree", "distant"), common_neighbour_exponent(network)
    assert parts == whole


def test_common_neighbours_match_the_reference():
    log = eventlab.read(shared("data/CollegeMsg.txt.gz"), head=5000)
    found = common_neighbour_exponent(Network(log), start=0)
    assert (found.value, found.choices) == pytest.approx((-0.44962, 1360), abs=1e-4)
