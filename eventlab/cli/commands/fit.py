"""`eventlab fit`."""

from typing import Annotated, Any

import typer

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import Seed, Settings, Threads, assignments
from eventlab.cli.outputs import Outputs, takes_output_options
from eventlab.cli.reading import takes_reading_options
from eventlab.cli.simulations import VALUES, Fix, Scheduler, SimulatingCommand, Store, check_store


def register(app: typer.Typer) -> None:
    app.command(cls=SimulatingCommand)(fit)


@takes_reading_options
@takes_output_options
def fit(
    log: Annotated[
        str, typer.Argument(metavar="LOG", help="A log, a saved result (.json) or published:NAME.")
    ],
    *,
    model: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="The model; urn by default. Repeat it to rank several."),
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
    from eventlab.comparing import as_reference
    from eventlab.fitting.api import check_request
    from eventlab.fitting.api import fit as fit_reference
    from eventlab.runtime.threads import using_threads
    from eventlab.simulations.workers import head_start

    request: dict[str, Any] = {
        "model": model or "urn",
        "terms": terms or "signature",
        "fix": assignments("--fix", fix),
        "ranges": assignments("--range", ranges),
        "budget": budget,
        "grid": grid,
    }
    outputs.check([log])
    check_store(store, outputs)
    with using_threads(threads), head_start(scheduler, None) as workers:
        check_request(**request)
        request |= {"events": events, "settings": assignments("--set", settings), "seed": seed}
        with showing_progress():
            reference = as_reference(log, seed=seed, **reading)
        outputs.check(reference.files)
        if reference.log:
            say(*reference.log.origin.remarks)
        with showing_progress():
            result = fit_reference(
                reference, store=store, scheduler=scheduler, executor=workers, **request
            )
    outputs.deliver(result, threads)
