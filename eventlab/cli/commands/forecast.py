"""`eventlab forecast`."""

import sys
from collections.abc import Iterable
from typing import Annotated, Any

import typer

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import Seed, Threads, count_option
from eventlab.cli.outputs import Outputs, takes_output_options
from eventlab.cli.reading import Log, read_log, takes_reading_options
from eventlab.errors import EventlabError
from eventlab.runtime.files import PathLike
from eventlab.text import counted


def register(app: typer.Typer) -> None:
    app.command(context_settings={"allow_extra_args": True})(forecast)


@takes_reading_options
@takes_output_options
def forecast(
    context: typer.Context,
    log: Log,
    *,
    top: Annotated[int, count_option("--top", 1, help="The targets to list for a source.")] = 10,
    sources: Annotated[
        list[str] | None,
        typer.Option(
            "--for", metavar="NODE ...", help="The sources. Default: all that have acted."
        ),
    ] = None,
    new: Annotated[
        bool, typer.Option("--new", help="List only nodes that the source has not met.")
    ] = False,
    evaluate: Annotated[
        bool, typer.Option("--evaluate", help="Test the method on the log's last 15%.")
    ] = False,
    output: Annotated[
        str | None,
        typer.Option(
            "--output", "-o", metavar="FILE", help="The forecast: .csv, .parquet, .xlsx, or -."
        ),
    ] = None,
    seed: Seed = 0,
    threads: Threads = None,
    outputs: Outputs,
    reading: dict[str, Any],
) -> None:
    """Forecast whom each node will contact next, and test that against rules of thumb."""
    import eventlab
    from eventlab.forecasting.forecaster import COLUMNS, check_sources
    from eventlab.forecasting.names import Ids
    from eventlab.runtime.threads import using_threads
    from eventlab.writing.sheets import check_sheet_path, print_sheet, sheet_kind, write_sheet

    if context.args and not sources:
        raise EventlabError(f"forecast takes one LOG. For a node, write --for {context.args[0]}.")
    if output == outputs.json == "-":
        raise EventlabError("-o and --json cannot both go to standard output.")
    sources, kind = sources and [*sources, *context.args], sheet_kind("a forecast", COLUMNS)

    def check(inputs: Iterable[PathLike]) -> None:
        outputs.check(inputs := list(inputs), filter(None, [output]))
        if output not in (None, "-"):
            check_sheet_path(output, inputs, kind)

    check([log])
    with using_threads(threads):
        events = read_log(log, check, seed=seed, **reading)
        if sources:
            check_sources(Ids(events), sources, events)
        with showing_progress():
            forecaster = eventlab.forecast(events, evaluate=evaluate, seed=seed)
        outputs.deliver(forecaster, threads, sys.stderr if output == "-" else sys.stdout)
        if output is None:
            say("A forecast holds ids, so it goes only where -o says. Add -o FILE, or -o -.")
            return
        with showing_progress():
            table = forecaster.table(top, sources or None, new=new)
        if output == "-":
            say(*print_sheet(table))
        else:
            notes = write_sheet(table, output, events.origin.files, kind)
            say(f"Wrote {counted(len(table), 'row')} to {output}.", *notes)
