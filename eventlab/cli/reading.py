"""The LOG argument and the reading options, for every command that reads a log."""

from dataclasses import Field, fields
from typing import Annotated, Any

import typer

from eventlab.cli.options import bundling
from eventlab.reading.options import Options, flag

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
