"""`eventlab twin`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import count_option, log_output_option, seed_option, threads_option
from eventlab.cli.outputs import Outputs, output_options
from eventlab.cli.reading import reading_options
from eventlab.errors import EventlabError
from eventlab.runtime.files import PathLike, check_output
from eventlab.text import counted


@click.command("twin")
@click.argument("log", metavar="LOG|MODEL.json", help="A log, or a model from --save.")
@log_output_option(required=False)
@count_option("--events", 1, help="The twin's length. Default: the real log's.")
@click.option("--save", metavar="MODEL.json", help="Save the model, to draw from without the log.")
@seed_option
@threads_option
@output_options
@reading_options
def command(
    *,
    log: str,
    output: str | None,
    events: int | None,
    save: str | None,
    seed: int,
    threads: int | None,
    outputs: Outputs,
    reading: dict[str, Any],
) -> None:
    """Write a synthetic log that behaves like a real one, and say how close it is."""
    if output is None and save is None:
        raise EventlabError("Say where the twin goes, with -o FILE; or its model, with --save.")
    if save in ("", "-"):
        raise EventlabError("--save needs a name: --save MODEL.json.")
    if output == outputs.json == "-":
        raise EventlabError("The twin and --json cannot share standard output. Give one a file.")

    from eventlab.events import EventLog
    from eventlab.runtime.threads import using_threads
    from eventlab.twins.api import check_events, make_twin, open_source
    from eventlab.writing.logs import write

    _check([log], output, save, outputs)
    check_events(events)
    with using_threads(threads), showing_progress():
        source, files = open_source(log, seed, reading)
        _check([log, *files], output, save, outputs)
    if isinstance(source, EventLog):
        say(*source.origin.remarks)
    with using_threads(threads), showing_progress():
        made = make_twin(source, files, events, seed)
        for path in filter(None, (save, output)):
            if outputs.will_make(Path(path).parent):
                Path(path).parent.mkdir(parents=True)
        if save:
            made.save_model(save)
        losses = write(made.log, output) if output else []
    if output == "-":  # The log has standard output to itself.
        with redirect_stdout(sys.stderr):
            outputs.deliver(made, threads)
    else:
        outputs.deliver(made, threads)
    say(*losses)
    if save:
        say(f"Wrote the model to {save}.")
    if output and output != "-":
        say(f"Wrote {counted(made.events, 'event')} to {output}.")


def _check(inputs: list[PathLike], output: str | None, save: str | None, outputs: Outputs) -> None:
    from eventlab.twins.model import MODEL_KIND
    from eventlab.writing.logs import check_destination

    outputs.check(inputs, filter(None, (output, save)))
    if output is not None and not outputs.will_make(Path(output).parent):
        check_destination(output, inputs)
    if save and not outputs.will_make(Path(save).parent):
        check_output(save, inputs, MODEL_KIND)
