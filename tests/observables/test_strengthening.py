import itertools
from collections import Counter, defaultdict
from unittest import mock

import numpy as np
import pytest
import twins
from helpers import logs
from hypothesis import assume, given, settings
from scipy import stats

import eventlab
from eventlab.estimators.memory import likelihood
from eventlab.estimators.strengthening import Trials, fit_strengthening
from eventlab.observables import strengthening
from eventlab.observables.strengthening import count_trials


@given(logs())
def test_counts_match_their_twin(log):
    trials, _ = count_trials(eventlab.Network(log), 1.5, 1.25, min_degrees=2)
    rows = list(zip(*trials[1:], strict=True))
    found = [rows[start:stop] for start, stop in itertools.pairwise(trials.starts)]
    assert found == twins.strengthening_classes(twins.replay(log), log.directed, min_degrees=2)


@settings(max_examples=12)
@given(logs(300, 800))
def test_the_estimate_tops_the_profile_likelihood(log):
    classes = twins.strengthening_classes(twins.replay(log), log.directed)
    assume(len(classes) >= 3 and sum(old for rows in classes for _, _, old in rows) >= 30)
    peak, _ = fit_strengthening(count_trials(eventlab.Network(log), 1.5, 1.25, 5)[0])
    top = twins.strengthening_profile(classes, peak.value)
    for beta in (
        *np.geomspace(0.01, 10, 7),
        max(peak.value * 0.99, 0.01),
        min(peak.value * 1.01, 10),
    ):
        assert twins.strengthening_profile(classes, beta) <= top + 1e-5
    for end, bound in ((peak.low, 0.01), (peak.high, 10)):
        drop = top - twins.strengthening_profile(classes, end)
        assert drop <= 0.5 if end == bound else drop == pytest.approx(0.5, abs=0.01)
    assert (peak.limit is not None) == (peak.low == 0.01 or peak.high == 10)


@pytest.mark.parametrize("beta", [0.1, 0.5, 2])
def test_the_likelihood_recovers_a_planted_law(beta):
    rng, scales = np.random.default_rng(0), np.array([0.5, 2, 10])
    degree = np.tile(np.arange(1.0, 51), 3)
    new = rng.binomial(100_000, (1 + degree / np.repeat(scales, 50)) ** -beta).astype(float)
    peak, found = fit_strengthening(Trials(np.arange(4) * 50, degree, new, 100_000 - new))
    assert abs(peak.value - beta) < 3 * peak.estimate.error < 0.02 * beta
    assert found == pytest.approx(scales, rel=0.05)


def test_no_strengthening_gives_only_a_limit():
    degree = np.tile(np.arange(1.0, 21), 3)
    trials = Trials(np.arange(4) * 20, degree, np.full(60, 90.0), np.full(60, 10.0))
    peak, _ = fit_strengthening(trials)
    assert peak.limit == "at most"
    assert "only a limit" in peak.notes("β")[0]


def slow_likelihood(log, beta, mean, slope, spread):
    """Every event as a trial, and each node's z integrated on a fine grid."""
    trials, activity = defaultdict(list), Counter()
    for event in twins.replay(log):
        for node in (event.source,) if log.directed else (event.source, event.target):
            activity[node] += 1
            if event.degree[node]:
                trials[node].append((event.degree[node], event.new))
    z, total = np.linspace(-8, 8, 801)[:, None], 0
    for node, rows in trials.items():
        k, new = np.array(rows).T
        p = (1 + k / np.exp(mean + slope * np.log(activity[node]) + spread * z)) ** -beta
        chance = np.where(new, p, 1 - p).prod(axis=1)
        total += np.log(np.trapezoid(chance * stats.norm.pdf(z[:, 0]), z[:, 0]))
    return total


@settings(max_examples=10)
@given(logs(100, 300))
def test_the_integrated_likelihood_matches_its_twin(log):
    with mock.patch.object(strengthening, "_POOLING", 1.001):
        histories = strengthening.count_histories(eventlab.Network(log), 1000)
    surface, at = likelihood(histories), np.array([np.log(0.7), 0.2, 0.3, 0.8])
    assert surface(*at).value == pytest.approx(slow_likelihood(log, 0.7, *at[1:]), abs=0.01)

    def derivative(of):
        return np.array([of(at + step) - of(at - step) for step in 1e-3 * np.eye(4)]) / 2e-3

    def gradient(at):
        return histories.nodes @ surface(*at).scores

    assert gradient(at) == pytest.approx(derivative(lambda at: surface(*at).value), abs=0.05)
    assert surface(*at).hessian == pytest.approx(derivative(gradient), rel=0.01, abs=0.1)


def test_a_planted_beta_comes_back_where_the_papers_falls_short():
    log = eventlab.generate("activity-driven", beta=2, nodes=50_000, events=500_000)
    found = eventlab.measure(log, "strengthening")["strengthening"]
    exponent, paper = found.estimates.values()
    assert abs(exponent.value - 2) < 3 * exponent.error < 0.15
    assert paper.value < 1.7
    assert found.claims["memory"].holds


def test_a_sample_of_nodes_gives_the_same_beta_with_a_larger_error():
    log = eventlab.generate("activity-driven", beta=1, nodes=5000, events=50_000)
    whole, sampled = (
        eventlab.measure(log, "strengthening", settings={"strengthening.max_nodes": most})
        for most in (5000, 1000)
    )
    one, other = (each.estimate("strengthening.exponent") for each in (whole, sampled))
    assert other.error > one.error
    assert other.value == pytest.approx(one.value, abs=3 * other.error)
    assert "sample" in sampled["strengthening"].notes[0]
