"""What the observables on the clock share."""

from eventlab.events import EventLog
from eventlab.network import Network

#: A longer log's claims are tested on its first events, since a shuffle costs more than they do.
_MOST_TESTED = 500_000


def tested_part(network: Network) -> Network:
    """The network whose times are shuffled to test a claim."""
    return network if network.events <= _MOST_TESTED else network.borrow(_head)


def _head(network: Network) -> Network:
    return Network(network.log.head(_MOST_TESTED), network.seed, network.tests_claims)


def part_notes(network: Network) -> list[str]:
    if network.events <= _MOST_TESTED or not network.tests_claims:
        return []
    return [f"The test against shuffled times is of the first {_MOST_TESTED:,} events."]


def clock_notes(log: EventLog) -> list[str]:
    if log.time is not None:
        return []
    together = "" if log.group is None else " The events of a group share one time."
    return [f"This log has no clock, so time counts events.{together}"]
