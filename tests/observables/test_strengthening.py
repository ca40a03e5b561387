import itertools

import numpy as np
import pytest
import twins
from helpers import logs
from hypothesis import assume, given, settings

import eventlab
from eventlab.estimators.strengthening import Trials, fit_strengthening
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
