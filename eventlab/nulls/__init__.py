"""Null models: logs shuffled so that some things are conserved and the rest is chance."""

from eventlab.nulls.models import NULLS, Null, find, shuffle

__all__ = ["NULLS", "Null", "find", "shuffle"]
