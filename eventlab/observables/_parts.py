"""The part of a long log on which a claim is tested, where shuffling all would take too long.

A part is chosen without a look at the order of events, or else is the log's beginning. So if the
log is as the null has it, the part is too, and the test keeps its level.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from eventlab.events import EventLog
from eventlab.network import Network
from eventlab.network.ticks import ticks_of
from eventlab.runtime.progress import spans

#: Times are shuffled in all of a log up to this length, and anything else up to the second.
MOST_TIMED, MOST_SHUFFLED = 500_000, 20_000_000
#: A sample of nodes has about this many events among them, and at least so many nodes.
_SAMPLED, _FEWEST_NODES = 250_000, 5
#: The first events serve a statistic of windows if they span this many.
_WINDOWS = 4


class Part(NamedTuple):
    network: Network
    #: Which part it is, as in "the first 500,000 events"; None if it is the whole log.
    name: str | None = None

    def release(self) -> None:
        """Free a sample's replicas, which nothing else can ask for."""
        if self.name and self.name.startswith("a sample"):
            self.network.release()

    def notes(self) -> list[str]:
        return [f"The test against shuffled times is of {self.name}."] if self.name else []


def beginning(network: Network, events: int) -> Part:
    if network.events <= events or not network.tests_claims:
        return Part(network)
    return Part(network.borrow(_head, events), f"the first {events:,} events")


def _head(network: Network, events: int) -> Network:
    return Network(network.log.head(events), network.seed)


def for_window(network: Network, window: float) -> Part:
    """For a statistic of the events that share a window of ticks.

    If the first events lie within a few windows, no shuffle of them could change it. Events, or
    whole groups, are then drawn from all the log.
    """
    ticks = network.derive(ticks_of)
    if network.events <= MOST_TIMED or ticks[MOST_TIMED] - ticks[0] >= _WINDOWS * window:
        return beginning(network, MOST_TIMED)
    rng, share = network.rng("thinning"), MOST_TIMED / network.events
    parts, kept = [], np.zeros(1, bool)
    for start, stop in spans(network.events, "Sampling events"):
        # An event goes as the first of its group does, which may lie in the span before.
        kept = np.append(kept[-1], rng.random(stop - start) < share)
        kept = kept[np.maximum(network.before(slice(start, stop)) - start + 1, 0)]
        parts.append(start + np.flatnonzero(kept))
    if not len(events := np.concatenate(parts)):
        return beginning(network, MOST_TIMED)
    return Part(_of_events(network, events), f"a sample of {len(events):,} events")


def around_nodes(
    network: Network, nodes: np.ndarray, *, sources_only: bool = False
) -> tuple[Part, Callable[[Network], np.ndarray]]:
    """The events of a sample of these nodes, for a statistic that looks at each node's own.

    The function marks the sample among the nodes of the part, or of a replica of it.
    """
    if network.events <= MOST_TIMED or not network.tests_claims or not len(nodes):
        return beginning(network, MOST_TIMED), lambda each: np.ones(each.nodes, bool)
    log, own = network.log, network.activity if sources_only else network.graph.strength
    nodes = network.rng("nodes").choice(nodes, min(len(nodes), _SAMPLED // 2), replace=False)
    nodes = nodes[: max(int(np.searchsorted(own[nodes].cumsum(), _SAMPLED)), _FEWEST_NODES)]
    sampled = np.zeros(network.nodes, bool)
    sampled[nodes] = True
    name, parts, count = f"a sample of {len(nodes):,} nodes", [], 0
    for start, stop in spans(len(log), "Sampling nodes", 1 << 16):
        if count > 2 * _SAMPLED:
            name += f", in the first {start:,} events"
            break
        theirs = sampled.take(log.source[start:stop])
        if not (sources_only and log.directed):
            theirs |= sampled.take(log.target[start:stop])
        parts.append(start + np.flatnonzero(theirs))
        count += len(parts[-1])

    def in_sample(each: Network) -> np.ndarray:
        assert each.log.labels is not None
        return sampled[each.log.labels.to_numpy()]

    return Part(_of_events(network, np.concatenate(parts)), name), in_sample


def _of_events(network: Network, events: np.ndarray) -> Network:
    """Its nodes' labels, and so those of its replicas, are their numbers in the whole log."""
    log, time = network.log, network.derive(ticks_of)[events]
    group = None if log.group is None else log.group[events]
    ends = log.source[events], log.target[events]
    part = EventLog.from_codes(*ends, time=time, group=group, directed=log.directed)
    return Network(part, network.seed)
