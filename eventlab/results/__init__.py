"""Results as data: estimates, measurements and their JSON. The report shows them."""

from eventlab.results.claim import Claim
from eventlab.results.curves import Columns
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.results.reportable import Reportable
from eventlab.results.result import SIGNATURE, Result, load

__all__ = [
    "SIGNATURE",
    "Claim",
    "Columns",
    "Estimate",
    "Figure",
    "Measurement",
    "Reportable",
    "Result",
    "Series",
    "load",
]
