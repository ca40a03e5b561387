"""What each effect is worth: the bits per choice that later choices lose without it."""

import math
from typing import NamedTuple

import numpy as np

from eventlab.choice.likelihood import likelihood
from eventlab.choice.logit import climb, fit_logit, with_columns
from eventlab.choice.model import FEWEST_CHOICES, Fitted
from eventlab.choice.options import split
from eventlab.runtime.progress import task

#: The share of a log's events that the models are fitted on. The rest judge them.
EARLY = 0.7
#: A fit ends with a Newton step of under this many errors, which leaves far less than that.
_TOLERANCE = 0.5


class Gains(NamedTuple):
    #: By column of x. An effect that the early choices cannot estimate has none.
    of_effect: dict[int, float]
    #: The whole model's gain over a blind guess, and the late choices that were judged.
    of_model: float | None
    choices: int


def held_out_gains(fitted: Fitted, events: int) -> Gains:
    whole, held = fitted.logit, fitted.held
    cut = int(np.searchsorted(held.made.event, int(EARLY * events)))
    choices = len(held.made.event) - cut
    if cut < FEWEST_CHOICES // 2 or choices < 5 or not len(whole.kept):
        return Gains({}, None, 0)
    early, late = split([with_columns(each, whole.kept, whole.span) for each in held.blocks], cut)
    model = fit_logit(early, whole.theta)
    early, late = (
        [with_columns(each, model.kept, model.span) for each in part] for part in (early, late)
    )

    def bits(theta: np.ndarray) -> float:
        return likelihood(late, theta).value / choices / math.log(2)

    best, covariance, gains = bits(model.theta), model.covariance, {}
    with task("Leaving out each effect", len(model.kept)) as progress:
        for place, column in enumerate(whole.kept[model.kept]):
            # Where the peak would be without this effect, if the likelihood were quadratic.
            start = model.theta - covariance[place] * model.theta[place] / covariance[place, place]
            start[place], free = 0, np.arange(len(start)) != place
            theta, _, _ = climb(early, start, model.span, free=free, tolerance=_TOLERANCE)
            gains[int(column)] = best - bits(theta)
            progress.advance()
    return Gains(gains, best + float(np.log2(held.made.among[cut:]).mean()), choices)
