"""What is said of a log that was read: its record and warnings, with no id, and its remarks."""

from typing import Any

import numpy as np

from eventlab.events import EventLog
from eventlab.events.withholding import without_ids
from eventlab.reading.account import REASONS
from eventlab.reading.pipeline.scan import Scan
from eventlab.reading.table import EMPTY, shown
from eventlab.runtime.progress import spans

_ALWAYS_COUNTED = ("self_loop", "missing_node", "missing_time")


def record_of(log: EventLog, scan: Scan, spelling: str | None, was_sorted: bool) -> dict[str, Any]:
    """The "input" of a result. Its rows are always those kept plus those dropped."""
    entries, options = scan.entries, scan.options.given()
    if "where" in options:
        options["where"] = [each.spelled() for each in scan.conditions]
    if "links_per_group" in options:
        options["seed"] = scan.options.seed
    else:
        options.pop("seed", None)
    if "reader" in options:
        options["reader"] = getattr(options["reader"], "name", options["reader"])
    counts = {reason: entries.dropped[reason] for reason in [*REASONS, *entries.dropped]}
    record = {
        "source": scan.name,
        "rows": scan.rows,
        "kept": entries.rows(),
        "events": len(log),
        "directed": log.directed,
        "tied_share": 0.0 if log.time is None else _tied(log.time) / len(log),
        "columns": scan.layout.record(),
        "dropped": {reason: n for reason, n in counts.items() if n or reason in _ALWAYS_COUNTED},
        "span": None if log.time is None else [_plain(log.time[0]), _plain(log.time[-1])],
        "sorted": was_sorted,
        "grouped": log.group is not None,
        "options": options,
    }
    optional = {
        "clock": log.time is not None and log.clock.to_dict(),
        "bipartite": log.bipartite,
        "time_format": spelling,
        "stopped_early": scan.stopped_early,
        "members_dropped": {reason: count for reason, count in entries.thinned.items() if count},
        "warnings": list(dict.fromkeys(scan.warnings + _warnings(scan, log))),
        "made_by": scan.saved.record.get("made_by"),
        "saved_from": scan.saved.record,
    }
    return without_ids(record | {key: value for key, value in optional.items() if value})


def _warnings(scan: Scan, log: EventLog) -> list[str]:
    # Those that suggest an option are found anew.
    found = [each for each in scan.saved.record.get("warnings", ()) if "--" not in each]
    for column in dict.fromkeys(each.column for each in scan.conditions if each.unmet):
        found.append(f"A test of column {shown(column)} names a value that no row holds.")
    if scan.times and scan.times.mixes_zones:
        found.append("Some times have an offset and some have none; those were read as UTC.")
    if scan.layout.lists and scan.layout.lists.doubt:
        found.append(scan.layout.lists.doubt)
    pairs = log.directed and scan.layout.target and not log.bipartite
    if pairs and "made_by" not in scan.saved.record and _runs_one_way(log):
        among = "" if len(log) <= 10**6 else " in the first million events"
        found.append(
            f"No edge is used both ways{among}. If the order of a row's two nodes means nothing, "
            "give --undirected."
        )
    return found


def _runs_one_way(log: EventLog) -> bool:
    for count in (10**4, 10**6):  # Most logs show an answer soon.
        one, other = (end[:count].astype(np.int64) for end in (log.source, log.target))
        edges = np.sort(
            (np.minimum(one, other) << 32 | np.maximum(one, other)) << 1 | (one < other)
        )
        steps = edges[1:] ^ edges[:-1]
        if (steps == 1).any():
            return False
    return bool(np.count_nonzero(steps) >= 10)


def unmet_tests(scan: Scan) -> list[str]:
    return [
        f"--where names {shown(value)}, which no row holds in column {shown(each.column)}."
        for each in scan.conditions
        for value in each.unmet[:3]
    ]


def remarks_on(scan: Scan, log: EventLog) -> list[str]:
    """What may be amiss with the log. These sentences may name nodes."""
    remarks = unmet_tests(scan)
    if scan.nodes.floats:
        remarks.append("Ids that were saved as floats, such as 7.0, were read as integers.")
    if scan.nodes.wide:
        remarks.append("Ids in full-width digits were read as plain numbers.")
    if scan.nodes.look_alikes:
        remarks.append("Ids that differ only in how an accent or a space is encoded were merged.")
    if (ids := log.labels) is None or ids.dtype.is_integer():
        return remarks
    odd = ids.filter(ids.is_in(EMPTY))
    if ids.head(200).str.contains(r"^\+?\d+$").sum() > 0.9 * min(200, log.nodes):
        odd = ids.filter(~ids.str.contains(r"^[-+]?\d+$"))
    if len(odd) and not log.bipartite:
        remarks.append(
            f"Read as nodes: {', '.join(map(shown, odd[:3]))}{', ...' * (len(odd) > 3)}. "
            "If such an id marks a gap or a total, leave it out with --exclude-nodes."
        )
    for mark in "@+":
        marked = ids.filter(ids.str.starts_with(mark)).str.slice(1)
        if len(marked) and len(both := marked.filter(marked.is_in(ids.implode()))):
            remarks.append(
                f"{shown(mark + both[0])} and {shown(both[0])} are two nodes. If they are "
                f"one, write every id with its {mark} or every id without."
            )
    return remarks


def _tied(time: np.ndarray) -> int:
    """How many events share their time with another."""
    ticks, count, last_tied = time.view(np.int64) if time.dtype.kind == "M" else time, 0, False
    for start, stop in spans(len(time) - 1, "Counting ties"):
        tied = ticks[start + 1 : stop + 1] == ticks[start:stop]
        runs = np.count_nonzero(tied[1:] > tied[:-1]) + (tied[0] > last_tied)
        count, last_tied = count + int(np.count_nonzero(tied) + runs), tied[-1]
    return count


def _plain(moment: Any) -> Any:
    if moment.dtype.kind != "M":
        return moment.item()
    return str(moment).rstrip("0").rstrip(".") + "Z"
