"""How much an estimate hangs on single options.

A node that is popular for reasons of its own is chosen by everyone at once, and lends that to
whatever attributes it has. Errors that are clustered by chooser cannot see this.
"""

import math

import numpy as np

from eventlab.choice.clusters import clustered_errors
from eventlab.choice.likelihood import expectations
from eventlab.choice.logit import inverse, with_columns
from eventlab.choice.model import Features, Fitted, bonds, hold
from eventlab.choice.replay import Replay
from eventlab.runtime.kernels import kernel

#: Running totals forget who is who, so options are drawn instead: so many, for so many choices.
_DRAWS, _CHOICES = 24, 40_000
#: Beyond this many nodes, several share a cluster.
_CLUSTERS = 1 << 16


def excess_variance(fitted: Fitted, replay: Replay, features: Features) -> np.ndarray:
    """How far each effect's variance, clustered by option, exceeds its other two.

    Popularity does not average out as a log grows, so the excess in a sample is the whole log's.
    """
    held, logit = fitted.held, fitted.logit
    if not len(logit.kept):
        return np.zeros(0)
    if not held.nodes:
        held = hold(replay, features, _DRAWS, min(1, _CHOICES / len(fitted.made.event)), math.inf)
    effects = len(logit.kept)
    residual, own = np.zeros((2, _CLUSTERS, effects))
    information, scores = np.zeros((effects, effects)), []
    for whole, nodes in zip(held.blocks, held.nodes, strict=True):
        block = with_columns(whole, logit.kept, logit.span)
        _, mean, chance = expectations(block, logit.theta)
        _add_by_node(block.starts, block.x, mean, chance, nodes, residual, own)
        information += (block.x.T * chance) @ block.x - mean.T @ mean
        scores.append(block.x[block.chosen] - mean)
    covariance = inverse(information)
    # As in a jackknife, a node that bends the fit towards itself counts for more; at most twice.
    kept = np.maximum(1 - own / np.maximum(own.sum(axis=0), 1e-300), 0.5)
    by_option = np.square(residual @ covariance / kept).sum(axis=0)
    clusters = held.made.chooser, bonds(replay, held.made)
    by_chooser = clustered_errors(np.concatenate(scores), covariance, *clusters) ** 2
    excess = np.maximum(by_option - np.fmax(by_chooser, np.diag(covariance)), 0)
    # Draws that missed what a rare effect rests on say nothing of it.
    return np.where(np.diag(information) > 1e-9 * logit.span**2, excess, 0)


@kernel
def _add_by_node(
    starts: np.ndarray,
    x: np.ndarray,
    mean: np.ndarray,
    chance: np.ndarray,
    nodes: np.ndarray,
    residual: np.ndarray,
    own: np.ndarray,
) -> None:
    # A choice's score is Σ (chosen − chance)·(x − mean) over its options, of which the first is
    # the chosen. Each node gets its own terms of that, and of the information's diagonal.
    for choice in range(len(mean)):
        for row in range(starts[choice], starts[choice + 1]):
            node, surprise = nodes[row] % len(own), (row == starts[choice]) - chance[row]
            for effect in range(x.shape[1]):
                gap = x[row, effect] - mean[choice, effect]
                residual[node, effect] += surprise * gap
                own[node, effect] += chance[row] * gap * gap
