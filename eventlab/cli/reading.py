"""The LOG argument and the reading options, for every command that reads a log."""

from collections.abc import Callable, Sequence
from dataclasses import Field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import Decorator, bundling
from eventlab.reading.options import Options, flag

if TYPE_CHECKING:
    from eventlab.events import EventLog

log_argument = click.argument(
    "log", help="A file, a folder, a quoted glob, or - for standard input."
)


def _option(declared: Field[Any]) -> Decorator:
    name, text = flag(declared.name), declared.metadata["help"]
    if metavar := declared.metadata["metavar"]:
        return click.option(name, multiple=declared.default == (), metavar=metavar, help=text)
    if declared.default is None:
        name += f"/--no-{declared.name}"
    return click.option(name, is_flag=True, default=None, help=text)


#: Gives a command's parameter `reading` the options that the user gave, as keywords for `read`.
reading_options = bundling(
    "reading",
    {each.name: _option(each) for each in fields(Options) if "help" in each.metadata},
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
