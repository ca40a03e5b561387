"""`eventlab convert`."""

from typing import Annotated, Any

import typer

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import Seed, Threads
from eventlab.cli.reading import Log, takes_reading_options
from eventlab.runtime.threads import using_threads
from eventlab.text import counted


def register(app: typer.Typer) -> None:
    app.command()(convert)


@takes_reading_options
def convert(
    log: Log,
    output: Annotated[
        str,
        typer.Option(
            "--output", "-o", metavar="FILE", help="A .parquet, .csv or .csv.gz file, or -."
        ),
    ],
    reading: dict[str, Any],
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Keep this column as the link type.")
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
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
