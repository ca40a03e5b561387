"""The result of `timeline`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from eventlab.errors import EventlabError
from eventlab.events import Clock
from eventlab.events.periods import wall_times
from eventlab.results import Reportable
from eventlab.results.measurement import plain
from eventlab.runtime.files import PathLike
from eventlab.text import counted
from eventlab.timelines.change import Change
from eventlab.version import __version__

if TYPE_CHECKING:
    import pandas as pd

FORMAT = 1


@dataclass(eq=False, repr=False)
class Timeline(Reportable):
    """What `timeline` gives. `to_pandas` has a row for each period.

    Attributes:
        columns: The same as arrays. On a calendar, "start" is a datetime64 in UTC.
        every: The length of a period, in words.
        input: What was read.
        at: With `at`, an array of that one moment, of the same kind as "start".
        change: With `at`, how each quantity jumped there.
    """

    columns: dict[str, np.ndarray]
    every: str
    input: dict[str, Any]
    at: np.ndarray | None = None
    change: dict[str, Change] = field(default_factory=dict)
    version: str = __version__
    files: Sequence[PathLike] = ()

    json_name = "timeline.json"

    def __len__(self) -> int:
        return len(self.columns["start"])

    def __repr__(self) -> str:
        return f"<Timeline of {self.name}: {counted(len(self), 'period')} of {self.every}>"

    @property
    def name(self) -> str:
        return str(self.input["source"])

    @property
    def clock(self) -> Clock:
        return Clock(*(self.input["clock"][key] for key in ("kind", "unit", "zone")))

    @property
    def input_files(self) -> Sequence[PathLike]:
        return self.files

    def written(self, moments: np.ndarray) -> list[Any]:
        """Moments as JSON has them: numbers, or ISO 8601 with the offset of any zone."""
        if moments.dtype.kind != "M":
            return moments.tolist()
        local = wall_times(moments, self.clock)
        whole = (local == local.astype("M8[s]")).all()
        texts = np.datetime_as_string(local, "s" if whole else None).tolist()
        if self.clock.zone is None:
            return texts
        minutes = ((local - moments) // np.timedelta64(1, "m")).tolist()
        return [
            f"{text}{'-' if ahead < 0 else '+'}{abs(ahead) // 60:02}:{abs(ahead) % 60:02}"
            for text, ahead in zip(texts, minutes, strict=True)
        ]

    def to_pandas(self) -> pd.DataFrame:
        """A row for each period. Where the log has a zone, `start` is in it."""
        import pandas as pd

        table = pd.DataFrame(self.columns)
        if self.clock.on_calendar and self.clock.zone:
            table["start"] = table["start"].dt.tz_localize(UTC).dt.tz_convert(self.clock.tzinfo)
        return table

    def to_dict(self) -> dict[str, Any]:
        columns = {name: plain(each) for name, each in self.columns.items() if name != "start"}
        columns = {"start": self.written(self.columns["start"])} | columns
        rows = zip(*columns.values(), strict=True)
        data = {"format": FORMAT, "version": self.version, "input": self.input, "every": self.every}
        if self.at is not None:
            data["at"] = self.written(self.at)[0]
            data["change"] = {name: each.to_dict() for name, each in self.change.items()}
        return data | {"periods": [dict(zip(columns, row, strict=True)) for row in rows]}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        if data["format"] > FORMAT:
            raise EventlabError("This timeline was saved by a later eventlab. Upgrade to open it.")
        rows = data["periods"]
        columns = {"start": _moments([row["start"] for row in rows])} | {
            name: np.array([np.nan if row[name] is None else row[name] for row in rows])
            for name in rows[0]
            if name != "start"
        }
        at = _moments([data["at"]]) if "at" in data else None
        change = {name: Change(**each) for name, each in data.get("change", {}).items()}
        return cls(columns, data["every"], dict(data["input"]), at, change, data["version"])


def _moments(written: list[Any]) -> np.ndarray:
    if not isinstance(written[0], str):
        return np.array(written)
    moments = map(datetime.fromisoformat, written)
    in_utc = [each.astimezone(UTC) if each.tzinfo else each for each in moments]
    return np.array([each.replace(tzinfo=None) for each in in_utc], "M8[us]")
