"""Events and groups that repeat an earlier one exactly."""

import numpy as np
import polars as pl

from eventlab.events.building.entries import Entries, run_starts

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
    frame, sizes = pl.DataFrame(columns), np.ones(len(rows), int)
    if "group" in columns:  # A group is its members, in any order.
        sizes = np.diff(run_starts(columns["group"]), append=len(rows))
        groups = frame.group_by("group", maintain_order=True)
        frame = groups.agg(pl.exclude("ends").first(), pl.col("ends").sort()).drop("group")
    marks = np.zeros(part.stop - part.start, bool)
    marks[rows] = np.repeat(~frame.to_struct().is_first_distinct().to_numpy(), sizes)
    return marks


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
