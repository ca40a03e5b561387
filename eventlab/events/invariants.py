"""What is true of every `EventLog`, so that no kernel has to check an index."""

from typing import Any

import numpy as np

from eventlab.errors import EventlabError
from eventlab.events.stretch import PER_EVENT, Stretch
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans

_STORED_AS = {"source": np.int32, "target": np.int32, "group": np.int64, "type": np.int32}


def stored(name: str, values: Any) -> np.ndarray:
    """The field called `name`, contiguous and in the type that kernels expect, with no loss."""
    array = np.asarray(values)
    kind = array.dtype.kind
    if array.ndim != 1 or (len(array) and kind not in ("iufM" if name == "time" else "iu")):
        wanted = "numbers or datetime64" if name == "time" else "integers"
        raise EventlabError(f"A log's {name} must be a flat array of {wanted}.")
    dtype: Any = _STORED_AS.get(name, np.float64 if kind == "f" else np.int64)
    if kind == "M":
        dtype = array.dtype if np.datetime_data(array.dtype)[0] in ("ms", "us", "ns") else "M8[us]"
    elif len(array) and not np.can_cast(array.dtype, dtype) and kind != "f":
        limits = np.iinfo(dtype)
        if array.min() < limits.min or array.max() > limits.max:
            raise EventlabError(f"A log's {name} must fit in {limits.dtype}.")
    return np.ascontiguousarray(array, dtype)


def check(log: Stretch) -> None:
    """Raise an error that names the first invariant which `log` breaks."""
    for name in PER_EVENT:
        if (array := getattr(log, name)) is not None and len(array) != len(log):
            raise EventlabError(f"A log has {len(log):,} sources, but {len(array):,} of {name}.")
    seen = 0
    for start, stop in spans(len(log), "Checking the log"):
        seen = _check_ends(log, start, stop, seen)
        _check_order(log, max(start - 1, 0), stop)
    if seen != log.nodes:
        raise EventlabError(f"A log is said to have {log.nodes:,} nodes, but has {seen:,}.")
    if log.labels is not None and (len(log.labels) != seen or log.labels.has_nulls()):
        raise EventlabError(f"A log of {seen:,} nodes needs a label for each, and no more.")
    types = log.type if len(log) else None
    if types is not None and not 0 <= types.min() <= types.max() < len(log.type_names):
        raise EventlabError("A log's types must be positions in its type_names.")
    _check_clock(log)
    if log.bipartite:
        _check_two_modes(log)
    if (table := log.node_table) is not None:
        if (
            table.columns[:1] != ["id"]
            or table["id"].has_nulls()
            or table["id"].dtype.to_python() is not str
        ):
            raise EventlabError("A node table's first column must be 'id', of text with no gaps.")
        if table["id"].n_unique() < len(table):
            raise EventlabError("A node table must list each id once.")


def _check_ends(log: Stretch, start: int, stop: int, seen: int) -> int:
    valid, seen = _count_valid(log.source[start:stop], log.target[start:stop], seen)
    if (event := start + valid) == stop:
        return seen
    if log.source[event] == log.target[event]:
        raise EventlabError(f"Event {event + 1:,} is a self-loop, which a log cannot hold.")
    raise EventlabError(
        f"Event {event + 1:,} has nodes that are not numbered from 0 by first appearance. "
        "Make the log with eventlab.read or EventLog.from_codes, which number them."
    )


@kernel
def _count_valid(source: np.ndarray, target: np.ndarray, seen: int) -> tuple[int, int]:
    # Each end is a node that was seen, or the very next one. Unsigned, a negative is too large.
    for event in range(len(source)):
        one, other = int(np.uint32(source[event])), int(np.uint32(target[event]))
        with_source = max(seen, one + 1)
        if (one > seen) | (other > with_source) | (one == other):
            return event, seen
        seen = max(with_source, other + 1)
    return len(source), seen


def _check_order(log: Stretch, start: int, stop: int) -> None:
    if log.time is not None:
        time = log.time[start:stop]
        ticks = time.view(np.int64) if time.dtype.kind == "M" else time
        # Among sorted values, an infinity or a missing date can only be at an end.
        if not ((ticks[1:] >= ticks[:-1]).all() and np.isfinite(time[[0, -1]]).all()):
            raise EventlabError("A log's times must be finite and sorted; eventlab.read sorts.")
    if log.group is not None and (np.diff(log.group[start:stop]) < 0).any():
        raise EventlabError("A log's groups must be numbered in the order of their events.")


def _check_clock(log: Stretch) -> None:
    if log.time is None:
        return
    unit = np.datetime_data(log.time.dtype)[0] if log.time.dtype.kind == "M" else None
    if unit != (log.clock.unit if log.clock.kind == "dates" else None):
        raise EventlabError(f"Times of type {log.time.dtype} do not go with {log.clock}.")


def _check_two_modes(log: Stretch) -> None:
    is_source, is_target = np.zeros((2, log.nodes), bool)
    for start, stop in spans(len(log), "Checking the log"):
        is_source[log.source[start:stop]] = is_target[log.target[start:stop]] = True
    if (is_source & is_target).any():
        raise EventlabError("In a two-mode log, no node is both a source and a target.")
