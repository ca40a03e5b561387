"""The LOG argument and the reading options, for every command that reads a log."""

from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import bundling
from eventlab.reading.options import Options, flag

if TYPE_CHECKING:
    from eventlab.events import EventLog

Log = Annotated[
    str,
    typer.Argument(metavar="LOG", help="A file, a folder, a quoted glob, or - for standard input."),
]


def _annotation(option: Field[Any]) -> Any:
    name, metavar = flag(option.name), option.metadata["metavar"]
    kind: Any = list[str] if option.default == () else str if metavar else bool
    if kind is bool and option.default is None:
        name += f"/--no-{option.name}"
    declared = typer.Option(
        name, metavar=metavar or None, help=option.metadata["help"], show_default=False
    )
    return Annotated[kind | None, declared]


#: Gives a command's parameter `reading` the options that the user gave, as keywords for `read`.
takes_reading_options = bundling(
    "reading",
    {each.name: _annotation(each) for each in fields(Options) if "help" in each.metadata},
    dict,
)


def read_log(log: str, check: Callable[[Sequence[Path]], None], **options: Any) -> EventLog:
    """Read LOG, `check` the outputs against the files that it has, and say what was read."""
    from eventlab.reading import read

    with showing_progress():
        events = read(log, **options)
    check(events.origin.files)
    say(*events.origin.remarks)
    return events
