"""`eventlab measure`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click

from eventlab.cli.console import load_printing, say, showing_progress
from eventlab.cli.options import (
    assignments,
    only_option,
    seed_option,
    settings_option,
    threads_option,
    within_option,
)
from eventlab.cli.outputs import Outputs, output_options
from eventlab.cli.reading import log_argument, read_log, reading_options
from eventlab.defaults import NULL_REPLICAS
from eventlab.parameters import parse_count
from eventlab.runtime.background import meanwhile
from eventlab.runtime.files import PathLike

_TABLE = "Write what was measured of each {}, as .parquet, .xlsx or .csv."


@click.command("measure")
@log_argument
@only_option
@click.option("--skip", multiple=True, metavar="NAMES", help="Observables to leave out.")
@settings_option
@click.option("--by", metavar="COLUMN", help="Also measure each link type on its own.")
@click.option("--null", metavar="NAME", help="Add a null model's band; see `eventlab list nulls`.")
@within_option
@click.option(
    "--replicas",
    default=str(NULL_REPLICAS),
    show_default=True,
    metavar="N",
    help="Shuffled logs in the band.",
)
@click.option("--node-table", type=Path, metavar="FILE", help=_TABLE.format("node"))
@click.option("--edge-table", type=Path, metavar="FILE", help=_TABLE.format("edge"))
@click.option(
    "--claims/--no-claims",
    default=True,
    show_default=True,
    help="Test each headline against a null. Without, none asserts a cause.",
)
@seed_option
@threads_option
@output_options
@reading_options
def command(
    *,
    log: str,
    only: tuple[str, ...],
    skip: tuple[str, ...],
    settings: tuple[str, ...],
    by: str | None,
    null: str | None,
    within: str | None,
    replicas: str,
    node_table: Path | None,
    edge_table: Path | None,
    claims: bool,
    seed: int,
    threads: int | None,
    outputs: Outputs,
    reading: dict[str, Any],
) -> None:
    """Measure how a log's network grows, closes triangles and is organised."""
    from eventlab.observables import names_built_ins
    from eventlab.runtime.threads import using_threads

    choice: dict[str, Any] = {
        "only": only or None,
        "skip": skip,
        "settings": assignments("--set", settings),
    }
    tables = {name: path for name, path in (("node", node_table), ("edge", edge_table)) if path}
    # Every slip is caught before a long log is read.
    check = partial(_check_outputs, outputs, tables)
    check([log])
    # The usual choices hold none, and then numba can load while the log is parsed.
    if skip or settings or (only and not names_built_ins(only)):
        from eventlab.measuring import make_plan

        make_plan(**choice)
    if null is not None:
        from eventlab import nulls

        nulls.find(null, within)
    choice |= {
        "by": by,
        "claims": claims,
        "null": null,
        "within": within,
        "replicas": parse_count("--replicas", replicas, at_least=2),
    }

    with using_threads(threads):
        events = read_log(log, check, by=by, seed=seed, **reading)
        from eventlab.measuring import measure

        with showing_progress(), meanwhile(load_printing):
            result = measure(events, seed=seed, **choice)
        say(*result.remarks[len(events.origin.remarks) :])
        outputs.deliver(result, threads)
        for name, path in tables.items():
            from eventlab.writing.tables import make_table

            with showing_progress():
                _, notes = make_table(name, result, path)
            say(f"Wrote {path}", *notes)


def _check_outputs(outputs: Outputs, tables: dict[str, Path], inputs: Sequence[PathLike]) -> None:
    outputs.check(inputs, tables.values())
    for name, path in tables.items():
        from eventlab.writing.tables import check_table_path

        check_table_path(name, path, inputs)
