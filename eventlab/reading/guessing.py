"""Finding the nodes and the time where no option names them. A close call is refused."""

from collections.abc import Iterable, Iterator
from itertools import combinations, pairwise, takewhile

import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading import names
from eventlab.reading.content import Content
from eventlab.reading.dates import ORDERS, pattern_of
from eventlab.reading.table import Table, shown

Pair = tuple[str, str]
#: The columns that have no role yet.
Free = dict[str, Content]


def _listing(columns: Iterable[str]) -> str:
    shortened = [shown(each) for each in columns][:12]
    return " and ".join(filter(None, [", ".join(shortened[:-1]), shortened[-1]]))


def find_ends(
    table: Table, free: Free, source: str | None, target: str | None, remarks: list[str]
) -> Pair:
    """The source and the target, of which one may be given."""
    keys = {name: names.end_key(name) for name in free if table.header}
    sources = [source] if source else [n for n in keys if keys[n] in names.SOURCES and n != target]
    targets = [target] if target else [n for n in keys if keys[n] in names.TARGETS and n != source]
    named = [(one, other) for one in sources for other in targets]
    # The "source" of a tweet is an app, and then another name is the one that shares ids.
    if len(sources) > 1 and len(targets) == 1 and not target:
        named = [pair for pair in named if free[pair[0]].overlap(free[pair[1]])] or named
    matched = [pair for pair in named if tuple(map(names.end_key, pair)) in names.PAIRS]
    if len(matched or named) == 1:
        pair = (matched or named)[0]
        # "user" and "to" are a pair unless the content speaks against it.
        if matched or source or target or _by_content(table, free) in (None, pair, pair[::-1]):
            return pair
    elif not named:
        known = sources + targets
        found = _by_content(table, free, known[0] if len(known) == 1 else None)
        # Papers and authors that are both numbered from 1 only seem to share their ids.
        if found and not (table.header and sum(keys[n] in names.THINGS for n in found) == 1):
            if table.header:
                remarks.append(
                    f"Took {_listing(found)} for the ends of an event, since they hold the same "
                    "ids. --source and --target say otherwise."
                )
            return (found[1], found[0]) if found[0] in targets or found[1] in sources else found
    raise _no_ends(table)


def _no_ends(table: Table) -> EventlabError:
    columns = table.columns
    has = _listing(columns) if table.header else f"{len(columns)} and no header"
    advice = "Give --source and --target"
    if len(columns) == 1:
        has, advice = "only one", "Name its separator with --sep"
    members = [
        name for name in columns if names.end_key(name) in names.MEMBERS or len(columns) == 1
    ]
    if members:
        separator = Content(table.sample[members[0]]).member_advice
        advice += f"; or, for groups, --members {members[0]} with {separator} or --group"
    return EventlabError(
        f"Cannot tell which columns hold the two nodes: {table.name} has {has}.\n{advice}."
    )


def _by_content(table: Table, free: Free, known: str | None = None) -> Pair | None:
    """The two columns that draw on one pool of ids, or None if no pair stands out."""

    def may_be_node(name: str) -> bool:
        other_role = names.key(name) in names.TIMES | names.PERIODS | names.WEIGHTS
        is_index = table.header and name in ("1", "Unnamed: 0", "index") and free[name].is_sorted
        return name == known or (free[name].may_be_ids and not other_role and not is_index)

    def comes_first(pair: Pair) -> bool:
        """Without a header, only a time or a constant comes before the nodes, as a rule."""
        before = [free[name] for name in usable[: usable.index(pair[0])]]
        return not table.header and all(each.may_be_time or each.is_constant for each in before)

    def is_plausible(pair: Pair) -> bool:
        enough = 0.02 if table.header else 0.3
        return comes_first(pair) or free[pair[0]].overlap(free[pair[1]]) >= enough

    def score(pair: Pair) -> float:
        one, other = free[pair[0]], free[pair[1]]
        apart = usable.index(pair[1]) - usable.index(pair[0]) > 1
        # A sorted column is rather a time, except in an edge list that is sorted by node.
        ordered = 0 if one.lists_partners(other) else one.is_sorted + other.is_sorted
        return one.pool_shared_with(other) / 2**apart / 4**ordered

    def is_surely_ends(pair: Pair, labels: Pair) -> bool:
        """Whether `pair` lies where the usual layouts have their nodes, and is not two times."""
        more = pair == ("1", "2") or _pool(pair, free) > _pool(labels, free)
        return more and comes_first(pair) and not free[pair[0]].is_moments

    usable = list(filter(may_be_node, free))[:30]
    pairs = [pair for pair in combinations(usable, 2) if known is None or known in pair]
    if len(pairs) == 1 and not table.header:
        return pairs[0]
    scores = {pair: score(pair) for pair in pairs if is_plausible(pair)}
    close = [pair for pair in scores if 0 < max(scores.values()) <= 1.5 * scores[pair]]
    # The towers or classes of two nodes can overlap more than the nodes do.
    for labels in close:
        for pair in _rivals(labels, usable, free):
            if pair in pairs:
                return pair if is_surely_ends(pair, labels) else None
    if len(close) == 1:
        return close[0]
    if table.header or not pairs:
        return None

    # Too few rows to share ids, or two kinds of node: go by what the others look like.
    leading = free[pairs[0][0]]
    timeless = [name for name in usable if not free[name].is_moments]
    unsorted = [name for name in timeless if not free[name].is_sorted]
    for rest in (timeless, [] if leading.lists_partners(free[pairs[0][1]]) else unsorted):
        # A constant that comes first may be the owner of a phone.
        owner = rest[:1] if rest is timeless and any(free[n].is_sorted for n in rest) else []
        for left in (rest, [name for name in rest if name in owner or not free[name].is_constant]):
            if len(left) == 2 and (left[0], left[1]) in pairs:
                return left[0], left[1]
    first_two = pairs[0] == ("1", "2") and not leading.may_be_time
    return pairs[0] if first_two and (pairs[0] in close or not close) else None


def _rivals(labels: Pair, usable: list[str], free: Free) -> Iterator[Pair]:
    """The pairs that could be the nodes, if `labels` only say what or where those are."""
    first, second = map(usable.index, labels)
    earlier = list(pairwise(usable[:first]))
    if first and second > first + 1:  # Each node, and then its label.
        earlier.append((usable[first - 1], usable[second - 1]))
    others = [name for name in usable if name not in labels and not free[name].is_sorted]
    for pair in combinations(others, 2):
        one, other = free[pair[0]], free[pair[1]]
        if pair in earlier and one.overlap(other) and 4 * _pool(pair, free) > _pool(labels, free):
            yield pair
        elif one.code_length and one.code_length == other.code_length:
            timely = one.is_moments and pair not in earlier
            if not timely and not free[labels[0]].code_length:
                yield pair


def _pool(pair: Pair, free: Free) -> int:
    return pl.concat([free[name].text for name in pair]).n_unique()


def refuse_lists(table: Table, source: Content, target: Content) -> None:
    """Refuse a target such as "ann;bo", where ann and bo are nodes too."""
    for mark in ";,|" if target.column.dtype == pl.String else "":
        cells = target.text.filter(target.text.str.contains(mark, literal=True)).unique()
        if len(cells) < 3:
            continue
        ids = {*source.text, *target.text}
        lists = [cell for cell in cells if all(each.strip() in ids for each in cell.split(mark))]
        if len(lists) >= max(3, len(cells) / 10):
            raise EventlabError(
                f"In {table.name}, {shown(min(lists))} looks like several nodes. Give --source "
                f"{source.column.name} --members {target.column.name} --member-sep '{mark}'; "
                f"or, if it is one, --target {target.column.name}."
            )


def find_time(
    table: Table, free: Free, nodes: list[str], remarks: list[str], grouped: bool
) -> tuple[str, ...]:
    """The column of times, the several that spell them together, or none for row order."""
    keys = {name: names.key(name) if table.header else "" for name in free}
    named = [name for name in free if keys[name] in names.TIMES | names.PERIODS]
    exact = [name for name in named if keys[name] in names.TIMES]
    unnamed = [n for n in free if n not in named and not (table.header and names.is_measure(n))]
    varying = [name for name in unnamed if not free[name].is_constant or len(table.sample) == 1]
    moments = [name for name in varying if free[name].is_moments]

    counts = {keys[n]: n for n in free if keys[n] in names.CLOCK_PARTS and free[n].is_numbers}
    hours = tuple(counts[part] for part in takewhile(counts.__contains__, names.CLOCK_PARTS))

    def with_hours(name: str) -> tuple[str, ...]:
        return (name, *hours) if hours and free[name].is_days else (name,)

    pieces = _date_and_clock({name: free[name] for name in free if name in named + unnamed})
    if pieces and set(exact) <= set(pieces):
        return pieces
    if len(exact) == 1:
        alone = named == exact and (not moments or free[exact[0]].is_sorted)
        if alone or free[exact[0]].is_moments:
            return with_hours(exact[0])
    calendar = {keys[name]: name for name in named}
    if len(named) == 3 and set(calendar) == {"year", "month", "day"}:
        clocks = tuple(name for name in unnamed if free[name].is_clock)
        return calendar["year"], calendar["month"], calendar["day"], *(hours or clocks[:1])
    if set(calendar) == {"date", "year"} and free[calendar["date"]].is_moments:
        named = [calendar["date"]]

    pairs_repeat = grouped or table.sample.select(nodes).is_duplicated().any()
    found = named + moments
    if hours and set(calendar) == {"day"} and not free[named[0]].is_days:
        found.append(hours[0])
    if not found and not grouped:
        # Under a header, an unnamed column is an index, whatever its order.
        ordered = [n for n in varying if free[n].is_sorted and not (table.header and n.isdigit())]
        found = [name for name in ordered if pairs_repeat or not free[name].may_be_weights]
    found = found or [name for name in varying if free[name].is_years]
    if len(found) > 1:
        raise EventlabError(
            f"In {table.name}, columns {_listing(found)} could each be the time. "
            "Choose with --time, or give --time none for row order."
        )
    if found:
        if table.header and not named:
            remarks.append(f"Took {_listing(found)} for the time. --time says otherwise.")
        return with_hours(found[0])

    numbers = [name for name in free if free[name].is_numbers and not free[name].is_constant]
    weights = [name for name in numbers if not table.header or keys[name] in names.WEIGHTS]
    if weights and not pairs_repeat:
        raise EventlabError(
            f"{table.name} looks like an aggregated list: each pair comes once, and column "
            f"{shown(weights[0])} looks like a weight. Such a list has no order of events to "
            f"measure.\nIf the rows are in order, give --time none; if that column is time, "
            f"--time {weights[0]}."
        )
    for name in [each for each in numbers if each in unnamed and not free[each].is_sorted][:1]:
        remarks.append(
            f"Column {shown(name)} is neither sorted nor dates, so it was not taken for time. "
            f"If it is time, give --time {name}."
        )
    return ()


def _date_and_clock(free: Free) -> tuple[str, ...]:
    """The columns that a date was split into, as in a file that is split at spaces."""
    columns = list(free)
    clocks = [name for name in columns if free[name].is_clock]
    if len(clocks) != 1:
        return ()
    at = columns.index(clocks[0])
    stop = at + 1
    while stop < len(columns) and free[columns[stop]].follows_clock:
        stop += 1
    if len(days := [name for name in columns if free[name].is_days]) == 1:
        return days[0], *columns[at:stop]
    for start in range(max(0, at - 4), at):  # Wed Oct 10 20:19:24 +0000 2018
        for pieces in (columns[start:stop], columns[start : stop + 1]):
            text = " ".join(free[name].text[0] or "" for name in pieces)
            if any("%Y" in (pattern_of(text, order) or "") for order in ORDERS.values()):
                return tuple(pieces)
    return ()
