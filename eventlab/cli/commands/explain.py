"""`eventlab explain`."""

from typing import Any

import click

from eventlab.cli.console import showing_progress
from eventlab.cli.options import seed_option, threads_option
from eventlab.cli.outputs import Outputs, output_options
from eventlab.cli.reading import log_argument, read_log, reading_options


@click.command("explain")
@log_argument
@click.option(
    "--effects",
    multiple=True,
    metavar="NAMES",
    help="With commas, as in default,partner:age. `eventlab list effects` shows them.",
)
@click.option(
    "--choices",
    default="new,old",
    show_default=True,
    metavar="new,old|all",
    help="A table for choices among strangers (new), among partners (old), or both (all).",
)
@click.option(
    "--among",
    default="seen",
    show_default=True,
    metavar="seen|all",
    help="Offer the nodes seen so far, or all from the start.",
)
@click.option(
    "--options",
    metavar="N|all",
    help="Options to draw for each choice; 'all' is exact. By default, exact if quick.",
)
@seed_option
@threads_option
@output_options
@reading_options
def command(
    *,
    log: str,
    effects: tuple[str, ...],
    choices: str,
    among: str,
    options: str | None,
    seed: int,
    threads: int | None,
    outputs: Outputs,
    reading: dict[str, Any],
) -> None:
    """Find why nodes link: to hubs, friends of friends, their own kind or recent partners."""
    import eventlab
    from eventlab.choice.formula import parse_effects
    from eventlab.explaining.api import parse_request
    from eventlab.runtime.threads import using_threads

    # Every slip is caught before a long log is read.
    outputs.check([log])
    parse_effects(effects or None)
    parse_request(choices, among, options)
    with using_threads(threads):
        events = read_log(log, outputs.check, seed=seed, **reading)
        with showing_progress():
            result = eventlab.explain(
                events, effects or None, choices=choices, among=among, options=options, seed=seed
            )
        outputs.deliver(result, threads)
