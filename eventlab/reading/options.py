"""The reading options, declared once for Python and for the command line."""

import codecs
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from eventlab.errors import EventlabError, unknown_name
from eventlab.parameters import Declaration, Parameter, parse_count
from eventlab.reading.plugin import Reader

_SEPARATORS = {
    "comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "bar": "|", "pipe": "|",
    "space": " ", "spaces": " ", "whitespace": " ", "\\s+": " ", "\\n": "\n",
}  # fmt: skip


def flag(name: str) -> str:
    """An option as it is typed on the command line."""
    return "--" + name.replace("_", "-")


def _text(name: str, value: Any) -> str:
    text = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
    if not text.strip():
        raise EventlabError(f"{name} is empty.")
    return text.strip()


def _reader(name: str, value: Any) -> str | Reader:
    return value if isinstance(value, Reader) else _text(name, value)


def _switch(name: str, value: Any) -> bool:
    return Declaration(name, bool, None, (), Parameter()).parse(value)


def _texts(name: str, value: Any) -> tuple[str, ...]:
    several = isinstance(value, Iterable) and not isinstance(value, str)
    return tuple(_text(name, each) for each in (value if several else [value]))


def _member_separator(name: str, value: Any) -> str:
    if not value:
        raise EventlabError(f"{name} is empty.")
    return _SEPARATORS.get(str(value).lower(), str(value))


def _separator(name: str, value: Any) -> str:
    separator = _member_separator(name, value)
    if len(separator.encode()) > 1 or separator in '"\r\n':
        raise EventlabError(f"{name} takes one plain character, 'tab' or 'space'; got {value!r}.")
    return separator


def _encoding(name: str, value: Any) -> str:
    try:
        "a".encode(value)
    except LookupError:
        raise EventlabError(f"{name} {value} is unknown. Try cp1252, latin-1 or utf-16.") from None
    return codecs.lookup(value).name


def _unit(name: str, value: Any) -> str:
    from eventlab.events.clock import SECONDS
    from eventlab.events.durations import UNIT_SPELLINGS

    if unit := UNIT_SPELLINGS.get(_text(name, value).lower()):
        return unit
    raise EventlabError(f"{name} takes one of {', '.join(SECONDS)}; got {value!r}.")


def _zone(name: str, value: Any) -> str:
    from eventlab.events.clock import find_zone

    find_zone(zone := _text(name, value))
    return zone


def _links(name: str, value: Any) -> int | str:
    text = str(value).strip()
    if not text.endswith("%"):
        return parse_count(f"{name}, unless it is a share such as 10%,", text)
    share = Declaration(f"The share of {name}", float, None, (), Parameter(above=0, at_most=100))
    return f"{share.parse(text[:-1]):.15g}%"


def _option(
    help: str,
    metavar: str = "",
    parse: Callable[[str, Any], Any] = _text,
    *,
    default: Any = None,
) -> Any:
    """An option with no `metavar` is a switch."""
    about = {"help": help, "metavar": metavar, "parse": parse if metavar else _switch}
    return field(default=default, metadata=about)


@dataclass(frozen=True)
class Options:
    """How to read a log. Each field is a keyword of `read` and an option of the commands."""

    source: str | None = _option(
        "The column of who acts: its name, or its number from 1.", "COLUMN"
    )
    target: str | None = _option("The column of who is contacted.", "COLUMN")
    time: str | None = _option(
        "The column of times; 'date,clock' for two, or 'none' for row order.", "COLUMN"
    )
    time_format: str | None = _option(
        "'day-first', 'month-first', or a pattern such as '%d/%m/%Y %H:%M'.", "FORMAT"
    )
    time_unit: str | None = _option(
        "The unit of times that are plain numbers: ns, us, ms, s, min, h, d, w, mo or y.",
        "UNIT",
        _unit,
    )
    time_zone: str | None = _option(
        "Whose days and hours count, as in Europe/Rome or +05:30.", "ZONE", _zone
    )
    sep: str | None = _option(
        "What separates the cells: a character, 'tab' or 'space'.", "CHAR", _separator
    )
    header: bool | None = _option("Whether the first row names the columns.")
    encoding: str | None = _option("The text's encoding, if it is not UTF-8.", "NAME", _encoding)
    sheet: str | None = _option("The sheet of a workbook.", "NAME")
    reader: str | Reader | None = _option(  # noqa: RUF009 (it is a field)
        "A reader from `eventlab list readers`, or 'table' for none.", "NAME", _reader
    )
    undirected: bool = _option("Both ends of an event act.", default=False)
    bipartite: bool | None = _option(
        "Whether sources and targets are two kinds of node: user 7 is not item 7."
    )
    nodes: Any = _option("Attributes of nodes, ids first.", "FILE", lambda _, v: v)  # noqa: RUF009
    where: tuple[str, ...] = _option(
        "Keep the rows that pass, as in 'duration > 0'. Repeats.", "TEST", _texts, default=()
    )
    exclude_nodes: tuple[str, ...] = _option(
        "Leave out these ids, given with commas. Repeats.", "IDS", _texts, default=()
    )
    dedupe: bool = _option("Keep one of the events with the same time and ends.", default=False)
    since: str | None = _option("Keep the events at this time or later.", "TIME")
    until: str | None = _option("Keep the events up to and including this time.", "TIME")
    head: int | None = _option("Keep the first N events in time order.", "N", parse_count)
    members: str | None = _option("The column of a group's members.", "COLUMN")
    member_sep: str | None = _option(
        "What separates the members within a cell.", "TEXT", _member_separator
    )
    group: str | None = _option("The column that says which rows belong to one group.", "COLUMN")
    links_per_group: int | str | None = _option(
        "Keep a random N of each group's pairs, or a share such as 10%.", "N", _links
    )
    max_group_size: int | None = _option("Leave out groups with more members.", "N", parse_count)
    ungrouped: bool = _option("Treat a group's pairs as separate events.", default=False)
    # The commands that have these two declare them themselves.
    by: str | None = field(default=None, metadata={"parse": _text})
    seed: int = field(
        default=0, metadata={"parse": lambda name, value: parse_count(name, value, at_least=0)}
    )

    @classmethod
    def parse(cls, given: Mapping[str, Any]) -> Options:
        """Check what a user gave. None stands for an option's default."""
        parsers = {each.name: each.metadata["parse"] for each in fields(cls)}
        values = {}
        for name, value in given.items():
            if name not in parsers:
                raise unknown_name("reading option", name, parsers)
            if value is not None:
                values[name] = parsers[name](flag(name), value)
        return cls(**values)

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return {
            each.name: value
            for each, value in values
            if value is not None and (each.default is None or value != each.default)
        }
