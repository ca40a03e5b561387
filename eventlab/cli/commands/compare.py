"""`eventlab compare`."""

from typing import Any

import click

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import (
    assignments,
    count_option,
    only_option,
    settings_option,
    threads_option,
)
from eventlab.cli.outputs import Outputs, output_options
from eventlab.cli.reading import reading_options
from eventlab.errors import EventlabError

_KINDS = "a log, a saved result (.json) or published:NAME"


@click.command("compare")
@click.argument("log", help=f"The reference: {_KINDS}.")
@click.argument("others", nargs=-1, required=True, metavar="OTHER...", help=f"Each is {_KINDS}.")
@only_option
@settings_option
@click.option("--match-size", is_flag=True, help="Cut every log to the length of the shortest.")
@count_option("--seed", 0, help="Fixes every random draw. Default: a saved result's, or 0.")
@threads_option
@output_options
@reading_options
def command(
    *,
    log: str,
    others: tuple[str, ...],
    only: tuple[str, ...],
    settings: tuple[str, ...],
    match_size: bool,
    seed: int | None,
    threads: int | None,
    outputs: Outputs,
    reading: dict[str, Any],
) -> None:
    """Compare logs with a reference: the paper's cost term by term, and every other estimate."""
    from eventlab.comparing.api import check_choice
    from eventlab.comparing.api import compare as compare_sides
    from eventlab.comparing.references import as_reference
    from eventlab.runtime.threads import using_threads

    sources, given = [log, *others], assignments("--set", settings)
    if sources.count("-") > 1:
        raise EventlabError("Standard input can be read only once. Save the other log in a file.")
    outputs.check(sources)
    check_choice(only or None, given)
    with showing_progress(), using_threads(threads):
        sides = [as_reference(source, seed=seed or 0, **reading) for source in sources]
        outputs.check(path for side in sides for path in side.files)
    say(*(remark for side in sides if side.log for remark in side.log.origin.remarks))
    with showing_progress():
        comparison = compare_sides(
            *sides,
            only=only or None,
            settings=given,
            match_size=match_size,
            seed=seed,
            threads=threads,
        )
    outputs.deliver(comparison, threads)
