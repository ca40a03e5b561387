"""Synthetic logs that behave like a real one, drawn from a small model that holds no node."""

from eventlab.twins import narrative
from eventlab.twins.api import twin
from eventlab.twins.model import Model
from eventlab.twins.result import Twin

__all__ = ["Model", "Twin", "narrative", "twin"]
