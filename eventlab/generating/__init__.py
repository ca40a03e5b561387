"""Making synthetic logs. A model only yields events; this package does all the rest."""

from eventlab.generating.model import DEFAULT_EVENTS, Model, find, generator
from eventlab.generating.running import command_for, generate

__all__ = ["DEFAULT_EVENTS", "Model", "command_for", "find", "generate", "generator"]
