"""When each node made its new edges, summed up in one pass over the log."""

import math
from typing import NamedTuple

import numpy as np

from eventlab.network.temporal import Network
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans

#: A gap of 2^n up to 2^(n+1) is counted at n + ZERO_POWER. Gaps of 0 are counted at 0.
ZERO_POWER = 128
_LAST_POWER = 2 * ZERO_POWER - 1
_LOOK_AHEAD = 12

# Tables for small numbers: how c·log c grows from c to c + 1, and log c!.
_CROWDING = np.diff([0, *(count * math.log(count) for count in range(1, 256))])
_LOG_FACTORIAL = np.array([math.lgamma(count + 1) for count in range(1024)])

#: All that is known of a node lies together, to cost one wait for memory. First, what changes with
#: every event: how many it has had, the group of the latest, and the place among them that its
#: next new event would take. Then what changes with its new events, of which `run` lie in the
#: latest one's `stretch`.
_NODE = np.dtype(
    [(name, "i8") for name in ("events", "group", "place", "strength", "count", "first", "last")]
    + [(name, "i8") for name in ("last_t", "run")]
    + [(name, "i4") for name in ("degree", "stretch")]
    + [(name, "f8") for name in ("last_clock", "squares", "crowding")]
)


class Novelty(NamedTuple):
    """A node's new events are those on an edge that did not exist just before them."""

    #: Each node's number of new events.
    new_events: np.ndarray
    #: The sum of the gaps between them, in the node's own events, and of the gaps' squares.
    gap_sum: np.ndarray
    gap_squares: np.ndarray
    #: Σ c·log c over k equal stretches of the node's events, which hold c new ones each.
    crowding: np.ndarray
    #: All the gaps, by powers of 2: in own events, in intrinsic time and in clock time.
    gaps: np.ndarray


def trace_novelty(network: Network) -> Novelty:
    """The events of a group have no order, so a node's new ones are put first among them."""
    log, edges, graph = network.log, network.edges, network.graph
    nodes = np.zeros(log.nodes, _NODE)
    nodes["degree"], nodes["strength"] = graph.degree, graph.strength
    gaps = np.zeros((3, 2 * ZERO_POWER), np.int64)
    for start, stop in spans(len(log), "Timing new edges", 1 << 16):
        span = slice(start, stop)
        before = network.before(span)
        # Edges are numbered by first event, so those that existed before the span need no look.
        edge, new = edges.of_event[span], np.zeros(stop - start, bool)
        recent = np.flatnonzero(edge >= np.searchsorted(edges.first, before[0]))
        new[recent] = edges.first.take(edge[recent]) >= before[recent]
        clock = np.zeros(stop - start)
        if log.time is not None:
            clock = log.clock.elapsed(log.time[span], since=log.time[0])
        ends = np.column_stack([log.source[span], log.target[span]]).ravel()
        _trace(ends, new, before, clock, nodes, gaps)
    gap_sum = nodes["last"] - nodes["first"]
    count, squares, crowding = (nodes[name].copy() for name in ("count", "squares", "crowding"))
    return Novelty(count, gap_sum, squares, crowding, gaps)


@kernel
def _power(gap: float) -> int:
    """Where a gap is counted, from the exponent in its bits."""
    exponent: int = (np.float64(gap).view(np.int64) >> 52) - 1023  # type: ignore[assignment]
    return min(max(exponent + ZERO_POWER, 0), _LAST_POWER)


@kernel
def _trace(
    ends: np.ndarray,
    new: np.ndarray,
    before: np.ndarray,
    clock: np.ndarray,
    nodes: np.ndarray,
    gaps: np.ndarray,
) -> None:
    for end in range(len(ends)):
        soon = np.uint64(min(end + 2 * _LOOK_AHEAD, len(ends) - 1))
        prefetch(nodes, ends[soon])
        prefetch(nodes, ends[soon] + new[soon >> np.uint64(1)])  # The record's far end.
        node, event = nodes[np.uint32(ends[end])], np.uint64(end >> 1)
        node.place = node.place if node.group == before[event] else node.events
        node.group = before[event]
        node.events += 1
        if not new[event]:
            continue

        if node.count:
            own = float(node.place - node.last)
            node.squares += own * own
            gaps[0, _power(own)] += 1
            gaps[1, _power(float(node.group - node.last_t))] += 1
            gaps[2, _power(clock[event] - node.last_clock)] += 1
        else:
            node.first = node.place
        stretch = node.place * node.degree // node.strength
        run = node.run if stretch == node.stretch else 0
        if run < len(_CROWDING):
            node.crowding += _CROWDING[run]
        else:
            node.crowding += (run + 1) * math.log(run + 1) - run * math.log(run)
        node.stretch, node.run = stretch, run + 1
        node.count += 1
        node.last, node.last_t, node.last_clock = node.place, node.group, clock[event]
        node.place += 1


def shuffled_crowding(events: np.ndarray, new: np.ndarray, stretches: np.ndarray) -> np.ndarray:
    """Each node's mean `crowding` over every order of its events: exact, with nothing drawn."""
    crowding = np.zeros(len(events))
    for start, stop in spans(len(events), "Shuffling events", 1 << 18):
        _expect(events[start:stop], new[start:stop], stretches[start:stop], crowding[start:stop])
    return crowding


@kernel
def _log_choose(many: int, some: int) -> float:
    if many < len(_LOG_FACTORIAL):
        return _LOG_FACTORIAL[many] - _LOG_FACTORIAL[some] - _LOG_FACTORIAL[many - some]
    return math.lgamma(many + 1) - math.lgamma(some + 1) - math.lgamma(many - some + 1)


@kernel
def _expect(events: np.ndarray, new: np.ndarray, stretches: np.ndarray, out: np.ndarray) -> None:
    # Stretches come in two lengths, and the number of new events in one is hypergeometric.
    for node in range(len(events)):
        total, marked = events[node], new[node]
        short, longer = total // stretches[node], total % stretches[node]
        for length, how_many in ((short, stretches[node] - longer), (short + 1, longer)):
            if how_many:
                for inside in range(max(2, length + marked - total), min(length, marked) + 1):
                    ways = _log_choose(marked, inside) + _log_choose(
                        total - marked, length - inside
                    )
                    chance = math.exp(ways - _log_choose(total, length))
                    out[node] += how_many * chance * inside * math.log(inside)
