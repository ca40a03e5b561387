"""Running many simulations: to fit models to a log, or to sweep one over its parameters."""

from eventlab.fitting.fitting import fit
from eventlab.fitting.result import Fit
from eventlab.fitting.sweeping import Sweep, sweep
from eventlab.fitting.verdict import Candidate, ModelFit

__all__ = ["Candidate", "Fit", "ModelFit", "Sweep", "fit", "sweep"]
