"""How large each act is, and what kind of contact each of its slots makes.

Each epoch has the real log's number of every kind. Only their order is drawn, by a Markov chain.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eventlab.runtime.kernels import kernel
from eventlab.runtime.threads import checkpoint
from eventlab.twins.acts import events_of
from eventlab.twins.model import HASTES, SITUATIONS, Epoch, Model
from eventlab.twins.population import growing_cuts
from eventlab.twins.vocabulary import BALANCE, KINDS, NEW_SOURCE, NEW_TARGET, SIZES

#: A lone contact's situation is its gap's class. These open and join larger acts.
_OPENS, _JOINS, _JOINS_NEWCOMER = HASTES, HASTES + 2, HASTES + 4
_LARGE = 4
#: A longer log goes round the real log's last epochs, which hold about this share of its acts.
_LAP = 0.25


class Outline(NamedTuple):
    """The acts to draw, epoch by epoch."""

    slots: np.ndarray
    #: The position of the real act that each is like.
    like: np.ndarray
    #: Each epoch's first act, then the end; and its opening and joining slots by kind.
    cuts: np.ndarray
    quotas: np.ndarray
    #: The edges that there should be at each of those cuts.
    edges: np.ndarray
    #: The first act of each lap beyond the real log's end.
    laps: list[int]


def fit_schedule(
    starts: np.ndarray, kind: np.ndarray, haste: np.ndarray, edges: np.ndarray
) -> tuple[list[Epoch], list[list[float]]]:
    """The epochs, and the affinity of each kind for each situation and last kind.

    `edges` has the number of edges before each act, and then at the end.
    """
    slots, kinds = np.diff(starts), len(KINDS)
    situation = _situations(slots, haste)
    joins = situation >= _JOINS
    situation[joins & (kind[starts[:-1]] >= NEW_SOURCE).repeat(slots)] = _JOINS_NEWCOMER
    row = situation * kinds + np.append(0, kind[:-1])
    epochs, (seen, expected) = [], np.zeros((2, SITUATIONS * kinds, kinds))
    np.add.at(seen, (row, kind), 1)
    for first, last in pairwise(growing_cuts(len(slots), 20, 0.25, 0.02)):
        part, quotas = slice(starts[first], starts[last]), []
        for role in (~joins[part], joins[part]):
            quotas.append(np.bincount(kind[part][role], minlength=kinds))
            rows = np.bincount(row[part][role], minlength=len(seen))
            expected += np.outer(rows, quotas[-1] / role.sum().clip(1))
        sizes = np.bincount(np.searchsorted(SIZES, slots[first:last], "right") - 1)
        made = int(edges[last] - edges[first])
        epochs.append(Epoch(sizes.tolist(), quotas[0].tolist(), quotas[1].tolist(), made))
    ratios = (seen + 0.5) / (expected + 0.5)
    return epochs, [[float(f"{each:.2g}") for each in line] for line in ratios]


def draw_outline(model: Model, events: int, rng: np.random.Generator) -> Outline:
    """Whole epochs, until they hold this many events."""
    real = np.cumsum([0, *(sum(each.opening) for each in model.epochs)])
    again = min(int(np.searchsorted(real, (1 - _LAP) * real[-1])), len(model.epochs) - 1)
    slots, like, quotas, edges, laps = [], [], [], [0.0], []
    number = acts = made = 0
    while made < events:
        checkpoint()
        if number == len(model.epochs):
            number = again
            laps.append(acts)
        epoch = model.epochs[number]
        size = rng.permutation(np.arange(len(epoch.sizes)).repeat(epoch.sizes))
        slots.append(rng.integers(SIZES[size], SIZES[size + 1]))
        like.append(np.arange(real[number], real[number + 1]))
        quota = np.array([epoch.opening, epoch.joining], float)
        later = (acts + len(size)) / real[number + 1]
        quota = _slowed(model, quota, later) if laps else quota
        edges.append(epoch.edges * later ** (model.scales.edge_growth - 1))
        quota[1] *= (slots[-1].sum() - len(size)) / max(quota[1].sum(), 1)
        quotas.append(quota)
        number, acts = number + 1, acts + len(size)
        made += int(events_of(model.shape, slots[-1]).sum())
    cuts = np.cumsum([0, *map(len, slots)])
    return Outline(
        np.concatenate(slots), np.concatenate(like), cuts, np.array(quotas), np.cumsum(edges), laps
    )


def draw_kinds(
    model: Model, outline: Outline, haste: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    situation, affinity = _situations(outline.slots, haste), np.array(model.affinity)
    kind, chance = np.zeros(len(situation), np.int8), rng.random(len(situation))
    cuts = np.append(0, outline.slots.cumsum())[outline.cuts]
    left = np.zeros((2, len(KINDS)))
    for (start, stop), quota in zip(pairwise(cuts), outline.quotas, strict=True):
        checkpoint()
        left += quota
        _deal(situation, affinity, left, chance, start, stop, kind)
    return kind


def _slowed(model: Model, quota: np.ndarray, later: float) -> np.ndarray:
    """An epoch's kinds at `later` times its own t, if edges and nodes keep their power laws."""
    slowed = quota.copy()
    slowed[:, NEW_TARGET:] *= later ** (model.scales.node_growth - 1)
    new = quota[:, BALANCE:].sum(axis=1) * later ** (model.scales.edge_growth - 1)
    inner = (new - slowed[:, NEW_TARGET:].sum(axis=1)).clip(0)
    _rescale(slowed[:, BALANCE:NEW_TARGET], inner)
    _rescale(slowed[:, :BALANCE], quota.sum(axis=1) - slowed[:, BALANCE:].sum(axis=1))
    # Where the real epoch had no old kind to take up the rest, all its kinds share it.
    _rescale(slowed, quota.sum(axis=1))
    return slowed


def _rescale(rows: np.ndarray, totals: np.ndarray) -> None:
    rows *= (totals / rows.sum(axis=1).clip(1e-9))[:, None]


def _situations(slots: np.ndarray, haste: np.ndarray) -> np.ndarray:
    large = slots >= _LARGE
    situation = (_JOINS + large).repeat(slots)
    situation[slots.cumsum() - slots] = np.where(slots == 1, haste, _OPENS + large)
    return situation


@kernel
def _deal(
    situation: np.ndarray,
    affinity: np.ndarray,
    left: np.ndarray,
    chance: np.ndarray,
    start: int,
    stop: int,
    kind: np.ndarray,
) -> None:
    # Draws without replacement: a kind's chance is its affinity times the number that are left.
    kinds, opening = left.shape[1], 0
    for slot in range(start, stop):
        joins = int(situation[slot] >= _JOINS)
        where = _JOINS_NEWCOMER if joins and opening >= NEW_SOURCE else situation[slot]
        row, total = where * kinds + (kind[slot - 1] if slot else 0), 0.0
        for each in range(kinds):
            total += max(left[joins, each], 0.0) * affinity[row, each]
        point, drawn = chance[slot] * total, 0
        for each in range(kinds):
            if left[joins, each] > 0 and point >= 0:
                point, drawn = point - left[joins, each] * affinity[row, each], each
        kind[slot] = drawn
        left[joins, drawn] -= 1
        opening = opening if joins else drawn
