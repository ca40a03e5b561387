"""The reaction-diffusion model's steps, which touch only the nodes that something happens to.

Every φ rises by φ0 a step, so that rise is kept once for all: φ = charge + φ0·age, in whole
units, where `age` counts the steps of the present *epoch*. A calendar lists, under each age, the
nodes that will then be above Θ if nothing else happens. Most pushes leave a node too low to cross
within the epoch, and cost one addition and one comparison. An entry is never taken out: it is
checked when its day comes. Between epochs, one pass renews the charges and the calendar.
"""

from typing import Any, NamedTuple

import numpy as np

from eventlab.runtime.kernels import kernel, prefetch

LONGEST_EPOCH = 1024

#: A call returns after about this many pushes, so that Ctrl-C is heard.
_WORK = 1 << 25


class Graph(NamedTuple):
    degree: np.ndarray
    start: np.ndarray  # Of a node's neighbours in `pool`, where it has room for a power of two.
    pool: np.ndarray
    activity: np.ndarray  # F, by degree.
    drawn_at: np.ndarray  # The newcomer of the last step in which a node was drawn.
    marks: np.ndarray
    weights: np.ndarray


class Calendar(NamedTuple):
    charge: np.ndarray
    first: np.ndarray  # By age, the head of a list in `entries`; 0 ends a list.
    entries: np.ndarray  # A node, and the next entry.
    near: np.ndarray  # Nodes on their way into the calendar.
    activated: np.ndarray
    listed_at: np.ndarray  # The newcomer of the last step in which a node was activated.
    gained: np.ndarray  # Degree gained in this step.


@kernel
def _append(tally: Any, graph: Graph, node: int, neighbour: int) -> None:
    pool, degree, start = graph.pool, graph.degree[node], graph.start[node]
    if degree == 0 or (degree >= 4 and degree & (degree - 1) == 0):
        for each in range(degree):
            pool[tally.pool + each] = pool[start + each]
        start = graph.start[node] = tally.pool
        tally.pool += max(4, 2 * degree)
    pool[start + degree] = neighbour
    graph.degree[node] += 1


@kernel
def _second_neighbour(rng: Any, graph: Graph, actor: int, nodes: int) -> int:
    """The end of a two-step walk, given that it is neither `actor` nor its neighbour."""
    degree, start, pool, marks = graph.degree, graph.start, graph.pool, graph.marks
    for _ in range(32 + nodes // 8):
        middle = pool[start[actor] + int(rng.random() * degree[actor])]
        end = np.int64(pool[start[middle] + int(rng.random() * degree[middle])])
        lower, higher = (actor, end) if degree[actor] < degree[end] else (end, actor)
        known, wanted, first = end == actor, np.uint32(higher), np.uint64(start[lower])
        for each in range(degree[lower]):
            known |= pool[first + np.uint64(each)] == wanted
        if not known:
            return end  # type: ignore[return-value]
    # Hardly anyone is new to the actor, so weigh every walk that ends well.
    for each in range(degree[actor]):
        marks[pool[start[actor] + each]] = True
    total, chosen = 0.0, 0
    for stranger in range(nodes):
        if stranger != actor and not marks[stranger]:
            weight = 0.0
            for each in range(degree[stranger]):
                middle = pool[start[stranger] + each]
                weight += marks[middle] / degree[middle]
            total += weight
            if rng.random() * total < weight:
                chosen = stranger
    for each in range(degree[actor]):
        marks[pool[start[actor] + each]] = False
    return chosen


@kernel
def _schedule(tally: Any, calendar: Calendar, count: int) -> None:
    """Enter the first `count` nodes of `near` under the age at which they will be above Θ."""
    charge, first, entries, near = calendar.charge, calendar.first, calendar.entries, calendar.near
    age, theta, phi0, entry = tally.age, tally.theta, tally.phi0, tally.entries
    if entry + count > tally.nodes:  # No room: the next step starts an epoch.
        tally.epoch, tally.entries = age, tally.nodes
        return
    for each in range(count):
        node = near[each]
        due = max(age, (theta - charge[node]) // phi0 + 1) if phi0 else age
        entry += 1
        entries[entry, 0], entries[entry, 1], first[due] = node, first[due], entry
    tally.entries = entry


@kernel
def _start_epoch(tally: Any, calendar: Calendar) -> None:
    """Long epochs fill the calendar and short ones repeat this pass, so balance the two."""
    charge, near, nodes = calendar.charge, calendar.near, tally.nodes
    epoch = tally.epoch
    epoch = (
        max(1, epoch // 2) if 32 * tally.entries > nodes + 1024 else min(LONGEST_EPOCH, epoch + 1)
    )
    rise, bar, count = tally.phi0 * tally.age, tally.theta - tally.phi0 * (epoch - 1), 0
    for node in range(nodes):
        charge[node] += rise
    for node in range(nodes):
        near[count] = node
        count += charge[node] > bar
    for age in range(epoch + 1):
        calendar.first[age] = 0
    tally.epoch, tally.age, tally.entries = epoch, 0, 0
    _schedule(tally, calendar, count)


@kernel
def _activate(tally: Any, graph: Graph, calendar: Calendar) -> int:
    """List the nodes with φ > Θ and their activities, and count them."""
    entry, bar, count = calendar.first[tally.age], tally.theta - tally.phi0 * tally.age, 0
    while entry:
        node, entry = calendar.entries[entry, 0], calendar.entries[entry, 1]
        new = (calendar.charge[node] > bar) & (calendar.listed_at[node] != tally.nodes)
        calendar.listed_at[node], calendar.activated[count] = tally.nodes, node
        count += new
    for each in range(count):
        graph.weights[each] = graph.activity[graph.degree[calendar.activated[each]]]
    return count


@kernel
def _draw_actor(rng: Any, weights: np.ndarray, activated: np.ndarray, left: int) -> int:
    """Draw one of the first `left` activated nodes by its weight, and move it behind the rest."""
    total = 0.0
    for each in range(left):
        total += weights[each]
    total, each = total * rng.random() - weights[0], 0
    while total >= 0 and each + 1 < left:
        each += 1
        total -= weights[each]
    actor = activated[each]
    activated[each], activated[left - 1], weights[each] = (
        activated[left - 1],
        actor,
        weights[left - 1],
    )
    return actor


@kernel
def _diffuse(
    tally: Any, graph: Graph, calendar: Calendar, events: np.ndarray, first: int, stop: int
) -> int:
    """Push the degrees gained in these events to all neighbours, and count the pushes."""
    charge, near, gained, pool = calendar.charge, calendar.near, calendar.gained, graph.pool
    for event in range(first, stop):
        for side in range(1, 3):
            gained[events[side, event]] += 1
            prefetch(pool, graph.start[events[side, event]])
    pushes = 0
    for event in range(first, stop):
        for side in range(1, 3):
            node = events[side, event]
            if gained[node]:
                push, gained[node] = tally.mu * gained[node], 0
                bar = tally.theta - tally.phi0 * (tally.epoch - 1)
                count, start = np.uint64(0), np.uint64(graph.start[node])
                for each in range(graph.degree[node]):
                    neighbour = pool[start + np.uint64(each)]
                    raised = charge[neighbour] + push
                    charge[neighbour], near[count] = raised, neighbour
                    count += np.uint64(raised > bar)
                _schedule(tally, calendar, np.int64(count))  # type: ignore[arg-type]
                pushes += graph.degree[node]
    return pushes


@kernel
def advance(
    rng: Any,
    tally: Any,
    graph: Graph,
    calendar: Calendar,
    events: np.ndarray,
    traced: np.ndarray,
    trace: np.ndarray,
) -> int:
    """Take steps while their events fit in `events`, and count those."""
    activated, charge = calendar.activated, calendar.charge
    count = work = 0
    while tally.nodes <= tally.last_node and count + tally.m < events.shape[1] and work < _WORK:
        newcomer, first = tally.nodes, count
        time = max(0, newcomer + 1 - tally.initial)
        if time and tally.age >= tally.epoch:
            _start_epoch(tally, calendar)
        left = spent = _activate(tally, graph, calendar) if time else 0
        actor, target, undrawn = newcomer, int(rng.random() * newcomer), newcomer
        while True:
            if target >= 0:
                _append(tally, graph, actor, target)
                _append(tally, graph, target, actor)
                events[0, count], events[1, count], events[2, count] = time, actor, target
                count += 1
            if not time or count - first > tally.m or not undrawn:
                break
            if left:
                actor = np.int64(_draw_actor(rng, graph.weights, activated, left))
                left -= 1
            else:
                actor = int(rng.random() * newcomer)
                while graph.drawn_at[actor] == newcomer:
                    actor = int(rng.random() * newcomer)
                activated[spent] = actor
                spent += 1
            graph.drawn_at[actor] = newcomer
            undrawn -= 1
            # The graph is connected, so only a neighbour of all has no second neighbour.
            alone = graph.degree[actor] == newcomer
            target = -1 if alone else _second_neighbour(rng, graph, actor, newcomer + 1)
        tally.nodes += 1
        if not time:
            continue
        tally.age += 1
        activated[spent] = newcomer
        work += _diffuse(tally, graph, calendar, events, first, count) + 32 * spent
        for each in range(spent + 1):
            charge[activated[each]] = -tally.phi0 * tally.age
            calendar.near[each] = activated[each]
        if tally.phi0 * (tally.epoch - 1 - tally.age) > tally.theta:
            _schedule(tally, calendar, spent + 1)
        for each in range(len(traced)):
            if traced[each] <= newcomer:
                trace[time - 1, each] = charge[traced[each]] + tally.phi0 * tally.age
    return count
