"""`eventlab sweep`."""

from typing import Annotated, Any

import typer

from eventlab.cli.console import showing_progress
from eventlab.cli.options import Only, Seed, Settings, Threads, assignments
from eventlab.cli.outputs import Outputs, takes_output_options
from eventlab.cli.simulations import VALUES, Fix, Scheduler, SimulatingCommand, Store


def register(app: typer.Typer) -> None:
    app.command(cls=SimulatingCommand)(sweep)


@takes_output_options
def sweep(
    model: Annotated[
        str,
        typer.Argument(
            metavar="MODEL", help="See `eventlab list generators`; or FILE.py:FUNCTION."
        ),
    ],
    *,
    vary: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUES", help=f"A parameter to vary. {VALUES} Repeats."),
    ] = None,
    fix: Fix = None,
    replicas: Annotated[str, typer.Option(metavar="N", help="Runs at each setting.")] = "5",
    events: Annotated[
        str | None, typer.Option(metavar="N", help="The length of a run, as for generate.")
    ] = None,
    undirected: Annotated[
        bool, typer.Option("--undirected", help="Measure each run as undirected.")
    ] = False,
    only: Only = None,
    settings: Settings = None,
    store: Store = None,
    scheduler: Scheduler = None,
    seed: Seed = 0,
    threads: Threads = None,
    outputs: Outputs,
) -> None:
    """Run a model over a grid of parameters, and measure each run: by default, its signature."""
    import eventlab

    outputs.check(others=filter(None, [store]))
    request: dict[str, Any] = {
        "vary": assignments("--vary", vary),
        "fix": assignments("--fix", fix),
        "replicas": replicas,
        "events": events,
        "undirected": undirected,
        "only": only or "signature",
        "settings": assignments("--set", settings),
    }
    with showing_progress():
        result = eventlab.sweep(
            model, store=store, scheduler=scheduler, seed=seed, threads=threads, **request
        )
    outputs.deliver(result, threads)
