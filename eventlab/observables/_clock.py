"""What the observables on the clock share."""

from eventlab.events import EventLog
from eventlab.network import Network
from eventlab.observables import _parts


def tested_part(network: Network) -> Network:
    """The network whose times are shuffled to test a claim."""
    return _parts.beginning(network, _parts.MOST_TIMED).network


def part_notes(network: Network) -> list[str]:
    return _parts.beginning(network, _parts.MOST_TIMED).notes()


def clock_notes(log: EventLog) -> list[str]:
    if log.time is not None:
        return []
    together = "" if log.group is None else " The events of a group share one time."
    return [f"This log has no clock, so time counts events.{together}"]
