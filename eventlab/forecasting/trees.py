"""Boosted trees that correct the additive model. LightGBM grows them, on the logit's own loss."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from eventlab.forecasting.lessons import Lessons
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import task
from eventlab.runtime.threads import thread_count

if TYPE_CHECKING:
    import lightgbm

DEPTH, MOST_TREES = 6, 200
#: Growing stops after this many trees that did not help on the held-out choices.
_PATIENCE = 20
#: LightGBM's threads spin while they wait, which on a busy machine costs a small job dearly.
_ROWS_FOR_A_THREAD = 200_000
_SETTINGS = {
    "objective": "none",
    "learning_rate": 0.15,
    "max_depth": DEPTH,
    "num_leaves": 40,
    "min_sum_hessian_in_leaf": 5.0,
    "lambda_l2": 30.0,
    "feature_fraction": 0.4,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "feature_pre_filter": False,
    "verbosity": -1,
}
_FORKS = 2**DEPTH


@dataclass(frozen=True, eq=False)
class Trees:
    """Full binary trees as arrays, which a kernel walks several times as fast as LightGBM does.

    Fork k leads to 2k if `x[column] <= threshold` and else to 2k + 1; the root is fork 1.
    """

    column: np.ndarray
    threshold: np.ndarray
    leaf: np.ndarray

    def __len__(self) -> int:
        return len(self.leaf)

    @classmethod
    def of(cls, booster: lightgbm.Booster | None, count: int) -> Self:
        """The booster's first `count` trees."""
        shape = count, _FORKS
        trees = cls(np.zeros(shape, np.uint8), np.full(shape, np.inf, np.float32), np.zeros(shape))

        def lay_out(tree: int, part: dict[str, Any], fork: int) -> None:
            if "leaf_value" in part:  # Below an early leaf, every fork leads left.
                first = fork << DEPTH + 1 - fork.bit_length()
                trees.leaf[tree, first - _FORKS] = part["leaf_value"]
                return
            rounded = np.float32(min(part["threshold"], 1e30))
            below = (
                rounded if float(rounded) <= part["threshold"] else np.nextafter(rounded, -np.inf)
            )
            trees.column[tree, fork], trees.threshold[tree, fork] = part["split_feature"], below
            lay_out(tree, part["left_child"], 2 * fork)
            lay_out(tree, part["right_child"], 2 * fork + 1)

        if booster and count:
            for tree, each in enumerate(booster.dump_model(num_iteration=count)["tree_info"]):
                lay_out(tree, each["tree_structure"], 1)
        return trees

    def add_to(self, scores: np.ndarray, x: np.ndarray) -> None:
        _walk(x, self.column, self.threshold, self.leaf, np.empty(64, np.uint32), scores)


def grow(
    lessons: Lessons, base: np.ndarray, held_out: Lessons, held_out_base: np.ndarray, seed: int
) -> tuple[lightgbm.Booster, int]:
    """Trees to add to the scores `base`, and how many of them do best on `held_out`; perhaps 0."""
    import lightgbm

    chosen = np.zeros(len(base))
    chosen[lessons.starts[:-1]] = 1

    def derivatives(scores: np.ndarray, _: object) -> tuple[np.ndarray, np.ndarray]:
        chance = lessons.chances(base + scores)
        return chance - chosen, chance * (1 - chance)

    def bits(scores: np.ndarray, _: object) -> tuple[str, float, bool]:
        return "bits", held_out.bits(held_out_base + scores), False

    threads = min(thread_count(), 1 + len(base) // _ROWS_FOR_A_THREAD)
    settings = _SETTINGS | {"seed": seed, "num_threads": threads, "metric": "none"}
    data = lightgbm.Dataset(lessons.x, chosen, params=settings)
    booster = lightgbm.Booster(settings, data)
    booster.add_valid(
        data.create_valid(held_out.x, np.zeros(len(held_out.x)), params=settings), "held out"
    )
    losses = [held_out.bits(held_out_base)]
    with task("Growing trees", MOST_TREES) as progress:
        while len(losses) <= min(MOST_TREES, int(np.argmin(losses)) + _PATIENCE):
            if booster.update(fobj=derivatives):  # No split is left to make.
                break
            losses.append(booster.eval_valid(bits)[0][2])
            progress.advance()
    return booster, int(np.argmin(losses))


@kernel
def _walk(
    x: np.ndarray,
    column: np.ndarray,
    threshold: np.ndarray,
    leaf: np.ndarray,
    at: np.ndarray,
    scores: np.ndarray,
) -> None:
    # A batch of rows goes down each tree in step, so that none waits for its own last comparison.
    for start in range(0, len(x), len(at)):
        rows = x[start : start + len(at)]
        totals = scores[start : start + len(at)]
        for tree in range(len(leaf)):
            columns, thresholds, leaves = column[tree], threshold[tree], leaf[tree]
            for row in range(len(rows)):
                fork = np.uint64(1)
                for _ in range(DEPTH):
                    fork += fork + np.uint64(rows[row, columns[fork]] > thresholds[fork])
                totals[row] += leaves[fork - np.uint64(_FORKS)]
