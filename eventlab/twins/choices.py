"""From the notes of a replay to each choice's logit, and to the tallies that steer it."""

from itertools import pairwise

import numpy as np

from eventlab.choice.logit import climb
from eventlab.choice.options import Options
from eventlab.twins.kernels import Notes
from eventlab.twins.model import Curve, Era, Tally
from eventlab.twins.vocabulary import FEATURES, LEVELS

_OF_BOTH = ("plan", "degree", "progress", "lag", "sent_lag", "heat", "warmth", "age", "repeats")
STEERED = (
    *_OF_BOTH,
    *(f"source_{name}" for name in _OF_BOTH),
    *("slack", "pair_lag", "pair_heat", "weight", "direction", "product", "clustering", "unmet"),
    "longest_lag",
)
#: An era tallies at least this many choices, unless there are fewer in all.
_FEWEST = 100
_KNOTS = (0, 0.08, 0.35, 0.65, 0.92, 1)


def fit_curves(notes: Notes, choice: int) -> dict[str, Curve]:
    """A piecewise-linear logit for the noted choices of this number."""
    rows = np.flatnonzero(notes.choice[notes.owner, 0] == choice)
    if not len(rows):
        return {}
    levels = notes.options[rows]
    starts = np.flatnonzero(np.diff(notes.owner[rows], prepend=-1, append=-1))
    chosen = levels[starts[:-1]]
    varied = np.flatnonzero((levels != chosen.repeat(np.diff(starts), axis=0)).any(axis=0))
    if not len(varied):
        return {}
    knots = [_knots(FEATURES[each], chosen[:, each], levels[:, each]) for each in varied]
    # A column rises from 0 to 1 between two knots, so the prior flattens a curve, piece by piece.
    ramps = [((np.arange(LEVELS)[:, None] - at[:-1]) / np.diff(at)).clip(0, 1) for at in knots]
    x = np.hstack([ramp[levels[:, each]] for each, ramp in zip(varied, ramps, strict=True)])
    width = x.shape[1]
    blocks = [Options.listed(x, starts), _prior(width)]
    theta = climb(blocks, np.zeros(width), np.ones(width), tolerance=3.0)[0]
    rises = np.split(theta, np.cumsum([len(at) - 1 for at in knots])[:-1])
    return {
        FEATURES[each]: Curve(at.tolist(), (np.append(0, rise.cumsum()).round(2) + 0.0).tolist())
        for each, at, rise in zip(varied, knots, rises, strict=True)
    }


def tally_eras(notes: Notes, choice: int, cuts: np.ndarray) -> list[Era]:
    """What was chosen between these acts. Eras with few choices are merged."""
    rows = np.flatnonzero(notes.choice[:, 0] == choice)
    ends = [(0, 0)]
    for until, count in zip(cuts, np.searchsorted(notes.choice[rows, 1], cuts), strict=True):
        if count - ends[-1][1] >= _FEWEST and len(rows) - count >= _FEWEST:
            ends.append((int(until), count))
    ends.append((int(cuts[-1]), len(rows)))
    chosen = notes.chosen[rows]
    columns = {name: chosen[:, FEATURES.index(name)] for name in STEERED}
    columns = {name: each for name, each in columns.items() if len(each) >= 20 and np.ptp(each)}
    return [
        Era(until, {name: _tally(each[start:stop]) for name, each in columns.items()})
        for (_, start), (until, stop) in pairwise(ends)
    ]


def _tally(levels: np.ndarray) -> Tally:
    first = int(levels.min())
    return Tally(first, np.bincount(levels)[first:].tolist())


def _knots(name: str, chosen: np.ndarray, offered: np.ndarray) -> np.ndarray:
    low, high = int(offered.min()), int(offered.max())
    knots = [low, high, *np.quantile(chosen, _KNOTS[1:-1], method="nearest")]
    if name.endswith(("lag", "beyond")) and low == 0:
        knots.append(1)  # A tie is unlike any lag.
    if name.endswith("slack"):
        knots += [11, 12, 13]  # So is having just enough room.
    if name.endswith(("size", "reach")):
        knots += [15, 16]
    return np.unique(np.clip(knots, low, high)).astype(int)


def _prior(width: int) -> Options:
    """For each column, one choice for it and one against. No coefficient can then run away."""
    x = np.zeros((width, 4, width))
    x[:, 0] = x[:, 3] = 2 * np.eye(width)
    return Options.listed(x.reshape(-1, width), np.arange(0, 4 * width + 1, 2))
