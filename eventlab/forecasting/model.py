"""The learned scores of options: the additive model, and trees on top where they help."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from eventlab.forecasting.additive import Additive
from eventlab.forecasting.features import GROUPS, NAMES
from eventlab.forecasting.lessons import Lessons, collect
from eventlab.forecasting.past import OWN
from eventlab.forecasting.trees import Trees, grow
from eventlab.forecasting.viewpoint import Viewpoint
from eventlab.runtime.progress import task

#: The choices are cut into this many stretches of time, and every tenth is held out.
_STRETCHES = 60


@dataclass(frozen=True, eq=False)
class Model:
    """A score is the log of an option's chance, but for a constant of the source and the moment.

    `bits` is the surprise at a held-out choice among its drawn rivals, for each learner.
    `reliance` is how much that rises when a group of features is dealt out anew among them.
    """

    additive: Additive
    trees: Trees
    events: int
    choices: int
    bits: dict[str, float]
    reliance: dict[str, float] = field(default_factory=dict)

    @classmethod
    def fit(cls, view: Viewpoint, events: int, seed: int) -> Self:
        """Learn from the first so many events of the log."""
        rng = np.random.default_rng([seed, events])
        lessons = collect(view, events, rng)
        late = np.arange(len(lessons)) * _STRETCHES // len(lessons) % 10 == 9
        learned, held_out = lessons.where(~late), lessons.where(late)
        del lessons
        with task("Fitting the additive model"):
            additive = Additive.fit(learned)
        base = additive.scores(held_out.x)
        seed = int(rng.integers(2**31))
        trees = Trees.of(*grow(learned, additive.scores(learned.x), held_out, base, seed))
        bits = {"additive": held_out.bits(base)}
        trees.add_to(base, held_out.x)
        bits["chosen"] = held_out.bits(base)
        model = cls(additive, trees, events, len(late), bits)
        model.reliance.update(model._rely(held_out, rng))
        return model

    def _rely(self, held_out: Lessons, rng: np.random.Generator) -> dict[str, float]:
        choice = np.repeat(np.arange(len(held_out)), np.diff(held_out.starts))
        dealt = np.argsort(choice + rng.random(len(choice)))
        # The source's own features are alike for all its options, so dealing changes nothing.
        groups = {name: [NAMES.index(n) for n in names] for name, names in list(GROUPS.items())[1:]}
        if attributes := list(range(len(NAMES), held_out.x.shape[1])):
            groups["shared attributes"] = attributes
        reliance = {}
        for name, columns in groups.items():
            x = held_out.x.copy()
            x[:, columns] = x[:, columns][dealt]
            reliance[name] = held_out.bits(self.raw_scores(x)) - self.bits["chosen"]
        return reliance

    def to_dict(self) -> dict[str, Any]:
        learner = {
            "learner": "boosted" if len(self.trees) else "additive",
            "trees": len(self.trees),
        }
        return learner | {
            "events": self.events,
            "choices": self.choices,
            "held_out_bits": self.bits,
            "reliance": self.reliance,
        }

    def raw_scores(self, x: np.ndarray) -> np.ndarray:
        """Here a newcomer's score is that of all newcomers together."""
        scores = self.additive.scores(x)
        self.trees.add_to(scores, x)
        return scores

    def scores(self, view: Viewpoint, options: np.ndarray) -> np.ndarray:
        """A node that has not appeared gets its share of the chance of a newcomer."""
        scores, pace = self.raw_scores(view.features(options)), view.past.pace
        return scores - np.log(awaited(view)) * (pace.last[options, OWN] == 0)


def awaited(view: Viewpoint) -> int:
    """How many nodes that are yet to appear share that chance: as many as came of late."""
    past = view.past
    arrivals = past.pace.arrival[: past.pace.offered[0]]
    return 1 + len(arrivals) - int(arrivals.searchsorted(np.int32(0.85 * past.now)))
