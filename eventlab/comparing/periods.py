"""Noticing that two logs are periods of one.

Measured alone, the later period has lost its history: its old ties count as new. So it differs
from the earlier even if nothing has changed, and a comparison must not say that anything did.
"""

import numpy as np

from eventlab.comparing.references import Reference
from eventlab.events import EventLog

#: The events on either side of the cut that are looked at.
_NEAR_THE_CUT = 1 << 18
#: The shares of the later log's nodes, and of its edges beyond chance, that count as known.
_KNOWN_NODES, _KNOWN_EDGES = 0.1, 0.05
#: Periods adjoin if the pause between them is under this share of the time that they span.
_PAUSE = 0.05


def are_periods(one: Reference, other: Reference) -> bool:
    """Whether one of them seems to go on from the other."""
    if one.target or other.target:
        return False
    if one.log is None or other.log is None:
        return _cut_from_one_file(one, other)
    if not (_has_clock(one.log) and _has_clock(other.log)):
        return _continue_without_clock(one.log, other.log)
    return _continues(one.log, other.log) or _continues(other.log, one.log)


def _has_clock(log: EventLog) -> bool:
    """A file that was written from a log without times counts its events from 1."""
    time = log.time
    return time is not None and (time.dtype.kind == "M" or (time[0], time[-1]) != (1, len(log)))


def _span(log: EventLog) -> np.ndarray:
    assert log.time is not None
    ends = log.time[[0, -1]]
    return (ends.view(np.int64) if ends.dtype.kind == "M" else ends) * (log.clock.seconds or 1.0)


def _continues(earlier: EventLog, later: EventLog) -> bool:
    (start, stop), (resumed, end) = _span(earlier), _span(later)
    if earlier.clock.on_calendar != later.clock.on_calendar or resumed < stop or start == end:
        return False
    number = _numbers_in(earlier, later)
    if (number >= 0).sum() < _KNOWN_NODES * min(earlier.nodes, later.nodes):
        return False
    # Unrelated logs often share ids such as 1, 2 and 3, so those alone prove nothing.
    named = later.ids.str.to_integer(strict=False).has_nulls()
    adjoin = resumed - stop <= _PAUSE * (end - start)
    return named or adjoin or _shares_edges(earlier, later, number)


def _continue_without_clock(one: EventLog, other: EventLog) -> bool:
    if _numbered_as_they_came(one) and _numbered_as_they_came(other):  # As a model's are.
        return False
    number = _numbers_in(one, other)
    common = min(len(one), len(other), _NEAR_THE_CUT)
    if np.array_equal(one.source[:common], number[other.source[:common]]):
        return False  # One is the other's beginning, and neither lacks its history.
    # A shuffle keeps the nodes and either the events at each, or the weights of the edges.
    same_nodes = one.nodes == other.nodes and (number >= 0).all()
    if same_nodes and any(
        np.array_equal(kept(one), kept(other)) for kept in (_strengths, _weights)
    ):
        return False
    return _shares_edges(one, other, number)


def _strengths(log: EventLog) -> np.ndarray:
    sent, received = (np.bincount(end, minlength=log.nodes) for end in (log.source, log.target))
    return np.sort(sent + received)


def _weights(log: EventLog) -> np.ndarray:
    return np.sort(_edges(log.source, log.target)[1])


def _numbered_as_they_came(log: EventLog) -> bool:
    if log.labels is None:
        return True
    ids = log.ids.str.to_integer(strict=False)
    return not ids.has_nulls() and bool((ids.diff().drop_nulls() == 1).all()) and ids[0] <= 1


def _numbers_in(earlier: EventLog, later: EventLog) -> np.ndarray:
    """For each node of the later log, its number in the earlier, or −1."""
    known = earlier.ids.to_frame().with_row_index()
    found = later.ids.to_frame().join(known, "id", "left", maintain_order="left")["index"]
    return found.cast(int).fill_null(-1).to_numpy()


def _edges(source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.minimum(source, target), np.maximum(source, target)
    return np.unique(low.astype(np.int64) << 32 | high, return_counts=True)


def _shares_edges(earlier: EventLog, later: EventLog, number: np.ndarray) -> bool:
    """Whether more of the later log's edges are in the earlier than its degrees explain."""
    before = _edges(earlier.source[-_NEAR_THE_CUT:], earlier.target[-_NEAR_THE_CUT:])[0]
    after = _edges(later.source[:_NEAR_THE_CUT], later.target[:_NEAR_THE_CUT])[0]
    ends = number[np.array(np.divmod(after, 1 << 32))]
    one, other = ends[:, (ends >= 0).all(axis=0)]
    shared = np.isin(_edges(one, other)[0], before).sum()
    degree = np.bincount(np.concatenate(np.divmod(before, 1 << 32)), minlength=earlier.nodes)
    chance = np.minimum(degree[one] * degree[other] / (2 * len(before)), 1).sum()
    return bool(shared - chance > max(_KNOWN_EDGES * len(after), 5 * (chance + 1) ** 0.5))


def _cut_from_one_file(one: Reference, other: Reference) -> bool:
    """A result holds no ids, but says which file it is of, and whether it skipped its start."""
    first, second = (
        side.log.origin.record if side.result is None else side.result.input  # type: ignore[union-attr]
        for side in (one, other)
    )
    starts = {str(each.get("options", {}).get("since")) for each in (first, second)}
    return len(starts) > 1 and all(first.get(key) == second.get(key) for key in ("source", "rows"))
