"""Each event's time as a plain number, whatever the clock."""

import numpy as np

from eventlab.network.adjacency import Adjacency, list_neighbours
from eventlab.network.temporal import Network
from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import spans


def ticks_of(network: Network) -> np.ndarray:
    """Sorted int64 or float64. Without a clock they count events, and a group's share one tick.

    Ask for it as `network.derive(ticks_of)`.
    """
    time = network.log.time
    if time is not None:
        return time.view(np.int64) if time.dtype.kind == "M" else time
    ticks = event_array(network.events, np.int64)
    for start, stop in spans(network.events, "Counting events"):
        ticks[start:stop] = network.before(slice(start, stop)) + 1
    return ticks


def grid_of(network: Network) -> int | None:
    """The longest whole step on which all times lie, such as a sensor's 20 seconds or the day of
    a log of dates. None if some gap is not a whole number of ticks, or there is no gap."""
    ticks, step = network.derive(ticks_of), 0
    for start, stop in spans(len(ticks), "Finding the clock's step", 1 << 14):
        gaps = np.diff(ticks[start : stop + 1])
        if gaps.dtype.kind == "f" and ((gaps % 1).any() or gaps.max(initial=0) > 2**53):
            return None
        step = int(np.gcd.reduce(gaps.astype(np.int64), initial=step))
        if step == 1 and gaps.dtype.kind != "f":
            break
    return step or None


def events_by_edge(network: Network) -> Adjacency:
    """Edge e's events are `edge[starts[e]:starts[e + 1]]`, in order."""
    of_event = network.edges.of_event
    return list_neighbours(of_event, of_event, network.edges.weight, both_ways=False)
