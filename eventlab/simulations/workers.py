"""Where simulations run: in local processes, or on the caller's executor."""

from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from itertools import islice
from queue import Empty, SimpleQueue

from eventlab.errors import EventlabError
from eventlab.runtime.processes import Processes
from eventlab.runtime.threads import checkpoint, thread_count
from eventlab.simulations.simulation import Outcome, Simulation, simulate

#: Simulations handed out at once: enough for a large cluster, and quick to take back.
_UNDER_WAY = 2000
KILLED = Outcome(failure="It killed its worker, by crashing or by using up the memory.")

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
                future = self._next(finished)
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
                return KILLED
            raise EventlabError(
                f"The workers cannot run a simulation ({type(error).__name__}: {error}). They need "
                "the same eventlab and plugins, and a model that can be pickled."
            ) from error

    def abandon(self, futures: list[Future[Outcome]]) -> None:
        for future in futures:
            future.cancel()

    def check(self) -> None:
        """Raise if waiting for a simulation is of no use."""
        checkpoint()

    def _next(self, finished: SimpleQueue[Future[Outcome]]) -> Future[Outcome]:
        while True:
            try:
                return finished.get(timeout=0.2)
            except Empty:
                self.check()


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
                    yield left.pop(group[0].key), KILLED
                suspects = suspects - 1 if suspects else processes.count


@contextmanager
def local_workers() -> Iterator[LocalWorkers]:
    """Where there is a core to spare, they start at once, and get ready while the caller does."""
    local = LocalWorkers(thread_count())
    try:
        if local.processes.count > 1:
            local.start()
        yield local
    finally:
        local.processes.stop()
