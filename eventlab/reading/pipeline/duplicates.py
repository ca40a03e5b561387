"""Events and groups that repeat an earlier one exactly."""

import numpy as np
import polars as pl

from eventlab.reading.pipeline.entries import Entries, run_starts

_WINDOWS, _WINDOW = 4, 1 << 15


def duplicates(entries: Entries, part: slice, directed: bool) -> np.ndarray:
    """Marks each event, or whole group, that repeats an earlier one with the same time."""
    columns = {name: values[part] for name, values in entries.columns.items() if name != "row"}
    tied = columns["time"][1:] == columns["time"][:-1]
    rows = np.flatnonzero(np.r_[tied, False] | np.r_[False, tied])
    columns = {name: values[rows] for name, values in columns.items()}
    one, other = columns.pop("source", np.int32(0)), columns.pop("target")
    if not directed and "source" in entries:
        one, other = np.minimum(one, other), np.maximum(one, other)
    columns["ends"] = one.astype(np.int64) << 32 | other
    group = columns.pop("group", None)
    marks = np.zeros(part.stop - part.start, bool)
    if group is None:
        marks[rows] = _repeats(columns)
    elif len(rows):
        # A sum of hashes is the same for the same members in any order. Two sums make it sure.
        starts, ends = run_starts(group), columns.pop("ends")
        columns = {name: values[starts] for name, values in columns.items()}
        for seed in (1, 2):
            columns[f"sum {seed}"] = np.add.reduceat(_mixed(ends, seed), starts)
        marks[rows] = np.repeat(_repeats(columns), np.diff(starts, append=len(rows)))
    return marks


def _mixed(values: np.ndarray, seed: int) -> np.ndarray:
    """SplitMix64's scrambling, after which sums of different values do not agree by design."""
    bits = values.view(np.uint64) + np.uint64(seed * 0x9E3779B97F4A7C15 % 2**64)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        bits = (bits ^ bits >> np.uint64(shift)) * np.uint64(factor)
    return bits ^ bits >> np.uint64(31)


def _repeats(columns: dict[str, np.ndarray]) -> np.ndarray:
    firsts = pl.DataFrame(columns).select(pl.struct(pl.all()).is_first_distinct())
    return ~firsts.to_series().to_numpy()


def duplicate_share(entries: Entries, directed: bool) -> float:
    """The share of entries that --dedupe would drop; for a long log, from a few stretches."""
    time, length = entries["time"], len(entries)
    parts = [slice(0, length)]
    if length > _WINDOWS * _WINDOW:
        parts = []
        for start in range(0, length - _WINDOW, length // _WINDOWS):
            first = int(time.searchsorted(time[start], "left"))
            stop = int(time.searchsorted(time[start + _WINDOW], "right"))
            parts.append(slice(first, min(stop, first + 8 * _WINDOW)))
    return float(np.concatenate([duplicates(entries, part, directed) for part in parts]).mean())
