"""Correcting a model by simulation, since a likelihood never sees its own mistakes compound.

Each of a few estimates has a tilt that raises it. Trial twins are drawn, and each tilt is moved
to where a straight line through its trials so far meets the real value.
"""

import math
from functools import partial

import numpy as np
from msgspec.structs import replace

from eventlab.comparing.cost import cost
from eventlab.events import EventLog
from eventlab.results import SIGNATURE, Estimate
from eventlab.runtime.progress import task
from eventlab.runtime.threads import parallel_map
from eventlab.twins.draw import draw
from eventlab.twins.estimates import estimate, network_of
from eventlab.twins.model import Model

#: The trials of a round, and their events in all. Short logs vary more, and get more rounds.
_AT_ONCE, _BUDGET, _FEWEST_ROUNDS, _MOST_ROUNDS = 2, 400_000, 2, 6
#: For each estimate: its usual slope against its tilt, as measured by `_miss`, and the miss that
#: is not worth a tilt. Motifs are bought with gaps, so they are left alone when near.
_RESPONSES = {
    "strengthening.paper_exponent": (1.5, 0.0),
    "degree_growth.exponent": (0.5, 0.02),
    "clustering.average": (0.7, 0.0),
    "mixing.assortativity": (0.4, 0.005),
    "motifs.total": (1.0, 0.3),
}
_MOST_TILT, _MOST_STEP = 0.8, 0.3
#: A twin strays if its cost, or its gap in assortativity, is above these.
_MIXING, _NEAR_COST, _NEAR_MIXING = "mixing.assortativity", 8.0, 0.03
#: Redraws are numbered after the fit's trials, so that they share no random numbers with those.
_MOST_DRAWS, _FIRST_REDRAW = 6, 1 + _AT_ONCE * _MOST_ROUNDS


def corrected(model: Model, seed: int) -> Model:
    names = [name for name in _RESPONSES if name in model.measured]
    rounds = min(max(_BUDGET // (_AT_ONCE * model.events), _FEWEST_ROUNDS), _MOST_ROUNDS)
    tried: dict[str, list[tuple[float, float]]] = {name: [] for name in names}
    with task("Correcting by simulation", rounds) as progress:
        for first in range(1, _AT_ONCE * rounds, _AT_ONCE):
            trials = parallel_map(
                partial(_trial, model, names, seed), range(first, first + _AT_ONCE)
            )
            for misses in trials:
                for name, miss in misses.items():
                    tried[name].append((model.tilts.get(name, 0.0), miss))
            tilts = {
                name: next_tilt(each, _RESPONSES[name][0], _near(model, name))
                for name, each in tried.items()
                if each
            }
            model = replace(model, tilts=tilts)
            progress.advance()
    return model


def draw_close(model: Model, events: int, seed: int) -> EventLog:
    """A twin. Few nodes make for much chance, so a short one that strays is drawn again."""
    names = [name for name in (*SIGNATURE, _MIXING) if name in model.measured]
    draws = min(_BUDGET // events, _MOST_DRAWS) if events == model.events else 1
    if draws <= 1:
        return draw(model, events, seed)
    real, drawn = {name: Estimate(*model.measured[name]) for name in names}, []
    for number in range(draws):
        twin = draw(model, events, seed, _FIRST_REDRAW + number)
        found = estimate(network_of(twin), names, model.scales.window)
        strays = (cost(real, found).total or 0) / _NEAR_COST
        if _MIXING in found:
            miss = _miss(_MIXING, found[_MIXING].value or 0, model.measured[_MIXING][0])
            strays = max(strays, abs(miss) / _NEAR_MIXING)
        if strays <= 1:
            return twin
        drawn.append((strays, number, twin))
    return min(drawn)[2]


def next_tilt(tried: list[tuple[float, float]], usual_slope: float, near: float) -> float:
    """The least tilt that should bring the miss within `near`, from pairs of (tilt, miss).

    >>> next_tilt([(0.0, -0.3), (0.0, -0.3)], usual_slope=2.0, near=0.1)
    0.1
    """
    tilt, miss = np.array(tried).T
    weight = np.arange(1.0, len(tilt) + 1)  # Later trials are nearer, and the line is only local.
    centre, level = (np.average(each, weights=weight) for each in (tilt, miss))
    # The usual slope counts for as much as trials that lay 0.05 from their mean.
    spread, prior = weight * (tilt - centre), 0.05**2 * weight.sum()
    slope = (spread @ miss + prior * usual_slope) / (spread @ tilt + prior)
    # A tilt that does little costs the other features more than it gains.
    untilted = level - max(slope, usual_slope / 3) * centre
    wanted = -math.copysign(max(abs(untilted) - near, 0), untilted) / max(slope, usual_slope / 3)
    wanted = np.clip(wanted, tilt[-1] - _MOST_STEP, tilt[-1] + _MOST_STEP)
    return round(float(wanted.clip(-_MOST_TILT, _MOST_TILT)), 3) + 0.0


def _trial(model: Model, names: list[str], seed: int, number: int) -> dict[str, float]:
    twin = network_of(draw(model, model.events, seed, number))
    found = estimate(twin, names, model.scales.window)
    return {
        name: _miss(name, each.value or 0, model.measured[name][0]) for name, each in found.items()
    }


def _near(model: Model, name: str) -> float:
    """The miss that is not worth a tilt. For a term of the cost, half its error is not."""
    value, error = model.measured[name]
    slack = _miss(name, value + error / 2, value) if name in SIGNATURE else 0
    return max(_RESPONSES[name][1], slack)


def _miss(name: str, twin: float, real: float) -> float:
    """A difference of correlations, and otherwise a log ratio, which is damped near 0."""
    if name == _MIXING:
        return twin - real
    return math.log((max(twin, 0) + 0.05) / (max(real, 0) + 0.05))
