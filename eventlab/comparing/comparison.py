"""The result of comparing logs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from eventlab.comparing.pairs import Pair
from eventlab.comparing.references import Reference, warnings_of
from eventlab.errors import EventlabError
from eventlab.results import Reportable
from eventlab.results.migrations import name_from_format_1
from eventlab.results.result import Result
from eventlab.runtime.files import PathLike
from eventlab.version import __version__

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 2
_NARROW = (
    "The release that saved this had errors that were too small. "
    "Compare the logs again before you call them different."
)


@dataclass(eq=False, repr=False)
class Comparison(Reportable):
    """What `compare` gives: a `Pair` in `comparisons` for each log but the reference."""

    sides: list[Reference]
    comparisons: list[Pair]
    seed: int = 0
    version: str = __version__

    json_name = "comparison.json"

    def __repr__(self) -> str:
        return f"<Comparison with {self.reference}: {self.costs}>"

    @property
    def reference(self) -> str:
        return self.sides[0].name

    @property
    def results(self) -> dict[str, Result]:
        """What was measured on each log, the reference first."""
        return {side.name: side.result for side in self.sides if side.result is not None}

    @property
    def warnings(self) -> list[str]:
        """What may be wrong with the data, each after its log's name."""
        return warnings_of(self.sides)

    @property
    def costs(self) -> dict[str, float | None]:
        return {pair.other: pair.cost for pair in self.comparisons}

    @property
    def cost(self) -> float | None:
        """S, where two logs were compared."""
        return self._only_pair().cost

    @property
    def terms(self) -> dict[str, float]:
        """The terms of S, where two logs were compared."""
        return self._only_pair().terms

    def _only_pair(self) -> Pair:
        if len(self.comparisons) > 1:
            raise EventlabError("Several logs were compared. Use .costs or .comparisons.")
        return self.comparisons[0]

    @property
    def input_files(self) -> Sequence[PathLike]:
        return [path for side in self.sides for path in side.files]

    def to_pandas(self) -> pd.DataFrame:
        """Every estimate of every log, one to a row."""
        import pandas as pd

        tables = {name: each.to_pandas() for name, each in self.results.items() if each}
        return pd.concat(tables, names=["log"])

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": self.version,
            "seed": self.seed,
            "reference": self.reference,
            "comparisons": [dict(vars(pair)) for pair in self.comparisons],
            "warnings": self.warnings,
            "results": {name: each.to_dict() for name, each in self.results.items()},
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        results = data["results"].items()
        sides = [Reference.of_result(Result.from_dict(each), name) for name, each in results]
        pairs = data["comparisons"]
        if data["format"] == 1:
            pairs = map(_pair_from_format_1, pairs)
        return cls(sides, [Pair(**each) for each in pairs], data["seed"], data["version"])


def keys_from_format_1(by_estimate: Mapping[str, Any]) -> dict[str, Any]:
    return {name_from_format_1(name): each for name, each in by_estimate.items()}


def _pair_from_format_1(pair: Mapping[str, Any]) -> dict[str, Any]:
    return {
        **pair,
        **{key: keys_from_format_1(pair[key]) for key in ("terms", "left_out")},
        **{key: list(map(name_from_format_1, pair[key])) for key in ("agrees", "differs")},
        "notes": [*pair["notes"], _NARROW],
    }
