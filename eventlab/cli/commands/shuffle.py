"""`eventlab shuffle`."""

from typing import Annotated, Any

import typer

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import Seed, Threads
from eventlab.cli.reading import Log, takes_reading_options
from eventlab.text import counted


def register(app: typer.Typer) -> None:
    app.command()(shuffle)


@takes_reading_options
def shuffle(
    log: Log,
    *,
    null: Annotated[str, typer.Option(metavar="NAME", help="See `eventlab list nulls`.")],
    within: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="With targets, swap within this column of --nodes."),
    ] = None,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help=".csv, .csv.gz, .parquet or '-'.")
    ],
    seed: Seed = 0,
    threads: Threads = None,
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
