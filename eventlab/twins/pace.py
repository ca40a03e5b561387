"""When acts happen: a weekly rhythm, a slower trend, and a Markov chain of gaps.

Time is rescaled so that the rhythm is level, and cut into stretches of equally many acts. A gap is
measured against the mean of its stretch. Acts that share a tick are spread evenly over it, so
that rounding down to ticks gives the ties back, on a sensor's grid or a calendar of years alike.
"""

import math
from datetime import datetime
from typing import NamedTuple

import numpy as np

from eventlab.errors import EventlabError
from eventlab.events import Clock
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans
from eventlab.twins.model import GAP_CLASSES, GAP_LEVELS, Pace

_HOUR, _DAY, _WEEK_HOURS = 3600.0, 86400.0, 168
_FEWEST_ACTS, _MOST_STRETCHES = 30, 2000
#: The level of a gap as long as its stretch's mean; there are two levels to a doubling.
_MEAN_LEVEL = 36
#: The gaps that count as recent.
_MEMORY = 8
#: The quantiles that part the classes of gap. Replies follow the shortest.
_HASTE = (0.05, 0.15, 0.3, 0.5, 0.75)


class Timing(NamedTuple):
    """Each act's time in ticks from the origin, and the class of the gap before it."""

    ticks: np.ndarray
    haste: np.ndarray


def fit_pace(time: np.ndarray, clock: Clock) -> tuple[Pace, Timing]:
    """The pace of acts at these times."""
    time = time.view(np.int64) if time.dtype.kind == "M" else time
    origin, tick = _grid(time)
    ticks = ((time - origin) // tick if time.dtype.kind == "i" else (time - origin) / tick).round()
    _, first, tied = np.unique(ticks, return_index=True, return_counts=True)
    spread = ticks + (np.arange(len(ticks)) - first.repeat(tied) + 0.5) / tied.repeat(tied)
    week = _Week(clock, origin, tick, [])
    rhythm = week.rhythm_of(spread)
    gaps = np.diff(week._replace(rhythm=rhythm).levelled(spread), prepend=0).clip(1e-9)

    count = min(max(len(gaps) // _FEWEST_ACTS, 1), _MOST_STRETCHES)
    stretch = np.arange(len(gaps)) * count // len(gaps)
    lengths = np.bincount(stretch, gaps)
    relative = gaps / (lengths / np.bincount(stretch))[stretch]
    level = (2 * np.log2(relative) + _MEAN_LEVEL).round().clip(0, GAP_LEVELS - 1).astype(int)
    padded = np.append(np.full(_MEMORY, _MEAN_LEVEL), level)
    recent = np.convolve(padded, np.ones(_MEMORY), "valid")[:-1]
    # Two digits say how busy a time was, and not when any act happened.
    stretches = _rounded(lengths, 2)
    states = np.array(stretches)[stretch], padded[_MEMORY - 1 : -1], recent
    cuts = [
        np.quantile(state, np.arange(1, classes) / classes, method="lower").astype(float).tolist()
        for state, classes in zip(states, GAP_CLASSES, strict=True)
    ]
    table = np.zeros((*GAP_CLASSES, GAP_LEVELS), int)
    np.add.at(table, (*map(np.searchsorted, cuts, states, strict=True), level), 1)
    rows = table.reshape(-1, GAP_LEVELS).tolist()
    haste = _rounded(np.quantile(np.diff(ticks, prepend=0), _HASTE, method="lower"), 2)
    pace = Pace(clock, origin, tick, rhythm, stretches, cuts, rows, haste)
    return pace, _timing(pace, ticks.astype(float))


def draw_timing(pace: Pace, real_acts: int, like: np.ndarray, rng: np.random.Generator) -> Timing:
    """Times for acts that each keep the pace of the real act at position `like`."""
    stretch = like * len(pace.stretches) // real_acts
    lengths = np.array(pace.stretches)
    counts = np.array(pace.gaps, float).reshape(*GAP_CLASSES, GAP_LEVELS)
    counts += counts.sum(axis=(0, 1, 2)) / counts.sum()  # So that no row is empty.
    below = counts.cumsum(axis=-1) / counts.sum(axis=-1, keepdims=True)
    busy = np.searchsorted(pace.cuts[0], lengths)[stretch]
    level, chance = np.full(_MEMORY + len(like), _MEAN_LEVEL), rng.random(len(like))
    last, recent = np.array(pace.cuts[1]), np.array(pace.cuts[2])
    for start, stop in spans(len(like), "Drawing times"):
        _chain(below, busy, last, recent, chance, start, stop, level)
    level = level[_MEMORY:]
    gaps = 2 ** ((level + rng.random(len(level))) / 2)
    run = np.cumsum(np.diff(stretch, prepend=stretch[0]) != 0)
    mean = lengths[stretch] * len(lengths) / real_acts
    gaps *= mean * (np.bincount(run) / np.bincount(run, gaps))[run]
    week = _Week(pace.clock, pace.origin, pace.tick, pace.rhythm)
    ticks = np.maximum.accumulate(week.restored(gaps.cumsum()).clip(0))
    return _timing(pace, np.floor(ticks))


def times_of(pace: Pace, ticks: np.ndarray) -> np.ndarray:
    """Ticks as the real log would have written them."""
    if isinstance(pace.tick, float):
        return (pace.origin + ticks * pace.tick).round(6 - math.floor(math.log10(pace.tick)))
    if max(pace.origin, 0) + ticks[-1] * pace.tick >= 2.0**63:
        raise EventlabError("So many events would outrun the log's clock. Give fewer --events.")
    time = pace.origin + ticks.astype(np.int64) * pace.tick
    return time.view(f"M8[{pace.clock.unit}]") if pace.clock.kind == "dates" else time


def _timing(pace: Pace, ticks: np.ndarray) -> Timing:
    return Timing(ticks, np.searchsorted(pace.haste, np.diff(ticks, prepend=0)))


def _rounded(values: np.ndarray, digits: int) -> list[float]:
    return [float(f"{each:.{digits}g}") for each in values]


def _grid(time: np.ndarray) -> tuple[float, float]:
    """A round time before the first, and the step that (nearly) all gaps are multiples of.

    >>> _grid(np.array([28840, 28860, 28860, 28880, 900000]))
    (28800, 20)
    """
    gaps, whole = np.diff(np.unique(time)), time.dtype.kind == "i"
    if not len(gaps):
        return time[0].item(), 1 if whole else 1.0
    values, counts = np.unique(gaps, return_counts=True)
    tick = values[counts.argmax()].item()
    tick = tick if whole else float(f"{tick:.6g}")
    if np.mean(np.abs(gaps / tick - (gaps / tick).round().clip(1)) < 1e-4) < 0.9:
        tick = int(np.gcd.reduce(gaps)) if whole else 10.0 ** math.floor(math.log10(gaps.min()))
    first = time[0].item()
    coarse = tick * 10 ** max(int(math.log10((time[-1].item() - first) / tick + 1)) - 3, 0)
    return first - first % coarse + (first % tick if whole or coarse == tick else 0), tick


class _Week(NamedTuple):
    """Between ticks and a time that runs faster in the busy hours of the log's own week."""

    clock: Clock
    origin: float
    tick: float
    rhythm: list[float]

    def rhythm_of(self, ticks: np.ndarray) -> list[float]:
        unit = self.clock.seconds
        if unit is None or not self.tick * unit <= _DAY <= ticks[-1] * self.tick * unit / 2:
            return []
        hours = np.floor(self._hours(ticks)).astype(np.int64)
        weeks, rest = divmod(hours[-1] - hours[0] + 1, _WEEK_HOURS)
        seen = weeks + ((np.arange(_WEEK_HOURS) - hours[0]) % _WEEK_HOURS < rest)
        acts = np.bincount(hours % _WEEK_HOURS, minlength=_WEEK_HOURS) + 0.02 * seen.clip(0, 1)
        # An hour that a short log never saw is like that hour on other days.
        daily = acts.reshape(7, 24).sum(axis=0) / seen.reshape(7, 24).sum(axis=0).clip(1)
        rate = np.where(seen, acts / seen.clip(1), np.tile(daily, 7)).clip(1e-9)
        return _rounded(rate / rate.mean(), 2)

    def levelled(self, ticks: np.ndarray) -> np.ndarray:
        if not self.rhythm:
            return ticks
        level = _periodic(self._hours(np.append(0, ticks)), *self._knots())
        return (level[1:] - level[0]) * _HOUR / self._tick_seconds()

    def restored(self, levelled: np.ndarray) -> np.ndarray:
        if not self.rhythm:
            return levelled
        hours, level = self._knots()
        start = _periodic(self._hours(np.zeros(1)), hours, level)
        local = _periodic(start + levelled * self._tick_seconds() / _HOUR, level, hours) * _HOUR
        seconds = local - self._offset(local - self._offset(local))
        return seconds / self._tick_seconds() - self.origin / self.tick

    def _tick_seconds(self) -> float:
        return self.tick * (self.clock.seconds or 1.0)

    def _knots(self) -> tuple[np.ndarray, np.ndarray]:
        level = np.append(0, np.cumsum(self.rhythm))
        return np.arange(_WEEK_HOURS + 1.0), level * _WEEK_HOURS / level[-1]

    def _hours(self, ticks: np.ndarray) -> np.ndarray:
        seconds = (self.origin / self.tick + ticks) * self._tick_seconds()
        return (seconds + self._offset(seconds)) / _HOUR

    def _offset(self, seconds: np.ndarray) -> np.ndarray | float:
        """The zone's lead on UTC. A change is spread over its day, so time never runs back."""
        if not (self.clock.zone and self.clock.on_calendar):
            return 0.0
        days = np.unique(seconds // _DAY).clip(-700_000, 2_900_000)
        moments = np.union1d(days, days + 1) * _DAY
        leads = [datetime.fromtimestamp(each, self.clock.tzinfo).utcoffset() for each in moments]
        return np.interp(seconds, moments, [each.total_seconds() if each else 0 for each in leads])


def _periodic(hours: np.ndarray, knots: np.ndarray, values: np.ndarray) -> np.ndarray:
    weeks, rest = np.divmod(hours, _WEEK_HOURS)
    return weeks * _WEEK_HOURS + np.interp(rest, knots, values)


@kernel
def _chain(
    below: np.ndarray,
    busy: np.ndarray,
    last_cuts: np.ndarray,
    recent_cuts: np.ndarray,
    chance: np.ndarray,
    start: int,
    stop: int,
    level: np.ndarray,
) -> None:
    # Act i's level is at i + _MEMORY, after those that it remembers.
    for act in range(start, stop):
        total = last = recent = drawn = 0
        for each in range(act, act + _MEMORY):
            total += level[each]
        for cut in last_cuts:
            last += cut < level[act + _MEMORY - 1]
        for cut in recent_cuts:
            recent += cut < total
        while drawn < GAP_LEVELS - 1 and below[busy[act], last, recent, drawn] <= chance[act]:
            drawn += 1
        level[act + _MEMORY] = drawn
