"""Comparing logs, saved results and published targets."""

from eventlab.comparing import narrative
from eventlab.comparing.api import compare
from eventlab.comparing.comparison import Comparison
from eventlab.comparing.pairs import Pair
from eventlab.comparing.references import Reference, Target, as_reference

__all__ = ["Comparison", "Pair", "Reference", "Target", "as_reference", "compare", "narrative"]
