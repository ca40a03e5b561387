"""`timeline`: what happened in each period, and whether something changed at a moment."""

from typing import Any

import numpy as np

from eventlab.errors import EventlabError
from eventlab.events.durations import Duration
from eventlab.events.periods import cut_into_periods, usual_period, wall_times
from eventlab.network import Network
from eventlab.network.ticks import grid_of, ticks_of
from eventlab.parameters import parse_count
from eventlab.runtime.threads import using_threads
from eventlab.timelines.change import find_changes
from eventlab.timelines.columns import period_columns
from eventlab.timelines.result import Timeline


def timeline(
    log: Any,
    every: object = None,
    at: object = None,
    *,
    seed: int = 0,
    threads: int | None = None,
    **reading: Any,
) -> Timeline:
    """Follow a log period by period. A node or an edge is new only if no earlier event has it.

    Args:
        log: An `EventLog`, or anything that `eventlab.read` takes.
        every: The length of a period, such as "1h", "1w", "1mo", a timedelta, or a number in the
            log's own unit. The default gives up to a few hundred periods.
        at: A moment at which to test for a change, written as for `since`. In a log without
            times, the number of an event.
        seed: For the reading options that draw random numbers. A timeline draws none.
        threads: The most cores to use. The result does not depend on it.
        reading: Options of `eventlab.read`.

    >>> calls = {"source": [1, 2, 1], "target": [2, 3, 2], "time": [0, 5, 25]}
    >>> timeline(calls, every=10).to_pandas()[["start", "events", "new_edges"]].values.tolist()
    [[0, 2, 2], [10, 0, 0], [20, 1, 0]]
    """
    from eventlab.reading import read

    length = None if every is None else Duration.parse("--every", every)
    with using_threads(threads):
        log = read(log, seed=parse_count("--seed", seed, at_least=0), **reading)
        if not len(log):
            raise EventlabError(f"{log.name} has no events.")
        network = Network(log, tests_claims=False)
        ticks = network.derive(ticks_of)
        length = length or usual_period(ticks, log.clock, network.derive(grid_of))
        periods = cut_into_periods(ticks, log.clock, length)
        moment = None if at is None else _moment(network, str(at))
        columns = {"start": periods.starts} | period_columns(network, periods.cuts)
        record = log.provenance()
        result = Timeline(columns, periods.every.spelled(log.clock), record, files=log.origin.files)
        if moment is not None:
            period = float(periods.every.ticks("--every", log.clock, whole=False))
            result.change = find_changes(network, moment, period)
            result.at = np.array([moment])
            if log.clock.on_calendar:
                microseconds = log.clock.elapsed(result.at, since=0) * 1e6
                result.at = microseconds.round().astype(np.int64).view("M8[us]")
    return result


def _moment(network: Network, text: str) -> float:
    """In ticks. It must have events on both sides."""
    from eventlab.events.moments import bound

    log, ticks = network.log, network.derive(ticks_of)
    if log.time is None:
        moment: float = parse_count("--at, in a log without times,", text)
    else:
        moment, _ = bound(text, "--at", log.time, log.clock)
    if not ticks[0] < moment <= ticks[-1]:
        first, last = ticks[[0, -1]]
        if log.clock.on_calendar:
            seconds = log.clock.elapsed(ticks[[0, -1]], since=0).astype(np.int64)
            first, last = wall_times(seconds.view("M8[s]"), log.clock)
        raise EventlabError(
            f"--at {text} needs events on both sides, and this log runs from {first} to {last}."
        )
    return moment
