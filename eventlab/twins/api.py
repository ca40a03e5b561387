"""`twin`: fit a model to a log or open a saved one, draw from it, and say how close that is."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from eventlab.errors import EventlabError
from eventlab.events import EventLog
from eventlab.parameters import parse_count
from eventlab.runtime.threads import using_threads
from eventlab.twins.closeness import judge
from eventlab.twins.correction import draw_close
from eventlab.twins.estimates import network_of
from eventlab.twins.fit import fit_model
from eventlab.twins.model import MOST_EVENTS, Model, is_model, load_model
from eventlab.twins.result import Twin
from eventlab.twins.world import require_room


def twin(
    log: Any,
    *,
    events: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    **reading: Any,
) -> Twin:
    """Draw a synthetic log that behaves like a real one. docs/twin.md has the method.

    Args:
        log: A log, anything that `eventlab.read` takes, a twin's `model`, or a saved model's path.
        events: The twin's length. The default is the real log's; it may be more.
        seed: Fixes every random draw.
        threads: The most cores to use. The result does not depend on it.
        reading: Options of `eventlab.read`.

    >>> import eventlab
    >>> made = twin(eventlab.generate("urn", events=2000, seed=1))
    >>> len(made.log), len(twin(made.model, events=3000).log)
    (2000, 3000)
    """
    seed, events = parse_count("--seed", seed, at_least=0), check_events(events)
    with using_threads(threads):
        source, files = open_source(log, seed, reading)
        return make_twin(source, files, events, seed)


def check_events(events: int | None) -> int | None:
    if events is None:
        return None
    if (events := parse_count("--events", events)) > MOST_EVENTS:
        raise EventlabError(f"A twin has at most {MOST_EVENTS:,} events. Give fewer --events.")
    require_room(events, "Give fewer --events.")
    return events


def open_source(
    log: Any, seed: int, reading: dict[str, Any]
) -> tuple[EventLog | Model, tuple[Path, ...]]:
    """The log or the model, and the files that were read."""
    from eventlab.reading import read
    from eventlab.reading.options import flag

    saved = isinstance(log, str | os.PathLike) and is_model(log)
    if saved or isinstance(log, Model):
        if reading:
            options = ", ".join(map(flag, reading))
            raise EventlabError(f"A model is drawn from as it was fitted. Leave out {options}.")
        return (load_model(log), (Path(log),)) if saved else (log, ())
    if reading or not isinstance(log, EventLog):
        log = read(log, seed=seed, **reading)
    return log, log.origin.files


def make_twin(
    source: EventLog | Model, files: tuple[Path, ...], events: int | None, seed: int
) -> Twin:
    real, notes = None, []
    if isinstance(source, Model):
        model = source
    else:
        real = network_of(source)
        model = fit_model(real, seed)
        lost = {"link types": source.type, "the node table": source.node_table}
        notes = [f"The twin does not have {what}." for what, own in lost.items() if own is not None]
    drawn = draw_close(model, events or model.events, seed)
    drawn = drawn.with_origin(replace(drawn.origin, files=files))
    closeness = judge(model, drawn, real)
    notes = _clock_notes(model) + notes
    return Twin(len(drawn), drawn.nodes, model.events, seed, closeness, notes, drawn=(drawn, model))


def _clock_notes(model: Model) -> list[str]:
    if model.pace is None:
        return ["The real log has no times, so gaps and motifs count events."]
    if model.pace.clock.unit is None:
        return [
            "The clock's unit is not known, so the twin keeps the real pace but no rhythm of days "
            "and weeks. For that, fit it with --time-unit."
        ]
    return []
