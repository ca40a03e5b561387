"""Reading logs.

Every input takes one path, in batches: `inputs` opens it as tables, `gathering` turns their rows
into arrays, and `building` sorts, selects and numbers those. Importing this package is cheap.
"""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eventlab.reading.account import describe
from eventlab.reading.files import (
    ENCODING,
    files_in,
    first_text,
    open_bytes,
    open_text,
    text_blocks,
)
from eventlab.reading.native import is_native
from eventlab.reading.options import Options, flag
from eventlab.reading.plugin import Reader, Rows, TextFile, reader
from eventlab.reading.records import first_records, json_records

if TYPE_CHECKING:
    from eventlab.events import EventLog

__all__ = [
    "Reader", "Rows", "TextFile", "describe", "files_in", "first_records", "first_text",
    "is_native", "json_records", "open_bytes", "open_text",
    "read", "read_beside", "reader", "text_blocks",
]  # fmt: skip


def read(log: Any, **options: Any) -> EventLog:
    """Read a log, finding its layout where the options leave that open.

    `log.origin.remarks` says what was read, guessed and dropped. docs/input.md has the rules.

    Args:
        log: A file, a folder, a glob, a list of files, "-" for standard input, a pandas, polars
            or Arrow table, a dict of columns, or an `EventLog`.
        **options: The command line's reading options, as keywords. For the layout: `source`,
            `target`, `time`, `time_format`, `sep`, `header`, `encoding`, `sheet`, `reader`,
            `undirected`. To select: `where`, `exclude_nodes`, `dedupe`, `since`, `until`,
            `head`. For groups: `members`, `member_sep`, `group`, `links_per_group`, `seed`,
            `max_group_size`, `ungrouped`. And `by`, the column of link types.

    >>> read({"caller": ["Ann", "Bo", "Bo"], "callee": ["Bo", "Cy", "Bo"], "time": [3, 1, 2]})
    <EventLog: 2 directed events among 3 nodes>
    """
    parsed = Options.parse(options)
    with ENCODING.set(parsed.encoding):
        made = _read(log, replace(parsed, nodes=None))
        return made if parsed.nodes is None else _with_nodes(made, parsed)


def _with_nodes(log: EventLog, options: Options) -> EventLog:
    from eventlab.events import Origin
    from eventlab.reading.inputs import Input
    from eventlab.reading.node_table import with_nodes

    with ExitStack() as cleanup:

        def opened(header: bool | None) -> Input:
            return Input(options.nodes, Options(header=header, reader="table"), cleanup)

        source = opened(None)
        made, about = with_nodes(
            log, lambda header: next(opened(header).tables(), None), source.name
        )
    record = log.origin.record | {"node_table": about}
    said = [each for each in describe(record) if each.startswith("The node table")]
    files = (*log.origin.files, *map(Path.absolute, source.files))
    return made.with_origin(Origin(record, (*log.origin.remarks, *said), files))


def _read(log: Any, parsed: Options) -> EventLog:
    from eventlab.events import EventLog, Origin
    from eventlab.reading.building import build
    from eventlab.reading.formats import log_table
    from eventlab.reading.gathering import Gathering
    from eventlab.reading.inputs import Input

    if isinstance(log, EventLog):
        if parsed.given().keys() <= {"seed"}:
            return log
        again = build(Gathering(lambda: iter([log_table(log)]), log.name, parsed), log.name)
        again = replace(again, node_table=log.node_table)
        remarks = (*describe(again.origin.record), *again.origin.remarks)
        return again.with_origin(Origin(again.origin.record, remarks, log.origin.files))

    with ExitStack() as cleanup:
        source = Input(log, parsed, cleanup)
        made = build(Gathering(source.tables, source.name, parsed), source.name)
    record = made.origin.record | ({"reader": source.reader.name} if source.reader else {})
    if len(source.files) > 1:
        record["files"] = len(source.files)
    remarks = (*describe(record), *source.remarks, *made.origin.remarks)
    return made.with_origin(Origin(record, remarks, tuple(map(Path.absolute, source.files))))


def read_beside(log: Any, **options: Any) -> EventLog:
    """Read one log of a comparison, with options that may be meant for the other.

    A log in eventlab's own schema ignores the layout options, and whatever selects by a column,
    a clock or groups that it does not have. The remarks name a selection that was ignored.
    """
    from eventlab.events import EventLog
    from eventlab.reading.inputs import applicable

    if not isinstance(log, EventLog) and not is_native(log):
        return read(log, **options)
    kept, ignored = applicable(log, Options.parse(options))
    made = read(log, **kept)
    if not ignored:
        return made
    remark = (
        f"Not applied to {made.name}, which has no use for it: {', '.join(map(flag, ignored))}."
    )
    return made.with_origin(replace(made.origin, remarks=(*made.origin.remarks, remark)))
