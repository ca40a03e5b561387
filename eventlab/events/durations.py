"""Lengths of time, as people type them and read them."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import Self

from eventlab.errors import EventlabError
from eventlab.events.clock import SECONDS, Clock
from eventlab.text import number

_WORDS = {
    "ns": "nanosecond", "us": "microsecond", "ms": "millisecond", "s": "second", "min": "minute",
    "h": "hour", "d": "day", "w": "week", "mo": "month", "y": "year",
}  # fmt: skip
UNIT_SPELLINGS = {"µs": "us"} | {
    spelling: unit
    for unit, word in [*_WORDS.items(), ("s", "sec"), ("min", "min"), ("h", "hr"), ("y", "yr")]
    for spelling in (unit, word, word + "s")
}
_TYPED = re.compile(r"((?:\d[\d_]{0,30}\.?\d{0,30}|\.\d{1,30})(?:e[-+]?\d\d?)?)?\s*([a-zµ]*)")


@dataclass(frozen=True)
class Duration:
    """An `amount` of a `unit`, which is a key of `SECONDS`, or None for the log's own.

    >>> hour = Duration.parse("--every", "1h")
    >>> str(hour), int(hour.ticks("--every", Clock("epoch", "ms"), whole=True))
    ('1 hour', 3600000)
    """

    amount: Fraction
    unit: str | None = None

    @classmethod
    def parse(cls, name: str, value: object) -> Self:
        """Read "90s", "1.5 hours", "week", "3600" or a timedelta. `name` is for the message."""
        if seconds := getattr(value, "total_seconds", None):
            value = f"{seconds():f}s"
        text = str(value).strip()
        typed = _TYPED.fullmatch(text.lower())
        if typed and typed[2] == "m":
            raise EventlabError(
                f"{name} {text} could be minutes or months. Write {text[:-1]}min or {text[:-1]}mo."
            )
        if typed and text and (not typed[2] or typed[2] in UNIT_SPELLINGS):
            amount = Fraction((typed[1] or "1").replace("_", ""))
            if amount > 0:
                return cls(amount, UNIT_SPELLINGS.get(typed[2]))
        raise EventlabError(
            f"{name} takes a duration above 0, such as 90s, 15min, 1h, 1d, 1w, 1mo or 1y, or a "
            f"number in the log's own unit; got {text!r}."
        )

    def on(self, clock: Clock) -> Duration:
        """With a bare number's unit filled in, where it is known. On dates, that is seconds."""
        return Duration(self.amount, self.unit or ("s" if clock.kind == "dates" else clock.unit))

    def ticks(self, name: str, clock: Clock, *, whole: bool) -> Fraction:
        """The length in steps of the clock. `whole` says that its times are whole numbers."""
        unit, ticks = self.on(clock).unit, self.amount
        if unit and clock.kind == "order":
            raise EventlabError(
                f"{name} is {self}, but this log has no times. Give a number of events."
            )
        if unit:
            if clock.unit is None:
                raise EventlabError(
                    f"{name} is {self}, but the unit of this log's times is not known. "
                    "Name it, as in --time-unit s, or give a bare number."
                )
            ticks *= Fraction(str(SECONDS[unit])) / Fraction(str(SECONDS[clock.unit]))
        if whole and ticks < 1:
            step = Duration(Fraction(1), clock.unit).spelled(clock)
            raise EventlabError(
                f"{name} is {self.on(clock).spelled(clock)}, but this log's clock moves in steps "
                f"of {step}. Give at least that."
            )
        return ticks

    def __str__(self) -> str:
        return self.spelled(Clock("numbers"))

    def spelled(self, clock: Clock) -> str:
        """In words. A bare number counts events, or units of the time column."""
        word = _WORDS.get(self.unit or "", "event" if clock.kind == "order" else "time unit")
        return f"{float(self.amount):,.12g} {word}{'' if self.amount == 1 else 's'}"


def in_words(elapsed: float, clock: Clock) -> str:
    """A length that `Clock.elapsed` gave, in a unit that suits it.

    >>> in_words(5400, Clock("epoch", "ms")), in_words(5400, Clock())
    ('90 minutes', '5,400 events')
    """
    units = [unit for unit in SECONDS if unit != "w"]
    unit = max(
        (u for u in units if 2 * SECONDS[u] <= elapsed), key=SECONDS.__getitem__, default="s"
    )
    if clock.unit is None:
        return Duration(Fraction(number(elapsed).replace(",", ""))).spelled(clock)
    return str(Duration(Fraction(f"{elapsed / SECONDS[unit]:.3g}"), unit))


def unit_in_words(clock: Clock) -> str:
    """What `Clock.elapsed` counts in, as an axis names it."""
    if clock.kind == "order":
        return "the log's events"
    return "seconds" if clock.unit else "the time column's unit"
