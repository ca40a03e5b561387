"""The two baselines against their rules, and as planted truths for the estimators."""

from collections import defaultdict

import numpy as np
import pytest
from scipy import stats

import eventlab
from eventlab_generators.kernels.baselines import LEAST_ACTIVITY, activities


def weighted(rng, weights):
    cumulative = np.cumsum(weights)
    return int(np.searchsorted(cumulative, rng.random() * cumulative[-1], "right"))


@eventlab.generator(size="nodes")
def slow_attachment(rng, *, nodes=10, m=1, alpha=1.0, closure=0.0):
    neighbours = [{1}, {0}]
    yield 1, 1, 0
    for newcomer in range(2, nodes):
        chosen, anchor = [], None
        for _ in range(min(m, newcomer)):
            free = sorted(neighbours[anchor] - set(chosen)) if chosen else []
            if free and closure and rng.random() < closure:
                chosen.append(free[rng.integers(len(free))])
            else:
                weights = [
                    len(near) ** alpha * (i not in chosen) for i, near in enumerate(neighbours)
                ]
                chosen.append(anchor := weighted(rng, weights))
        neighbours.append(set(chosen))
        for target in chosen:
            neighbours[target].add(newcomer)
            yield newcomer, newcomer, target


@eventlab.generator
def slow_activity_driven(rng, *, nodes=10, exponent=2.1, beta=0.5, c=1.0):
    activity, partners = activities(rng, nodes, exponent), defaultdict(set)
    while True:
        caller = weighted(rng, activity)
        strangers = set(range(nodes)) - partners[caller] - {caller}
        exploring = strangers and rng.random() < (1 + len(partners[caller]) / c) ** -beta
        choices = sorted(strangers if exploring else partners[caller])
        called = choices[rng.integers(len(choices))]
        partners[caller].add(called), partners[called].add(caller)
        yield caller, called


@pytest.mark.parametrize("alpha", [-2, 0, 1, 2])
@pytest.mark.parametrize("m", [1, 4])
def test_attachment_matches_its_rules_event_for_event(alpha, m):
    options = {"nodes": 600, "m": m, "alpha": alpha, "seed": m}
    fast, slow = (eventlab.generate(model, **options) for model in ("attachment", slow_attachment))
    assert fast.to_polars().equals(slow.to_polars())


def describe(log):
    linked = np.zeros((log.nodes, log.nodes))
    linked[log.source, log.target] = linked[log.target, log.source] = 1
    degree, triangles = linked.sum(0), np.trace(linked @ linked @ linked)
    return (degree**2).sum(), degree[2], triangles, np.bincount(log.target).max(), log.target[-1]


@pytest.mark.parametrize(
    ("name", "slow", "options"),
    [
        ("attachment", slow_attachment, {"nodes": 30, "m": 3, "alpha": 0.5, "closure": 0.6}),
        ("attachment", slow_attachment, {"nodes": 20, "m": 6, "alpha": 1.5, "closure": 0.9}),
        ("activity-driven", slow_activity_driven, {"nodes": 30, "events": 100, "beta": 1, "c": 2}),
        ("activity-driven", slow_activity_driven, {"nodes": 12, "events": 60, "beta": 0}),
    ],
)
def test_baselines_match_their_rules_in_distribution(name, slow, options):
    samples = [
        [describe(eventlab.generate(model, seed=seed, **options)) for seed in range(250)]
        for model in (name, slow)
    ]
    assert stats.ttest_ind(*samples).pvalue.min() > 1e-4


@pytest.mark.parametrize("exponent", [0, 1, 2.1, 6])
def test_activities_follow_their_power_law(exponent):
    law = stats.loguniform(LEAST_ACTIVITY, 1).cdf
    if exponent != 1:
        least = LEAST_ACTIVITY ** (1 - exponent)

        def law(a):
            return (a ** (1 - exponent) - least) / (1 - least)

    assert stats.kstest(activities(np.random.default_rng(0), 20_000, exponent), law).pvalue > 1e-3


@pytest.mark.parametrize("alpha", [0, 0.5, 1, 1.2])
def test_measure_recovers_a_planted_alpha(alpha):
    log = eventlab.generate("attachment", nodes=50_000, alpha=alpha)
    found = eventlab.measure(log, only="attachment")["attachment"].estimates["all_degree"]
    assert found.value == pytest.approx(alpha, abs=0.02)


@pytest.mark.parametrize(("beta", "known"), [(0.2, 0.19), (0.5, 0.48), (1, 0.93), (2, 1.68)])
def test_measure_recovers_a_planted_beta_with_no_more_than_its_known_bias(beta, known):
    log = eventlab.generate("activity-driven", events=10**6, beta=beta)
    found = eventlab.measure(log, only="strengthening")["strengthening"].estimates["exponent"]
    assert abs(found.value - beta) <= beta - known + 3 * found.error
