"""`forecast`: learn whom people contact next."""

from typing import Any

from eventlab.errors import EventlabError
from eventlab.forecasting.forecaster import Forecaster
from eventlab.parameters import parse_count
from eventlab.runtime.threads import using_threads


def forecast(
    log: Any, *, evaluate: bool = False, seed: int = 0, threads: int | None = None, **reading: Any
) -> Forecaster:
    """Fit a forecaster of each source's next target. docs/forecast.md has the method.

    Args:
        log: An `EventLog`, or anything that `eventlab.read` takes.
        evaluate: Also test the method on the log's last 15%, beside three rules of thumb.
        seed: Fixes every random draw.
        threads: The most cores to use. No score depends on it.
        reading: Options of `eventlab.read`, such as `nodes=` for attributes.

    >>> pairs = [("ann", "bo"), ("cy", "di"), ("bo", "ann"), ("di", "ed")] * 50
    >>> forecaster = forecast(dict(zip(["source", "target"], zip(*pairs))))
    >>> forecaster.top(1, sources=["cy"])[["source", "target"]].values.tolist()
    [['cy', 'di']]
    >>> forecaster.observe("fay", "bo")
    >>> bo, ed = forecaster.scores("fay", ["bo", "ed"])
    >>> bool(bo > ed)
    True
    """
    from eventlab.reading import read

    seed = parse_count("--seed", seed, at_least=0)
    with using_threads(threads):
        log = read(log, seed=seed, **reading)
        if not len(log):
            raise EventlabError(f"{log.name} has no events.")
        return Forecaster(log, evaluate, seed, threads)
