"""Errors that allow the choices of one node to depend on each other."""

import numpy as np


def clustered_errors(
    scores: np.ndarray, covariance: np.ndarray, chooser: np.ndarray, bond: np.ndarray | None = None
) -> np.ndarray:
    """Sandwich errors, clustered by `chooser`. They are NaN if there is only one chooser.

    Different nodes' choices may also depend on each other if they have the same `bond`, as the
    two ends of an edge or the authors of a paper do. That adds the products of their scores
    (Cameron, Gelbach and Miller 2011), where those come to more than nothing.

    >>> scores = np.array([[1.0], [1.0], [-1.0], [-1.0]])
    >>> clustered_errors(scores, np.eye(1), np.array([0, 0, 1, 1])).tolist()
    [4.0]
    """
    clusters = np.count_nonzero(np.bincount(chooser))
    if clusters < 2:
        return np.full(len(covariance), np.nan)
    both = None
    if bond is not None:
        bond = np.unique(bond, return_inverse=True)[1]
        both = np.unique(bond * (int(chooser.max()) + 1) + chooser, return_inverse=True)[1]
    variances = []
    for column in covariance:
        influence = scores @ column.astype(scores.dtype)
        influence -= influence.mean()
        variance = _squares(chooser, influence)
        if bond is not None and both is not None:
            variance += max(0.0, _squares(bond, influence) - _squares(both, influence))
        variances.append(variance)
    return np.sqrt(np.array(variances) * clusters / (clusters - 1))


def effective_clusters(chooser: np.ndarray) -> float:
    """How many equally busy choosers would give as steady an error.

    >>> effective_clusters(np.array([0, 1, 2, 3])), effective_clusters(np.array([0, 0, 0, 1]))
    (4.0, 1.6)
    """
    return float(len(chooser) ** 2 / np.square(np.bincount(chooser), dtype=float).sum())


def _squares(cluster: np.ndarray, influence: np.ndarray) -> float:
    return float(np.square(np.bincount(cluster, influence)).sum())
