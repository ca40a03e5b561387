"""Null models: logs shuffled so that some things are conserved and the rest is chance."""

from eventlab.nulls.api import shuffle
from eventlab.nulls.models import NULLS, Null, find

__all__ = ["NULLS", "Null", "find", "shuffle"]
