"""What the observables on the clock share."""

import numpy as np

from eventlab.events import EventLog
from eventlab.network import Network
from eventlab.network.ticks import ticks_of
from eventlab.runtime.progress import spans

#: A longer log's claims are tested on its first events, since a shuffle costs more than they do.
_MOST_TESTED = 500_000
_WINDOWS = 4


def tested_part(network: Network) -> Network:
    """The network whose times are shuffled to test a claim."""
    return network if network.events <= _MOST_TESTED else network.borrow(_head)


def _head(network: Network) -> Network:
    return Network(network.log.head(_MOST_TESTED), network.seed, network.tests_claims)


def part_for_window(network: Network, window: float) -> tuple[Network, list[str]]:
    """`tested_part` and its notes, for a statistic of the events that share a window of ticks.

    If the first events lie within a few windows, no shuffle of them could change it. Events, or
    whole groups, are then drawn from all the log; a shuffle of these is as good as one of all.
    """
    log, ticks = network.log, network.derive(ticks_of)
    if network.events <= _MOST_TESTED or ticks[_MOST_TESTED] - ticks[0] >= _WINDOWS * window:
        return tested_part(network), part_notes(network)
    rng, share = network.rng("thinning"), _MOST_TESTED / network.events
    parts, kept = [], np.zeros(1, bool)
    for start, stop in spans(network.events, "Sampling events"):
        # An event goes as the first of its group does, which may lie in the span before.
        kept = np.append(kept[-1], rng.random(stop - start) < share)
        kept = kept[np.maximum(network.before(slice(start, stop)) - start + 1, 0)]
        parts.append(start + np.flatnonzero(kept))
    if not len(events := np.concatenate(parts)):
        return tested_part(network), part_notes(network)
    group = None if log.group is None else log.group[events]
    ends = log.source[events], log.target[events]
    part = EventLog.from_codes(*ends, time=ticks[events], group=group, directed=log.directed)
    note = f"The test against shuffled times is of a sample of {len(events):,} events."
    return Network(part, network.seed, network.tests_claims), [note]


def part_notes(network: Network) -> list[str]:
    if network.events <= _MOST_TESTED or not network.tests_claims:
        return []
    return [f"The test against shuffled times is of the first {_MOST_TESTED:,} events."]


def clock_notes(log: EventLog) -> list[str]:
    if log.time is not None:
        return []
    together = "" if log.group is None else " The events of a group share one time."
    return [f"This log has no clock, so time counts events.{together}"]
