"""Where simulations run: in local processes, on a Dask cluster, or on the caller's executor."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import ExitStack, contextmanager
from functools import partial
from importlib import import_module
from itertools import islice
from queue import Empty, SimpleQueue
from typing import Any

from eventlab.errors import EventlabError
from eventlab.runtime.files import PathLike
from eventlab.runtime.processes import Processes
from eventlab.runtime.progress import task
from eventlab.runtime.threads import checkpoint, thread_count
from eventlab.simulations.durations import Durations
from eventlab.simulations.simulation import Outcome, Simulation, simulate
from eventlab.simulations.store import Store, open_store

#: Simulations handed out at once: enough for a large cluster, and quick to take back.
_UNDER_WAY = 2000
_CONNECT_SECONDS = 10
_KILLED = Outcome(failure="It killed its worker, by crashing or by using up the memory.")

Finished = Iterator[tuple[Simulation, Outcome]]


class Workers:
    """Runs simulations on an executor that belongs to someone else."""

    def __init__(self, executor: Executor) -> None:
        self.executor = executor

    def run(self, simulations: Sequence[Simulation]) -> Finished:
        """Each simulation with its outcome, in the order in which they finish."""
        waiting, finished = iter(simulations), SimpleQueue[Future[Outcome]]()
        under_way: dict[Future[Outcome], Simulation] = {}
        try:
            for _ in simulations:
                for simulation in islice(waiting, _UNDER_WAY - len(under_way)):
                    future = self.executor.submit(simulate, simulation)
                    under_way[future] = simulation
                    future.add_done_callback(finished.put)
                future = _next(finished)
                yield under_way.pop(future), self.outcome(future)
        finally:
            self.abandon(list(under_way))

    def outcome(self, future: Future[Outcome]) -> Outcome:
        try:
            return future.result()
        except BrokenExecutor:
            raise
        except Exception as error:
            # Dask moves a dead worker's jobs, and gives up on one that has killed several.
            if type(error).__name__ == "KilledWorker":
                return _KILLED
            raise EventlabError(
                f"The workers cannot run a simulation ({type(error).__name__}: {error}). They need "
                "the same eventlab and plugins, and a model that can be pickled."
            ) from error

    def abandon(self, futures: list[Future[Outcome]]) -> None:
        for future in futures:
            future.cancel()


def _next(finished: SimpleQueue[Future[Outcome]]) -> Future[Outcome]:
    while True:
        try:
            return finished.get(timeout=0.2)
        except Empty:
            checkpoint()


class LocalWorkers(Workers):
    """Processes of our own, which are replaced if one dies."""

    def __init__(self, count: int) -> None:
        self.processes = Processes(count, partial(import_module, "eventlab.network"))

    def start(self) -> None:
        self.processes.start()
        self.executor = self.processes.pool

    def abandon(self, futures: list[Future[Outcome]]) -> None:
        """Stopping the processes takes them back."""

    def run(self, simulations: Sequence[Simulation]) -> Finished:
        left = {each.key: each for each in simulations}
        suspects, processes = 0, self.processes
        while left:
            if not processes.pool:
                self.start()
            # After a death, those that were running go one by one, to find which was the cause.
            group = list(islice(left.values(), 1 if suspects else None))
            try:
                for simulation, outcome in super().run(group):
                    yield left.pop(simulation.key), outcome
                suspects = max(suspects - 1, 0)
            except BrokenExecutor as error:
                processes.stop()
                if suspects and processes.started.exception():
                    raise EventlabError("Workers die as they start. Is memory short?") from error
                if suspects:
                    yield left.pop(group[0].key), _KILLED
                suspects = suspects - 1 if suspects else processes.count


@contextmanager
def _dask(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ImportError as error:
        raise EventlabError("--scheduler needs Dask: pip install 'eventlab[dask]'.") from error

    try:
        with task(f"Connecting to {address}"):
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise EventlabError(
            f"Cannot reach a Dask scheduler at {address}. Give the address that `dask scheduler` "
            "printed, such as tcp://HOST:8786."
        ) from error
    with client:
        with task("Waiting for a Dask worker"):
            client.wait_for_workers(1)
        yield client.get_executor(pure=False)


@contextmanager
def head_start(scheduler: str | None, executor: Any) -> Iterator[Any]:
    """The caller's executor or, with no scheduler either, local workers to give in its place.

    They get ready while the caller does, where there is a core to spare.
    """
    if scheduler is not None or executor is not None:
        yield executor
        return
    local = LocalWorkers(thread_count())
    try:
        if local.processes.count > 1:
            local.start()
        yield local
    finally:
        local.processes.stop()


@contextmanager
def running(
    about: Mapping[str, Any],
    store: PathLike | None,
    scheduler: str | None,
    executor: Executor | LocalWorkers | None,
) -> Iterator[Callable[[Sequence[Simulation]], Finished]]:
    """Give a function that runs simulations, or finds them in a store that was made for `about`."""
    if scheduler is not None and executor is not None:
        raise EventlabError("Give a scheduler or an executor, not both.")
    with ExitStack() as stack:
        kept: Store | None = (
            None if store is None else stack.enter_context(open_store(store, about))
        )
        if scheduler is not None:
            executor = stack.enter_context(_dask(scheduler))
        given = stack.enter_context(head_start(None, executor))
        if isinstance(given, LocalWorkers):
            stack.callback(given.processes.stop)  # The caller may need their memory next.
        workers = given if isinstance(given, Workers) else Workers(given)
        durations = Durations()

        def run(simulations: Sequence[Simulation]) -> Finished:
            new = []
            for simulation in simulations:
                if kept and (outcome := kept.get(simulation)):
                    yield simulation, outcome
                else:
                    new.append(simulation)
            for simulation, outcome in workers.run(durations.longest_first(new)):
                durations.record(simulation, outcome.seconds)
                if kept:
                    kept.put(simulation, outcome)
                yield simulation, outcome

        try:
            yield run
        except BrokenExecutor as error:
            raise EventlabError(f"The executor broke down: {error}") from error
