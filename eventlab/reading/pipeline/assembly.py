"""From the entries of a scan to an `EventLog`: clean, sort, select, pair and number."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.events import EventLog, Origin
from eventlab.events.building.duplicates import duplicate_share, duplicates
from eventlab.events.building.entries import Entries
from eventlab.events.building.order import sort
from eventlab.events.spellings import spelled_as
from eventlab.reading import account
from eventlab.reading.pipeline import timing
from eventlab.reading.pipeline.record import record_of, remarks_on, unmet_tests
from eventlab.reading.pipeline.scan import Scan
from eventlab.reading.table import shown
from eventlab.reading.values.ids import MISSING
from eventlab.reading.values.members import refuse_lists
from eventlab.reading.values.rounded import refuse_fifteen_digits
from eventlab.text import counted, percent

_MANY_DUPLICATES = 0.02
_MOST_TYPES = 1000
_NO_TYPE = "(none)"


def assemble(scan: Scan) -> EventLog:
    """The log that `scan` holds. Its origin has the record, and the guesses and pointers."""
    options, entries, layout = scan.options, scan.entries, scan.layout
    directed = not (options.undirected or scan.first.undirected)
    _require_events(scan, len(entries))
    spelling = scan.times.finish() if scan.times else None
    timing.clean_times(scan, spelling)
    _clean_nodes(scan)
    type_names = _name_types(scan)
    was_sorted = not _put_in_order(scan)
    _require_events(scan, len(entries))
    clock = timing.clock_of(scan)
    timing.select_period(scan, clock, spelling)
    if "group" in entries:
        _clean_groups(scan, numbered=scan.has_saved_groups and was_sorted)
    elif options.links_per_group or options.max_group_size:
        raise EventlabError(
            "--links-per-group and --max-group-size are for groups, and this log has none. "
            "Give --members or --group."
        )
    _require_events(scan, len(entries))
    _handle_duplicates(scan, directed)
    events = _events(scan)
    _require_events(scan, len(events["target"]))

    from eventlab.events.numbering import number_in_place  # Last, since numba is slow to import.

    codes = number_in_place(events["source"], events["target"])
    labels = scan.nodes.labels(codes // 2 if layout.bipartite else codes)
    if not scan.first.saved:
        refuse_fifteen_digits(labels, scan.name)
    if not scan.first.standard and layout.source and not layout.lists:
        refuse_lists(labels, scan.name, layout.source, layout.nodes[1])
    if "group" in events:
        from eventlab.events.building.groups import swamping_group

        scan.warnings += swamping_group(events["source"], events["target"], events["group"])
    log = EventLog(
        events["source"],
        events["target"],
        len(codes),
        time=events["time"].view(scan.times.numpy_type) if scan.times else None,
        labels=labels,
        directed=directed,
        group=None if options.ungrouped else events.get("group"),
        type=events.get("type"),
        type_names=type_names,
        clock=clock,
        bipartite=layout.bipartite,
        node_table=scan.saved.node_table,
    )
    record = record_of(log, scan, spelling, was_sorted)
    said = [*scan.remarks, *remarks_on(scan, log), *record.get("warnings", ())]
    return log.with_origin(Origin(record, tuple(dict.fromkeys(said))))


def _require_events(scan: Scan, count: int) -> None:
    if not count:
        lists = scan.layout.lists
        causes = unmet_tests(scan) + ([lists.doubt] if lists and lists.doubt else [])
        losses = account.losses(scan.rows, scan.entries.dropped)
        raise EventlabError("\n".join([f"{scan.name} has no events. {losses}", *causes[:1]]))


def _apply(entries: Entries, names: Sequence[str], meanings: np.ndarray | None) -> None:
    if meanings is None:
        return
    for part in entries.parts("Tidying ids"):
        for name in names:
            entries[name][part] = meanings[entries[name][part]]


def _clean_nodes(scan: Scan) -> None:
    entries = scan.entries
    ends = [name for name in ("source", "target") if name in entries]
    _apply(entries, ends, scan.nodes.meanings())
    if min(entries[end].min() for end in ends) == MISSING:
        entries.drop("missing_node", lambda p: np.any([entries[e][p] == MISSING for e in ends], 0))
    if scan.options.exclude_nodes:
        unwanted = _excluded(scan, ends)
        entries.drop("excluded_node", lambda p: np.any([unwanted[entries[e][p]] for e in ends], 0))
    for part in entries.parts("Tidying ids") if scan.layout.bipartite else ():
        # Even codes for sources and odd ones for targets keep the two kinds apart.
        entries["source"][part] *= 2
        entries["target"][part] = 2 * entries["target"][part] + 1
    if "source" in entries:
        entries.drop("self_loop", lambda part: entries["source"][part] == entries["target"][part])


def _excluded(scan: Scan, ends: list[str]) -> np.ndarray:
    """Marks the codes of --exclude-nodes. "Cruz, F." is one if the log has it, and else two."""
    entries, given = scan.entries, scan.options.exclude_nodes
    marks = np.zeros(max(int(entries[end].max(initial=0)) for end in ends) + 1, bool)
    for end in ends:
        for part in entries.parts("Finding ids"):
            marks[entries[end][part]] = True
    ids = scan.nodes.labels(codes := np.flatnonzero(marks)).cast(pl.String)
    names: list[str] = []
    for each, whole in zip(given, spelled_as(ids, pl.Series(given)), strict=True):
        names += [each] if whole else re.split(r"\s*,\s*", each.strip(", "))
    found = spelled_as(ids, pl.Series(names))
    if absent := [shown(name) for name, id in zip(names, found, strict=True) if not id]:
        scan.remarks.append(f"--exclude-nodes names {', '.join(absent[:5])}, which no row holds.")
    marks[codes] = ids.is_in(found.implode())
    return marks


def _name_types(scan: Scan) -> tuple[str, ...]:
    """Turn the codes of types into positions among their sorted names."""
    entries = scan.entries
    if "type" not in entries:
        return ()
    _apply(entries, ["type"], scan.types.meanings())
    parts = entries.parts("Finding types")
    codes = np.unique(np.concatenate([[-1], *(np.unique(entries["type"][p]) for p in parts)]))[1:]
    if len(codes) > _MOST_TYPES:
        raise EventlabError(
            f"--by {scan.layout.type} has {len(codes):,} values, and the most is {_MOST_TYPES:,}. "
            "Choose a column that sorts events into a few kinds."
        )
    found = dict(zip(codes.tolist(), map(str, scan.types.labels(codes)), strict=True))
    if entries["type"].min(initial=0) == MISSING:
        found[MISSING] = _NO_TYPE
    saved = scan.saved.types if scan.layout.type == "type" else []
    fresh = sorted(set(found.values()) - set(saved), key=lambda n: (n.isdigit() and len(n), n))
    names = [*saved, *fresh]
    positions = np.zeros(int(codes.max(initial=0)) + 2, np.int32)
    positions[list(found)] = [names.index(name) for name in found.values()]
    _apply(entries, ["type"], positions)
    return tuple(names)


def _put_in_order(scan: Scan) -> bool:
    """Sort by time, and bring each group together. Says whether any entry moved."""
    entries = scan.entries
    keys = ["time"] if "time" in entries else []
    if scan.layout.group and not scan.has_saved_groups:
        from eventlab.events.building.groups import rank_groups

        _apply(entries, ["group"], scan.groups.meanings())
        entries.drop("missing_group", lambda part: entries["group"][part] == MISSING)
        if moved := rank_groups(entries, share_time="source" not in entries):
            scan.warnings.append(
                f"{counted(moved, 'member')} had a later time than their group, and took its "
                "earliest. If a group's name is reused, give --group NAME,TIME."
            )
        keys.append("group")
    return sort(entries, keys)


def _clean_groups(scan: Scan, numbered: bool) -> None:
    from eventlab.events.building import groups

    entries, largest = scan.entries, scan.options.max_group_size
    if not numbered:
        groups.number_groups(entries)
    if scan.layout.members:
        groups.drop_repeated_members(entries)
    if "source" not in entries:
        entries.drop("lone_member", lambda p: groups.member_counts(entries, p) < 2, "group")
        for part in entries.parts("Finding groups", "group") if "type" in entries else ():
            if (np.diff(entries["type"][part]) != 0)[np.diff(entries["group"][part]) == 0].any():
                raise EventlabError(
                    f"--by {scan.layout.type} differs between the members of one group, "
                    "so their links have no one type. Choose a column that describes the group."
                )
    if largest:
        entries.drop("large_group", lambda p: groups.member_counts(entries, p) > largest, "group")


def _handle_duplicates(scan: Scan, directed: bool) -> None:
    entries = scan.entries
    if scan.options.dedupe:
        if "time" not in entries:
            raise EventlabError(
                "--dedupe needs times: in a log with only row order, a repeated row is a new event."
            )
        entries.drop("duplicate", lambda part: duplicates(entries, part, directed), whole="time")
    elif "time" in entries and (share := duplicate_share(entries, directed)) >= _MANY_DUPLICATES:
        scan.warnings.append(
            f"About {percent(share)} of the rows are duplicates, with the time and the nodes of an "
            "earlier row. They count as repeated events; --dedupe drops them."
        )


def _events(scan: Scan) -> dict[str, Any]:
    entries, options = scan.entries, scan.options
    if "source" not in entries or options.links_per_group:
        from eventlab.events.building.groups import to_events

        return to_events(entries, options.links_per_group, options.head, options.seed)
    if options.head and options.head < len(entries):
        entries.keep_first(options.head)
        if len(entries) < 1 << 24:  # Let go of the rest.
            return {name: column.copy() for name, column in entries.columns.items()}
    return entries.columns
