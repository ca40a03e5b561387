"""`eventlab generate`: a subcommand for each model, made from its declaration when it is used."""

from inspect import getdoc
from typing import Any

import click

from eventlab import plugins
from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import Decorator, bundling, log_output_option, seed_option, threads_option
from eventlab.errors import EventlabError
from eventlab.generating import DEFAULT_EVENTS, Model, find
from eventlab.generating.api import option_for
from eventlab.parameters import Declaration
from eventlab.runtime.threads import using_threads
from eventlab.text import counted


class _Models(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return plugins.names("generators")

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        try:
            return _command_for(find(cmd_name))
        except EventlabError as error:  # Only the list of models in --help gets here.
            return click.Command(cmd_name, help=f"Broken: {error}")

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str, click.Command, list[str]]:
        model = find(args[0])
        return model.address or model.name, _command_for(model), args[1:]

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not args or (args[0].startswith("-") and args[0] not in ctx.help_option_names):
            raise EventlabError(f"Name a model first: {', '.join(self.list_commands(ctx))}.")
        return super().parse_args(ctx, args)


@click.group("generate", cls=_Models, subcommand_metavar="MODEL [its options] -o FILE")
def command() -> None:
    """Run a model, and save its log.

    `generate MODEL --help` gives the model's options. MODEL is one of those below, or your own as
    FILE.py:FUNCTION.
    """


def _command_for(model: Model) -> click.Command:
    stopping = f"How many events to make. Default: {DEFAULT_EVENTS:,}."
    if model.size:
        stopping = (
            f"Grow until there are this many events. With {option_for(model.size)} as well, "
            "stop at whichever comes first."
        )

    @click.command(model.name, help=getdoc(model.function), short_help=model.summary)
    @bundling("given", {name: _option(each) for name, each in model.parameters.items()}, dict)
    @click.option("--events", metavar="N", help=stopping)
    @log_output_option(required=True)
    @seed_option
    @threads_option
    def run(
        given: dict[str, Any], events: str | None, output: str, seed: int, threads: int | None
    ) -> None:
        from eventlab.generating.stream import generate_into

        with using_threads(threads), showing_progress():
            written = generate_into(output, model, events, seed, given)
        say(*written.remarks)
        if output != "-":
            among = counted(written.nodes, "node")
            say(f"Wrote {counted(written.events, 'event')} among {among} to {output}.")

    return run


def _option(declared: Declaration) -> Decorator:
    """An option that stays text, so that the declaration alone checks it."""
    allowed = declared.allowed[0].upper() + declared.allowed[1:]
    explanation = f"{declared.about.help} {allowed}. Default: {declared.default}.".strip()
    metavar = {int: "N", float: "X", bool: "BOOL", str: "TEXT"}[declared.kind]
    return click.option(option_for(declared.name), declared.name, metavar=metavar, help=explanation)
