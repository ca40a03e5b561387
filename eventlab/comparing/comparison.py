"""The result of comparing logs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from eventlab.comparing.pairs import Pair
from eventlab.comparing.references import Reference
from eventlab.errors import EventlabError
from eventlab.results import Reportable
from eventlab.results.result import Result
from eventlab.runtime.files import PathLike
from eventlab.version import __version__

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


@dataclass(eq=False, repr=False)
class Comparison(Reportable):
    """What `compare` gives: a `Pair` in `comparisons` for each log but the reference."""

    sides: list[Reference]
    comparisons: list[Pair]
    seed: int = 0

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
            "version": __version__,
            "seed": self.seed,
            "reference": self.reference,
            "comparisons": [dict(vars(pair)) for pair in self.comparisons],
            "results": {name: each.to_dict() for name, each in self.results.items()},
        }
