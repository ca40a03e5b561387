"""`eventlab sweep`."""

from pathlib import Path
from typing import Any

import click

from eventlab.cli.console import showing_progress
from eventlab.cli.options import (
    assignments,
    only_option,
    seed_option,
    settings_option,
    threads_option,
)
from eventlab.cli.outputs import Outputs, output_options
from eventlab.cli.simulations import (
    VALUES,
    SimulatingCommand,
    fix_option,
    scheduler_option,
    store_option,
)


@click.command("sweep", cls=SimulatingCommand)
@click.argument("model", help="See `eventlab list generators`; or FILE.py:FUNCTION.")
@click.option(
    "--vary", multiple=True, metavar="NAME=VALUES", help=f"A parameter to vary. {VALUES} Repeats."
)
@fix_option
@click.option(
    "--replicas", default="5", show_default=True, metavar="N", help="Runs at each setting."
)
@click.option("--events", metavar="N", help="The length of a run, as for generate.")
@click.option("--undirected", is_flag=True, help="Measure each run as undirected.")
@only_option
@settings_option
@store_option
@scheduler_option
@seed_option
@threads_option
@output_options
def command(
    *,
    model: str,
    vary: tuple[str, ...],
    fix: tuple[str, ...],
    replicas: str,
    events: str | None,
    undirected: bool,
    only: tuple[str, ...],
    settings: tuple[str, ...],
    store: Path | None,
    scheduler: str | None,
    seed: int,
    threads: int | None,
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
