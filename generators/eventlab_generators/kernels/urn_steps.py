"""The urn model's steps, at O(1) each.

No urn is stored as such. A ball is of one of two kinds:

- Reinforcement. `history` holds both ends of every event, and each end stands for ρ balls of the
  other end in its own urn.
- A gift. Each row of `rows` is an urn followed by ν + 1 ids that it was given: its fresh ids, or
  a buffer. −1 fills the places that a short buffer leaves.

A *ticket* is a uniformly drawn place among all the balls that there are, or may soon be. One that
finds its place empty is void, so the rest are uniform over the balls of their moment. That lets
us draw a block of tickets ahead, and fetch their memory together rather than one miss at a time.
Buffers wait for the end of the block in the same way, unless a ticket needs one sooner.

Urns are numbered as they are filled. Urn n's fresh ids start at 2 + n(ν + 1).
"""

from typing import Any, NamedTuple

import numpy as np

from eventlab.runtime.kernels import lean_kernel, prefetch

#: The most tickets in a block.
BLOCK = 256

#: Every power of two that fits in 64 bits leaves a different remainder by this.
SIZES = 67

# Columns of `urns`, of `meetings` and of `shelves`.
ID, CALLER = range(2)
SOURCE, TARGET, ROW, NEWCOMER, EVENT, LENGTH = range(6)  # LENGTH, of a shelf, is one for each side.
START, USED, ROOM, OWNER = range(4)


class Draws(NamedTuple):
    """What every strategy needs."""

    history: np.ndarray
    rows: np.ndarray
    urns: np.ndarray  # Each urn's id, and the urn that first drew it.
    urn_of: np.ndarray  # By id, plus one; 0 while the urn is empty.
    met: np.ndarray  # A hash set of the pairs that have met, other than urns and their callers.
    tickets: np.ndarray  # A place in `history` and −1, or a row and a column.
    meetings: np.ndarray  # First meetings that await their buffers: rows ROW and ROW + 1.


@lean_kernel
def _home(key: int, size: int) -> int:
    """Where a hash table starts to look for `key`. The order of keys survives a change of size."""
    mixed = (np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)
    return np.int64((mixed * np.uint64(size)) >> np.uint64(32))  # type: ignore[return-value]


@lean_kernel
def _pair(one: int, other: int) -> int:
    return min(one, other) << 32 | max(one, other)


@lean_kernel
def _add_pair(met: np.ndarray, pair: int) -> bool:
    """Put `pair` in the set, and say whether it is new."""
    slot = _home(pair, len(met))
    while met[slot] != 0 and met[slot] != pair:
        slot = slot + 1 if slot + 1 < len(met) else 0
    new = met[slot] == 0
    met[slot] = pair
    return new


@lean_kernel
def move_pairs(old: np.ndarray, new: np.ndarray) -> None:
    for pair in old:
        if pair:
            _add_pair(new, pair)


@lean_kernel
def _draw_tickets(rng: Any, tally: Any, draws: Draws) -> None:
    history, rows, urns, urn_of, met, tickets, _ = draws
    rho, width, filled = tally.rho, rows.shape[1] - 1, tally.rows
    # A step adds at most two ends and three rows. Short blocks keep void tickets few early on.
    balls = 2 * rho * tally.events + width * filled
    count = max(1, min(BLOCK, balls // (8 * (2 * rho + 3 * width))))
    reinforcement = 2 * rho * (tally.events + count)
    places = reinforcement + width * (filled + 3 * count)
    gifts = 0
    for ticket in range(count):
        place = int(rng.random() * places)
        gift = place >= reinforcement
        whole, part = np.divmod(
            np.uint64(place - gift * reinforcement), np.uint64(width if gift else rho)
        )
        where = np.int64(whole)
        tickets[ticket, 0], tickets[ticket, 1] = where, np.int64(part) + 1 if gift else -1
        prefetch(history, 0 if gift else where)
        # The third column lists the tickets of gifts, without a branch to mispredict.
        tickets[gifts, 2] = ticket
        gifts += gift & (where < filled)
    for gift in range(gifts):
        row, column = tickets[tickets[gift, 2], 0], tickets[tickets[gift, 2], 1]
        prefetch(rows, row * (width + 1))
        prefetch(rows, row * (width + 1) + column)
    for gift in range(gifts):
        row, column = tickets[tickets[gift, 2], 0], tickets[tickets[gift, 2], 1]
        prefetch(urns, 2 * rows[row, 0])
        prefetch(urn_of, rows[row, column])
    for gift in range(gifts):
        row, column = tickets[tickets[gift, 2], 0], tickets[tickets[gift, 2], 1]
        target = urn_of[max(rows[row, column], 0)] - 1
        prefetch(urns, 2 * target)
        prefetch(met, _home(_pair(rows[row, 0], target), len(met)) if target >= 0 else 0)
    tally.ticket, tally.tickets = 0, count


@lean_kernel
def _take_steps(rng: Any, tally: Any, draws: Draws, stop: int) -> bool:
    """Use up a block of tickets. False if the run is at `stop`, or may outgrow its arrays."""
    history, rows, urns, urn_of, met, tickets, meetings = draws
    events, row_count, urn_count, filled = tally.events, tally.rows, tally.urns, tally.rows
    if events >= stop or row_count + 3 * BLOCK > len(rows) or urn_count + BLOCK > len(urns):
        return False
    if 5 * (tally.pairs + BLOCK) > 3 * len(met):
        return False
    if tally.ticket == tally.tickets:
        _draw_tickets(rng, tally, draws)
    width, waiting, ticket = rows.shape[1] - 1, 0, tally.ticket
    while ticket < tally.tickets:
        where, column = tickets[ticket, 0], tickets[ticket, 1]
        ticket += 1
        if column < 0:
            if where < 2 * events:
                history[2 * events], history[2 * events + 1] = history[where], history[where ^ 1]
                events += 1
            continue
        if filled <= where < row_count:
            ticket -= 1
            break
        if where >= row_count or rows[where, column] < 0:
            continue
        source, drawn = rows[where, 0], rows[where, column]
        target = urn_of[drawn] - 1
        first = newcomer = target < 0
        if newcomer:
            target = urn_count
            urn_count += 1
            urn_of[drawn], urns[target, ID], urns[target, CALLER] = urn_count, drawn, source
            rows[row_count, 0] = target
            for fresh in range(width):
                rows[row_count, 1 + fresh] = 2 + target * width + fresh
            row_count += 1
        elif urns[target, CALLER] != source and urns[source, CALLER] != target:
            first = _add_pair(met, _pair(source, target))
            tally.pairs += first
        if first:
            rows[row_count, 0], rows[row_count + 1, 0] = target, source
            meetings[waiting, SOURCE], meetings[waiting, TARGET] = source, target
            meetings[waiting, ROW], meetings[waiting, NEWCOMER] = row_count, newcomer
            meetings[waiting, EVENT] = events
            waiting += 1
            row_count += 2
        history[2 * events], history[2 * events + 1] = source, target
        events += 1
    tally.events, tally.rows, tally.urns, tally.ticket = events, row_count, urn_count, ticket
    tally.meeting, tally.meetings = 0, waiting
    return True


@lean_kernel
def advance_windows(rng: Any, tally: Any, draws: Draws, stop: int, windows: np.ndarray) -> None:
    """Run fs, asw or ssw, in which none, one or both of the two urns slide their windows."""
    rows, urns, meetings, width = draws.rows, draws.urns, draws.meetings, windows.shape[1]
    while _take_steps(rng, tally, draws, stop):
        for meeting in range(tally.meetings):
            for side in range(2):
                prefetch(windows, meetings[meeting, side] * width)
                prefetch(windows, meetings[meeting, side] * width + width - 1)
        for meeting in range(tally.meetings):
            row = meetings[meeting, ROW]
            if meetings[meeting, NEWCOMER]:
                for place in range(width):
                    windows[meetings[meeting, TARGET], place] = rows[row - 1, 1 + place]
            for side in range(2):
                giver, partner = meetings[meeting, side], urns[meetings[meeting, 1 - side], ID]
                # Each entry moves back into the next, until the partner's old place is taken.
                carried, sliding = partner, side < tally.sliders
                for place in range(width):
                    entry = windows[giver, place]
                    rows[row + side, 1 + place] = -1 if entry == partner else entry
                    windows[giver, place] = carried if sliding else entry
                    carried, sliding = entry, sliding & (entry != partner)


class Store(NamedTuple):
    """The other strategies look inside an urn, so each urn has a *shelf*: a stretch of one pool.

    A shelf's ROOM is a power of two. Its START counts in eights, to fit in 32 bits.
    """

    shelves: np.ndarray
    pool: np.ndarray
    spare: np.ndarray  # For each size, the head of a list of vacated stretches; 0 ends a list.
    taken: np.ndarray  # What the buffer under way may not take again.
    chances: np.ndarray


@lean_kernel
def _claim(tally: Any, store: Store, room: int) -> int:
    """The start of a free stretch."""
    start = store.spare[room % SIZES]
    if start:
        store.spare[room % SIZES] = 8 * store.pool[start]
    else:
        start = tally.pool
        tally.pool += room
        tally.largest = max(tally.largest, room)
    return start


@lean_kernel
def _vacate(store: Store, start: int, room: int) -> None:
    store.pool[start], store.spare[room % SIZES] = store.spare[room % SIZES] // 8, start


@lean_kernel
def _shelve_events(tally: Any, draws: Draws, store: Store) -> bool:
    """List an id for each of an urn's events, and ~row for each of its rows. False if no room."""
    history, urns, meetings = draws.history, draws.urns, draws.meetings
    shelves, pool = store.shelves, store.pool
    for end in range(2 * tally.shelved, 2 * tally.events):
        prefetch(shelves, 4 * history[end])
    for end in range(2 * tally.shelved, 2 * tally.events):
        prefetch(pool, 8 * shelves[history[end], START] + shelves[history[end], USED])
    for event in range(tally.shelved, tally.events):
        if tally.pool + 4 * tally.largest > len(pool):
            tally.shelved = event
            return False
        meeting = tally.meeting
        first = (meeting < tally.meetings) & (meetings[meeting, EVENT] == event)
        row = meetings[meeting, ROW]
        if first and meetings[meeting, NEWCOMER]:
            urn, start = meetings[meeting, TARGET], _claim(tally, store, np.int64(8))
            shelves[urn, START], shelves[urn, USED], shelves[urn, ROOM] = start // 8, 1, 8
            shelves[urn, OWNER], pool[start] = urns[urn, ID], ~(row - 1)
        for side in range(2):
            urn = history[2 * event + side]
            start, used, room = 8 * shelves[urn, START], shelves[urn, USED], shelves[urn, ROOM]
            if used + 2 > room:
                old, start = start, _claim(tally, store, 2 * room)
                for entry in range(used):
                    pool[start + entry] = pool[old + entry]
                _vacate(store, old, room)
                shelves[urn, START], shelves[urn, ROOM] = start // 8, 2 * room
            pool[start + used] = shelves[history[2 * event + 1 - side], OWNER]
            # These two are overwritten later unless this is a first meeting.
            pool[start + used + 1] = ~(row + 1 - side)
            meetings[meeting, LENGTH + side] = used
            shelves[urn, USED] = used + 1 + first
        tally.meeting += first
    tally.shelved = tally.events
    return True


@lean_kernel
def _holds(taken: np.ndarray, count: int, key: int) -> bool:
    found = False
    for each in range(count):
        found |= taken[each] == key
    return found


@lean_kernel
def _scan(
    entries: np.ndarray, rows: np.ndarray, rho: int, taken: np.ndarray, count: int, place: int
) -> int:
    """The id of ball number `place` among those of ids not taken; past the last, ~their count."""
    balls = 0
    for entry in entries:
        for column in range(1, 2 if entry >= 0 else rows.shape[1]):
            drawn = entry if entry >= 0 else rows[~entry, column]
            if drawn >= 0 and not _holds(taken, count, drawn):
                balls += rho if entry >= 0 else 1
                if balls > place:
                    return drawn
    return ~balls


@lean_kernel
def _plan_buffers(rng: Any, tally: Any, draws: Draws, store: Store) -> None:
    """Draw the first tries of each waiting buffer, and fetch what they will look at."""
    rows, meetings, chances = draws.rows, draws.meetings, store.chances
    for fetching_rows in (False, True):
        for buffer in range(2 * tally.meetings):
            meeting, side = buffer >> 1, buffer & 1
            start = 8 * store.shelves[meetings[meeting, side], START]
            for each in range(0 if side & meetings[meeting, NEWCOMER] else chances.shape[1]):
                if fetching_rows:
                    row = max(~store.pool[start + int(chances[buffer, each])], 0)
                    prefetch(rows, row * rows.shape[1] + 1)
                    prefetch(rows, (row + 1) * rows.shape[1] - 1)
                else:
                    chances[buffer, each] = rng.random() * meetings[meeting, LENGTH + side]
                    prefetch(store.pool, start + int(chances[buffer, each]))


@lean_kernel
def _draw_balls(rng: Any, tally: Any, draws: Draws, store: Store, buffer: int) -> None:
    """Fill a buffer by drawing places on a shelf, and redrawing what may not be taken.

    Every entry has max(ρ, ν + 1) places, of which ρ or ν + 1 hold balls. A shelf only grows, so
    its length at the time of a meeting is a full record of the urn as it was then.
    """
    rows, meeting, side = draws.rows, draws.meetings[buffer >> 1], buffer & 1
    start, partner = 8 * store.shelves[meeting[side], START], draws.urns[meeting[1 - side], ID]
    entries, taken = store.pool[start : start + meeting[LENGTH + side]], store.taken
    rho, width, planned = tally.rho, rows.shape[1] - 1, store.chances[buffer]
    places, count, tries = max(rho, width), 0, 0
    while count < width:
        chance = planned[tries] if tries < len(planned) else rng.random() * len(entries)
        tries += 1
        position = int(chance)
        entry, place = entries[position], int((chance - position) * places)
        given = rows[max(~entry, 0), 1 + min(place, width - 1)]
        drawn = entry if entry >= 0 else given
        key = drawn if tally.distinct else position * places + place
        found = (place < (rho if entry >= 0 else width)) & (drawn >= 0) & (drawn != partner)
        found &= not _holds(taken, count, key)
        if tries > 16 * width + len(entries) // 32 and tally.distinct and not found:
            # The ids already taken hold nearly all of the urn: count the others.
            taken[count] = partner
            balls = ~_scan(entries, rows, rho, taken, count + 1, np.int64(1 << 62))
            key = drawn = _scan(entries, rows, rho, taken, count + 1, int(rng.random() * balls))
            found = True
        taken[count], rows[meeting[ROW] + side, 1 + count] = key, drawn
        count += found


@lean_kernel
def advance_balls(rng: Any, tally: Any, draws: Draws, stop: int, store: Store) -> None:
    """Run ws or wsw, whose buffers are drawn in proportion to the balls."""
    rows, meetings = draws.rows, draws.meetings
    while _shelve_events(tally, draws, store):
        _plan_buffers(rng, tally, draws, store)
        for buffer in range(2 * tally.meetings):
            if buffer & meetings[buffer >> 1, NEWCOMER]:  # It has only its fresh ids to give.
                row = meetings[buffer >> 1, ROW]
                for column in range(1, rows.shape[1]):
                    rows[row + 1, column] = rows[row - 1, column]
            else:
                _draw_balls(rng, tally, draws, store, buffer)
        tally.meetings = 0
        if not _take_steps(rng, tally, draws, stop):
            return


@lean_kernel
def add_id(pool: np.ndarray, start: int, room: int, added: int) -> bool:
    """Put an id in the hash set on a shelf, and say whether it is new."""
    slot = _home(added, room)
    while (pool[start + slot] >= 0) & (pool[start + slot] != added):
        slot = (slot + 1) & (room - 1)
    new = pool[start + slot] < 0
    pool[start + slot] = added
    return new


@lean_kernel
def _draw_ids(rng: Any, draws: Draws, store: Store, meeting: np.ndarray, side: int) -> None:
    """Fill a buffer with distinct ids. A random full slot of a hash set is a uniform id."""
    rows, row, partner = draws.rows, meeting[ROW], draws.urns[meeting[1 - side], ID]
    start, room = 8 * store.shelves[meeting[side], START], store.shelves[meeting[side], ROOM]
    count = 0
    while count < rows.shape[1] - 1:
        if side & meeting[NEWCOMER]:
            drawn = rows[row - 1, 1 + count]
        else:
            drawn = store.pool[start + int(rng.random() * room)]
        found = (drawn >= 0) & (drawn != partner) & (not _holds(store.taken, count, drawn))
        store.taken[count] = rows[row + side, 1 + count] = drawn
        count += found


@lean_kernel
def _shelve_ids(tally: Any, draws: Draws, store: Store, meeting: np.ndarray, side: int) -> None:
    """Add to an urn's set its partner, the partner's buffer, and a newcomer's fresh ids."""
    rows, row, pool, shelf = draws.rows, meeting[ROW], store.pool, store.shelves[meeting[side]]
    start, used, room = 8 * shelf[START], np.int64(shelf[USED]), np.int64(shelf[ROOM])
    if 8 * (used + rows.shape[1]) > 5 * room:
        old, old_room, room = start, room, max(2 * room, tally.smallest)
        start = _claim(tally, store, room)
        for slot in range(room):
            pool[start + slot] = -1
        for slot in range(old_room):
            if pool[old + slot] >= 0:
                add_id(pool, start, room, pool[old + slot])
        if old_room:
            _vacate(store, old, old_room)
    for column in range(1, rows.shape[1]):
        prefetch(pool, start + _home(rows[row + 1 - side, column], room))
    used += add_id(pool, start, room, draws.urns[meeting[1 - side], ID])
    for column in range(1, rows.shape[1]):
        used += add_id(pool, start, room, rows[row + 1 - side, column])
        if side & meeting[NEWCOMER]:
            used += add_id(pool, start, room, rows[row - 1, column])
    shelf[START], shelf[USED], shelf[ROOM] = start // 8, used, room


@lean_kernel
def advance_ids(rng: Any, tally: Any, draws: Draws, stop: int, store: Store) -> None:
    """Run fsw, where a shelf is a hash set of the urn's ids."""
    meetings, shelves = draws.meetings, store.shelves
    while tally.meeting < tally.meetings or _take_steps(rng, tally, draws, stop):
        for buffer in range(2 * tally.meeting, 2 * tally.meetings):
            prefetch(shelves, 4 * meetings[buffer >> 1, buffer & 1])
        for meeting in range(tally.meeting, tally.meetings):
            if tally.pool + 5 * tally.largest > len(store.pool):
                return
            for urn in meetings[min(meeting + 2, tally.meetings - 1), :2]:
                for slot in range(0, min(shelves[urn, ROOM], 256) + 1, 16):
                    prefetch(store.pool, 8 * shelves[urn, START] + slot)
            for side in range(2):
                _draw_ids(rng, draws, store, meetings[meeting], side)
            for side in range(2):
                _shelve_ids(tally, draws, store, meetings[meeting], side)
            tally.meeting += 1
