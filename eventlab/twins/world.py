"""Making room for a walk through a script, and taking it in steps that Ctrl-C can stop."""

from collections.abc import Sequence

import numpy as np

from eventlab.runtime.memory import require_memory
from eventlab.runtime.progress import spans
from eventlab.twins import kernels
from eventlab.twins.acts import events_of
from eventlab.twins.kernels import STUBS, WAITING, Notes, Rules, Script, World
from eventlab.twins.model import Scales, Shape
from eventlab.twins.vocabulary import CHOICES, FEATURES, KINDS, LEVELS

BYTES_PER_EVENT = 400
_ACTS_AT_ONCE = 1 << 12


def require_room(events: int, way_out: str) -> None:
    require_memory(BYTES_PER_EVENT * events, f"A twin of {events:,} events", way_out)


def new_world(
    mode: int,
    shape: Shape,
    scales: Scales,
    real_events: int,
    script: Script,
    cohorts: Sequence[Sequence[np.ndarray]],
    rng: np.random.Generator,
) -> World:
    """A world with no events. `cohorts` has each side's plans; nodes are numbered in that order."""
    slots = np.diff(script.starts)
    events = int(events_of(shape, slots).sum())
    require_room(events, "Use --head, or fewer --events.")
    status = np.zeros(1, kernels.STATUS)
    settings = {
        "mode": mode,
        "clique": shape.acts != "messages",
        "both_ways": shape.acts == "teams, both ways",
        "directed": (shape.directed or shape.bipartite) and shape.acts == "messages",
        "bipartite": shape.bipartite,
        "several": slots.max() > 1,
        "top": scales.top,
        "random": rng.integers(2**63),
        "unit": scales.lag,
        "half_life": scales.window_ticks / 2,
        "long_life": real_events / 50,
    }
    for name, value in settings.items():
        status[name] = value

    plans = [np.concatenate(side) for side in cohorts] + [np.zeros(0, int)] * (2 - len(cohorts))
    counts = [len(each) for each in plans]
    node = np.zeros(sum(counts), kernels.NODE)
    node["plan"], node["side"] = np.concatenate(plans), np.arange(2).repeat(counts)
    node["place"] = np.arange(len(node))
    node["sent_time"] = node["heat"] = node["warmth"] = -np.inf
    # The waiting nodes come first. A longer log raises the plans as it goes.
    rooms = [events, events, *(each.sum() + 4 * events for each in plans)]
    pool = np.zeros(WAITING + 2, kernels.POOL)
    pool["start"][:WAITING] = pool["stop"][:WAITING] = len(node) + np.cumsum(rooms) - rooms
    pool[WAITING:] = [(0, counts[0]), (counts[0], len(node))]
    pools = np.zeros(len(node) + sum(rooms), np.int32)
    pools[: len(node)] = node["place"]
    sizes = [len(each) for side in cohorts for each in side]
    most_edges = min(events, len(node) ** 2 // 2)
    return World(
        status=status,
        node=node,
        edge=np.zeros(most_edges, kernels.EDGE),
        table=np.zeros((2 << most_edges.bit_length(), 2), np.int64),
        sieve=np.zeros(2 << most_edges.bit_length(), np.uint8),
        lists=np.zeros(16 * events, np.int32),
        pool=pool,
        pools=pools,
        cohort_end=np.cumsum(sizes).repeat(sizes),
        event=np.zeros((events, 4), np.int32),
        members=np.zeros(slots.max() + 1, np.int32),
        option=np.zeros((kernels.OPTIONS, 2), np.int64),
        level=np.zeros((kernels.OPTIONS, len(FEATURES)), np.uint8),
    )


def raise_plans(world: World, nodes: np.ndarray, plans: np.ndarray) -> None:
    """Give new plans to all the nodes that have arrived, and list their free ends afresh."""
    node = world.node
    node["plan"][nodes] = plans
    node["stubs"][nodes] = (plans - node["degree"][nodes]).clip(0)
    for side in range(2):
        own = nodes[node["side"][nodes] == side]
        stubs, pool = own.repeat(node["stubs"][own]), world.pool[STUBS + side]
        pool["stop"] = pool["start"] + len(stubs)
        world.pools[pool["start"] : pool["stop"]] = stubs


def blank_rules() -> Rules:
    tables = np.zeros((4, len(CHOICES), len(FEATURES) * LEVELS), np.float32)
    return Rules(*tables, np.zeros((2, len(KINDS)), np.int64), np.zeros(kernels.OPTIONS))  # type: ignore[call-arg]


def blank_notes(choices: int = 0, options: int = 0) -> Notes:
    return Notes(
        choice=np.zeros((choices, 2), np.int32),
        chosen=np.zeros((choices, len(FEATURES)), np.uint8),
        share=np.zeros(len(CHOICES)),
        owner=np.zeros(options, np.int32),
        options=np.zeros((options, len(FEATURES)), np.uint8),
    )


def walk(world: World, script: Script, rules: Rules, notes: Notes, first: int, last: int) -> None:
    for start, stop in spans(last - first, "Making choices", _ACTS_AT_ONCE):
        kernels.walk(world, script, rules, notes, first + start, first + stop)
