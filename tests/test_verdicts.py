"""The sentences of `compare` and `fit`, on logs where they are true and where they are false."""

import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from helpers import shared

import eventlab
from eventlab import Estimate, EventLog, Result, Target
from eventlab.comparing import as_reference
from eventlab.comparing.periods import are_periods

C = "clustering.average"


@pytest.fixture(scope="module")
def fit():
    with ThreadPoolExecutor(1) as executor:
        yield partial(eventlab.fit, executor=executor)


def words(result):
    return " ".join(str(result).split())


def given(name, *estimate, **facts):
    observables = Target(name, {C: Estimate(*estimate)}).as_result().observables
    return Result(observables, {"source": name, "events": 1000, "directed": True} | facts)


@eventlab.generator
def rooms(rng, *, people: int = 120, count: int = 1, doors: float = 0.1):
    """Random calls within `count` rooms, and a share `doors` of them to anybody."""
    while True:
        source = rng.integers(people, size=1000)
        step = np.where(rng.random(1000) < doors, 1, count) * rng.integers(1, people, size=1000)
        target = (source + step) % people
        yield source[source != target], target[source != target]


@pytest.mark.parametrize(
    ("truth", "misses"),
    [
        ({}, set()),
        ({"people": 160}, {"nodes"}),
        ({"count": 4}, {"modularity"}),
        ({"count": 2, "doors": 0}, {"modularity", "giant_share"}),
    ],
)
def test_adequate_takes_more_than_the_fitted_terms(fit, truth, misses):
    log = eventlab.generate(rooms, events=1500, **truth)
    found = fit(log, rooms, terms="summary.events", budget=30)
    winner = found.ranking[0]
    assert (winner.matches_terms, found.adequate) == (True, not misses)
    assert set(winner.misses) - {"mean_degree"} == misses
    assert ("is adequate" in words(found)) != ("matches the fitted terms, but" in words(found))
    assert all(name.replace("_", " ") in found.findings[1] for name in misses)


def test_the_activity_driven_model_is_not_adequate_for_a_workplace(fit):
    held = {"nodes": 79, "exponent": 2.97, "beta": 1.3, "c": 1.9}
    path = shared("data/workplace_InVS15_tij.dat.gz")
    found = fit(path, "activity-driven", events=20_000, fix=held, budget=30, undirected=True)
    assert (found.ranking[0].matches_terms, found.adequate) == (True, False)
    assert {"nodes", "modularity"} <= set(found.ranking[0].misses)


def test_nodes_break_a_tie_in_the_cost(fit):
    log = eventlab.generate(rooms, events=1500, people=160)
    found = fit(log, rooms, terms="summary.events", ranges={"people": [80, 160]}, budget=30)
    assert (found.best.parameters["people"], found.adequate) == (160, True)
    assert "broke a tie" in words(found)


def test_what_could_not_be_checked_is_never_adequate(fit):
    log = eventlab.generate(rooms, events=1500)
    check = partial(fit, model=rooms, terms="summary.mean_degree", budget=30)
    assert check(eventlab.measure(log, "summary,paths,communities")).adequate is True
    found = check(eventlab.measure(log, "summary"))
    assert (found.ranking[0].matches_terms, found.adequate) == (True, None)
    assert "modularity and the giant share could not be checked" in words(found)
    assert "as long as the log" in words(check(log, events=1510))


def test_a_fit_shows_where_the_floor_decided(fit):
    # A tree has no triangle, so its runs have c = 0 exactly.
    tree = partial(
        fit, model="attachment", terms=C, fix={"m": 1, "alpha": 1, "closure": 0}, budget=10
    )
    found = tree(given("log", 0.012, 0.001))
    assert json.loads(found.to_json())["terms"][C]["floored"] is True
    assert "floor of 0.005 under the errors decided c (0 against 0.0120)" in words(found)
    assert not any("floor" in words(tree(given("log", *c))) for c in [(0.012, 0.02), (0.1, 0.001)])


@pytest.mark.parametrize(
    ("other", "floored", "differs"),
    [((0.012, 0.001), [C], []), ((0.002, 0.001), [], []), ((0.1, 0.001), [], [C])],
)
def test_a_comparison_shows_where_the_floor_decided(other, floored, differs):
    comparison = eventlab.compare(given("a", 0.001, 0.0001), given("b", *other))
    (pair,) = comparison.comparisons
    assert (pair.floored, pair.differs) == (floored, differs)
    assert ("floor of 0.005" in pair.verdict) == bool(floored)


@pytest.mark.parametrize(("limit", "differs"), [("at least", []), ("at most", [C]), (None, [C])])
def test_a_limit_does_not_differ_from_what_it_allows(limit, differs):
    comparison = eventlab.compare(given("a", 0.2, 0.01, None, limit), given("b", 0.9, 0.01))
    assert comparison.comparisons[0].differs == differs


@pytest.mark.parametrize(("error", "tied"), [(0.05, True), (0.001, False)])
def test_a_ranking_says_when_it_is_within_the_errors(error, tied):
    sides = given("a", 0.5, 0.01), given("b", 0.6, error), given("c", 0.62, error)
    assert ("cannot tell b from c" in words(eventlab.compare(*sides))) == tied


def test_advice_is_given_only_where_it_would_help():
    long, short = (eventlab.generate("urn", events=each) for each in (3000, 3))
    assert "--only signature" in words(eventlab.compare(long, long, only="summary"))
    no_term = eventlab.compare(Target("t", {"growth.edge_exponent": Estimate(1)}), short)
    assert "--only signature" not in words(no_term)
    assert "--match-size" in words(eventlab.compare(long, short, only="summary"))
    assert "--match-size" not in words(eventlab.compare(eventlab.measure(long, "summary"), short))


def test_the_distance_between_small_samples_is_not_called_large():
    one, other = (eventlab.generate(rooms, events=100, people=20, seed=seed) for seed in (1, 2))
    (pair,) = eventlab.compare(one, other, only="summary,clustering").comparisons
    assert max(pair.ks.values()) > 0.1
    assert "Kolmogorov" not in pair.verdict
    unlike = eventlab.generate(rooms, events=100, people=200)
    assert "large for degree" in words(eventlab.compare(one, unlike, only="summary,clustering"))


def test_runs_that_record_one_model_do_not_differ():
    def run(value, **changes):
        made_by = {"model": "urn", "parameters": {"rho": 21}, "seed": value} | changes
        return given(str(value), value, 0.01, made_by=made_by)

    same = eventlab.compare(run(0.1), run(0.5))
    assert (same.comparisons[0].differs, "is its scatter" in words(same)) == ([], True)
    assert eventlab.compare(run(0.1), run(0.5, parameters={"rho": 2})).comparisons[0].differs


def steady(seed=0, clock=True, start=0):
    """A population with memory whose rules never change, under ids that are all integers."""
    log = eventlab.generate("activity-driven", nodes=400, beta=1, events=8000, seed=seed)
    code = np.random.default_rng(seed).permutation(log.nodes)
    time = start + 10 * np.arange(len(log)) if clock else None
    return EventLog.from_codes(code[log.source], code[log.target], time=time)


@pytest.mark.parametrize("clock", [True, False])
def test_two_periods_of_one_log_are_sent_to_timeline(clock, tmp_path):
    log, paths = steady(clock=clock), [tmp_path / "early.csv", tmp_path / "late.csv"]
    eventlab.write(log.head(4000), paths[0])
    eventlab.write(log.take(slice(4000, None)), paths[1])
    for sides in (paths, paths[::-1]):
        (pair,) = eventlab.compare(*sides, only="signature").comparisons
        assert (pair.periods, pair.differs) == (True, [])
        assert "eventlab timeline" in pair.verdict
        assert "differs" not in pair.verdict


def test_saved_periods_are_told_by_how_they_were_read(tmp_path):
    eventlab.write(steady(), path := tmp_path / "log.csv")
    early, late, whole = (
        as_reference(eventlab.measure(path, "summary", **cut))
        for cut in ({"until": 40_000}, {"since": 40_000}, {})
    )
    assert (are_periods(early, late), are_periods(early, whole)) == (True, False)


@pytest.mark.parametrize("clock", [True, False])
def test_other_pairs_are_not_taken_for_periods(clock):
    log = steady(clock=clock)
    others = [log, log.head(3000), steady(1, clock), steady(2, clock, start=10**6)]
    others += [eventlab.shuffle(log, null) for null in ("times", "targets", "rewire")]
    assert not any(are_periods(as_reference(log), as_reference(each)) for each in others)
    runs = (eventlab.generate("urn", rho=9, nu=2, events=2000, seed=seed) for seed in (1, 2))
    assert not are_periods(*map(as_reference, runs))


def test_warnings_about_the_data_reach_every_output(fit):
    log = eventlab.generate(rooms, events=600)
    hub = np.arange(600) % 3 == 0
    swamped = EventLog.from_codes(np.where(hub, 70_000_007, log.source), log.target)
    record = {"source": "calls", "warnings": ["Half of the rows are duplicates."]}
    swamped = swamped.with_origin(replace(swamped.origin, record=record))
    results = [
        eventlab.compare(log, swamped, only="signature"),
        fit(swamped, rooms, terms=C, budget=10),
    ]
    for result in results:
        page = " ".join(eventlab.report.document(result).findings)
        for output in (words(result), " ".join(result.to_dict()["warnings"]), page):
            assert "calls: Half of the rows are duplicates." in output
            assert "calls: One node alone" in output
        assert "70000007" not in result.to_json()
