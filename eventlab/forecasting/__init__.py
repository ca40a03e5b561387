"""Who will contact whom next: features, a learner, and an evaluation that cannot leak."""

from eventlab.forecasting import narrative
from eventlab.forecasting.api import forecast
from eventlab.forecasting.forecaster import Forecaster

__all__ = ["Forecaster", "forecast", "narrative"]
