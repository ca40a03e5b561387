"""The fits of several logs, as one table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from eventlab.fitting.result import FORMAT, Fit
from eventlab.results import Reportable
from eventlab.runtime.files import PathLike
from eventlab.simulations.tidy import columns, row

if TYPE_CHECKING:
    import pandas as pd


@dataclass(eq=False, repr=False)
class Fits(Reportable):
    """What `fit_each` gives: a `Fit` for each log, in their order.

    Attributes:
        simulations: How many were run in all. One that several logs share counts once.
    """

    fits: list[Fit]
    simulations: int

    json_name = "fit.json"

    def __repr__(self) -> str:
        return f"<Fits of {', '.join(fit.reference.name for fit in self)}>"

    def __iter__(self) -> Iterator[Fit]:
        return iter(self.fits)

    def __len__(self) -> int:
        return len(self.fits)

    def __getitem__(self, position: int) -> Fit:
        return self.fits[position]

    @property
    def input_files(self) -> Sequence[PathLike]:
        return [path for fit in self for path in fit.input_files]

    def table(self) -> dict[str, list[Any]]:
        """The columns of `to_pandas`."""
        return columns(
            row(
                {"log": fit.reference.name, "events": fit.events, "model": fit.best.model},
                fit.best.parameters,
                {
                    "cost": fit.best.cost,
                    "deviation": fit.best.deviation,
                    "equally_good": len(fit.equally_good),
                    "adequate": fit.adequate,
                },
            )
            for fit in self
        )

    def to_pandas(self) -> pd.DataFrame:
        """Each log's winner and verdict, one to a row."""
        import pandas as pd

        return pd.DataFrame(self.table())

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "version": self.fits[0].version,
            "simulations": self.simulations,
            "fits": [fit.to_dict() for fit in self],
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return cls([Fit.from_dict(each) for each in data["fits"]], data["simulations"])
