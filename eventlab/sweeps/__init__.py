"""Running a model over a grid of parameters."""

from eventlab.sweeps import narrative
from eventlab.sweeps.api import sweep
from eventlab.sweeps.result import Sweep

__all__ = ["Sweep", "narrative", "sweep"]
