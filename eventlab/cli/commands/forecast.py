"""`eventlab forecast`."""

import sys
from collections.abc import Iterable
from typing import Any

import click

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import count_option, seed_option, threads_option
from eventlab.cli.outputs import Outputs, output_options
from eventlab.cli.reading import log_argument, read_log, reading_options
from eventlab.errors import EventlabError
from eventlab.runtime.files import PathLike
from eventlab.text import counted


@click.command("forecast", context_settings={"allow_extra_args": True})
@log_argument
@count_option("--top", 1, default=10, help="The targets to list for a source.")
@click.option(
    "--for",
    "sources",
    multiple=True,
    metavar="NODE ...",
    help="The sources. Default: all that have acted.",
)
@click.option("--new", is_flag=True, help="List only nodes that the source has not met.")
@click.option("--evaluate", is_flag=True, help="Test the method on the log's last 15%.")
@click.option("--output", "-o", metavar="FILE", help="The forecast: .csv, .parquet, .xlsx, or -.")
@seed_option
@threads_option
@output_options
@reading_options
def command(
    *,
    log: str,
    top: int,
    sources: tuple[str, ...],
    new: bool,
    evaluate: bool,
    output: str | None,
    seed: int,
    threads: int | None,
    outputs: Outputs,
    reading: dict[str, Any],
) -> None:
    """Forecast whom each node will contact next, and test that against rules of thumb."""
    import eventlab
    from eventlab.forecasting.forecaster import COLUMNS, check_sources
    from eventlab.forecasting.names import Ids
    from eventlab.runtime.threads import using_threads
    from eventlab.writing.sheets import check_sheet_path, print_sheet, sheet_kind, write_sheet

    further = click.get_current_context().args
    if further and not sources:
        raise EventlabError(f"forecast takes one LOG. For a node, write --for {further[0]}.")
    if output == outputs.json == "-":
        raise EventlabError("-o and --json cannot both go to standard output.")
    sources, kind = (*sources, *further), sheet_kind("a forecast", COLUMNS)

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
