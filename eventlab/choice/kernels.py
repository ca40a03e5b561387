"""The compiled loops that advance a history and list a choice's options.

They share one file because they call each other, and numba's cache sees only a kernel's own file.
`History` and `Replay` give them their arrays, and more room when they stop for want of it.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, cast

import numpy as np

from eventlab.runtime.kernels import count_bits, lean_kernel, prefetch

#: What can be known of an option just before a choice, and what it means.
FACTS = {
    "source": "the chooser's number",
    "source_kind": "the chooser's kind, which numbers the distinct rows of attributes",
    "source_degree": "the chooser's number of partners",
    "act": "the number of this act, from 1; an act is an event, or a whole group",
    "target": "the option's number",
    "target_kind": "the option's kind",
    "degree": "its number of partners",
    "in_degree": "its number of distinct senders",
    "out_degree": "its number of distinct receivers",
    "activity": "its number of events, at either end",
    "partner_lag": "the acts since its last one, or since the log began",
    "partner_age": "⌊log₂ partner_lag⌋",
    "sent": "the events from the chooser to the option",
    "received": "the events from the option to the chooser",
    "weight": "the events between them, either way",
    "has_sent": "1 if `sent` is not 0",
    "has_received": "1 if `received` is not 0",
    "pair_lag": "the acts since they last met, or since the log began",
    "pair_age": "⌊log₂ pair_lag⌋",
    "common": "their common neighbours",
    "two_paths": "the nodes k with chooser → k and k → option",
}
#: Where the facts of the option alone begin, and those of the pair, and the last two.
OF_NODE, OF_PAIR, COMMON, TWO_PATHS, ALL_FACTS = 4, 12, 19, 20, 21

#: The columns of `State.node`, of `State.edge`, and the items of `State.totals`.
DEGREE, SENDERS, RECEIVERS, EVENTS, FIRST, LAST, LAST_ACT, PARTNERS_AT, OWN_AT, KIND = range(10)
END, SENT, OWN_PLACE, MET_ACT, TRIANGLES = 0, 2, 4, 6, 7
NOW, SEEN, EDGES, PARTNERS_USED, OWN_USED, STEPS, SIEVE = range(7)
#: The ways to draw an option: any node, by degree, by recency, by a two-step walk, of the
#: chooser's kind; and among its partners: any, by weight, by recency.
ANY, BY_DEGREE, RECENT, WALK, ALIKE, PARTNER, BY_WEIGHT, LATELY = range(8)
#: The items of `Sheet.used`. A turn is twice an event, and 1 more if its target chooses.
TURN, CHOICES, ENTRIES, ROWS = range(4)
#: A call returns after about this many steps, so that Ctrl-C is heard.
_MOST_STEPS, STEPS_PER_EVENT = 1 << 26, 32
#: Each type of argument compiles a kernel anew, so whole numbers are passed as int64.
_wide = cast(Callable[[Any], int], np.int64)


class State(NamedTuple):
    """A history. It holds the first `totals[NOW]` of its events; the others are yet to come."""

    source: np.ndarray
    target: np.ndarray
    act: np.ndarray
    totals: np.ndarray
    #: A row for each node, and for each edge. END, SENT and OWN_PLACE are pairs of columns, for
    #: the edge's lower end and its higher.
    node: np.ndarray
    edge: np.ndarray
    #: By open addressing, a row is (low end, high end, edge). A high end of 0 marks a free row.
    table: np.ndarray
    #: Each node has a stretch of these, which moves when it doubles: its partners, its edges to
    #: them, and the edge of each of its own events.
    partner: np.ndarray
    partner_edge: np.ndarray
    own: np.ndarray
    #: Scratch. For one node's partners, 1 + their edge to it; and rows of common neighbours.
    mark: np.ndarray
    between: np.ndarray
    directed: bool
    counts_triangles: bool
    keeps_own: bool


class Rules(NamedTuple):
    """Which choices to list, and what their options are."""

    strangers: bool
    partners: bool
    among_all: bool
    #: Whether targets choose too, and whether a node that has only just arrived is left out.
    in_turn: bool
    bars_fresh: bool
    #: The nodes that may be chosen, in order; and a mask of them.
    offer: np.ndarray
    offered: np.ndarray
    #: The facts to record.
    wanted: np.ndarray
    with_common: bool
    with_two_paths: bool
    #: The share of the acts to list, and the options to draw for each choice; 0 for all.
    share: float
    draws: int
    seed: int
    #: The chance of each way to draw.
    mix: np.ndarray
    #: For each attribute, `offer` sorted by value; and where each node's own value begins and ends.
    alike: np.ndarray
    alike_span: np.ndarray


class Sheet(NamedTuple):
    """Where choices are listed. It is full at `most_entries` or `most_rows`, with room to spare."""

    used: np.ndarray
    #: For each choice: its turn, its chosen row, its last entry + 1, and its number of options.
    choice: np.ndarray
    row: np.ndarray
    counts: np.ndarray
    facts: np.ndarray
    #: Each row's node, where it has only one.
    option: np.ndarray
    #: The event before which to end.
    stop: int
    most_entries: int
    most_rows: int
    #: Scratch: all the facts of one option; and a list of options, as `_propose` writes them.
    fact: np.ndarray
    picked: np.ndarray


class Classes(NamedTuple):
    """The nodes on offer, counted by their own facts. A key is a random linear form of facts."""

    factor: np.ndarray
    of_node: np.ndarray
    key: np.ndarray
    size: np.ndarray
    facts: np.ndarray
    #: Tables of (key, 1 + number), for classes and for the sheet's rows; and each row's last entry.
    class_table: np.ndarray
    row_table: np.ndarray
    entry_of: np.ndarray
    #: For each k, the first event that is not yet 2^k acts old.
    cursor: np.ndarray
    #: Scratch: for each node, 1 + its common neighbours if it is listed, and its two-step paths.
    near: np.ndarray


# Small tools


@lean_kernel
def _mixed(value: Any) -> Any:
    value = (np.uint64(value) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    value = (value ^ value >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ value >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return value ^ value >> np.uint64(31)


@lean_kernel
def _uniform(stream: Any, number: int) -> float:
    # A function of its arguments alone, so that no draw depends on where a call began.
    return _wide(_mixed(stream + np.uint64(number)) >> np.uint64(11)) * 2.0**-53


@lean_kernel
def _age(lag: int) -> int:
    for shift in (1, 2, 4, 8, 16):
        lag |= lag >> shift
    return count_bits(lag) - 1


@lean_kernel
def _ends(state: State, event: int) -> tuple[int, int]:
    return _wide(state.source[event]), _wide(state.target[event])


@lean_kernel
def _home(table: np.ndarray, one: int, other: int) -> int:
    mixed = _mixed(_wide(min(one, other)) << 32 | max(one, other))
    return _wide((mixed >> np.uint64(32)) * np.uint64(len(table)) >> np.uint64(32))


@lean_kernel
def _slot(table: np.ndarray, one: int, other: int) -> int:
    low, high, row = min(one, other), max(one, other), _home(table, one, other)
    while table[row, 1] and (table[row, 0] != low or table[row, 1] != high):
        row = row + 1 if row + 1 < len(table) else 0
    return row


@lean_kernel
def _edge_of(table: np.ndarray, one: int, other: int) -> int:
    row = _slot(table, one, other)
    return table[row, 2] if table[row, 1] else -1


@lean_kernel
def find_edges(table: np.ndarray, node: int, others: np.ndarray, edges: np.ndarray) -> None:
    for each in range(len(others)):
        edges[each] = _edge_of(table, node, others[each])


@lean_kernel
def index_edges(edge: np.ndarray, start: int, stop: int, table: np.ndarray) -> None:
    for each in range(start, stop):
        ahead = min(each + 16, stop - 1)
        prefetch(table, 3 * _home(table, edge[ahead, END], edge[ahead, END + 1]))
        row = _slot(table, edge[each, END], edge[each, END + 1])
        table[row, 0], table[row, 1], table[row, 2] = edge[each, END], edge[each, END + 1], each


@lean_kernel
def _flip_marks(state: State, node: int) -> None:
    # Marks a node's partners; a second call clears them. One bit for each, in the SIEVE, turns
    # most other nodes away without a cache miss.
    at, sieve = state.node[node, PARTNERS_AT], 0
    for place in range(np.uint64(at), np.uint64(at + state.node[node, DEGREE])):
        state.mark[np.uint32(state.partner[place])] ^= state.partner_edge[place] + 1
        sieve |= 1 << (state.partner[place] & 63)
    state.totals[SIEVE] = sieve
    state.totals[STEPS] += state.node[node, DEGREE]


@lean_kernel
def _find_between(state: State, one: int, other: int, marked: bool) -> int:
    # Fills `between` with (common neighbour, its edge to `one`, its edge to `other`). A mark is
    # far quicker than the table, unless `other` is a hub: then the shorter list is looked up.
    node, found, sieve = state.node, 0, state.totals[SIEVE]
    # A sieve that lets many through would only cost mispredicted branches.
    sieve = sieve if node[one, DEGREE] <= 8 else -1
    by_marks = marked and node[other, DEGREE] <= 48 * _wide(node[one, DEGREE])
    swapped = not by_marks and node[one, DEGREE] < node[other, DEGREE]
    walked, asked = (one, other) if swapped else (other, one)
    first = np.uint64(node[walked, PARTNERS_AT])
    last = first + np.uint64(node[walked, DEGREE])
    for place in range(first, first if by_marks else min(first + np.uint64(8), last)):
        prefetch(state.table, 3 * _home(state.table, asked, _wide(state.partner[place])))
    for place in range(first, last):
        middle = _wide(state.partner[place])
        if by_marks:
            edge = state.mark[np.uint32(middle)] - 1 if sieve >> (middle & 63) & 1 else -1
        else:
            ahead = _wide(state.partner[min(place + np.uint64(8), last - np.uint64(1))])
            prefetch(state.table, 3 * _home(state.table, asked, ahead))
            edge = _edge_of(state.table, asked, middle)
        if edge >= 0:
            state.between[found, 0], state.between[found, 1 + swapped] = middle, edge
            state.between[found, 2 - swapped] = state.partner_edge[place]
            found += 1
    state.totals[STEPS] += node[walked, DEGREE] * (1 if by_marks else 8)
    return found


# Advancing


@lean_kernel
def _make_room(pool: np.ndarray, at: int, length: int, used: int) -> tuple[int, int]:
    # A stretch has room for a power of 2, so it is full when its length is one.
    if length & (length - 1):
        return at, used
    for place in range(length):
        pool[used + place] = pool[at + place]
    return used, used + max(2 * length, 1)


@lean_kernel
def _add_edge(state: State, source: int, target: int) -> int:
    node, count = state.node, state.totals
    edge = count[EDGES]
    count[EDGES] += 1
    state.edge[edge, END], state.edge[edge, END + 1] = min(source, target), max(source, target)
    if state.counts_triangles:
        degrees = node[source, DEGREE], node[target, DEGREE]
        marked = max(degrees) < 8 * _wide(min(degrees))
        if marked:
            _flip_marks(state, source)
        state.edge[edge, TRIANGLES] = found = _find_between(state, source, target, marked)
        for each in range(found):
            state.edge[state.between[each, 1], TRIANGLES] += 1
            state.edge[state.between[each, 2], TRIANGLES] += 1
        if marked:
            _flip_marks(state, source)
    for end, other in ((source, target), (target, source)):
        at, degree, used = node[end, PARTNERS_AT], node[end, DEGREE], count[PARTNERS_USED]
        _make_room(state.partner, at, degree, used)
        at, count[PARTNERS_USED] = _make_room(state.partner_edge, at, degree, used)
        state.partner[at + degree], state.partner_edge[at + degree] = other, edge
        node[end, PARTNERS_AT], node[end, DEGREE] = at, degree + 1
    return edge


@lean_kernel
def advance(state: State, act: int) -> bool:
    """Take in the events before `act`. False if it must first be given room, or a rest."""
    node, count, table = state.node, state.totals, state.table
    while count[NOW] < len(state.act) and 0 < state.act[count[NOW]] < act:
        event = count[NOW]
        source, target = _ends(state, event)
        one, other = _ends(state, min(event + 8, len(state.act) - 1))
        prefetch(table, 3 * _home(table, one, other))
        prefetch(node, node.shape[1] * one)
        prefetch(node, node.shape[1] * other)
        # Half-way there, those records tell where the rest of what it touches lies.
        one, other = _ends(state, min(event + 4, len(state.act) - 1))
        prefetch(state.edge, state.edge.shape[1] * table[_home(table, one, other), 2])
        for end in (one, other):
            prefetch(state.own, node[end, OWN_AT] + node[end, EVENTS])
            prefetch(state.partner, node[end, PARTNERS_AT] + node[end, DEGREE])
            prefetch(state.partner_edge, node[end, PARTNERS_AT] + node[end, DEGREE])
        moved = 2 * (_wide(node[source, EVENTS]) + node[target, EVENTS] + 1)
        if (
            count[EDGES] == len(state.edge)
            or count[PARTNERS_USED] + moved > len(state.partner)
            or count[OWN_USED] + moved > len(state.own)
            or count[STEPS] > _MOST_STEPS
        ):
            return False
        row = _slot(table, source, target)
        if not table[row, 1]:
            table[row, 2] = _add_edge(state, source, target)
            table[row, 0], table[row, 1] = min(source, target), max(source, target)
        edge = state.edge[table[row, 2]]
        edge[MET_ACT] = state.act[event]
        for end, other in ((source, target), (target, source)):
            side, events = _wide(end > other), node[end, EVENTS]
            if end == source or not state.directed:
                node[end, RECEIVERS] += edge[SENT + side] == 0
                node[other, SENDERS] += edge[SENT + side] == 0
                edge[SENT + side] += 1
            if state.keeps_own:
                at, used = _make_room(state.own, node[end, OWN_AT], events, count[OWN_USED])
                state.own[at + events], edge[OWN_PLACE + side] = table[row, 2], events
                node[end, OWN_AT], count[OWN_USED] = at, used
            node[end, EVENTS] += 1
            node[end, FIRST] = node[end, FIRST] if events else event
            node[end, LAST], node[end, LAST_ACT] = event, state.act[event]
            count[SEEN] = max(count[SEEN], end + 1)
        count[NOW] += 1
        count[STEPS] += STEPS_PER_EVENT
    return True


# Facts, in the order of FACTS


@lean_kernel
def _chooser_facts(state: State, chooser: int, act: int, fact: np.ndarray) -> None:
    fact[0], fact[1] = chooser, state.node[chooser, KIND]
    fact[2], fact[3] = state.node[chooser, DEGREE], act


@lean_kernel
def _node_facts(state: State, option: int, act: int, fact: np.ndarray) -> None:
    node = state.node[option]
    fact[4], fact[5], fact[6], fact[7] = option, node[KIND], node[DEGREE], node[SENDERS]
    fact[8], fact[9], fact[10] = node[RECEIVERS], node[EVENTS], act - node[LAST_ACT]
    fact[11] = _age(act - node[LAST_ACT])


@lean_kernel
def _pair_facts(state: State, side: bool, edge: int, act: int, fact: np.ndarray) -> None:
    sent, received, lag = 0, 0, act
    if edge >= 0:
        sent, received = state.edge[edge, SENT + side], state.edge[edge, SENT + 1 - side]
        lag = act - state.edge[edge, MET_ACT]
    fact[12], fact[13], fact[14] = sent, received, sent + received * state.directed
    fact[15], fact[16], fact[17], fact[18] = sent > 0, received > 0, lag, _age(lag)


@lean_kernel
def _describe(
    state: State, option: int, edge: int, common: bool, paths: bool, marked: bool, fact: np.ndarray
) -> float:
    # Adds to the chooser's facts. Returns the sum of 1/degree over a stranger's common neighbours.
    chooser, act, walks = _wide(fact[0]), _wide(fact[3]), 0.0
    _node_facts(state, option, act, fact)
    _pair_facts(state, chooser > option, edge, act, fact)
    fact[COMMON] = fact[TWO_PATHS] = 0
    if edge >= 0 and state.counts_triangles and not paths:
        fact[COMMON] = state.edge[edge, TRIANGLES]
    elif common or paths:
        fact[COMMON] = _find_between(state, chooser, option, marked)
        for each in range(fact[COMMON]):
            middle = state.between[each, 0]
            walks += 1 / state.node[middle, DEGREE]
            if paths and state.edge[state.between[each, 1], SENT + (chooser > middle)]:
                fact[TWO_PATHS] += state.edge[state.between[each, 2], SENT + (middle > option)] > 0
    return walks


@lean_kernel
def describe(
    state: State, chooser: int, options: np.ndarray, common: bool, paths: bool, facts: np.ndarray
) -> None:
    """Give each option its row of `facts`, as they are after all that the history holds."""
    act = state.act[state.totals[NOW] - 1] + 1 if state.totals[NOW] else 1
    marked = state.node[chooser, DEGREE] <= 64 * len(options)
    if marked:
        _flip_marks(state, chooser)
    for each in range(len(options)):
        option = _wide(options[each])
        edge = state.mark[option] - 1 if marked else _edge_of(state.table, chooser, option)
        _chooser_facts(state, chooser, act, facts[each])
        _describe(state, option, edge, common, paths, marked, facts[each])
    if marked:
        _flip_marks(state, chooser)


# Choices


@lean_kernel
def _present(state: State, rules: Rules, nodes: np.ndarray) -> int:
    # Nodes are numbered by first appearance, so those that are present lead any sorted list.
    low, high = 0, len(nodes)
    if high == len(rules.offered) and not rules.among_all:
        return state.totals[SEEN]
    while low < high and not rules.among_all:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if nodes[middle] < state.totals[SEEN] else (low, middle)
    return high


@lean_kernel
def _is_fresh(state: State, rules: Rules, node: int) -> bool:
    record = state.node[node]
    return rules.bars_fresh and 0 < record[EVENTS] == state.totals[NOW] - record[FIRST]


@lean_kernel
def _is_option(state: State, rules: Rules, chooser: int, node: int, edge: int) -> bool:
    return (
        (rules.partners if edge >= 0 else rules.strangers)
        and node != chooser
        and (len(rules.offer) == len(rules.offered) or rules.offered[node])
        and (rules.among_all or node < state.totals[SEEN])
        and not _is_fresh(state, rules, node)
    )


@lean_kernel
def _next_choice(state: State, rules: Rules, sheet: Sheet) -> tuple[int, int, int]:
    # Advances to the next choice that counts. Gives its chooser, its chosen and its number of
    # options; or no options, if the call must end.
    used, node = sheet.used, state.node
    while used[TURN] < 2 * sheet.stop:
        event = used[TURN] >> 1
        if (
            used[CHOICES] == len(sheet.choice)
            or used[ENTRIES] >= sheet.most_entries
            or used[ROWS] >= sheet.most_rows
            or state.totals[STEPS] > _MOST_STEPS
            or not advance(state, _wide(state.act[event]))
        ):
            break
        if _uniform(_mixed(rules.seed), state.act[event]) < rules.share:
            chooser, chosen = _ends(state, event)
            if used[TURN] & 1:
                chooser, chosen = chosen, chooser
            if _is_option(state, rules, chooser, chosen, _edge_of(state.table, chooser, chosen)):
                present = rules.offered[chooser] and (rules.among_all or node[chooser, EVENTS] > 0)
                strangers = _present(state, rules, rules.offer) - node[chooser, DEGREE] - present
                options = strangers * rules.strangers + node[chooser, DEGREE] * rules.partners
                for end in _ends(state, max(state.totals[NOW] - 1, 0)):
                    if end != chooser and _is_fresh(state, rules, end):
                        met = _edge_of(state.table, chooser, end) >= 0
                        options -= rules.partners if met else rules.strangers
                if options > 1:
                    return chooser, chosen, options
        used[TURN] += 2 - rules.in_turn
    return 0, 0, 0


@lean_kernel
def _add_row(rules: Rules, sheet: Sheet) -> int:
    row = sheet.used[ROWS]
    for each in range(len(rules.wanted)):
        sheet.facts[row, each] = sheet.fact[np.uint64(rules.wanted[each])]
    sheet.used[ROWS] += 1
    return row


@lean_kernel
def _end_choice(rules: Rules, sheet: Sheet, chosen_row: int, options: int) -> None:
    choice, used = sheet.choice[sheet.used[CHOICES]], sheet.used
    choice[0], choice[1], choice[2], choice[3] = used[TURN], chosen_row, used[ENTRIES], options
    used[CHOICES] += 1
    used[TURN] += 2 - rules.in_turn


# Options one by one: all of them, or a sample


@lean_kernel
def _alike(state: State, rules: Rules, column: int, chooser: int) -> int:
    # How many of the nodes on offer have the chooser's value.
    span = rules.alike_span[column, chooser]
    return _present(state, rules, rules.alike[column, span[0] : span[1]])


@lean_kernel
def _lag(uniform: float, length: int) -> int:
    # From 1 to `length`, each doubling as likely as the next.
    scaled = uniform * (_age(length) + 1)
    least = 1 << int(scaled)
    return least + int((scaled - int(scaled)) * min(least, length + 1 - least))


@lean_kernel
def _lag_chance(lag: int, length: int) -> float:
    least = 1 << _age(lag)
    return 1 / ((_age(length) + 1) * min(least, length + 1 - least))


@lean_kernel
def _propose(
    state: State, rules: Rules, chooser: int, on_offer: int, stream: Any, draw: np.ndarray
) -> None:
    # Begins a draw: its node or else its edge, its way, and the event that it came from. No branch
    # waits for what is fetched, so draws overlap. `_chance` must mirror this exactly.
    node, now, way, left = state.node, state.totals[NOW], 0, _uniform(stream, 0)
    for each in range(LATELY):
        left -= rules.mix[each]
        way += left >= 0
    first, second, events = _uniform(stream, 1), _uniform(stream, 2), _wide(node[chooser, EVENTS])
    option = edge = event = -1
    if way == ANY:
        option = rules.offer[int(first * on_offer)]
    elif way == ALIKE:
        column = int(second * len(rules.alike))
        alike, begin = _alike(state, rules, column, chooser), rules.alike_span[column, chooser, 0]
        option = rules.alike[column, begin + int(first * alike)] if alike else -1
    elif way == BY_DEGREE and now:
        option = state.edge[int(first * state.totals[EDGES]), END + (second < 0.5)]
    elif way == RECENT and now:
        event = now - _lag(first, now)
        option = state.source[event] if second < 0.5 else state.target[event]
    elif way >= BY_WEIGHT and events:
        event = int(first * events) if way == BY_WEIGHT else events - _lag(first, events)
        edge = state.own[node[chooser, OWN_AT] + event]
    elif events:
        place = node[chooser, PARTNERS_AT] + int(first * node[chooser, DEGREE])
        option = state.partner[place]
        if way == PARTNER:
            edge = state.partner_edge[place]
        else:
            option = state.partner[node[option, PARTNERS_AT] + int(second * node[option, DEGREE])]
    draw[0], draw[1], draw[2], draw[3] = option, edge, way, event


@lean_kernel
def _resolve(state: State, chooser: int, marked: bool, draw: np.ndarray) -> tuple[int, int]:
    # The node and the edge that were drawn; or −1 if the draw is void. A draw by recency stands
    # only if it hit the latest event, so that its chance follows from the option's facts.
    option, edge, way, event = _wide(draw[0]), _wide(draw[1]), draw[2], draw[3]
    if edge >= 0:
        option = state.edge[edge, END] ^ state.edge[edge, END + 1] ^ chooser
        stale = way == LATELY and state.edge[edge, OWN_PLACE + (chooser > option)] != event
        return -1 if stale else option, edge
    if option < 0 or (way == RECENT and state.node[option, LAST] != event):
        return -1, -1
    edge = state.mark[option] - 1 if marked else _edge_of(state.table, chooser, option)
    return -1 if way == WALK and edge >= 0 else option, edge


@lean_kernel
def _chance(
    state: State, rules: Rules, chooser: int, on_offer: int, option: int, edge: int, walks: float
) -> float:
    node, now, mix, chance = state.node, state.totals[NOW], rules.mix, 0.0
    if rules.strangers:
        chance = mix[ANY] / on_offer
        for column in range(len(rules.alike)):
            span = rules.alike_span[column]
            if span[chooser, 0] == span[option, 0] and span[chooser, 1] == span[option, 1] > 0:
                chance += mix[ALIKE] / (len(rules.alike) * _alike(state, rules, column, chooser))
        if node[option, EVENTS]:
            chance += mix[BY_DEGREE] * node[option, DEGREE] / (2 * state.totals[EDGES])
            chance += mix[RECENT] * _lag_chance(now - node[option, LAST], now) / 2
    if edge < 0:
        return chance + mix[WALK] * walks / max(node[chooser, DEGREE], 1)
    pair, events = state.edge[edge], _wide(node[chooser, EVENTS])
    chance += mix[PARTNER] / node[chooser, DEGREE]
    chance += mix[BY_WEIGHT] * (pair[SENT] + pair[SENT + 1] * state.directed) / events
    return chance + mix[LATELY] * _lag_chance(events - pair[OWN_PLACE + (chooser > option)], events)


@lean_kernel
def _pick(
    state: State, rules: Rules, sheet: Sheet, chooser: int, sampled: bool, marked: bool
) -> tuple[int, int]:
    # Adds options to the chosen one in `picked`. Returns how many it has, and the draws made.
    picked, node, on_offer = sheet.picked, state.node, _present(state, rules, rules.offer)
    stream, tries, listed = _mixed(_mixed(rules.seed) + np.uint64(sheet.used[TURN])), 0, 1
    while True:
        # Candidates come in rounds, so that their records can be fetched together.
        begin, end = listed, listed + 3 * (rules.draws + 1 - listed) // 2
        if not sampled:
            end = 1 + (on_offer if rules.strangers else node[chooser, DEGREE])
        for each in range(begin, end):
            draw = picked[each]
            if sampled:
                own_stream = _mixed(stream + np.uint64(tries + each - begin))
                _propose(state, rules, chooser, on_offer, own_stream, draw)
            elif rules.strangers:
                draw[0], draw[1], draw[2] = rules.offer[each - 1], -1, ANY
            else:
                place = node[chooser, PARTNERS_AT] + each - 1
                draw[0], draw[1], draw[2] = state.partner[place], state.partner_edge[place], PARTNER
            prefetch(node, node.shape[1] * draw[0])
            prefetch(state.edge, state.edge.shape[1] * draw[1])
            prefetch(state.mark, draw[0])
        for each in range(begin, end):
            tries += 1
            option, edge = _resolve(state, chooser, marked, picked[each])
            repeated = option == picked[0, 0] and not sampled
            if option >= 0 and not repeated and _is_option(state, rules, chooser, option, edge):
                prefetch(node, node.shape[1] * option)
                if edge < 0 and marked:
                    prefetch(state.partner, node[option, PARTNERS_AT])
                    prefetch(state.partner, node[option, PARTNERS_AT] + node[option, DEGREE] - 1)
                picked[listed, 0], picked[listed, 1] = option, edge
                listed += 1
                if sampled and listed > rules.draws:
                    return listed, tries
        if not sampled or tries >= 16 * rules.draws:
            return listed, tries


@lean_kernel
def list_options(state: State, rules: Rules, sheet: Sheet) -> None:
    """List choices with a row for each option, or for the chosen one and a sample of the rest.

    Draws are independent, and an option that is drawn with chance q counts as 1/q. Given the
    list, each of its items is then the chosen one with just the logit's chance (McFadden 1978).
    """
    picked, used = sheet.picked, sheet.used
    while True:
        chooser, chosen, options = _next_choice(state, rules, sheet)
        if not options:
            return
        sampled, on_offer = 0 < rules.draws < options - 1, _present(state, rules, rules.offer)
        marked = (rules.strangers or rules.with_two_paths) and (
            state.node[chooser, DEGREE] <= 64 * (rules.draws if sampled else options)
        )
        if marked:
            _flip_marks(state, chooser)
        picked[0, 0], picked[0, 1] = chosen, _edge_of(state.table, chooser, chosen)
        listed, tries = _pick(state, rules, sheet, chooser, sampled, marked)
        _chooser_facts(state, chooser, _wide(state.act[used[TURN] >> 1]), sheet.fact)
        for each in range(listed):
            option, edge = _wide(picked[each, 0]), _wide(picked[each, 1])
            walks = _describe(
                state, option, edge, rules.with_common, rules.with_two_paths, marked, sheet.fact
            )
            count = 1.0
            if sampled:  # On this scale, the sum estimates the whole denominator.
                count /= (tries + 1) * _chance(state, rules, chooser, on_offer, option, edge, walks)
            sheet.option[used[ROWS]] = option
            sheet.row[used[ENTRIES]], sheet.counts[used[ENTRIES]] = _add_row(rules, sheet), count
            used[ENTRIES] += 1
        if marked:
            _flip_marks(state, chooser)
        _end_choice(rules, sheet, used[ROWS] - listed, options)


# Options by running totals


@lean_kernel
def _key(factor: np.ndarray, fact: np.ndarray, start: int, stop: int) -> int:
    key = 0
    for each in range(start, stop):
        key += factor[each] * fact[each]
    return key


@lean_kernel
def _find_key(table: np.ndarray, key: int) -> Any:
    row = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32)
    while True:
        row &= np.uint64(len(table) - 1)
        if not table[row, 1] or table[row, 0] == key:
            table[row, 0] = key
            return row
        row += np.uint64(1)


@lean_kernel
def _classify(state: State, rules: Rules, classes: Classes, node: int, act: int, made: int) -> int:
    # Moves a node to the class of its present facts, and returns the number of classes.
    if not rules.offered[node]:
        return made
    _node_facts(state, node, act, classes.facts[made])
    key = _key(classes.factor, classes.facts[made], OF_NODE, OF_PAIR)
    row = _find_key(classes.class_table, key)
    if not classes.class_table[row, 1]:
        classes.key[made], classes.class_table[row, 1] = key, made + 1
        made += 1
    if classes.of_node[node] >= 0:
        classes.size[classes.of_node[node]] -= 1
    classes.of_node[node] = classes.class_table[row, 1] - 1
    classes.size[classes.of_node[node]] += 1
    return made


@lean_kernel
def _note(classes: Classes, picked: np.ndarray, listed: int, node: int) -> int:
    picked[np.uint64(listed), 0], unlisted = node, classes.near[np.uint32(node), 0] == 0
    classes.near[np.uint32(node), 0] += unlisted
    return listed + unlisted


@lean_kernel
def _find_near(
    state: State, rules: Rules, classes: Classes, picked: np.ndarray, chooser: int, chosen: int
) -> int:
    # Lists the nodes that their class does not describe, the chosen one first.
    node, last, listed = state.node, max(state.totals[NOW] - 1, 0), 0
    for each in (chosen, chooser, _wide(state.source[last]), _wide(state.target[last])):
        listed = _note(classes, picked, listed, each)
    at = node[chooser, PARTNERS_AT]
    for place in range(at, at + node[chooser, DEGREE]):
        middle = _wide(state.partner[place])
        listed = _note(classes, picked, listed, middle)
        out = rules.with_two_paths and (
            state.edge[state.partner_edge[place], SENT + (chooser > middle)] > 0
        )
        if rules.with_common or out:
            first = np.uint64(node[middle, PARTNERS_AT])
            for onward in range(first, first + np.uint64(node[middle, DEGREE])):
                far = np.uint32(state.partner[onward])
                listed = _note(classes, picked, listed, _wide(far))
                classes.near[far, 0] += 1
                if out:
                    edge = np.uint32(state.partner_edge[onward])
                    classes.near[far, 1] += state.edge[edge, SENT + (middle > far)] > 0
            state.totals[STEPS] += node[middle, DEGREE]
    return listed


@lean_kernel
def tally_options(state: State, rules: Rules, sheet: Sheet, classes: Classes) -> None:
    """List choices with all their options, those that are alike as one entry.

    Most options differ only in their own facts, so a running count of each class of nodes stands
    for them. The chooser's first and second neighbours are taken out of it, and listed by pair.
    A node changes class at its own events, and whenever its lag has doubled.
    """
    used, fact, factor, near = sheet.used, sheet.fact, classes.factor, classes.near
    made = most = began = _wide(0)
    while True:
        chooser, chosen, options = _next_choice(state, rules, sheet)
        if not options:
            return
        act, now = _wide(state.act[used[TURN] >> 1]), state.totals[NOW]
        if not began:
            for node in rules.offer[: _present(state, rules, rules.offer)]:
                made = _classify(state, rules, classes, _wide(node), act, made)
            most, began = min(2 * made + 1024, len(classes.key) - 2), act
            for level in range(len(classes.cursor)):
                low, high = 0, now
                while low < high:
                    middle = (low + high) // 2
                    old = state.act[middle] <= act - (1 << level)
                    low, high = (middle + 1, high) if old else (low, middle)
                classes.cursor[level] = low
        if rules.among_all and len(classes.cursor) > 1 and _age(act) != _age(began):
            return  # The nodes without events have all aged, so the next call classes them anew.
        for level in range(len(classes.cursor)):
            while state.act[classes.cursor[level]] <= act - (1 << level):
                if made >= most:
                    return
                event = classes.cursor[level]
                for end in _ends(state, event):
                    if state.node[end, LAST] == event:
                        made = _classify(state, rules, classes, end, act, made)
                classes.cursor[level] += 1
        _flip_marks(state, chooser)
        listed = _find_near(state, rules, classes, sheet.picked, chooser, chosen)
        _chooser_facts(state, chooser, act, fact)
        _pair_facts(state, False, -1, act, fact)
        own_key = _key(factor, fact, 0, OF_NODE)
        stranger_key, first = _key(factor, fact, OF_PAIR, COMMON), used[ENTRIES]
        for each in range(listed + made):
            option = edge = -1
            count, common, paths = 1, 0, 0
            if each < listed:
                option = _wide(sheet.picked[each, 0])
                kind, edge = _wide(classes.of_node[option]), state.mark[option] - 1
                common, paths = near[option, 0] - 1, near[option, 1]
                near[option, 0] = near[option, 1] = 0
                if kind < 0:
                    continue
                classes.size[kind] -= 1
                # The first four are the chosen, the chooser and any that has only just arrived.
                if (each < 4 or edge >= 0) and not _is_option(state, rules, chooser, option, edge):
                    continue
            else:
                kind = each - listed
                count = classes.size[kind]
                if not count:
                    continue
            key = stranger_key
            if edge >= 0:
                _pair_facts(state, chooser > option, edge, act, fact)
                key = _key(factor, fact, OF_PAIR, COMMON)
            key += own_key + classes.key[kind] + factor[COMMON] * common + factor[TWO_PATHS] * paths
            slot = _find_key(classes.row_table, key)
            if not classes.row_table[slot, 1]:
                _pair_facts(state, chooser > option, edge, act, fact)
                for column in range(OF_NODE, OF_PAIR):
                    fact[column] = classes.facts[kind, column]
                fact[COMMON], fact[TWO_PATHS] = common, paths
                classes.row_table[slot, 1] = _add_row(rules, sheet) + 1
            row = np.uint64(classes.row_table[slot, 1] - 1)
            if classes.entry_of[row] <= first:
                sheet.row[used[ENTRIES]], sheet.counts[used[ENTRIES]] = row, 0
                used[ENTRIES] += 1
                classes.entry_of[row] = used[ENTRIES]
            sheet.counts[np.uint64(classes.entry_of[row] - 1)] += count
        for each in range(listed):
            kind = classes.of_node[sheet.picked[each, 0]]
            if kind >= 0:
                classes.size[kind] += 1
        _flip_marks(state, chooser)
        state.totals[STEPS] += 4 * (listed + made)
        _end_choice(rules, sheet, _wide(sheet.row[first]), options)
