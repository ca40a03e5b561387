import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import random_log
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import ks_2samp

import eventlab
from eventlab import SIGNATURE, Estimate, EventlabError, Measurement, Result, measuring
from eventlab.comparing import Target
from eventlab.comparing.pairs import ks_distance

QUICK = "signature,summary,taylor"


@pytest.fixture(scope="module")
def one():
    return random_log(1, 4000, 500)


@pytest.fixture(scope="module")
def other():
    return random_log(2, 3000, 900, skew=0.6)


def made_up(name, values, error=0.01, events=1000, directed=True):
    """A result with these values for the signature."""
    estimates = {
        term: Estimate(value, error) for term, value in zip(SIGNATURE, values, strict=True)
    }
    observables = Target(name, estimates).as_result().observables
    return Result(observables, {"source": name, "events": events, "directed": directed})


def words(result):
    return " ".join(str(result).split())


def test_a_log_against_itself_costs_nothing(one):
    comparison = eventlab.compare(one, one, only=QUICK)
    assert comparison.cost == 0
    assert list(comparison.terms) == list(SIGNATURE)
    assert comparison.comparisons[0].ks == {"degree": 0, "activity": 0, "weight": 0}
    assert list(comparison.results) == ["log", "log (2)"]


def test_the_cost_is_the_papers(one, other):
    ours, theirs = (eventlab.measure(each, only="signature").estimates for each in (one, other))
    expected = {
        term: abs(ours[term].value - theirs[term].value) / max(ours[term].error, 0.005)
        for term in SIGNATURE
    }
    comparison = eventlab.compare(one, other, only="signature")
    assert comparison.terms == pytest.approx(expected)
    assert comparison.cost == pytest.approx(sum(expected.values()))


def test_only_a_measured_error_is_floored():
    other = made_up("other", [0.51] * 8)
    assert eventlab.compare(made_up("ours", [0.5] * 8, 0.001), other).cost == pytest.approx(16)
    target = Target("paper", {"clustering.average": Estimate(0.5, 0.001)})
    assert eventlab.compare(target, other).terms == pytest.approx({"clustering.average": 10})


def test_a_term_agrees_differs_or_is_in_doubt():
    ours = made_up("ours", [0.5] * 8)
    comparison = eventlab.compare(ours, made_up("theirs", [0.52] * 6 + [0.6, 0.9], error=0.05))
    (pair,) = comparison.comparisons
    assert (pair.agrees, pair.differs) == (list(SIGNATURE[:6]), ["closure.new_closed"])
    assert "theirs differs from ours on 1 of 8 terms (NC): S = 62.0" in words(comparison)
    assert "The errors leave NO in doubt" in words(comparison)


def test_costs_over_different_terms_are_not_ranked():
    ours, near, far = (
        made_up(*each) for each in zip("abc", np.outer([1, 2, 3], [0.1] * 8), strict=True)
    )
    assert "Closest first: b (80.0), c (160.0)" in words(eventlab.compare(ours, far, near))
    comparison = eventlab.compare(ours, far, made_up("gap", [None] + [0.1] * 7))
    assert list(comparison.comparisons[1].left_out) == ["strengthening.paper_exponent"]
    assert "Left out of the cost: strengthening.paper_exponent (gap:" in words(comparison)
    assert "cannot be ranked" in words(comparison)
    assert "Closest" not in words(comparison)
    with pytest.raises(EventlabError, match="costs"):
        _ = comparison.cost


def test_no_shared_term_gives_no_cost(one, other):
    comparison = eventlab.compare(one, other, only="summary")
    assert comparison.cost is None
    assert json.loads(comparison.to_json())["comparisons"][0]["cost"] is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_saved_result_compares_as_its_log_does(one, other, tmp_path, encoding):
    saved = tmp_path / "result"
    saved.write_text(eventlab.measure(one, only=QUICK).to_json(), encoding)
    assert (
        eventlab.compare(saved, other).to_json()
        == eventlab.compare(one, other, only=QUICK).to_json()
    )
    assert str(eventlab.compare(other, saved)) == str(eventlab.compare(other, one, only=QUICK))


def test_saved_results_are_not_measured_again(one, other, monkeypatch):
    results = [eventlab.measure(each, only=QUICK) for each in (one, other)]
    monkeypatch.delattr(measuring, "run_plan")
    assert eventlab.compare(*results).cost > 0
    assert list(eventlab.compare(*results, only="clustering").terms) == ["clustering.average"]


def test_a_log_is_measured_with_a_saved_results_settings(one):
    saved = eventlab.measure(one, only="signature", settings={"closure.start": 0.2}, seed=7)
    for sides in ((saved, one), (one, saved)):
        comparison = eventlab.compare(*sides)
        assert (comparison.cost, comparison.seed) == (0, 7)
    with pytest.raises(EventlabError, match="fixes the settings of closure"):
        eventlab.compare(saved, one, settings={"closure.start": 0.5})


def test_results_with_other_settings_share_no_term_of_that_observable(one):
    saved = eventlab.measure(one, only="signature", settings={"closure.start": 0.2})
    (pair,) = eventlab.compare(saved, eventlab.measure(one, only="signature")).comparisons
    assert list(pair.left_out) == list(SIGNATURE[4:])
    assert "different settings of closure" in pair.notes[0]


def test_an_undirected_reference_makes_all_undirected(one):
    undirected = replace(one, directed=False)
    assert eventlab.compare(undirected, one, only="signature").cost == 0
    assert "is undirected" in words(eventlab.compare(one, undirected, only="signature"))
    with pytest.raises(EventlabError, match="--undirected"):
        eventlab.compare(undirected, eventlab.measure(one, only="signature"))


def test_sizes(one):
    start = one.head(1500)
    assert "differ by a factor of 2.7" in words(eventlab.compare(one, start, only="signature"))
    matched = eventlab.compare(one, start, only="signature", match_size=True)
    assert (matched.cost, matched.comparisons[0].notes) == (0, [])
    saved = eventlab.measure(start, only="signature")
    assert eventlab.compare(saved, one, match_size=True).cost == 0
    with pytest.raises(EventlabError, match="--head 1000"):
        eventlab.compare(saved, one.head(1000), match_size=True)


samples = st.lists(st.integers(0, 12), min_size=1, max_size=30)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # Of scipy's p-value, for tiny samples.
@given(samples, samples)
def test_ks_distance_is_scipys(one, other):
    tables = [
        dict(zip(("value", "count"), np.unique(each, return_counts=True), strict=True))
        for each in (one, other)
    ]
    assert ks_distance(*tables) == pytest.approx(ks_2samp(one, other, method="asymp").statistic)


def test_an_unregistered_observable_can_be_compared(one, other):
    @eventlab.observable(estimates={"last": "the last source"})
    def ending(network):
        return Measurement({"last": Estimate(network.log.source[-1])})

    assert "ending.last" in str(eventlab.compare(one, other, only=[ending]))


def test_the_command(cli, one, other, tmp_path):
    real, synthetic = tmp_path / "real.csv", tmp_path / "synthetic.csv"
    one.to_pandas().set_axis(["when", "a", "b"], axis=1).to_csv(real, index=False)
    eventlab.write(other, synthetic)
    layout = ["--source", "a", "--target", "b", "--time", "when", "--only", "signature"]
    status, out, _ = cli("compare", real, synthetic, *layout, "--json", "-")
    (pair,) = json.loads(out)["comparisons"]
    assert (status, pair["other"]) == (0, "synthetic.csv")
    assert pair["cost"] == pytest.approx(eventlab.compare(one, other, only="signature").cost)
    assert str(tmp_path) not in out


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": 1, "version": "0.1.0", "comparisons": []}', "is not a result saved by"),
        ('{"format": 1, "version": "0.1.0", "seed": 0, "input": {"sou', "is not a result saved by"),
        ('{"format": 99, "version": "9.0"}', "later eventlab"),
    ],
)
def test_a_file_that_is_no_result_is_named(cli, tmp_path, content, message):
    (path := tmp_path / "odd.json").write_text(content)
    status, out, err = cli("compare", path, "published:twitter")
    assert (status, out) == (1, "")
    assert message in err


def test_a_log_in_json_is_a_log(tmp_path):
    rows = [{"time": time, "source": time % 3, "target": 3} for time in range(9)]
    (path := tmp_path / "log.json").write_text("\n".join(map(json.dumps, rows)))
    assert eventlab.compare(path, path, only="summary").results["log.json"].input["events"] == 9
