"""The four shuffles, each with what it conserves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

import numpy as np

from eventlab import __version__
from eventlab.errors import EventlabError, unknown_name
from eventlab.log import EventLog, Origin
from eventlab.network import Network
from eventlab.network.rewiring import rewire
from eventlab.parameters import parse_count
from eventlab.runtime.kernels import kernel
from eventlab.runtime.memory import require_memory
from eventlab.runtime.progress import spans

#: Bytes that a shuffle holds for each event, at its peak.
BYTES_PER_EVENT = 64


@dataclass(frozen=True)
class Null:
    """`fixes` are patterns of the estimates that follow from what the null `conserves`."""

    name: str
    draw: Callable[[Network, np.random.Generator], EventLog]
    summary: str
    conserves: str
    fixes: tuple[str, ...]

    def fixes_estimate(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.fixes)

    def replica(self, network: Network, number: int = 0) -> EventLog:
        """One shuffled log, fixed by the network's seed and its own number."""
        size = network.events * BYTES_PER_EVENT
        require_memory(size, f"Shuffling {network.events:,} events", "Take fewer with --head.")
        return self.draw(network, network.rng(f"null {self.name}", number))


def shuffle(log: Any, null: str, *, seed: int = 0) -> EventLog:
    """Draw one log from a null model: "ties", "times", "targets" or "rewire".

    `log` is an `EventLog`, or anything that `eventlab.read` takes.
    """
    from eventlab.reading import read

    model, seed = find(null), parse_count("--seed", seed, at_least=0)
    log = read(log)
    if not len(log):
        raise EventlabError(f"{log.name} has no events.")
    made_by = {"null": model.name, "of": log.fingerprint(), "seed": seed, "version": __version__}
    record = {"source": f"{log.name} ({model.name} shuffled)", "made_by": made_by}
    shuffled = model.replica(Network(log, seed))
    return replace(shuffled, origin=Origin(record, files=log.origin.files))


def find(name: str) -> Null:
    if name.lower() not in NULLS:
        raise unknown_name("null model", name, NULLS)
    return NULLS[name.lower()]


def _shuffle_ties(network: Network, rng: np.random.Generator) -> EventLog:
    log, starts = network.log, _group_starts(network.log)
    if log.time is None:
        return log
    time, order = log.time[starts], np.arange(len(starts))
    _shuffle_runs(time[1:] == time[:-1], rng.random(len(starts)), order)
    return _move_groups(log, starts, order)


@kernel
def _shuffle_runs(tied_to_next: np.ndarray, chance: np.ndarray, order: np.ndarray) -> None:
    # Fisher and Yates, begun again at each run of ties.
    earlier = 0
    for each in range(1, len(order)):
        earlier = earlier + 1 if tied_to_next[each - 1] else 0
        other = each - int(chance[each] * (earlier + 1))
        order[each], order[other] = order[other], order[each]


def _shuffle_times(network: Network, rng: np.random.Generator) -> EventLog:
    starts = _group_starts(network.log)
    return _move_groups(network.log, starts, rng.permutation(len(starts)))


def _group_starts(log: EventLog) -> np.ndarray:
    """Each group's first event. Without groups, each event is its own."""
    if log.group is None:
        return np.arange(len(log))
    return np.flatnonzero(np.diff(log.group, prepend=log.group[0] - 1))


def _move_groups(log: EventLog, starts: np.ndarray, order: np.ndarray) -> EventLog:
    """Put whole groups in that order. The n-th takes the time that the n-th had before."""
    if log.group is None:
        return replace(log.take(order), time=log.time)
    sizes = np.diff(starts, append=len(log))[order]
    events = np.arange(len(log)) + np.repeat(starts[order] - (np.cumsum(sizes) - sizes), sizes)
    time = None if log.time is None else np.repeat(log.time[starts], sizes)
    return replace(log.take(events), time=time, group=np.repeat(np.arange(len(starts)), sizes))


def _shuffle_targets(network: Network, rng: np.random.Generator) -> EventLog:
    log = network.log
    source, target = log.source, log.target
    if not log.directed:  # Which end is written first means nothing, and must not be kept.
        source, target = _turn(source, target, rng.random(len(log)) < 0.5)
    target = rng.permutation(target)
    # A self-loop trades its target with an event that does not touch its node. There are enough,
    # as the log itself has no self-loop; where they are few, it takes several rounds.
    while len(loops := np.flatnonzero(source == target)):
        tries = np.resize(loops, max(len(loops), len(log) // 8))
        _trade(source, target, tries, rng.integers(len(log), size=len(tries)), True)
    # Those repairs favour some outcomes a little. Unbiased trades wear that off.
    for start, stop in spans(2 * len(log), "Shuffling targets"):
        events = np.arange(start, stop) % len(log)
        _trade(source, target, events, rng.integers(len(log), size=len(events)), False)
    return _with_ends(log, source, target)


@kernel
def _trade(
    source: np.ndarray, target: np.ndarray, events: np.ndarray, others: np.ndarray, loops_only: bool
) -> None:
    for each in range(len(events)):
        one, other = events[each], others[each]
        if loops_only and source[one] != target[one]:
            continue
        if source[one] != target[other] and source[other] != target[one]:
            target[one], target[other] = target[other], target[one]


def _rewire(network: Network, rng: np.random.Generator) -> EventLog:
    log, edge = network.log, network.edges.of_event
    rewired = rewire(network.graph, rng, directed=log.directed)
    replies = log.source != network.edges.source[edge]
    return _with_ends(log, *_turn(rewired.source[edge], rewired.target[edge], replies))


def _turn(source: np.ndarray, target: np.ndarray, chosen: np.ndarray) -> tuple[np.ndarray, ...]:
    return np.where(chosen, target, source), np.where(chosen, source, target)


def _with_ends(log: EventLog, source: np.ndarray, target: np.ndarray) -> EventLog:
    return replace(log, source=source, target=target).take(slice(None))


_SIZES = ("summary.events", "summary.nodes")
_DEGREES = ("summary.*", "tails.degree_*", "tails.weight_*")
_GRAPH = (
    *_DEGREES,
    *("clustering.*", "overlap.*", "mixing.*", "tails.*"),
    *("paths.*", "communities.*", "core_periphery.*"),
)

NULLS = {
    each.name: each
    for each in (
        Null(
            "ties",
            _shuffle_ties,
            "Reorders the events, or whole groups, that have equal times.",
            "all that the log really says",
            _GRAPH,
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
            (*_SIZES, "tails.activity_*"),
        ),
        Null(
            "rewire",
            _rewire,
            "Swaps the ends of edges; each edge keeps its own timeline.",
            "degrees, weights and times",
            (*_DEGREES, "growth.edge_exponent"),
        ),
    )
}
