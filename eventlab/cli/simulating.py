"""What `fit` and `sweep` share."""

from pathlib import Path
from typing import Annotated

import typer

from eventlab.cli.outputs import Outputs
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


def check_store(store: Path | None, outputs: Outputs) -> None:
    places = [Path(each).resolve() for each in vars(outputs).values() if each]
    if store and store.resolve() in places:
        raise EventlabError(
            f"{store} is the store, and would be lost. Give the output another name."
        )
