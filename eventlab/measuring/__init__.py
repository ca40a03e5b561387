"""Running observables on a log."""

from eventlab.measuring.api import measure
from eventlab.measuring.plan import Plan, make_plan
from eventlab.measuring.run import run_plan

__all__ = ["Plan", "make_plan", "measure", "run_plan"]
