"""What lies near one source: its recent partners, and the nodes that short walks reach.

Every list is followed only so far, newest first, so a hub costs no more than a busy person.
"""

from typing import Any, NamedTuple

import numpy as np

from eventlab.choice.kernels import DEGREE, PARTNERS_AT
from eventlab.forecasting.past import LAST_GOT, LAST_SENT, Pace
from eventlab.runtime.kernels import kernel

#: The columns of `Near.value`, by the names that they have as features.
COLUMNS = (
    "rank",
    "rank_sent",
    "sent_lately",
    "sent_long",
    "got_lately",
    "follows",
    "walk",
    "walk_from_last",
    "walk_of_three",
    "common",
    "rare_common",
    "paths_of_three",
)
(
    RANK, RANK_SENT, SENT_LATELY, SENT_LONG, GOT_LATELY, FOLLOWS,
    WALK, WALK_FROM_LAST, WALK_OF_THREE, COMMON, RARE_COMMON, PATHS_OF_THREE,
    RECENT, PROPOSED, LISTED,
) = range(15)  # fmt: skip

#: How many of the source's own events are read, and of the whole log's.
OWN_EVENTS, LOG_EVENTS = 256, 64
#: How far each step of a walk looks back: through events, and then through lists of partners.
WALK_STEPS, LONG_WALK_STEPS = (12, 24), (4, 8, 12)
PATH_STEPS, LONG_PATH_STEPS = (64, 64), (8, 10, 12)


class Near(NamedTuple):
    """Scratch. `value` has a row for each node, which is 0 unless `listed[:length[0]]` has it."""

    value: np.ndarray
    listed: np.ndarray
    length: np.ndarray
    #: The source's latest distinct partners, and the running sum of the chances to be proposed.
    latest: np.ndarray
    running: np.ndarray


def empty_near(nodes: int) -> Near:
    walks = (WALK_STEPS, LONG_WALK_STEPS, PATH_STEPS, LONG_PATH_STEPS)
    most = OWN_EVENTS + 2 * LOG_EVENTS + sum(map(np.prod, walks))
    return Near(
        np.zeros((nodes, 16), np.float32),
        np.zeros(most, np.int64),
        np.zeros(1, np.int64),
        np.zeros(OWN_EVENTS, np.int64),
        np.zeros(most),
    )


@kernel
def survey(
    source: np.ndarray,
    target: np.ndarray,
    node: np.ndarray,
    partner: np.ndarray,
    pace: Pace,
    chooser: int,
    now: int,
    near: Near,
) -> None:
    """Fill `near` for `chooser`, after the first `now` events."""
    value, listed, count = near.value, near.listed, near.length

    def add(other: int, column: int, amount: float) -> None:
        if value[other, LISTED] == 0:
            value[other, LISTED], listed[count[0]] = 1, other
            count[0] += 1
        value[other, column] += amount

    def last_of(end: int) -> Any:
        return np.int64(max(pace.last[end, LAST_SENT], pace.last[end, LAST_GOT]) - 1)

    def step(end: int, event: int) -> tuple[Any, Any]:
        # The other end of one of a node's events, and the node's event before that one.
        side = np.int64(source[event] != end)
        return np.int64(source[event] if side else target[event]), np.int64(
            pace.earlier[event, side]
        )

    def newest(end: int, most: int) -> np.ndarray:
        stop = node[end, PARTNERS_AT] + node[end, DEGREE]
        return partner[stop - min(most, node[end, DEGREE]) : stop]

    for place in range(count[0]):
        for column in range(16):
            value[listed[place], column] = 0
    count[0] = 0

    event, partners, receivers, later = last_of(chooser), 0, 0, -1
    lately = long = got = fading = 1.0
    for _ in range(OWN_EVENTS):
        if event < 0:
            break
        sent = source[event] == chooser or not pace.directed
        other, event = step(chooser, event)
        if value[other, RANK] == 0:
            near.latest[partners] = other
            partners += 1
            add(other, RANK, 1 / partners)
        if sent and value[other, RANK_SENT] == 0:
            receivers += 1
            add(other, RANK_SENT, 1 / receivers)
        # Whom it turned to, on earlier occasions when its last partner was the one that it is now.
        if later >= 0 and other == near.latest[0]:
            add(later, FOLLOWS, fading)
            fading *= 0.9
        later = other if sent else -1
        if sent:
            add(other, SENT_LATELY, lately)
            add(other, SENT_LONG, long)
            lately, long = 0.75 * lately, 0.97 * long
        else:
            add(other, GOT_LATELY, got)
            got *= 0.85

    for first in range(min(partners, WALK_STEPS[0])):
        middle = near.latest[first]
        event = last_of(middle)
        for second in range(WALK_STEPS[1]):
            if event < 0:
                break
            other, event = step(middle, event)
            if other == chooser:
                continue
            weight = 1 / ((first + 1) * (second + 2))
            add(other, WALK, weight)
            add(other, WALK_FROM_LAST, weight * (first == 0))
            if first < LONG_WALK_STEPS[0] and second < LONG_WALK_STEPS[1]:
                onward = last_of(other)
                for third in range(LONG_WALK_STEPS[2]):
                    if onward < 0:
                        break
                    far, onward = step(other, onward)
                    add(far, WALK_OF_THREE, weight / (third + 2) * (far != middle))

    for middle in newest(chooser, PATH_STEPS[0]):
        for other in newest(middle, PATH_STEPS[1]):
            add(other, COMMON, 1)
            add(other, RARE_COMMON, 1 / node[middle, DEGREE])
    for middle in near.latest[: min(partners, LONG_PATH_STEPS[0])]:
        for other in newest(middle, LONG_PATH_STEPS[1]):
            if other != chooser:
                weight = 1 / np.sqrt(float(node[middle, DEGREE]) * node[other, DEGREE])
                for far in newest(other, LONG_PATH_STEPS[2]):
                    add(far, PATHS_OF_THREE, weight * (far != middle))

    for lag in range(1, min(LOG_EVENTS, now) + 1):
        add(source[now - lag], RECENT, 1 / (lag + 4))
        add(target[now - lag], RECENT, 1 / (lag + 4))
