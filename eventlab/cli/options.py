"""Options that several commands share."""

import functools
import inspect
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Annotated, Any

import typer

from eventlab.errors import EventlabError
from eventlab.parameters import parse_count


def count_option(name: str, at_least: int, **options: Any) -> Any:
    """An option that takes a whole number as people type it, such as 1e3."""

    def parse(text: str) -> int:
        try:
            return parse_count(name, text, at_least)
        except EventlabError as error:  # Typer would drop the message of a ValueError.
            raise typer.TyperException(str(error)) from None

    return typer.Option(metavar="N", parser=parse, **options)


def _limit_polars(threads: int | None) -> int | None:
    # polars sizes its own pool once, when it is imported.
    if threads and "polars" not in sys.modules:
        os.environ["POLARS_MAX_THREADS"] = str(threads)
    return threads


Seed = Annotated[int, count_option("--seed", 0, help="Fixes every random draw.")]
Threads = Annotated[
    int | None,
    count_option(
        "--threads",
        1,
        callback=_limit_polars,
        help="The most cores to use. Results do not depend on it.",
    ),
]
Only = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAMES",
        help="Observables to measure, with commas. 'signature' is the paper's eight numbers.",
    ),
]
Settings = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="OBSERVABLE.SETTING=VALUE", help="Change a setting. Repeats."),
]


def bundling(
    name: str, options: Mapping[str, Any], bundle: Callable[..., Any]
) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """A decorator that offers `options`, by their annotations, in place of a command's parameter.

    The parameter `name` then receives `bundle(**given)`, of the options that the user gave.
    """

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def with_options(**arguments: Any) -> Any:
            values = {key: arguments.pop(key) for key in options}
            given = {key: value for key, value in values.items() if value not in (None, [])}
            return command(**arguments, **{name: bundle(**given)})

        keyword, signature = inspect.Parameter.KEYWORD_ONLY, inspect.signature(command)
        parameters = [
            *(
                each.replace(kind=keyword)
                for key, each in signature.parameters.items()
                if key != name
            ),
            *(
                inspect.Parameter(key, keyword, default=None, annotation=each)
                for key, each in options.items()
            ),
        ]
        with_options.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {each.name: each.annotation for each in parameters}
        return with_options

    return decorate


def assignments(option: str, given: Iterable[str] | None) -> dict[str, str]:
    """Split the NAME=VALUE arguments of a repeated option.

    >>> assignments("--fix", ["rho=5", "strategy = ssw"])
    {'rho': '5', 'strategy': 'ssw'}
    """
    pairs: dict[str, str] = {}
    for each in given or ():
        name, equals, value = map(str.strip, each.partition("="))
        if not (name and equals):
            raise EventlabError(f"{option} takes NAME=VALUE; got {each!r}.")
        if pairs.setdefault(name, value) != value:
            raise EventlabError(f"{option} gives {name} twice.")
    return pairs
