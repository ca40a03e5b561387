"""Comparing logs, saved results and published targets."""

from eventlab.comparing.comparison import Comparison, Pair
from eventlab.comparing.references import Reference, Target, as_reference
from eventlab.comparing.running import compare

__all__ = ["Comparison", "Pair", "Reference", "Target", "as_reference", "compare"]
