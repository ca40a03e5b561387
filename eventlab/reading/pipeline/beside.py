"""Which options, given for a comparison, cannot apply to a log with eventlab's own header."""

from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import polars as pl

from eventlab.errors import EventlabError
from eventlab.events import EventLog
from eventlab.events.clock import epoch_unit
from eventlab.events.moments import NUMBER
from eventlab.events.stored import has_our_header
from eventlab.reading.formats.inputs import Input
from eventlab.reading.formats.text import text_blocks
from eventlab.reading.layout.content import Content
from eventlab.reading.layout.roles import find_column
from eventlab.reading.options import Options
from eventlab.reading.table import Table
from eventlab.reading.values.where import parse_conditions

_OUR_TIME = r"^(-?\d{1,6}|\d{9,}|[-\d]+\.[-+e\d]+|\d{4}-\d\d-\d\dT.*)$"


def unusable(log: Any, options: Options) -> list[str] | None:
    """The names of those options; None for a foreign log, which takes them all."""
    if (table := _our_table(log)) is None:
        return None

    def has(given: str | None, *fitting: str) -> bool:
        with suppress(EventlabError):
            return given is None or find_column(table, given, "") in (fitting or table.columns)
        return False

    time = Content(table.sample["time"])
    counts = time.text.equals(pl.int_range(1, len(time.text) + 1, eager=True).cast(pl.String))
    timeless = bool(table.saved and table.saved.clock.get("kind") == "order")
    ends = all(has(each, "source", "target") for each in (options.source, options.target))
    grouped = bool(options.members or options.group)
    regrouped = ends and has(options.members, "target") and has(options.group, "group", "time")
    usable = {
        **dict.fromkeys(["sep", "header", "sheet", "reader"], False),
        **dict.fromkeys(["source", "target"], ends and (regrouped or not grouped)),
        **dict.fromkeys(["members", "member_sep", "group"], regrouped),
        **dict.fromkeys(["links_per_group", "max_group_size"], "group" in table.columns),
        **dict.fromkeys(["time_zone", "dedupe"], not (timeless or counts)),
        "time": has(options.time, "time") or (options.time or "").lower() == "none",
        "time_format": not table.saved and not time.text.str.contains(_OUR_TIME).all(),
        "time_unit": not (timeless or counts or time.is_moments),
        "where": all(has(each.column) for each in parse_conditions(options.where)),
        "by": "type" in table.columns,
        "encoding": bool(options.encoding) and not table.saved and not _is_utf8(Path(log)),
    }
    for name in ("links_per_group", "max_group_size"):
        usable[name] |= grouped and regrouped
    for name in ("since", "until"):
        text = getattr(options, name) or "0"
        plain = bool(NUMBER.fullmatch(text)) and not epoch_unit(float(text), float(text))
        year = len(text) == 4 and text.isdigit()
        usable[name] = not timeless and (plain != time.is_moments or (year and not counts))
    return [name for name in options.given() if not usable.get(name, True)]


def _our_table(log: Any) -> Table | None:
    if not isinstance(log, EventLog) and not (isinstance(log, str | Path) and Path(log).is_file()):
        return None
    with suppress(EventlabError), ExitStack() as cleanup:
        table = next(Input(log, Options(reader="table"), cleanup).tables(), None)
        if table and (table.saved or has_our_header(table.columns)) and len(table.sample):
            return table
    return None


def _is_utf8(path: Path) -> bool:
    with suppress(EventlabError):
        return all(text_blocks(path))
    return False
