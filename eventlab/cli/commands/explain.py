"""`eventlab explain`."""

from typing import Annotated, Any

import typer

from eventlab.cli.console import showing_progress
from eventlab.cli.options import Seed, Threads
from eventlab.cli.outputs import Outputs, takes_output_options
from eventlab.cli.reading import Log, read_log, takes_reading_options


def register(app: typer.Typer) -> None:
    app.command()(explain)


@takes_reading_options
@takes_output_options
def explain(
    log: Log,
    *,
    effects: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAMES",
            help="With commas, as in default,partner:age. `eventlab list effects` shows them.",
        ),
    ] = None,
    choices: Annotated[
        str,
        typer.Option(
            metavar="new,old|all",
            help="A table for choices among strangers (new), among partners (old), or both (all).",
        ),
    ] = "new,old",
    among: Annotated[
        str,
        typer.Option(
            metavar="seen|all", help="Offer the nodes seen so far, or all from the start."
        ),
    ] = "seen",
    options: Annotated[
        str | None,
        typer.Option(
            metavar="N|all",
            help="Options to draw for each choice; 'all' is exact. By default, exact if quick.",
        ),
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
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
