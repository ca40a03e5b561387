"""`eventlab convert`."""

from typing import Any

import click

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import log_output_option, seed_option, threads_option
from eventlab.cli.reading import log_argument, reading_options
from eventlab.runtime.threads import using_threads
from eventlab.text import counted


@click.command("convert")
@log_argument
@log_output_option(required=True)
@click.option("--by", metavar="COLUMN", help="Keep this column as the link type.")
@seed_option
@threads_option
@reading_options
def command(
    *,
    log: str,
    output: str,
    by: str | None,
    seed: int,
    threads: int | None,
    reading: dict[str, Any],
) -> None:
    """Save a log in eventlab's own layout: clean, sorted and quick to read."""
    from eventlab.reading import read
    from eventlab.writing.logs import check_destination, write

    check_destination(output, [log])
    with using_threads(threads):
        with showing_progress():
            events = read(log, by=by, seed=seed, **reading)
        say(*events.origin.remarks)
        with showing_progress():
            losses = write(events, output)
    for loss in losses:
        say(loss)
    if output != "-":
        say(f"Wrote {counted(len(events), 'event')} to {output}.")
