"""Fitting a twin's model to a log."""

import math

import numpy as np
from msgspec.structs import replace

from eventlab.errors import EventlabError
from eventlab.events import EventLog
from eventlab.network import Network
from eventlab.results import Estimate
from eventlab.runtime.progress import task
from eventlab.runtime.threads import parallel_map
from eventlab.twins import kernels
from eventlab.twins.acts import Acts, find_acts
from eventlab.twins.choices import fit_curves, tally_eras
from eventlab.twins.closeness import ESTIMATES
from eventlab.twins.correction import corrected
from eventlab.twins.estimates import estimate, motif_window
from eventlab.twins.kernels import NOTED, Notes, Script
from eventlab.twins.model import FORMAT, MOST_BYTES, MOST_EVENTS, Choice, Model, Scales
from eventlab.twins.pace import Timing, fit_pace
from eventlab.twins.population import cohort_cuts, fit_population
from eventlab.twins.schedule import fit_schedule
from eventlab.twins.vocabulary import (
    BALANCE,
    CHOICES,
    FEWEST_ALIKE,
    JOIN,
    KINDS,
    PAIR,
    SOURCE,
    TARGET,
)
from eventlab.twins.world import blank_notes, blank_rules, new_world, require_room, walk
from eventlab.version import __version__

FEWEST_NODES, FEWEST_EVENTS = 50, 2000
#: The choices of each number that its logit is fitted on.
_SAMPLE = 2500
#: Where eras end, as shares of the acts. A model that would be too large has fewer.
_ERAS = ((1 / 128, 1 / 32, 1 / 12, 1 / 5, 0.4, 0.6, 0.8, 1), (1 / 16, 0.25, 0.6, 1), (1,))


def fit_model(network: Network, seed: int) -> Model:
    """Count the kinds of contact, fit a logit to each choice, and correct them by simulation."""
    log, rng = network.log, np.random.default_rng(seed)
    check_size(log)
    acts, window = find_acts(network), motif_window(network)
    pace, timing = None, Timing(acts.first.astype(float), np.zeros(len(acts.first), int))
    if log.time is not None:
        pace, timing = fit_pace(log.time[acts.first], log.clock)
    measured = estimate(network, ESTIMATES, window)
    scales = _scales(network, timing.ticks, window, pace.tick if pace else 1, measured)
    script, notes = replay(network, acts, timing.ticks, scales, rng)
    edges = np.searchsorted(network.edges.first, np.append(acts.first, len(log)))
    epochs, affinity = fit_schedule(acts.starts, script.kind, timing.haste, edges)

    numbers = np.unique(notes.choice[:, 0]).tolist()
    with task("Fitting choices"):
        curves = parallel_map(lambda number: fit_curves(notes, number), numbers)
    model = Model(
        FORMAT, __version__, "twin model", len(log), acts.shape, scales, pace, epochs, affinity,
        [fit_population(network.graph.degree[side]) for side in _sides(log)], {}, {},
        {name: (each.value or 0, _short(each.error or 0)) for name, each in measured.items()},
    )  # fmt: skip
    for shares in _ERAS:
        cuts = np.ceil(np.array(shares) * len(acts.first)).astype(int)
        choices = {
            CHOICES[number]: Choice(each, tally_eras(notes, number, cuts))
            for number, each in zip(numbers, curves, strict=True)
        }
        model = replace(model, choices=choices)
        if len(model.to_bytes()) < 0.99 * MOST_BYTES:
            break
    return corrected(model, seed)


def check_size(log: EventLog) -> None:
    """Refuse a log whose model would describe individuals, or that is too long."""
    counts = {"nodes": (log.nodes, FEWEST_NODES), "events": (len(log), FEWEST_EVENTS)}
    if log.bipartite:
        counts["nodes of each mode"] = min(map(len, _sides(log))), 2 * FEWEST_ALIKE
    for what, (count, fewest) in counts.items():
        if count < fewest:
            raise EventlabError(
                f"A twin needs at least {fewest:,} {what}, and this log has {count:,}: a model of "
                "so few would describe individuals. Give a larger log."
            )
    if len(log) > MOST_EVENTS:
        raise EventlabError(f"A twin is fitted to at most {MOST_EVENTS:,} events. Use --head.")
    require_room(len(log), "Use --head, --since or --until.")


def _short(value: float) -> float:
    return float(f"{value:.6g}")


def _sides(log: EventLog) -> list[np.ndarray]:
    """Each mode's nodes, in order of arrival."""
    if log.bipartite:
        return [np.unique(log.source), np.unique(log.target)]
    return [np.arange(log.nodes)]


def _scales(
    network: Network, ticks: np.ndarray, window: float, tick: float, measured: dict[str, Estimate]
) -> Scales:
    # Levels span a factor of 2^23, which must reach from the short lags to the long ones.
    lag = 2.0 ** max(math.ceil(math.log2(ticks[-1] + 1)) - 24, 0)
    top = kernels.level_of(float(np.sort(network.graph.degree)[-FEWEST_ALIKE]))
    growth = (measured[f"growth.{each}_exponent"].value or 0 for each in ("edge", "node"))
    return Scales(lag, window, window / tick, top, *(round(min(max(g, 0), 1), 3) for g in growth))


def replay(
    network: Network, acts: Acts, ticks: np.ndarray, scales: Scales, rng: np.random.Generator
) -> tuple[Script, Notes]:
    """Walk through the log twice: for each slot's kind, and then for its choices."""
    log, sides = network.log, _sides(network.log)
    number = np.argsort(np.concatenate(sides)).astype(np.int32)
    kind = np.zeros(len(acts.truth), np.int8)
    script = Script(acts.starts, ticks, kind, number[acts.truth])
    cohorts = [np.split(network.graph.degree[side], cohort_cuts(len(side))) for side in sides]
    notes = blank_notes()
    for mode in (kernels.CLASSIFY, kernels.REPLAY):
        if mode == kernels.REPLAY:
            counts = _count_choices(script)
            notes = blank_notes(counts.sum(), NOTED * counts.clip(0, _SAMPLE + 500).sum())
            notes.share[:] = _SAMPLE / counts.clip(1)
        world = new_world(mode, acts.shape, scales, len(log), script, cohorts, rng)
        walk(world, script, blank_rules(), notes, 0, len(acts.first))
    noted = world.status[0]["noted"]
    return script, notes._replace(owner=notes.owner[:noted], options=notes.options[:noted])


def _count_choices(script: Script) -> np.ndarray:
    opening = np.bincount(script.kind[script.starts[:-1]], minlength=len(KINDS))
    counts, paired = np.zeros((4, len(KINDS)), int), np.arange(len(KINDS)) <= BALANCE
    counts[PAIR], counts[[SOURCE, TARGET]] = opening * paired, opening * ~paired
    counts[JOIN] = np.bincount(script.kind, minlength=len(KINDS)) - opening
    return counts.ravel()
