"""`shuffle`: one log from a null model."""

from typing import Any

from eventlab.errors import EventlabError
from eventlab.events import EventLog, Origin
from eventlab.network import Network
from eventlab.nulls.models import find
from eventlab.parameters import parse_count
from eventlab.version import __version__


def shuffle(log: Any, null: str, *, within: str | None = None, seed: int = 0) -> EventLog:
    """Draw one log from a null model: "ties", "times", "targets", "rewire", "gaps" or "poisson".

    `log` is an `EventLog`, or anything that `eventlab.read` takes. With `within`, a column of its
    node table, "targets" swaps only targets of one class.

    >>> log = EventLog.from_codes([0, 0, 1, 2], [1, 2, 2, 3])
    >>> shuffle(log, "times", seed=1)
    <EventLog: 4 directed events among 4 nodes>
    """
    from eventlab.reading import read

    model, seed = find(null, within), parse_count("--seed", seed, at_least=0)
    log = read(log)
    if not len(log):
        raise EventlabError(f"{log.name} has no events.")
    made_by = {"null": model.name, "of": log.fingerprint(), "seed": seed, "version": __version__}
    made_by |= {} if within is None else {"within": within}
    record = {"source": f"{log.name} ({model.name} shuffled)", "made_by": made_by}
    shuffled = model.replica(Network(log, seed))
    return shuffled.with_origin(Origin(record, files=log.origin.files))
