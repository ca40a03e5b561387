"""`fit`: find the parameters with which models come closest to a log."""

from collections.abc import Iterable, Mapping
from concurrent.futures import Executor
from os import PathLike as OsPath
from typing import TYPE_CHECKING, Any

from eventlab.comparing.references import as_reference, named_apart
from eventlab.errors import EventlabError
from eventlab.fitting.job import Job
from eventlab.fitting.request import Included, Request
from eventlab.fitting.result import Fit
from eventlab.fitting.several import Fits
from eventlab.runtime.files import PathLike
from eventlab.runtime.threads import using_threads
from eventlab.simulations.runner import Runner, launch
from eventlab.simulations.simulation import Setup
from eventlab.simulations.store import check_store, open_store

if TYPE_CHECKING:
    from eventlab.observables import Choice

#: The keywords of `fit` that make a `Request`. Any that `fit_each` does not name are for reading.
_REQUESTED = {"events", "terms", "fix", "ranges", "include", "settings", "budget", "grid", "seed"}


def fit(
    log: Any,
    model: Any = "urn",
    *,
    events: int | None = None,
    terms: Choice = "signature",
    fix: Mapping[str, Any] | None = None,
    ranges: Mapping[str, Any] | None = None,
    include: Included = (),
    settings: Mapping[str, object] | None = None,
    budget: int | None = None,
    grid: bool = False,
    store: PathLike | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    seed: int = 0,
    threads: int | None = None,
    **reading: Any,
) -> Fit:
    """Find the parameters that minimise the mean cost S, and say how far to trust them.

    Args:
        log: The reference: a log, anything that `eventlab.read` takes, a `Result`, the path of a
            saved one, or "published:NAME".
        model: A model's name, its function or "my_model.py:function"; or several to rank.
        events: The length of a simulation; by default, the log's. A longer log is cut to it.
        terms: The estimates in the cost, such as "mixing.assortativity". An observable, by name
            or as an object, stands for all of its estimates but the `paper_` ones.
        fix: Parameters to hold, such as `{"strategy": "wsw"}`. "MODEL.NAME" means one model's.
        ranges: Where to look in place of the declared range: an interval `(1, 10)`, a list of
            values, or text as on the command line.
        include: Candidates that are run whatever the search finds, such as `[{"rho": 5, "nu": 5}]`.
            A parameter that is left out has its fixed value, or else its default.
        settings: As for `measure`.
        budget: The most simulations for each model; 600 by default.
        grid: Run the full grid in place of the adaptive search.
        store: A file that keeps every simulation, so that the same call resumes after a kill.
        scheduler: The address of a Dask scheduler to run on, in place of local processes.
        executor: Any `concurrent.futures.Executor` to run on.
        seed: Fixes every random draw.
        threads: The most cores to use. The answer does not depend on where or how it is run.
        reading: Options of `eventlab.read`.

    >>> import eventlab
    >>> log = eventlab.generate("attachment", m=3, events=600)
    >>> space = {"fix": {"alpha": 1, "closure": 0}, "ranges": {"m": (2, 4)}}
    >>> fit(log, "attachment", terms="summary.nodes", threads=1, **space).best.parameters["m"]
    3
    """
    return fit_each(
        [log],
        model,
        events=events,
        terms=terms,
        fix=fix,
        ranges=ranges,
        include=include,
        settings=settings,
        budget=budget,
        grid=grid,
        store=store,
        scheduler=scheduler,
        executor=executor,
        seed=seed,
        threads=threads,
        **reading,
    )[0]


def fit_each(
    logs: Iterable[Any],
    model: Any = "urn",
    *,
    store: PathLike | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    threads: int | None = None,
    **options: Any,
) -> Fits:
    """Fit each of several logs, for one table. It takes the keywords of `fit`.

    Each gets the answer that it would get alone. Logs of one length, as `events` makes them, share
    the simulations that they both ask for: the survey, or the whole of a grid.

    >>> import eventlab
    >>> logs = [eventlab.generate("attachment", m=m, events=600) for m in (2, 4)]
    >>> space = {"fix": {"alpha": 1, "closure": 0}, "ranges": {"m": (2, 4)}}
    >>> fits = fit_each(logs, "attachment", terms="summary.nodes", threads=1, **space)
    >>> [each.best.parameters["m"] for each in fits]
    [2, 4]
    """
    if isinstance(logs, str | OsPath | Mapping) or not isinstance(logs, Iterable):
        raise EventlabError("fit_each takes a list of logs. For one, use fit.")
    asked = {name: options.pop(name) for name in _REQUESTED & options.keys()}
    request = Request.checked(model, **asked)
    if store is not None:
        check_store(store)
    # Local workers get ready while the logs are read.
    with using_threads(threads), launch(scheduler, executor) as workers:
        references = named_apart([as_reference(log, seed=request.seed, **options) for log in logs])
        if not references:
            raise EventlabError("There is no log to fit.")
        files: list[PathLike] = [path for each in references for path in each.files]
        files += [path for space in request.spaces for path in space.model.files]
        if store is not None:
            check_store(store, files)
            files.append(store)
        jobs = [Job(each, request) for each in references]
        with open_store(store, _about(jobs)) as kept:
            runner, setups = Runner(workers, kept), list[Setup]()
            fits = [job.run(runner, setups, files) for job in jobs]
    return Fits(fits, runner.distinct)


def _about(jobs: list[Job]) -> dict[str, Any]:
    """What the jobs record. Where they differ, it has a list with an item for each."""
    every = [job.about() for job in jobs]
    listed = {name: [each[name] for each in every] for name in every[0]}
    return {
        name: each[0] if each.count(each[0]) == len(each) else each for name, each in listed.items()
    }
