"""Fitting models to a log, by running many simulations."""

from eventlab.fitting.api import fit
from eventlab.fitting.result import Fit
from eventlab.fitting.verdict import Candidate, ModelFit

__all__ = ["Candidate", "Fit", "ModelFit", "fit"]
