"""Drawing a log from a model alone."""

from itertools import pairwise

import numpy as np

from eventlab.errors import EventlabError
from eventlab.events import Clock, EventLog, Origin
from eventlab.runtime.progress import task
from eventlab.twins import kernels
from eventlab.twins.acts import events_of
from eventlab.twins.kernels import Script, World
from eventlab.twins.model import Model
from eventlab.twins.pace import Timing, draw_timing, times_of
from eventlab.twins.population import draw_plans
from eventlab.twins.schedule import Outline, draw_kinds, draw_outline
from eventlab.twins.steering import era_ends, rules_of, steer_towards
from eventlab.twins.vocabulary import BOTH_NEW, NEW_SOURCE, NEW_TARGET
from eventlab.twins.world import blank_notes, new_world, raise_plans, require_room, walk
from eventlab.version import __version__


def draw(model: Model, events: int, seed: int, trial: int = 0) -> EventLog:
    """A twin of so many events. The fit's own trials, from 1, share no numbers with a user's."""
    require_room(events, "Give fewer --events.")
    # Now and then nobody can be found for a slot, so the script has events to spare.
    for spare in (1.02, 1.3, 3.0):
        streams = np.random.default_rng([seed, trial]).spawn(6)
        outline = draw_outline(model, int(spare * max(events, 1000)), streams[0])
        timing = _timing(model, outline, streams[1])
        opens = streams[2].random(len(outline.slots)) >= (model.shape.continued or 0)
        if model.pace:
            timing = timing._replace(ticks=np.maximum.accumulate(timing.ticks * opens))
        kinds = draw_kinds(model, outline, timing.haste, streams[3])
        starts = np.append(0, outline.slots.cumsum())
        script = Script(starts, timing.ticks, kinds, np.zeros((1, 2), np.int32))
        world = _perform(model, outline, script, events, *streams[4:])
        if world.status[0]["events"] >= events:
            return _as_log(model, world.event[:events], timing.ticks, opens, seed)
    raise EventlabError(f"This model has too few nodes for {events:,} events. Fit it again.")


def _timing(model: Model, outline: Outline, rng: np.random.Generator) -> Timing:
    if model.pace:
        return draw_timing(model.pace, model.acts, outline.like, rng)
    events = events_of(model.shape, outline.slots)
    return Timing((events.cumsum() - events).astype(float), np.zeros(len(events), int))


def _perform(
    model: Model,
    outline: Outline,
    script: Script,
    events: int,
    planning: np.random.Generator,
    choosing: np.random.Generator,
) -> World:
    laps = list(pairwise([*outline.laps, len(outline.slots)]))
    cohorts = [draw_plans(each, planning) for each in model.populations]
    arrivals = [_arrivals(model, script, *lap) for lap in laps]
    for side, plans in enumerate(cohorts):
        # A lap's newcomers are like the real log's last ones.
        real = np.concatenate(plans)
        plans += [planning.choice(real[-max(each[side], 10) :], each[side]) for each in arrivals]
    world = new_world(
        kernels.DRAW, model.shape, model.scales, model.events, script, cohorts, choosing
    )
    rules, notes = rules_of(model), blank_notes()
    eras = {0, model.acts, *era_ends(model)}
    cuts = sorted(each for each in {*eras, *outline.cuts} if each <= len(outline.slots))
    with task("Drawing a twin", events) as progress:
        for first, last in pairwise(cuts):
            if first in eras:
                steer_towards(rules, model, first)
            if first in outline.laps:
                lap = outline.laps.index(first)
                plans = [side[lap - len(laps)] for side in cohorts]
                due = np.interp(laps[lap][1], outline.cuts, outline.edges)
                _extend_plans(world, int(due), plans, choosing)
            world.status["most_edges"] = np.interp(last, outline.cuts, outline.edges)
            walk(world, script, rules, notes, first, last)
            progress.done = world.status[0]["events"]
            if progress.done >= events:
                break
    return world


def _arrivals(model: Model, script: Script, first: int, last: int) -> list[int]:
    """The newcomers that these acts bring to each side."""
    kinds = np.bincount(script.kind[script.starts[first] : script.starts[last]], minlength=7)
    sides = [int(kinds[each] + kinds[BOTH_NEW]) for each in (NEW_SOURCE, NEW_TARGET)]
    return sides if model.shape.bipartite else [sum(sides)]


def _extend_plans(
    world: World, due: int, newcomers: list[np.ndarray], rng: np.random.Generator
) -> None:
    """Share the ends of a lap's new edges among the nodes, by their recent gains and degrees."""
    node, edges = world.node, int(world.status[0]["edges"])
    new = min(max(due - edges, 0), len(world.event))
    recent = world.edge[max(edges - max(new, edges // 20), 0) : edges]
    gains = sum(np.bincount(recent[end], minlength=len(node)) for end in ("source", "target"))
    weight = gains + 0.1 * node["degree"] * len(recent) / max(edges, 1)
    present = np.flatnonzero(node["degree"])
    plans = node["degree"][present].astype(np.int64)
    for side, planned in enumerate(newcomers):
        own = node["side"][present] == side
        ends = max(2 * new // len(newcomers) - planned.sum(), 0)
        if own.any():
            plans[own] += rng.multinomial(ends, weight[present[own]] / weight[present[own]].sum())
    raise_plans(world, present, plans)


def _as_log(
    model: Model, event: np.ndarray, ticks: np.ndarray, opens: np.ndarray, seed: int
) -> EventLog:
    import polars as pl

    from eventlab.events.numbering import number_by_appearance

    source, target, codes = number_by_appearance(event[:, 0], event[:, 1])
    act, shape = event[:, 3] - 1, model.shape
    record = {"source": "twin", "twin_of_events": model.events, "seed": seed}
    return EventLog(
        source,
        target,
        len(codes),
        time=times_of(model.pace, ticks[act]) if model.pace else None,
        labels="t" + pl.int_range(1, len(codes) + 1, eager=True).cast(pl.String),
        directed=shape.directed,
        group=None if shape.continued is None else (opens.cumsum() - opens[0])[act],
        origin=Origin(record | {"version": __version__}),
        clock=model.pace.clock if model.pace else Clock(),
        bipartite=shape.bipartite,
    )
