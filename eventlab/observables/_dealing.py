"""The null that claims call "targets": who meets whom is dealt again, within short stretches.

`--null targets` deals over the whole log. That also undoes arrivals, departures and the cliques
of groups, so a log with nothing but those would differ from it.
"""

import math

import numpy as np

from eventlab.events import EventLog
from eventlab.network import Network
from eventlab.runtime.kernels import kernel
from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import spans

#: A stretch has at least this many groups, and else at most this share of those before it.
_SHORTEST, _GROWTH = 16, 1 / 8
_SWEEPS = 3


def deal_partners(network: Network, rng: np.random.Generator) -> EventLog:
    """A log in which every node acts as often, and about when, it did, but with anyone.

    A group keeps its shape and gets other members; an event outside a group is a group of two.
    In a directed or two-mode log, those who are only sources stay in place.
    """
    log = network.log
    source, target = (event_array(len(log), np.int32) for _ in range(2))
    longest = math.isqrt(len(log) if log.group is None else _count_groups(log.group))
    start = passed = 0
    for _, stop in spans(len(log), "Dealing partners", 1 << 17):
        stop = int(network.before(np.array([stop]))[0]) if stop < len(log) else stop
        if stop <= start:
            continue
        member, group, seats = _seat(log, slice(start, stop))
        movable = np.arange(len(member))
        if log.directed or log.bipartite:
            movable = np.flatnonzero(np.bincount(seats[1], minlength=len(member)))
        starts = np.searchsorted(group, np.arange(group[-1] + 2))
        cuts = np.searchsorted(group[movable], stretches(passed, len(starts) - 1, longest))
        first, size = (np.repeat(each, np.diff(cuts)) for each in (cuts[:-1], np.diff(cuts)))
        for _ in range(_SWEEPS):
            others = movable[first + (rng.random(len(movable)) * size).astype(np.int64)]
            _trade(member, group, starts, movable, others)
        source[start:stop], target[start:stop] = member[seats]
        start, passed = stop, passed + len(starts) - 1
    return log.with_events(source, target, time=log.time, group=log.group, type=log.type)


def _count_groups(group: np.ndarray) -> int:
    return 1 + int(np.count_nonzero(group[1:] != group[:-1]))


def _seat(log: EventLog, events: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A seat for each member of each group: its node and its group; and each event's two seats."""
    ends = np.stack([log.source[events], log.target[events]])
    if log.group is None:
        seats = np.arange(ends.size)
        return ends.T.ravel(), seats // 2, seats.reshape(-1, 2).T
    group = np.cumsum(np.diff(log.group[events], prepend=log.group[events.start]) != 0)
    keys, seats = np.unique(group << 32 | ends, return_inverse=True)
    return keys.astype(np.int32), keys >> 32, seats


def stretches(passed: int, groups: int, longest: int) -> list[int]:
    """Cuts among `groups` groups that follow `passed` others. A young log changes fastest.

    >>> stretches(200, 100, 30)
    [0, 25, 53, 83, 100]
    """
    cuts = [0]
    while cuts[-1] < groups:
        length = max(_SHORTEST, min(int((passed + cuts[-1]) * _GROWTH), longest))
        cuts.append(min(cuts[-1] + length, groups))
    return cuts


@kernel
def _trade(
    member: np.ndarray, group: np.ndarray, starts: np.ndarray, seats: np.ndarray, others: np.ndarray
) -> None:
    # Two seats trade members unless a group would hold one twice. A trade and its undoing are
    # equally likely, so no allowed seating is favoured.
    for each in range(len(seats)):
        one, other = seats[each], others[each]
        free = True
        for here, there in ((one, other), (other, one)):
            for seat in range(starts[group[here]], starts[group[here] + 1]):
                free &= member[seat] != member[there]
        if free:
            member[one], member[other] = member[other], member[one]
