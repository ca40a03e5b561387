"""The search and its verdict, on made-up landscapes whose truth is known."""

import math
from typing import Annotated, Literal

import numpy as np
import pytest

from eventlab import Estimate, Parameter, generator
from eventlab.fitting import surrogate
from eventlab.fitting.search import Search
from eventlab.fitting.trials import Goal
from eventlab.fitting.verdict import equally_good, judge
from eventlab.simulations.simulation import Outcome, Setup
from eventlab.simulations.space import search_spaces

ERROR = 0.01


@generator
def landscape(
    rng,
    *,
    a: Annotated[int, Parameter(at_least=1, search=(1, 30), log_scale=True)] = 1,
    b: Annotated[int, Parameter(at_least=1, search=(1, 30), log_scale=True)] = 1,
    kind: Annotated[Literal["one", "twin", "other"], Parameter(search=True)] = "one",
):
    """Never run: `terms` stands in for its measurements."""


def terms(a, b, kind):
    return {"x": math.log(a / b), "y": math.sqrt(a + b) / 3, "z": a / (a + 3) + (kind == "other")}


def search_for(reference, *, noise=ERROR, spoil=None, budget=600, backwards=False, **ranges):
    def run(batch):
        for simulation in batch[:: -1 if backwards else 1]:
            rng = np.random.default_rng(simulation.seed)
            values = terms(**simulation.parameters).items()
            outcome = Outcome({name: Estimate(rng.normal(v, noise)) for name, v in values}, 100)
            yield simulation, (spoil and spoil(simulation.parameters, outcome, rng)) or outcome

    (space,) = search_spaces([landscape], {}, ranges)
    goal = Goal({name: Estimate(value, ERROR) for name, value in reference.items()}, 0, 100)
    search = Search(space, goal, Setup((), 100, True, 0), run)
    search.adapt(budget) if budget else search.grid()
    return search


@pytest.mark.parametrize(("a", "b"), [(2, 17), (9, 7), (19, 26)])
def test_finds_the_truth_and_its_twin(a, b):
    fit = judge(search_for(terms(a, b, "one")))
    good = [tuple(each.parameters.values()) for each in equally_good([fit])]
    assert {(a, b, "one"), (a, b, "twin")} <= set(good)
    assert len(good) <= 12
    assert all(kind != "other" for _, _, kind in good)
    assert (fit.matches_terms, fit.on_bound, fit.simulations) == (True, {}, 600)
    # The mean of |N(0, 1) − N(0, 1)| is 2/√π for each term.
    assert fit.between_replicas == pytest.approx(3 * 2 / math.sqrt(math.pi), rel=0.3)


@pytest.mark.parametrize("budget", [10, 11, 37, 150])
def test_keeps_to_the_budget(budget):
    assert search_for(terms(5, 5, "one"), budget=budget).simulations == budget


def test_the_order_of_arrival_changes_nothing():
    one, other = (judge(search_for(terms(4, 9, "one"), budget=200, backwards=b)) for b in (0, 1))
    assert (one.best, one.candidates, one.terms) == (other.best, other.candidates, other.terms)


def test_the_winners_cost_is_from_seeds_that_chose_nothing():
    search = search_for(terms(4, 9, "one"), budget=200)
    chose = {run.seed for trial in search.trials.values() for run in trial.ordered}
    fresh = search.winner.ordered
    assert not chose & {run.seed for run in fresh}
    assert judge(search).best.cost == pytest.approx(np.mean([run.partial_cost for run in fresh]))


def test_the_grid_gives_ten_runs_to_every_point():
    fit = judge(search_for(terms(3, 2, "other"), budget=None, a="1:4", b=[1, 2, 8]))
    assert [each.replicas for each in fit.candidates] == [10] * 36
    assert fit.best.parameters == {"a": 3, "b": 2, "kind": "other"}


def test_a_truth_out_of_range_lies_on_a_bound_and_does_not_fit():
    fit = judge(search_for(terms(20, 5, "one"), budget=200, a="1:10"))
    assert (fit.on_bound, fit.matches_terms) == ({"a": "upper"}, False)


def test_wide_scatter_is_inconclusive():
    assert judge(search_for(terms(9, 4, "one"), noise=0.5, budget=200)).matches_terms is None


def test_a_quiet_winner_that_misses_does_not_condemn_a_noisy_truth():
    def spoil(parameters, outcome, rng):
        # "one" always costs 4. "twin" is centred on the log, and costs 8 on average.
        shift = 4 * ERROR if parameters["kind"] == "one" else rng.normal(0, 10 * ERROR)
        return Outcome(outcome.estimates | {"x": Estimate(math.log(9 / 4) + shift)}, 100)

    fit = judge(search_for(terms(9, 4, "one"), noise=0, spoil=spoil, a=[9], b=[4], budget=60))
    assert (fit.best.parameters["kind"], fit.best.agrees, fit.matches_terms) == ("one", False, None)
    assert equally_good([fit])[1:] == [fit.alternative]


@pytest.mark.parametrize(
    "spoilt",
    [
        Outcome(failure="It broke."),
        Outcome({name: Estimate(value) for name, value in terms(9, 7, "one").items()}, 99),
        Outcome({"x": Estimate(math.log(9 / 7)), "y": Estimate.missing("too short")}, 100),
    ],
)
def test_flawed_runs_rank_last_however_close_they_come(spoilt):
    def spoil(parameters, outcome, rng):
        return spoilt if parameters["a"] > 6 else None

    fit = judge(search_for(terms(9, 7, "one"), spoil=spoil, budget=200))
    flawed = [each.parameters["a"] > 6 for each in fit.candidates]
    assert flawed == sorted(flawed) == [each.cost is None for each in fit.candidates]
    assert fit.failed_simulations == sum(flawed) > 0


def test_a_model_that_fails_now_and_then_is_still_fitted():
    def spoil(parameters, outcome, rng):
        return Outcome(failure="It broke.") if rng.random() < 0.1 else None

    best = judge(search_for(terms(4, 9, "one"), spoil=spoil)).best
    assert (best.parameters["a"], best.parameters["b"]) == (4, 9)


def test_predictions_equal_a_weighted_regression_at_each_point():
    (space,) = search_spaces([landscape], {}, {})
    rng = np.random.default_rng(0)
    known, pool = (rng.integers([30, 30, 3], size=(count, 3)) for count in (60, 8))
    gaps = [rng.normal(0, 5, (rng.integers(1, 4), 2)).tolist() for _ in known]
    squares = surrogate._squared_distances(space, pool, known)
    predicted = surrogate._predict(space, pool, known, squares, gaps)

    means = np.array([np.mean(each, axis=0) for each in gaps])
    for point, value in zip(pool, predicted, strict=True):
        offsets = np.log((known[:, :2] + 1) / (point[:2] + 1)) / np.log(30)
        distance = (offsets**2).sum(axis=1) + (known[:, 2] != point[2])
        weights = np.array([len(each) for each in gaps]) / (1 + abs(means).mean(axis=1)) ** 2
        weights /= (distance + surrogate._REACH**2) ** 4
        root = np.sqrt(weights / weights.sum())[:, None]
        rows = np.vstack([root * np.c_[np.ones(60), offsets], 1e-5**0.5 * np.eye(3)[1:]])
        level = np.linalg.lstsq(rows, np.vstack([root * means, np.zeros((2, 2))]))[0][0]
        assert value == pytest.approx(abs(level).sum(), rel=1e-5)
