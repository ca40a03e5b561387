"""The shuffles, each with what it conserves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from eventlab.algorithms.rewiring import rewire
from eventlab.errors import EventlabError, unknown_name
from eventlab.events import EventLog, Origin
from eventlab.events.log import gather
from eventlab.network import Network
from eventlab.nulls.edge_times import redraw_times, shuffle_gaps
from eventlab.nulls.permutation import order_within_runs, permute
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.memory import require_memory
from eventlab.runtime.progress import spans

#: Bytes that a shuffle holds for each event, at its peak.
BYTES_PER_EVENT = 64

#: What a null can keep: the numbers of events and nodes; each node's activity; the degrees, weights
#: and reciprocity; the final weighted graph with its arcs; the times of each edge's events;
#: who met whom at each time, whatever the order of ties.
type Aspect = Literal["size", "activity", "degrees", "graph", "edge times", "meetings"]


@dataclass(frozen=True, kw_only=True)
class Shuffled(Origin):
    """The origin of a replica. A setting that comes from the data must come from `of`, or the
    replica would be measured by another yardstick than the log."""

    of: Network


@dataclass(frozen=True)
class Null:
    """`conserves` says in words what the null `keeps`, and so which estimates it cannot change."""

    name: str
    draw: Callable[[Network, np.random.Generator], EventLog]
    summary: str
    conserves: str
    keeps: tuple[Aspect, ...]
    #: The column of the node table within whose classes it shuffles.
    within: str | None = None

    def check(self, log: EventLog) -> None:
        """Refuse, before any work, a log that lacks what this null needs."""
        if self.within is None:
            return
        if log.node_table is None:
            raise EventlabError("--within names a column of a node table. Give one with --nodes.")
        if self.within not in (columns := log.node_table.columns[1:]):
            raise unknown_name("column of --nodes called", self.within, columns)

    def replica(self, network: Network, number: int = 0) -> EventLog:
        """One shuffled log, fixed by the network's seed and its own number."""
        self.check(network.log)
        size = network.events * BYTES_PER_EVENT
        require_memory(size, f"Shuffling {network.events:,} events", "Take fewer with --head.")
        drawn = self.draw(network, network.rng(f"null {self.name}", number))
        return drawn.with_origin(Shuffled(of=network))


def find(name: str, within: str | None = None) -> Null:
    """The null of this name. `within` keeps "targets" to the classes of a column of nodes."""
    if name.lower() not in NULLS:
        raise unknown_name("null model", name, NULLS)
    null = NULLS[name.lower()]
    if within is None:
        return null
    if null.name != "targets":
        raise EventlabError(f"--within goes with --null targets, not with {null.name}.")
    conserves = f"{null.conserves}, and the events between each two classes of {within}"
    draw = partial(_shuffle_targets, within=within)
    return replace(null, draw=draw, conserves=conserves, within=within)


def _shuffle_ties(network: Network, rng: np.random.Generator) -> EventLog:
    log = network.log
    if log.time is None:
        return log
    starts = _group_starts(log)
    time = log.time[starts]
    tied = time[1:] == time[:-1]
    if not tied.any():
        return log
    return _move_groups(log, starts, order_within_runs(tied, rng))


def _shuffle_times(network: Network, rng: np.random.Generator) -> EventLog:
    starts = _group_starts(network.log)
    order = np.arange(len(network.log.source[starts]))
    permute(order, rng)
    return _move_groups(network.log, starts, order)


def _group_starts(log: EventLog) -> Any:
    """An index of each group's first event. Without groups, each event is its own."""
    return (
        slice(None)
        if log.group is None
        else np.flatnonzero(np.diff(log.group, prepend=log.group[0] - 1))
    )


def _move_groups(log: EventLog, starts: Any, order: np.ndarray) -> EventLog:
    """Put whole groups in that order. The n-th takes the time that the n-th had before."""
    events, time, group = order, log.time, None
    if log.group is not None:
        sizes = np.diff(starts, append=len(log))[order]
        events = np.repeat(starts[order] - (np.cumsum(sizes) - sizes), sizes)
        events += np.arange(len(log))
        time = None if time is None else np.repeat(time[starts], sizes)
        group = np.repeat(np.arange(len(starts)), sizes)
    types = None if log.type is None else gather(log.type, events)
    ends = gather(log.source, events), gather(log.target, events)
    return log.with_events(*ends, time=time, group=group, type=types)


def _shuffle_targets(
    network: Network, rng: np.random.Generator, within: str | None = None
) -> EventLog:
    log = network.log
    # An event's ends lie side by side, and cost one cache miss.
    ends = np.empty((len(log), 2), np.int32)
    for start, stop in spans(len(log), "Shuffling targets"):
        turned = not _ends_differ(log) and rng.random(stop - start) < 0.5
        _fill(ends[start:stop], log.source[start:stop], log.target[start:stop], turned)
    if within is None:
        _deal_targets(ends, rng)
        return _with_ends(log, ends)
    assert log.attributes is not None
    # The nodes of no known class make one class together.
    kind = log.attributes[within].rank("dense").fill_null(0).to_numpy()[ends[:, 1]]
    for events in np.split(np.argsort(kind, kind="stable"), np.bincount(kind).cumsum()):
        if len(events) > 1:
            alike = ends[events]
            _deal_targets(alike, rng)
            ends[events] = alike
    return _with_ends(log, ends)


def _ends_differ(log: EventLog) -> bool:
    """Whether the order of an event's ends means something. If not, no null may keep it."""
    return log.directed or log.bipartite


def _deal_targets(ends: np.ndarray, rng: np.random.Generator) -> None:
    count = len(ends)
    permute(ends[:, 1], rng)
    # A self-loop trades its target with an event that does not touch its node. There are enough,
    # as the log itself has no self-loop; where they are few, it takes several rounds.
    while len(loops := np.flatnonzero(ends[:, 0] == ends[:, 1])):
        tries = np.resize(loops, max(len(loops), count // 8))
        for start, stop in spans(len(tries), "Mending self-loops"):
            _trade(ends, tries[start:stop], rng.integers(count, size=stop - start), True)
    # Those repairs favour some outcomes a little. Unbiased trades wear that off.
    for start, stop in spans(2 * count, "Shuffling targets"):
        events = np.arange(start, stop)
        events[max(count - start, 0) :] -= count
        _trade(ends, events, rng.integers(count, size=len(events)), False)


@kernel
def _trade(ends: np.ndarray, events: np.ndarray, others: np.ndarray, loops_only: bool) -> None:
    for each in range(len(events)):
        prefetch(ends, 2 * others[min(each + 32, len(events) - 1)])
        one, other = np.uint64(events[each]), np.uint64(others[each])
        if loops_only and ends[one, 0] != ends[one, 1]:
            continue
        if ends[one, 0] != ends[other, 1] and ends[other, 0] != ends[one, 1]:
            ends[one, 1], ends[other, 1] = ends[other, 1], ends[one, 1]


def _rewire(network: Network, rng: np.random.Generator) -> EventLog:
    log, graph = network.log, network.graph
    rewired = rewire(graph, rng, directed=_ends_differ(log))
    # Each edge's new ends, in the order for an event from its lower old end to its higher.
    upwards, ends = np.empty((graph.edges, 2), np.int32), np.empty((len(log), 2), np.int32)
    _fill(upwards, rewired.source, rewired.target, graph.source > graph.target)
    for start, stop in spans(len(log), "Moving events"):
        part = slice(start, stop)
        moved = upwards.take(network.edges.of_event[part], axis=0)
        _fill(ends[part], moved[:, 0], moved[:, 1], log.source[part] > log.target[part])
    return _with_ends(log, ends)


def _fill(ends: np.ndarray, source: np.ndarray, target: np.ndarray, turned: Any) -> None:
    ends[:, 0], ends[:, 1] = np.where(turned, target, source), np.where(turned, source, target)


def _with_ends(log: EventLog, ends: np.ndarray) -> EventLog:
    return log.with_events(ends[:, 0], ends[:, 1], time=log.time, group=log.group, type=log.type)


_GRAPH: tuple[Aspect, ...] = ("size", "activity", "degrees", "graph")

NULLS = {
    each.name: each
    for each in (
        Null(
            "ties",
            _shuffle_ties,
            "Reorders the events, or whole groups, that have equal times.",
            "all that the log really says",
            (*_GRAPH, "meetings"),
        ),
        Null(
            "times",
            _shuffle_times,
            "Deals the times out again among the events, or whole groups.",
            "the weighted graph",
            _GRAPH,
        ),
        Null(
            "targets",
            _shuffle_targets,
            "Deals the targets out again among the events, with no self-loops.",
            "the times, and each node's numbers of events in and out",
            ("size", "activity"),
        ),
        Null(
            "rewire",
            _rewire,
            "Swaps the ends of edges; each edge keeps its own timeline.",
            "degrees, weights and times",
            ("size", "degrees", "edge times"),
        ),
        Null(
            "gaps",
            shuffle_gaps,
            "Shuffles the gaps within each edge's timeline.",
            "the weighted graph, and each edge's first time and its gaps",
            _GRAPH,
        ),
        Null(
            "poisson",
            redraw_times,
            "Redraws each edge's times uniformly between its first and its last.",
            "the weighted graph, and each edge's span",
            _GRAPH,
        ),
    )
}
