"""What a log's times mean."""

import re
from dataclasses import asdict, dataclass
from datetime import UTC, timedelta, timezone, tzinfo
from typing import TYPE_CHECKING, Any, Literal, Self
from zoneinfo import ZoneInfo

from eventlab.errors import EventlabError, unknown_name

if TYPE_CHECKING:
    import numpy as np

#: The seconds in each unit. A year is the Gregorian mean, and a month a twelfth of that.
SECONDS = {
    "ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0,
    "w": 604800.0, "mo": 2629746.0, "y": 31556952.0,
}  # fmt: skip
#: The units that dates are stored in, as numpy spells them too.
DATE_UNITS = ("s", "ms", "us", "ns")

type Kind = Literal["dates", "epoch", "numbers", "order"]


@dataclass(frozen=True)
class Clock:
    """The kind of a log's times, their unit and their zone. It is decided once, with the log.

    Attributes:
        kind: "dates" are datetime64. "epoch" values count from 1970-01-01 UTC, and plain "numbers"
            from nobody knows when. With "order" there are no times, and events are counted.
        unit: What a step of 1 is, as a key of `SECONDS`; None where that is not known.
        zone: Whose days and hours count, as in "Europe/Rome" or "+05:30". Dates are stored in UTC.
            With no zone, they are shown as they are stored.

    >>> import numpy as np
    >>> Clock.of(np.array([1_600_000_000_000, 1_600_000_001_500]))
    Clock(kind='epoch', unit='ms', zone=None)
    >>> Clock.of(np.array([0, 20, 40]), unit="min").seconds
    60.0
    """

    kind: Kind = "order"
    unit: str | None = None
    zone: str | None = None

    def __post_init__(self) -> None:
        if self.kind not in (kinds := ("dates", "epoch", "numbers", "order")):
            raise unknown_name("kind of clock", self.kind, kinds)
        if self.unit is not None and self.unit not in SECONDS:
            raise unknown_name("unit of time", self.unit, SECONDS)
        if self.kind == "order" and (self.unit or self.zone):
            raise EventlabError("A log without times has no --time-unit and no --time-zone.")
        if self.on_calendar and self.unit is None:
            raise EventlabError(f"A clock of kind {self.kind!r} needs a unit.")
        if self.zone is not None:
            find_zone(self.zone)

    @classmethod
    def of(cls, time: np.ndarray | None, unit: str | None = None, zone: str | None = None) -> Self:
        """The clock of sorted times. `unit` and `zone` say what the values themselves do not."""
        import numpy as np

        if time is None:
            return cls("order", unit, zone)
        if time.dtype.kind == "M":
            return cls("dates", np.datetime_data(time.dtype)[0], zone)
        by_size = epoch_unit(time[0].item(), time[-1].item()) if len(time) else None
        if by_size and unit in (None, by_size):
            return cls("epoch", by_size, zone)
        return cls("numbers", unit, zone)

    @property
    def on_calendar(self) -> bool:
        """Whether each time is a known moment, with a date and a weekday."""
        return self.kind in ("dates", "epoch")

    @property
    def seconds(self) -> float | None:
        """The seconds in a step of 1; None where the unit is not known."""
        return None if self.unit is None else SECONDS[self.unit]

    @property
    def tzinfo(self) -> tzinfo:
        return UTC if self.zone is None else find_zone(self.zone)

    def elapsed(self, time: np.ndarray, since: Any) -> np.ndarray:
        """`time - since` as floats: in seconds if the unit is known, and else in the log's own.

        >>> import numpy as np
        >>> Clock("epoch", "ms").elapsed(np.array([1000, 3500]), 1000).tolist()
        [0.0, 2.5]
        """
        steps, seconds = (time - since).astype(float), self.seconds or 1.0
        # Dividing keeps whole seconds whole, which a product with 1e-9 would not.
        return steps / round(1 / seconds) if seconds < 1 else steps * seconds

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def epoch_unit(least: float, most: float) -> str | None:
    """The unit in which values in this range are moments from 1979 to 2049, if there is one.

    >>> epoch_unit(1.6e12, 1.7e12), epoch_unit(0, 1.7e9)
    ('ms', None)
    """
    fitting = (u for u in DATE_UNITS if 3e8 <= least * SECONDS[u] <= most * SECONDS[u] < 2.5e9)
    return next(fitting, None)


def find_zone(name: str) -> tzinfo:
    """
    >>> str(find_zone("+05:30")), str(find_zone("Europe/Rome"))
    ('UTC+05:30', 'Europe/Rome')
    """
    try:
        if offset := re.fullmatch(r"([-+])(\d\d):([0-5]\d)", name):
            length = timedelta(hours=int(offset[2]), minutes=int(offset[3]))
            return timezone(-length if offset[1] == "-" else length)
        return ZoneInfo(name)
    except KeyError, ValueError, OSError:
        raise EventlabError(
            f"There is no time zone {name!r}. Give a name such as Europe/Rome, or +05:30."
        ) from None
