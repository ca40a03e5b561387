"""The public calls. They import the pipeline late, so that importing them is cheap."""

from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eventlab.reading.account import describe
from eventlab.reading.formats.text import ENCODING
from eventlab.reading.options import Options, flag
from eventlab.runtime.background import meanwhile
from eventlab.runtime.warm_up import warm_up

if TYPE_CHECKING:
    from eventlab.events import EventLog


def read(log: Any, **options: Any) -> EventLog:
    """Read a log, finding its layout where the options leave that open.

    `log.origin.remarks` says what was read, guessed and dropped. docs/input.md has the rules.

    Args:
        log: A file, a folder, a glob, a list of files, "-" for standard input, a pandas, polars
            or Arrow table, a dict of columns, or an `EventLog`.
        **options: The command line's reading options, as keywords. For the layout: `source`,
            `target`, `time`, `time_format`, `sep`, `header`, `encoding`, `sheet`, `reader`. For
            what a file does not say: `undirected`, `bipartite`, `time_unit`, `time_zone`, and
            `nodes`, a file or a table of attributes. To select: `where`, `exclude_nodes`,
            `dedupe`, `since`, `until`, `head`. For groups: `members`, `member_sep`, `group`,
            `links_per_group`, `seed`, `max_group_size`, `ungrouped`. And `by`, the column of
            link types.

    >>> read({"caller": ["Ann", "Bo", "Bo"], "callee": ["Bo", "Cy", "Bo"], "time": [3, 1, 2]})
    <EventLog: 2 directed events among 3 nodes>
    """
    parsed = Options.parse(options)

    from eventlab.events import EventLog
    from eventlab.reading.pipeline.node_table import with_nodes

    with ENCODING.set(parsed.encoding):
        if not isinstance(log, EventLog) or parsed.given().keys() - {"seed", "nodes"}:
            log = _read(log, replace(parsed, nodes=None))
        return log if parsed.nodes is None else with_nodes(log, parsed.nodes)


def _read(log: Any, options: Options) -> EventLog:
    from eventlab.events import EventLog, Origin
    from eventlab.reading.formats.inputs import Input
    from eventlab.reading.pipeline.assembly import assemble
    from eventlab.reading.pipeline.scan import Scan

    with ExitStack() as cleanup:
        source = Input(log, options, cleanup)
        scan = Scan(source.tables, source.name, options)
        size = sum(file.stat().st_size for file in source.files[:99] if file.exists())
        if size > 1e7:  # Loading the compiler takes as long as parsing 100 MB.
            cleanup.enter_context(meanwhile(warm_up))
        scan.run()
    warm_up()
    made = assemble(scan)
    record = made.origin.record | ({"reader": source.reader.name} if source.reader else {})
    if len(source.files) > 1:
        record["files"] = len(source.files)
    remarks = (*describe(record), *source.remarks, *made.origin.remarks)
    places = [*source.files, *filter(Path.is_dir, source.paths)]
    files = log.origin.files if isinstance(log, EventLog) else tuple(map(Path.absolute, places))
    return made.with_origin(Origin(record, remarks, files))


def read_beside(log: Any, **options: Any) -> EventLog:
    """Read one log of a comparison, with options that may be meant for the other.

    For a log with eventlab's own header, an option is skipped if it cannot apply: the log lacks
    that column, those nodes or that kind of clock. The remarks name what was skipped.
    """
    from eventlab.reading.pipeline.beside import unusable
    from eventlab.reading.pipeline.node_table import Unmatched, with_nodes

    parsed = Options.parse(options)
    if (skipped := unusable(log, parsed)) is None:
        return read(log, **options)
    kept = {name: value for name, value in options.items() if name not in (*skipped, "nodes")}
    made = read(log, **kept | ({"by": "type"} if kept.get("by") else {}))
    try:
        with ENCODING.set(parsed.encoding):
            made = made if parsed.nodes is None else with_nodes(made, parsed.nodes)
    except Unmatched:
        skipped.append("nodes")
    if not skipped:
        return made
    names = ", ".join(map(flag, skipped))
    remarks = (
        *made.origin.remarks,
        f"Not applied to {made.name}, which has no use for it: {names}.",
    )
    return made.with_origin(replace(made.origin, remarks=remarks))
