"""A twin keeps what it says it keeps, and its model holds nobody."""

import json
from dataclasses import replace
from functools import cache
from itertools import permutations
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from helpers import ROOT, log_of, random_log, shared

import eventlab
from eventlab import Clock, EventlabError, EventLog, Network
from eventlab.twins.closeness import Closeness, Match
from eventlab.twins.model import MOST_BYTES
from eventlab.twins.pace import draw_timing, fit_pace, times_of

STORED = ROOT / "tests/stored/twin-model-1.json"
MONDAY = np.datetime64("2021-03-01", "us")


def office_hours(events, weeks=10):
    """Times from 9 to 17 on weekdays."""
    rng = np.random.default_rng(0)
    days = 7 * rng.integers(weeks, size=events) + rng.integers(5, size=events)
    seconds = np.sort(86400 * days + rng.integers(9 * 3600, 17 * 3600, events))
    return MONDAY + seconds * np.timedelta64(1, "s")


@cache
def office():
    log = random_log(3, 3000, 400)
    labels = pl.Series([f"person{number}@example.org" for number in range(log.nodes)])
    return EventLog(log.source, log.target, log.nodes, office_hours(3000), labels)


@cache
def office_twin():
    return eventlab.twin(office())


def sizes(log):
    return np.unique(log.group, return_counts=True)[1]


def test_it_is_close_to_a_planted_log():
    made = office_twin()
    found = made.closeness
    assert (len(made.log), made.log.clock, made.log.directed) == (3000, office().clock, True)
    assert made.cost == pytest.approx(
        eventlab.compare(office(), made.log, only="signature").cost, 1e-3
    )
    assert made.cost < 10
    for name, most in {"degrees": 0.04, "node_gaps": 0.085, "edge_gaps": 0.12}.items():
        assert found.distances[name] < most
    motifs, mixing = found.estimates["motifs.total"], found.estimates["mixing.assortativity"]
    assert motifs.real == eventlab.measure(office(), "motifs").estimates["motifs.total"].value
    assert 0.5 < motifs.twin / motifs.real < 2
    assert abs(mixing.twin - mixing.real) < 0.05


def test_it_is_close_to_real_calls():
    found = eventlab.twin(shared("data/calls.csv"), time_unit="s").closeness
    assert found.cost < 10
    assert max(found.distances.values()) < 0.04


def test_the_model_has_no_id_and_no_value_of_one_node_or_event():
    log, model = office(), office_twin().model
    text = model.to_bytes().decode()
    assert len(text) < MOST_BYTES
    assert list(json.loads(text))[:2] == ["format", "version"]
    assert not any(each in text for each in ("person", "example", *map(str, log.time.view("i8"))))
    assert not set(log.ids) & set(office_twin().log.ids)
    [population] = model.populations
    assert min(np.sum(population.cohorts, axis=0)) >= 5
    assert min(np.sum(population.cohorts, axis=1)) >= 10
    degrees = np.sort(Network(log).graph.degree)
    assert population.least[-1] <= degrees[-5]
    assert population.mean[-1] < degrees[-1]
    # Whoever the nodes are, the model is the same.
    renamed = replace(log, labels=log.labels.reverse())
    assert eventlab.twin(renamed, threads=1).model.to_bytes() == model.to_bytes()


def test_the_command_draws_the_same_bytes_from_the_model_alone(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    eventlab.write(office(), "real.parquet")
    status, out, _ = cli("twin", "real.parquet", "--save", "m.json", "-o", "a.csv", "--threads", 2)
    assert status == 0
    assert all(each in out for each in ("By construction", "Steered", "Earned", "differential"))
    Path("real.parquet").unlink()
    assert cli("twin", "m.json", "-o", "b.csv", "--threads", 1, "--json", "r.json")[0] == 0
    assert Path("a.csv").read_bytes() == Path("b.csv").read_bytes()
    assert eventlab.load("r.json").cost == office_twin().cost
    _, out, err = cli("twin", "m.json", "-o", "-", "--seed", 1)
    assert (len(out.splitlines()), "Earned" in err) == (3001, True)
    assert out != Path("a.csv").read_text()
    assert cli("twin", "m.json", "--save", "other.json")[0] == 0
    kept = {each: each.read_bytes() for each in Path().iterdir()}
    for options in (
        ["--save", "r.json"],
        ["--save", "a.csv"],
        ["--save", "m.json"],
        ["-o", "c.csv", "--json", "other.json"],
        ["-o", "c.csv", "--save", "c.csv"],
        ["-o", "-", "--json", "-"],
        ["-o", "c.csv", "--undirected"],
        ["-o", "c.csv", "--events", "1e12"],
        [],
    ):
        status, _, err = cli("twin", "m.json", *options)
        assert (status != 0, len(err.splitlines()) <= 2) == (True, True), options
    assert kept == {each: each.read_bytes() for each in Path().iterdir()}


@pytest.mark.parametrize(("events", "nodes"), [(1999, 400), (3000, 49)])
def test_a_small_log_is_refused(events, nodes):
    with pytest.raises(EventlabError, match="would describe individuals"):
        eventlab.twin(random_log(0, events, nodes))


def test_papers_stay_cliques():
    real = random_log(0, 2500, 300, groups=True)
    log = eventlab.twin(real).log
    for group in np.unique(log.group)[:-1]:
        pairs = list(
            zip(log.source[log.group == group], log.target[log.group == group], strict=True)
        )
        assert sorted(pairs) == sorted(permutations({each for each, _ in pairs}, 2))
        assert len(set(log.time[log.group == group])) == 1
    assert sizes(log).mean() == pytest.approx(sizes(real).mean(), rel=0.03)


@pytest.mark.parametrize("grouped", [True, False])
def test_a_message_to_many_is_one_act(grouped):
    rng = np.random.default_rng(0)
    acts = [rng.choice(80, rng.choice([2, 2, 3, 9]), replace=False) for _ in range(800)]
    number = np.arange(800).repeat([len(each) - 1 for each in acts])
    pairs = [(each[0], other) for each in acts for other in each[1:]]
    time = rng.integers(100, 9000, 800).cumsum()[number]
    log = eventlab.twin(log_of(pairs, time=time, group=number if grouped else None)).log
    assert (log.group is not None) == grouped
    messages = log.to_polars().group_by("group" if grouped else ["time", "source"])
    found = messages.agg(pl.len(), senders=pl.n_unique("source"), to=pl.n_unique("target"))
    assert (found["senders"].max(), found["to"].to_list()) == (1, found["len"].to_list())
    assert (found["len"] == 8).sum() == pytest.approx((np.bincount(number) == 8).sum(), rel=0.05)


def test_two_modes_stay_apart_and_order_stays_the_only_time():
    rng = np.random.default_rng(0)
    users, pages = rng.zipf(1.4, 2000) % 200, 200 + rng.zipf(1.4, 2000) % 60
    real = EventLog.from_codes(users, pages, bipartite=True, directed=False)
    for log in (made := eventlab.twin(real)).log, eventlab.twin(made.model, events=5000).log:
        assert (log.bipartite, log.directed, log.time) == (True, False, None)
    assert len(set(made.log.source)) == pytest.approx(len(set(users)), abs=2)


def test_a_longer_twin_keeps_growing_and_keeps_office_hours():
    made = eventlab.twin(office_twin().model, events=12_000)
    edges = np.searchsorted(Network(made.log).edges.first, [3000, 12_000])
    growth = np.log(edges[1] / edges[0]) / np.log(4)
    assert growth == pytest.approx(made.model.scales.edge_growth, abs=0.1)
    time = pl.Series(made.log.time).dt
    assert ((time.weekday() <= 5) & time.hour().is_between(9, 16)).mean() > 0.98
    assert (len(made.log), made.closeness.events) == (12_000, 3000)
    assert "extrapolation" in str(made)
    assert "extrapolation" not in str(office_twin())


def test_a_shorter_twin_is_judged_only_beside_the_log():
    alone = eventlab.twin(office_twin().model, events=1)
    assert (len(alone.log), alone.cost) == (1, None)
    assert "cannot say how close" in " ".join(str(alone).split())
    assert eventlab.twin(office(), events=2000).closeness.events == 2000


@pytest.mark.parametrize(
    ("time", "clock"),
    [
        (
            20 * np.sort(np.random.default_rng(0).integers(500, size=2000)) + 7,
            Clock("numbers", "s"),
        ),
        (np.arange(2000, 2020).repeat(100), Clock("numbers", "y")),
        (np.arange(20).repeat(100) / 4, Clock("numbers")),
        (np.full(2000, -5), Clock("numbers")),
    ],
)
def test_times_stay_on_their_grid_with_their_ties(time, clock):
    pace, _ = fit_pace(time, clock)
    drawn = times_of(pace, draw_timing(pace, 2000, np.arange(2000), np.random.default_rng(0)).ticks)
    assert drawn.dtype == time.dtype
    assert np.isin(drawn, time).mean() > 0.95
    assert len(set(drawn)) == pytest.approx(len(set(time)), rel=0.03, abs=1)


def test_the_rhythm_is_that_of_the_logs_own_zone():
    local = pl.Series(office_hours(2000, weeks=100)).dt.replace_time_zone("Europe/Rome")
    utc = local.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
    pace, _ = fit_pace(utc, Clock.of(utc, zone="Europe/Rome"))
    drawn = times_of(pace, draw_timing(pace, 2000, np.arange(2000), np.random.default_rng(0)).ticks)
    time = pl.Series(drawn).dt.replace_time_zone("UTC").dt.convert_time_zone("Europe/Rome").dt
    assert ((time.weekday() <= 5) & time.hour().is_between(9, 16)).mean() > 0.98


def test_it_warns_of_an_earned_estimate_only_if_that_is_far():
    def said(value):
        found = Closeness(3000, estimates={"overlap.mean": Match(0.5, 0.01, value)})
        return " ".join(str(replace(office_twin(), closeness=found)).split())

    assert "Do not trust the twin on overlap.mean" in said(0.6)
    assert "Do not trust" not in said(0.51)


def test_the_report(tmp_path):
    office_twin().report(tmp_path / "twin.html")
    page = (tmp_path / "twin.html").read_text()
    assert (page.count("<svg"), "person" in page) == (3, False)


def test_a_model_of_format_1():
    made = eventlab.twin(STORED)
    assert (len(made.log), made.log.clock.kind) == (3000, "dates")
    assert made.cost < 10
    assert json.loads(made.model.to_bytes()) == json.loads(STORED.read_bytes())


@pytest.mark.parametrize(
    ("path", "value", "said"),
    [
        (["format"], 2, "Upgrade eventlab"),
        (["format"], 0, "format"),
        (["events"], -1, "events"),
        (["epochs"], [], "epochs"),
        (["epochs", 0, "opening"], [0] * 7, "disagree"),
        (["epochs", 0, "sizes"], [0] * 99 + [20], "more slots"),
        (["affinity"], [[1.0]], "affinity"),
        (["populations", 0, "cohorts", 0, 0], 10**8, "more partners"),
        (["populations", 0, "least", 0], 10**8, "mean"),
        (["shape", "bipartite"], True, "populations"),
        (["pace", "gaps"], [[1]], "gaps"),
        (["pace", "clock", "zone"], "Nowhere", "time zone"),
        (["choices", "pair old_open", "curves", "lag"], [[99], [1.0]], "curves"),
    ],
)
def test_a_damaged_model_is_refused_with_its_fault(tmp_path, path, value, said):
    part = model = json.loads(STORED.read_bytes())
    for key in path[:-1]:
        part = part[key]
    part[path[-1]] = value
    (tmp_path / "model.json").write_text(json.dumps(model, indent=1))
    with pytest.raises(EventlabError, match=said):
        eventlab.twin(tmp_path / "model.json")


def test_a_model_that_was_cut_short_is_refused_as_one(tmp_path):
    (tmp_path / "model.json").write_bytes(STORED.read_bytes()[:5000])
    with pytest.raises(EventlabError, match="not a whole twin model"):
        eventlab.twin(tmp_path / "model.json")
