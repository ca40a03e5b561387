"""One walk through a script of acts, which either replays a real log or draws a new one.

Fitting and drawing must propose and describe options in the very same way: the logit then learns
the ratio of real choices to proposals, and needs no correction for how they were drawn. So both
are this one kernel. It is one file because numba's cache sees no other.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from eventlab.runtime.kernels import lean_kernel
from eventlab.twins.vocabulary import (
    BALANCE,
    BOTH_NEW,
    DISTANT,
    FEATURES,
    JOIN,
    KINDS,
    LEVELS,
    NEW_SOURCE,
    NEW_TARGET,
    NODE_FEATURES,
    OLD_CLOSED,
    OLD_OPEN,
    PAIR,
    SOURCE,
    TARGET,
)

#: A walk finds the kinds of real contacts, notes their options, or draws contacts.
CLASSIFY, REPLAY, DRAW = range(3)
#: The options of a drawn choice, and of one that is noted for the logit.
OPTIONS, NOTED = 16, 12
#: Steering moves a level's log odds by no more than this.
MOST_STEER = 4.0
_PROBES, _ATTEMPTS = 24, 14
#: One width of integer, so that each function is compiled once.
_whole = cast(Callable[[Any], int], np.int64)
#: The bits of 1.0 in a float32.
_ONE = 127 << 23
_KINDS, _OF_NODE = len(KINDS), len(NODE_FEATURES)
_UNMET, _PAIR_SIZE = FEATURES.index("unmet"), FEATURES.index("pair_size")


def _record(integers: str, floats: str = "", width: str = "i4") -> np.dtype:
    fields = [(name, "f8") for name in floats.split()]
    return np.dtype(fields + [(name, width) for name in integers.split()], align=True)


#: Heat is log₂ Σ 2^(time / half-life) over events, so that it cools by a subtraction.
#: `partners` and `history` are where its neighbours, and the edges of its events, begin in `lists`.
NODE = _record(
    "plan degree events sent last gained entrance size act side place stubs partners history",
    "time sent_time heat warmth",
)
EDGE = _record("source target weight forward last last_source act common size", "time heat")
STATUS = _record(
    "mode clique both_ways directed bipartite several top random "
    "events edges most_edges used act size members strangers friends together choices noted",
    "now unit half_life long_life",
    "i8",
)
#: A stretch of `pools`, of which the items from `start` to `stop` are in use.
POOL = _record("start stop", width="i8")
#: Open and closed edges; and for each side, the free ends of edges and the nodes yet to arrive.
OPEN, CLOSED, STUBS, WAITING = 0, 1, 2, 4


class World(NamedTuple):
    """The network so far. It has room for all the events of its script."""

    status: np.ndarray
    node: np.ndarray
    edge: np.ndarray
    #: Open addressing: a key for each pair, and its edge.
    table: np.ndarray
    sieve: np.ndarray
    lists: np.ndarray
    pool: np.ndarray
    pools: np.ndarray
    #: For each place in `pools` of a waiting node, where its cohort ends.
    cohort_end: np.ndarray
    #: Each event's source, target, edge and act.
    event: np.ndarray
    members: np.ndarray
    #: The two ends of each option of the present choice, and its features.
    option: np.ndarray
    level: np.ndarray


class Script(NamedTuple):
    """Acts, each with a slot for every member but its first. Act i has `starts[i]:starts[i+1]`."""

    starts: np.ndarray
    time: np.ndarray
    kind: np.ndarray
    #: In a real log, each slot's source and the member that it brings.
    truth: np.ndarray


class Rules(NamedTuple):
    """For drawing: by choice, and by feature × level."""

    weight: np.ndarray
    #: Each choice raises every level's `steer` by its `drift`, and lowers its own by its `rate`.
    #: As drift = rate × the real share, steering rests only where the shares are the real ones.
    steer: np.ndarray
    drift: np.ndarray
    rate: np.ndarray
    #: For opening and joining slots, how many of each kind could not be made when they were due.
    owed: np.ndarray
    odds: np.ndarray


class Notes(NamedTuple):
    """From replaying: each choice's number, act and features; and a sample's options."""

    choice: np.ndarray
    chosen: np.ndarray
    #: By choice, the share to sample. Then each noted option's place in `choice`, and features.
    share: np.ndarray
    owner: np.ndarray
    options: np.ndarray


@lean_kernel
def _uniform(status: np.ndarray) -> float:
    # SplitMix64 (Steele, Lea and Flood 2014).
    status[0]["random"] += -0x61C8864680B583EB
    bits = np.uint64(status[0]["random"])
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return _whole(bits >> np.uint64(11)) * 2.0**-53


@lean_kernel
def _any(status: np.ndarray, count: int) -> int:
    return int(_uniform(status) * count)


@lean_kernel
def _recent(status: np.ndarray, count: int) -> int:
    """One of `count` positions, at a lag from the last whose logarithm leans to 0."""
    share = _uniform(status)
    # A float's bits grow as its logarithm does, nearly, and much faster than a power is taken.
    span = np.float32(count + 1).view(np.int32) - _ONE
    lag = np.int32(_ONE + span * share * (0.3 + 0.7 * share)).view(np.float32)
    return max(count - int(lag), 0)


@lean_kernel
def level_of(value: float) -> int:
    """0, 1, 2, 3, 4–5, 6–7, 8–11, … A float's exponent and first bit say which."""
    if value < 2:
        return int(value > 0)
    return min((int(np.float32(value).view(np.int32)) >> 22) - 254, LEVELS - 1)


@lean_kernel
def _clipped(value: float) -> int:
    return int(min(max(value, 0.0), LEVELS - 1.0))


@lean_kernel
def _warmed(heat: float, now: float) -> float:
    return now + math.log2(1 + 2.0 ** (heat - now))


@lean_kernel
def _hashed(world: World, one: int, other: int) -> tuple[int, int, int]:
    """A pair's key, its first place in the table, and its bit in that place's `sieve`."""
    key = _whole(min(one, other)) << 32 | max(one, other)
    mixed = (key ^ key >> 29) * -0x61C8864680B583EB
    return key, mixed >> 35 & len(world.sieve) - 1, 1 << (mixed >> 32 & 7)


@lean_kernel
def _edge_of(world: World, one: int, other: int) -> int:
    """−1 for strangers. The sieve is small enough for the cache, and turns most of them away."""
    key, place, bit = _hashed(world, one, other)
    if not world.sieve[place] & bit:
        return -1
    while world.table[place, 0] != 0 and world.table[place, 0] != key:
        place = (place + 1) & (len(world.sieve) - 1)
    return world.table[place, 1] - 1


@lean_kernel
def _other(edge: np.ndarray, number: int, end: int) -> int:
    return edge[number]["source"] + edge[number]["target"] - end


@lean_kernel
def _append(status: np.ndarray, lists: np.ndarray, start: int, length: int, item: int) -> int:
    """Gives the list's start. It moves to twice the room whenever its length is a power of 2."""
    if length & (length - 1) == 0:
        moved = status[0]["used"]
        status[0]["used"] += max(2 * length, 1)
        for each in range(length):
            lists[moved + each] = lists[start + each]
        start = moved
    lists[start + length] = item
    return start


@lean_kernel
def _push(world: World, pool: int, item: int) -> None:
    world.pools[world.pool[pool]["stop"]] = item
    world.pool[pool]["stop"] += 1


@lean_kernel
def _share_neighbour(world: World, one: int, other: int) -> bool:
    if world.status[0]["bipartite"]:
        return False
    if world.node[one]["degree"] > world.node[other]["degree"]:
        one, other = other, one
    start = world.node[one]["partners"]
    for each in range(start, start + world.node[one]["degree"]):
        if _edge_of(world, _whole(world.lists[each]), other) >= 0:
            return True
    return False


@lean_kernel
def _link(world: World, source: int, target: int) -> int:
    """Make an edge, and count its triangles on all three of their sides."""
    status, node, edge = world.status[0], world.node, world.edge
    number = status["edges"]
    status["edges"] += 1
    edge[number]["source"], edge[number]["target"], edge[number]["heat"] = source, target, -np.inf
    few = source if node[source]["degree"] < node[target]["degree"] else target
    for each in range(0 if status["bipartite"] else node[few]["degree"]):
        middle = _whole(world.lists[node[few]["partners"] + each])
        far = _edge_of(world, middle, source + target - few)
        if far >= 0:
            for side in (_edge_of(world, middle, few), far, number):
                edge[side]["common"] += 1
                if edge[side]["common"] == 1:
                    _push(world, CLOSED, side)
    if not edge[number]["common"]:
        _push(world, OPEN, number)
    key, place, bit = _hashed(world, source, target)
    world.sieve[place] |= bit
    while world.table[place, 0]:
        place = (place + 1) & (len(world.sieve) - 1)
    world.table[place, 0], world.table[place, 1] = key, number + 1
    for end in (source, target):
        own, other = node[end], source + target - end
        own["partners"] = _append(world.status, world.lists, own["partners"], own["degree"], other)
        own["degree"] += 1
        own["gained"] = status["events"]
    return number


@lean_kernel
def _add_event(world: World, source: int, target: int) -> None:
    status = world.status[0]
    number, event = _edge_of(world, source, target), status["events"]
    if number < 0:
        number = _link(world, source, target)
    edge, hot = world.edge[number], status["now"] / status["half_life"]
    status["together"] = edge["act"]
    edge["weight"] += 1
    edge["size"] = max(edge["size"], status["size"])
    edge["forward"] += source == edge["source"]
    edge["last"], edge["last_source"], edge["act"] = event, source, status["act"]
    edge["time"], edge["heat"] = status["now"], _warmed(edge["heat"], hot)
    for end in (source, target):
        own = world.node[end]
        own["history"] = _append(world.status, world.lists, own["history"], own["events"], number)
        own["events"] += 1
        own["last"], own["time"], own["heat"] = event, status["now"], _warmed(own["heat"], hot)
        own["warmth"] = _warmed(own["warmth"], event / status["long_life"])
        if end == source or not status["directed"]:
            own["sent"] += 1
            own["sent_time"], own["size"] = status["now"], status["size"]
    row = world.event[event]
    row[0], row[1], row[2], row[3] = source, target, number, status["act"]
    status["events"] += 1


@lean_kernel
def _admit(world: World, member: int) -> None:
    """Add a node to the act. A newcomer leaves the queue, and offers its free ends."""
    status, own = world.status[0], world.node[member]
    world.members[status["members"]], own["act"] = member, status["act"]
    status["members"] += 1
    if not own["entrance"]:
        queue = world.pool[WAITING + own["side"]]
        first = world.pools[queue["start"]]
        world.pools[own["place"]], world.node[first]["place"] = first, own["place"]
        queue["start"] += 1
        own["entrance"], own["stubs"] = status["events"] + 1, own["plan"]
        for _ in range(own["plan"]):
            _push(world, STUBS + own["side"], member)


@lean_kernel
def _kind_of(world: World, source: int, target: int, joins_team: bool) -> int:
    """One who joins a team is "closed" if it knows all who have a past, and "open" if only some."""
    node = world.node
    if not node[source]["entrance"]:
        return NEW_SOURCE if node[target]["entrance"] else BOTH_NEW
    if not node[target]["entrance"]:
        return NEW_TARGET
    known = veterans = 0
    count = world.status[0]["members"] if joins_team else 1
    for each in range(count):
        member = world.members[each] if joins_team else source
        number = _edge_of(world, member, target)
        if number >= 0 and not joins_team:
            return OLD_CLOSED if world.edge[number]["common"] else OLD_OPEN
        known += number >= 0
        veterans += node[member]["degree"] > 0
    if known:
        return OLD_CLOSED if known == veterans else OLD_OPEN
    for each in range(count):
        if _share_neighbour(world, world.members[each] if joins_team else source, target):
            return BALANCE
    return DISTANT


@lean_kernel
def _from_pool(world: World, number: int) -> int:
    """Any item that still belongs in the pool, or −1. Those that do not are dropped when met."""
    pool = world.pool[number]
    while pool["stop"] > pool["start"]:
        place = pool["start"] + _any(world.status, pool["stop"] - pool["start"])
        item = world.pools[place]
        if number < STUBS:
            if number == CLOSED or not world.edge[item]["common"]:
                return item
        else:
            own = world.node[item]
            if own["stubs"] <= own["plan"] - own["degree"]:
                return item
            own["stubs"] -= 1
        pool["stop"] -= 1
        world.pools[place] = world.pools[pool["stop"]]
    return -1


@lean_kernel
def _partner(world: World, of: int) -> int:
    """Any partner, or that of a recent event; −1 if there is none."""
    if of < 0 or not world.node[of]["degree"]:
        return -1
    own = world.node[of]
    if _uniform(world.status) < 0.5:
        return _whole(world.lists[own["partners"] + _any(world.status, own["degree"])])
    place = own["history"] + _recent(world.status, own["events"])
    return _other(world.edge, world.lists[place], of)


@lean_kernel
def _propose(world: World, stage: int, kind: int, source: int) -> tuple[int, int]:
    """A cheap guess at (source, chosen node). It may be of the wrong kind, or hold a −1."""
    status, way = world.status[0], _uniform(world.status)
    side = int(status["bipartite"] and stage != SOURCE)
    if kind == BOTH_NEW or kind == (NEW_SOURCE if stage == SOURCE else NEW_TARGET):
        queue = world.pool[WAITING + side]
        if queue["start"] == queue["stop"]:
            return source, -1
        stop = min(max(world.cohort_end[queue["start"]], queue["start"] + 2), queue["stop"])
        return source, world.pools[queue["start"] + _any(world.status, stop - queue["start"])]
    if not status["events"]:
        return source, -1
    # A reply is to the very last event, which must therefore be among the options.
    reply = stage == PAIR and way > 0.85
    lately = world.event[status["events"] - 1 if reply else _recent(world.status, status["events"])]
    end = side if status["bipartite"] and stage != PAIR else _any(world.status, 2)
    chosen, steps = _whole(lately[end]), 0
    if stage == PAIR and kind == BALANCE:
        if _uniform(world.status) < 0.4:
            chosen = _from_pool(world, STUBS)
        source, steps = (chosen, 2) if way < 0.7 else (_partner(world, chosen), 1)
    elif stage == PAIR:
        source = _whole(lately[1 - end])
        if way < 0.2:
            number = _from_pool(world, OPEN + (kind == OLD_CLOSED))
            if number < 0:
                return -1, -1
            edge = world.edge[number]
            source = _whole(edge["source"] if end else edge["target"])
            chosen = _other(world.edge, number, source)
        elif way < 0.55:
            source, steps = chosen, 1
    elif stage != SOURCE and kind <= BALANCE and (kind != BALANCE or way < 0.8):
        chosen, steps = source, 2 if kind == BALANCE else 1
        if stage == JOIN:
            member = _whole(world.members[1 + _any(world.status, status["members"] - 1)])
            own = world.node[member]
            if way < 0.35 and own["events"]:  # One who was addressed along with a member before.
                edge = world.edge[
                    world.lists[own["history"] + _recent(world.status, own["events"])]
                ]
                near = edge["last"] + _any(world.status, 2 * status["size"] + 1) - status["size"]
                chosen, steps = _whole(world.event[min(max(near, 0), status["events"] - 1), 1]), 0
            elif status["clique"] and way < 0.7 and own["events"]:
                chosen = member
    elif _uniform(world.status) < 0.45:
        chosen = _from_pool(world, STUBS + side)
    for _ in range(steps):
        chosen = _partner(world, chosen)
    if stage != PAIR or source < 0:
        return source, chosen
    turned = world.node[source]["side"] > 0 if status["bipartite"] else 0.35 < way < 0.55
    return (chosen, source) if turned else (source, chosen)


@lean_kernel
def _describe_node(world: World, number: int, needs: int, level: np.ndarray) -> None:
    status, own = world.status[0], world.node[number]
    now, events, top = status["now"], status["events"], status["top"]
    room = own["plan"] - own["degree"]
    level[0] = min(level_of(own["plan"]), top)
    if status["several"]:
        slack = room - needs
        level[14] = 12 + min(level_of(slack), top, 12) - min(level_of(-slack), 12)
    if not own["events"]:
        return
    if status["friends"]:
        level[15] = _clipped(16 + min(level_of(own["degree"]), top) - level_of(status["friends"]))
    level[1], level[2] = min(level_of(own["degree"]), top), min(level_of(room), top)
    level[3] = min(10 * own["degree"] // own["plan"], 10)
    level[4] = level_of((now - own["time"]) / status["unit"])
    level[5] = level_of((now - own["sent_time"]) / status["unit"])
    level[6], level[7] = level_of(events - own["last"]), level_of(events - own["gained"])
    level[8] = _clipped(2 * (own["heat"] - now / status["half_life"]) + 6)
    level[9] = _clipped(2 * (own["warmth"] - events / status["long_life"]) + 10)
    level[10] = _clipped(level_of(4.0 * (events + 1) / own["entrance"]) - 4)
    level[11] = _clipped(level_of(4.0 * own["events"] / own["degree"]) - 4)
    level[12] = (7 * own["sent"] + own["events"] - 1) // own["events"]
    if status["several"] and own["sent"]:
        level[13] = _clipped(16 + level_of(own["size"]) - level_of(status["size"]))


@lean_kernel
def _describe_paths(world: World, one: int, other: int, level: np.ndarray) -> None:
    """Of two strangers. Between hubs, it goes by evenly spaced neighbours of the smaller."""
    node = world.node
    if node[one]["degree"] > node[other]["degree"]:
        one, other = other, one
    ends = 0.0
    for end in (one, other):
        ends += 2 / max(node[end]["plan"] * (node[end]["plan"] - 1.0), 2.0)
    stride = 1 + node[one]["degree"] // _PROBES
    common, clustering, latest = 0, 0.0, 0
    for each in range(node[one]["degree"] - 1, -1, -stride):
        middle = _whole(world.lists[node[one]["partners"] + each])
        far = _edge_of(world, middle, other)
        if far >= 0:
            common += stride
            plan = node[middle]["plan"]
            clustering += stride * (ends + 2 / max(plan * (plan - 1.0), 2.0))
            if world.edge[far]["last"] > latest:
                near = world.edge[_edge_of(world, middle, one)]
                latest = max(latest, min(near["last"], world.edge[far]["last"]))
    level[1] = level_of(world.status[0]["events"] - latest)
    level[8], level[9] = level_of(common), level_of(4096 * clustering)


@lean_kernel
def _describe_pair(
    world: World, stage: int, kind: int, source: int, target: int, level: np.ndarray
) -> int:
    """Gives the number of edges that the target would gain at once."""
    status, node = world.status[0], world.node
    count = status["members"] if stage == JOIN and status["clique"] else 1
    number, known, full, plans, eldest, size = -1, 0, 0, 0.0, source, 1 << 30
    for each in range(count):  # In a team, the edge that counts is the one that was used last.
        member = _whole(world.members[each]) if count > 1 else source
        eldest = member if node[member]["degree"] > node[eldest]["degree"] else eldest
        found = _edge_of(world, member, target) if kind <= OLD_CLOSED else -1
        if found >= 0:
            known, size = known + 1, min(size, world.edge[found]["size"])
            if count > 1:
                lag = (status["now"] - world.edge[found]["time"]) / status["unit"]
                level[16] = max(level[16], level_of(lag))
            if number < 0 or world.edge[found]["last"] > world.edge[number]["last"]:
                number = found
        else:
            plans += node[member]["plan"]
            full += node[member]["degree"] >= node[member]["plan"]
    plans = plans / (count - known) if count > known else node[source]["plan"]
    if count > max(known, 1):
        room = node[target]["plan"] - node[target]["degree"]
        level[15] = level_of(full + max(count - known - room, 0))
    level[6] = _clipped(24 + level_of(node[target]["plan"]) - level_of(plans))
    # Assortativity rests on the largest products, so they get four levels to a doubling.
    level[7] = level_of((1024 * plans * node[target]["plan"] / (1 << status["top"])) ** 2)
    if number >= 0:
        edge = world.edge[number]
        level[0] = level_of((status["now"] - edge["time"]) / status["unit"])
        level[1] = level_of(status["events"] - edge["last"])
        level[2] = _clipped(2 * (edge["heat"] - status["now"] / status["half_life"]) + 6)
        level[3], level[8] = level_of(edge["weight"]), level_of(edge["common"])
        if status["directed"]:
            sent = edge["forward"] if source == edge["source"] else edge["weight"] - edge["forward"]
            level[4] = (sent > 0) + (edge["last_source"] == source)
            level[5] = (7 * sent + edge["weight"] - 1) // edge["weight"]
        level[10], level[14] = 8 * known // count, level_of(count - known)
        if status["several"]:
            level[13] = _clipped(16 + level_of(size) - level_of(status["size"]))
        level[11] = stage == JOIN and count == 1 and edge["act"] == status["together"]
    elif kind == BALANCE:
        _describe_paths(world, eldest, target, level)
    if stage == JOIN:
        bond = _edge_of(world, world.members[status["members"] - 1], target)
        level[12] = level_of(world.edge[bond]["weight"]) if bond >= 0 else 0
    return count - known


@lean_kernel
def _suits(world: World, stage: int, kind: int, one: int, other: int) -> bool:
    """Whether new ends have room, and a message's source the old partners that it will need."""
    status, chosen = world.status[0], world.node[other]
    source = world.node[other if stage == SOURCE else one]
    if kind >= BALANCE:
        if chosen["degree"] >= chosen["plan"]:
            return False
        if stage == PAIR and source["degree"] >= source["plan"]:
            return False
    if status["clique"] or stage > SOURCE:
        return True
    return source["degree"] - (kind < BALANCE) >= status["friends"]


@lean_kernel
def _list_options(
    world: World, stage: int, kind: int, source: int, count: int, wanted: int, strict: bool
) -> int:
    """Add options to the first `count`, and describe them all. `strict` keeps nodes to plan."""
    status, node = world.status[0], world.node
    for _ in range(6 * wanted):
        if count == wanted:
            break
        one, other = _propose(world, stage, kind, source)
        if other < 0 or (one < 0 and stage != SOURCE) or one == other:
            continue
        if node[other]["act"] == status["act"] or (
            status["bipartite"] and node[other]["side"] != (stage != SOURCE)
        ):
            continue
        if strict and not _suits(world, stage, kind, one, other):
            continue
        joins_team = stage == JOIN and status["clique"] > 0
        if stage == SOURCE or _kind_of(world, one, other, joins_team) == kind:
            world.option[count, 0], world.option[count, 1] = one, other
            count += 1
    for each in range(count):
        one, other, level = world.option[each, 0], world.option[each, 1], world.level[each]
        for feature in range(len(level)):
            level[feature] = 0
        needs = 1
        if stage != SOURCE:
            needs = _describe_pair(world, stage, kind, one, other, level[2 * _OF_NODE :])
        for end in range(1 + (stage == PAIR)):
            meets_all = end or stage == SOURCE or status["clique"]
            later = status["strangers"] if meets_all else 0
            _describe_node(world, one if end else other, needs + later, level[end * _OF_NODE :])
    return count


@lean_kernel
def _overspent(world: World) -> bool:
    """A team's kinds do not fix its new edges. With too many, it seeks those who know it best,
    and who have been in as large a team together."""
    status = world.status[0]
    return status["clique"] > 0 and status["edges"] > status["most_edges"]


@lean_kernel
def _pick(world: World, rules: Rules, choice: int, count: int) -> int:
    """Draw an option by the logit, and steer the next draws by what it was."""
    weight, steer, odds = rules.weight[choice], rules.steer[choice], rules.odds
    best, total, thrift = -np.inf, 0.0, 3 * _overspent(world)
    for each in range(count):
        untried = max(16 - _whole(world.level[each, _PAIR_SIZE]), 0)
        utility = np.float32(-thrift * (world.level[each, _UNMET] + untried))
        for feature in range(world.level.shape[1]):
            cell = np.uint32(feature * LEVELS + world.level[each, feature])
            utility += weight[cell] + steer[cell]
        odds[each], best = utility, max(best, float(utility))
    for each in range(count):
        total += math.exp(odds[each] - best)
        odds[each] = total
    picked, point = 0, _uniform(world.status) * total
    while picked < count - 1 and odds[picked] <= point:
        picked += 1
    for feature in range(world.level.shape[1]):
        cell = np.uint32(feature * LEVELS + world.level[picked, feature])
        steer[cell] -= rules.rate[choice, cell]
    drift, most = rules.drift[choice], np.float32(MOST_STEER)
    for each in range(len(steer)):
        steer[each] = min(max(steer[each] + drift[each], -most), most)
    return picked


@lean_kernel
def _note(world: World, notes: Notes, choice: int, count: int) -> None:
    status = world.status[0]
    row = status["choices"]
    status["choices"] += 1
    notes.choice[row, 0], notes.choice[row, 1] = choice, status["act"] - 1
    for feature in range(world.level.shape[1]):
        notes.chosen[row, feature] = world.level[0, feature]
    if count > 1 and status["noted"] + count <= len(notes.owner):
        for each in range(count):
            notes.owner[status["noted"]] = row
            for feature in range(world.level.shape[1]):
                notes.options[status["noted"], feature] = world.level[each, feature]
            status["noted"] += 1


@lean_kernel
def _contact(
    world: World, rules: Rules, notes: Notes, kind: int, truth: np.ndarray, strict: bool
) -> tuple[int, int]:
    """The one or two choices of a slot. The target is −1 if there was no option."""
    status = world.status[0]
    real, source = status["mode"] == REPLAY, _whole(-1)
    stage = PAIR if kind <= BALANCE else SOURCE
    if status["members"]:
        stage, source = JOIN, _whole(world.members[0])
    while True:
        choice, wanted, picked = stage * _KINDS + kind, OPTIONS, 0
        if real:
            world.option[0, 0], world.option[0, 1] = truth[0], truth[int(stage != SOURCE)]
            wanted = NOTED if _uniform(world.status) < notes.share[choice] else 1
        count = _list_options(world, stage, kind, source, int(real), wanted, strict)
        if real:
            _note(world, notes, choice, count)
        elif count:
            picked = _pick(world, rules, choice, count)
        else:
            return source, -1
        if stage != SOURCE:
            return world.option[picked, 0], world.option[picked, 1]
        stage, source = TARGET, world.option[picked, 1]


@lean_kernel
def _kind_to_try(owed: np.ndarray, due: int, attempt: int) -> int:
    """The kind that is due, or one that is owed in its place; and failing that, each in turn."""
    if attempt == 0 and owed[due] < 0:
        other = due
        for kind in range(_KINDS):
            other = kind if owed[kind] > owed[other] else other
        return other
    if attempt < 4:
        return due
    return (due ^ 1) % BOTH_NEW if attempt == 4 else (attempt - 5) % _KINDS


@lean_kernel
def _fill(world: World, script: Script, rules: Rules, notes: Notes, slot: int) -> int:
    """Bring a slot's member into the act, and give it; or −1 if nobody can be found."""
    status = world.status[0]
    joins, truth = status["members"] > 0, script.truth[min(slot, len(script.truth) - 1)]
    source, target = _whole(truth[0]), _whole(truth[1])
    if status["mode"] == CLASSIFY:
        script.kind[slot] = _kind_of(world, source, target, joins and status["clique"])
    else:
        due, owed = _whole(script.kind[slot]), rules.owed[int(joins)]
        either = joins and status["clique"] > 0 and due <= OLD_CLOSED
        if either and status["mode"] == DRAW and _overspent(world):
            due = OLD_CLOSED
        for attempt in range(_ATTEMPTS):
            kind = _kind_to_try(owed, due, attempt)
            source, target = _contact(world, rules, notes, kind, truth, attempt < 3)
            if target >= 0:
                if not (either and kind <= OLD_CLOSED):
                    owed[due] += 1
                    owed[kind] -= 1
                break
        if target < 0:
            return -1
    for end in range(int(joins), 2):
        _admit(world, target if end else source)
    return target


@lean_kernel
def walk(world: World, script: Script, rules: Rules, notes: Notes, start: int, stop: int) -> None:
    """Go through these acts. A message's events happen one by one, and a team's at its end."""
    status, members = world.status[0], world.members
    for act in range(start, stop):
        first, last = script.starts[act], script.starts[act + 1]
        status["act"], status["now"] = act + 1, script.time[act]
        status["size"], status["members"], status["strangers"] = last - first, 0, 0
        for slot in range(first, last):
            status["strangers"] += script.kind[slot] >= BALANCE
        for slot in range(first, last):
            status["strangers"] -= script.kind[slot] >= BALANCE
            status["friends"] = last - 1 - slot - status["strangers"]
            found = _fill(world, script, rules, notes, slot) >= 0
            count = status["members"]
            if status["clique"]:
                sources, begin = count * (slot == last - 1), 0
            else:
                sources, begin = int(found), count - 1
            for one in range(sources):
                for other in range(begin, count):
                    if other > one or (other < one and status["both_ways"]):
                        _add_event(world, _whole(members[one]), _whole(members[other]))
