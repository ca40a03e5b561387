"""Whom people choose: a history, effects that are measured on it, and a conditional logit.

A `Replay` takes a `History` through a log, and lists the facts of each choice's options. A
`Formula` turns facts into effects, which make `Options`; `fit_logit` fits those.
"""

from eventlab.choice.effects import Effect, effect, effect_names, effect_summary
from eventlab.choice.history import History
from eventlab.choice.kernels import FACTS
from eventlab.choice.logit import Logit, fit_logit
from eventlab.choice.options import Options
from eventlab.choice.replay import Replay

__all__ = [
    "FACTS",
    "Effect",
    "History",
    "Logit",
    "Options",
    "Replay",
    "effect",
    "effect_names",
    "effect_summary",
    "fit_logit",
]
