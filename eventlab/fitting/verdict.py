"""What a search shows: its winner, the parameters that are as good, and whether the model fits."""

import itertools
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eventlab.comparing.cost import AGREEMENT, combined_errors, floor_decides, sigma
from eventlab.fitting.checks import OF_DEGREES, Check, check_shape
from eventlab.fitting.search import MARGIN, Search
from eventlab.fitting.trials import Goal, Run, Trial
from eventlab.results.measurement import Estimate
from eventlab.simulations.space import Space
from eventlab.simulations.tidy import in_words

#: A term is loose if replicas scatter by this many of the reference's errors, and by this share
#: of its value. With `LOOSE_TERMS` of the terms loose, agreement shows nothing.
LOOSE_ERRORS, LOOSE_SHARE, LOOSE_TERMS = 3.0, 0.1, 1 / 4
#: Fewer runs than this say too little about their scatter to agree or disagree with the log.
LEAST_RUNS = 5


@dataclass(frozen=True)
class Candidate:
    """Parameters that were tried.

    Attributes:
        cost: The mean S of its runs; None if none of them has every term.
        deviation: The standard deviation of S between those runs.
        replicas: How many runs it had.
        failed: How many of them failed, ended early or lack a term.
        failure: What went wrong with the first of those.
        agrees: Whether the log is within 3 combined errors of its runs on every term; None if
            they are too few to tell.
        included: Whether the user named it.
    """

    model: str
    parameters: dict[str, Any]
    cost: float | None
    deviation: float | None
    replicas: int
    failed: int
    failure: str | None
    agrees: bool | None
    included: bool = False

    @property
    def label(self) -> str:
        return f"{self.model}({in_words(self.parameters)})"

    @classmethod
    def of(cls, search: Search, trial: Trial) -> Candidate:
        goal, sound, agrees = search.goal, trial.sound, None
        if len(sound) >= LEAST_RUNS:
            agrees = all(_term(goal, name, sound).agrees for name in goal.estimates)
        flaws = [run.flaw for run in trial.ordered if run.flaw]
        runs = len(trial.runs), len(flaws), next(iter(flaws), None)
        name, included = search.space.model.name, trial.parameters in search.included
        return cls(name, trial.parameters, trial.cost, trial.deviation, *runs, agrees, included)

    def is_as_good_as(self, best: Candidate) -> bool:
        """Whether the log cannot tell this candidate from `best`.

        The log is one draw, as a replica is. Another draw would move the costs by about a
        replica's deviation, so a smaller gap is no evidence, however many runs confirm it. Wide
        scatter raises even the true parameters' mean cost, so a candidate that could have made
        the log may use its own deviation.
        """
        if self.cost is None or best.cost is None or 2 * self.failed >= self.replicas:
            return False
        if best.agrees and self.agrees is False:
            return False
        spread = max(best.deviation or 0, (self.deviation or 0) if self.agrees else 0)
        return self.cost / (1 - self.failed / self.replicas) <= best.cost + MARGIN * spread


@dataclass(frozen=True)
class Term:
    """One term of the cost, over the winner's fresh runs.

    Attributes:
        model: Their mean, with their standard deviation as its error.
        cost: Their mean |o − õ| / σ.
        gap: How far the reference lies from their mean, in combined errors.
        loose: Whether they scatter so widely that the term can hardly disagree.
        floored: Whether it would disagree but for the floor under the reference's error.
    """

    reference: Estimate
    model: Estimate
    cost: float | None = None
    gap: float | None = None
    loose: bool = False
    floored: bool = False

    @property
    def agrees(self) -> bool:
        return self.gap is not None and self.gap <= AGREEMENT


@dataclass(frozen=True)
class ModelFit:
    """How one model fared.

    Attributes:
        best: The winner, with its cost from fresh seeds.
        candidates: All that were tried, the winner first, with their costs from the search.
        checks: How the winner's fresh runs do on the shape of the graph, which was not fitted.
        matches_terms: Whether every term agrees; None if the runs scatter too widely to tell, if
            the log is too `thin`, or if there is an `alternative`.
        adequate: Whether it matches the terms and passes every check; None if either is in doubt.
        thin: Whether the log lacks most of the terms, so that agreement on the rest shows little.
        alternative: Where the winner misses the log, an equally good candidate that does not.
        between_replicas: The mean S between two fresh runs: about the cost of a perfect fit.
        on_bound: The parameters at an end of their range, each "lower" or "upper".
        passed_over: The candidate of lowest cost, if it lost a tie by its nodes or degrees.
        best_seed: That of the fresh run with the lowest cost, unless all of them failed.
        failure: The commonest flaw among the `failed_simulations`.
    """

    space: Space
    best: Candidate
    candidates: list[Candidate]
    terms: dict[str, Term]
    checks: dict[str, Check]
    matches_terms: bool | None
    adequate: bool | None
    between_replicas: float | None
    on_bound: dict[str, str]
    simulations: int
    failed_simulations: int
    failure: str | None = None
    thin: bool = False
    alternative: Candidate | None = None
    passed_over: Candidate | None = None
    best_seed: int | None = None

    @property
    def misses(self) -> list[str]:
        """The checks that it fails."""
        return [name for name, check in self.checks.items() if check.passes is False]

    @property
    def model(self) -> str:
        return self.best.model


def break_tie(search: Search) -> Trial:
    """The trial of lowest cost or, if that matches the terms but not the degrees, one that does.

    The terms often cannot tell parameters apart whose graphs differ plainly. Choosing among those
    by chance would condemn a model on a log of its own.
    """
    trials = search.candidates()
    leader = Candidate.of(search, trials[0])
    for trial in trials if leader.agrees and search.goal.shape else ():
        if len(trial.sound) >= LEAST_RUNS and _stands_in(search, trial, leader):
            return trial
    return trials[0]


def _stands_in(search: Search, trial: Trial, best: Candidate) -> bool:
    """Whether a trial is as good as `best`, and also has the log's nodes and degrees."""
    if not Candidate.of(search, trial).is_as_good_as(best):
        return False
    checks = check_shape(search.goal.shape, search.shapes(trial))
    return all(check.passes is not False for check in checks.values())


def judge(search: Search, thin: bool = False) -> ModelFit:
    goal, winner, space = search.goal, search.winner, search.space
    lowest = search.candidates()[0]
    trials = sorted(search.candidates(), key=lambda each: each.parameters != winner.parameters)
    # Runs that lack a term still show how the others do, where there are no better ones.
    shown = winner.sound or [run for run in winner.ordered if run.estimates]
    terms = {name: _term(goal, name, shown) for name in goal.estimates}
    agrees = winner.standing[0] == 0 and all(term.agrees for term in terms.values())
    best, candidates = Candidate.of(search, winner), [Candidate.of(search, t) for t in trials]
    agreeing = (each for each in candidates[1:] if each.agrees and each.is_as_good_as(best))
    alternative = None if agrees else next(agreeing, None)
    loose = sum(term.loose for term in terms.values()) >= LOOSE_TERMS * len(terms)
    matches = None if alternative or (agrees and (loose or thin)) else agrees
    checks = check_shape(goal.shape, [run.shape for run in shown])
    misses = {name for name, check in checks.items() if check.passes is False}
    if agrees and misses and misses <= OF_DEGREES:
        rivals = (Candidate.of(search, t) for t in trials[1:] if _stands_in(search, t, best))
        alternative = next(rivals, None)
    adequate = matches
    if agrees and not all(check.passes for check in checks.values()):
        adequate = False if misses and not alternative else None
    pairs = itertools.combinations(map(goal.gaps, winner.sound), 2)
    between = [sum(abs(a - b) for a, b in zip(*pair, strict=True)) for pair in pairs]
    ends = ((axis, winner.parameters[axis.name]) for axis in space.axes if axis.numeric)
    runs = (run for each in dict.fromkeys([*trials, winner]) for run in each.ordered)
    flaws = Counter(run.flaw for run in runs if run.flaw)
    return ModelFit(
        space,
        best,
        candidates,
        terms,
        checks,
        matches,
        adequate,
        statistics.fmean(between) if between else None,
        {
            axis.name: "lower" if value == axis.values[0] else "upper"
            for axis, value in ends
            if value in (axis.values[0], axis.values[-1])
        },
        search.simulations,
        flaws.total(),
        max(flaws, key=flaws.__getitem__, default=None),
        thin,
        alternative,
        None if lowest is trials[0] else Candidate.of(search, lowest),
        min(shown, key=lambda run: run.partial_cost).seed if shown else None,
    )


def _term(goal: Goal, name: str, runs: list[Run]) -> Term:
    ours = goal.estimates[name]
    assert ours.value is not None
    values: list[Any] = [run.estimates[name].value for run in runs if name in run.estimates]
    if len(values) < 2:
        lacking = Estimate.missing("the model's runs lack it")
        return Term(ours, Estimate(values[0]) if values else lacking)
    mean, scatter, error = (
        statistics.fmean(values),
        statistics.stdev(values),
        sigma(ours, goal.floor),
    )
    theirs = Estimate(mean, scatter)
    return Term(
        ours,
        theirs,
        statistics.fmean(abs(each - ours.value) for each in values) / error,
        combined_errors(ours, theirs, goal.floor),
        scatter > max(LOOSE_ERRORS * error, LOOSE_SHARE * abs(ours.value)),
        floor_decides(ours, theirs, goal.floor),
    )


def equally_good(ranking: Sequence[ModelFit]) -> list[Candidate]:
    """The winner, then the candidates of any model that the log cannot tell from it."""
    best, *rivals = (each for fit in ranking for each in (fit.best, *fit.candidates[1:]))
    close = sorted((e for e in rivals if e.is_as_good_as(best)), key=lambda each: each.cost or 0)
    return [] if best.cost is None else [best, *close]
