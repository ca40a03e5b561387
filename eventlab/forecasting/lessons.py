"""A sample of a log's choices, each among a few rivals, to learn from."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from eventlab.errors import EventlabError
from eventlab.forecasting.features import NAMES
from eventlab.forecasting.viewpoint import Viewpoint
from eventlab.network import Network
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import task
from eventlab.text import counted

MOST_CHOICES, LEAST_CHOICES, RIVALS = 32_000, 100, 24
#: First contacts are sampled more often, up to about this share of the sample.
_FIRST_CONTACTS = 0.3


@dataclass(frozen=True, eq=False)
class Lessons:
    """Choice c has the rows `starts[c]:starts[c + 1]`, and the first of them was chosen.

    `offset` is added to each score while learning, and corrects for how the rows were drawn.
    """

    x: np.ndarray
    offset: np.ndarray
    starts: np.ndarray

    def __len__(self) -> int:
        return len(self.starts) - 1

    def where(self, kept: np.ndarray) -> Self:
        sizes = np.diff(self.starts)
        rows = np.repeat(kept, sizes)
        return type(self)(self.x[rows], self.offset[rows], np.r_[0, np.cumsum(sizes[kept])])

    def chances(self, scores: np.ndarray) -> np.ndarray:
        """Each row's chance within its choice."""
        chance = scores + self.offset
        _softmax(chance, self.starts)
        return chance

    def bits(self, scores: np.ndarray) -> float:
        """The mean surprise at the choices, among their rivals."""
        return float(-np.log2(np.maximum(self.chances(scores)[self.starts[:-1]], 1e-300)).mean())


@kernel
def _softmax(value: np.ndarray, starts: np.ndarray) -> None:
    for choice in range(len(starts) - 1):
        part, most, total = value[starts[choice] : starts[choice + 1]], -np.inf, 0.0
        for each in part:
            most = max(most, each)
        for row in range(len(part)):
            part[row] = np.exp(part[row] - most)
            total += part[row]
        for row in range(len(part)):
            part[row] /= total


def collect(view: Viewpoint, events: int, rng: np.random.Generator) -> Lessons:
    """Replay the log's first so many events, and stop at some, the later ones more often."""
    past, log = view.past, view.past.log
    picked, boost = _pick(view, events, rng)
    turned = rng.random(len(picked)) < (0 if past.pace.directed else 0.5)
    choosers = np.where(turned, log.target[picked], log.source[picked]).tolist()
    chosen = np.where(turned, log.source[picked], log.target[picked]).tolist()
    known = past.known_before(picked).tolist()
    x = np.empty((len(picked) * (RIVALS + 1), view.width), np.float32)
    offset, starts = np.empty(len(x)), [0]
    with task("Replaying the log", len(picked)) as progress:
        for event, now, chooser, option in zip(picked, known, choosers, chosen, strict=True):
            past.seek(now)
            view.look(chooser, past.time_of(event, now))
            options, offsets = view.draw(option, rng.random(RIVALS))
            rows = slice(starts[-1], starts[-1] + len(options))
            view.features(options, x[rows])
            offset[rows] = offsets
            starts.append(rows.stop)
            progress.advance()
    x, offset = x[: starts[-1]], offset[: starts[-1]]
    # As in a case-control study, sampling by the outcome shifts only that outcome's odds.
    offset += np.log(boost) * (x[:, NAMES.index("met")] == 0)
    return Lessons(x, offset, np.array(starts))


def _pick(view: Viewpoint, events: int, rng: np.random.Generator) -> tuple[np.ndarray, float]:
    """The events to learn from, and how many times as often a first contact was picked."""
    past = view.past
    # The first few have too little past to be like the others.
    usable = np.arange(events // 50, events)
    if len(usable) > 20 * MOST_CHOICES:
        usable = np.sort(rng.choice(usable, 20 * MOST_CHOICES, replace=False, shuffle=False))
    known = past.known_before(usable)
    usable, known = usable[known > 0], known[known > 0]
    if len(usable) < LEAST_CHOICES:
        raise EventlabError(
            f"{past.log.name} is too short to learn from: that needs {LEAST_CHOICES} events after "
            f"the first moment, and there {'is' if len(usable) == 1 else 'are'} "
            f"{counted(len(usable), 'event')} to learn from."
        )
    if len(usable) <= MOST_CHOICES:
        return usable, 1.0
    edges = Network(past.log).edges
    first = edges.first[edges.of_event[usable]] >= known
    share = max(first.mean(), 1e-3)
    boost = max(1.0, _FIRST_CONTACTS * (1 - share) / share / (1 - _FIRST_CONTACTS))
    # The boost must hold for every event, and no chance can pass 1.
    boost = min(boost, max(1.0, len(usable) / MOST_CHOICES / 2))
    lateness, ceiling = ((usable + 1) / events) ** 2, np.where(first, 1, 1 / boost)
    scale = 1.0
    for _ in range(10):  # Towards the scale at which the chances sum to the size of the sample.
        chance = np.minimum(scale * lateness, 1) * ceiling
        scale *= MOST_CHOICES / chance.sum()
    return usable[rng.random(len(usable)) < chance], boost
