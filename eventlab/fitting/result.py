"""The result of a fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from eventlab.comparing import Reference
from eventlab.comparing.cost import combined_errors
from eventlab.comparing.references import warnings_of
from eventlab.fitting.checks import Check
from eventlab.fitting.migrations import fit_from_format_1
from eventlab.fitting.verdict import Candidate, ModelFit, Term, equally_good
from eventlab.results import Estimate, Reportable
from eventlab.results.result import Result
from eventlab.runtime.files import PathLike
from eventlab.simulations.space import Space
from eventlab.simulations.tidy import columns, row
from eventlab.version import __version__

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2
_OF_THE_WINNER = ("adequate", "matches_terms", "checks", "between_replicas", "on_bound", "terms")
#: The fields of a `ModelFit` that JSON holds as they are.
_PLAIN = (
    "adequate",
    "matches_terms",
    "between_replicas",
    "on_bound",
    "simulations",
    "failed_simulations",
)


@dataclass(eq=False, repr=False)
class Fit(Reportable):
    """What `fit` gives.

    Attributes:
        ranking: How each model fared, the best first.
        best_run: The winner's fresh run of lowest cost, measured as the reference was.
        command: The command line that makes `best_run` again; for an unregistered model, the call.
        left_out: The terms that the reference lacks, each with the reason.
        events: The length of a simulation.
        budget: The most simulations for a model; None for the grid.
        findings: What it all means, in plain sentences.
    """

    reference: Reference
    ranking: list[ModelFit]
    best_run: Result
    command: str
    left_out: dict[str, str]
    events: int
    budget: int | None
    seed: int
    files: Sequence[PathLike] = ()
    findings: Sequence[str] = ()
    version: str = __version__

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
        """Whether the winner agrees with the log on every term, and on the shape of its graph.

        It is None if that is inconclusive.
        """
        return self.ranking[0].adequate

    @property
    def simulations(self) -> int:
        return sum(each.simulations for each in self.ranking)

    @property
    def warnings(self) -> list[str]:
        """What may be wrong with the data, each after the log's name."""
        return warnings_of([self.reference])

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
            "version": self.version,
            "seed": self.seed,
            "reference": self.reference.name,
            "input": self.measured.input,
            "events": self.events,
            "search": {"grid": self.budget is None, "budget": self.budget},
            "settings": {name: each.settings for name, each in self.best_run.items()},
            "best": dict(vars(self.best)),
            "equally_good": [dict(vars(each)) for each in self.equally_good],
            **{key: winner[key] for key in _OF_THE_WINNER},
            "simulations": self.simulations,
            "command": self.command,
            "findings": list(self.findings),
            "warnings": self.warnings,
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
            "results": {"reference": self.measured.to_dict(), "best_run": self.best_run.to_dict()},
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        if data["format"] == 1:
            data = fit_from_format_1(data)
        measured, best_run = (
            Result.from_dict(data["results"][k]) for k in ("reference", "best_run")
        )
        candidates = [_candidate(each) for each in data["candidates"]]
        return cls(
            Reference.of_result(measured, data.get("reference")),
            [_model_fit(each, candidates) for each in data["ranking"]],
            best_run,
            data["command"],
            data["left_out"],
            data["events"],
            data["search"]["budget"],
            data["seed"],
            findings=data["findings"],
            version=data["version"],
        )


def _model_dict(fit: ModelFit) -> dict[str, Any]:
    return {
        **vars(fit.best),
        **{key: getattr(fit, key) for key in _PLAIN},
        "terms": {
            name: vars(term)
            | {"reference": term.reference.to_dict(), "model": term.model.to_dict()}
            for name, term in fit.terms.items()
        },
        "checks": {
            name: vars(check) | {"model": check.model.to_dict()}
            for name, check in fit.checks.items()
        },
        **fit.space.to_dict(),
    }


def _candidate(data: Mapping[str, Any]) -> Candidate:
    return Candidate(
        **{each.name: data[each.name] for each in fields(Candidate) if each.name in data}
    )


def _model_fit(data: Mapping[str, Any], candidates: list[Candidate]) -> ModelFit:
    def with_estimates(each: dict[str, Any], *keys: str) -> dict[str, Any]:
        return each | {key: Estimate(**each[key]) for key in keys}

    return ModelFit(
        Space.from_dict(data["model"], data),
        _candidate(data),
        [each for each in candidates if each.model == data["model"]],
        {
            n: Term(**with_estimates(each, "reference", "model"))
            for n, each in data["terms"].items()
        },
        {name: Check(**with_estimates(each, "model")) for name, each in data["checks"].items()},
        **{key: data[key] for key in _PLAIN},
    )
