"""The LOG argument and the reading options, for every command that reads a log."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Annotated, Any

import typer

from eventlab.reading.options import Options, flag

Log = Annotated[
    str,
    typer.Argument(metavar="LOG", help="A file, a folder, a quoted glob, or - for standard input."),
]


def takes_reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Put the reading options in place of `command`'s parameter `reading`.

    That parameter then receives the options that the user gave, as keywords for `read`.
    """
    options = [_parameter(each) for each in fields(Options) if "help" in each.metadata]
    signature = inspect.signature(command, eval_str=True)
    own = [
        each.replace(kind=each.KEYWORD_ONLY)
        for each in signature.parameters.values()
        if each.name != "reading"
    ]

    @functools.wraps(command)
    def with_options(**arguments: Any) -> Any:
        given = {each.name: arguments.pop(each.name) for each in options}
        reading = {name: value for name, value in given.items() if value not in (None, [])}
        return command(**arguments, reading=reading)

    parameters = [*own, *options]
    with_options.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    with_options.__annotations__ = {each.name: each.annotation for each in parameters}
    return with_options


def _parameter(option: Field[Any]) -> inspect.Parameter:
    name, metavar = flag(option.name), option.metadata["metavar"]
    kind: Any = list[str] if option.default == () else str if metavar else bool
    if kind is bool and option.default is None:
        name += f"/--no-{option.name}"
    declared = typer.Option(
        name, metavar=metavar or None, help=option.metadata["help"], show_default=False
    )
    return inspect.Parameter(
        option.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, declared],
    )
