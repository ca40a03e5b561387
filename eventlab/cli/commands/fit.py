"""`eventlab fit`."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import assignments, seed_option, settings_option, threads_option
from eventlab.cli.outputs import Outputs, output_options
from eventlab.cli.reading import reading_options
from eventlab.cli.simulations import (
    VALUES,
    SimulatingCommand,
    fix_option,
    scheduler_option,
    store_option,
)
from eventlab.errors import EventlabError


@click.command("fit", cls=SimulatingCommand)
@click.argument(
    "logs",
    nargs=-1,
    required=True,
    metavar="LOG...",
    help="A log, a saved result (.json) or published:NAME. Several are fitted one by one.",
)
@click.option(
    "--model",
    multiple=True,
    metavar="NAME",
    help="The model, or FILE.py:FUNCTION; urn by default. Repeat it to rank several.",
)
@click.option(
    "--events", metavar="N", help="Simulate N events, and fit the log's first N. Default: all."
)
@click.option(
    "--terms",
    multiple=True,
    metavar="ESTIMATES",
    help="What to fit, as in clustering.average,mixing. Default: signature.",
)
@fix_option
@click.option(
    "--range",
    "ranges",
    multiple=True,
    metavar="NAME=VALUES",
    help=f"Where to look. {VALUES} Repeats.",
)
@click.option(
    "--include",
    multiple=True,
    metavar="NAME=VALUE,...",
    help="A candidate to run in any case, as in rho=5,nu=5,strategy=wsw. Repeats.",
)
@settings_option
@click.option("--budget", metavar="N", help="The most simulations a model. Default: 600.")
@click.option("--grid", is_flag=True, help="Run the full grid: 8,640 simulations for the urn.")
@store_option
@scheduler_option
@seed_option
@threads_option
@output_options
@reading_options
def command(
    *,
    logs: tuple[str, ...],
    model: tuple[str, ...],
    events: str | None,
    terms: tuple[str, ...],
    fix: tuple[str, ...],
    ranges: tuple[str, ...],
    include: tuple[str, ...],
    settings: tuple[str, ...],
    budget: str | None,
    grid: bool,
    store: Path | None,
    scheduler: str | None,
    seed: int,
    threads: int | None,
    outputs: Outputs,
    reading: dict[str, Any],
) -> None:
    """Find the parameters with which a model comes closest to a log, and say whether it fits."""
    from eventlab.comparing import Reference, as_reference
    from eventlab.fitting import fit_each

    def check(inputs: Any) -> None:
        outputs.check(inputs, others=filter(None, [store]))

    def read() -> Iterator[Reference]:
        """Late, so that every slip in the options is found first."""
        for log in logs:
            reference = as_reference(log, seed=seed, **reading)
            check(reference.files)
            say(*reference.log.origin.remarks if reference.log else ())
            yield reference

    if logs.count("-") > 1:
        raise EventlabError("Standard input can be read only once. Save the other log in a file.")
    check(logs)
    # What a model prints must not end up in the JSON.
    with showing_progress(), redirect_stdout(sys.stderr):
        fits = fit_each(
            read(),
            model or "urn",
            events=events,
            terms=terms or "signature",
            fix=assignments("--fix", fix),
            ranges=assignments("--range", ranges),
            include=[assignments("--include", each.split(",")) for each in include],
            settings=assignments("--set", settings),
            budget=budget,
            grid=grid,
            store=store,
            scheduler=scheduler,
            seed=seed,
            threads=threads,
        )
    outputs.deliver(fits if len(fits) > 1 else fits[0], threads)
