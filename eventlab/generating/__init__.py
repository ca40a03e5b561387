"""Making synthetic logs. A model only yields events; this package does all the rest."""

from eventlab.generating.api import command_for, generate
from eventlab.generating.items import Group, Node
from eventlab.generating.model import DEFAULT_EVENTS, Model, find, generator

__all__ = [
    "DEFAULT_EVENTS",
    "Group",
    "Model",
    "Node",
    "command_for",
    "find",
    "generate",
    "generator",
]
