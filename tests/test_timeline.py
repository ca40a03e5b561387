"""The timeline, its periods and durations, and its test for a change."""

import json
from dataclasses import replace
from datetime import timedelta

import clock_twins as twins
import numpy as np
import pytest
from helpers import log_of, logs, random_log
from hypothesis import given
from hypothesis import strategies as st

import eventlab
from eventlab import EventlabError
from eventlab.events import Clock, Origin
from eventlab.events.durations import Duration
from eventlab.observables.closure import KINDS
from eventlab.timelines import Timeline


def dated(*times, zone=None):
    time = np.array(times, "M8[us]")
    return log_of([(0, 1)] * len(time), time=time, clock=Clock("dates", "us", zone))


def periods(log, every):
    return [
        (row["start"], row["events"]) for row in eventlab.timeline(log, every).to_dict()["periods"]
    ]


def growing(seed, events=8000, after=0.4):
    """A log in which 40% of events bring a new node and edge, and from its middle on `after`."""
    rng = np.random.default_rng(seed)
    new = rng.random(events) < np.where(np.arange(events) < events // 2, 0.4, after)
    new[0] = True
    edge = np.where(new, new.cumsum(), 1 + rng.integers(new.cumsum()))
    return log_of(
        np.column_stack([edge, edge // 2]), time=np.sort(rng.integers(10**7, size=events))
    )


@given(logs(most=250), st.sampled_from([1, 3, 20, 1000]))
def test_periods_equal_their_twin(log, every):
    rows = eventlab.timeline(log, every).to_dict()["periods"]
    starts = np.arange(log.time[0], log.time[-1] + 1, every)
    assert [row["start"] for row in rows] == starts.tolist()
    expected = twins.timeline(log, [*np.searchsorted(log.time, starts), len(log)])
    for row, twin in zip(rows, expected, strict=True):
        assert {name: row[name] for name in twin} == pytest.approx(twin, abs=1e-9)
        assert not row["events"] or sum(row[kind] for kind in KINDS) == pytest.approx(1)


def test_closure_keeps_history_across_periods():
    log = log_of([(0, 1), (1, 2), (0, 1), (2, 0), (1, 2)])
    table = eventlab.timeline(log, 1).to_pandas()
    kinds = ["new_open", "new_open", "old_open", "new_closed", "old_closed"]
    assert table[list(KINDS)].idxmax(axis=1).tolist() == kinds


def test_days_follow_the_zone_when_clocks_change():
    log = dated("2021-03-27T22:59", "2021-03-27T23:00", "2021-03-28T22:00", zone="Europe/Rome")
    assert periods(log, "1d") == [
        ("2021-03-27T00:00:00+01:00", 1),
        ("2021-03-28T00:00:00+01:00", 1),
        ("2021-03-29T00:00:00+02:00", 1),
    ]
    assert len(periods(log, "1h")) == 25
    assert str(eventlab.timeline(log, "1d").to_pandas()["start"][2]) == "2021-03-29 00:00:00+02:00"


@pytest.mark.parametrize(
    ("every", "first", "count"),
    [("1w", "2020-02-24", 54), ("1mo", "2020-02-01", 14), ("3mo", "2020-01-01", 5),
     ("year", "2020-01-01", 2), ("10y", "2020-01-01", 1), (timedelta(days=200), "2020-02-29", 2)],
)  # fmt: skip
def test_long_periods_follow_the_calendar(every, first, count):
    log = dated("2020-02-29T12:00", "2021-03-01")
    in_ms = log_of([(0, 1)] * 2, time=log.time.view(np.int64) // 1000)
    found = periods(log, every)
    assert (found[0][0][:10], len(found)) == (first, count)
    assert periods(in_ms, every) == found


def test_periods_of_plain_numbers():
    tenths = log_of([(0, 1)] * 3, time=np.array([0.1, 0.3, 0.4]))
    assert periods(tenths, 0.1) == [(0.1, 1), (0.2, 0), (0.3, 1), (0.4, 1)]
    seconds = log_of([(0, 1)] * 2, time=[30_000, 90_000], clock=Clock("numbers", "s"))
    assert periods(seconds, "1d") == [(0, 1), (86400, 1)]
    assert periods(log_of([(0, 1)] * 5), 2) == [(1, 2), (3, 2), (5, 1)]


@pytest.mark.parametrize("text", ["90min", "1.5h", " 1.5 Hours", "5400", "5_400s", "5.4e6ms"])
def test_durations_as_people_type_them(text):
    assert (
        Duration.parse("--every", text).ticks("--every", Clock("dates", "ms"), whole=True) == 5.4e6
    )


@pytest.mark.parametrize(
    ("options", "words"),
    [({"every": "5m"}, "5min or 5mo"), ({"every": "0"}, "above 0"), ({"every": "-1d"}, "above 0"),
     ({"every": "soon"}, "such as"), ({"every": "1d"}, "--time-unit"), ({"every": 0.5}, "steps of"),
     ({"every": 1}, "at most 2,000,000"), ({"at": 0}, "both sides")],
)  # fmt: skip
def test_what_the_clock_cannot_express_is_refused(options, words):
    with pytest.raises(EventlabError, match=words):
        eventlab.timeline(log_of([(0, 1)] * 2, time=[0, 10**7]), **options)


def test_a_halved_rate_of_new_edges_is_found():
    log = growing(0, 20_000, after=0.2)
    result = eventlab.timeline(log, at=log.time[10_000])
    assert result.change["new_edge_share"].jump == pytest.approx(-0.2, abs=0.1)
    assert result.change["new_edge_share"].p <= 0.05
    assert result.change["events"].p > 0.05
    assert "make a new edge fell" in " ".join(str(result).split())


def test_a_doubled_pace_is_found():
    log = growing(0)
    middle = log.time[4000]
    log = replace(log, time=np.minimum(log.time, (log.time + middle) // 2))
    change = eventlab.timeline(log, 10**5, middle).change["events"]
    assert (change.before, change.after) == pytest.approx((80, 160), rel=0.25)
    assert change.adjusted_p <= 0.05


def test_unchanged_logs_seldom_raise_an_alarm():
    alarms = 0
    for seed in range(40):
        log = growing(seed)
        alarms += "Something changed" in str(eventlab.timeline(log, at=log.time[1000 + 150 * seed]))
    assert alarms <= 4


def test_too_few_events_or_moments_give_no_p():
    log = growing(0)
    for other, at in ((log.head(100), log.time[50]), (replace(log, time=log.time // 10**6), 5)):
        result = eventlab.timeline(other, at=at)
        assert {each.p for each in result.change.values()} == {None}
        assert "cannot say" in str(result)


def test_two_mode_logs_have_no_closure():
    log = log_of([(0, 2), (1, 2), (0, 3)], bipartite=True)
    [row] = eventlab.timeline(log, 10).to_dict()["periods"]
    assert (row["new_edges"], row["clustering"], row["new_open"]) == (3, None, None)


def test_a_saved_timeline_says_what_it_said():
    log = growing(0)
    log = replace(log, time=log.time + 1_600_000_000, clock=Clock("epoch", "s", "-03:30"))
    log = log.with_origin(Origin({"source": "log", "warnings": ["Some rows look odd."]}))
    result = eventlab.timeline(log, "1w", "2020-11-01")
    loaded = Timeline.from_dict(json.loads(result.to_json()))
    assert result.to_dict()["at"] == "2020-11-01T00:00:00-03:30"
    assert (loaded.to_json(), str(loaded)) == (result.to_json(), str(result))
    assert "Some rows look odd." in str(loaded)


def test_the_command(cli, tmp_path):
    log, path = random_log(0, 2000, 400), tmp_path / "log.csv"
    eventlab.write(
        replace(log, time=(log.time * 3600 * 10**6).astype("M8[us]"), clock=Clock()), path
    )
    arguments = "timeline", path, "--every", "1d", "--at", "1970-01-15"
    status, out, _ = cli(*arguments, "--json", "-")
    assert (status, len(json.loads(out)["periods"])) == (0, 28)
    assert {"jump", "p"} <= json.loads(out)["change"]["new_edge_share"].keys()
    assert out == cli(*arguments, "--json", "-", "--threads", 1)[1]
    assert cli(*arguments, "--report", tmp_path / "page.html")[0] == 0
    assert ">Jan<" in (tmp_path / "page.html").read_text()
    assert "is forgotten" in " ".join(cli(*arguments, "--since", "1970-01-03")[1].split())
