"""Groups: their order, their members, and the pairs that they become."""

import shutil
import tempfile
from collections.abc import Iterator

import numpy as np

from eventlab.errors import EventlabError
from eventlab.events.building.entries import Entries, run_starts
from eventlab.runtime import memory
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans
from eventlab.text import counted, percent

#: The least memory that measuring takes for each edge.
_BYTES_PER_EDGE = 40
#: Events sampled at once. It shapes the random draws, so it is fixed.
_CHUNK = 1 << 20
_WAY_OUT = "Give --links-per-group, or leave the largest out with --max-group-size."


def rank_groups(entries: Entries, share_time: bool) -> int:
    """Replace each group's code by the position of its first entry, which breaks ties in time.

    With `share_time`, a group's entries all take its earliest time; returns how many changed.
    """
    group, moved = entries["group"], 0
    first = np.full(int(group.max(initial=0)) + 1, len(group))
    for part in entries.parts("Finding groups"):
        np.minimum.at(first, group[part], np.arange(part.start, part.stop))
    if share_time and "time" in entries:
        time = entries["time"]
        earliest = np.full(len(first), time.max(initial=0))
        for part in entries.parts("Finding groups"):
            np.minimum.at(earliest, group[part], time[part])
        for part in entries.parts("Finding groups"):
            moved += int(np.count_nonzero(time[part] != earliest[group[part]]))
            time[part] = earliest[group[part]]
    for part in entries.parts("Finding groups"):
        group[part] = first[group[part]]
    return moved


def number_groups(entries: Entries) -> None:
    """Number the sorted entries' groups from 0. Events at different times are never one group."""
    count = 0
    for part in entries.parts("Finding groups", whole="group"):
        group = entries["group"][part]
        new = group[1:] != group[:-1]
        if "time" in entries:
            new |= np.diff(entries["time"][part]) != 0
        group[0], group[1:] = count, count + np.cumsum(new)
        count = int(group[-1]) + 1


def drop_repeated_members(entries: Entries) -> None:
    last_group = np.full(int(entries["target"].max(initial=0)) + 1, -1)

    def repeated(part: slice) -> np.ndarray:
        marks = np.empty(part.stop - part.start, bool)
        _mark_repeats(entries["target"][part], entries["group"][part], last_group, marks)
        return marks

    entries.drop("repeated_member", repeated, whole="group")


@kernel
def _mark_repeats(
    member: np.ndarray, group: np.ndarray, last_group: np.ndarray, marks: np.ndarray
) -> None:
    for entry in range(len(member)):
        marks[entry] = last_group[member[entry]] == group[entry]
        last_group[member[entry]] = group[entry]


def member_counts(entries: Entries, part: slice) -> np.ndarray:
    """For each entry of whole groups, how many nodes its group has."""
    group = entries["group"][part]
    lengths = np.diff(run_starts(group), append=len(group))
    if "source" not in entries:
        return np.repeat(lengths, lengths)
    run = np.repeat(np.arange(len(lengths)), lengths) << 32
    present = np.sort(np.r_[run | entries["source"][part], run | entries["target"][part]])
    return np.repeat(np.bincount(present[run_starts(present)] >> 32), lengths)


def _bounds(entries: Entries) -> np.ndarray:
    """Where each group starts, and where the last ends."""
    parts = entries.parts("Finding groups", whole="group")
    starts = [part.start + run_starts(entries["group"][part]) for part in parts]
    return np.concatenate([*starts, [len(entries)]])


def _links_kept(pairs: np.ndarray, links: int | str | None, rng: np.random.Generator) -> np.ndarray:
    if links is None:
        return pairs
    if isinstance(links, int):
        return np.minimum(pairs, min(links, 1 << 62))
    # Rounding the running total keeps the share of the whole log, and of each group on average.
    total = np.floor(np.cumsum(pairs) * (float(links[:-1]) / 100) + rng.random())
    return np.minimum(pairs, np.diff(total, prepend=0).astype(np.int64))


def to_events(
    entries: Entries, links: int | str | None, limit: int | None, seed: int
) -> dict[str, np.ndarray]:
    """The first `limit` events of the groups, with `links` of each group's pairs.

    A group of members becomes its ordered pairs, in the order of two nested loops.
    The rows that give no event are dropped from `entries`, and counted.
    """
    bounds = _bounds(entries)
    sizes, cliques = np.diff(bounds), "source" not in entries
    pairs = sizes * (sizes - 1) if cliques else sizes
    rng = np.random.default_rng(seed)
    kept = _links_kept(pairs, links, rng)
    ends = np.cumsum(kept)
    total = int(min(ends[-1], limit or ends[-1]))
    if cliques:
        _refuse_too_many(entries, sizes, np.diff(np.minimum(ends, total), prepend=0), total)

    names = [name for name in ("source", "target", "time", "group", "type") if name in entries]
    types = {"source": np.dtype(np.int32)} | {name: entries[name].dtype for name in names}
    events = {name: memory.event_array(total, dtype) for name, dtype in types.items()}
    unused = None if cliques else np.ones(len(entries), bool)
    chosen = _every_pair(ends, total) if links is None else _some_pairs(pairs, kept, total, rng)
    part = slice(0, 0)
    for group, pair in chosen:
        entry, part = bounds[group], slice(part.stop, part.stop + len(pair))
        if unused is None:
            ends_here = events["source"][part], events["target"][part]
            _ends_of_pairs(entries["target"], entry, sizes[group], pair, *ends_here)
        else:
            entry = entry + pair
            unused[entry] = False
        for name in names:
            if name != "target" or not cliques:
                events[name][part] = entries[name][entry]

    if unused is None:
        unused = np.repeat(kept == 0, sizes)
    if total < ends[-1]:
        entries.keep_first(int(bounds[ends.searchsorted(total) + 1]))
    entries.drop("not_sampled", lambda part: unused[part])
    return events


@kernel
def _ends_of_pairs(
    member: np.ndarray,
    first: np.ndarray,
    size: np.ndarray,
    pair: np.ndarray,
    source: np.ndarray,
    target: np.ndarray,
) -> None:
    # The inner loop has size - 1 steps, since it passes over the member of the outer one.
    for event in range(len(pair)):
        outer, inner = divmod(pair[event], size[event] - 1)
        source[event] = member[first[event] + outer]
        target[event] = member[first[event] + inner + (inner >= outer)]


def _every_pair(ends: np.ndarray, total: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Chunks of events, as their group and their position among its pairs."""
    starts = np.r_[0, ends]
    for start, stop in spans(total, "Pairing members", _CHUNK // 8):
        first, last = ends.searchsorted([start, stop - 1], "right")
        counts = np.diff(starts[first : last + 2].clip(start, stop))
        group = np.repeat(np.arange(first, last + 1), counts)
        yield group, np.arange(start, stop) - starts[group]


def _some_pairs(
    pairs: np.ndarray, kept: np.ndarray, total: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """As `_every_pair`, for a uniform sample of `kept` pairs from each group."""
    ends, first, done = np.cumsum(kept), 0, 0
    for _, stop in spans(int(ends[-1]), "Sampling pairs", _CHUNK):
        last = int(ends.searchsorted(stop, "right"))
        if last > first and done < total:
            group, pair = _sample(pairs[first:last], kept[first:last], rng)
            yield first + group[: total - done], pair[: total - done]
            first, done = last, done + len(pair)


def _sample(
    pairs: np.ndarray, kept: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    memory.require_memory(64 * int(kept.sum()), "Sampling one group's pairs", _WAY_OUT)
    starts = np.cumsum(pairs) - pairs
    # Draw, then draw again for each repeat. No pair is favoured, so every subset is as likely.
    # Where most pairs stay, draw the ones that go, so that repeats are never the rule.
    most = 2 * kept > pairs
    group = np.repeat(np.arange(len(pairs)), np.where(most, pairs - kept, kept))
    drawn, again = np.empty(len(group), np.int64), np.arange(len(group))
    unsettled = np.arange(len(group))
    while len(again):
        drawn[again] = starts[group[again]] + rng.integers(pairs[group[again]])
        drawn[unsettled] = values = np.sort(drawn[unsettled])
        again = unsettled[1:][values[1:] == values[:-1]]
        unsettled = unsettled[np.isin(group[unsettled], group[again], kind="table")]
    counts = np.where(most, pairs, 0)
    offsets = np.cumsum(counts) - counts
    whole = np.repeat(starts - offsets, counts) + np.arange(counts.sum())
    going = most[group]
    staying = np.delete(whole, (drawn - (starts - offsets)[group])[going])
    group = np.repeat(np.arange(len(pairs)), kept)
    return group, np.sort(np.r_[drawn[~going], staying]) - starts[group]


def _refuse_too_many(entries: Entries, sizes: np.ndarray, kept: np.ndarray, total: int) -> None:
    if total < 1e6:
        return
    work = f"Pairing groups of up to {counted(int(sizes.max()), 'member')} into {total:,} events"
    # A node has at least the partners that its largest group gives it.
    partners = np.zeros(int(entries["target"].max()) + 1, np.int64)
    np.maximum.at(partners, entries["target"], np.repeat(kept // sizes, sizes))
    memory.require_memory(_BYTES_PER_EDGE * int(partners.sum()) / 2, work, _WAY_OUT)
    size, free = 24 * total, shutil.disk_usage(tempfile.gettempdir()).free
    if 8 * total > memory.LARGEST_IN_MEMORY and size > free:
        raise EventlabError(
            f"{work} needs {memory.format_bytes(size)} of scratch files, and TMPDIR has "
            f"{memory.format_bytes(free)} free. {_WAY_OUT}"
        )


def swamping_group(source: np.ndarray, target: np.ndarray, group: np.ndarray) -> list[str]:
    """A warning of a group that has a tenth of the log's edges or more, if there is one."""
    events = Entries({"source": source, "target": target, "group": group})
    bounds = _bounds(events)
    largest = int(np.diff(bounds).argmax())
    inside = slice(int(bounds[largest]), int(bounds[largest + 1]))
    if inside.stop - inside.start < 100 or len(bounds) == 2:
        return []

    def edges(part: slice) -> np.ndarray:
        one, other = source[part].astype(np.int64), target[part]
        keys = np.sort(np.minimum(one, other) << 32 | np.maximum(one, other))
        return keys[run_starts(keys)]

    # Of a vast group, the first events show the members and the count gives the edges.
    shown = slice(inside.start, min(inside.stop, inside.start + 8 * _CHUNK))
    own = len(edges(shown)) if shown == inside else (inside.stop - inside.start) // 2
    others = np.empty(0, np.int64)
    for part in events.parts("Checking groups"):
        if part.start < inside.start or part.stop > inside.stop:
            others = np.sort(np.r_[others, edges(part)])
            others = others[run_starts(others)]
        if len(others) > 10 * own:
            return []
    share = own / (len(np.union1d(others, edges(shown))) if shown == inside else len(others) + own)
    members = len(np.union1d(source[shown], target[shown]))
    if share < 0.1:
        return []
    return [
        f"One group of {members:,} members has {percent(share)} of the edges, and will swamp "
        f"the results. Leave it out with --max-group-size {members - 1}, or thin every group "
        "with --links-per-group."
    ]
