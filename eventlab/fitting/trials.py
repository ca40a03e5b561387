"""Scoring simulations against the reference, and ranking the candidates that they belong to."""

import math
import statistics
from dataclasses import dataclass, field
from typing import Any

from eventlab.comparing.cost import cost, sigma
from eventlab.results.measurement import Estimate
from eventlab.simulations.shape import Shape
from eventlab.simulations.simulation import Outcome, Simulation


@dataclass(frozen=True)
class Run:
    """A simulation, set against the reference.

    Attributes:
        estimates: Those of the terms that it has.
        partial_cost: The sum over those terms, which is S only if there is no `flaw`.
        flaw: Why it has no S: it failed, ended early or lacks a term.
        lacks: The terms that it lacks, if it ran to its end.
    """

    seed: int
    estimates: dict[str, Estimate]
    partial_cost: float
    flaw: str | None
    lacks: frozenset[str] = frozenset()
    shape: Shape = field(default_factory=dict)


@dataclass(frozen=True)
class Goal:
    """What runs are held against: the reference's estimate of each term, length and shape."""

    estimates: dict[str, Estimate]
    floor: float
    events: int
    shape: Shape = field(default_factory=dict)

    def score(self, simulation: Simulation, outcome: Outcome) -> Run:
        flaw = outcome.failure
        sized = simulation.model.size in simulation.parameters
        if not flaw and outcome.events < self.events and not sized:
            flaw = f"It ended after {outcome.events:,} of {self.events:,} events."
        if flaw:
            return Run(simulation.seed, {}, 0.0, flaw)
        found = cost(self.estimates, outcome.estimates, self.estimates, self.floor)
        if found.left_out:
            term = next(iter(found.left_out))
            reason = outcome.estimates.get(term, Estimate.missing("not measured")).reason
            flaw = f"It has no {term}: {reason}."
        estimates = {term: outcome.estimates[term] for term in found.terms}
        return Run(
            simulation.seed,
            estimates,
            found.total or 0.0,
            flaw,
            frozenset(found.left_out),
            outcome.shape,
        )

    def gaps(self, run: Run) -> list[float]:
        """Each term's (õ − o) / σ, for a run without a flaw."""
        return [
            (run.estimates[term].value - ours.value) / sigma(ours, self.floor)  # type: ignore[operator]
            for term, ours in self.estimates.items()
        ]


@dataclass(eq=False)
class Trial:
    """Parameters, and their runs by replica. No property depends on the order of arrival."""

    parameters: dict[str, Any]
    runs: dict[int, Run] = field(default_factory=dict)

    @property
    def ordered(self) -> list[Run]:
        return [self.runs[replica] for replica in sorted(self.runs, key=abs)]

    @property
    def sound(self) -> list[Run]:
        return [run for run in self.ordered if not run.flaw]

    @property
    def cost(self) -> float | None:
        """The mean S of the runs that have one."""
        costs = [run.partial_cost for run in self.sound]
        return statistics.fmean(costs) if costs else None

    @property
    def deviation(self) -> float | None:
        """The standard deviation of S among them."""
        costs = [run.partial_cost for run in self.sound]
        return statistics.stdev(costs) if len(costs) > 1 else None

    @property
    def standing(self) -> tuple[float, float]:
        """What ranks trials; lower is better. It is (0, mean S) where no run has a flaw.

        Flaws never help. The mean is divided by the share of sound runs, and a trial that is
        mostly flawed comes after all that are not. Last come those without a sound run, by the
        number of terms that they do have.
        """
        if (mean := self.cost) is not None:
            share = len(self.sound) / len(self.runs)
            return int(share <= 0.5), mean / share
        most = max(len(run.estimates) for run in self.runs.values())
        costs = [run.partial_cost for run in self.runs.values() if len(run.estimates) == most]
        return 2 + 1 / (1 + most), math.fsum(costs) / len(costs)
