"""timing, motifs and reach: against slow twins, planted truths, and logs where nothing is so."""

import math
from collections import Counter
from dataclasses import replace
from itertools import combinations

import clock_twins as twins
import numpy as np
import planted_logs
import pytest
from helpers import log_of, logs, random_log, shared, shared_json
from hypothesis import given
from hypothesis import strategies as st

import eventlab
from eventlab import EventlabError, Network
from eventlab.events import Clock
from eventlab.network import motifs as motif_counts
from eventlab.network.motifs import count_motifs, is_triangle
from eventlab.network.spreading import spread
from eventlab.observables import find
from eventlab.report import document
from eventlab.report.canvas import house_style, sheet

CLOCK = "timing,motifs,reach"


def clocks(some_logs):
    """Each log with whole times, fractional ones, or none."""
    return st.builds(
        lambda log, step: replace(log, time=log.time * step if step else None),
        some_logs,
        st.sampled_from([1, 20, 0.25, None]),
    )


def untested(name, log, **settings):
    return find(name)(Network(log, tests_claims=False), **settings)


def uniform(seed, events=3000, nodes=30, **fields):
    """Random pairs at random times."""
    rng = np.random.default_rng(seed)
    source = rng.integers(nodes, size=events)
    target = (source + rng.integers(1, nodes, events)) % nodes
    fields.setdefault("time", np.sort(rng.integers(10**7, size=events)))
    return eventlab.EventLog.from_codes(source, target, **fields)


def drawn(result):
    with house_style():
        return {panel.name: sheet(panel).axes[0] for panel in document(result).panels}


@pytest.mark.parametrize("name", shared_json("reference/clock.json"))
def test_reference_values(name):
    expected = shared_json("reference/clock.json")[name]
    log = eventlab.read(shared(f"data/{name}"))
    found = {each: untested(each, log) for each in ("timing", "reach")}
    found["motifs"] = untested("motifs", log, window=3600)
    for key, value in expected["values"].items():
        observable, estimate = key.split(".")
        assert found[observable].estimates[estimate].value == pytest.approx(value, abs=1e-6)
    counts = found["motifs"].columns["counts"]
    assert dict(zip(counts["pattern"], counts["count"], strict=True)) == expected["motifs_in_3600"]


@given(clocks(logs()))
def test_timing_equals_its_twin(log):
    found = untested("timing", log, least_gaps=3)
    values = {name: each.value for name, each in found.estimates.items() if each.value is not None}
    assert values == pytest.approx(twins.timing(log, 3), abs=1e-6)
    for name, lists in zip(("node_gaps", "edge_gaps"), twins.gaps(log), strict=True):
        assert sum(found.columns.get(name, {"count": []})["count"]) == sum(map(len, lists))


def test_timing_of_random_and_of_regular_times():
    estimates = untested("timing", uniform(0, 30_000)).estimates
    assert estimates["node_burstiness"].value == pytest.approx(0, abs=0.015)
    assert estimates["node_local_variation"].value == pytest.approx(1, abs=0.03)
    regular = untested("timing", log_of([(0, 1)] * 20)).estimates
    assert [each.value for each in regular.values()] == [-1, 0, -1, 0]


def test_replies_and_contacts():
    pairs, time = [(0, 1), (0, 1), (0, 1), (1, 0), (0, 1), (0, 1)], [0, 20, 40, 200, 220, 900]
    log = log_of(pairs, time=np.array(time) * 1000, clock=Clock("numbers", "ms"))
    curves = untested("timing", log).columns
    # Replies take 1 and 8 steps of 20 seconds, and contacts last for 3, 2 and 1.
    assert curves["replies"]["x"] == pytest.approx([20, 20 * math.sqrt(8 * 15)])
    assert curves["contacts"]["count"].tolist() == [1, 2]
    assert "contacts" not in untested("timing", uniform(0)).columns


def test_hours_and_weekdays_are_the_zones_own():
    # Clocks in Rome went forward at 01:00 UTC on Sunday 28 March 2021.
    time = np.array(["2021-03-27T23:30", "2021-03-28T01:30", "2021-03-28T22:10"], "M8[us]")
    log = log_of([(0, 1)] * 3, time=time, clock=Clock("dates", "us", "Europe/Rome"))
    curves = untested("timing", log).curves
    assert curves["hours"].query("events > 0")[["hour", "events"]].values.tolist() == [
        [0, 2],
        [3, 1],
    ]
    assert curves["weekdays"].query("events > 0")["name"].tolist() == ["Mon", "Sun"]
    years = log_of([(0, 1)] * 3, time=np.array(["2019", "2020", "2021"], "M8[us]"))
    assert not {"hours", "weekdays"} & untested("timing", years).columns.keys()


@given(clocks(logs(most=50)), st.sampled_from([1, 2, 5, 20, 100, 10**30]), st.booleans())
def test_motifs_equal_their_twin(log, window, finely_sliced):
    with pytest.MonkeyPatch.context() as patch:
        if finely_sliced:
            for name, value in {"_WINDOWS": 1, "_LEAST": 2, "_BATCH": 16, "_FEW_SLICES": 0}.items():
                patch.setattr(motif_counts, name, value)
        assert +Counter(count_motifs(Network(log), window).counts) == twins.motifs(log, window)


def test_a_lone_edge_has_the_error_of_random_gaps():
    rng = np.random.default_rng(0)
    lone = (log_of([(0, 1)] * 40, time=rng.exponential(size=40).cumsum()) for _ in range(60))
    found = [untested("timing", log).estimates for log in lone]
    for name in ("edge_burstiness", "edge_local_variation"):
        spread = np.std([each[name].value for each in found])
        assert found[0][name].error == pytest.approx(spread, rel=0.3)


def test_a_slight_excess_of_local_variation_is_no_burst(monkeypatch):
    slight = eventlab.results.Claim.from_p(1e-4, "times", observed=1.007, expected=1.0)
    monkeypatch.setattr("eventlab.observables.timing.against_null", lambda *_: slight)
    result = eventlab.measure(log_of([(0, 1)] * 40), "timing")
    assert [each.holds for each in result.claims.values()] == [True, False]
    assert "in bursts" not in result["timing"].findings[0]


def test_undirected_motifs_merge_directions():
    log = log_of([(0, 1), (1, 0), (2, 1), (0, 2)], directed=False)
    counts = untested("motifs", log, window=9).curves["counts"]
    assert dict(counts[["pattern", "count"]].values) == {
        "ab ab ab": 0, "ab ab ac": 2, "ab ac ab": 0, "ab ac ac": 0, "ab ac bc": 2,
    }  # fmt: skip


def test_motifs_are_counted_beyond_64_bits():
    events = 4_000_000
    log = eventlab.EventLog(np.zeros(events, np.int32), np.ones(events, np.int32), 2)
    assert count_motifs(Network(log), events).counts["ab ab ab"] == math.comb(events, 3) > 2**63


def test_the_window_of_motifs():
    log = uniform(0, 300)
    gap = np.median(np.concatenate(next(twins.gaps(log))))
    by_default = untested("motifs", log)
    assert by_default.estimates == untested("motifs", log, window=10 * gap).estimates
    assert f"{10 * gap:,.0f} time units" in by_default.findings[0]
    in_ms = replace(log, clock=Clock("numbers", "ms"))
    assert untested("motifs", in_ms).estimates == untested("motifs", log, window=3.6e6).estimates
    for other, words in (
        (log, "--time-unit"),
        (replace(log, time=None), "number of events"),
        (replace(log, clock=Clock("numbers", "y")), "steps of 1 year"),
    ):
        with pytest.raises(EventlabError, match=words):
            untested("motifs", other, window="1h")


def test_a_null_is_counted_in_the_logs_own_window():
    log = log_of([(node, node + 1) for node in range(30) for _ in range(6)])
    automatic, fixed = (
        eventlab.measure(log, "motifs", settings={"motifs.window": each}, null="times", replicas=3)
        for each in ("auto", 10)
    )
    assert automatic["motifs"].null.estimates == fixed["motifs"].null.estimates


def test_the_clock_works_by_type_and_in_a_fit():
    log = uniform(0, 400, 9, type=np.arange(400) % 2, type_names=("a", "b"))
    by_type = eventlab.measure(log, CLOCK, by="type").by_type["a"].estimates
    assert by_type == eventlab.measure(log.take(slice(0, None, 2)), CLOCK).estimates
    terms = "timing.node_burstiness,motifs.total,reach.share"
    fit = eventlab.fit(
        eventlab.generate("urn", events=1500), "urn", terms=terms, budget=10, threads=1
    )
    assert math.isfinite(fit.best.cost)


def test_the_bound_knows_the_mean_of_the_shuffles():
    pairs = np.repeat(np.column_stack([np.arange(60) % 20, 20 + np.arange(60) % 7]), 5, axis=0)
    log = log_of(pairs)
    claim = eventlab.measure(log, "motifs", settings={"motifs.window": 6}).claims[
        "motifs.clustered"
    ]
    assert claim.holds
    shuffles = (Network(eventlab.shuffle(log, "times", seed=seed)) for seed in range(200))
    counts = [count_motifs(each, 6).counts for each in shuffles]
    stars = [sum(n for name, n in each.items() if not is_triangle(name)) for each in counts]
    bound = eventlab.observables.motifs._by_bound(Network(log), 6, 1)
    assert bound.expected == pytest.approx(np.mean(stars), abs=3 * np.std(stars) / math.sqrt(200))


@given(clocks(logs(most=200)))
def test_reach_equals_its_twin(log):
    first = twins.events_of(log)[0][0]
    times = [
        time - first for node in range(log.nodes) for time in twins.arrivals(log, node).values()
    ]
    found, pairs = untested("reach", log), log.nodes * (log.nodes - 1)
    assert found.estimates["share"].value == pytest.approx(len(times) / pairs)
    curve = found.columns["share"]
    assert curve["share"] == pytest.approx(
        [sum(t <= most for t in times) / pairs for most in curve["time"]]
    )


def test_reach_of_many_nodes_exactly_and_from_a_sample():
    nodes = 1500
    chain = log_of([(node, node + 1) for node in range(nodes - 1)])
    exact = untested("reach", chain).estimates["share"]
    assert exact.value == 0.5
    assert exact.error > 2 / math.sqrt(12 * nodes)
    sampled = [
        find("reach")(Network(chain, seed, False), exact_up_to=0, sources=50).estimates["share"]
        for seed in range(40)
    ]
    values, errors = np.array([(each.value, each.error) for each in sampled]).T
    assert values.mean() == pytest.approx(0.5, abs=0.02)
    assert values.std() == pytest.approx(math.sqrt(np.mean(errors**2) - exact.error**2), rel=0.35)


@pytest.mark.parametrize("name", ["unequal senders and receivers", "random papers"])
def test_the_error_of_reach_allows_for_hubs_and_large_groups(name):
    found = [untested("reach", planted_logs.draw(name, 2000, seed)) for seed in range(15)]
    shares = [each.estimates["share"] for each in found]
    spread = np.std([each.value for each in shares], ddof=1)
    assert 0.4 < spread / np.mean([each.error for each in shares]) < 1.5


def test_the_error_of_motifs_allows_for_one_large_group():
    small = [(2 * each, 2 * each + 1) for each in range(20, 500)]
    large = list(combinations(range(30), 2))
    group = [0] * len(large) + [*range(1, 1 + len(small))]
    log = log_of(large + small, directed=False, group=np.array(group), time=np.array(group))
    total = find("motifs")(Network(log, 0, False), window="1").estimates["total"]
    assert total.value == math.comb(30, 3)
    assert total.error > 0.9 * total.value


def test_paths_without_some_events_are_those_of_the_rest():
    log = random_log(0, 300, 60)
    lost = (np.random.default_rng(0).random(len(log)) < 0.5) & (np.arange(len(log)) > 200)
    rest = log.with_events(log.source[~lost], log.target[~lost], time=log.time[~lost])
    ours = spread(Network(log), np.arange(20), np.array([len(log)]), lost).reaches
    assert ours.tolist() == [len(twins.arrivals(rest, node)) for node in range(20)]


def test_no_claim_is_made_of_random_times_and_errors_cover_the_seeds():
    results = [eventlab.measure(uniform(seed, 2000, 150), CLOCK, threads=1) for seed in range(30)]
    for name in results[0].claims:
        assert sum(bool(each.claims[name].holds) for each in results) <= 4, name
    for name in ("timing.node_burstiness", "timing.node_local_variation", "motifs.total"):
        values, errors = np.array(
            [(r.estimates[name].value, r.estimates[name].error) for r in results]
        ).T
        assert values.std() < 1.5 * errors.mean(), name


def test_bursts_are_told_from_a_changing_pace():
    rng = np.random.default_rng(0)

    def measured(gaps):
        time = gaps.cumsum(axis=1)
        order = np.argsort((time / time[:, -1:]).ravel())
        source = order // gaps.shape[1]
        log = log_of(
            np.column_stack([source, source + 1]), time=(time / time[:, -1:]).ravel()[order]
        )
        return eventlab.measure(log, "timing")["timing"]

    bursty = measured(rng.lognormal(0, 2, (40, 100)))
    assert bursty.claims["bursty"].holds
    assert "in bursts" in bursty.findings[0]
    pace = np.where((np.arange(100) + rng.integers(25, size=(40, 1))) % 25 < 20, 1, 30)
    drifting = measured(rng.gamma(3, size=(40, 100)) * pace)
    assert (drifting.claims["uneven"].holds, drifting.claims["bursty"].holds) == (True, False)
    assert "in bursts" not in drifting.findings[0]


@pytest.mark.parametrize(("order", "word"), [(1, "more"), (-1, "fewer")])
def test_reach_says_which_way_the_order_matters(order, word):
    log = log_of([(node, node + 1) for node in range(200)][::order])
    assert f"{word} than with shuffled" in eventlab.measure(log, "reach")["reach"].findings[0]


@pytest.mark.parametrize("kind", ["dated", "grouped", "two-mode", "one event"])
def test_every_kind_of_log_is_measured_saved_and_drawn(kind):
    dates = np.datetime64("2021-01-01", "us") + np.arange(600) * np.timedelta64(20, "m")
    log = {
        "dated": uniform(0, 600, 9, time=dates),
        "grouped": replace(random_log(0, 300, 20, groups=True, directed=False), time=None),
        "two-mode": log_of(
            np.random.default_rng(0).integers((0, 9), (9, 20), (300, 2)), bipartite=True
        ),
        "one event": log_of([(0, 1)], time=dates[:1]),
    }[kind]
    result = eventlab.measure(log, CLOCK, null="poisson", replicas=3)
    loaded = eventlab.Result.from_dict(result.to_dict())
    assert loaded.to_json() == result.to_json()
    assert ("counts events" in str(loaded)) == (log.time is None)
    axes = drawn(loaded)
    if kind == "dated":
        assert "Jan" in [each.get_text() for each in axes["timing.activity"].get_xticklabels()]
        assert axes["timing.weekdays"].get_xticklabels()[0].get_text() == "Mon"
        assert ["\n(" in each.get_text() for each in axes["motifs.counts"].texts] == [True] * 36


def test_unlike_units_of_time_never_share_an_axis():
    unknown = uniform(0, 600, 9)
    seconds = replace(unknown, clock=Clock("numbers", "s"))
    milliseconds = replace(unknown, time=unknown.time * 1000, clock=Clock("numbers", "ms"))
    axes = drawn(eventlab.compare(seconds, milliseconds, unknown, only="timing,bursts"))
    for name in ("timing.node_gaps", "bursts.clock_gaps"):
        assert axes[name].get_xlabel().endswith("in seconds")
        assert "time column" in axes[f"{name}.2"].get_xlabel()
        assert (len(axes[name].lines), len(axes[f"{name}.2"].lines)) == (2, 1)
    one, other = axes["timing.node_gaps"].lines
    assert one.get_xydata() == pytest.approx(other.get_xydata())
