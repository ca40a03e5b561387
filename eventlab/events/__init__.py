"""The event log, with its clock, its node table and its groups. A log that exists is valid."""

from eventlab.events.clock import Clock
from eventlab.events.log import EventLog
from eventlab.events.stretch import Origin, Stretch

__all__ = ["Clock", "EventLog", "Origin", "Stretch"]
