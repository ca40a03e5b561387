"""Which column is which: by the options, then by the names, then by the content."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import polars as pl

from eventlab.errors import EventlabError, unknown_name
from eventlab.reading import names
from eventlab.reading.content import Content
from eventlab.reading.options import Options
from eventlab.reading.table import Table, shown


@dataclass(frozen=True)
class Layout:
    """The columns in each role. With no `source`, members meet one another."""

    source: str | None = None
    target: str | None = None
    members: str | None = None
    time: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    type: str | None = None
    #: Whether a cell of `members` lists several.
    listed: bool = False

    @property
    def nodes(self) -> list[str]:
        return [each for each in (self.source, self.target, self.members) if each]

    def record(self) -> dict[str, Any]:
        roles = {
            "time": ",".join(self.time) or None,
            "source": self.source,
            "target": self.target,
            "members": self.members,
            "group": ",".join(self.group),
            "type": self.type,
        }
        return {role: name for role, name in roles.items() if name or role == "time"}


def find_column(table: Table, given: str, option: str) -> str:
    """The column that a user means by a name, in any case, or by a number from 1."""
    columns = table.columns
    if given in columns:
        return given
    if given.isdecimal():
        if 1 <= int(given) <= len(columns):
            return columns[int(given) - 1]
        raise EventlabError(f"{option} {given}: {table.name} has columns 1 to {len(columns)}.")
    for simplify in (str.casefold, names.key):
        if len(alike := [each for each in columns if simplify(each) == simplify(given)]) == 1:
            return alike[0]
    if not table.header:
        raise EventlabError(
            f"{option} {given}: {table.name} has no header with that name. "
            f"Give the column's number, from 1 to {len(columns)}."
        )
    raise EventlabError(f"{option}: {unknown_name('column', given, columns)}")


def find_layout(table: Table, options: Options, remarks: list[str]) -> Layout:
    """Settle every role, or say which option would. Guesses are added to `remarks`."""

    def given(role: str) -> tuple[str, ...]:
        value = getattr(options, role)
        if value is None:
            return (role,) if table.standard and role in table.columns else ()
        if role == "time" and value.lower() == "none":
            return ()
        several = role in ("time", "group") and value not in table.columns
        parts = value.split(",") if several else [value]
        return tuple(find_column(table, part.strip(), f"--{role}") for part in parts)

    source, target, members = (next(iter(given(r)), None) for r in ("source", "target", "members"))
    time, group = given("time"), given("group")
    by = options.by
    if table.saved:
        time = time if table.saved["clock"] or options.time else ()
        # The link types answer to the name of the column that they came from, too.
        first_name = table.saved["record"].get("columns", {}).get("type")
        by = "type" if by in (None, first_name) and "type" in table.columns else by
    kind = find_column(table, by, "--by") if by else None
    content = {column.name: Content(column) for column in table.sample}

    listed = False
    if members:
        listed = bool(options.member_sep) or content[members].is_list
        _check_members(options, listed or bool(source or group))
        target = None
    elif options.member_sep:
        raise EventlabError("--member-sep needs --members, to name the column that it splits.")
    elif not (source and target):
        if table.standard:
            raise EventlabError(f"{table.name} has neither source and target nor members.")
        free = {name: each for name, each in content.items() if name not in (*time, *group)}
        source, target = _find_ends(table, free, source, target, remarks)
    nodes = [each for each in (source, target, members) if each]
    if len(set(nodes)) < len(nodes) or kind in nodes or set(time) & set(nodes):
        raise EventlabError(
            "One column is given two roles. Check --source, --target, --time, --by."
        )

    if not (options.time or table.standard):
        free = {name: each for name, each in content.items() if name not in (*nodes, kind)}
        time = _find_time(table, free, nodes, remarks, grouped=bool(members or group))
    return Layout(source, target, members, time, group, kind, listed)


def _check_members(options: Options, enough: bool) -> None:
    if options.target:
        raise EventlabError("--members takes the place of --target. Give only one of them.")
    if not enough:
        raise EventlabError(
            "--members needs --member-sep if a cell lists them all, "
            "or --group if each has a row of its own."
        )


def _listing(columns: Any) -> str:
    shortened = [shown(each) for each in list(columns)[:12]]
    return " and ".join(filter(None, [", ".join(shortened[:-1]), shortened[-1]]))


def _find_ends(
    table: Table,
    free: dict[str, Content],
    source: str | None,
    target: str | None,
    remarks: list[str],
) -> tuple[str, str]:
    keys = {name: names.end_key(name) for name in free if table.header}
    sources = [source] if source else [n for n in keys if keys[n] in names.SOURCES and n != target]
    targets = [target] if target else [n for n in keys if keys[n] in names.TARGETS and n != source]
    named = [(one, other) for one in sources for other in targets]
    matched = [pair for pair in named if tuple(map(names.end_key, pair)) in names.PAIRS]
    if len(matched or named) == 1:
        pair = (matched or named)[0]
        # "user" and "to" are a pair only if the content agrees.
        if (
            matched
            or source
            or target
            or _by_content(table, free, None) in (None, pair, pair[::-1])
        ):
            return pair
    elif not named:
        known = (
            source or target or (sources + targets if len(sources + targets) == 1 else [None])[0]
        )
        if found := _by_content(table, free, known):
            backwards = found[0] in targets or found[1] in sources
            if table.header:
                remarks.append(
                    f"Took {_listing(found)} for the ends of an event, since they hold the same "
                    "ids. --source and --target say otherwise."
                )
            return (found[1], found[0]) if backwards else found
    groups = [name for name in keys if names.key(name) in names.MEMBERS]
    advice = "Give --source and --target"
    if groups or len(free) == 1:
        advice += (
            f"; or, for groups, --members {(groups or ['COLUMN'])[0]} with --member-sep or --group"
        )
    columns = table.columns
    has = f"has {_listing(columns)}" if table.header else f"has {len(columns)} and no header"
    if len(columns) == 1:
        has, advice = (
            "has only one",
            f"Name its separator with --sep. Or {advice[0].lower()}{advice[1:]}",
        )
    raise EventlabError(
        f"Cannot tell which columns hold the two nodes: {table.name} {has}.\n{advice}."
    )


def _by_content(table: Table, free: dict[str, Content], known: str | None) -> Any:
    """The two columns that draw on one pool of ids, or None if no pair stands out."""

    def may_be_node(name: str) -> bool:
        other_role = names.key(name) in names.TIMES | names.PERIODS | names.WEIGHTS
        is_index = table.header and name in ("1", "Unnamed: 0", "index") and free[name].is_sorted
        return name == known or (free[name].may_be_ids and not other_role and not is_index)

    usable = list(filter(may_be_node, free))[:30]
    pairs = [pair for pair in combinations(usable, 2) if known is None or known in pair]
    if len(pairs) == 1 and not table.header:
        return pairs[0]

    def score(pair: tuple[str, str]) -> float:
        one, other = free[pair[0]], free[pair[1]]
        apart = usable.index(pair[1]) - usable.index(pair[0]) > 1
        return one.pool_shared_with(other) / 2**apart / 4 ** (one.is_sorted + other.is_sorted)

    def is_plausible(pair: tuple[str, str]) -> bool:
        """Without a header, only a time or a constant comes before the nodes, as a rule."""
        before = [free[name] for name in usable[: usable.index(pair[0])]]
        usual = not table.header and all(each.may_be_time or each.is_constant for each in before)
        return usual or free[pair[0]].overlap(free[pair[1]]) >= (0.02 if table.header else 0.3)

    scores = {pair: score(pair) for pair in pairs if is_plausible(pair)}
    ranked = [*sorted(scores.values(), reverse=True), 0, 0]
    if ranked[0] > 1.5 * ranked[1]:
        return max(scores, key=lambda pair: scores[pair])
    if table.header:
        return None
    # Too few rows to share ids, or two kinds of node: go by what the others look like.
    timeless = [name for name in usable if not free[name].is_moments]
    unsorted = [name for name in timeless if not free[name].is_sorted]
    for rest in (usable, timeless, unsorted):
        for left in (rest, [name for name in rest if not free[name].is_constant]):
            if len(left) == 2 and (known is None or known in left):
                return tuple(left)
    first_two = tuple(table.columns[:2])
    return first_two if first_two in pairs and not free[first_two[0]].may_be_time else None


def _find_time(
    table: Table, free: dict[str, Content], nodes: list[str], remarks: list[str], grouped: bool
) -> tuple[str, ...]:
    keys = {name: names.key(name) if table.header else "" for name in free}
    named = [name for name in free if keys[name] in names.TIMES | names.PERIODS]
    exact = [name for name in named if keys[name] in names.TIMES]
    unnamed = [n for n in free if n not in named and not (table.header and names.is_measure(n))]
    varying = [name for name in unnamed if not free[name].is_constant or len(table.sample) == 1]
    moments = [name for name in varying if free[name].is_moments]
    clocks = [name for name in free if free[name].is_clock and name in named + unnamed]
    days = [name for name in free if free[name].is_days and name in named + unnamed]

    if len(clocks) == len(days) == 1 and not set(exact) - {*clocks, *days}:
        return days[0], clocks[0]
    if len(exact) == 1 and (named == exact or free[exact[0]].is_moments):
        return (exact[0],)
    calendar = {keys[name]: name for name in named}
    if not exact and len(named) == 3 and set(calendar) == {"year", "month", "day"}:
        return calendar["year"], calendar["month"], calendar["day"]
    if set(calendar) == {"date", "year"} and free[calendar["date"]].is_moments:
        named = [calendar["date"]]
    found = named + moments
    pairs_repeat = grouped or table.sample.select(nodes).is_duplicated().any()
    if not found:
        # Under a header, an unnamed column is an index, whatever its order.
        ordered = [n for n in varying if free[n].is_sorted and not (table.header and n.isdigit())]
        found = [name for name in ordered if pairs_repeat or not free[name].may_be_weights]
        found = [name for name in found if not grouped] or [n for n in varying if free[n].is_years]
    if len(found) > 1:
        raise EventlabError(
            f"In {table.name}, columns {_listing(found)} could each be the time. "
            "Choose with --time, or give --time none for row order."
        )
    if found:
        if table.header and not named:
            remarks.append(f"Took {_listing(found)} for the time. --time says otherwise.")
        return (found[0],)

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


def joined(frame: pl.DataFrame, columns: tuple[str, ...]) -> pl.Series:
    """One column, or several as one text, such as a date and a clock. Null if any is empty."""
    if len(columns) == 1:
        return frame[columns[0]]
    parts = [Content(frame[name]).text for name in columns]
    # A spreadsheet gives a date a midnight, and a clock a day in 1899.
    parts[0] = parts[0].str.replace(r"[ T]00:00:00(\.0+)?$", "")
    parts[-1] = parts[-1].str.replace(r"^1899-12-3\d ", "")
    return pl.select(pl.concat_str(parts, separator=" ")).to_series()
