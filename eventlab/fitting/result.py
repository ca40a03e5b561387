"""The result of a fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from eventlab import plugins
from eventlab.comparing import Reference
from eventlab.comparing.cost import combined_errors
from eventlab.fitting.verdict import Candidate, ModelFit, equally_good
from eventlab.generating import command_for
from eventlab.results import Reportable
from eventlab.results.result import Result
from eventlab.runtime.files import PathLike
from eventlab.simulations.tidy import columns, row
from eventlab.version import __version__

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


@dataclass(eq=False, repr=False)
class Fit(Reportable):
    """What `fit` gives.

    Attributes:
        ranking: How each model fared, the best first.
        best_run: The winner's fresh run of lowest cost, measured as the reference was.
        left_out: The terms that the reference lacks, each with the reason.
        events: The length of a simulation.
        budget: The most simulations for a model; None for the grid.
        findings: What it all means, in plain sentences.
    """

    reference: Reference
    ranking: list[ModelFit]
    best_run: Result
    left_out: dict[str, str]
    events: int
    budget: int | None
    seed: int
    files: Sequence[PathLike] = ()
    findings: Sequence[str] = ()

    json_name = "fit.json"

    def __repr__(self) -> str:
        return f"<Fit of {self.reference.name}: {self.best.label}>"

    @property
    def best(self) -> Candidate:
        """The winner. Its cost is from fresh seeds, not from those that chose it."""
        return self.ranking[0].best

    @cached_property
    def equally_good(self) -> list[Candidate]:
        """The winner, and then those that the log cannot tell from it."""
        return equally_good(self.ranking)

    @property
    def adequate(self) -> bool | None:
        """Whether the winner agrees with the log on every term; None if that is inconclusive."""
        return self.ranking[0].adequate

    @property
    def simulations(self) -> int:
        return sum(each.simulations for each in self.ranking)

    @property
    def command(self) -> str:
        """The command line that makes `best_run` again; for an unregistered model, the call."""
        seed = self.ranking[0].best_seed
        assert seed is not None
        if self.best.model not in plugins.names("generators"):
            given = self.best.parameters | {"events": self.events, "seed": seed}
            arguments = ", ".join(f"{name}={value!r}" for name, value in given.items())
            name = self.ranking[0].space.model.function.__name__
            return f"eventlab.generate({name}, {arguments})"
        return command_for(self.best.model, self.best.parameters, self.events, seed)

    @property
    def measured(self) -> Result:
        """What was measured of the reference."""
        assert self.reference.result is not None
        return self.reference.result

    @cached_property
    def not_fitted(self) -> dict[str, float | None]:
        """Each estimate outside the cost, with its gap to `best_run` in combined errors.

        An exact value has no error, and so no gap.
        """
        theirs, gaps = self.best_run.estimates, {}
        for name, ours in self.measured.estimates.items():
            if name in theirs and name not in self.ranking[0].terms and ours.value is not None:
                comparable = bool(ours.error) and theirs[name].value is not None
                gaps[name] = combined_errors(ours, theirs[name]) if comparable else None
        return gaps

    @property
    def input_files(self) -> Sequence[PathLike]:
        return self.files

    def table(self) -> dict[str, list[Any]]:
        """The columns of `to_pandas`."""
        good = {each.label for each in self.equally_good}
        return columns(
            row(
                {"model": each.model, "rank": rank},
                each.parameters,
                {
                    key: value
                    for key, value in vars(each).items()
                    if key not in ("model", "parameters")
                }
                | {"equally_good": each.label in good},
            )
            for model in self.ranking
            for rank, each in enumerate(model.candidates, 1)
        )

    def to_pandas(self) -> pd.DataFrame:
        """Every candidate that was tried, with its rank within its model and its search's cost."""
        import pandas as pd

        return pd.DataFrame(self.table())

    def to_dict(self) -> dict[str, Any]:
        ours, theirs = self.measured.estimates, self.best_run.estimates
        winner = _model_dict(self.ranking[0])
        return {
            "format": FORMAT,
            "version": __version__,
            "seed": self.seed,
            "input": self.measured.input,
            "events": self.events,
            "search": {"grid": self.budget is None, "budget": self.budget},
            "settings": {name: each.settings for name, each in self.best_run.items()},
            "best": dict(vars(self.best)),
            "equally_good": [dict(vars(each)) for each in self.equally_good],
            **{key: winner[key] for key in ("adequate", "between_replicas", "on_bound", "terms")},
            "simulations": self.simulations,
            "command": self.command,
            "findings": self.findings,
            "left_out": self.left_out,
            "not_fitted": {
                name: {
                    "reference": ours[name].to_dict(),
                    "model": theirs[name].to_dict(),
                    "gap": gap,
                }
                for name, gap in self.not_fitted.items()
            },
            "ranking": [_model_dict(each) for each in self.ranking],
            "candidates": [
                vars(each) | {"rank": rank}
                for model in self.ranking
                for rank, each in enumerate(model.candidates, 1)
            ],
        }


def _model_dict(fit: ModelFit) -> dict[str, Any]:
    return {
        **vars(fit.best),
        "adequate": fit.adequate,
        "between_replicas": fit.between_replicas,
        "on_bound": fit.on_bound,
        "terms": {
            name: vars(term)
            | {"reference": term.reference.to_dict(), "model": term.model.to_dict()}
            for name, term in fit.terms.items()
        },
        "simulations": fit.simulations,
        "failed_simulations": sum(fit.failures.values()),
        **fit.space.to_dict(),
    }
