"""The two baselines, at O(log N) a link and O(1) an event.

Both keep each node's neighbours as a hash set in one pool of slots. A set tells at once whether
two nodes are linked, and a random full slot is a uniformly chosen neighbour.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from eventlab.runtime.kernels import lean_kernel, prefetch
from eventlab.runtime.memory import aligned_rows, require_memory

#: Events in a batch.
_BATCH = 1 << 14

LEAST_ACTIVITY = 0.001

# Columns of `sets`. Its last row's START is where the unused part of the pool begins.
START, DEGREE, ROOM = range(3)

#: A set is at least a quarter full, and has left as much again behind it in growing.
_MOST_SLOTS_PER_EDGE = 16
_BYTES_PER_EDGE = 40


@lean_kernel
def _slot(pool: np.ndarray, start: int, room: int, node: int) -> int:
    """Where a set holds `node`, or would. A slot holds a node plus one, or 0."""
    slot = (node * 2654435761 & 0xFFFFFFFF) * room >> 32
    while (pool[start + slot] != 0) & (pool[start + slot] != node + 1):
        slot = (slot + 1) & (room - 1)
    return start + slot


@lean_kernel
def _link(sets: np.ndarray, pool: np.ndarray, one: int, other: int) -> None:
    for node, neighbour in ((one, other), (other, one)):
        start, room = sets[node, START], sets[node, ROOM]
        if 2 * sets[node, DEGREE] == room:
            old, start, room = start, sets[-1, START], max(4, 2 * room)
            for slot in range(old, old + sets[node, ROOM]):
                if pool[slot]:
                    pool[_slot(pool, start, room, pool[slot] - 1)] = pool[slot]
            sets[node, START], sets[node, ROOM], sets[-1, START] = start, room, start + room
        pool[_slot(pool, start, room, neighbour)] = neighbour + 1
        sets[node, DEGREE] += 1


@lean_kernel
def _any_neighbour(rng: Any, pool: np.ndarray, start: int, room: int) -> int:
    held = 0
    while not held:
        held = pool[start + int(rng.random() * room)]
    return held - 1


def run_attachment(
    rng: np.random.Generator, events: int | None, nodes: int, m: int, alpha: float, closure: float
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Node n arrives at time n, and makes min(m, n) links."""
    if events:
        nodes = min(nodes, events // m + m + 2)
    require_memory(
        nodes * (56 + (m * _BYTES_PER_EDGE if closure else 0)),
        f"Growing {nodes:,} nodes",
        "Ask for fewer nodes or events.",
    )
    sets = np.zeros((nodes + 1, 3), np.int64)
    pool = np.zeros(nodes * m * _MOST_SLOTS_PER_EDGE if closure else 0, np.int32)
    leaves = 8 ** -(-nodes.bit_length() // 3)
    tree = aligned_rows(leaves + nodes + 8, 1, float).ravel()
    powers = np.arange(1.0, nodes + 1) ** alpha
    chosen_by = np.zeros(nodes, np.int32)
    stride = max(1, _BATCH // m)
    for start in range(1, nodes, stride):
        newcomers = np.arange(start, min(start + stride, nodes))
        source = np.repeat(newcomers, np.minimum(newcomers, m))
        target = np.empty_like(source)
        _attach(rng, source, target, m, closure, powers, tree, leaves, sets, pool, chosen_by)
        yield source, source, target


@lean_kernel
def _sum_of_four(tree: np.ndarray, first: int) -> float:
    """In pairs, so that no sum waits for three others."""
    one, two = tree[np.uint64(first)], tree[np.uint64(first + 1)]
    return (one + two) + (tree[np.uint64(first + 2)] + tree[np.uint64(first + 3)])


@lean_kernel
def _set_weight(tree: np.ndarray, place: int, weight: float) -> None:
    """Place p of `tree` is the sum of places 8p to 8p + 7, added afresh so that nothing drifts."""
    tree[place] = weight
    while place > 1:
        place >>= 3
        tree[np.uint64(place)] = _sum_of_four(tree, 8 * place) + _sum_of_four(tree, 8 * place + 4)


@lean_kernel
def _draw_leaf(rng: Any, tree: np.ndarray, leaves: int) -> int:
    while True:
        place, left = 1, rng.random() * tree[1]
        while place < leaves:
            # Whichever child is taken, its own children are then on their way.
            for child in range(8 if 8 * place < leaves else 0):
                prefetch(tree, 64 * place + 8 * child)
            first, passed, total, before = np.uint64(8 * place), 0, 0.0, 0.0
            for child in range(7):
                total += tree[first + np.uint64(child)]
                passed += total <= left
                before = total if total <= left else before
            place, left = 8 * place + passed, left - before
            if tree[place] == 0:  # Only rounding leads here.
                break
        else:
            return place - leaves


@lean_kernel
def _attach(
    rng: Any,
    source: np.ndarray,
    target: np.ndarray,
    m: int,
    closure: float,
    powers: np.ndarray,
    tree: np.ndarray,
    leaves: int,
    sets: np.ndarray,
    pool: np.ndarray,
    chosen_by: np.ndarray,
) -> None:
    first = 0
    while first < len(source):
        newcomer, anchor = source[first], 0
        links = min(m, newcomer)
        for link in range(links):
            closing = link > 0 and closure > 0 and rng.random() < closure
            start, room = sets[anchor, START], sets[anchor, ROOM]
            if closing and sets[anchor, DEGREE] < link:  # All its neighbours may be taken.
                closing = False
                for slot in range(start, start + room):
                    closing |= pool[slot] > 0 and chosen_by[pool[slot] - 1] != newcomer
            if closing:
                chosen = _any_neighbour(rng, pool, start, room)
                while chosen_by[chosen] == newcomer:
                    chosen = _any_neighbour(rng, pool, start, room)
            else:
                chosen = anchor = _draw_leaf(rng, tree, leaves) if newcomer > 1 else 0
            prefetch(sets, 3 * chosen)
            chosen_by[chosen], target[first + link] = newcomer, chosen
            _set_weight(tree, leaves + chosen, 0.0)
        for chosen in target[first : first + links]:
            _set_weight(tree, leaves + chosen, powers[sets[chosen, DEGREE]])
            if closure > 0:
                _link(sets, pool, newcomer, chosen)
            else:
                sets[chosen, DEGREE] += 1
        sets[newcomer, DEGREE] = links
        _set_weight(tree, leaves + newcomer, powers[links - 1])
        first += links


def activities(rng: np.random.Generator, nodes: int, exponent: float) -> np.ndarray:
    """Draws from the density a^(−exponent) between LEAST_ACTIVITY and 1."""
    chance, power = rng.random(nodes), (exponent - 1) * np.log(LEAST_ACTIVITY)
    if power == 0:
        return LEAST_ACTIVITY ** (1 - chance)
    return LEAST_ACTIVITY ** (1 - np.log1p(chance * np.expm1(power)) / power)


def run_activity_driven(
    rng: np.random.Generator, events: int, nodes: int, exponent: float, beta: float, c: float
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield at least `events` events."""
    work, way_out = f"A run of {events:,} events among {nodes:,} nodes", "Ask for fewer of either."
    require_memory(64 * nodes, work, way_out)
    shares = activities(rng, nodes, exponent)
    shares /= shares.sum()
    # dk/du = (1 + k/c)^(−β) gives the strangers that a node calls in u acts, or a few too many.
    sample = shares[:10_000] * (events + _BATCH)
    called = c * np.expm1(np.log1p((1 + beta) * sample / c) / (1 + beta))
    edges = nodes * min((nodes - 1) / 2, 1 + np.minimum(called, nodes).mean())
    require_memory(_BYTES_PER_EDGE * min(edges, events), work, way_out)

    cumulative = np.cumsum(shares, out=shares)
    cumulative[-1] = 1
    guide = np.searchsorted(cumulative, np.arange(nodes) / nodes).astype(np.int32)
    novelty = np.exp(-beta * np.log1p(np.arange(min(nodes, events + _BATCH + 1)) / c))
    novelty[nodes - 1 :] = 0  # No stranger is left.
    sets, pool, edges = np.zeros((nodes + 1, 3), np.int64), np.zeros(0, np.int32), 0
    while True:
        if (needed := (edges + _BATCH) * _MOST_SLOTS_PER_EDGE) > len(pool):
            used, pool = pool[: sets[-1, START]], np.zeros(2 * needed, np.int32)
            pool[: len(used)] = used
        source, target = np.empty((2, _BATCH), np.int32)
        edges += _call(rng, source, target, cumulative, guide, novelty, sets, pool)
        yield source, target


@lean_kernel
def _call(
    rng: Any,
    source: np.ndarray,
    target: np.ndarray,
    cumulative: np.ndarray,
    guide: np.ndarray,
    novelty: np.ndarray,
    sets: np.ndarray,
    pool: np.ndarray,
) -> int:
    """Fill `source` and `target`, and count the new edges."""
    nodes, edges = len(guide), 0
    for event in range(len(source)):
        chance = rng.random()
        caller = guide[int(chance * nodes)]
        while cumulative[caller] <= chance:
            caller += 1
        # The first stranger to try is drawn now, so that it can be fetched ahead of need.
        source[event], target[event] = caller, int(rng.random() * nodes)
    for event in range(len(source)):
        if event + 16 < len(source):
            for ends in (source, target):
                prefetch(sets, 3 * ends[event + 16])
                prefetch(pool, sets[ends[event + 8], START])
        caller, called = np.int64(source[event]), np.int64(target[event])
        start, room = sets[caller, START], sets[caller, ROOM]
        if rng.random() < novelty[sets[caller, DEGREE]]:
            while called == caller or (room and pool[_slot(pool, start, room, called)]):
                called = np.int64(rng.random() * nodes)
            _link(sets, pool, caller, called)
            edges += 1
            target[event] = called
        else:
            target[event] = _any_neighbour(rng, pool, start, room)
    return edges
