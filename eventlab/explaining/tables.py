"""Fitting one kind of choice, and all that is told of each effect."""

import math
from dataclasses import replace

import numpy as np

from eventlab.choice.clusters import effective_clusters
from eventlab.choice.formula import Formula
from eventlab.choice.model import bonds, fit_choices
from eventlab.choice.replay import Choices
from eventlab.errors import Unsupported
from eventlab.explaining.gains import held_out_gains
from eventlab.explaining.popularity import excess_variance
from eventlab.explaining.result import ChoiceTable, Coefficient
from eventlab.explaining.shapes import free_shape
from eventlab.runtime import late_scipy

#: Why an effect of the pair's own past is left out of new choices.
NO_PAST = "is the same for all strangers"
_OF_PAST = {"sent", "received", "weight", "has_sent", "has_received", "pair_lag", "pair_age"}


def fit_table(
    formula: Formula, choices: Choices, among_all: bool, draws: int | None, seed: int
) -> ChoiceTable:
    idle = [each for each in formula.effects if choices == "new" and each.facts <= _OF_PAST]
    left_out = {each.name: NO_PAST for each in idle}
    formula = replace(formula, effects=tuple(each for each in formula.effects if each not in idle))
    if not formula.effects:
        return ChoiceTable(left_out=left_out, reason="has no effect that can be estimated")
    replay = formula.replay(choices, among_all, seed)
    try:
        fitted = fit_choices(replay, formula.x, draws)
    except Unsupported as reason:
        return ChoiceTable(reason=str(reason))
    logit, made = fitted.logit, fitted.made
    where = "" if fitted.held.share == 1 else f", in a sample of {len(fitted.held.made.event):,}"
    left_out |= {formula.effects[at].name: why + where for at, why in logit.left_out.items()}
    # Where both ends of an event choose, they tell much the same, so they count as one.
    events = 1 + int(np.count_nonzero(np.diff(made.event)))
    weight = events / len(made.event)
    gains, bond = held_out_gains(fitted, len(replay.log)), bonds(replay, fitted.held.made)
    freedom, effects = max(effective_clusters(made.chooser) - 1, 1), {}
    excess = excess_variance(fitted, replay, formula.x)
    for column, value, variance, error, more in zip(
        logit.kept.tolist(),
        logit.theta.tolist(),
        np.diag(logit.covariance).tolist(),
        fitted.errors.tolist(),
        excess.tolist(),
        strict=True,
    ):
        effect, model_error = formula.effects[column], math.sqrt(variance / weight)
        widest = math.sqrt(max(error, model_error) ** 2 + more)
        known = math.isfinite(error)
        low, high, p = _t_test(value, widest, freedom) if known else (None, None, None)
        effects[effect.name] = Coefficient(
            value,
            model_error,
            error if known else None,
            gains.of_effect.get(column),
            low,
            high,
            p,
            free_shape(fitted, column, bond),
            {key: getattr(effect, key) for key in ("summary", "change", "step", "axis", "scale")},
        )
    return ChoiceTable(
        events=events,
        log_likelihood=weight * logit.at_peak.value,
        effects=effects,
        left_out=left_out,
        choices=len(made.event),
        choosers=int(np.count_nonzero(np.bincount(made.chooser))),
        options=fitted.draws or "all",
        blind_log_likelihood=-weight * float(np.log(made.among).sum()),
        gain=gains.of_model,
        gain_choices=gains.choices,
        share=fitted.held.share,
        reason=None if effects else "has no effect that can be estimated",
    )


def _t_test(value: float, error: float, freedom: float) -> tuple[float, float, float]:
    """The ends of the 95% interval, and the two-sided p."""
    reach = float(late_scipy.special.stdtrit(freedom, 0.975)) * error
    p = float(2 * late_scipy.special.stdtr(freedom, -abs(value) / error))
    return value - reach, value + reach, p
