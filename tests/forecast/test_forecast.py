import json
from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import random_log

import eventlab
from eventlab import EventlabError, EventLog
from eventlab.forecasting import lessons, narrative, trees, viewpoint
from eventlab.forecasting.evaluation import Evaluation, Ranking

EVERYONE = [*map(str, range(60)), "stranger"]


@pytest.fixture(scope="module")
def log():
    return random_log(1, 900, 60)


@pytest.fixture(scope="module")
def forecaster(log):
    return eventlab.forecast(log.head(700))


def planted(seed, events, nodes, repeat):
    """A source goes back to its last target with chance `repeat`, and else to a node by 1/rank."""
    rng, last, pairs = np.random.default_rng(seed), {}, []
    fame = 1 / np.arange(1, nodes + 1)
    for source, target, chance in zip(
        rng.integers(nodes, size=events),
        rng.choice(nodes, events, p=fame / fame.sum()),
        rng.random(events),
        strict=True,
    ):
        if (target := last.get(source, target) if chance < repeat else target) != source:
            pairs.append((source, target))
            last[source] = target
    return EventLog.from_codes(*np.array(pairs).T), last


@pytest.mark.parametrize("has_times", [True, False])
def test_later_and_simultaneous_events_change_no_score(log, has_times):
    log = log if has_times else replace(log, time=None)

    def scores(*events):
        forecaster = eventlab.forecast(log.head(700))
        forecaster.observe("3", "4", time=1000)
        for source, target, time in events:
            forecaster.observe(source, target, time)
            forecaster.top(1, sources=["3"])  # This moves the past to its very end.
        return forecaster.scores("3", EVERYONE, time=1001).tolist()

    alone = scores()
    assert scores(("3", "7", 1001), ("stranger", "3", 1001), ("3", "9", 1002)) == alone
    assert scores(("3", "7", 1000.5)) != alone


def test_observing_gives_the_features_of_reading(log):
    short, whole = (eventlab.forecast(each) for each in (log.head(702), log))
    rest = log.to_pandas()[702:]
    short.observe(rest["source"], rest["target"], rest["time"])
    whole._model = short._model
    assert short.scores("3", EVERYONE, 999) == pytest.approx(whole.scores("3", EVERYONE, 999))
    pd.testing.assert_frame_equal(short.top(3, time=999), whole.top(3, time=999))


def test_an_id_is_the_same_node_under_any_spelling(log):
    def mailed(pattern):
        return log.to_polars().with_columns(
            pl.format(pattern, end).alias(end) for end in ("source", "target")
        )

    usual, typed = mailed("p{}@x.org"), mailed("Pat <P{}@X.org>")
    one, other = (eventlab.forecast(eventlab.read(typed[:702])) for _ in range(2))
    for forecaster, rows in ((one, usual[702:]), (other, typed[702:])):
        forecaster.observe(rows["source"], rows["target"], rows["time"])
    scores = one.scores(usual["source"][0], usual["target"])
    assert len(set(scores)) > 10
    assert (other.scores(typed["source"][0], typed["target"]) == scores).all()
    pd.testing.assert_frame_equal(one.top(3, usual["source"]), other.top(3, typed["source"]))


def test_an_evaluation_learns_nothing_from_the_end_of_its_log(log):
    rng = np.random.default_rng(0)
    ends = np.column_stack([log.source, log.target])
    ends[630:] = [rng.choice(70, 2, replace=False) for _ in range(270)]
    other = EventLog.from_codes(*ends.T, time=log.time)
    one, two = (eventlab.forecast(each, evaluate=True) for each in (log, other))
    assert one.learned == two.learned
    assert one.evaluation.all.mrr != two.evaluation.all.mrr


def test_an_evaluation_is_what_scores_and_observe_give(log):
    evaluated = eventlab.forecast(log, evaluate=True)
    forecaster, ranks = eventlab.forecast(log.head(630)), []
    for row, (time, source, target) in enumerate(log.to_polars()[630:].iter_rows(), 630):
        if row >= 765:
            others = [each for each in log.ids if each not in (source, target)]
            own, *rivals = forecaster.scores(source, [target, *others], time)
            ranks.append(1 + np.sum(rivals > own) + np.sum(rivals == own) / 2)
        forecaster.observe(source, target, time)
    assert evaluated.evaluation.all.mrr["forecast"].value == pytest.approx(
        np.mean(1 / np.array(ranks))
    )


@pytest.mark.parametrize("most", [1500, 45_000])
def test_planted_probabilities_come_back_however_choices_are_sampled(monkeypatch, most):
    monkeypatch.setattr(lessons, "MOST_CHOICES", most)
    monkeypatch.setattr(lessons, "_FIRST_CONTACTS", 0.6)
    log, last = planted(0, 6000, 200, repeat=0.7)
    forecaster = eventlab.forecast(log)
    sources = [source for source, target in last.items() if target > 20]
    best = forecaster.top(1, sources=sources)
    assert np.mean(best["target"] == [str(last[each]) for each in sources]) > 0.95
    assert best["probability"].mean() == pytest.approx(0.7, abs=0.05)


def test_a_short_list_finds_the_same_targets_as_scoring_everyone(monkeypatch):
    log, _ = planted(0, 12_000, 3000, repeat=0.5)
    monkeypatch.setattr(lessons, "MOST_CHOICES", 3000)
    forecaster, sources = eventlab.forecast(log), log.ids[:40]
    listed = forecaster.top(5, sources)
    assert len(forecaster._view.short_list()[0]) < log.nodes / 2
    monkeypatch.setattr(viewpoint, "FEW_NODES", 10**6)
    exact = forecaster.top(5, sources)
    assert np.mean(listed["target"] == exact["target"]) > 0.95
    assert listed["probability"].to_numpy() == pytest.approx(exact["probability"], rel=0.1)


def test_top_agrees_with_scores_and_new_leaves_out_partners(forecaster, log):
    top = forecaster.top(100, sources=["3"])
    assert top["rank"].tolist() == list(range(1, forecaster.log.nodes))
    assert 0.5 < top["probability"].sum() < 1
    ratios = np.log(top["probability"]) - forecaster.scores(3, top["target"])
    assert np.ptp(ratios) < 1e-9
    graph = forecaster.log.to_igraph()
    partners = set(graph.vs[graph.neighbors("3")]["name"])
    assert set(forecaster.top(100, ["3"], new=True)["target"]) == set(top["target"]) - partners


def test_attributes_are_used_where_they_matter():
    rng = np.random.default_rng(0)
    source = rng.integers(2000, size=2500)
    target = (source + 20 * rng.integers(1, 100, size=2500)) % 2000
    table = pl.DataFrame({"id": np.arange(2000).astype(str), "floor": np.arange(2000) % 20})
    log = EventLog.from_codes(source, target, node_table=table)
    top = eventlab.forecast(log).top(5, log.ids[:50], new=True)
    assert np.mean(top["source"].astype(int) % 20 == top["target"].astype(int) % 20) > 0.95


def test_two_modes_keep_their_ids_apart(log):
    table = log.to_polars()
    forecaster = eventlab.forecast(
        table.with_columns(pl.col("target").cast(int) % 9), bipartite=True
    )
    assert set(forecaster.top(20)["target"]) == set("012345678")
    forecaster.observe("3", "3", time=2000)
    assert forecaster.scores("3", list("012345678")).min() > -50


def test_groups_without_times_and_undirected_logs_work():
    for log in (random_log(0, 600, 50, groups=True), random_log(0, 600, 50, directed=False)):
        forecaster = eventlab.forecast(replace(log, time=None), evaluate=True)
        forecaster.observe("0", ["1", "new"])
        assert forecaster.evaluation.all.mrr["forecast"].value > 0.15
        assert len(forecaster.top(2, ["new"])) == 2


def test_every_spelling_of_a_date_is_the_same_moment(log):
    dated = replace(log, time=(log.time * 3600 + 10**9).astype("M8[s]"), clock=eventlab.Clock())
    forecaster, moment = eventlab.forecast(dated), "2002-01-01T10:00:00"
    forecaster.observe("3", "4", moment)
    same = [np.datetime64(moment), pd.Timestamp(moment), "2002-01-01T12:00+02:00"]
    scores = {tuple(forecaster.scores("3", EVERYONE, each)) for each in [moment, *same]}
    assert len(scores) == 1
    assert tuple(forecaster.scores("3", EVERYONE, "2002-01-01T10:00:01")) not in scores


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda f: f.observe("1", "2", time=5), "out of order"),
        (lambda f: f.observe(["1", "2"], ["2", "3"], time=[999, 998]), "out of order"),
        (lambda f: f.observe("1", "2"), "needs time="),
        (lambda f: f.observe(["1", "2"], ["3"], time=999), "as many"),
        (lambda f: f.observe(["1", None], "3", time=999), "empty"),
        (lambda f: f.observe("1", "2", time="noon"), "is a number"),
        (lambda f: f.observe("1", "2", time=np.nan), "is a number"),
        (lambda f: f.scores("1", ["2"], time=5), "no forecast"),
        (lambda f: f.top(3, sources=["1", "zed"]), "no node 'zed'"),
        (lambda f: f.top(0), "--top must be"),
        (lambda f: eventlab.forecast(f.log.head(50)), "too short"),
        (lambda f: eventlab.forecast(replace(f.log, time=0 * f.log.time)), "too short"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(call, said, forecaster):
    before = forecaster.scores("1", EVERYONE).tolist()
    with pytest.raises(EventlabError, match=said):
        call(forecaster)
    assert forecaster.scores("1", EVERYONE).tolist() == before


def test_threads_change_no_byte(monkeypatch):
    monkeypatch.setattr(trees, "_ROWS_FOR_A_THREAD", 1)
    monkeypatch.setattr(trees, "MOST_TREES", 5)
    one, two = (eventlab.forecast(planted(0, 1200, 700, 0.5)[0], threads=n) for n in (1, 2))
    assert one.to_json() == two.to_json()
    assert one.top(2).equals(two.top(2))


def test_a_lead_is_claimed_only_where_there_is_one():
    rng, claims = np.random.default_rng(0), 0
    for _ in range(200):
        said = narrative.verdict(Ranking.of(500, rng.integers(1, 50, (500, 4))), "All")
        claims += "ahead of recency" in said or "behind recency" in said
    assert claims <= 0.08 * 200
    ranks = rng.integers(1, 50, (500, 4))
    for handicap, said in (([0, 9, 9, 9], "ahead of recency"), ([9, 0, 0, 0], "behind recency")):
        assert said in narrative.verdict(Ranking.of(500, np.add(ranks, handicap)), "All")
    assert "not scored" in narrative.verdict(Ranking.of(0, ranks[:0]), "First")


@pytest.mark.parametrize(
    ("observed", "said"), [(410, "No bin"), (200, "said 0.400, the frequency was 0.200")]
)
def test_miscalibration_is_named(observed, said):
    bins = {
        "options": [1e5, 1e3],
        "expected": [600, 400],
        "observed": [600, observed],
        "error": [20, 20],
    }
    assert said in narrative.calibration(Evaluation(None, None, bins))


def test_ids_go_only_where_o_says(cli, log, tmp_path):
    path, ids = tmp_path / "log.csv", pl.col("source", "target")
    log.to_polars().with_columns(("=secret" + ids).name.keep()).write_csv(path)
    asked = ["--evaluate", "--top", "2", "--for", "=secret3", "=secret4"]
    status, out, err = cli(
        "forecast", path, *asked, "-o", tmp_path / "f.csv", "--out", tmp_path / "out"
    )
    assert status == 0, err
    assert (
        pl.read_csv(tmp_path / "f.csv")["source"].to_list() == ["'=secret3"] * 2 + ["'=secret4"] * 2
    )
    assert "mean reciprocal rank" in " ".join(out.split())
    assert "secret" not in out + err
    assert not [each for each in (tmp_path / "out").iterdir() if b"secret" in each.read_bytes()]
    assert (tmp_path / "out/calibration.png").exists()
    assert f"{eventlab.load(tmp_path / 'out/forecast.json')}\n" == out
    assert (
        json.loads((tmp_path / "out/forecast.json").read_text())["evaluation"]["all"]["scored"]
        == 135
    )
    assert cli("forecast", path, *asked[1:], "-o", "-")[1] == (tmp_path / "f.csv").read_text()
    status, _, err = cli("forecast", path, "--for", "zed")
    assert (status, "no node 'zed'" in err) == (1, True)
