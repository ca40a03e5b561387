"""The result of a sweep."""

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from itertools import groupby
from typing import TYPE_CHECKING, Any, Self

from eventlab.report.tables import listed
from eventlab.results import Reportable
from eventlab.results.measurement import Estimate
from eventlab.results.migrations import name_from_format_1
from eventlab.runtime.files import PathLike
from eventlab.simulations.simulation import Outcome
from eventlab.simulations.space import Space
from eventlab.simulations.tidy import in_words, row
from eventlab.text import counted
from eventlab.version import __version__

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2


@dataclass(frozen=True)
class Run:
    """One run: the values of the varied parameters, and the seed with which it can be repeated."""

    parameters: dict[str, Any]
    replica: int
    seed: int
    outcome: Outcome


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
    runs: list[Run]
    replicas: int
    events: int | None
    directed: bool
    settings: dict[str, dict[str, Any]]
    seed: int
    files: Sequence[PathLike] = ()
    version: str = __version__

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
        return list(dict.fromkeys(name for run in self.runs for name in run.outcome.estimates))

    @cached_property
    def means(self) -> list[Mean]:
        means = []
        for start in range(0, len(self.runs), self.replicas):
            runs = self.runs[start : start + self.replicas]
            for name in self.estimates:
                found = (_estimate(run.outcome, name).value for run in runs)
                values = [each for each in found if each is not None]
                mean = statistics.fmean(values) if values else None
                deviation = statistics.stdev(values) if len(values) > 1 else None
                means.append(Mean(runs[0].parameters, name, mean, deviation, len(values)))
        return means

    def rows(self) -> list[dict[str, Any]]:
        """The rows of `to_pandas`."""
        return [
            row(
                {},
                run.parameters,
                {"replica": run.replica, "seed": run.seed, "events": run.outcome.events}
                | {"estimate": name, **vars(_estimate(run.outcome, name))},
            )
            for run in self.runs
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
            "version": self.version,
            "seed": self.seed,
            "model": self.space.model.name,
            **self.space.to_dict(),
            "events": self.events,
            "directed": self.directed,
            "replicas": self.replicas,
            "settings": self.settings,
            "simulations": len(self.runs),
            "findings": self.findings(),
            "means": self.mean_rows(),
            "rows": self.rows(),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        space, runs = Space.from_dict(data["model"], data), []
        renamed = name_from_format_1 if data["format"] == 1 else str
        names = [axis.name for axis in space.axes]

        def run_of(row: Mapping[str, Any]) -> tuple[Any, ...]:
            varied = {name: row.get(f"parameter_{name}", row.get(name)) for name in names}
            return varied, row["replica"], row["seed"], row["events"]

        for (*identity, events), group in groupby(data["rows"], run_of):
            estimates = {
                renamed(row["estimate"]): Estimate(*(row[each.name] for each in fields(Estimate)))
                for row in group
            }
            # A run that failed has no events, and its failure is the reason in every row.
            failed = Outcome(failure=next(iter(estimates.values())).reason)
            varied, replica, seed = identity
            runs.append(
                Run(varied, replica, seed, Outcome(estimates, events) if events else failed)
            )
        facts = data["replicas"], data["events"], data.get("directed", True), data["settings"]
        return cls(space, runs, *facts, data["seed"], version=data["version"])

    def findings(self) -> list[str]:
        outcomes = [run.outcome for run in self.runs]
        lengths = sorted({each.events for each in outcomes if not each.failure})
        span = " to ".join(dict.fromkeys(f"{lengths[end]:,}" for end in (0, -1)))
        fixed = f", with {in_words(self.space.fixed)}" if self.space.fixed else ""
        notes = [
            f"Swept {self.title}{fixed}: {counted(len(outcomes) // self.replicas, 'setting')}, "
            f"each with {counted(self.replicas, 'run')} of {span} events"
            + ("." if self.directed else ", measured as undirected.")
        ]
        if failures := [each.failure for each in outcomes if each.failure]:
            notes.append(f"{counted(len(failures), 'run')} failed. For example: {failures[0]}")
        for name in self.estimates:
            reasons = Counter(_estimate(each, name).reason for each in outcomes if not each.failure)
            del reasons[None]
            if reasons:
                lacking, reason = counted(reasons.total(), "run"), reasons.most_common(1)[0][0]
                notes.append(f"{name} is missing in {lacking}, which no mean counts: {reason}.")
            if limits := sum(bool(_estimate(each, name).limit) for each in outcomes):
                runs = counted(limits, "run")
                notes.append(f"{name} is only a limit in {runs}, and the means take it as a value.")
        return notes


def _estimate(outcome: Outcome, name: str) -> Estimate:
    return outcome.estimates.get(name) or Estimate.missing(outcome.failure or "was not measured")
