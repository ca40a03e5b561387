"""Which mechanisms drive a log's choices, all at once."""

from eventlab.explaining import narrative
from eventlab.explaining.api import explain
from eventlab.explaining.result import Explanation

__all__ = ["Explanation", "explain", "narrative"]
