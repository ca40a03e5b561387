"""Whether a group of nodes is better than chance would give a group of its size."""

import numpy as np

_LEAST_PEERS, _MOST_PEERS = 40, 400


def size_matched_p(
    quality: np.ndarray, size: np.ndarray, null_quality: np.ndarray, null_size: np.ndarray
) -> np.ndarray:
    """The (q, s) test of Kojaku and Masuda (2018), Scientific Reports 8, 7351, by ranks.

    A group's peers are the null groups nearest to it in log size: a quarter of them, at least 40
    and at most 400, and any more that are as near. p is the share, among the group and its peers,
    whose quality per node is at least its own.
    """
    wanted = min(max(len(null_size) // 4, _LEAST_PEERS), _MOST_PEERS, len(null_size))
    per_node, null_per_node = quality / size, null_quality / null_size
    p = np.ones(len(size))
    for each in np.unique(size):
        apart = np.maximum(null_size / each, each / null_size)
        peers = np.sort(null_per_node[apart <= np.partition(apart, wanted - 1)[wanted - 1]])
        groups = size == each
        p[groups] -= np.searchsorted(peers, per_node[groups]) / (len(peers) + 1)
    return p


def discoveries(p: np.ndarray, level: float) -> np.ndarray:
    """Which tests to call significant, at a false discovery rate of `level` (Benjamini–Hochberg).

    >>> discoveries(np.array([0.04, 0.01, 0.5, 0.02]), 0.05).tolist()
    [False, True, False, True]
    """
    ranked = np.sort(p)
    passing = ranked[ranked <= level * np.arange(1, len(p) + 1) / len(p)]
    return p <= passing.max(initial=0)
