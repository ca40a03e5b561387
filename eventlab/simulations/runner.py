"""Getting simulations done: from the store if it has them, and else from the workers."""

from collections.abc import Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import AbstractContextManager, nullcontext

from eventlab.errors import EventlabError
from eventlab.simulations.cluster import cluster_workers
from eventlab.simulations.durations import Durations
from eventlab.simulations.simulation import Simulation
from eventlab.simulations.store import Store
from eventlab.simulations.workers import Finished, Workers, local_workers


def launch(scheduler: str | None, executor: Executor | None) -> AbstractContextManager[Workers]:
    """A cluster's workers, the caller's, or by default local ones that end with the block."""
    if scheduler is not None and executor is not None:
        raise EventlabError("Give a scheduler or an executor, not both.")
    if executor is not None:
        return nullcontext(Workers(executor))
    return local_workers() if scheduler is None else cluster_workers(scheduler)


class Runner:
    """Call it with a batch of simulations, to get each with its outcome, in any order."""

    def __init__(self, workers: Workers, store: Store) -> None:
        self._workers, self._store, self._durations = workers, store, Durations()
        self._asked: set[tuple[object, ...]] = set()

    @property
    def distinct(self) -> int:
        """How many different simulations it has been asked for."""
        return len(self._asked)

    def __call__(self, simulations: Sequence[Simulation]) -> Finished:
        new = []
        for simulation in simulations:
            self._asked.add((simulation.setup.number, *simulation.key))
            if outcome := self._store.get(simulation):
                yield simulation, outcome
            else:
                new.append(simulation)
        try:
            for simulation, outcome in self._workers.run(self._durations.longest_first(new)):
                self._durations.record(simulation, outcome.seconds)
                yield simulation, self._store.put(simulation, outcome)
        except BrokenExecutor as error:
            raise EventlabError(f"The executor broke down: {error}") from error
