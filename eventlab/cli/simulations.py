"""What `fit` and `sweep` share."""

from contextlib import suppress
from pathlib import Path

import click

from eventlab import plugins
from eventlab.errors import EventlabError

VALUES = "VALUES is A,B,C or LOW:HIGH or LOW:HIGH:STEP."

fix_option = click.option(
    "--fix", multiple=True, metavar="NAME=VALUE", help="Hold a parameter. Repeats."
)
store_option = click.option(
    "--store",
    type=Path,
    metavar="PATH",
    help="Keep the simulations here. The same command then resumes.",
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Simulate on the Dask cluster of this scheduler."
)


class SimulatingCommand(click.Command):
    """Points to --fix where a model's parameter is given as an option, as `generate` takes it."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.NoSuchOption as error:
            if name := _parameter_for(error.option_name):
                raise click.UsageError(
                    f"{error.message} To hold this parameter, write --fix {name}=VALUE."
                ) from None
            raise


def _parameter_for(option: str) -> str | None:
    from eventlab.generating import find
    from eventlab.generating.api import option_for

    names: list[str] = []
    for model in plugins.names("generators"):
        with suppress(EventlabError):  # A broken plugin is not the slip at hand.
            names += find(model).parameters
    return next((name for name in names if option_for(name) == option), None)
