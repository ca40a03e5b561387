"""Which nodes are worth scoring for a source: a random few to learn from, or a short list."""

import numpy as np

from eventlab.forecasting.past import LAST_GOT, OWN, Pace
from eventlab.forecasting.surroundings import (
    PATHS_OF_THREE,
    PROPOSED,
    RANK,
    RARE_COMMON,
    RECENT,
    SENT_LONG,
    WALK,
    WALK_OF_THREE,
    Near,
)
from eventlab.runtime.kernels import kernel

#: A draw is of a node near the source, of an end of any event, of any node, or of a newcomer.
_NEAR, _ACTIVE, _ANY, _NEW = 0.68, 0.18, 0.09, 0.05
#: The columns of `Near` by which a near node is drawn, and their shares.
_COLUMNS = np.array([RANK, SENT_LONG, WALK, RARE_COMMON, WALK_OF_THREE, PATHS_OF_THREE, RECENT])
_SHARES = np.array([0.35, 0.12, 0.15, 0.08, 0.07, 0.05, 0.18])


@kernel
def weigh(pace: Pace, chooser: int, near: Near, totals: np.ndarray) -> None:
    """Give each near node that can be chosen its chance among them, in the column PROPOSED."""
    value, listed = near.value, near.listed[: near.length[0]]
    totals[:] = 0
    for other in listed:
        can = other != chooser and (not pace.two_modes or pace.last[other, LAST_GOT] > 0)
        value[other, PROPOSED] = can
        for part in range(len(_COLUMNS)):
            totals[part] += value[other, _COLUMNS[part]] * can
    used = 1e-30
    for part in range(len(_COLUMNS)):
        used += _SHARES[part] * (totals[part] > 0)
    for part in range(len(_COLUMNS)):
        totals[part] = _SHARES[part] / used / totals[part] if totals[part] > 0 else 0
    running = 0.0
    for place, other in enumerate(listed):
        chance = 0.0
        for part in range(len(_COLUMNS)):
            chance += value[other, _COLUMNS[part]] * totals[part]
        value[other, PROPOSED] *= chance
        running += value[other, PROPOSED]
        near.running[place] = running


@kernel
def draw(
    source: np.ndarray,
    target: np.ndarray,
    pace: Pace,
    near: Near,
    now: int,
    chooser: int,
    chosen: int,
    newcomer: int,
    chances: np.ndarray,
    options: np.ndarray,
    offsets: np.ndarray,
) -> int:
    """List `chosen`, and a node for each of `chances`, each once. Returns how many there are.

    A node that came up k times, counting the choice itself, and whose chance in a draw is q, gets
    the offset log(k / q). With that, a logit on these options has the coefficients of the logit
    on all nodes (McFadden 1978). A draw that yields no option changes none of their ratios.
    """
    listed, offered = near.length[0], pace.offered[0]
    options[0], offsets[0], count = chosen, 1, 1
    for chance in chances:
        if chance < _NEAR:
            place = np.searchsorted(near.running[:listed], chance / _NEAR, side="right")
            other = near.listed[place] if place < listed else chooser
        elif (chance := chance - _NEAR) < _ACTIVE:
            end = min(int(chance / _ACTIVE * 2 * now), 2 * now - 1)
            other = target[end // 2] if end % 2 or pace.two_modes else source[end // 2]
        elif (chance := chance - _ACTIVE) < _ANY:
            other = pace.offer[min(int(chance / _ANY * offered), offered - 1)]
        else:
            other = newcomer
        if other != chooser:
            place = 0
            while place < count and options[place] != other:
                place += 1
            options[place], offsets[place] = other, offsets[place] + 1
            count += place == count
    for place in range(count):
        other = options[place]
        ends = pace.last[other, OWN] * (2 if pace.two_modes else 1)
        chance = _NEAR * near.value[other, PROPOSED] + _ACTIVE * ends / (2 * now) + _ANY / offered
        offsets[place] = np.log(offsets[place] / (_NEW if other == newcomer else chance))
    return count
