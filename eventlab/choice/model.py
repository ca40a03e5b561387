"""Fitting a formula to a log's choices: exactly where that is quick, and in bounded memory."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from eventlab.choice.clusters import clustered_errors
from eventlab.choice.likelihood import Likelihood, likelihood
from eventlab.choice.logit import Logit, fit_logit, inverse, with_columns
from eventlab.choice.options import Options
from eventlab.choice.replay import Listing, Replay
from eventlab.errors import Unsupported
from eventlab.network.edges import number_edges
from eventlab.runtime.progress import task
from eventlab.runtime.threads import parallel_map

#: A model needs this many choices.
FEWEST_CHOICES = 20
#: The bytes of options that are held at once. An exact likelihood is quick if it fits in them,
#: where so many steps through the graph count as a byte.
_HELD, _STEPS_PER_BYTE = 400e6, 4
#: By default, the draws for a choice begin within these bounds: the longer the log, the fewer.
_FEWEST_DRAWS, _MOST_DRAWS = 16, 40
#: They are never cut below the first of these, and not raised again beyond the second.
_FLOOR, _CEILING = 10, 1000
#: Sampling may add this share to a variance: under 1.1² − 1, since it is itself an estimate.
_ADDED_VARIANCE = 0.15

type Features = Callable[[dict[str, np.ndarray]], np.ndarray]


class Made(NamedTuple):
    """For each choice: its event, who chose, who was chosen, and among how many."""

    event: np.ndarray
    chooser: np.ndarray
    partner: np.ndarray
    among: np.ndarray

    @classmethod
    def of(cls, listing: Listing) -> Made:
        return cls(listing.event, listing.chooser, listing.partner, listing.among)

    @classmethod
    def joined(cls, parts: list[Made]) -> Made:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Held(NamedTuple):
    """The choices of a random `share` of the acts, in memory."""

    blocks: list[Options]
    made: Made
    share: float
    #: For each block, each row's node; or none, if options that are alike share a row.
    nodes: list[np.ndarray]


@dataclass(frozen=True, eq=False)
class Fitted:
    """A model of all the choices that were `made`. `held` has them all, or else a sample."""

    logit: Logit
    errors: np.ndarray
    made: Made
    held: Held
    #: The options drawn for a choice; 0 if the likelihood is exact.
    draws: int


class _TooMuch(Exception):
    def __init__(self, times: float) -> None:
        self.times = times


def fit_choices(replay: Replay, features: Features, draws: int | None = None) -> Fitted:
    """Fit the logit whose effects are `features(facts)`. Raises `Unsupported` on too few choices.

    With `draws=0` the likelihood is exact, and with a number it is sampled. By default it is exact
    if that is quick; if not, draws are added until they add under a tenth to any error.
    """
    held, automatic = None, draws is None
    if not (per_draw := _bytes_per_draw(replay)):
        raise _too_few(0)
    if draws is None:
        try:
            held, draws = hold(replay, features, 0, 1.0, _HELD, quickly=True), 0
        except _TooMuch:
            draws = int(np.clip(_HELD / 2 / per_draw, _FEWEST_DRAWS, _MOST_DRAWS))
    start = None
    while True:
        held = held or _hold_what_fits(replay, features, draws, per_draw)
        with task(f"Fitting {replay.choices} choices"):
            logit = fit_logit(held.blocks, start)
        added = _added_variance(held, logit, draws) if automatic and draws else 0
        if added <= _ADDED_VARIANCE or draws >= _CEILING:
            break
        draws = math.ceil(draws * min(1.2 * added / _ADDED_VARIANCE, 8))
        held, start = None, logit.coefficients()
    made = held.made
    if held.share < 1 and len(logit.kept):
        if automatic and draws:  # The sample has shown how few will do.
            draws = min(draws, max(_FLOOR, math.ceil(draws * added / _ADDED_VARIANCE)))
        logit, made = _finish(replay, features, draws, logit)
    errors = clustered_errors(
        logit.at_peak.scores, logit.covariance, made.chooser, bonds(replay, made)
    )
    return Fitted(logit, errors, made, held, draws if made.among.max() - 1 > draws else 0)


def bonds(replay: Replay, made: Made) -> np.ndarray | None:
    """What ties the choices of different nodes together: a group, or an undirected edge."""
    if replay.log.group is not None:
        return replay.log.group[made.event]
    if not replay.in_turn:
        return None
    low, high = np.minimum(made.chooser, made.partner), np.maximum(made.chooser, made.partner)
    return low.astype(np.int64) << 32 | high


def _bytes_per_draw(replay: Replay) -> float:
    """About what one draw for every choice takes to hold."""
    log = replay.log
    edges = len(number_edges(log.source, log.target).first)
    events = {
        "new": edges * (1 if log.group is None else 2),
        "old": len(log) - edges,
        "all": len(log),
    }[replay.choices]
    return events * (1 + replay.in_turn) * 8 * (1 + len(replay.facts))


def _hold_what_fits(replay: Replay, features: Features, draws: int, per_draw: float) -> Held:
    share = 1.1 * _HELD / (draws * per_draw) if draws else 1.0
    share = 1.0 if share >= 1 else 0.6 * share
    while True:
        try:
            return hold(replay, features, draws, share, 2 * _HELD)
        except _TooMuch as excess:
            share /= 3 * excess.times


def hold(
    replay: Replay, features: Features, draws: int, share: float, most: float, quickly: bool = False
) -> Held:
    """Raises `_TooMuch` once it is plain that the blocks will take more than `most` bytes."""
    blocks, made, nodes, size = [], [], [], 0.0
    for listing in replay.blocks(draws, share):
        blocks.append(block := listing.options(features(listing.facts)))
        made.append(Made.of(listing))
        nodes += [] if listing.option is None else [listing.option]
        size += block.x.nbytes + 8 * len(block.row) + quickly * listing.steps / _STEPS_PER_BYTE
        foreseen = size * len(replay.log) / (listing.event[-1] + 1)
        if size > most or (size > most / 8 and foreseen > 1.3 * most):
            raise _TooMuch(foreseen / most)
    choices = sum(map(len, blocks))
    if choices < FEWEST_CHOICES and share < 1:
        return hold(replay, features, draws, min(1.0, 30 * share), math.inf)
    if choices < FEWEST_CHOICES:
        raise _too_few(choices)
    return Held(blocks, Made.joined(made), share, nodes)


def _too_few(choices: int) -> Unsupported:
    return Unsupported(f"needs {FEWEST_CHOICES} choices; has {choices}")


def _added_variance(held: Held, logit: Logit, draws: int) -> float:
    """The largest share that sampling adds to a variance. With half the draws, it adds twice it."""
    halved, done = [], 0
    for block in held.blocks:
        lengths = np.diff(block.starts)
        sampled = np.repeat(held.made.among[done : done + len(block)] - 1 > draws, lengths)
        odd = (np.arange(len(block.row)) - np.repeat(block.starts[:-1], lengths)) % 2 == 1
        halved.append(replace(block, count=block.count * ~(sampled & odd)))
        done += len(block)
    narrow = partial(with_columns, kept=logit.kept, span=logit.span)
    information = likelihood(list(map(narrow, halved)), logit.theta).information
    ratio = np.max(np.diag(inverse(information)) / np.diag(logit.covariance), initial=1)
    return float((ratio - 1) / max(2 - ratio, 0.1))


def _finish(replay: Replay, features: Features, draws: int, logit: Logit) -> tuple[Logit, Made]:
    """From a sample's fit to the whole log's, by Newton steps that each read the log once.

    A step's own error is about its square. So one is nearly always enough, and two are exact.
    """

    def read(theta: np.ndarray, events: slice) -> list[tuple[Likelihood, Made]]:
        parts = []
        for listing in replay.blocks(draws, events=events):
            block = with_columns(listing.options(features(listing.facts)), logit.kept, logit.span)
            part = likelihood([block], theta)
            parts.append((part._replace(scores=part.scores.astype(np.float32)), Made.of(listing)))
        return parts

    # Two threads at most, since each needs a history. Later choices have more options.
    theta, middle = logit.theta, int(0.55 * len(replay.log))
    for _ in range(10):
        early, late = parallel_map(partial(read, theta), [np.s_[:middle], np.s_[middle:]])
        whole = Likelihood.total(part for part, _ in early + late)
        made = Made.joined([each for _, each in early + late])
        del early, late
        step = inverse(whole.information) @ whole.gradient
        change = np.max(np.abs(step) * logit.span)
        theta = theta + step / max(1, change / 3)
        if change < (0.5 if draws else 1e-3):
            break
    peak = whole._replace(value=whole.value + step @ whole.gradient / 2)
    return replace(logit, theta=theta, at_peak=peak), made
