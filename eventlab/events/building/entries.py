"""The arrays that a log is built in: in memory, or mapped from scratch files if they are long."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from eventlab.runtime import progress
from eventlab.runtime.memory import Growing


class GrowingTimes(Growing):
    """Times, which take no room for as long as they only count 1, 2, 3."""

    def __init__(self, dtype: np.dtype) -> None:
        super().__init__(dtype)
        #: How many times there are, if all so far count the rows; or else None.
        self.counted: int | None = 0

    def extend(self, values: np.ndarray) -> None:
        if self.counted is not None:
            if (values == np.arange(self.counted + 1, self.counted + 1 + len(values))).all():
                self.counted += len(values)
                return
            self._spell_out()
        super().extend(values)

    def finish(self) -> np.ndarray:
        self._spell_out()
        return super().finish()

    def _spell_out(self) -> None:
        for start, stop in progress.spans(self.counted or 0, "Storing times"):
            super().extend(np.arange(start + 1, stop + 1))
        self.counted = None


@dataclass
class Entries:
    """An entry is an event, or one member of a group that is yet to become pairs.

    Attributes:
        columns: "target", and any of "source", "time", "offset", "group" and "type". Where a row
            of the input makes several entries, they lie together and share a "row".
        dropped: How many rows of the input are gone, by reason.
        thinned: How many entries are gone from rows that are still there, by reason.
    """

    columns: dict[str, np.ndarray]
    dropped: Counter[str] = field(default_factory=Counter)
    thinned: Counter[str] = field(default_factory=Counter)

    def __len__(self) -> int:
        return len(self.columns["target"])

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def __contains__(self, name: str) -> bool:
        return name in self.columns

    def parts(self, description: str, whole: str | None = None) -> Iterator[slice]:
        """Consecutive slices, none of which splits a run of equal values in column `whole`."""
        start, length = 0, len(self)
        with progress.task(description, length) as task:
            while start < length:
                stop = min(start + progress.SPAN, length)
                while whole and stop < length:
                    same = self[whole][stop : stop + (1 << 16)] == self[whole][stop - 1]
                    stop += len(same) if same.all() else int(same.argmin())
                    if not same.all():
                        break
                yield slice(start, stop)
                task.advance(stop - start)
                start = stop

    def rows(self) -> int:
        """How many rows of the input are still there."""
        if "row" not in self:
            return len(self)
        return sum(len(run_starts(self["row"][part])) for part in self.parts("Counting", "row"))

    def drop(
        self, reason: str, unwanted: Callable[[slice], np.ndarray], whole: str | None = None
    ) -> None:
        """Remove and count the entries that `unwanted(part)` marks. It may look only there."""
        kept = 0
        for part in self.parts("Selecting rows", whole or ("row" if "row" in self else None)):
            gone = unwanted(part)
            count = int(np.count_nonzero(gone))
            if count:
                self._count(reason, part, gone, count)
            if count or kept < part.start:
                keep = ~gone if count else slice(None)
                for column in self.columns.values():
                    column[kept : kept + len(gone) - count] = column[part][keep]
            kept += len(gone) - count
        self.columns = {name: column[:kept] for name, column in self.columns.items()}

    def _count(self, reason: str, part: slice, gone: np.ndarray, count: int) -> None:
        if "row" not in self:
            self.dropped[reason] += count
            return
        starts = run_starts(self["row"][part])
        emptied = np.logical_and.reduceat(gone, starts)
        self.dropped[reason] += int(np.count_nonzero(emptied))
        self.thinned[reason] += count - int(np.diff(starts, append=len(gone))[emptied].sum())

    def keep_first(self, count: int) -> None:
        """Apply --head."""
        if count < len(self):
            self.drop("after_head", lambda part: np.arange(part.start, part.stop) >= count)


def run_starts(values: np.ndarray) -> np.ndarray:
    """
    >>> run_starts(np.array([4, 4, 9, 4])).tolist()
    [0, 2, 3]
    """
    return np.flatnonzero(np.r_[True, values[1:] != values[:-1]][: len(values)])
