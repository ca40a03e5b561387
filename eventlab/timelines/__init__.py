"""A log period by period, with its history kept."""

from eventlab.timelines import narrative
from eventlab.timelines.api import timeline
from eventlab.timelines.change import Change
from eventlab.timelines.result import Timeline

__all__ = ["Change", "Timeline", "narrative", "timeline"]
