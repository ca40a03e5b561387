"""The result of measuring one log, and its saved form."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eventlab.errors import EventlabError, unknown_name
from eventlab.results.claim import Claim
from eventlab.results.measurement import Estimate, Measurement
from eventlab.results.migrations import result_from_format_1
from eventlab.results.reportable import Reportable
from eventlab.runtime.files import PathLike
from eventlab.version import __version__

if TYPE_CHECKING:
    import pandas as pd

    from eventlab.network import Network

FORMAT = 2
#: A JSON object that opens as all of eventlab's do, or that holds observables.
SAVED = re.compile(rb'(?s)\W{0,4}\{(\s*"format":\s*\d+,\s*"version":|.*"observables":\s*\{)')

#: The eight numbers that Ubaldi et al. fit: β, q, γ, c, OO, OC, NO and NC.
SIGNATURE = (
    "strengthening.paper_exponent",
    "degree_growth.exponent",
    "growth.edge_exponent",
    "clustering.average",
    "closure.old_open",
    "closure.old_closed",
    "closure.new_open",
    "closure.new_closed",
)


@dataclass(eq=False, repr=False)
class Result(Mapping[str, Measurement], Reportable):
    """Each observable's `Measurement`, by name, and all that is needed to repeat them.

    Attributes:
        input: What was measured. It always has "source", "events", "directed" and "fingerprint".
        by_type: With `by=`, the result of each link type's own events.
        remarks: Sentences about the log for its owner. They may name nodes, and are never saved.
        network: What was measured, for the node and edge tables. A loaded result has none.
    """

    observables: dict[str, Measurement]
    input: dict[str, Any]
    seed: int = 0
    version: str = __version__
    by_type: dict[str, Result] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()
    network: Network | None = None

    def __post_init__(self) -> None:
        for name, measurement in self.observables.items():
            measurement.name = name

    def __getitem__(self, name: str) -> Measurement:
        if name not in self.observables:
            raise unknown_name("measured observable", name, self.observables)
        return self.observables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.observables)

    def __len__(self) -> int:
        return len(self.observables)

    def __repr__(self) -> str:
        return f"<Result of {self.name}: {', '.join(self)}>"

    @property
    def name(self) -> str:
        return str(self.input["source"])

    @property
    def estimates(self) -> dict[str, Estimate]:
        """Every estimate under its full name, such as "closure.old_open"."""
        return {
            f"{observable}.{name}": estimate
            for observable, measurement in self.items()
            for name, estimate in measurement.estimates.items()
        }

    @property
    def claims(self) -> dict[str, Claim]:
        """Every verdict under its full name, such as "bursts.bursty"."""
        return {
            f"{observable}.{name}": claim
            for observable, measurement in self.items()
            for name, claim in measurement.claims.items()
        }

    def estimate(self, name: str) -> Estimate:
        estimates = self.estimates
        if name not in estimates:
            raise unknown_name("estimate", name, estimates)
        return estimates[name]

    @property
    def input_files(self) -> Sequence[PathLike]:
        return self.network.log.origin.files if self.network else ()

    def to_pandas(self) -> pd.DataFrame:
        """Every estimate, one to a row."""
        import pandas as pd

        return pd.concat({name: self[name].to_pandas() for name in self}, names=["observable"])

    def to_dict(self) -> dict[str, Any]:
        data = {
            "format": FORMAT,
            "version": self.version,
            "seed": self.seed,
            "input": self.input,
            "observables": {name: each.to_dict() for name, each in self.items()},
        }
        if self.by_type:
            data["by_type"] = {name: each.to_dict() for name, each in self.by_type.items()}
        return data

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Result:
        if data["format"] == 1:
            data = result_from_format_1(data)
        if lacking := {"source", "events", "directed"} - data["input"].keys():
            raise KeyError(lacking)
        return cls(
            {name: Measurement.from_dict(each) for name, each in data["observables"].items()},
            input=dict(data["input"]),
            seed=data["seed"],
            version=data["version"],
            by_type={name: cls.from_dict(each) for name, each in data.get("by_type", {}).items()},
        )


def load(path: PathLike) -> Result:
    """Open a result that `measure` saved as JSON."""
    try:
        data = json.loads(Path(path).read_bytes())
        if data["format"] > FORMAT:
            raise EventlabError(f"{path} was saved by a later eventlab. Upgrade to open it.")
        return Result.from_dict(data)
    except EventlabError:
        raise
    except OSError as error:
        raise EventlabError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise EventlabError(f"{path} is not a result saved by `eventlab measure`.") from error
