"""The result of `explain`, and its saved form."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from eventlab.errors import unknown_name
from eventlab.results import Reportable
from eventlab.runtime.files import PathLike
from eventlab.version import __version__

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


@dataclass(frozen=True)
class Coefficient:
    """One effect's estimate.

    Attributes:
        model_error: From the Hessian. It holds only if the model is right.
        error: Clustered by chooser; None if there is only one.
        gain: The bits per choice that the last 30% of the log loses without this effect.
        low, high, p: The 95% interval, and the two-sided p of no effect. They take the greatest
            of those errors and one clustered by option, and Student's t.
        shape: The free-form fit, as columns "x", "value", "error" and "chosen".
        wording: How to tell of the effect: its "summary", "change", "step", "axis" and "scale".
    """

    value: float
    model_error: float
    error: float | None
    gain: float | None
    low: float | None
    high: float | None
    p: float | None
    shape: dict[str, list[float]] | None
    wording: dict[str, Any]

    @property
    def clear(self) -> bool:
        """Whether the effect differs from 0, at 5%."""
        return self.p is not None and self.p < 0.05

    def ratio(self, value: float | None = None) -> float:
        """How many times as likely one step of the effect makes a choice, at this coefficient."""
        return math.exp(min((self.value if value is None else value) * self.wording["step"], 700))


@dataclass(frozen=True)
class ChoiceTable:
    """The model of one kind of choice, or the `reason` why there is none.

    Attributes:
        events, choices: The events that count, and their choices: up to two if undirected.
        choosers: How many nodes made them.
        options: "all" if the likelihood is exact, and else the draws for each choice.
        blind_log_likelihood: That of a guess among each choice's options.
        gain: The bits per choice by which the model beats that guess, on `gain_choices` late ones.
        share: The share of the log on which gains and shapes were fitted.
        left_out: Why each other effect has no estimate.
    """

    events: int = 0
    log_likelihood: float | None = None
    effects: dict[str, Coefficient] = field(default_factory=dict)
    left_out: dict[str, str] = field(default_factory=dict)
    choices: int = 0
    choosers: int = 0
    options: int | str = "all"
    blind_log_likelihood: float | None = None
    gain: float | None = None
    gain_choices: int = 0
    share: float = 1.0
    reason: str | None = None

    def ranked(self) -> list[tuple[str, Coefficient]]:
        """The effects by falling gain."""
        return sorted(
            self.effects.items(),
            key=lambda each: math.inf if each[1].gain is None else -each[1].gain,
        )


@dataclass(eq=False, repr=False)
class Explanation(Mapping[str, ChoiceTable], Reportable):
    """What `explain` gives: a `ChoiceTable` under "new", "old" or "all"."""

    choices: dict[str, ChoiceTable]
    input: dict[str, Any]
    settings: dict[str, Any]
    notes: list[str]
    seed: int = 0
    version: str = __version__
    files: Sequence[PathLike] = ()

    json_name = "explanation.json"

    def __getitem__(self, name: str) -> ChoiceTable:
        if name not in self.choices:
            raise unknown_name("table of choices called", name, self.choices)
        return self.choices[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.choices)

    def __len__(self) -> int:
        return len(self.choices)

    def __repr__(self) -> str:
        return f"<Explanation of {self.name}: {', '.join(self)}>"

    @property
    def name(self) -> str:
        return str(self.input["source"])

    @property
    def input_files(self) -> Sequence[PathLike]:
        return self.files

    def columns(self) -> dict[str, list[Any]]:
        """The columns of `to_pandas`."""
        rows = [
            {"choices": kind, "effect": name} | vars(each)
            for kind, table in self.items()
            for name, each in table.ranked()
        ]
        names = ["choices", "effect", "value", "error", "model_error", "low", "high", "p", "gain"]
        return {name: [row[name] for row in rows] for name in names}

    def to_pandas(self) -> pd.DataFrame:
        """A row for each kind of choice and effect, ranked by gain."""
        import pandas as pd

        return pd.DataFrame(self.columns())

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": self.version,
            "seed": self.seed,
            "input": self.input,
            "settings": self.settings,
            "choices": {kind: asdict(table) for kind, table in self.items()},
            "notes": self.notes,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        def table(saved: dict[str, Any]) -> ChoiceTable:
            effects = {name: Coefficient(**each) for name, each in saved["effects"].items()}
            return replace(ChoiceTable(**saved), effects=effects)

        choices = {kind: table(saved) for kind, saved in data["choices"].items()}
        return cls(
            choices, *(data[key] for key in ("input", "settings", "notes", "seed", "version"))
        )
