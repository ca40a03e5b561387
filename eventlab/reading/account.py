"""The account of what was read: a record that holds no id, and its sentences."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

from eventlab.reading.epochs import epoch_unit
from eventlab.text import counted, percent

if TYPE_CHECKING:
    import numpy as np

    from eventlab.events import EventLog
    from eventlab.reading.gathering import Gathering
    from eventlab.reading.where import Condition

#: Why a row gives no event.
REASONS = {
    "self_loop": "from a node to itself",
    "missing_node": "with an empty id",
    "missing_time": "with an empty time",
    "missing_group": "with an empty group",
    "removal": "that remove a link",
    "repeated_record": "that repeat an earlier record",
    "unsent": "that were never sent",
    "where": "by --where",
    "excluded_node": "by --exclude-nodes",
    "out_of_period": "by --since or --until",
    "repeated_member": "listed twice in a group",
    "lone_member": "with nobody else in the group",
    "large_group": "by --max-group-size",
    "duplicate": "by --dedupe",
    "not_sampled": "by --links-per-group",
    "after_head": "by --head",
}
_ALWAYS_COUNTED = ("self_loop", "missing_node", "missing_time")


def record_of(
    log: EventLog, read: Gathering, name: str, spelling: str | None, was_sorted: bool
) -> dict[str, Any]:
    """The "input" of a result. Its rows are always those kept plus those dropped."""
    entries, options = read.entries, read.options.given()
    if "where" in options:
        options["where"] = [each.spelled(_names_node(each, read, log)) for each in read.conditions]
    options.pop("nodes", None)
    if "exclude_nodes" in options:
        options["exclude_nodes"] = "(withheld)"
    if "links_per_group" in options:
        options["seed"] = read.options.seed
    else:
        options.pop("seed", None)
    if "reader" in options:
        options["reader"] = getattr(options["reader"], "name", options["reader"])
    dropped = {
        r: entries.dropped[r]
        for r in REASONS | dict.fromkeys(entries.dropped)
        if entries.dropped[r] or r in _ALWAYS_COUNTED
    }
    record = {
        "source": name,
        "rows": read.rows,
        "kept": entries.rows(),
        "events": len(log),
        "directed": log.directed,
        "tied_share": 0.0 if log.time is None else _tied(log.time) / len(log),
        "columns": read.layout.record(),
        "dropped": dropped,
        "span": None if log.time is None else [_plain(log.time[0]), _plain(log.time[-1])],
        "sorted": was_sorted,
        "grouped": log.group is not None,
        "options": options,
    }
    saved = (read.first.saved or {}).get("record", {})
    optional = {
        "time_format": spelling,
        "stopped_early": read.stopped_early,
        "members_dropped": {reason: count for reason, count in entries.thinned.items() if count},
        "made_by": saved.get("made_by"),
        "saved_from": saved,
    }
    return record | {key: value for key, value in optional.items() if value}


def _names_node(condition: Condition, read: Gathering, log: EventLog) -> bool:
    """Whether a test's value may be an id. Any column can hold ids, as a phone's owner does."""
    from eventlab.reading.table import as_text

    if condition.column in read.layout.nodes:
        return True
    if condition.orders:
        return False
    ids = [log.ids, *(as_text(read.first.sample[name]) for name in read.layout.nodes)]
    many_values = read.first.sample[condition.column].n_unique() > 20
    return many_values or any(each.is_in(condition.values).any() for each in ids)


def _tied(time: np.ndarray) -> int:
    """How many events share their time with another."""
    import numpy as np

    from eventlab.runtime.progress import spans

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


def losses(rows: int, dropped: Mapping[str, int]) -> str:
    """
    >>> losses(10, {"self_loop": 1, "where": 2, "missing_node": 0})
    'Dropped 3 of 10 rows: 1 from a node to itself, 2 by --where.'
    """
    if not (total := sum(dropped.values())):
        return "No row was dropped."
    return f"Dropped {total:,} of {counted(rows, 'row')}: {_reasons(dropped)}."


def _reasons(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{n:,} {REASONS.get(reason, reason)}" for reason, n in counts.items() if n)


def describe(record: Mapping[str, Any]) -> list[str]:
    """Sentences on how a log came to be, from its record alone. They name no node.

    >>> describe({"source": "urn", "events": 9, "directed": True, "made_by": {"model": "urn"}})
    ['urn has 9 directed events.', 'Made by: model urn.']
    """
    kind = "directed" if record.get("directed", True) else "undirected"
    events = counted(record.get("events", 0), f"{kind} event")
    name = record.get("source", "The log")
    if "rows" not in record:
        sentences = [f"{name} has {events}."]
    else:
        how = f" with the reader {record['reader']}" if "reader" in record else ""
        how += f" ({counted(record['files'], 'file')})" if "files" in record else ""
        events += " in groups" if record.get("grouped") else ""
        columns = record.get("columns", {})
        roles = [
            f"{role} = {f'column {column}' if column[0].isdigit() else column}"
            for role, column in columns.items()
            if column
        ]
        sentences = [
            f"Read {events} from {counted(record['rows'], 'row')} of {name}{how}: "
            f"{', '.join(roles)}. {losses(record['rows'], record.get('dropped', {}))}",
            _on_time(record),
        ]
        if members := record.get("members_dropped"):
            sentences.append(f"Members left out of rows that were kept: {_reasons(members)}.")
    if nodes := record.get("node_table"):
        lacks = (
            f"lacks {nodes['lacks']:,} of the log's nodes" if nodes["lacks"] else "lists them all"
        )
        sentences.append(
            f"The node table has {counted(len(nodes['columns']), 'attribute')}, and {lacks}."
        )
    if "stopped_early" in record:
        sentences.append("--head had enough, so the rest of the input was not read.")
    if "made_by" in record:
        sentences.append(f"Made by: {_flat(record['made_by'])}.")
    if "cut_to" in record:
        sentences.append(f"Only the first {counted(record['cut_to'], 'event')} are used.")
    return sentences


def _on_time(record: Mapping[str, Any]) -> str:
    if not record.get("span"):
        return "There is no time column, so row order is time."
    first, last = map(_readable, record["span"])
    how = f", read {record['time_format']}" if "time_format" in record else ""
    order = "" if record.get("sorted", True) else " The rows were not in order, and were sorted."
    tied = percent(record.get("tied_share", 0))
    return f"Time runs from {first} to {last}{how}; {tied} of events tie in time.{order}"


def _readable(moment: str | float) -> str:
    if isinstance(moment, str):
        return moment.removesuffix("Z").removesuffix("T00:00:00").replace("T", " ")
    if per_second := epoch_unit(moment, moment):
        return f"{moment} ({datetime.fromtimestamp(moment / per_second, UTC):%Y-%m-%d})"
    return str(moment)


def _flat(made_by: Any) -> str:
    if not isinstance(made_by, Mapping):
        return str(made_by)
    return ", ".join(
        _flat(value) if isinstance(value, Mapping) else f"{key} {value}"
        for key, value in made_by.items()
        if value != {}
    )
