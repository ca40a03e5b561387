"""From gathered entries to an `EventLog`: clean, sort, select, pair and number."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.events import Clock, EventLog, Origin
from eventlab.events.clock import find_zone
from eventlab.reading import account
from eventlab.reading.entries import Entries
from eventlab.reading.epochs import epoch_unit
from eventlab.reading.gathering import Gathering
from eventlab.reading.ids import EXCLUDED, MISSING, Ids
from eventlab.reading.selecting import duplicate_share, duplicates, select_period
from eventlab.reading.sorting import sort
from eventlab.reading.table import EMPTY, shown
from eventlab.text import counted, percent

_MANY_DUPLICATES = 0.02
_MOST_TYPES = 1000
_NO_TYPE = "(none)"


def build(read: Gathering, name: str) -> EventLog:
    """The log that `read` holds. Its origin has the record, and the guesses and pointers."""
    options, entries, clock, remarks = read.options, read.entries, read.clock, read.remarks
    directed = not (options.undirected or read.first.undirected)

    def require_events(count: int) -> None:
        if not count:
            losses = account.losses(read.rows, entries.dropped)
            cause = f"\n{read.doubt}" if read.doubt and entries.dropped["lone_member"] else ""
            raise EventlabError(f"{name} has no events. {losses}{cause}")

    require_events(len(entries))
    spelling = clock.finish() if clock else None
    dtype = clock.numpy_type if clock else np.dtype(np.int64)
    bipartite = options.bipartite or read.first.bipartite
    _clean_nodes(read, bipartite)
    if clock and dtype.kind == "M" and options.time_zone and not clock.zones:
        _from_wall_clock(entries, dtype, options.time_zone)
    type_names = _name_types(read)
    was_sorted = not _put_in_order(read)
    if "time" in entries and len(entries) and dtype.kind != "M":
        _refuse_mixed_units(entries["time"], name)
    select_period(entries, dtype, options, spelling)
    if "group" in entries:
        _clean_groups(read, numbered=read.has_saved_groups and was_sorted)
    elif options.links_per_group or options.max_group_size:
        raise EventlabError(
            "--links-per-group and --max-group-size are for groups, and this log has none. "
            "Give --members or --group."
        )
    require_events(len(entries))
    _handle_duplicates(read, directed)
    events = _events(read)
    require_events(len(events["target"]))

    from eventlab.events.numbering import number_in_place  # Last, since numba is slow to import.

    codes = number_in_place(events["source"], events["target"])
    labels = read.nodes.labels(codes // 2 if bipartite else codes)
    time = events["time"].view(dtype) if clock else None
    if "group" in events:
        from eventlab.reading.groups import swamping_group

        if pointer := swamping_group(events["source"], events["target"], events["group"]):
            remarks.append(pointer)
    log = EventLog(
        events["source"],
        events["target"],
        len(codes),
        time=time,
        clock=_clock_of(read, time),
        bipartite=bipartite,
        labels=labels,
        directed=directed,
        group=None if options.ungrouped else events.get("group"),
        type=events.get("type"),
        type_names=type_names,
    )
    record = account.record_of(log, read, name, spelling, was_sorted)
    record["warnings"] = list(read.warnings)
    said = tuple(dict.fromkeys(remarks + record["warnings"] + _remarks_on_values(read, log)))
    return log.with_origin(Origin(record, said))


def _apply(entries: Entries, names: Sequence[str], meanings: np.ndarray | None) -> None:
    if meanings is None:
        return
    for part in entries.parts("Tidying ids"):
        for name in names:
            entries[name][part] = meanings[entries[name][part]]


def _from_wall_clock(entries: Entries, dtype: np.dtype, zone: str) -> None:
    for part in entries.parts("Placing times"):
        wall = entries["time"][part].view(dtype)
        if (offset := find_zone(zone).utcoffset(None)) is not None:
            wall -= np.timedelta64(int(offset.total_seconds()), "s")
            continue
        hour = pl.duration(hours=1)
        at, before = (
            each.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")
            for each in (pl.col("t"), pl.col("t") - hour)
        )
        placed = pl.DataFrame({"t": wall}).select(at.fill_null(before + hour))
        wall[:] = placed.to_series().to_numpy()


def _clock_of(read: Gathering, time: np.ndarray | None) -> Clock:
    unit, zone = read.options.time_unit, read.options.time_zone
    if time is not None and read.clock:
        if not zone and len(read.clock.zones) == 1 and not read.first.saved:
            [zone] = read.clock.zones
        if not unit and time.dtype.kind != "M" and 1800 <= time[0] <= time[-1] <= 2100:
            unit = "y"
    return Clock.of(time, unit, zone)


def _clean_nodes(read: Gathering, bipartite: bool) -> None:
    entries = read.entries
    ends = [name for name in ("source", "target") if name in entries]
    excluded = _excluded(read, ends) if read.options.exclude_nodes else []
    meanings = read.nodes.meanings(excluded)
    _apply(entries, ends, meanings)
    if min(entries[end].min() for end in ends) < 0:
        entries.drop("missing_node", lambda p: np.any([entries[e][p] == MISSING for e in ends], 0))
        entries.drop("excluded_node", lambda p: np.any([entries[e][p] < 0 for e in ends], 0))
    if bipartite and "source" not in entries:
        raise EventlabError("--bipartite needs sources and targets, and this log has only members.")
    for part in entries.parts("Tidying ids") if bipartite else ():
        entries["source"][part] *= 2
        entries["target"][part] = 2 * entries["target"][part] + 1
    if "source" in entries:
        entries.drop("self_loop", lambda part: entries["source"][part] == entries["target"][part])


def _excluded(read: Gathering, ends: list[str]) -> list[str]:
    """The ids of --exclude-nodes. "Cruz, F." is one if the log has it, and otherwise two."""
    split = {each: re.split(r"\s*,\s*", each.strip(", ")) for each in read.options.exclude_nodes}
    present = _present(read.nodes, read.entries, ends, [*split, *chain(*split.values())])
    excluded = [name for each in split for name in ([each] if each in present else split[each])]
    if absent := [shown(name) for name in excluded if name not in present]:
        read.remarks.append(f"--exclude-nodes names {', '.join(absent[:5])}, which no row holds.")
    return excluded


def _present(ids: Ids, entries: Entries, ends: list[str], names: list[str]) -> set[str]:
    """Those of `names` that are the id of some entry."""
    tidy, marked = ids.meanings([]), ids.meanings(names)
    assert marked is not None
    used = np.zeros(len(marked), bool)
    for end in ends:
        for part in entries.parts("Finding ids"):
            used[entries[end][part]] = True
    codes = np.flatnonzero(used & (marked == EXCLUDED))
    return set(map(str, ids.labels(codes if tidy is None else tidy[codes])))


def _name_types(read: Gathering) -> tuple[str, ...]:
    """Turn the codes of types into positions among their sorted names."""
    entries = read.entries
    if "type" not in entries:
        return ()
    _apply(entries, ["type"], read.types.meanings())
    parts = entries.parts("Finding types")
    codes = np.unique(np.concatenate([[-1], *(np.unique(entries["type"][p]) for p in parts)]))[1:]
    if len(codes) > _MOST_TYPES:
        raise EventlabError(
            f"--by {read.layout.type} has {len(codes):,} values, and the most is {_MOST_TYPES:,}. "
            "Choose a column that sorts events into a few kinds."
        )
    found = dict(zip(codes.tolist(), map(str, read.types.labels(codes)), strict=True))
    if entries["type"].min(initial=0) == MISSING:
        found[MISSING] = _NO_TYPE
    saved = (read.first.saved or {}).get("types", []) if read.layout.type == "type" else []
    fresh = sorted(set(found.values()) - set(saved), key=lambda n: (n.isdigit() and len(n), n))
    names = [*saved, *fresh]
    positions = np.zeros(int(codes.max(initial=0)) + 2, np.int32)
    positions[list(found)] = [names.index(name) for name in found.values()]
    _apply(entries, ["type"], positions)
    return tuple(names)


def _put_in_order(read: Gathering) -> bool:
    """Sort by time, and bring each group together. Says whether any entry moved."""
    entries = read.entries
    keys = ["time"] if "time" in entries else []
    if read.layout.group and not read.has_saved_groups:
        from eventlab.reading.groups import rank_groups

        _apply(entries, ["group"], read.groups.meanings())
        entries.drop("missing_group", lambda part: entries["group"][part] == MISSING)
        if moved := rank_groups(entries, share_time="source" not in entries):
            read.remarks.append(
                f"{counted(moved, 'member')} had a later time than their group, and took its "
                "earliest. If a group's name is reused, give --group NAME,TIME."
            )
        keys.append("group")
    return sort(entries, keys)


def _refuse_mixed_units(time: np.ndarray, name: str) -> None:
    first, last = time[0].item(), time[-1].item()
    units = epoch_unit(first, first), epoch_unit(last, last)
    if units[0] and units[1] and units[0] != units[1]:
        following = time[time.searchsorted(time.dtype.type(first * 10))].item()
        if epoch_unit(following, following):
            raise EventlabError(
                f"{name} mixes units of time, as in {first} and {last}, so its order would be "
                "wrong. Write all the times in one unit."
            )


def _clean_groups(read: Gathering, numbered: bool) -> None:
    from eventlab.reading import groups

    entries, largest = read.entries, read.options.max_group_size
    if not numbered:
        groups.number_groups(entries)
    if read.layout.members:
        groups.drop_repeated_members(entries)
    if "source" not in entries:
        entries.drop("lone_member", lambda p: groups.member_counts(entries, p) < 2, "group")
        for part in entries.parts("Finding groups", "group") if "type" in entries else ():
            if (np.diff(entries["type"][part]) != 0)[np.diff(entries["group"][part]) == 0].any():
                raise EventlabError(
                    f"--by {read.layout.type} differs between the members of one group, "
                    "so their links have no one type. Choose a column that describes the group."
                )
    if largest:
        entries.drop("large_group", lambda p: groups.member_counts(entries, p) > largest, "group")


def _handle_duplicates(read: Gathering, directed: bool) -> None:
    entries = read.entries
    if read.options.dedupe:
        if "time" not in entries:
            raise EventlabError(
                "--dedupe needs times: in a log with only row order, a repeated row is a new event."
            )
        entries.drop("duplicate", lambda part: duplicates(entries, part, directed), whole="time")
    elif "time" in entries and (share := duplicate_share(entries, directed)) >= _MANY_DUPLICATES:
        read.remarks.append(
            f"About {percent(share)} of the rows are duplicates, with the time and the nodes of an "
            "earlier row. They count as repeated events; --dedupe drops them."
        )


def _events(read: Gathering) -> dict[str, Any]:
    entries, options = read.entries, read.options
    if "source" not in entries or options.links_per_group:
        from eventlab.reading.groups import to_events

        return to_events(entries, options.links_per_group, options.head, options.seed)
    if options.head and options.head < len(entries):
        entries.keep_range("after_head", 0, options.head)
        if len(entries) < 1 << 24:  # Let go of the rest.
            return {name: column.copy() for name, column in entries.columns.items()}
    return entries.columns


def _remarks_on_values(read: Gathering, log: EventLog) -> list[str]:
    remarks = [read.doubt] if read.doubt else []
    if read.nodes.floats:
        remarks.append("Ids that were saved as floats, such as 7.0, were read as integers.")
    if read.clock and read.clock.mixes_zones:
        remarks.append("Some times have an offset and some have none; those were read as UTC.")
    if read.nodes.look_alikes:
        remarks.append("Ids that differ only in how an accent or a space is encoded were merged.")
    if log.labels is not None and not log.labels.dtype.is_integer():
        odd = log.labels.filter(log.labels.is_in(EMPTY))
        if log.labels.head(200).str.contains(r"^\+?\d+$").sum() > 0.9 * min(200, log.nodes):
            odd = log.labels.filter(~log.labels.str.contains(r"^[-+]?\d+$"))
        if len(odd):
            remarks.append(
                f"Read as nodes: {', '.join(map(shown, odd[:3]))}{', ...' * (len(odd) > 3)}. "
                "If such an id marks a gap or a total, leave it out with --exclude-nodes."
            )
        for mark in "@+":
            marked = log.labels.filter(log.labels.str.starts_with(mark)).str.slice(1)
            if len(marked) and len(both := marked.filter(marked.is_in(log.labels.implode()))):
                remarks.append(
                    f"{shown(mark + both[0])} and {shown(both[0])} are two nodes. If they are "
                    f"one, write every id with its {mark} or every id without."
                )
    return remarks
