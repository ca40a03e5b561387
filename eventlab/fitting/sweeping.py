"""`sweep`: run a model over a grid of parameters, and measure every run."""

from __future__ import annotations

import statistics
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from eventlab import __version__
from eventlab.errors import EventlabError
from eventlab.fitting.figures import sweep_panels
from eventlab.fitting.simulation import Outcome, Setup, Simulation
from eventlab.fitting.space import Space, sweep_space
from eventlab.fitting.store import describe_setup
from eventlab.fitting.tidy import columns, row
from eventlab.fitting.trials import in_words
from eventlab.fitting.workers import running
from eventlab.generating import find
from eventlab.measurement import Estimate
from eventlab.parameters import parse_count
from eventlab.report import Block, Document, Reportable, Section, Table
from eventlab.report.tables import listed, shown
from eventlab.runtime.files import PathLike
from eventlab.runtime.progress import task
from eventlab.runtime.threads import using_threads
from eventlab.text import counted

if TYPE_CHECKING:
    import pandas as pd

    from eventlab.observables import Choice

FORMAT = 1
#: The settings that a terminal shows.
_SHOWN = 60


def sweep(
    model: Any,
    vary: Mapping[str, Any],
    *,
    fix: Mapping[str, Any] | None = None,
    replicas: int = 5,
    events: int | None = None,
    only: Choice = "signature",
    settings: Mapping[str, object] | None = None,
    store: PathLike | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Sweep:
    """Run a model at every combination of the values in `vary`, and measure each run.

    Args:
        model: A model's name or function.
        vary: Each parameter's values, listed or as on the command line: `{"m": range(1, 31),
            "phi0": "0.01,1"}`. The figures have the first on their x axis.
        fix: Other parameters, where they are not to have their defaults.
        replicas: The runs at each combination.
        events: The length of a run, as for `generate`.
        only, settings: What to measure, as for `measure`.
        store, scheduler, executor, seed, threads: As for `fit`.
    """
    from eventlab.measuring import make_plan

    space = sweep_space(find(model), fix or {}, vary)
    replicas = parse_count("--replicas", replicas)
    events = None if events is None else parse_count("--events", events)
    plan, seed = make_plan(only, (), settings), parse_count("--seed", seed, at_least=0)
    setup = Setup.of(plan, events, True, seed)
    simulations = [
        Simulation(setup, space.model, parameters, replica)
        for parameters in map(space.parameters, space.grid(replicas))
        for replica in range(replicas)
    ]
    about = {"command": "sweep", "replicas": replicas} | describe_setup(setup, [space])
    outcomes = {}
    with (
        using_threads(threads),
        running(about, store, scheduler, executor) as run,
        task(f"Sweeping {space.model.name}", len(simulations)) as progress,
    ):
        for simulation, outcome in run(simulations):
            outcomes[simulation.key] = outcome
            progress.advance()
    runs = [(each, outcomes[each.key]) for each in simulations]
    if all(outcome.failure for _, outcome in runs):
        raise EventlabError(f"Every simulation failed. {runs[0][1].failure}")
    return Sweep(space, setup, replicas, runs, [store] if store else [])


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
        return f"<Sweep of {self._title}: {counted(len(self.runs), 'run')}>"

    @property
    def input_files(self) -> Sequence[PathLike]:
        return self.files

    @property
    def _title(self) -> str:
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

    def _mean_rows(self) -> list[dict[str, Any]]:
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
            "findings": self._findings(),
            "means": self._mean_rows(),
            "rows": self.rows(),
        }

    def _findings(self) -> list[str]:
        outcomes = [outcome for _, outcome in self.runs]
        lengths = sorted({each.events for each in outcomes if not each.failure})
        span = " to ".join(dict.fromkeys(f"{lengths[end]:,}" for end in (0, -1)))
        fixed = f", with {in_words(self.space.fixed)}" if self.space.fixed else ""
        notes = [
            f"Swept {self._title}{fixed}: {counted(len(outcomes) // self.replicas, 'setting')}, "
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

    def _table(self, most: int | None = None) -> Table:
        width, names = len(self.estimates), [axis.name for axis in self.space.axes]
        starts = range(0, len(self.means), width)
        rows = [
            [
                ", ".join(map(str, self.means[start].parameters.values())),
                *(
                    shown(Estimate(each.mean, each.deviation))
                    for each in self.means[start : start + width]
                ),
            ]
            for start in starts[:most]
        ]
        caption = "Mean ± standard deviation over replicas"
        if len(rows) < len(starts):
            caption += f" ({len(rows)} of {len(starts):,} settings; --json and --report have all)"
        return Table([", ".join(names), *self.estimates], rows, "l" + "r" * width, f"{caption}:")

    def summary(self) -> list[Block]:
        return [self._table(_SHOWN), *self._findings()]

    def document(self) -> Document:
        figures = Section("Figures", panels=sweep_panels(self.space.axes, self.means))
        settings = [[each.name, in_words(given) or "–"] for each, given in self.setup.plan()]
        method = (
            f"Made with eventlab {__version__} and seed {self.setup.seed}. The table of runs gives "
            "each run's own seed, with which `eventlab generate` repeats it."
        )
        return Document(
            f"A sweep of {self._title}",
            self._findings(),
            [figures, Section("Means", [self._table()])],
            [method, Table([], settings, "ll", "Settings:")],
            curves={"runs": columns(self.rows()), "means": columns(self._mean_rows())},
        )


def _estimate(outcome: Outcome, name: str) -> Estimate:
    return outcome.estimates.get(name) or Estimate.missing(outcome.failure or "was not measured")
