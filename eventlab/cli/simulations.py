"""What `fit` and `sweep` share."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from eventlab import plugins
from eventlab.errors import EventlabError

VALUES = "VALUES is A,B,C or LOW:HIGH or LOW:HIGH:STEP."

Fix = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="Hold a parameter. Repeats.")
]
Store = Annotated[
    Path | None,
    typer.Option(metavar="PATH", help="Keep the simulations here. The same command then resumes."),
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Simulate on the Dask cluster of this scheduler."),
]


class SimulatingCommand(TyperCommand):
    """Points to --fix where a model's parameter is given as an option, as `generate` takes it."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except typer.TyperException as error:
            option = getattr(error, "option_name", "")
            if hasattr(error, "possibilities") and (name := _parameter_for(option)):
                raise typer.TyperException(
                    f"No such option: {option}. To hold this parameter, write --fix {name}=VALUE."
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
