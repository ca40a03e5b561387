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
    far above that plane as it does. The authors' Gaussian kernel gives small p-values to random
    graphs too; the exponential tail of `_beyond` does not, and has no floor either.
    """
    pool = len(null.size)
    wanted = min(max(100, min(pool // 4, 400), pool // 20), pool)
    (score, scale), (null_score, null_scale) = (
        (each.quality / each.volume, np.log([np.full(len(each.size), np.e), *each[1:]]).T)
        for each in (groups, null)
    )
    p = np.ones(len(score))
    sizes, of_null, counts = np.unique(null.size, return_inverse=True, return_counts=True)
    by_size = np.split(np.argsort(of_null, kind="stable"), counts.cumsum()[:-1])
    fitted = None
    for size in np.unique(groups.size):
        apart, own = np.maximum(sizes / size, size / sizes), groups.size == size
        nearest = np.argsort(apart)
        reach = apart[nearest[np.searchsorted(counts[nearest].cumsum(), wanted)]]
        # Large groups are rare, so many sizes in a row have the same peers.
        if fitted != (chosen := np.flatnonzero(apart <= reach).tolist()):
            fitted, peers = chosen, np.concatenate([by_size[each] for each in chosen])
            # Centred, so that a scale on which the peers do not differ gets no slope.
            centre = null_scale[peers].mean(axis=0) * [0, 1, 1]
            plane = np.linalg.lstsq(null_scale[peers] - centre, null_score[peers], rcond=1e-9)[0]
            by_chance = np.sort(null_score[peers] - (null_scale[peers] - centre) @ plane)
        p[own] = _beyond(score[own] - (scale[own] - centre) @ plane - 1e-9, by_chance)
    return p


def _beyond(values: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """The chance that a further draw reaches each value: by rank among the sorted draws, and in
    their highest tenth by an exponential tail, with its scale as uncertain as they leave it."""
    count = len(drawn)
    by_rank = (count + 1 - np.searchsorted(drawn, values)) / (count + 1)
    tail = min(max(10, count // 10), count - 1)
    start = drawn[-tail - 1]
    excess = np.sum(drawn[count - tail :] - start)
    if excess < 1e-6:
        return by_rank
    by_tail = (tail + 1) / (count + 1) * (1 + np.maximum(values - start, 0) / excess) ** -tail
    return np.where(values > start, by_tail, by_rank)


def adjusted_p(p: np.ndarray) -> np.ndarray:
    """The lowest false discovery rate at which each test is significant (Benjamini–Hochberg).

    This is `scipy.stats.false_discovery_control`, whose import would double a small log's run.

    >>> adjusted_p(np.array([0.03, 0.01, 0.5, 0.02])).round(3).tolist()
    [0.04, 0.04, 0.5, 0.04]
    """
    falling, adjusted = np.argsort(-p), np.empty(len(p))
    adjusted[falling] = np.minimum.accumulate(p[falling] * len(p) / np.arange(len(p), 0, -1))
    return adjusted
