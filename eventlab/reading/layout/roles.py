"""Which column is which: by the options, then by the names, then by the content."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from eventlab.errors import EventlabError, unknown_name
from eventlab.events.spellings import whole_floats
from eventlab.reading.layout import names
from eventlab.reading.layout.content import Content
from eventlab.reading.layout.ends import Free, find_ends
from eventlab.reading.layout.time_column import find_time
from eventlab.reading.options import Options
from eventlab.reading.table import Table, as_text
from eventlab.reading.values.members import Members
from eventlab.reading.values.where import parse_conditions

#: Past this many columns, only one with a usual name is looked at.
_MOST_GUESSED = 100


@dataclass(frozen=True)
class Layout:
    """The columns in each role. With no `source`, members meet one another."""

    source: str | None = None
    target: str | None = None
    members: str | None = None
    time: tuple[str, ...] = ()
    group: tuple[str, ...] = ()
    type: str | None = None
    #: How to split a cell of `members`, if it lists several.
    lists: Members | None = None
    #: The column that says whether a row adds a link or removes one.
    removals: str | None = None
    bipartite: bool = False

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
        time = time if table.saved.clock.get("kind") != "order" or options.time else ()
        # The link types answer to the name of the column that they came from, too.
        first_name = table.saved.record.get("columns", {}).get("type", "type")
        if "type" in table.columns and names.key(by or first_name) == names.key(first_name):
            by = "type"
    kind = find_column(table, by, "--by") if by else None
    content = {
        name: Content(table.sample[name])
        for at, name in enumerate(table.columns)
        if at < _MOST_GUESSED or name in (source, target) or names.is_known(name)
    }

    if options.member_sep and not members:
        raise EventlabError("--member-sep needs --members, to name the column that it splits.")
    if members and options.target:
        raise EventlabError("--members takes the place of --target. Give only one of them.")
    if not members and not (source and target):
        if table.standard:
            raise EventlabError(f"{table.name} has neither source and target nor members.")
        free = {name: each for name, each in content.items() if name not in (*time, *group)}
        source, target = find_ends(table, free, source, target, remarks)
    lists = Members(table.sample[members or target or ""], options.member_sep)
    if members:
        target = None
        _check_members(lists, bool(options.member_sep or source or group), bool(group))
    elif lists.are_lists and not table.saved:
        members, target = target, None
    nodes = [each for each in (source, target, members) if each]
    if len(set(nodes)) < len(nodes) or kind in nodes or set(time) & set(nodes):
        raise EventlabError(
            "One column is given two roles. Check --source, --target, --time, --by."
        )

    free = {name: each for name, each in content.items() if name not in (*nodes, kind)}
    if not (options.time or table.standard):
        time = find_time(table, free, nodes, remarks, grouped=bool(members or group))
        if options.time_format and not time:
            raise EventlabError(
                f"--time-format is given, but no column of {table.name} looks like time. "
                "Name it with --time."
            )
    listed = members and (options.member_sep or lists.are_lists)
    removals = table.removals if table.standard else _removals(free, options)
    bipartite = options.bipartite
    if bipartite is None:
        bipartite = table.bipartite or names.are_two_modes(source or "", target or "")
    if bipartite and not source:
        raise EventlabError("--bipartite needs sources and targets, and this log has only members.")
    return Layout(
        source, target, members, time, group, kind, lists if listed else None, removals, bipartite
    )


def _check_members(lists: Members, enough: bool, by_row: bool) -> None:
    if not by_row and lists.run_together:
        raise EventlabError(lists.run_together)
    if not (enough or lists.are_lists):
        raise EventlabError(
            f"--members needs {lists.advice} if a cell lists them all, "
            "or --group if each has a row of its own."
        )


def _removals(free: Free, options: Options) -> str | None:
    """A column of + and -, unless it is a rating or --where has its own use for it."""
    tested = {names.key(each.column) for each in parse_conditions(options.where)}
    spared = {"sign", "rating", "vote", "polarity", "sentiment", *tested}
    marks = (n for n in free if names.key(n) not in spared and free[n].adds_and_removes)
    return next(marks, None)


def joined(frame: pl.DataFrame, columns: tuple[str, ...]) -> pl.Series:
    """One column, or several as one text, such as a date and a clock. Null if any is empty."""
    if len(columns) == 1:
        return frame[columns[0]]
    parts = [as_text(frame[name]) for name in columns]
    counts = [at for at, name in enumerate(columns) if names.key(name) in names.CLOCK_PARTS]
    if counts and counts[0] and Content(parts[counts[0]].drop_nulls().head(100)).is_numbers:
        clock = [whole_floats(parts[at]).str.zfill(2) for at in counts]
        on_the_hour = [pl.lit("00")] * (len(clock) == 1)
        parts[counts[0] : counts[-1] + 1] = pl.select(
            pl.concat_str([*clock, *on_the_hour], separator=":")
        )
    # A spreadsheet gives a date a midnight, and a clock a day in 1899.
    parts[0] = parts[0].str.replace(r"[ T]00:00:00(\.0+)?$", "")
    parts[-1] = parts[-1].str.replace(r"^1899-12-3\d ", "")
    return pl.select(pl.concat_str(parts, separator=" ")).to_series()
