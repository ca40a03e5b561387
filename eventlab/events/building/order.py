"""The stable sort. A log too long for memory is sorted in runs, which are then merged."""

from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from eventlab.events.building.entries import Entries
from eventlab.runtime import memory
from eventlab.runtime.progress import spans, task


def sort(entries: Entries, keys: list[str]) -> bool:
    """Sort the entries by the columns `keys`, stably. Says whether any had to move."""
    if not keys or _in_order(entries, keys, 0, len(entries)):
        return False
    run = memory.LARGEST_IN_MEMORY // 16
    for key in reversed(keys):
        runs = []
        for start, stop in spans(len(entries), "Sorting", run):
            _sort_part(entries, key, slice(start, stop))
            runs.append(slice(start, stop))
        if len(runs) > 1:
            _merge(entries, key, runs)
    return True


def _in_order(entries: Entries, keys: list[str], first: int, last: int) -> bool:
    for start, stop in spans(last - first - 1, "Checking order"):
        tied: Any = True
        for key in keys:
            values = entries[key][first + start : first + stop + 1]
            if (tied & (values[1:] < values[:-1])).any():
                return False
            tied = key != keys[-1] and tied & (values[1:] == values[:-1])
    return True


def _sort_part(entries: Entries, key: str, part: slice) -> None:
    if not _in_order(entries, [key], part.start, part.stop):
        order = _order(entries[key][part])
        for column in entries.columns.values():
            column[part] = column[part][order]


def _order(values: np.ndarray) -> np.ndarray:
    """Positions in stable order."""
    bits = len(values).bit_length()
    if values.dtype.kind != "i" or int(values.max()) - int(values.min()) >= 1 << 63 - bits:
        order = pl.DataFrame({"key": values}).select(pl.arg_sort_by("key", maintain_order=True))
        return order.to_series().to_numpy()
    # Where each value fits in a word beside its position, sorting those is several times as fast.
    packed = values - values.min()
    for start, stop in spans(len(values), "Sorting"):
        packed[start:stop] = packed[start:stop] << bits | np.arange(start, stop)
    packed.sort()
    return np.bitwise_and(packed, (1 << bits) - 1, out=packed)


def _merge(entries: Entries, key: str, runs: list[slice]) -> None:
    """Cut the sorted runs at the same values, put like pieces side by side, and sort those.

    The pieces keep the order of their runs, so the sort is stable. Entries that equal a cut are a
    piece of their own, which is in order however long it is.
    """
    length = runs[0].stop
    step = max(1, length // (2 * len(runs)))
    values = np.sort(np.concatenate([entries[key][run][::step] for run in runs]))
    values = np.unique(values[:: len(runs)])  # No piece between two is longer than a run.
    cuts = []
    for run in runs:
        found = [entries[key][run].searchsorted(values, side) for side in ("left", "right")]
        cuts.append(np.r_[run.start, run.start + np.column_stack(found).ravel(), run.stop])
    merged = Entries({n: memory.event_array(len(c), c.dtype) for n, c in entries.columns.items()})
    done = 0
    with task("Merging", len(entries)) as progress:
        for starts, stops in pairwise(np.transpose(cuts)):
            first = done
            for start, stop in zip(starts, stops, strict=True):
                for name, column in entries.columns.items():
                    merged[name][done : done + stop - start] = column[start:stop]
                done += stop - start
                progress.advance(stop - start)
            _sort_part(merged, key, slice(first, done))
    entries.columns = merged.columns
