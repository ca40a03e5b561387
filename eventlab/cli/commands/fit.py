"""`eventlab fit`."""

import sys
from collections.abc import Iterator
from contextlib import redirect_stdout
from typing import Annotated, Any

import typer

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import Seed, Settings, Threads, assignments
from eventlab.cli.outputs import Outputs, takes_output_options
from eventlab.cli.reading import takes_reading_options
from eventlab.cli.simulations import VALUES, Fix, Scheduler, SimulatingCommand, Store
from eventlab.errors import EventlabError


def register(app: typer.Typer) -> None:
    app.command(cls=SimulatingCommand)(fit)


@takes_reading_options
@takes_output_options
def fit(
    logs: Annotated[
        list[str],
        typer.Argument(
            metavar="LOG...",
            help="A log, a saved result (.json) or published:NAME. Several are fitted one by one.",
        ),
    ],
    *,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="The model, or FILE.py:FUNCTION; urn by default. Repeat it to rank several.",
        ),
    ] = None,
    events: Annotated[
        str | None,
        typer.Option(
            metavar="N", help="Simulate N events, and fit the log's first N. Default: all."
        ),
    ] = None,
    terms: Annotated[
        list[str] | None,
        typer.Option(
            metavar="ESTIMATES",
            help="What to fit, as in clustering.average,mixing. Default: signature.",
        ),
    ] = None,
    fix: Fix = None,
    ranges: Annotated[
        list[str] | None,
        typer.Option("--range", metavar="NAME=VALUES", help=f"Where to look. {VALUES} Repeats."),
    ] = None,
    include: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME=VALUE,...",
            help="A candidate to run in any case, as in rho=5,nu=5,strategy=wsw. Repeats.",
        ),
    ] = None,
    settings: Settings = None,
    budget: Annotated[
        str | None, typer.Option(metavar="N", help="The most simulations a model. Default: 600.")
    ] = None,
    grid: Annotated[
        bool, typer.Option("--grid", help="Run the full grid: 8,640 simulations for the urn.")
    ] = False,
    store: Store = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    threads: Threads = None,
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
            include=[assignments("--include", each.split(",")) for each in include or ()],
            settings=assignments("--set", settings),
            budget=budget,
            grid=grid,
            store=store,
            scheduler=scheduler,
            seed=seed,
            threads=threads,
        )
    outputs.deliver(fits if len(fits) > 1 else fits[0], threads)
