"""`eventlab generate`: a subcommand for each model, made from its declaration when it is used."""

from inspect import Parameter, Signature, getdoc
from typing import Annotated, Any

import typer
from typer.core import TyperCommand, TyperGroup

from eventlab import plugins
from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import Seed, Threads
from eventlab.errors import EventlabError
from eventlab.generating import DEFAULT_EVENTS, Model, find
from eventlab.generating.api import option_for
from eventlab.parameters import Declaration
from eventlab.runtime.threads import using_threads
from eventlab.text import counted


def register(app: typer.Typer) -> None:
    models = typer.Typer(
        cls=_Models,
        help="Run a model, and save its log. `generate MODEL --help` gives the model's options. "
        "MODEL is one of those below, or your own as FILE.py:FUNCTION.",
        subcommand_metavar="MODEL [its options] -o FILE",
    )
    app.add_typer(models, name="generate")


class _Models(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return plugins.names("generators")

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        try:
            return _command(find(cmd_name))
        except EventlabError as error:  # Only the list of models in --help gets here.
            return TyperCommand(cmd_name, help=f"Broken: {error}")

    def resolve_command(self, ctx: Any, args: list[str]) -> tuple[str, Any, list[str]]:
        model = find(args[0])
        return model.address or model.name, _command(model), args[1:]

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names):
            raise EventlabError(f"Name a model first: {', '.join(self.list_commands(ctx))}.")
        return super().parse_args(ctx, args)


def _command(model: Model) -> Any:
    def run(output: str, events: str | None, seed: int, threads: int | None, **typed: Any) -> None:
        from eventlab.generating.stream import generate_into

        given = {name: value for name, value in typed.items() if value is not None}
        with using_threads(threads), showing_progress():
            written = generate_into(output, model, events, seed, given)
        say(*written.remarks)
        if output != "-":
            among = counted(written.nodes, "node")
            say(f"Wrote {counted(written.events, 'event')} among {among} to {output}.")

    stopping = f"How many events to make. Default: {DEFAULT_EVENTS:,}."
    if model.size:
        stopping = (
            f"Grow until there are this many events. With {option_for(model.size)} as well, "
            "stop at whichever comes first."
        )
    output = typer.Option(
        "--output", "-o", metavar="FILE", help="A .parquet, .csv or .csv.gz file, or -."
    )
    options = {
        **{name: (_option(each), None) for name, each in model.parameters.items()},
        "events": (Annotated[str | None, typer.Option(metavar="N", help=stopping)], None),
        "output": (Annotated[str, output], Parameter.empty),
        "seed": (Seed, 0),
        "threads": (Threads, None),
    }
    run.__signature__ = Signature(  # type: ignore[attr-defined]
        [
            Parameter(name, Parameter.KEYWORD_ONLY, annotation=annotation, default=default)
            for name, (annotation, default) in options.items()
        ]
    )
    run.__annotations__ = {name: annotation for name, (annotation, _) in options.items()}
    app = typer.Typer(add_completion=False, rich_markup_mode=None)
    app.command(model.name, help=getdoc(model.function), short_help=model.summary)(run)
    return typer.main.get_command(app)


def _option(declared: Declaration) -> Any:
    """An option that stays text, so that the declaration alone checks it."""
    allowed = declared.allowed[0].upper() + declared.allowed[1:]
    explanation = f"{declared.about.help} {allowed}. Default: {declared.default}.".strip()
    metavar = {int: "N", float: "X", bool: "BOOL", str: "TEXT"}[declared.kind]
    option = typer.Option(option_for(declared.name), metavar=metavar, help=explanation)
    return Annotated[str | None, option]
