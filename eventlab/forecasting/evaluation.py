"""Scoring a forecast on the end of its log, each event from strictly earlier times."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from eventlab.forecasting.features import NAMES
from eventlab.forecasting.model import Model, awaited
from eventlab.forecasting.past import OWN
from eventlab.forecasting.rules import RULES, Rules
from eventlab.forecasting.viewpoint import Viewpoint
from eventlab.network import Network
from eventlab.results import Estimate
from eventlab.runtime.progress import task

#: The shares of the log that end the fitted part and the observed one.
FITTED, OBSERVED = 0.7, 0.85
#: Past these numbers, a uniform sample of the events, and of the first contacts, is scored.
MOST_EVENTS, MOST_FIRST = 4000, 3000
METHODS = ("forecast", *RULES)
#: Where the bins of probability end.
BINS = np.array([1e-4, 1e-3, 0.01, 0.03, 0.1, 0.2, 0.4, 0.6, 0.8, 1.0])
#: Neighbouring events are alike, so errors come from this many stretches of them.
STRETCHES = 20
_TABLES = ("mrr", "hits_at_10", "lead")
_MET = NAMES.index("met")


@dataclass(frozen=True)
class Ranking:
    """How each of `METHODS` ranked the true targets of `scored` out of `events` events.

    `lead` is the forecast's mean reciprocal rank less each rule's, event by event.
    """

    events: int
    scored: int
    mrr: dict[str, Estimate]
    hits_at_10: dict[str, Estimate]
    lead: dict[str, Estimate]

    @classmethod
    def of(cls, events: int, ranks: np.ndarray) -> Ranking:
        """`ranks` has a row for each scored event, in order, and a column for each method."""

        def means(values: np.ndarray, names: Any) -> dict[str, Estimate]:
            return {name: _mean(column) for name, column in zip(names, values.T, strict=True)}

        lead = means(1 / ranks[:, :1] - 1 / ranks[:, 1:], RULES)
        return cls(events, len(ranks), means(1 / ranks, METHODS), means(ranks <= 10, METHODS), lead)

    def to_dict(self) -> dict[str, Any]:
        tables = {name: getattr(self, name) for name in _TABLES}
        return {"events": self.events, "scored": self.scored} | {
            name: {method: each.to_dict() for method, each in table.items()}
            for name, table in tables.items()
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Ranking:
        tables = ({key: Estimate(**each) for key, each in data[name].items()} for name in _TABLES)
        return cls(data["events"], data["scored"], *tables)


def _mean(values: np.ndarray) -> Estimate:
    if len(values) < STRETCHES:
        return Estimate.missing(f"needs {STRETCHES} such events; has {len(values)}")
    parts = [part.mean() for part in np.array_split(values, STRETCHES)]
    return Estimate(values.mean(), np.std(parts, ddof=1) / math.sqrt(STRETCHES))


@dataclass(frozen=True)
class Evaluation:
    """How a forecast did.

    Attributes:
    all, first_contacts: Among all the log's nodes, and among those that the source has not met.
    calibration: For bins of probability, the `options` in each, the events `expected` of them,
        the events `observed`, and the `error` of the difference.
    """

    all: Ranking
    first_contacts: Ranking
    calibration: dict[str, list[float]]

    @property
    def misplaced(self) -> float:
        """The share of all probability that would have to change bins to match what happened."""
        expected, observed = (np.array(self.calibration[k]) for k in ("expected", "observed"))
        return float(np.abs(expected - observed).sum() / 2 / observed.sum())

    def to_dict(self) -> dict[str, Any]:
        return {
            "all": self.all.to_dict(),
            "first_contacts": self.first_contacts.to_dict(),
            "calibration": self.calibration,
            "misplaced_probability": self.misplaced,
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Evaluation:
        rankings = map(Ranking.from_dict, (data["all"], data["first_contacts"]))
        return cls(next(rankings), next(rankings), data["calibration"])


def evaluate(model: Model, view: Viewpoint, start: int, seed: int) -> Evaluation:
    """Rank the true target of the log's events from `start` on."""
    past, log, rng = view.past, view.past.log, np.random.default_rng([seed, start])
    events, edges = np.arange(start, len(log)), Network(log).edges
    firsts = events[edges.first[edges.of_event[events]] >= past.known_before(events)]
    sample, first_sample = (
        np.sort(rng.choice(each, min(len(each), most), replace=False))
        for each, most in ((events, MOST_EVENTS), (firsts, MOST_FIRST))
    )
    scored, rules = np.union1d(sample, first_sample), Rules(past)
    everyone = len(np.unique(log.target)) if log.bipartite else log.nodes
    ranks = np.empty((len(scored), 2, len(METHODS)))
    bins = np.zeros((len(scored), 3, len(BINS)))
    with task("Scoring the forecast", len(scored)) as progress:
        for row, (event, now) in enumerate(zip(scored, past.known_before(scored), strict=True)):
            chooser, chosen = int(log.source[event]), int(log.target[event])
            past.seek(int(now))
            view.look(chooser, past.time_of(event, now))
            is_unseen = not log.bipartite and past.pace.last[chooser, OWN] == 0
            unseen = everyone - int(past.pace.offered[0]) - is_unseen
            ranks[row, :, 0], bins[row] = _score(model, view, chosen, unseen)
            ranks[row, :, 1:] = rules.ranks(chooser, chosen, unseen)
            progress.advance()
    in_sample = np.isin(scored, sample)
    return Evaluation(
        Ranking.of(len(events), ranks[in_sample, 0]),
        Ranking.of(len(firsts), ranks[np.isin(scored, first_sample), 1]),
        _calibration(bins[in_sample]),
    )


def _score(model: Model, view: Viewpoint, chosen: int, unseen: int) -> tuple[Any, np.ndarray]:
    """The ranks of `chosen` among all and among strangers; and options, chance and event by bin."""
    listed, stands_for = view.short_list()
    x = view.features(np.r_[listed, view.past.nodes, chosen])
    raw, is_new = model.raw_scores(x), view.past.pace.last[chosen, OWN] == 0

    weights, chance = np.r_[stands_for, 1.0], np.exp(raw - raw.max())
    chance /= chance[:-1] @ weights
    place = np.minimum(BINS.searchsorted(chance), len(BINS) - 1)
    options = np.bincount(place[:-1], weights, len(BINS))
    expected = np.bincount(place[:-1], weights * chance[:-1], len(BINS))

    scores, own = raw[:-1], raw[-1] - np.log(awaited(view)) * is_new
    scores[-1] -= np.log(awaited(view))
    rivals = np.r_[stands_for * (listed != chosen), unseen - is_new]
    ahead = rivals * ((scores > own) + (scores == own) / 2)
    ranks = 1 + ahead.sum(), 1 + ahead[x[:-1, _MET] == 0].sum()
    return ranks, np.array([options, expected, np.arange(len(BINS)) == place[-1]])


def _calibration(bins: np.ndarray) -> dict[str, list[float]]:
    options, expected, observed = bins.sum(axis=0)
    gaps = [(part[:, 2] - part[:, 1]).sum(axis=0) for part in np.array_split(bins, STRETCHES)]
    error = np.std(gaps, axis=0, ddof=1) * math.sqrt(STRETCHES)
    columns = {"up_to": BINS, "options": options, "expected": expected, "observed": observed}
    return {name: each[options > 0].tolist() for name, each in (columns | {"error": error}).items()}
