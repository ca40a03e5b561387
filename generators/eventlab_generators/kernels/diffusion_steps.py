"""The reaction-diffusion model's steps, which touch only the nodes that something happens to.

Every φ rises by φ0 a step, so that rise is kept once for all: φ = charge + φ0·age, in whole
units, where `age` counts the steps of the present *epoch*. A calendar lists, under each age, the
nodes that will then be above Θ if nothing else happens. Most pushes leave a node too low to cross
within the epoch, and cost one addition and one comparison. An entry is never taken out: it is
checked when its day comes. Between epochs, one pass renews the charges and the calendar.

The oldest few thousand nodes, the *core*, become the hubs: most pushes go from one of them to
another. Their links are also a matrix of bits, whose rows the processor adds many at a time, and
they cross Θ so often that it is cheaper to look at them in each step than to list them.
"""

from typing import Any, NamedTuple

import numpy as np

from eventlab.runtime.kernels import lean_kernel, prefetch

LONGEST_EPOCH = 1024

#: The core can have a node for each bit of this many 16-bit numbers.
LANES = 256

#: Walks are tried this many at a time, so that their waits for memory overlap.
WALKS = 4

#: A call returns after about this many pushes, so that Ctrl-C is heard.
_WORK = 1 << 25


class Graph(NamedTuple):
    degree: np.ndarray
    start: np.ndarray  # Of a node's neighbours in `pool`, where it has room for a power of two.
    inner: np.ndarray  # How many of them are in the core. Those come first.
    pool: np.ndarray
    core: np.ndarray  # Node j is bit j // LANES of column j % LANES.
    activity: np.ndarray  # F, by degree.
    drawn_at: np.ndarray  # The newcomer of the last step in which a node was drawn.
    gained: np.ndarray  # Degree gained in this step.
    marks: np.ndarray
    weights: np.ndarray
    actors: np.ndarray
    walks: np.ndarray  # For each actor, two uniform numbers for each walk to try.


class Calendar(NamedTuple):
    charge: np.ndarray
    first: np.ndarray  # By age, the head of a list in `entries`; 0 ends a list.
    entries: np.ndarray  # A node, and the next entry.
    near: np.ndarray  # Nodes on their way into the calendar.
    activated: np.ndarray
    heard: np.ndarray  # Degree gained in this step by a core node's neighbours in the core.
    flags: np.ndarray  # A byte for each node, in words of eight.
    words: np.ndarray


@lean_kernel
def _append(tally: Any, graph: Graph, node: int, neighbour: int) -> None:
    pool, degree, start = graph.pool, graph.degree[node], graph.start[node]
    if degree == 0 or (degree >= 4 and degree & (degree - 1) == 0):
        for each in range(degree):
            pool[tally.pool + each] = pool[start + each]
        start = graph.start[node] = tally.pool
        tally.pool += max(4, 2 * degree)
    pool[start + degree] = neighbour
    if neighbour < len(graph.core):
        place = start + graph.inner[node]
        pool[start + degree], pool[place] = pool[place], neighbour
        graph.inner[node] += 1
        if node < len(graph.core):
            graph.core[node, neighbour % LANES] |= 1 << neighbour // LANES
    graph.degree[node] += 1


@lean_kernel
def _hop(graph: Graph, node: int, chance: float) -> int:
    return graph.start[node] + int(chance * graph.degree[node])


@lean_kernel
def _plan_walks(rng: Any, graph: Graph, first: int, stop: int) -> None:
    """Draw the chances for some actors' walks, and fetch where they lead as the graph is now."""
    pool, actors, walks = graph.pool, graph.actors, graph.walks
    for each in range(first, stop):
        for walk in range(WALKS):
            walks[each, walk, 0], walks[each, walk, 1] = rng.random(), rng.random()
            prefetch(pool, _hop(graph, actors[each], walks[each, walk, 0]))
        prefetch(pool, graph.start[actors[each]] + graph.inner[actors[each]])
    for each in range(first, stop):
        for walk in range(WALKS):
            middle = pool[_hop(graph, actors[each], walks[each, walk, 0])]
            prefetch(pool, _hop(graph, middle, walks[each, walk, 1]))


@lean_kernel
def _second_neighbour(rng: Any, graph: Graph, turn: int, nodes: int) -> int:
    """The end of a two-step walk, given that it is neither the actor nor its neighbour."""
    degree, start, pool, marks = graph.degree, graph.start, graph.pool, graph.marks
    actor, walks, core = graph.actors[turn], graph.walks, graph.core
    for _ in range(8 + nodes // 32):
        for walk in range(WALKS):
            middle = pool[_hop(graph, actor, walks[turn, walk, 0])]
            end = np.int64(pool[_hop(graph, middle, walks[turn, walk, 1])])
            known = end == actor
            if max(actor, end) < len(core):
                known |= core[actor, end % LANES] >> end // LANES & 1 == 1
            else:
                lower, higher = (actor, end) if degree[actor] < degree[end] else (end, actor)
                wanted, first = np.uint32(higher), np.uint64(start[lower])
                for each in range(degree[lower]):
                    known |= pool[first + np.uint64(each)] == wanted
            if not known:
                return end  # type: ignore[return-value]
        _plan_walks(rng, graph, turn, turn + 1)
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


@lean_kernel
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


@lean_kernel
def _above(calendar: Calendar, start: int, stop: int, bar: int, found: np.ndarray) -> int:
    """List the nodes of a range whose charge is above `bar`, skipping the rest eight at a time."""
    charge, flags, words = calendar.charge[start:stop], calendar.flags, calendar.words
    flag, narrow_bar, length = flags.view(np.uint8), charge.dtype.type(bar), (len(charge) + 7) >> 3
    flags[len(charge) >> 3] = 0
    for each in range(len(charge)):
        flag[each] = charge[each] > narrow_bar
    marked = count = np.uint64(0)
    for word in range(length):
        words[marked] = word
        marked += np.uint64(flags[word] != 0)
    for each in range(marked):
        for node in range(np.uint64(8 * words[each]), np.uint64(8 * words[each] + 8)):
            found[count] = start + np.int64(node)
            count += np.uint64(flag[node])
    return np.int64(count)  # type: ignore[return-value]


@lean_kernel
def _start_epoch(tally: Any, calendar: Calendar, core: int) -> None:
    """Long epochs fill the calendar and short ones repeat this pass, so balance the two."""
    charge, nodes, crowded = calendar.charge, tally.nodes, 64 * tally.entries > tally.nodes
    epoch = max(1, tally.epoch // 2) if crowded else min(LONGEST_EPOCH, tally.epoch + 1)
    rise = charge.dtype.type(tally.phi0 * tally.age)
    for node in range(nodes):
        charge[node] += rise
    for age in range(epoch + 1):
        calendar.first[age] = 0
    tally.epoch, tally.age, tally.entries = epoch, 0, 0
    bar = tally.theta - tally.phi0 * (epoch - 1)
    _schedule(tally, calendar, _above(calendar, core, nodes, bar, calendar.near))


@lean_kernel
def _activate(tally: Any, graph: Graph, calendar: Calendar) -> int:
    """List the nodes with φ > Θ and their activities, and count them."""
    entry, bar = calendar.first[tally.age], tally.theta - tally.phi0 * tally.age
    core = min(len(graph.core), tally.nodes)
    count = _above(calendar, np.int64(0), core, bar, calendar.activated)
    while entry:
        node, entry = calendar.entries[entry, 0], calendar.entries[entry, 1]
        if calendar.charge[node] > bar:  # It will be reset anyway; now it cannot be listed twice.
            calendar.charge[node], calendar.activated[count] = -tally.phi0 * tally.age, node
            count += 1
    graph.weights[-1] = 0
    for each in range(count):
        graph.weights[each] = graph.activity[graph.degree[calendar.activated[each]]]
    return count


@lean_kernel
def _draw_actor(rng: Any, weights: np.ndarray, activated: np.ndarray, left: int) -> int:
    """Draw one of the first `left` activated nodes by its weight, and move it behind the rest.

    `weights[-1]` is their total, or 0 if that has to be added up.
    """
    total, last = weights[-1], left - 1
    if not total:
        for each in range(left):
            total += weights[each]
    chance, each = total * rng.random() - weights[0], 0
    while chance >= 0 and each < last:
        each += 1
        chance -= weights[each]
    # Taking most of a sum away would leave its rounding errors behind.
    weights[-1] = total - weights[each] if 16 * weights[each] < total else 0
    actor = activated[each]
    activated[each], activated[last], weights[each] = activated[last], actor, weights[last]
    return actor


@lean_kernel
def _diffuse(
    tally: Any, graph: Graph, calendar: Calendar, events: np.ndarray, first: int, stop: int
) -> int:
    """Push the degrees gained in these events to all neighbours, and count the pushes."""
    charge, near, gained, pool = calendar.charge, calendar.near, graph.gained, graph.pool
    for event in range(first, stop):
        for side in range(1, 3):
            node = events[side, event]
            gained[node] += 1
            for line in range(3):
                prefetch(pool, graph.start[node] + graph.inner[node] + 16 * line)
            if node < len(graph.core):
                for lane in range(0, LANES, 32):
                    prefetch(graph.core, node * LANES + lane)
    core, heard = min(len(graph.core), tally.nodes), calendar.heard
    pushes = core
    for event in range(first, stop):
        for side in range(1, 3):
            node = events[side, event]
            gain, gained[node] = np.uint16(gained[node]), 0
            if not gain:
                continue
            push, start, inner = tally.mu * gain, np.uint64(graph.start[node]), graph.inner[node]
            if node < core and 32 * inner > core:
                row = graph.core[node]
                for bit in range(-(-core // LANES)):
                    mask, offset = np.uint16(1 << bit), np.uint64(bit * LANES)
                    for lane in range(LANES):
                        pushed = gain if np.uint16(row[lane] & mask) else np.uint16(0)
                        heard[offset + np.uint64(lane)] += pushed
            else:
                for each in range(inner):
                    heard[pool[start + np.uint64(each)]] += gain
            count, bar = 0, tally.theta - tally.phi0 * (tally.epoch - 1)
            for place in range(start + np.uint64(inner), start + np.uint64(graph.degree[node])):
                neighbour = pool[place]
                raised = charge[neighbour] + push
                charge[neighbour] = raised
                if raised > bar:
                    near[count] = neighbour
                    count += 1
            if count:
                _schedule(tally, calendar, count)
            pushes += graph.degree[node]
    mu = charge.dtype.type(tally.mu)
    for each in range(core):
        charge[each] += mu * heard[each]
        heard[each] = 0
    return pushes


@lean_kernel
def _link(tally: Any, graph: Graph, events: np.ndarray, source: int, target: int) -> None:
    for node, neighbour in ((source, target), (target, source)):
        _append(tally, graph, node, neighbour)
    events[0, tally.events] = max(0, tally.nodes + 1 - tally.initial)
    events[1, tally.events], events[2, tally.events] = source, target
    tally.events += 1


@lean_kernel
def _act(rng: Any, tally: Any, graph: Graph, calendar: Calendar, events: np.ndarray) -> int:
    """Make a step's links. Leave in `activated` all the nodes to reset, and count them."""
    activated, actors, newcomer = calendar.activated, graph.actors, tally.nodes
    target = int(rng.random() * newcomer)
    prefetch(graph.pool, graph.start[target] + graph.inner[target])
    left = spent = _activate(tally, graph, calendar)
    _link(tally, graph, events, newcomer, target)
    full, undrawn = tally.events + tally.m, newcomer
    while tally.events < full and undrawn:
        # Links do not change who is drawn, so all who are sure to be needed are drawn at once.
        wanted = min(full - tally.events, undrawn)
        undrawn -= wanted
        for turn in range(wanted):
            if left:
                actor = np.int64(_draw_actor(rng, graph.weights, activated, left))
                left -= 1
            else:
                actor = np.int64(rng.random() * newcomer)
                while graph.drawn_at[actor] == newcomer:
                    actor = np.int64(rng.random() * newcomer)
                activated[spent] = actor
                spent += 1
            actors[turn], graph.drawn_at[actor] = actor, newcomer
        _plan_walks(rng, graph, np.int64(0), wanted)
        for turn in range(wanted):
            # The graph is connected, so only a neighbour of all has no second neighbour.
            if graph.degree[actors[turn]] < newcomer:
                target = _second_neighbour(rng, graph, turn, newcomer + 1)
                _link(tally, graph, events, actors[turn], target)
    activated[spent] = newcomer
    return spent + 1


@lean_kernel
def advance(
    rng: Any,
    tally: Any,
    graph: Graph,
    calendar: Calendar,
    events: np.ndarray,
    traced: np.ndarray,
    trace: np.ndarray,
) -> None:
    """Take steps while their events fit in `events`. `tally.events` counts those."""
    activated, charge = calendar.activated, calendar.charge
    tally.events = work = 0
    while tally.nodes <= tally.last_node and tally.events + tally.m < events.shape[1]:
        if tally.nodes < tally.initial:
            _link(tally, graph, events, tally.nodes, int(rng.random() * tally.nodes))
            tally.nodes += 1
            continue
        if tally.age >= tally.epoch:
            _start_epoch(tally, calendar, len(graph.core))
        first = tally.events
        spent = _act(rng, tally, graph, calendar, events)
        tally.nodes += 1
        tally.age += 1
        work += _diffuse(tally, graph, calendar, events, first, tally.events) + 32 * spent
        outer = 0
        for each in range(spent):
            charge[activated[each]], calendar.near[outer] = -tally.phi0 * tally.age, activated[each]
            outer += activated[each] >= len(graph.core)
        if tally.phi0 * (tally.epoch - 1 - tally.age) > tally.theta:
            _schedule(tally, calendar, outer)
        for each in range(len(traced)):
            if traced[each] < tally.nodes:
                potential = charge[traced[each]] + tally.phi0 * tally.age
                trace[tally.nodes - 1 - tally.initial, each] = potential
        if work > _WORK:
            return
