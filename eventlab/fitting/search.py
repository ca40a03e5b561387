"""Spending a budget of simulations on one model, in batches that no number of workers changes."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from eventlab.fitting.surrogate import propose
from eventlab.fitting.trials import Goal, Trial
from eventlab.runtime.progress import Task, task
from eventlab.simulations.shape import Shape
from eventlab.simulations.simulation import Outcome, Setup, Simulation
from eventlab.simulations.space import Point, Space
from eventlab.simulations.tidy import in_words
from eventlab.text import number

#: The runs of each point of the grid, and the most that the search gives to one.
REPLICAS = 10
#: The winner's fresh runs, unless the budget is small.
FRESH = 20
#: Equally good: a mean cost within this many replica deviations of the best.
MARGIN = 1.5
#: The shares of the budget by which the survey, and then the proposing of new points, end.
_SURVEY, _REFINE = 0.17, 0.62
#: The budget is cut into about this many batches.
_BATCHES = 20
#: New points keep this share of an axis between them at first, and at last.
_WIDE, _FINE = 0.12, 0.01
#: A mean's error bar is this many standard errors long.
_HOPE = 2
#: The last batches bring no new points, which could no longer be replicated.
_LAST = 3
#: The points of the survey that are run first, to see whether the model can have a cost at all.
_PROBE = 5


def _fresh_runs(budget: int) -> int:
    return min(FRESH, max(budget // 6, 5))


def most_included(budget: int) -> int:
    """The runs that included candidates may take: a third of those of the search."""
    return (budget - _fresh_runs(budget)) // 3


@dataclass
class Search:
    """The trials of one model.

    Attributes:
        included: Parameters that are run in any case, also if they lie outside the space.
        choose: Picks the trial to confirm, in place of the one of lowest cost.
        winner: The runs of the best from fresh seeds. If no run has a cost, the least flawed trial.
    """

    space: Space
    goal: Goal
    setup: Setup
    run: Callable[[Sequence[Simulation]], Iterable[tuple[Simulation, Outcome]]]
    included: Sequence[dict[str, Any]] = ()
    choose: Callable[[Search], Trial] | None = None
    trials: dict[Point, Trial] = field(default_factory=dict)
    winner: Trial = field(default_factory=lambda: Trial({}))
    simulations: int = 0
    _outsiders: list[Trial] = field(default_factory=list)
    _progress: Task = field(default_factory=lambda: Task(""))
    _leader: Trial | None = None

    def ranked(self) -> list[Point]:
        return sorted(self.trials, key=lambda point: self.trials[point].standing)

    def candidates(self) -> list[Trial]:
        """Every trial, the best first."""
        return sorted([*self.trials.values(), *self._outsiders], key=lambda each: each.standing)

    def grid(self) -> None:
        """Give `REPLICAS` runs to every point of the grid."""
        points = self.space.grid(REPLICAS)
        total = len(points) * REPLICAS + FRESH
        with task(f"Fitting {self.space.model.name}", total) as self._progress:
            if self._begin(points, REPLICAS, total):
                for _ in range(REPLICAS - 1):
                    self._try(points)
            self._confirm(FRESH)

    def adapt(self, budget: int) -> None:
        """Survey the space, close in on the low costs, and then replicate the promising points."""
        fresh, rng = _fresh_runs(budget), np.random.default_rng(self.setup.seed)
        searching = budget - fresh
        with task(f"Fitting {self.space.model.name}", budget) as self._progress:
            survey = self._survey(math.ceil(_SURVEY * searching), searching // 2, rng)
            replicas = min(REPLICAS, most_included(budget) // max(len(self.included), 1))
            if self._begin(survey, replicas, searching):
                self._close_in(searching, max(budget // _BATCHES, 4), rng)
            self._confirm(fresh)

    def _begin(self, points: list[Point], replicas: int, most: int) -> bool:
        """Run `points` once and the included `replicas` times, unless a probe finds no hope.

        There is none if runs from across the space, its corners and its defaults all lack one term.
        """
        included = [self._trial_of(parameters) for parameters in self.included]
        probe = points[:: math.ceil(len(points) / _PROBE)]
        rest = [point for point in points if point not in probe]
        self._replicate(included)
        self._try(probe)
        if self._all_lack_a_term():
            further = [each for each in dict.fromkeys(self.space.landmarks()) if each not in probe]
            spare = most - self.simulations - len(rest) - (replicas - 1) * len(included)
            self._try(further[: max(spare, 0)])
            if self._all_lack_a_term() and self.simulations >= _PROBE:
                return False
        self._try(rest)
        for _ in range(replicas - 1):
            self._replicate(included)
        return True

    def _all_lack_a_term(self) -> bool:
        lacks = (run.lacks for trial in self.candidates() for run in trial.runs.values())
        return bool(frozenset.intersection(*lacks))

    def _trial_of(self, parameters: dict[str, Any]) -> Trial:
        trial = Trial(parameters)
        if (point := self.space.point(parameters)) is None:
            self._outsiders.append(trial)
        else:
            self.trials[point] = trial
        return trial

    def _close_in(self, searching: int, batch: int, rng: np.random.Generator) -> None:
        rounds = int((_REFINE * searching - self.simulations) / batch)
        for apart in np.geomspace(_FINE, _WIDE, max(rounds, 0))[::-1]:
            self._try(self._new_points(batch, apart, rng))
        while (left := searching - self.simulations) > 0:
            size, (promising, rest) = min(batch, left), self._contenders()
            points = promising[:size]
            if len(points) < size and left > _LAST * batch:
                points += self._new_points(size - len(points), 0, rng)
            if not (points := [*points, *rest][:size]):
                break
            self._try(points)

    def _survey(self, count: int, most: int, rng: np.random.Generator) -> list[Point]:
        """The whole space if it has at most `most` points, or else a Latin hypercube."""
        axes = self.space.axes
        if math.prod(len(axis.values) for axis in axes) <= most:
            return list(itertools.product(*(range(len(axis.values)) for axis in axes)))
        # Each combination of choices gets a hypercube of its own, as far as the count allows.
        choices = math.prod(len(axis.values) for axis in axes if not axis.numeric)
        each = max(1, round(count / choices))
        points: list[Point] = []
        for choice in rng.choice(choices, min(choices, count), replace=False).tolist():
            columns = []
            for axis in axes:
                if axis.numeric:
                    columns.append(axis.nearest((rng.permutation(each) + 0.5) / each).tolist())
                else:
                    choice, at = divmod(choice, len(axis.values))
                    columns.append([at] * each)
            points += zip(*columns, strict=True)
        return list(dict.fromkeys(points))

    def _new_points(self, count: int, apart: float, rng: np.random.Generator) -> list[Point]:
        points = self.ranked()
        gaps = [[self.goal.gaps(run) for run in self.trials[point].sound] for point in points]
        if not (self.space.axes and any(gaps)):
            return []
        return propose(self.space, points, gaps, count, apart, rng)

    def _contenders(self) -> tuple[list[Point], list[Point]]:
        """The points that may take more runs: those that may be as good as the best, and the rest.

        Both are in the order of the lower end of their mean's error bar.
        """
        trials = {point: self.trials[point] for point in self.ranked() if self.trials[point].sound}
        leaders = list(trials.values())[:REPLICAS]
        deviations = [each.deviation for each in leaders if each.deviation is not None]
        noise = float(np.median(deviations)) if deviations else 0

        def hope(trial: Trial) -> tuple[float, float]:
            tier, cost = trial.standing
            return tier, cost - _HOPE * max(noise, trial.deviation or 0) / len(trial.runs) ** 0.5

        hopes = {point: hope(each) for point, each in trials.items() if len(each.runs) < REPLICAS}
        points = sorted(hopes, key=hopes.__getitem__)
        if not (points and deviations):
            return points, []
        tier, best = leaders[0].standing
        close = sum(each <= (tier, best + MARGIN * noise) for each in hopes.values())
        return points[:close], points[close:]

    def _try(self, points: list[Point]) -> None:
        """Give each of `points` one more run."""
        for point in points:
            if point not in self.trials:
                self.trials[point] = Trial(self.space.parameters(point))
        self._replicate([self.trials[point] for point in points])

    def _replicate(self, trials: list[Trial]) -> None:
        self._simulate([(each, len(each.runs)) for each in trials if len(each.runs) < REPLICAS])

    def _confirm(self, count: int) -> None:
        self.winner = self.choose(self) if self.choose else self.candidates()[0]
        if self.winner.sound or self.simulations < _PROBE:
            self.winner = Trial(self.winner.parameters)
            self._simulate([(self.winner, -1 - each) for each in range(count)], shaped=True)

    def shapes(self, trial: Trial) -> list[Shape]:
        """Those of its sound runs. Any that an earlier release stored without one is made again."""
        lacking = [at for at, run in trial.runs.items() if not (run.flaw or run.shape)]
        self._simulate([(trial, replica) for replica in lacking], shaped=True)
        return [run.shape for run in trial.sound]

    def _simulate(self, wanted: list[tuple[Trial, int]], *, shaped: bool = False) -> None:
        model = self.space.model
        batch = [
            Simulation(self.setup, model, each.parameters, replica, shaped)
            for each, replica in wanted
        ]
        owners = {each.key: trial for each, (trial, _) in zip(batch, wanted, strict=True)}
        for simulation, outcome in self.run(batch):
            trial = owners[simulation.key]
            self.simulations += simulation.replica not in trial.runs
            trial.runs[simulation.replica] = self.goal.score(simulation, outcome)
            self._show(trial)

    def _show(self, trial: Trial) -> None:
        if trial.sound and (self._leader is None or trial.standing <= self._leader.standing):
            self._leader = trial
            varied = in_words({axis.name: trial.parameters[axis.name] for axis in self.space.axes})
            self._progress.description = (
                f"Fitting {self.space.model.name} (best so far: {varied}, S = {number(trial.cost)})"
            )
        self._progress.advance()
