"""Running a model: seeding it, stopping it, and recording how to repeat the run."""

import math
import shlex
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from eventlab.generating.model import DEFAULT_EVENTS, Function, Model, find
from eventlab.parameters import parse_count
from eventlab.runtime.warm_up import warm_up
from eventlab.text import counted
from eventlab.version import __version__

if TYPE_CHECKING:
    from eventlab.events import EventLog, Stretch


def generate(
    model: str | Model | Function, *, events: int | None = None, seed: int = 0, **parameters: Any
) -> EventLog:
    """Run a model, and give its log. A long log is kept on disk as it grows.

    Args:
        model: A registered name, "my_model.py:function", or a function that is declared with
            `eventlab.generator`.
        events: How many events to make. A growing model grows for as long as that takes; if
            its size is given too, the run ends at whichever comes first. By default a growing
            model runs to its size, and any other makes 100,000 events.
        seed: With the parameters, it fixes the run.
        parameters: The model's own, which `eventlab generate MODEL --help` lists.

    >>> generate("attachment", nodes=100, m=1)
    <EventLog: 99 directed events among 100 nodes>
    """
    from eventlab.events import EventLog

    [whole] = run_in_pieces(find(model), events, seed, parameters, piece=math.inf)
    return EventLog(**vars(whole))


def run_in_pieces(
    model: Model, events: Any, seed: int, parameters: Mapping[str, Any], piece: float
) -> Iterator[Stretch]:
    """The run in pieces of about that many events. The last one's origin is that of the whole."""
    import numpy as np

    from eventlab.events import Origin
    from eventlab.generating.pieces import collect

    seed = parse_count("seed", seed, at_least=0)
    events = None if events is None else parse_count("events", events)
    values = model.resolve(parameters)
    unreached = {}
    if model.size is None:
        events = events or DEFAULT_EVENTS
    elif model.size not in values:
        default = model.parameters[model.size].default
        if events is None:
            values = model.resolve(values | {model.size: default})
        else:
            unreached[model.size] = default + 2 * events  # An event brings two nodes at most.

    warm_up()
    arguments = (np.random.default_rng(seed), events)[: 1 + model.takes_events]
    room = int(min(events or 0, 1.25 * piece)) if model.size not in values else 0
    start = partial(model.function, *arguments, **values, **unreached)
    settings = ", ".join(f"{name}={value}" for name, value in values.items())
    count = 0
    for log in collect(start, model.name, events, room, piece):
        count += len(log)
        made_by = {
            "model": model.name,
            "parameters": values,
            "events": events or count,
            "seed": seed,
            "version": __version__,
        }
        remarks = []
        if events and count < events:
            grown = model.size == "nodes" and log.nodes >= values.get("nodes", math.inf)
            cause = f"reached nodes={values['nodes']}" if grown else "ended"
            remarks.append(f"The model {cause} after {counted(count, 'event')} of {events:,}.")
        record = {"source": f"{model.name}({settings})", "made_by": made_by}
        yield log.with_origin(Origin(record, tuple(remarks), model.files))


def option_for(parameter: str) -> str:
    return "--" + parameter.replace("_", "-")


def command_for(address: str, parameters: Mapping[str, Any], events: int, seed: int) -> str:
    """The command line that repeats a run.

    >>> command_for("urn", {"rho": 6, "strategy": "ssw"}, 1000, 7)
    'eventlab generate urn --rho 6 --strategy ssw --events 1000 --seed 7 -o urn.parquet'
    """
    words = ["eventlab", "generate", address]
    for name, value in {**parameters, "events": events, "seed": seed}.items():
        words += [option_for(name), str(value)]
    return shlex.join([*words, "-o", f"{address.rpartition(':')[2]}.parquet"])
