"""What a search shows: its winner, the parameters that are as good, and whether the model fits."""

import itertools
import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from eventlab.comparing.cost import AGREEMENT, combined_errors, sigma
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
    """

    model: str
    parameters: dict[str, Any]
    cost: float | None
    deviation: float | None
    replicas: int
    failed: int
    failure: str | None
    agrees: bool | None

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
        name = search.space.model.name
        return cls(name, trial.parameters, trial.cost, trial.deviation, *runs, agrees)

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
    """

    reference: Estimate
    model: Estimate
    cost: float | None = None
    gap: float | None = None
    loose: bool = False

    @property
    def agrees(self) -> bool:
        return self.gap is not None and self.gap <= AGREEMENT


@dataclass(frozen=True)
class ModelFit:
    """How one model fared.

    Attributes:
        best: The winner, with its cost from fresh seeds.
        candidates: All that were tried, the winner first, with their costs from the search.
        adequate: Whether every term agrees; None if the runs scatter too widely to tell, if the
            log is too `thin`, or if there is an `alternative`.
        thin: Whether the log lacks most of the terms, so that agreement on the rest shows little.
        alternative: Where the winner misses the log, an equally good candidate that does not.
        between_replicas: The mean S between two fresh runs: about the cost of a perfect fit.
        on_bound: The parameters at an end of their range, each "lower" or "upper".
        best_seed: That of the fresh run with the lowest cost, unless all of them failed.
        standing: What ranks models; lower is better.
    """

    space: Space
    best: Candidate
    candidates: list[Candidate]
    terms: dict[str, Term]
    adequate: bool | None
    thin: bool
    alternative: Candidate | None
    between_replicas: float | None
    on_bound: dict[str, str]
    best_seed: int | None
    simulations: int
    failures: dict[str, int]
    standing: tuple[float, float]

    @property
    def model(self) -> str:
        return self.best.model


def judge(search: Search, thin: bool = False) -> ModelFit:
    goal, winner, space = search.goal, search.winner, search.space
    trials = [search.trials[point] for point in search.ranked()]
    # Runs that lack a term still show how the others do, where there are no better ones.
    shown = winner.sound or [run for run in winner.ordered if run.estimates]
    terms = {name: _term(goal, name, shown) for name in goal.estimates}
    adequate: bool | None = winner.standing[0] == 0 and all(t.agrees for t in terms.values())
    best, candidates = Candidate.of(search, winner), [Candidate.of(search, t) for t in trials]
    agreeing = (each for each in candidates[1:] if each.agrees and each.is_as_good_as(best))
    alternative = None if adequate else next(agreeing, None)
    loose = sum(term.loose for term in terms.values()) >= LOOSE_TERMS * len(terms)
    if alternative or (adequate and (loose or thin)):
        adequate = None
    pairs = itertools.combinations(map(goal.gaps, winner.sound), 2)
    between = [sum(abs(a - b) for a, b in zip(*pair, strict=True)) for pair in pairs]
    ends = ((axis, winner.parameters[axis.name]) for axis in space.axes if axis.numeric)
    flaws = Counter(run.flaw for each in (*trials, winner) for run in each.ordered if run.flaw)
    return ModelFit(
        space,
        best,
        candidates,
        terms,
        adequate,
        thin,
        alternative,
        statistics.fmean(between) if between else None,
        {
            axis.name: "lower" if value == axis.values[0] else "upper"
            for axis, value in ends
            if value in (axis.values[0], axis.values[-1])
        },
        min(shown, key=lambda run: run.partial_cost).seed if shown else None,
        search.simulations,
        dict(flaws.most_common()),
        winner.standing,
    )


def _term(goal: Goal, name: str, runs: list[Run]) -> Term:
    ours = goal.estimates[name]
    assert ours.value is not None
    values: list[Any] = [run.estimates[name].value for run in runs if name in run.estimates]
    if len(values) < 2:
        return Term(ours, Estimate.missing("the model's runs lack it"))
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
    )


def equally_good(ranking: Sequence[ModelFit]) -> list[Candidate]:
    """The winner, then the candidates of any model that the log cannot tell from it."""
    best, *rivals = (each for fit in ranking for each in (fit.best, *fit.candidates[1:]))
    close = sorted((e for e in rivals if e.is_as_good_as(best)), key=lambda each: each.cost or 0)
    return [] if best.cost is None else [best, *close]
