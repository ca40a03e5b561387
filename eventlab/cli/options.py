"""Options that several commands share."""

import functools
import os
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import click

from eventlab.errors import EventlabError
from eventlab.parameters import parse_count

type Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]


def count_option(name: str, at_least: int, **options: Any) -> Decorator:
    """An option that takes a whole number as people type it, such as 1e3."""

    def parse(text: str) -> int:
        try:
            return parse_count(name, text, at_least)
        except EventlabError as error:  # Click would put its own words before a ValueError's.
            raise click.UsageError(str(error)) from None

    return click.option(name, metavar="N", type=parse, show_default=True, **options)


def _limit_polars(context: click.Context, option: click.Option, threads: int | None) -> int | None:
    # polars sizes its own pool once, when it is imported.
    if threads and "polars" not in sys.modules:
        os.environ["POLARS_MAX_THREADS"] = str(threads)
    return threads


seed_option = count_option("--seed", 0, default=0, help="Fixes every random draw.")
threads_option = count_option(
    "--threads",
    1,
    callback=_limit_polars,
    help="The most cores to use. Results do not depend on it.",
)
only_option = click.option(
    "--only",
    multiple=True,
    metavar="NAMES",
    help="Observables to measure, with commas. 'signature' is the paper's eight numbers.",
)
settings_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="OBSERVABLE.SETTING=VALUE",
    help="Change a setting. Repeats.",
)
within_option = click.option(
    "--within", metavar="COLUMN", help="With targets, swap within this column of --nodes."
)


def log_output_option(*, required: bool) -> Decorator:
    """Where a command that makes a log puts it."""
    text = "A .parquet, .csv or .csv.gz file, or -."
    return click.option("--output", "-o", required=required, metavar="FILE", help=text)


def bundling(name: str, options: Mapping[str, Decorator], bundle: Callable[..., Any]) -> Decorator:
    """Add `options`, and pass those that the user gave as one argument, `name=bundle(**given)`."""

    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(command)
        def with_options(**arguments: Any) -> Any:
            values = {key: arguments.pop(key) for key in options}
            given = {key: value for key, value in values.items() if value not in (None, ())}
            return command(**arguments, **{name: bundle(**given)})

        for option in reversed([*options.values()]):
            option(with_options)
        return with_options

    return decorate


def assignments(option: str, given: Iterable[str]) -> dict[str, str]:
    """Split the NAME=VALUE arguments of a repeated option.

    >>> assignments("--fix", ["rho=5", "strategy = ssw"])
    {'rho': '5', 'strategy': 'ssw'}
    """
    pairs: dict[str, str] = {}
    for each in given:
        name, equals, value = map(str.strip, each.partition("="))
        if not (name and equals):
            raise EventlabError(f"{option} takes NAME=VALUE; got {each!r}.")
        if pairs.setdefault(name, value) != value:
            raise EventlabError(f"{option} gives {name} twice.")
    return pairs
