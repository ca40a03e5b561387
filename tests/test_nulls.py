"""Each null conserves what it says, and its band holds its own draws."""

import json
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import log_of, logs, random_log
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import eventlab
from eventlab.events import Clock
from eventlab.nulls import NULLS, permutation
from eventlab.observables import find
from eventlab.runtime import progress

seeds = st.integers(0, 1000)


def rows(log):
    return log.to_polars().select("time", "source", "target").rows()


def groups(log):
    """Each group's time and its events in order."""
    table = log.to_polars()
    parts = table.partition_by("group") if log.group is not None else table.iter_slices(1)
    return [(part["time"][0], tuple(part.select("source", "target").rows())) for part in parts]


def ends(pairs, directed):
    return Counter((node, side * directed) for pair in pairs for side, node in enumerate(pair))


@given(st.integers(0, 300) | st.just(200_000), seeds)
def test_permutation_draws_as_numpy_does(length, seed):
    ours, theirs = np.random.default_rng(seed), np.random.default_rng(seed)
    values = np.arange(length)
    permutation.permute(values, ours)
    assert np.array_equal(values, theirs.permutation(length))
    assert ours.random() == theirs.random()


def test_a_long_log_is_taken_in_steps_as_a_short_one_is_at_once(monkeypatch):
    log = random_log(0, 300, 40, groups=True)
    expected = {name: rows(eventlab.shuffle(log, name)) for name in NULLS}
    monkeypatch.setattr("eventlab.events.log.SPAN", 7)
    monkeypatch.setattr(progress.spans, "__defaults__", (8,))
    assert {name: rows(eventlab.shuffle(log, name)) for name in NULLS} == expected


@given(logs(), seeds)
def test_ties_moves_whole_groups_within_their_time(log, seed):
    shuffled = eventlab.shuffle(log, "ties", seed=seed)
    assert Counter(groups(shuffled)) == Counter(groups(log))
    assert np.array_equal(shuffled.time, log.time)


@given(logs(), seeds)
def test_times_keeps_the_groups_and_their_times(log, seed):
    before, after = groups(log), groups(eventlab.shuffle(log, "times", seed=seed))
    assert [time for time, _ in after] == [time for time, _ in before]
    assert Counter(events for _, events in after) == Counter(events for _, events in before)


@given(logs(), seeds)
def test_targets_keeps_times_and_each_nodes_events(log, seed):
    shuffled = eventlab.shuffle(log, "targets", seed=seed)
    before, after = rows(log), rows(shuffled)
    assert np.array_equal(shuffled.time, log.time)
    assert all(source != target for _, source, target in after)
    assert ends([row[1:] for row in after], log.directed) == ends(
        [row[1:] for row in before], log.directed
    )
    if log.directed:
        assert [row[:2] for row in after] == [row[:2] for row in before]


def test_ties_is_uniform_over_the_orders_within_each_time():
    network = eventlab.Network(
        log_of([(0, n) for n in range(1, 7)], time=np.array([1, 1, 1, 2, 3, 3]))
    )
    seen = Counter(tuple(rows(NULLS["ties"].replica(network, each))) for each in range(600))
    assert len(seen) == 12
    assert stats.chisquare(list(seen.values())).pvalue > 1e-3


def test_targets_copes_with_a_node_in_every_event():
    pairs = [(0, leaf) if leaf % 2 else (leaf, 0) for leaf in range(1, 20_000)]
    shuffled = eventlab.shuffle(log_of(pairs), "targets")
    assert np.all((shuffled.source == 0) != (shuffled.target == 0))


def test_targets_is_uniform_over_the_logs_without_self_loops():
    log = log_of([(0, 1), (1, 2), (2, 3), (3, 0)])
    network = eventlab.Network(log)
    seen = Counter(tuple(rows(NULLS["targets"].replica(network, each))) for each in range(900))
    assert len(seen) == 9
    assert stats.chisquare(list(seen.values())).pvalue > 1e-3


@given(logs(), seeds)
def test_rewire_keeps_degrees_and_each_edges_timeline(log, seed):
    def timelines(events):
        by_edge = {}
        for position, (time, *pair) in enumerate(events):
            history = by_edge.setdefault(frozenset(pair), [])
            history.append((position, time, pair[0]))
        degrees = Counter(node for edge in by_edge for node in edge)
        lines = [[(*each[:2], each[2] == line[0][2]) for each in line] for line in by_edge.values()]
        return degrees, lines

    assert timelines(rows(eventlab.shuffle(log, "rewire", seed=seed))) == timelines(rows(log))


def edge_times(log):
    by_edge = {}
    for time, *pair in rows(log):
        by_edge.setdefault(frozenset(pair), []).append(time)
    return by_edge


@given(logs(), seeds, st.sampled_from([1, 20, 0.25]))
def test_gaps_keeps_each_edges_first_time_and_gaps(log, seed, step):
    def kept(log):
        return {edge: (t[0], sorted(np.diff(t))) for edge, t in edge_times(log).items()}

    log = replace(log, time=log.time * step)
    shuffled = eventlab.shuffle(log, "gaps", seed=seed)
    assert kept(shuffled) == kept(log)
    assert Counter(row[1:] for row in rows(shuffled)) == Counter(row[1:] for row in rows(log))


def test_gaps_is_uniform_over_the_orders_of_the_gaps():
    network = eventlab.Network(log_of([(0, 1)] * 4 + [(1, 2)] * 3, time=[0, 1, 3, 7, 9, 10, 15]))
    seen = Counter(tuple(NULLS["gaps"].replica(network, each).time) for each in range(360))
    assert len(seen) == 12
    assert stats.chisquare(list(seen.values())).pvalue > 1e-3


@given(logs(), seeds, st.sampled_from([1, 20, 0.25]))
def test_poisson_keeps_each_edges_span_and_the_grid(log, seed, step):
    def kept(log):
        return {edge: (t[0], t[-1], len(t)) for edge, t in edge_times(log).items()}

    log = replace(log, time=log.time * step)
    shuffled = eventlab.shuffle(log, "poisson", seed=seed)
    assert kept(shuffled) == kept(log)
    assert step < 1 or not (shuffled.time % step).any()


@pytest.mark.parametrize("kind", [int, float])
def test_poisson_spreads_a_burst_evenly(kind):
    time = np.append(np.arange(2000) * 1.5, 10**6).astype(kind)
    shuffled = eventlab.shuffle(log_of([(0, 1)] * len(time), time=time), "poisson")
    assert stats.kstest(shuffled.time / 10**6, "uniform").pvalue > 1e-3


def with_classes(log, classes=3):
    """A node table that lacks some nodes, and has no class for others."""
    teams = [None if int(id) % 7 == 6 else f"team {int(id) % classes}" for id in log.ids]
    return replace(log, node_table=pl.DataFrame({"id": log.ids, "team": teams})[1:])


@given(logs(), seeds)
def test_targets_within_keeps_each_events_classes(log, seed):
    log = with_classes(log)
    team = dict(log.attributes.rows())
    shuffled = eventlab.shuffle(log, "targets", within="team", seed=seed)
    before, after = ([row[1:] for row in rows(each)] for each in (log, shuffled))
    assert ends(after, log.directed) == ends(before, log.directed)
    for pairs in zip(before, after, strict=True):
        one, other = (ends([map(team.get, pair)], log.directed) for pair in pairs)
        assert one == other
    assert log.nodes < 20 or before != after


def test_within_names_what_is_wrong():
    log = random_log(0, 50, 10)
    with pytest.raises(eventlab.EventlabError, match="--nodes"):
        eventlab.shuffle(log, "targets", within="team")
    with pytest.raises(eventlab.EventlabError, match="Did you mean 'team'"):
        eventlab.shuffle(with_classes(log), "targets", within="teams")
    with pytest.raises(eventlab.EventlabError, match="--null targets"):
        eventlab.shuffle(with_classes(log), "times", within="team")


@pytest.mark.parametrize("name", NULLS)
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("dated", [True, False])
def test_every_null_keeps_two_modes_the_clock_and_the_node_table(name, directed, dated):
    pairs = np.random.default_rng(0).integers(20, size=(300, 2)) + np.array([0, 20])
    time = (np.arange(300) // 2).astype("M8[us]")
    clock = {"time": time, "clock": Clock("dates", "us", "Asia/Tokyo")} if dated else {}
    log = with_classes(log_of(pairs, directed=directed, bipartite=True, **clock))
    shuffled = eventlab.shuffle(log, name)
    assert shuffled.bipartite
    assert all(int(source) < 20 <= int(target) for _, source, target in rows(shuffled))
    assert shuffled.clock == log.clock
    assert shuffled.node_table.equals(log.node_table)


@pytest.mark.parametrize("name", NULLS)
@settings(max_examples=4)
@given(log=logs(200), seed=seeds)
def test_what_a_null_claims_to_fix_does_not_move(name, log, seed):
    options = {
        "only": "summary,growth,clustering,overlap,mixing,tails,paths",
        "settings": {"tails.replicas": 0},
    }
    before = eventlab.measure(log, **options).estimates
    after = eventlab.measure(eventlab.shuffle(log, name, seed=seed), **options).estimates
    for key in before:
        observable, estimate = key.split(".")
        if find(observable).aspect_of(estimate) in NULLS[name].keeps:
            assert after[key].value == pytest.approx(before[key].value), key


@pytest.mark.long
@pytest.mark.parametrize("name", NULLS)
def test_a_draw_from_a_null_leaves_its_band_one_time_in_twenty(name):
    log = random_log(0, 200, 60)
    log = replace(log, time=log.time // 10)
    term = "growth.node_exponent"
    drawn = [eventlab.shuffle(log, name, seed=seed) for seed in range(60)]
    places = [
        eventlab.measure(each, "growth", null=name, seed=100 + seed, threads=1)["growth"]
        for seed, each in enumerate(drawn)
    ]
    key = term.partition(".")[2]
    bands = [(each.estimates[key].value, each.null.estimates[key]) for each in places]
    outside = [not band.low <= value <= band.high for value, band in bands]
    assert outside == [band.p <= 0.05 for _, band in bands]
    assert stats.binomtest(sum(outside), len(outside), 0.05).pvalue > 1e-3
    assert np.mean([band.p for _, band in bands]) == pytest.approx(0.525, abs=0.13)


def test_bands_reach_the_json_and_conserved_estimates_get_no_p(cli, tmp_path):
    eventlab.write(random_log(0, 2000, 400), tmp_path / "log.csv")
    arguments = "measure", tmp_path / "log.csv", "--only", "closure,clustering", "--json", "-"
    status, out, _ = cli(*arguments, "--null", "TIMES")
    assert status == 0
    assert out == cli(*arguments, "--null", "times", "--threads", 1)[1]
    clustering, closure = (json.loads(out)["observables"][key] for key in ("clustering", "closure"))
    assert clustering["null"]["estimates"]["average"]["conserved"]
    assert clustering["null"]["estimates"]["average"]["p"] is None
    assert 0 < closure["null"]["estimates"]["new_open"]["p"] <= 1
    band = closure["null"]["curves"]["pooled"]
    assert len(band["new_open_low"]) == len(closure["curves"]["pooled"]["time"])
    assert np.all(np.array(band["new_open_low"]) <= band["new_open_high"])


def test_shuffle_command(cli, tmp_path):
    log, path, output = random_log(0, 300, 50), tmp_path / "log.csv", tmp_path / "null.parquet"
    eventlab.write(log, path)
    assert cli("shuffle", path, "--null", "rewire", "-o", output, "--seed", 3)[0] == 0
    assert rows(eventlab.read(output)) == rows(eventlab.shuffle(log, "rewire", seed=3))
    status, _, err = cli("shuffle", path, "--null", "time", "-o", output)
    assert status
    assert "'times'" in err
    assert cli("shuffle", path, "--null", "times", "-o", path)[0]
    assert rows(eventlab.read(path)) == rows(log)
