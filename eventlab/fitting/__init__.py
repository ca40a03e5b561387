"""Fitting models to a log, by running many simulations."""

from eventlab.fitting import narrative
from eventlab.fitting.api import fit, fit_each
from eventlab.fitting.result import Fit
from eventlab.fitting.several import Fits
from eventlab.fitting.verdict import Candidate, ModelFit

__all__ = ["Candidate", "Fit", "Fits", "ModelFit", "fit", "fit_each", "narrative"]
