"""The result of a sweep."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from eventlab.report.tables import listed
from eventlab.results import Reportable
from eventlab.results.measurement import Estimate
from eventlab.runtime.files import PathLike
from eventlab.simulations.simulation import Outcome, Setup, Simulation
from eventlab.simulations.space import Space
from eventlab.simulations.tidy import in_words, row
from eventlab.text import counted
from eventlab.version import __version__

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


@dataclass(frozen=True)
class Mean:
    """An estimate at one setting: its mean and standard deviation over the `runs` that have it."""

    parameters: dict[str, Any]
    estimate: str
    mean: float | None
    deviation: float | None
    runs: int


@dataclass(eq=False, repr=False)
class Sweep(Reportable):
    """What `sweep` gives. `to_pandas` has every run, and `means` sums up each setting."""

    space: Space
    setup: Setup
    replicas: int
    runs: list[tuple[Simulation, Outcome]]
    files: Sequence[PathLike] = ()

    json_name = "sweep.json"

    def __repr__(self) -> str:
        return f"<Sweep of {self.title}: {counted(len(self.runs), 'run')}>"

    @property
    def input_files(self) -> Sequence[PathLike]:
        return self.files

    @property
    def title(self) -> str:
        return f"{self.space.model.name} over {listed(axis.name for axis in self.space.axes)}"

    @cached_property
    def estimates(self) -> list[str]:
        """The names of the estimates."""
        return list(dict.fromkeys(name for _, each in self.runs for name in each.estimates))

    def _varied(self, simulation: Simulation) -> dict[str, Any]:
        return {axis.name: simulation.parameters[axis.name] for axis in self.space.axes}

    @cached_property
    def means(self) -> list[Mean]:
        means = []
        for start in range(0, len(self.runs), self.replicas):
            runs = self.runs[start : start + self.replicas]
            for name in self.estimates:
                found = (_estimate(outcome, name).value for _, outcome in runs)
                values = [each for each in found if each is not None]
                mean = statistics.fmean(values) if values else None
                deviation = statistics.stdev(values) if len(values) > 1 else None
                means.append(Mean(self._varied(runs[0][0]), name, mean, deviation, len(values)))
        return means

    def rows(self) -> list[dict[str, Any]]:
        """The rows of `to_pandas`."""
        return [
            row(
                {},
                self._varied(simulation),
                {"replica": simulation.replica, "seed": simulation.seed, "events": outcome.events}
                | {"estimate": name, **vars(_estimate(outcome, name))},
            )
            for simulation, outcome in self.runs
            for name in self.estimates
        ]

    def mean_rows(self) -> list[dict[str, Any]]:
        return [
            row({}, each.parameters, {k: v for k, v in vars(each).items() if k != "parameters"})
            for each in self.means
        ]

    def to_pandas(self) -> pd.DataFrame:
        """A row for each run and estimate, with the varied parameters and the run's seed."""
        import pandas as pd

        return pd.DataFrame(self.rows())

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": __version__,
            "seed": self.setup.seed,
            "model": self.space.model.name,
            **self.space.to_dict(),
            "events": self.setup.events,
            "replicas": self.replicas,
            "settings": {each.name: settings for each, settings in self.setup.plan()},
            "simulations": len(self.runs),
            "findings": self.findings(),
            "means": self.mean_rows(),
            "rows": self.rows(),
        }

    def findings(self) -> list[str]:
        outcomes = [outcome for _, outcome in self.runs]
        lengths = sorted({each.events for each in outcomes if not each.failure})
        span = " to ".join(dict.fromkeys(f"{lengths[end]:,}" for end in (0, -1)))
        fixed = f", with {in_words(self.space.fixed)}" if self.space.fixed else ""
        notes = [
            f"Swept {self.title}{fixed}: {counted(len(outcomes) // self.replicas, 'setting')}, "
            f"each with {counted(self.replicas, 'run')} of {span} events."
        ]
        if failures := [each.failure for each in outcomes if each.failure]:
            notes.append(f"{counted(len(failures), 'run')} failed. For example: {failures[0]}")
        for name in self.estimates:
            reasons = Counter(_estimate(each, name).reason for each in outcomes if not each.failure)
            del reasons[None]
            if reasons:
                lacking, reason = counted(reasons.total(), "run"), reasons.most_common(1)[0][0]
                notes.append(f"{name} is missing in {lacking}; for example, it {reason}.")
        return notes


def _estimate(outcome: Outcome, name: str) -> Estimate:
    return outcome.estimates.get(name) or Estimate.missing(outcome.failure or "was not measured")
