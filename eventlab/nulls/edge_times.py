"""Shuffles within each edge's timeline. They part the events of a group, so groups are dropped."""

import numpy as np

from eventlab.events import EventLog
from eventlab.events.log import gather
from eventlab.network import Network
from eventlab.network.ticks import events_by_edge, grid_of, ticks_of
from eventlab.nulls.permutation import order_within_runs
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans


def shuffle_gaps(network: Network, rng: np.random.Generator) -> EventLog:
    timelines, ticks = network.borrow(events_by_edge), network.derive(ticks_of)
    before = gather(ticks, timelines.edge)
    # Gap i leads up to event i. An edge's first event has none, and is a run of its own.
    has_gap = np.ones(len(before), bool)
    has_gap[timelines.starts[:-1]] = False
    order = order_within_runs(has_gap[1:] & has_gap[:-1], rng)
    after = np.empty_like(ticks)
    for start, stop in spans(len(ticks), "Shuffling gaps"):
        _add_gaps(before, has_gap, order, timelines.edge, start, stop, after)
    return _at_ticks(network.log, after)


@kernel
def _add_gaps(
    before: np.ndarray,
    has_gap: np.ndarray,
    order: np.ndarray,
    event: np.ndarray,
    start: int,
    stop: int,
    after: np.ndarray,
) -> None:
    for place in range(start, stop):
        if has_gap[place]:
            gap = before[order[place]] - before[order[place] - 1]
            after[event[place]] = after[event[place - 1]] + gap
        else:
            after[event[place]] = before[place]


def redraw_times(network: Network, rng: np.random.Generator) -> EventLog:
    timelines, ticks = network.borrow(events_by_edge), network.derive(ticks_of)
    first, last = network.edges.first, timelines.edge[timelines.starts[1:] - 1]
    # New times keep to the clock's grid, or they would differ from the log's by that alone.
    step, after = network.derive(grid_of), np.empty_like(ticks)
    for start, stop in spans(len(ticks), "Redrawing times"):
        edge = network.edges.of_event[start:stop]
        low, high = ticks[first[edge]], ticks[last[edge]]
        if step:
            steps = ((high - low) // step).astype(np.int64)
            after[start:stop] = low + step * rng.integers(steps, endpoint=True)
        else:
            after[start:stop] = low + ((high - low) * rng.random(len(edge))).astype(ticks.dtype)
    after[first], after[last] = ticks[first], ticks[last]
    return _at_ticks(network.log, after)


def _at_ticks(log: EventLog, ticks: np.ndarray) -> EventLog:
    """The same events at these times. A log without a clock keeps only their order."""
    order = np.argsort(ticks, kind="stable")
    time = None if log.time is None else gather(ticks, order).view(log.time.dtype)
    types = None if log.type is None else gather(log.type, order)
    ends = gather(log.source, order), gather(log.target, order)
    return log.with_events(*ends, time=time, type=types)
