"""The nodes that a chooser had not met, counted by their size and their common neighbours.

A running count of the nodes of each size is corrected, at each choice, for the chooser's first and
second neighbours. So a choice costs its two-step walks, whatever the number of nodes.
"""

from typing import Any, NamedTuple

import numpy as np

from eventlab.choice.options import Options
from eventlab.network import Network
from eventlab.runtime.kernels import lean_kernel, prefetch
from eventlab.runtime.progress import task
from eventlab.runtime.threads import checkpoint

#: What a step of a `Trail` says of its node: it grew before the choice, was no rival in it, or was
#: two steps from the chooser.
GREW, BARRED, NEAR = range(3)
# The columns of a node's record; of a level's counts of all its nodes and, during one choice, of
# those two steps away and those dealt with apart; and of an entry.
_MARK, _SIZE, _WATCH = range(3)
_ALL, _NEAR, _APART = range(3)
_LEVEL, _COMMON, _COUNT = range(3)
_SLOTS, _REACHED, _AHEAD, _HIGHEST_FLOOR = 1 << 12, 1 << 12, 32, 1 << 29
#: One call of the kernel makes about this many entries, or steps of the trail.
_ROOM = 1 << 18


class Choices(NamedTuple):
    """Choices in order, each after `before` events."""

    before: np.ndarray
    gainer: np.ndarray
    #: A row for each: the chooser, and then any others that are no rivals.
    barred: np.ndarray


class Sizes(NamedTuple):
    """What nodes are compared by."""

    #: The events at which sizes grow, and whose: one node each time, and perhaps a second.
    grown_at: np.ndarray
    grower: np.ndarray
    second_grower: np.ndarray
    #: Each size's level, and each level's log size. Only size 0 has level 0.
    level: np.ndarray
    logs: np.ndarray


class Trail(NamedTuple):
    """What befell the watched nodes. A step is 4 times a node's `watch`, plus what it says."""

    steps: np.ndarray
    #: Where each choice's steps end.
    ends: np.ndarray


def pool_sizes(largest: int, exact: int) -> tuple[np.ndarray, np.ndarray]:
    """`Sizes.level` and `logs`. Beyond `exact`, a level is 1/`exact` wide in log size.

    >>> pool_sizes(9, 2)[0].tolist()
    [0, 1, 2, 3, 4, 4, 5, 5, 5, 6]
    """
    logs = np.log(np.arange(largest + 1).clip(1))
    level = np.arange(largest + 1, dtype=np.int32)
    level[exact + 1 :] = exact + np.ceil(exact * (logs[exact + 1 :] - np.log(exact)))
    return level, np.bincount(level, logs) / np.bincount(level)


def list_strangers(
    network: Network,
    choices: Choices,
    sizes: Sizes,
    kind: str,
    common: bool,
    watch: np.ndarray | int,
) -> tuple[Options, np.ndarray, Trail]:
    """The options of those choices that count, which those are, and the trail of all.

    Args:
        kind: Rivals are two steps from the chooser ("balance"), further ("distant"), or "all".
        common: Whether log(1 + common neighbours) stands beside log size.
        watch: For each node whose trail is wanted, its number from 1; else 0.
    """
    nodes, count = network.nodes, len(choices.gainer)
    grown = np.searchsorted(sizes.grown_at, choices.before)
    known = np.searchsorted(network.edges.first, choices.before)
    node = np.zeros((nodes, 3), np.int32)
    node[:, _WATCH] = watch
    held = np.zeros((len(sizes.logs), 3), np.int32)
    # Each call of the kernel fills these, and stops while another choice is sure to fit.
    listed, steps = np.empty((_ROOM + nodes, 3), np.int32), np.empty(3 * _ROOM + nodes, np.int32)
    own, (length, trodden) = np.zeros((count, 2), np.int32), np.zeros((2, count), np.int64)
    inputs: list[Any] = [*network.graph.adjacency, sizes.grower, sizes.second_grower, sizes.level]
    inputs += [grown, known, choices.barred, choices.gainer, kind != "distant", kind != "balance"]
    inputs += [common, node, held, np.empty(_REACHED, np.int32), np.empty(nodes + 1, np.int32)]
    inputs += [np.zeros(_SLOTS, np.int64), listed, steps, own, length, trodden]
    entries, trail = [listed[:0]], [steps[:0]]
    choice = done = floor = 0
    with task("Listing rivals", count) as progress:
        while (first := choice) < count:
            checkpoint()
            if floor > _HIGHEST_FLOOR:
                node[:, _MARK] = floor = 0
            choice, done, floor, used, trod = _list(choice, done, floor, _ROOM, *inputs)
            entries.append(listed[:used].copy())
            trail.append(steps[:trod].copy())
            progress.advance(choice - first)
    counted = length > 0
    starts = np.append(0, length[counted].cumsum())
    options = _options(np.concatenate(entries), starts, own[counted], sizes.logs, common)
    return options, counted, Trail(np.concatenate(trail), trodden.cumsum())


def _options(
    entries: np.ndarray, starts: np.ndarray, own: np.ndarray, logs: np.ndarray, common: bool
) -> Options:
    level, shared, count = entries.T
    if not common:
        return Options(logs[:, None], starts, level, count, own[:, _LEVEL])
    # A row of x for each level and number of common neighbours that occur together.
    width = np.int64(shared.max(initial=0)) + 1
    key, row = level * width + shared, np.zeros(len(logs) * width, np.int32)
    row[key] = 1
    keys = np.flatnonzero(row)
    row[keys] = np.arange(len(keys))
    x = np.column_stack([logs[keys // width], np.log1p(keys % width)])
    return Options(x, starts, row[key], count, row[own[:, _LEVEL] * width + own[:, _COMMON]])


@lean_kernel
def _list(
    choice: int, done: int, floor: int, room: int,
    starts: np.ndarray, neighbour: np.ndarray, edge: np.ndarray,
    grower: np.ndarray, second_grower: np.ndarray, level: np.ndarray,
    grown: np.ndarray, known: np.ndarray, barred: np.ndarray, gainer: np.ndarray,
    with_near: bool, with_far: bool, by_common: bool,
    node: np.ndarray, held: np.ndarray, reached: np.ndarray, several: np.ndarray, slots: np.ndarray,
    listed: np.ndarray, steps: np.ndarray, own: np.ndarray, length: np.ndarray, trodden: np.ndarray,
) -> tuple[int, int, int, int, int]:  # fmt: skip
    # The walks that have come to a node are its mark above `floor`, which then rises past them all.
    used = trod = work = 0 * done  # No constant, for which numba would compile each step again.
    while choice < len(gainer) and max(used, trod, work >> 4) < room:
        stop, begun, first = min(grown[choice], done + room), trod, used
        for growers in (grower, second_grower):
            trod = _grow(growers[done:stop], level, node, held, steps, trod)
        work, done = work + stop - done, stop
        if done == grown[choice]:
            last = begin = starts[barred[choice, 0]]
            while last < starts[barred[choice, 0] + 1] and edge[last] < known[choice]:
                prefetch(starts, neighbour[last])
                last += 1
            partners = neighbour[begin:last]
            for excluded in (barred[choice], partners):
                trod = _bar(excluded, floor, level, node, held, steps, trod)
            if by_common or with_near != with_far:
                walked, twice, trod = _walk(
                    partners, starts, neighbour, edge, known[choice],
                    reached, floor, level, node, held, several, steps, trod,
                )  # fmt: skip
                work += walked
                if by_common:
                    used = _enter_close(
                        several[:twice], floor, level, node, held, slots, listed, used
                    )
            used = _enter_rest(held, with_near, with_far, by_common, listed, used)
            own[choice, _LEVEL] = level[node[gainer[choice], _SIZE]]
            own[choice, _COMMON] = max(node[gainer[choice], _MARK] - floor, 0)
            if not own[choice, _LEVEL] or (used == first + 1 and listed[first, _COUNT] == 1):
                used = first
            length[choice] = used - first
            floor, work = floor + len(partners) + 2, work + len(partners) + len(held)
        trodden[choice] += trod - begun
        choice += done == grown[choice]
    return choice, done, floor, used, trod


@lean_kernel
def _grow(
    growers: np.ndarray, level: np.ndarray,
    node: np.ndarray, held: np.ndarray, steps: np.ndarray, trod: int,
) -> int:  # fmt: skip
    for each in range(len(growers)):
        prefetch(node, 3 * np.int64(growers[np.uint64(min(each + _AHEAD, len(growers) - 1))]))
        other = np.uint32(growers[each])
        size, watch = node[other, _SIZE], node[other, _WATCH]
        node[other, _SIZE] = size + 1
        held[np.uint32(level[np.uint32(size)]), _ALL] -= 1
        held[np.uint32(level[np.uint32(size + 1)]), _ALL] += 1
        steps[np.uint64(trod)] = 4 * watch + GREW
        trod += watch > 0
    return trod


@lean_kernel
def _bar(
    excluded: np.ndarray, floor: int, level: np.ndarray,
    node: np.ndarray, held: np.ndarray, steps: np.ndarray, trod: int,
) -> int:  # fmt: skip
    # A barred node starts at two walks, so none comes to it for the first or the second time.
    for each in range(len(excluded)):
        prefetch(node, 3 * np.int64(excluded[np.uint64(min(each + _AHEAD, len(excluded) - 1))]))
        other = np.uint32(excluded[each])
        fresh, watch = node[other, _MARK] <= floor, node[other, _WATCH]
        node[other, _MARK] = floor + 2
        held[np.uint32(level[np.uint32(node[other, _SIZE])]), _APART] += fresh
        steps[np.uint64(trod)] = 4 * watch + BARRED
        trod += fresh & (watch > 0)
    return trod


@lean_kernel
def _walk(
    partners: np.ndarray, starts: np.ndarray, neighbour: np.ndarray, edge: np.ndarray, known: int,
    reached: np.ndarray, floor: int, level: np.ndarray,
    node: np.ndarray, held: np.ndarray, several: np.ndarray, steps: np.ndarray, trod: int,
) -> tuple[int, int, int]:  # fmt: skip
    # Neighbours are listed in the order of their edges, so those over known edges come first.
    walked = twice = each = place = end = 0
    while each < len(partners) or place < end:
        # The walks' ends are gathered first, so that their records can be fetched ahead of need.
        count = 0
        while count < len(reached) and (each < len(partners) or place < end):
            if place == end:
                soon = starts[np.uint32(partners[min(each + 4, len(partners) - 1)])]
                prefetch(neighbour, soon)
                prefetch(edge, soon)
                place, end = starts[partners[each]], starts[partners[each] + 1]
                each += 1
            if edge[np.uint64(place)] < known:
                reached[np.uint64(count)] = neighbour[np.uint64(place)]
                place, count = place + 1, count + 1
            else:
                place = end
        walked += count
        for step in range(min(count, _AHEAD)):
            prefetch(node, 3 * np.int64(reached[step]))
        for step in range(count):
            prefetch(node, 3 * np.int64(reached[np.uint64(min(step + _AHEAD, count - 1))]))
            other = np.uint32(reached[step])
            arrivals, watch = max(node[other, _MARK] - floor, 0), node[other, _WATCH]
            height = np.uint32(level[np.uint32(node[other, _SIZE])])
            node[other, _MARK] = floor + arrivals + 1
            held[height, _NEAR] += arrivals == 0
            steps[np.uint64(trod)], several[np.uint64(twice)] = 4 * watch + NEAR, other
            trod += (arrivals == 0) & (watch > 0)
            twice += arrivals == 1
    return walked, twice, trod


@lean_kernel
def _enter_close(
    several: np.ndarray, floor: int, level: np.ndarray,
    node: np.ndarray, held: np.ndarray, slots: np.ndarray, listed: np.ndarray, used: int,
) -> int:  # fmt: skip
    # These have several common neighbours. Like ones share an entry while a slot points at it.
    first = used
    for each in range(len(several)):
        prefetch(node, 3 * np.int64(several[np.uint64(min(each + _AHEAD, len(several) - 1))]))
        other = np.uint32(several[each])
        height, common = level[node[other, _SIZE]], node[other, _MARK] - floor
        held[height, _NEAR] -= 1
        held[height, _APART] += 1
        slot = (61 * height + common) & (_SLOTS - 1)
        at = slots[slot]
        if first <= at < used and listed[at, _LEVEL] == height and listed[at, _COMMON] == common:
            listed[at, _COUNT] += 1
        elif height:
            listed[used, _LEVEL], listed[used, _COMMON], listed[used, _COUNT] = height, common, 1
            slots[slot] = used
            used += 1
    return used


@lean_kernel
def _enter_rest(
    held: np.ndarray, with_near: bool, with_far: bool, by_common: bool,
    listed: np.ndarray, used: int,
) -> int:  # fmt: skip
    for height in range(1, len(held)):
        near = np.int64(held[height, _NEAR])
        far = held[height, _ALL] - held[height, _APART] - near
        for common, count in ((0, far * with_far), (np.int64(by_common), near * with_near)):
            at = np.uint64(used)
            listed[at, _LEVEL], listed[at, _COMMON], listed[at, _COUNT] = height, common, count
            used += int(count > 0)
        held[height, _NEAR] = held[height, _APART] = 0
    return used
