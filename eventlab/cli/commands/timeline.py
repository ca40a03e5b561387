"""`eventlab timeline`."""

from typing import Any

import click

from eventlab.cli.console import showing_progress
from eventlab.cli.options import seed_option, threads_option
from eventlab.cli.outputs import Outputs, output_options
from eventlab.cli.reading import log_argument, read_log, reading_options

_EVERY = "The length of a period: 1h, 1d, 1w, 1mo, 1y, or a number in the log's own unit."


@click.command("timeline")
@log_argument
@click.option("--every", metavar="DURATION", help=_EVERY)
@click.option("--at", metavar="TIME", help="Test whether something changed then.")
@seed_option
@threads_option
@output_options
@reading_options
def command(
    *,
    log: str,
    every: str | None,
    at: str | None,
    seed: int,
    threads: int | None,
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
