"""`eventlab timeline`."""

from typing import Annotated, Any

import typer

from eventlab.cli.console import showing_progress
from eventlab.cli.options import Seed, Threads
from eventlab.cli.outputs import Outputs, takes_output_options
from eventlab.cli.reading import Log, read_log, takes_reading_options

_EVERY = "The length of a period: 1h, 1d, 1w, 1mo, 1y, or a number in the log's own unit."


def register(app: typer.Typer) -> None:
    app.command()(timeline)


@takes_reading_options
@takes_output_options
def timeline(
    log: Log,
    *,
    every: Annotated[str | None, typer.Option(metavar="DURATION", help=_EVERY)] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="Test whether something changed then.")
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    outputs: Outputs,
    reading: dict[str, Any],
) -> None:
    """Follow a log period by period, with its history kept, and test for a change."""
    import eventlab
    from eventlab.events.durations import Duration
    from eventlab.runtime.threads import using_threads

    # Every slip that can be is caught before a long log is read.
    outputs.check([log])
    if every is not None:
        Duration.parse("--every", every)
    with using_threads(threads):
        events = read_log(log, outputs.check, seed=seed, **reading)
        with showing_progress():
            result = eventlab.timeline(events, every, at)
        outputs.deliver(result, threads)
