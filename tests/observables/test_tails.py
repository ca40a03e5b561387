import re
from functools import partial

import numpy as np
import pytest
from helpers import log_of, random_log, shared
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

import eventlab
from eventlab.estimators.alternatives import ALTERNATIVES, likelihood_ratio
from eventlab.estimators.power_law import (
    Histogram,
    fit_power_law,
    fits_worse,
    histogram,
    resample_values,
    resampled_fits,
)
from eventlab.estimators.tail_errors import p_spread


def literal_fit(sample):
    fits = []
    for xmin in np.unique(sample)[:-2]:
        tail = sample[sample >= xmin]
        if len(tail) < 10:
            continue
        exponent = optimize.minimize_scalar(
            lambda a, x=tail: a * np.log(x).mean() + np.log(special.zeta(a, x.min())),
            bounds=(1.001, 80),
            options={"xatol": 1e-9},
        ).x
        seen = np.unique(tail)
        expected = special.zeta(exponent, seen) / special.zeta(exponent, xmin)
        distance = np.abs(expected - [(tail >= each).mean() for each in seen]).max()
        fits.append((distance, exponent, xmin, len(tail)))
    return min(fits)


def p_value(values, replicas=100):
    sample = histogram(values)
    law = fit_power_law(sample)
    return np.mean(fits_worse(sample, law, replicas, np.random.default_rng))


@given(st.integers(0, 10**6), st.floats(1.2, 2.8), st.floats(0.05, 1))
def test_the_scan_matches_its_definition(seed, exponent, body):
    rng = np.random.default_rng(seed)
    values = np.append(rng.zipf(exponent, 80), rng.geometric(body, 40))
    law = fit_power_law(histogram(values))
    expected = literal_fit(values.astype(float))
    assert (law.distance, law.exponent, law.xmin, law.size) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("exponent", [1.3, 2.0, 2.5, 3.5, 5.0])
def test_a_planted_tail_is_found_above_another_body(exponent):
    rng = np.random.default_rng(0)
    tail = rng.zipf(exponent, 400_000)
    tail = tail[tail >= 3]
    law = fit_power_law(histogram(np.append(tail, rng.integers(0, 3, 3 * len(tail)))))
    assert law.xmin >= 3
    error = 1 / (np.log(tail[tail >= law.xmin]).std() * law.size**0.5)
    assert law.exponent == pytest.approx(exponent, abs=3 * error)
    assert error < 0.1


def test_a_narrow_tail_of_huge_values_does_not_underflow():
    values = 10**9 + np.random.default_rng(0).geometric(1e-3, 5000)
    law = fit_power_law(histogram(values))
    assert law.exponent == pytest.approx(1e6, rel=0.1)


@pytest.mark.parametrize("exponent", [1.8, 3.5])
def test_p_values_of_true_power_laws_are_uniform(exponent):
    rng = np.random.default_rng(1)
    p = [p_value(rng.zipf(exponent, 1500)) for _ in range(60)]
    assert stats.kstest(p, "uniform").pvalue > 0.01
    assert np.std(p) < 1.5 * np.mean([p_spread(max(each, 0.01)) for each in p])


def tails_of(weights):
    """`tails` of a log whose edges, all apart, have these weights."""
    log = log_of(np.arange(2 * len(weights)).reshape(-1, 2).repeat(weights, axis=0))
    return eventlab.measure(log, "tails", settings={"tails.replicas": 100})["tails"]


def verdict_on(weights):
    return next(each for each in tails_of(weights).findings if each.startswith("Weights"))


def test_geometric_samples_are_never_called_plausible():
    # The bootstrap alone passes most of them, here as in igraph.
    rng = np.random.default_rng(0)
    verdicts = [verdict_on(rng.geometric(each, 5000)) for each in np.linspace(0.1, 0.5, 20)]
    assert all(re.search("rejected|in doubt|no better than exp", each) for each in verdicts)
    assert any("rejected" in each for each in verdicts)


def test_weights_that_are_all_even_fit_as_their_halves_do():
    weights = np.random.default_rng(0).zipf(3, 1000)
    one, two = (tails_of(times * weights) for times in (1, 2))
    for name in ("weight_exponent", "weight_p", "weight_truncated_ratio"):
        assert two.estimates[name].value == one.estimates[name].value
    assert two.estimates["weight_xmin"].value == 2 * one.estimates["weight_xmin"].value
    assert two.columns["weight_survival"]["x"][:2].tolist() == [2, 4]


def test_true_power_laws_mostly_are():
    rng = np.random.default_rng(0)
    assert sum("plausible" in verdict_on(rng.zipf(3.5, 5000)) for _ in range(20)) >= 15


@pytest.mark.parametrize("alternative", ["lognormal", "truncated"])
@pytest.mark.parametrize("spread", [0.8, 1.5])
def test_ratios_match_a_plain_sum(alternative, spread):
    values = np.ceil(np.random.default_rng(0).lognormal(2, spread, 3000))
    sample = histogram(values)
    law = fit_power_law(sample)
    tail, support = values[values >= law.xmin], np.arange(law.xmin, 100_000)

    def log_density(parameters):
        def shape(x):
            bend = np.log(x / law.xmin) ** 2 if alternative == "lognormal" else x / law.xmin
            return -parameters[0] * np.log(x / law.xmin) - np.exp(parameters[1]) * bend

        return shape(tail) - special.logsumexp(shape(support))

    best = optimize.minimize(lambda each: -log_density(each).sum(), [2, -2]).x
    each = -law.exponent * np.log(tail) - np.log(special.zeta(law.exponent, law.xmin))
    each -= log_density(best)
    ratio = likelihood_ratio(sample, law, alternative)
    assert ratio[:2] == pytest.approx((each.sum(), each.std() * len(each) ** 0.5), rel=0.01)


@pytest.mark.filterwarnings("ignore:Fitted parameters")
def test_ratios_agree_with_the_powerlaw_package():
    import powerlaw

    rng = np.random.default_rng(0)
    values = rng.zipf(1.6, 5000)
    values = values[rng.random(len(values)) < np.exp(-values / 300)]
    values = values[values >= 10]
    sample = histogram(values)
    law = fit_power_law(sample)
    fit = powerlaw.Fit(values, discrete=True, xmin=law.xmin, estimate_discrete=False, verbose=0)
    for ours in ALTERNATIVES:
        theirs = ours.replace("truncated", "truncated_power_law")
        expected, p = fit.distribution_compare("power_law", theirs)
        ratio = likelihood_ratio(sample, law, ours)
        assert ratio.value == pytest.approx(expected, rel=0.02)
        assert ratio.p == pytest.approx(p, rel=0.2, abs=1e-12)


@pytest.mark.parametrize(
    ("name", "exponent", "xmin", "words"),
    [
        ("twitter.csv", 3.501, 18, ("plausible", "sparse")),
        ("sx-mathoverflow.txt.gz", 1.836, 4, ("rejected", "dense")),
    ],
)
def test_real_logs_agree_with_igraph(name, exponent, xmin, words):
    # Before 1.0, igraph passes over the best xmin of MathOverflow's activity, which is 1.
    igraph = pytest.importorskip("igraph", minversion="1.0")
    network = eventlab.Network(eventlab.read(shared(f"data/{name}")))
    tails = eventlab.measure(network.log, "tails", settings={"tails.replicas": 50})["tails"]
    assert tails.estimates["degree_exponent"].value == pytest.approx(exponent, abs=1e-3)
    assert tails.estimates["degree_xmin"].value == xmin
    assert all(word in tails.findings[0] for word in words)
    for quantity, values in (("activity", network.activity), ("weight", network.graph.weight)):
        fit = igraph.power_law_fit(values[values > 0].tolist(), method="discrete", p_precision=0.49)
        assert tails.estimates[f"{quantity}_exponent"].value == pytest.approx(fit.alpha, abs=1e-4)


def test_without_replicas_the_fit_and_its_error_are_the_same_and_p_is_missing():
    log = random_log(0, 2000, 300)
    full, quick = (
        eventlab.measure(log, "tails", settings={"tails.replicas": each})["tails"].estimates
        for each in (50, 0)
    )
    assert quick["degree_exponent"] == full["degree_exponent"]
    assert "tails.replicas" in quick["degree_p"].reason


def test_the_error_allows_for_a_value_that_the_log_happens_to_lack():
    def fit(counts):
        sample = Histogram(np.arange(1.0, len(counts) + 1), np.array(counts))
        fits = resampled_fits(partial(resample_values, sample), 50, np.random.default_rng)
        return fit_power_law(sample).exponent, np.std([each.law.exponent for each in fits])

    (without, error), (with_one, _) = fit([5000, 250, 12]), fit([5000, 250, 12, 1])
    assert 2 < with_one - without < 3 * error


def test_equal_degrees_have_a_reason_and_still_a_curve():
    ring = log_of([(node, (node + 1) % 50) for node in range(50)], directed=False)
    tails = eventlab.measure(ring, "tails")["tails"]
    assert "distinct" in tails.estimates["degree_exponent"].reason
    assert "directed" in tails.estimates["in_degree_exponent"].reason
    assert tails.columns["degree_density"]["density"].tolist() == [1]


def test_rivals_are_fitted_where_nearly_all_values_are_equal():
    sample = Histogram(np.array([2.0, 3.0, 4.0]), np.array([25_000_000, 54_000, 1]))
    law = fit_power_law(sample)
    assert all(likelihood_ratio(sample, law, each).value < 0 for each in ALTERNATIVES)
