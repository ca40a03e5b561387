"""Claims: the test against a null, the null itself, and what must not sway a verdict."""

import json
from collections import Counter
from dataclasses import replace
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import planted_graphs
import planted_logs
import pytest
from helpers import log_of, logs, random_log
from hypothesis import given, settings
from planted_logs import BURSTY, CLOSURE, KINDS, MEMORY
from scipy import stats

import eventlab
from eventlab import SIGNATURE, Estimate, Figure, Measurement, Network, Series, observable
from eventlab.measuring.ties import ties_matter
from eventlab.observables import _chance, _dealing, _parts, _replicas, against_null
from eventlab.runtime import progress


@observable(estimates={"edges": "pairs that met"}, claims={"few": "few pairs meet"})
def sparing(network):
    claim = against_null(network, "targets", lambda each: each.graph.edges, "below")
    return Measurement({"edges": Estimate(network.graph.edges)}, claims={"few": claim})


def test_a_plugin_claims_and_its_verdict_is_saved_and_shown(tmp_path):
    result = eventlab.measure(planted_graphs.repeats(np.random.default_rng(0), 2000), [sparing])
    saved = result.to_dict()["observables"]["sparing"]["claims"]["few"]
    assert (saved["holds"], saved["against"], saved["replicas"]) == (True, "targets", 4)
    assert saved["p"] < 0.001
    assert "holds; p < 0.001 against 4 replicas" in " ".join(str(result).split())
    result.save(tmp_path / "result.json")
    assert eventlab.load(tmp_path / "result.json").claims == result.claims


@pytest.mark.parametrize("side", ["above", "either"])
@pytest.mark.parametrize("events", [100, 10**6])
@pytest.mark.parametrize("draw", ["normal", "exponential"])
def test_stopping_early_keeps_the_level(monkeypatch, side, events, draw):
    monkeypatch.setattr(_replicas, "replica", lambda *_: None)
    rng, network = np.random.default_rng(0), Network(range(events))
    statistic = getattr(rng, draw)
    held = [against_null(network, "times", lambda _: statistic(), side).holds for _ in range(600)]
    # Only a long log is judged by t alone, and its statistics are close to normal.
    assert 0.02 < np.mean(held) < (0.15 if (events, draw) == (10**6, "exponential") else 0.075)


def test_a_statistic_that_the_log_lacks_decides_nothing():
    claim = against_null(Network(random_log(0, 100, 20)), "times", lambda _: np.nan)
    assert (claim.holds, claim.p) == (None, None)
    assert claim.reason


def test_keeping_replicas_changes_no_verdict(monkeypatch):
    log, only = random_log(0, 1000, 100), [sparing, "strengthening", "bursts"]
    kept = eventlab.measure(log, only, threads=3)
    monkeypatch.setattr(_replicas, "_MOST_BYTES", 0)
    assert eventlab.measure(log, only, threads=1).to_json() == kept.to_json()


def test_the_signature_tests_nothing_and_agrees_with_a_whole_measurement(monkeypatch):
    log = random_log(0, 3000, 300)
    log = replace(log, time=log.time // 200)
    whole = eventlab.measure(log, [term.partition(".")[0] for term in SIGNATURE])
    monkeypatch.setattr(_replicas, "replica", None)
    quick = eventlab.measure(log, "signature")
    assert not quick.claims
    assert "strengthening.exponent" in whole.estimates.keys() - quick.estimates.keys()
    assert [quick.estimate(each) for each in SIGNATURE] == [
        whole.estimate(each) for each in SIGNATURE
    ]
    assert "return" not in " ".join(quick["strengthening"].findings)


def members(log):
    """The ids in each group."""
    table = log.to_pandas().assign(group=range(len(log)) if log.group is None else log.group)
    return [{*rows.source, *rows.target} for _, rows in table.groupby("group")]


@settings(max_examples=15)
@given(logs(20, 200))
def test_dealing_keeps_each_nodes_groups_and_each_groups_size(log):
    dealt = _dealing.deal_partners(Network(log), np.random.default_rng(0))
    assert [len(each) for each in members(dealt)] == [len(each) for each in members(log)]
    first_stretch = [Counter(x for each in members(one)[:16] for x in each) for one in (log, dealt)]
    assert first_stretch[0] == first_stretch[1]
    if log.directed and log.group is None:
        assert dealt.to_polars()["source"].equals(log.to_polars()["source"])


def test_dealing_favours_no_seating():
    network, rng = Network(log_of([(0, 1), (1, 2), (2, 3), (3, 0)])), np.random.default_rng(0)
    dealt = [_dealing.deal_partners(network, rng) for _ in range(450)]
    seen = Counter(tuple(each.labels.to_numpy()[each.target]) for each in dealt)
    assert len(seen) == 9  # The derangements of four.
    assert stats.chisquare(list(seen.values())).pvalue > 0.001


def test_dealing_cuts_no_group_between_spans(monkeypatch):
    log = random_log(0, 500, 60, groups=True)
    monkeypatch.setattr(_dealing, "spans", lambda count, name, _: progress.spans(count, name, 7))
    dealt = _dealing.deal_partners(Network(log), np.random.default_rng(0))
    assert [len(each) for each in members(dealt)] == [len(each) for each in members(log)]


@pytest.mark.parametrize("directed", [True, False])
def test_the_order_of_authors_changes_nothing(directed):
    log = random_log(0, 4000, 600, groups=True, directed=directed, skew=0.5)
    order = np.lexsort((np.random.default_rng(0).random(len(log)), log.group))
    other = log.with_events(log.source[order], log.target[order], time=log.time, group=log.group)
    only, fewer = "taylor,node_heaps,strengthening,bursts", {"taylor.nodes": 200}
    one, two = (eventlab.measure(each, only, settings=fewer) for each in (log, other))
    for name in (
        "taylor.exponent",
        "node_heaps.median",
        "strengthening.exponent",
        "bursts.entropy",
    ):
        assert one.estimate(name).value == pytest.approx(two.estimate(name).value, abs=1e-6)


def sorted_within_years(log, years=3):
    """The log as a yearly table would list it, with each node's new partners first."""
    year, edges = np.arange(len(log)) * years // len(log), Network(log).edges
    order = np.lexsort((edges.first[edges.of_event] != np.arange(len(log)), year))
    return log.with_events(log.source[order], log.target[order], time=year)


def test_the_order_of_ties_is_in_the_error_and_makes_no_claim():
    true = planted_graphs.crowded(np.random.default_rng(0), 4000)
    listed = sorted_within_years(true)
    untimed = eventlab.measure(listed.with_events(listed.source, listed.target), "bursts")
    assert untimed.claims["bursts.bursty"].holds

    result = eventlab.measure(listed, "bursts")
    assert result.claims["bursts.bursty"].holds is None
    assert "come in bursts" not in str(result)
    entropy, right = (
        each.estimate("bursts.entropy") for each in (result, eventlab.measure(true, "bursts"))
    )
    assert (
        5 * untimed.estimate("bursts.entropy").error
        < abs(entropy.value - right.value)
        < 2 * entropy.error
    )
    assert "order of the rows" in result.input["warnings"][0]


def test_the_luck_of_a_sample_is_not_put_down_to_ties():
    log = planted_graphs.unequal(np.random.default_rng(0), 6000)
    plain, tied = (
        eventlab.measure(
            log.with_events(log.source, log.target, time=np.arange(len(log)) // run),
            "attachment",
            settings={"attachment.effort": 0.01},
        )
        for run in (1, 12)
    )
    assert "sample" in " ".join(tied["attachment"].notes)
    errors = [each.estimate("attachment.all_degree").error for each in (plain, tied)]
    assert errors[0] < errors[1] < 1.05 * errors[0]


@pytest.mark.parametrize(("run", "matter"), [(1, False), (3, False), (12, True), (5000, True)])
def test_only_long_runs_of_ties_matter(monkeypatch, run, matter):
    log = planted_graphs.uniform(np.random.default_rng(0), 20_000)
    monkeypatch.setattr("eventlab.measuring.ties.spans", lambda *a: progress.spans(*a, 7))
    runs = np.arange(len(log)) // run
    assert ties_matter(log.with_events(log.source, log.target, time=runs)) == matter
    assert not ties_matter(log.with_events(log.source, log.target, time=runs, group=runs))


def test_a_warning_is_saved_and_names_no_node():
    result = eventlab.measure({"source": range(50), "target": ["voicemail"] * 50}, "summary")
    assert "swamp" in result.to_dict()["input"]["warnings"][-1]
    assert "Warning: One node" in str(result)
    assert "voicemail" in result.remarks[-1]
    assert "voicemail" not in result.to_json() + str(result)


@pytest.mark.parametrize(
    "days",
    [
        np.array(["2021-03-01", "2021-03-02"], "M8[ns]"),
        [date(2021, 3, 1), date(2021, 3, 2)],
        [datetime(2021, 3, 1, tzinfo=UTC), datetime(2021, 3, 2, tzinfo=UTC)],
        pd.date_range("2021-03-01 01:00", periods=2, tz="Europe/Paris"),
    ],
)
def test_a_curve_of_dates_saves_loads_and_draws(days, tmp_path):
    @observable(estimates={})
    def daily(network):
        figure = Figure("daily", "Daily", "daily", "day", (Series("n"),), "day", "events")
        return Measurement({}, {"daily": {"day": days, "n": [1, network.events]}}, figures=[figure])

    result = eventlab.measure(random_log(0, 50, 9), [daily], null="times", replicas=2)
    result.save(tmp_path / "result.json")
    assert "2021-03-01" in json.dumps(result.to_dict()["observables"])
    loaded = eventlab.load(tmp_path / "result.json")["daily"]
    assert (loaded.columns["daily"]["day"] == np.array(["2021-03-01", "2021-03-02"], "M8")).all()
    assert loaded.null.columns["daily"]["n_low"].tolist() == [1, 50]
    assert loaded.plot().has_data()


@pytest.mark.parametrize("name", planted_logs.CASES)
def test_a_planted_mechanism_is_found_and_few_others_are(name):
    """A quick part of verification/claims.py, on the claims about how links form and repeat."""
    case, only = planted_logs.CASES[name], "strengthening,bursts,attachment,common_neighbours"
    unplanted = {MEMORY, BURSTY, KINDS, CLOSURE} - {*case.planted, *case.follow}
    # Chance makes a claim one time in twenty, so a false one gets three tries to go away.
    for seed in range(3):
        claims = eventlab.measure(planted_logs.draw(name, 3000, seed), only).claims
        assert all(claims[key].holds for key in case.planted if key in claims)
        if not (unplanted := {key for key in unplanted if claims[key].holds}):
            break
    assert not unplanted


@pytest.mark.parametrize("name", ["uniform pairs", "random papers"])
def test_a_long_log_is_judged_by_one_replica_and_a_sample_of_nodes(monkeypatch, name):
    monkeypatch.setattr(_chance, "_LONG_LOG", 0)
    monkeypatch.setattr(_chance, "_VERY_LONG_LOG", 0)
    monkeypatch.setattr(_parts, "MOST_TIMED", 0)
    monkeypatch.setattr(_parts, "_SAMPLED", 2000)
    log = planted_logs.draw(name, 3000, 0)
    result = eventlab.measure(log, "strengthening,bursts,attachment,common_neighbours")
    assert not any(each.holds for each in result.claims.values())
    assert "sample" in result["bursts"].notes[0]
    again = np.tile(np.arange(len(log)), 2)
    group = None if log.group is None else np.cumsum(np.diff(log.group[again], prepend=-1) != 0)
    twice = log.with_events(log.source[again], log.target[again], group=group)
    memory = eventlab.measure(twice, "strengthening").claims[MEMORY]
    assert memory.holds
    assert memory.replicas == 1 or group is not None


def test_a_very_long_log_is_tested_on_its_beginning_and_says_so(monkeypatch):
    monkeypatch.setattr(_chance, "_LONG_LOG", 0)
    monkeypatch.setattr(_parts, "MOST_SHUFFLED", 2000)
    log = planted_graphs.repeats(np.random.default_rng(0), 4000)
    long, short = (eventlab.measure(x, [sparing, "strengthening"]) for x in (log, log.head(2000)))
    reason = "tested on the first 2,000 events"
    assert long.claims == {key: replace(x, reason=reason) for key, x in short.claims.items()}
    assert "repeat an edge in the first 2,000 events" in long["strengthening"].findings[1]


def test_a_window_longer_than_the_first_events_still_finds_clustered_motifs(monkeypatch):
    monkeypatch.setattr(_parts, "MOST_TIMED", 500)
    # Ten crowds take turns, so each window of 600 events holds few of them.
    rng, crowd = np.random.default_rng(0), np.arange(4000) // 400
    source = rng.integers(20, size=4000)
    pairs = (
        np.column_stack([source, (source + rng.integers(1, 20, 4000)) % 20]) + 20 * crowd[:, None]
    )
    result = eventlab.measure(log_of(pairs), "motifs", settings={"motifs.window": 600})
    assert result.claims["motifs.clustered"].holds
    assert "a sample of" in result["motifs"].notes[-1]


def test_uniform_pairs_get_no_headline_that_asserts():
    log = planted_logs.draw("uniform pairs in a small crowd", 3000, 0)
    result = eventlab.measure(log, "strengthening,bursts,attachment,common_neighbours")
    assert result.estimate("strengthening.paper_exponent").value > 2
    text = " ".join(each for name in result for each in result[name].findings)
    for assertion in ("return to old", "come in bursts", "favour hubs", "a link likelier"):
        assert assertion not in text


def test_without_memory_for_another_order_of_ties_no_claim_stands(monkeypatch):
    log = sorted_within_years(eventlab.generate("urn", events=3000))
    assert eventlab.measure(log, "strengthening").claims["strengthening.memory"].holds
    monkeypatch.setattr("eventlab.nulls.models.BYTES_PER_EVENT", 10**15)
    result = eventlab.measure(log, "strengthening")
    assert result.claims["strengthening.memory"].holds is None
    assert "of memory" in result.claims["strengthening.memory"].reason
