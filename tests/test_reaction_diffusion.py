"""The reaction-diffusion model against its rules as they are written."""

import math
from collections import Counter
from fractions import Fraction
from functools import partial

import numpy as np
import pytest
from scipy import stats

import eventlab
from eventlab_generators.kernels import diffusion_run, diffusion_steps
from eventlab_generators.reaction_diffusion import trace

generate = partial(eventlab.generate, "reaction-diffusion")


class Rules:
    """Every φ is looked at in every step. A subclass makes the random choices."""

    def __init__(self, nodes, m, phi0, mu, theta, initial, damping=20, steepness=0.001):
        self.nodes, self.m, self.initial = nodes, m, initial
        self.phi0, self.mu, self.theta = (Fraction(str(each)) for each in (phi0, mu, theta))
        self.activity = lambda k: 1 / (1 + damping * math.exp(-steepness * (k - 2 * (m + 1))))
        self.neighbours, self.events, self.potentials = [set()], [], []

    def link(self, time, source, target):
        self.neighbours[source].add(target)
        self.neighbours[target].add(source)
        self.events.append((time, source, target))

    def arrive(self, time):
        newcomer = len(self.neighbours)
        self.neighbours.append(set())
        self.link(time, newcomer, self.choose(dict.fromkeys(range(newcomer), 1), "target"))
        return newcomer

    def second_neighbours(self, actor):
        weights, near = Counter(), self.neighbours
        for middle in near[actor]:
            for end in near[middle] - near[actor] - {actor}:
                weights[end] += 1 / len(near[middle])
        return weights

    def run(self):
        for _ in range(self.initial - 1):
            self.arrive(0)
        phi = [0] * self.initial
        for time in range(1, self.nodes - self.initial + 1):
            before = [*map(len, self.neighbours), 0]
            activated = {
                i: self.activity(before[i]) for i in range(len(phi)) if phi[i] > self.theta
            }
            newcomer = self.arrive(time)
            reset, undrawn, links = {newcomer, *activated}, set(range(newcomer)), 0
            while links < self.m and undrawn:
                actor = self.choose(activated or dict.fromkeys(undrawn, 1), "source")
                activated.pop(actor, None), undrawn.remove(actor), reset.add(actor)
                if weights := self.second_neighbours(actor):
                    self.link(time, actor, self.choose(weights, "target"))
                    links += 1
            gain = [len(near) - k for near, k in zip(self.neighbours, before, strict=True)]
            phi = [
                0 if i in reset else phi[i] + self.phi0 + self.mu * sum(gain[j] for j in near)
                for i, near in enumerate(self.neighbours)
            ]
            self.potentials.append(phi)
        return self


class Simulation(Rules):
    def choose(self, weights, _):
        cumulative = np.cumsum(list(weights.values()))
        return list(weights)[np.searchsorted(cumulative, self.rng.random() * cumulative[-1])]


class Replay(Rules):
    """Chooses as a fast run did, and notes each choice's rank among those on offer."""

    def choose(self, weights, end):
        chosen = self.given[end][len(self.events)]
        assert chosen in weights
        below = sum(w for node, w in weights.items() if (w, node) < (weights[chosen], chosen))
        rank = (below + self.rng.random() * weights[chosen]) / sum(weights.values())
        self.ranks.setdefault(end, []).append(rank)
        return chosen


@pytest.mark.parametrize("core", [30, 4096])
@pytest.mark.parametrize(
    ("m", "phi0", "mu", "theta"),
    [(3, 0.1, 1, 12), (2, 0.1, 0.3, 0.9), (1, 0.7, 0, 70), (4, 0, 2, 40), (2, 1 / 7, 1, 9)],
)
def test_every_step_follows_the_rules(monkeypatch, core, m, phi0, mu, theta):
    monkeypatch.setattr(diffusion_run, "CORE", core)
    options = {"nodes": 300, "m": m, "phi0": phi0, "mu": mu, "theta": theta, "initial": 40}
    log, replay = generate(steepness=0.3, **options), Replay(steepness=0.3, **options)
    by_age = np.array([1, 0, *range(2, 300)])
    replay.given = {"source": by_age[log.source].tolist(), "target": by_age[log.target].tolist()}
    replay.rng, replay.ranks = np.random.default_rng(0), {}
    replay.run()
    assert replay.events == list(zip(log.time, *replay.given.values(), strict=True))
    expected = [[*map(float, phi), *[np.nan] * (300 - len(phi))] for phi in replay.potentials]
    traced = trace(by_age.tolist(), steepness=0.3, **options)
    np.testing.assert_allclose(traced, expected, rtol=1e-12)
    for ranks in replay.ranks.values():
        assert stats.kstest(ranks, "uniform").pvalue > 1e-4


@pytest.mark.parametrize(("m", "initial"), [(2, 1), (9, 3)])
def test_dense_beginnings_match_the_rules_in_distribution(m, initial):
    """Here actors are skipped, steps end short, and most walks are rejected."""
    options = {"nodes": 22, "m": m, "phi0": 1, "mu": 1, "theta": 9, "initial": initial}

    def describe(source, target):
        degree = np.bincount([*source, *target])
        return degree.max(), degree[-1], degree[-3], (degree**2).sum(), len(source) + degree[2]

    fast, slow = [], []
    for seed in range(150):
        log, rules = generate(seed=seed, **options), Simulation(**options)
        rules.rng = np.random.default_rng(seed)
        fast.append(describe(log.source, log.target))
        slow.append(describe(*np.transpose(rules.run().events)[1:]))
    assert stats.ttest_ind(fast, slow).pvalue.min() > 1e-4


def test_a_walk_that_nearly_always_fails_keeps_its_odds():
    """Node 0 of a clique lacks only three outsiders, which hang on members of unequal degree."""
    run, rules = diffusion_run.Run(None, 43, 40, 1, 1, 1, 1, 1, 1), Rules(43, 40, 1, 1, 1, 1)
    rules.neighbours = [set() for _ in range(43)]
    events, rng = np.empty((3, 1000), np.int32), np.random.default_rng(0)
    clique = [(i, j) for i in range(39) for j in range(i)]
    for i, j in [*clique, (39, 0), (39, 1), (39, 2), (40, 39), (41, 3), (42, 3), (42, 4)]:
        diffusion_steps._link(run.tally, run.graph, events, i, j)
        rules.link(0, i, j)
    run.graph.actors[0], ends = 0, Counter()
    for _ in range(5000):
        diffusion_steps._plan_walks(rng, run.graph, 0, 1)
        ends[diffusion_steps._second_neighbour(rng, run.graph, 0, 43)] += 1
    odds = rules.second_neighbours(0)
    expected = [5000 * weight / odds.total() for weight in odds.values()]
    assert stats.chisquare([ends[end] for end in odds], expected).pvalue > 1e-3


def test_decimals_are_exact():
    """Unaided, φ = 0.01 × updates first exceeds 100 after 10,001 of them."""
    phi = trace([3], nodes=40_000, m=1, mu=0)[3].to_numpy()
    assert phi.max() == 100.01


# φ0, m, Θ, then the assortativity, clustering and degree exponent of plain implementations.
TABLE = [
    (0.01, 1, 100, 0.285, 0.300, 3.6),
    (0.01, 2, 100, 0.205, 0.342, 2.8),
    (0.01, 5, 100, 0.019, 0.201, 1.8),
    (0.01, 10, 100, -0.112, 0.241, 1.7),
    (0.01, 20, 100, -0.219, 0.308, 1.6),
    (1, 2, 100, 0.217, 0.408, 3.3),
    (1, 10, 100, 0.014, 0.357, 2.4),
    (1, 30, 100, -0.202, 0.486, 1.8),
    (0.01, 10, 500, 0.026, 0.350, 2.4),
]


@pytest.mark.long
@pytest.mark.parametrize(("phi0", "m", "theta", "r", "clustering", "exponent"), TABLE)
def test_known_means(phi0, m, theta, r, clustering, exponent):
    """One run lies within three standard deviations between runs."""
    result = eventlab.measure(
        generate(phi0=phi0, m=m, theta=theta),
        only="mixing,clustering,tails",
        settings={"tails.replicas": 0},
    )
    spread = 0.015 if m <= 2 else 0.005
    assert result["mixing"].estimates["assortativity"].value == pytest.approx(r, abs=3 * spread)
    assert result["clustering"].estimates["average"].value == pytest.approx(clustering, abs=0.015)
    assert result["tails"].estimates["degree_exponent"].value == pytest.approx(exponent, abs=0.75)


def test_a_run_does_not_depend_on_its_length():
    long, short = generate(phi0=1, nodes=9000), generate(phi0=1, events=36_001)
    assert long.head(36_001).fingerprint() == short.fingerprint()


def test_impossible_requests_name_their_cause():
    with pytest.raises(eventlab.EventlabError, match="at least initial, 10; got 5"):
        generate(nodes=5)
    with pytest.raises(eventlab.EventlabError, match="from 0 to 99; got 100"):
        trace([100], nodes=100)
