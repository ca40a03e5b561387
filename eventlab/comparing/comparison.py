"""The result of comparing logs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from eventlab import __version__
from eventlab.comparing import describing
from eventlab.comparing.cost import AGREEMENT, combined_errors, cost
from eventlab.comparing.references import Reference
from eventlab.errors import EventlabError
from eventlab.measurement import Columns, Estimate
from eventlab.report import Block, Document, Reportable
from eventlab.result import Result
from eventlab.runtime.files import PathLike

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1
_DISTRIBUTIONS = ("degree", "activity", "weight")


@dataclass(frozen=True)
class Pair:
    """One log against the reference.

    Attributes:
        cost: S, the sum of `terms`; None if no term could be compared.
        terms: Each term's |o − õ| / σ.
        left_out: The terms that are not in the cost, each with the reason.
        agrees: The terms of at most 3.
        differs: The terms whose two values lie more than 3 combined errors apart. Any in neither
            list are in doubt: the other log's own error could explain the gap.
        ks: The Kolmogorov–Smirnov distances of degree, activity and weight.
        notes: Caveats, such as sizes that differ.
    """

    other: str
    cost: float | None
    terms: dict[str, float]
    left_out: dict[str, str]
    agrees: list[str]
    differs: list[str]
    ks: dict[str, float]
    notes: list[str]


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
        verdicts = describing.verdicts(self)
        return {
            "format": FORMAT,
            "version": __version__,
            "seed": self.seed,
            "reference": self.reference,
            "comparisons": [
                vars(pair) | {"verdict": verdict}
                for pair, verdict in zip(self.comparisons, verdicts, strict=True)
            ],
            "results": {name: each.to_dict() for name, each in self.results.items()},
        }

    def summary(self) -> list[Block]:
        return describing.summary(self)

    def document(self) -> Document:
        return describing.document(self)


def pair_up(reference: Reference, other: Reference) -> Pair:
    """Compare two sides that are measured. A target on either side decides the terms."""
    ours, theirs = reference.result, other.result
    assert ours is not None
    assert theirs is not None
    terms = (other if other.target and not reference.target else reference).terms
    unlike = [name for name in ours if name in theirs and _unlike(ours, theirs, name)]
    apart = Estimate.missing("measured with other settings")
    estimates = {
        name: apart if name.partition(".")[0] in unlike else each
        for name, each in theirs.estimates.items()
    }
    found = cost(ours.estimates, estimates, terms, reference.floor, (reference.name, other.name))
    differs = [
        term
        for term in found.terms
        if combined_errors(ours.estimate(term), estimates[term], reference.floor) > AGREEMENT
    ]
    agrees = [term for term, gap in found.terms.items() if gap <= AGREEMENT]
    curves = [each["summary"].columns if "summary" in each else {} for each in (ours, theirs)]
    ks = {
        name: ks_distance(curves[0][name], curves[1][name])
        for name in _DISTRIBUTIONS
        if all(name in each for each in curves)
    }
    notes = describing.caveats(reference, other, found, unlike)
    return Pair(other.name, found.total, found.terms, found.left_out, agrees, differs, ks, notes)


def _unlike(one: Result, other: Result, observable: str) -> bool:
    ours, theirs = one[observable].settings, other[observable].settings
    return any(ours[key] != theirs[key] for key in ours.keys() & theirs.keys())


def ks_distance(one: Columns, other: Columns) -> float:
    """The largest gap between two distribution functions, given as sorted values and counts.

    >>> ks_distance({"value": [1, 2], "count": [3, 1]}, {"value": [1, 5], "count": [1, 1]})
    0.5
    """
    values = np.union1d(one["value"], other["value"])

    def distribution(table: Columns) -> np.ndarray:
        below = np.cumsum([0, *table["count"]])
        return below[np.searchsorted(table["value"], values, side="right")] / below[-1]

    return float(np.abs(distribution(one) - distribution(other)).max())
