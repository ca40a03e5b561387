"""What `twin` gives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from eventlab.errors import EventlabError
from eventlab.events import EventLog
from eventlab.results import Reportable
from eventlab.runtime.files import PathLike
from eventlab.twins.closeness import BASES, Closeness, Match
from eventlab.twins.model import Model
from eventlab.version import __version__

FORMAT = 1
_BASIS = {name: basis for basis, names in BASES.items() for name in names}


@dataclass(eq=False, repr=False)
class Twin(Reportable):
    """A synthetic `log`, the `model` that it was drawn from, and its `closeness` to the real one.

    `save` writes how close it is; `save_model` writes the model.
    """

    events: int
    nodes: int
    real_events: int
    seed: int
    closeness: Closeness
    notes: list[str]
    #: A result that was opened from its JSON has neither the log nor the model.
    drawn: tuple[EventLog, Model] | None = field(default=None, kw_only=True)
    version: str = __version__

    json_name = "twin.json"

    def __repr__(self) -> str:
        return f"<Twin: {self.events:,} events among {self.nodes:,} nodes>"

    @property
    def log(self) -> EventLog:
        return self._drawn()[0]

    @property
    def model(self) -> Model:
        return self._drawn()[1]

    @property
    def cost(self) -> float | None:
        """S, as `compare` gives it for the real log and this one."""
        return self.closeness.cost

    @property
    def input_files(self) -> Sequence[PathLike]:
        return self.log.origin.files if self.drawn else ()

    def save_model(self, path: PathLike) -> None:
        """Write the model, from which `twin(path)` draws without the real log."""
        self.model.save(path, self.input_files)

    def _drawn(self) -> tuple[EventLog, Model]:
        if self.drawn is None:
            raise EventlabError("A saved result holds no log and no model. Give `twin` the model.")
        return self.drawn

    def to_dict(self) -> dict[str, Any]:
        found = self.closeness
        return {
            "format": FORMAT,
            "version": self.version,
            "seed": self.seed,
            "events": self.events,
            "nodes": self.nodes,
            "real_events": self.real_events,
            "closeness": {
                "events": found.events,
                "cost": found.cost,
                "terms": found.terms,
                "estimates": {
                    name: each._asdict() | {"basis": _BASIS[name]}
                    for name, each in found.estimates.items()
                },
                "distances": {
                    name: {"ks": each, "basis": _BASIS[name]}
                    for name, each in found.distances.items()
                },
                "curves": found.curves,
            },
            "notes": self.notes,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        found = data["closeness"]
        closeness = Closeness(
            found["events"],
            found["cost"],
            found["terms"],
            {
                name: Match(each["real"], each["error"], each["twin"])
                for name, each in found["estimates"].items()
            },
            {name: each["ks"] for name, each in found["distances"].items()},
            found["curves"],
        )
        names = ("events", "nodes", "real_events", "seed", "notes", "version")
        return cls(closeness=closeness, **{name: data[name] for name in names})
