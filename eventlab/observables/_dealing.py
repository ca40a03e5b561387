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
    sources_stay, seat_of = log.directed or log.bipartite, np.zeros(log.nodes, np.int32)
    start = passed = 0
    for _, stop in spans(len(log), "Dealing partners", 1 << 17):
        stop = int(network.before(np.array([stop]))[0]) if stop < len(log) else stop
        if stop <= start:
            continue
        part = slice(start, stop)
        ends = np.empty((stop - start, 2), np.int32)
        ends[:, 0], ends[:, 1] = log.source[part], log.target[part]
        if log.group is None:
            cuts = stretches(passed, stop - start, longest)
            for _ in range(_SWEEPS):
                chance = rng.random((stop - start) << (not sources_stay))
                _trade_in_pairs(ends.ravel(), sources_stay, cuts, chance)
            passed += stop - start
        else:
            member, group, targeted = _seat(ends, log.group[part], seat_of)
            movable = np.flatnonzero(targeted | (not sources_stay))
            starts = np.searchsorted(group, np.arange(group[-1] + 2))
            cuts = np.searchsorted(group[movable], stretches(passed, len(starts) - 1, longest))
            first, size = (np.repeat(each, np.diff(cuts)) for each in (cuts[:-1], np.diff(cuts)))
            for _ in range(_SWEEPS):
                others = movable[first + (rng.random(len(movable)) * size).astype(np.int64)]
                _trade(member, group, starts, movable, others)
            ends, passed = member.take(ends), passed + len(starts) - 1
        source[part], target[part], start = ends[:, 0], ends[:, 1], stop
    return log.with_events(source, target, time=log.time, group=log.group, type=log.type)


def _count_groups(group: np.ndarray) -> int:
    return 1 + int(np.count_nonzero(group[1:] != group[:-1]))


def _seat(
    ends: np.ndarray, group_of_event: np.ndarray, seat_of: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A seat for each member of each group: its node, its group, and whether it is ever a target.
    The nodes in `ends` become their seats."""
    member, group = np.empty((2, ends.size), np.int32)
    targeted = np.zeros(ends.size, bool)
    seats = _take_seats(ends, group_of_event, seat_of, member, group, targeted)
    return member[:seats], group[:seats], targeted[:seats]


def stretches(passed: int, groups: int, longest: int) -> np.ndarray:
    """Cuts among `groups` groups that follow `passed` others. A young log changes fastest.

    >>> stretches(200, 100, 30).tolist()
    [0, 25, 53, 83, 100]
    """
    cuts = [0]
    while cuts[-1] < groups:
        length = max(_SHORTEST, min(int((passed + cuts[-1]) * _GROWTH), longest))
        cuts.append(min(cuts[-1] + length, groups))
    return np.array(cuts)


@kernel
def _take_seats(
    ends: np.ndarray,
    group_of_event: np.ndarray,
    seat_of: np.ndarray,
    member: np.ndarray,
    group: np.ndarray,
    targeted: np.ndarray,
) -> int:
    # `seat_of` is never cleared: it holds only if it points at the node, within this group.
    seats = first = groups = 0
    for event in range(len(ends)):
        if event and group_of_event[event] != group_of_event[event - 1]:
            first, groups = seats, groups + 1
        for end in range(2):
            node = np.uint32(ends[event, end])
            if not (first <= seat_of[node] < seats and member[seat_of[node]] == node):
                seat_of[node], member[seats], group[seats] = seats, node, groups
                seats += 1
            ends[event, end] = seat_of[node]
        targeted[np.uint32(ends[event, 1])] = True
    return seats


@kernel
def _trade_in_pairs(
    member: np.ndarray, sources_stay: bool, cuts: np.ndarray, chance: np.ndarray
) -> None:
    # As `_trade`, where event i has the seats 2i and 2i + 1.
    shift = np.int64(sources_stay)
    for stretch in range(len(cuts) - 1):
        first, stop = 2 * cuts[stretch] >> shift, 2 * cuts[stretch + 1] >> shift
        for each in range(first, stop):
            one = each << shift | shift
            other = (first + int(chance[np.uint64(each)] * (stop - first))) << shift | shift
            here, there = member[np.uint64(one)], member[np.uint64(other)]
            if member[np.uint64(one ^ 1)] != there and member[np.uint64(other ^ 1)] != here:
                member[np.uint64(one)], member[np.uint64(other)] = there, here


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
