"""`eventlab shuffle`."""

from typing import Any

import click

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import log_output_option, seed_option, threads_option, within_option
from eventlab.cli.reading import log_argument, reading_options
from eventlab.text import counted


@click.command("shuffle")
@log_argument
@click.option("--null", required=True, metavar="NAME", help="See `eventlab list nulls`.")
@within_option
@log_output_option(required=True)
@seed_option
@threads_option
@reading_options
def command(
    *,
    log: str,
    null: str,
    within: str | None,
    output: str,
    seed: int,
    threads: int | None,
    reading: dict[str, Any],
) -> None:
    """Write a log drawn from a null model."""
    from eventlab import nulls, read
    from eventlab.runtime.threads import using_threads
    from eventlab.writing.logs import check_destination, write

    model = nulls.find(null, within)
    check_destination(output, [log])
    with using_threads(threads), showing_progress():
        events = read(log, seed=seed, **reading)
        losses = write(nulls.shuffle(events, null, within=within, seed=seed), output)
    say(*events.origin.remarks, *losses)
    say(f"The null {model.name!r} conserves {model.conserves}.")
    if output != "-":
        say(f"Wrote {counted(len(events), 'event')} to {output}.")
