"""Finding the two columns of nodes where no option names them. A close call is refused."""

from collections.abc import Iterator
from itertools import combinations, islice, pairwise

import polars as pl

from eventlab.errors import EventlabError
from eventlab.reading.layout import names
from eventlab.reading.layout.content import Content
from eventlab.reading.table import Table, listing
from eventlab.reading.values.members import Members

Pair = tuple[str, str]
#: The columns that have no role yet.
Free = dict[str, Content]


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
        actors = [source] if source else [name for name in keys if keys[name] in names.ACTORS]
        items = [target] if target else [name for name in keys if keys[name] in names.ITEMS]
        if len(actors) == len(items) == 1 and names.are_two_modes(actors[0], items[0]):
            return actors[0], items[0]
        known = sources + targets
        found = _by_content(table, free, known[0] if len(known) == 1 else None)
        # Papers and authors that are both numbered from 1 only seem to share their ids.
        things = table.header and found and sum(keys[n] in names.THINGS for n in found) == 1
        lists = [name for name in keys if name not in (found or ()) and _lists_members(table, name)]
        if found and not things and not lists:
            if table.header:
                remarks.append(
                    f"Took {listing(found)} for the ends of an event, since they hold the same "
                    "ids. --source and --target say otherwise."
                )
            return (found[1], found[0]) if found[0] in targets or found[1] in sources else found
    raise _no_ends(table)


def _lists_members(table: Table, name: str) -> bool:
    key = names.end_key(name)
    one = key in ("author", "member")
    return key in names.MEMBERS and (not one or bool(Members(table.sample[name]).separator))


def _no_ends(table: Table) -> EventlabError:
    columns = table.columns
    has = listing(columns) if table.header else f"{len(columns)} and no header"
    advice = "Give --source and --target"
    if len(columns) == 1:
        has, advice = "only one", "Name its separator with --sep"
    members = [
        name for name in columns if names.end_key(name) in names.MEMBERS or len(columns) == 1
    ]
    if members:
        cells = Members(table.sample[members[0]])
        if cells.run_together:
            return EventlabError(cells.run_together)
        advice += f"; or, for groups, --members {members[0]} with {cells.advice} or --group"
    return EventlabError(
        f"Cannot tell which columns hold the two nodes: {table.name} has {has}.\n{advice}."
    )


def _by_content(table: Table, free: Free, known: str | None = None) -> Pair | None:
    """The two columns that draw on one pool of ids, or None if no pair stands out."""

    def may_be_node(name: str) -> bool:
        is_index = table.header and name in ("1", "Unnamed: 0", "index") and free[name].is_sorted
        return name == known or (
            not names.is_no_node(name) and not is_index and free[name].may_be_ids
        )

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

    usable = list(islice(filter(may_be_node, free), 30))
    # In "u v t", a time that counts from 0 shares its values with any integer ids.
    if len(usable) > 2 and usable[-1] != known and free[usable[-1]].is_sorted:
        usable.pop()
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
