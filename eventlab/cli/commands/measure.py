"""`eventlab measure`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from eventlab.cli.console import say, showing_progress
from eventlab.cli.options import Only, Seed, Settings, Threads, assignments
from eventlab.cli.outputs import Outputs, takes_output_options
from eventlab.cli.reading import Log, takes_reading_options
from eventlab.errors import EventlabError

Table = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="What was measured of each, as .parquet, .xlsx or .csv."),
]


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
        typer.Option(metavar="NAME", help="Add a null model's band: ties, times, targets, rewire."),
    ] = None,
    replicas: Annotated[str, typer.Option(metavar="N", help="Shuffled logs in the band.")] = "39",
    node_table: Table = None,
    edge_table: Table = None,
    seed: Seed = 0,
    threads: Threads = None,
    outputs: Outputs,
    reading: dict[str, Any],
) -> None:
    """Measure how a log's network grows, closes triangles and is organised."""
    import eventlab
    from eventlab.runtime.threads import using_threads

    choice: dict[str, Any] = {
        "only": only or None,
        "skip": skip or (),
        "settings": assignments("--set", settings),
    }
    tables = {"node_table": node_table, "edge_table": edge_table}
    tables = {name: path for name, path in tables.items() if path}

    def check_outputs(inputs: list[Any]) -> None:
        outputs.check(inputs)
        for path in tables.values():
            from eventlab.tables import check_table_path

            check_table_path(path, inputs)
        named = [
            Path(each).resolve()
            for each in (*tables.values(), outputs.json, outputs.report)
            if each
        ]
        if len(set(named)) < len(named):
            raise EventlabError("Each output needs a name of its own.")

    check_outputs([log])
    from eventlab.measuring import make_plan

    make_plan(**choice)
    if null is not None:
        from eventlab import nulls

        nulls.find(null)
    with using_threads(threads):
        with showing_progress():
            events = eventlab.read(log, by=by, seed=seed, **reading)
        check_outputs(list(events.origin.files))
        for remark in events.origin.remarks:
            say(remark)
        with showing_progress():
            result = eventlab.measure(
                events, by=by, null=null, replicas=replicas, seed=seed, **choice
            )
        for remark in result.remarks[len(events.origin.remarks) :]:
            say(remark)
        outputs.deliver(result)
        for name, path in tables.items():
            with showing_progress():
                getattr(eventlab, name)(result, path)
            say(f"Wrote {path}")
