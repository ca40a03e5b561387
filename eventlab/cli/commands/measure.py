"""`eventlab measure`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import Only, Seed, Settings, Threads, assignments
from eventlab.cli.outputs import Outputs, takes_output_options
from eventlab.cli.reading import Log, read_log, takes_reading_options
from eventlab.defaults import NULL_REPLICAS
from eventlab.parameters import parse_count
from eventlab.runtime.files import PathLike

_TABLE = "Write what was measured of each {}, as .parquet, .xlsx or .csv."


def register(app: typer.Typer) -> None:
    app.command()(measure)


@takes_reading_options
@takes_output_options
def measure(
    log: Log,
    *,
    only: Only = None,
    skip: Annotated[
        list[str] | None, typer.Option(metavar="NAMES", help="Observables to leave out.")
    ] = None,
    settings: Settings = None,
    by: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="Also measure each link type on its own.")
    ] = None,
    null: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="Add a null model's band; see `eventlab list nulls`."),
    ] = None,
    within: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="With targets, swap within this column of --nodes."),
    ] = None,
    replicas: Annotated[str, typer.Option(metavar="N", help="Shuffled logs in the band.")] = str(
        NULL_REPLICAS
    ),
    node_table: Annotated[
        Path | None, typer.Option(metavar="FILE", help=_TABLE.format("node"))
    ] = None,
    edge_table: Annotated[
        Path | None, typer.Option(metavar="FILE", help=_TABLE.format("edge"))
    ] = None,
    claims: Annotated[
        bool, typer.Option(help="Test each headline against a null. Without, none asserts a cause.")
    ] = True,
    seed: Seed = 0,
    threads: Threads = None,
    outputs: Outputs,
    reading: dict[str, Any],
) -> None:
    """Measure how a log's network grows, closes triangles and is organised."""
    import eventlab
    from eventlab.observables import names_built_ins
    from eventlab.runtime.threads import using_threads

    choice: dict[str, Any] = {
        "only": only or None,
        "skip": skip or (),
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
        with showing_progress():
            result = eventlab.measure(events, seed=seed, **choice)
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
