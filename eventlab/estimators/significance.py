"""Whether a group of nodes is better than chance would give a group of its size."""

from typing import NamedTuple

import numpy as np


class Groups(NamedTuple):
    """Each group's term of a quality function, its nodes, and its share of all strength."""

    quality: np.ndarray
    size: np.ndarray
    volume: np.ndarray


def size_matched_p(groups: Groups, null: Groups) -> np.ndarray:
    """The (q, s) test of Kojaku and Masuda (2018), Scientific Reports 8, 7351, by ranks.

    A group's peers are the null groups nearest to it in log size: a quarter of a small pool, a
    twentieth of a large one, and any more that are as near. Their quality per volume is regressed
    on log size and log volume. p is the share, among the group and its peers, that lie at least as
    far above that plane as it does. The authors' Gaussian kernel gives smaller p-values than ranks
    can, but it gives them to random graphs too.
    """
    pool = len(null.size)
    wanted = min(max(100, min(pool // 4, 400), pool // 20), pool)
    (score, scale), (null_score, null_scale) = (
        (each.quality / each.volume, np.log([np.full(len(each.size), np.e), *each[1:]]).T)
        for each in (groups, null)
    )
    p = np.ones(len(score))
    for size in np.unique(groups.size):
        apart = np.maximum(null.size / size, size / null.size)
        peers, own = apart <= np.partition(apart, wanted - 1)[wanted - 1], groups.size == size
        # Centred, so that a scale on which the peers do not differ gets no slope.
        centre = null_scale[peers].mean(axis=0) * [0, 1, 1]
        plane = np.linalg.lstsq(null_scale[peers] - centre, null_score[peers], rcond=1e-9)[0]
        by_chance = np.sort(null_score[peers] - (null_scale[peers] - centre) @ plane)
        beaten = np.searchsorted(by_chance, score[own] - (scale[own] - centre) @ plane - 1e-9)
        p[own] = (len(by_chance) + 1 - beaten) / (len(by_chance) + 1)
    return p


def discoveries(p: np.ndarray, level: float) -> np.ndarray:
    """Which tests to call significant, at a false discovery rate of `level` (Benjamini–Hochberg).

    >>> discoveries(np.array([0.04, 0.01, 0.5, 0.02]), 0.05).tolist()
    [False, True, False, True]
    """
    ranked = np.sort(p)
    passing = ranked[ranked <= level * np.arange(1, len(p) + 1) / len(p)]
    return p <= passing.max(initial=0)
