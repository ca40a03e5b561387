"""Guessing where the cost is low, from the runs so far.

The cost has a kink wherever a term crosses the reference, but each term is smooth in the
parameters. So the terms are predicted, by moving least squares (Lancaster and Salkauskas 1981),
and the cost follows from them. New points keep a shrinking distance from all others, as in Regis
and Shoemaker (2005), which makes the search wide at first and fine at the end.
"""

import numpy as np

from eventlab.simulations.space import Point, Space

#: Points that are considered in a round, and the share of them drawn anywhere in the space.
_POOL, _ANYWHERE = 3000, 0.2
#: The others lie around this many of the best points so far.
_CENTRES = 30
#: A fit leans mostly on points within this share of an axis.
_REACH = 0.1
_POWER = 4
_SOFT = 2


def propose(
    space: Space,
    tried: list[Point],
    gaps: list[list[list[float]]],
    count: int,
    apart: float,
    rng: np.random.Generator,
) -> list[Point]:
    """Up to `count` new points of low predicted cost, `apart` from each other and from `tried`.

    Args:
        tried: The points so far, the best first.
        gaps: For each of them and each of its sound runs, every term's (õ − o) / σ.
    """
    known = np.array(tried)
    sound = np.array([bool(each) for each in gaps])
    pool = _pool(space, known[sound][:_CENTRES], rng)
    squares = _squared_distances(space, pool, known)
    predicted = _predict(space, pool, known[sound], squares[:, sound], [g for g in gaps if g])
    # Beside a point that failed, failure is the best guess.
    predicted[~sound[squares.argmin(axis=1)]] *= 2
    room = squares.min(axis=1)
    chosen: list[Point] = []
    while len(chosen) < count and room.max() > 0:
        far_enough = np.flatnonzero(room >= min(max(apart**2, 1e-18), room.max()))
        best = pool[far_enough[predicted[far_enough].argmin()]]
        room = np.minimum(room, _squared_distances(space, pool, best[None])[:, 0])
        chosen.append(tuple(best.tolist()))
    return chosen


def _pool(space: Space, centres: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    around = centres[rng.integers(len(centres), size=_POOL)]
    anywhere = rng.random(_POOL) < _ANYWHERE
    scale = 10 ** rng.uniform(-2, -0.5, _POOL)
    columns = []
    for axis, at in zip(space.axes, around.T, strict=True):
        if axis.numeric:
            near = axis.places[at] + scale * rng.standard_normal(_POOL)
            columns.append(axis.nearest(np.where(anywhere, rng.random(_POOL), near)))
        else:
            changed = anywhere | (rng.random(_POOL) < 0.3)
            columns.append(np.where(changed, rng.integers(len(axis.values), size=_POOL), at))
    return np.unique(np.column_stack(columns), axis=0)


def _squared_distances(space: Space, ones: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Each axis is one long, and any two choices are one apart."""
    squares = np.zeros((len(ones), len(others)))
    for axis, one, other in zip(space.axes, ones.T, others.T, strict=True):
        if axis.numeric:
            squares += (axis.places[one, None] - axis.places[other]) ** 2
        else:
            squares += one[:, None] != other
    return squares


def _predict(
    space: Space,
    pool: np.ndarray,
    known: np.ndarray,
    squares: np.ndarray,
    gaps: list[list[list[float]]],
) -> np.ndarray:
    """Σ |gap| at each point of `pool`, from a plane per term that is fitted around that point."""

    def design(points: np.ndarray) -> np.ndarray:
        pairs = zip(space.axes, points.T, strict=True)
        return np.column_stack(
            [np.ones(len(points)), *(a.places[at] for a, at in pairs if a.numeric)]
        )

    x, y = design(known), np.array([np.mean(each, axis=0) for each in gaps])
    # Runs far from the reference scatter most, and matter least.
    trust = np.array([len(each) for each in gaps]) / (1 + np.abs(y).mean(axis=1)) ** _SOFT
    weights = trust / (squares + _REACH**2) ** _POWER
    weights /= weights.sum(axis=1, keepdims=True)
    # One product gives every weighted sum that the normal equations need.
    width = x.shape[1]
    products = x[:, :, None] * np.hstack([x, y])[:, None, :]
    sums = (weights @ products.reshape(len(x), -1)).reshape(len(pool), width, -1)
    ridge = np.diag([0] + [1e-5] * (width - 1))
    planes = np.linalg.solve(sums[:, :, :width] + ridge, sums[:, :, width:])
    # Rounded, so that the last bits of a machine's linear algebra cannot change the order.
    return np.abs(np.einsum("pw,pwt->pt", design(pool), planes)).sum(axis=1).astype(np.float32)
