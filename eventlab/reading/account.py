"""The account of what was read, in sentences made from its record."""

from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from typing import Any

from eventlab.text import counted, percent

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
        events += " between two kinds of node" if record.get("bipartite") else ""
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
    if "node_table" in record:
        sentences.append(on_node_table(record["node_table"]))
    if "stopped_early" in record:
        sentences.append("--head had enough, so the rest of the input was not read.")
    if "made_by" in record:
        sentences.append(f"Made by: {_flat(record['made_by'])}.")
    if "cut_to" in record:
        sentences.append(f"Only the first {counted(record['cut_to'], 'event')} are used.")
    return sentences


def on_node_table(about: Mapping[str, Any]) -> str:
    lacks = f"lacks {about['lacks']:,} of the log's nodes" if about["lacks"] else "lists every node"
    return f"The node table has {counted(len(about['columns']), 'attribute')}, and {lacks}."


def _on_time(record: Mapping[str, Any]) -> str:
    if not record.get("span"):
        return "There is no time column, so row order is time."
    from eventlab.events.clock import Clock

    clock = Clock(**record.get("clock", {}))
    first, last = (_readable(moment, clock.tzinfo) for moment in record["span"])
    how = f" ({clock.zone})" if clock.zone else ""
    how += f", in units of 1 {clock.unit}" if clock.kind == "numbers" and clock.unit else ""
    how += f", read {record['time_format']}" if "time_format" in record else ""
    order = "" if record.get("sorted", True) else " The rows were not in order, and were sorted."
    tied = percent(record.get("tied_share", 0))
    return f"Time runs from {first} to {last}{how}; {tied} of events tie in time.{order}"


def _readable(moment: str | float, zone: tzinfo) -> str:
    from eventlab.events.clock import SECONDS, epoch_unit

    if isinstance(moment, str):
        local = datetime.fromisoformat(moment).astimezone(zone) if zone != UTC else None
        text = local.replace(tzinfo=None).isoformat() if local else moment.removesuffix("Z")
        return text.removesuffix("T00:00:00").replace("T", " ")
    if unit := epoch_unit(moment, moment):
        return f"{moment} ({datetime.fromtimestamp(moment * SECONDS[unit], zone):%Y-%m-%d})"
    return str(moment)


def _flat(made_by: Any) -> str:
    if not isinstance(made_by, Mapping):
        return str(made_by)
    return ", ".join(
        _flat(value) if isinstance(value, Mapping) else f"{key} {value}"
        for key, value in made_by.items()
        if value != {}
    )
