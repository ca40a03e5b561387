"""A model's choices as tables for the kernel, and the tilts that correct them."""

from typing import NamedTuple

import numpy as np

from eventlab.twins.kernels import Rules
from eventlab.twins.model import Model
from eventlab.twins.vocabulary import CHOICES, FEATURES, KINDS, LEVELS
from eventlab.twins.world import blank_rules

#: A level that falls behind by one standard error has its log odds raised by about this much.
_GAIN, _MOST_RATE = 1.0, 0.15
#: Where features pull against each other, those that make the gaps of edges prevail.
_GAPS, _FIRMER = ("pair_lag", "longest_lag"), 3
#: These do not grow with the log, so they are still steered beyond its end.
_STEADY = ("lag", "heat", "warmth", "direction")


class Tilt(NamedTuple):
    """Raising it moves the tallies of these features upwards, in the choices of these kinds."""

    features: tuple[str, ...]
    kinds: tuple[str, ...]
    #: With 2, it moves them outwards instead.
    power: int = 1


_OLD, _NEW = KINDS[:2], KINDS[2:]
#: For each estimate that the fit corrects, the tilt that raises it.
TILTS = {
    # Nodes that return to old partners later in their growth are less likely to gain one then.
    "strengthening.paper_exponent": Tilt(("source_progress", "source_degree", "degree"), _OLD),
    "degree_growth.exponent": Tilt(("age",), _NEW),
    "clustering.average": Tilt(("clustering",), _NEW),
    # With each end's degrees fixed, their product spreads only if like links to like.
    "mixing.assortativity": Tilt(("product",), _NEW, power=2),
    "motifs.total": Tilt(("heat", "source_heat"), KINDS),
}


def rules_of(model: Model) -> Rules:
    rules = blank_rules()
    for name, choice in model.choices.items():
        weight = rules.weight[CHOICES.index(name)].reshape(-1, LEVELS)
        for feature, curve in choice.curves.items():
            weight[FEATURES.index(feature)] = np.interp(
                np.arange(LEVELS), curve.knots, curve.values
            )
    return rules


def era_ends(model: Model) -> set[int]:
    return {era.until for choice in model.choices.values() for era in choice.eras}


def steer_towards(rules: Rules, model: Model, act: int) -> None:
    """Aim each choice at the tallies of the era that this act is in."""
    rules.rate[:] = rules.drift[:] = 0
    beyond = act >= model.acts
    for name, choice in model.choices.items():
        era = next((each for each in choice.eras if act < each.until), choice.eras[-1])
        rate, drift = (
            t[CHOICES.index(name)].reshape(-1, LEVELS) for t in (rules.rate, rules.drift)
        )
        for feature, tally in era.tallies.items():
            if beyond and not feature.endswith(_STEADY):
                continue
            counts = np.zeros(LEVELS)
            counts[tally.first : tally.first + len(tally.counts)] = tally.counts
            row = FEATURES.index(feature)
            firmness = _FIRMER if feature in _GAPS else 1
            rate[row] = firmness * np.minimum(_GAIN / np.sqrt(counts + 1), _MOST_RATE)
            drift[row] = rate[row] * _tilted(counts, model, name, feature)


def _tilted(counts: np.ndarray, model: Model, choice: str, feature: str) -> np.ndarray:
    """The shares. A tilt of 1 moves their mean by about a standard deviation."""
    shares = counts / counts.sum()
    away = np.arange(LEVELS) - shares @ np.arange(LEVELS)
    away /= max(np.sqrt(shares @ away**2), 0.5)
    if choice == "join old_open" and model.shape.acts != "messages":
        choice = "join balance"  # One who knows only some of a team gains edges too.
    for estimate, tilt in TILTS.items():
        if feature in tilt.features and choice.endswith(tilt.kinds):
            pull = model.tilts.get(estimate, 0.0) * away.clip(-2.5, 2.5) ** tilt.power
            shares *= np.exp(pull.clip(-5, 5))
    return shares / shares.sum()
