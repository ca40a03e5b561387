"""What a forecast knows of an option. Counts and lags are on a scale of log₂(1 + x)."""

import numpy as np

from eventlab.choice.kernels import DEGREE, FIRST, OWN_PLACE, RECEIVERS, SENDERS, SENT
from eventlab.forecasting import surroundings
from eventlab.forecasting.past import (
    ANSWERS,
    FADING,
    FIRST_MET,
    LAST_GOT,
    LAST_NEW,
    LAST_SENT,
    MET_BEFORE,
    OWN,
    OWN_SENT,
    REPEATS,
    RUN,
    SEEKS,
    SOUGHT,
    TURNS,
    USUAL_WAIT,
    Pace,
)
from eventlab.runtime.kernels import kernel, lean_kernel

#: The features by what they tell of, in the order of their columns. A "lag" counts the log's
#: events, a "wait" is on its clock, and a "turn" counts one node's own events.
GROUPS = {
    "the source's habits": (
        "source_degree", "source_events", "source_wait", "source_wait_sent", "source_last_got",
        "source_seeks", "source_repeats", "source_sends", "pause", "source_answers",
        "source_usual_wait", "source_overdue",
    ),
    "the option's popularity": (
        "newcomer", "degree", "senders", "receivers", "events", "age", "sought", "seeks",
    ),
    "the option's recent activity": (
        "lag", "wait", "wait_sent", "wait_got", "lag_new",
        "heat_brief", "heat_lately", "heat_long", "heat_got", "heat_new",
    ),
    "the pair's own history": (
        "met", "sent", "received", "pair_lag", "pair_wait", "pair_wait_sent", "pair_wait_got",
        "pair_wait_before", "pair_age", "owed", "source_turns", "option_turns", "pair_share",
        "option_share", "run", "turns", "usual_wait", "overdue", "option_behind",
        "pair_behind", "got_behind", *surroundings.COLUMNS[:6],
    ),
    "shared partners": surroundings.COLUMNS[6:],
}  # fmt: skip
NAMES = tuple(name for names in GROUPS.values() for name in names)
_OF_OPTION, _OF_PAIR, _OF_NEAR = (NAMES.index(name) for name in ("newcomer", "met", "rank"))
#: A tree cannot subtract, so these features are the differences of two others.
_DIFFERENCES = tuple(
    tuple(map(NAMES.index, names))
    for names in (
        ("option_behind", "pair_wait", "wait"),
        ("pair_behind", "pair_wait", "source_wait"),
        ("got_behind", "pair_wait_got", "source_wait_sent"),
    )
)
_HALVINGS = 1 / FADING / np.log(2)
#: What each column of `Near` is multiplied by, so that its small values differ on the log scale.
_GAINS = np.array([256, 256, 64, 64, 64, 16, 256, 64, 1024, 1, 256, 256], np.float32)
#: The lag and the wait of what has never happened.
NEVER = 32.0
_COUNTS = ("met", "sent", "received", "owed", "pair_share", "option_share", "run", "turns")
_STRANGER = np.array([0 if name in _COUNTS else NEVER for name in NAMES[_OF_PAIR:_OF_NEAR]])


@kernel
def _log(value: float) -> float:
    # log₂(1 + value) from a float's own bits: exact at powers of 2, and straight between them.
    return (np.float32(1 + value).view(np.int32) - (127 << 23)) * 2.0**-23


@kernel
def _lag(now: int, mark: int) -> float:
    # A mark is 1 + the number of an event, or 0 for none.
    return _log(now - mark) if mark else NEVER


@lean_kernel
def _wait(times: np.ndarray, time: float, mark: int) -> float:
    return min(_log(time - times[mark - 1]), NEVER) if mark else NEVER


@lean_kernel
def _of_source(
    node: np.ndarray, pace: Pace, now: int, time: float, end: int, x: np.ndarray
) -> None:
    last, heat = pace.last[end], pace.heat[end]
    x[0], x[1] = _log(node[end, DEGREE]), _log(last[OWN])
    x[2] = _wait(pace.time, time, max(last[LAST_SENT], last[LAST_GOT]))
    x[3], x[4] = _wait(pace.time, time, last[LAST_SENT]), last[LAST_GOT] > last[LAST_SENT]
    x[5], x[6], x[7] = heat[SEEKS], heat[REPEATS], (last[OWN_SENT] + 0.5) / (last[OWN] + 1)
    x[8], x[9] = _wait(pace.time, time, np.int32(max(now - 8, 0))), heat[ANSWERS]
    x[10], x[11] = heat[USUAL_WAIT], min(x[3] - heat[USUAL_WAIT], NEVER)


@lean_kernel
def _of_option(
    node: np.ndarray, pace: Pace, now: int, time: float, end: int, x: np.ndarray
) -> None:
    last, heat = pace.last[end], pace.heat[end]
    latest = max(last[LAST_SENT], last[LAST_GOT])
    x[0], x[1], x[2] = latest == 0, _log(node[end, DEGREE]), _log(node[end, SENDERS])
    x[3], x[4] = _log(node[end, RECEIVERS]), _log(last[OWN])
    x[5] = _log(now - 1 - node[end, FIRST]) if latest else NEVER
    x[6], x[7] = heat[SOUGHT], heat[SEEKS]
    x[8], x[9] = _lag(now, latest), _wait(pace.time, time, latest)
    x[10], x[11] = _wait(pace.time, time, last[LAST_SENT]), _wait(pace.time, time, last[LAST_GOT])
    x[12] = _lag(now, last[LAST_NEW])
    for column in range(len(FADING)):
        halvings = (now - latest) * _HALVINGS[column]
        x[13 + column] = max(_log(256 * heat[column]) - halvings, 0.0)


@lean_kernel
def _of_pair(
    edge: np.ndarray,
    number: int,
    pace: Pace,
    now: int,
    time: float,
    chooser: int,
    option: int,
    x: np.ndarray,
) -> None:
    side, own, its = np.int64(chooser > option), pace.last[chooser, OWN], pace.last[option, OWN]
    marks = pace.edge[number]
    sent, received = edge[SENT + side], edge[SENT + 1 - side]
    met, weight = max(marks[0], marks[1]), sent + received * pace.directed
    x[0], x[1], x[2] = 1, _log(sent), _log(received)
    x[3], x[4] = _lag(now, met), _wait(pace.time, time, met)
    x[5], x[6] = _wait(pace.time, time, marks[side]), _wait(pace.time, time, marks[1 - side])
    x[7], x[8] = _wait(pace.time, time, marks[MET_BEFORE]), _lag(now, marks[FIRST_MET])
    x[9] = marks[1 - side] > marks[side]
    x[10], x[11] = (
        _log(own - 1 - edge[OWN_PLACE + side]),
        _log(its - 1 - edge[OWN_PLACE + 1 - side]),
    )
    x[12], x[13] = _log(256 * weight / own), _log(256 * weight / its)
    x[14], x[15] = _log(marks[RUN]), (marks[TURNS] + 0.5) / (weight + 1)
    usual = pace.usual_wait[number, side]
    x[16], x[17] = usual if usual else NEVER, x[4] - usual if usual else NEVER


@lean_kernel
def describe(
    node: np.ndarray,
    edge: np.ndarray,
    pace: Pace,
    near: np.ndarray,
    now: int,
    time: float,
    chooser: int,
    options: np.ndarray,
    edges: np.ndarray,
    out: np.ndarray,
) -> None:
    """Give each option its row of `out`, at `time`. `edges` are theirs with `chooser`, or −1."""
    for place in range(len(options)):
        row, option, number = out[place], options[place], edges[place]
        _of_source(node, pace, now, time, chooser, row)
        _of_option(node, pace, now, time, option, row[_OF_OPTION:])
        if number >= 0:
            _of_pair(edge[number], number, pace, now, time, chooser, option, row[_OF_PAIR:])
            for column, wait, other in _DIFFERENCES:
                row[column] = row[wait] - row[other]
        else:
            for column in range(len(_STRANGER)):
                row[_OF_PAIR + column] = _STRANGER[column]
        for column in range(len(_GAINS)):
            row[_OF_NEAR + column] = _log(_GAINS[column] * near[option, column])
