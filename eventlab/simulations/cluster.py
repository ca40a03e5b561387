"""Running simulations on a Dask cluster."""

import logging
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import Any

from eventlab.errors import EventlabError
from eventlab.runtime.progress import task
from eventlab.simulations.simulation import Outcome, Simulation
from eventlab.simulations.workers import Finished, Workers

_CONNECT_SECONDS = 10
_LOGGERS = ("distributed", "distributed.client", "tornado.application", "asyncio")


class ClusterWorkers(Workers):
    """The workers of a scheduler, which may itself die."""

    def __init__(self, client: Any, address: str) -> None:
        super().__init__(client.get_executor(pure=False))
        self._client, self._address = client, address

    def check(self) -> None:
        super().check()
        if self._client.status != "running":
            raise _lost(self._address)

    def outcome(self, future: Future[Outcome]) -> Outcome:
        # Nobody else cancels our simulations; a client that is cut off cancels them all.
        if future.cancelled():
            raise _lost(self._address)
        return super().outcome(future)

    def run(self, simulations: Sequence[Simulation]) -> Finished:
        try:
            yield from super().run(simulations)
        except Exception:  # A lost connection shows as any of a dozen errors.
            self.check()
            raise

    def abandon(self, futures: list[Future[Outcome]]) -> None:
        """Closing the client takes them back."""


def _lost(address: str) -> EventlabError:
    return EventlabError(
        f"Lost the Dask scheduler at {address}. Start it again and repeat the command; with "
        "--store, no finished simulation is lost."
    )


@contextmanager
def cluster_workers(address: str) -> Iterator[ClusterWorkers]:
    """Connect to a scheduler, and wait until it has a worker."""
    try:
        from distributed import Client
    except ImportError as error:
        raise EventlabError("--scheduler needs Dask: pip install 'eventlab[dask]'.") from error

    with _without_dasks_tracebacks():
        try:
            with task(f"Connecting to {address}"):
                client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except Exception as error:
            raise EventlabError(
                f"Cannot reach a Dask scheduler at {address}. Give the address that "
                "`dask scheduler` printed, such as tcp://HOST:8786."
            ) from error
        try:
            try:
                with task("Waiting for a Dask worker"):
                    client.wait_for_workers(1)
            except Exception as error:
                raise _lost(address) from error
            yield ClusterWorkers(client, address)
        finally:
            with suppress(Exception):
                client.close(timeout=1)


@contextmanager
def _without_dasks_tracebacks() -> Iterator[None]:
    """Dask and its event loop log a traceback for each thing that a lost connection breaks."""
    loggers = list(map(logging.getLogger, _LOGGERS))
    levels = [each.level for each in loggers]
    for each in loggers:
        each.setLevel(logging.CRITICAL + 1)
    try:
        yield
    finally:
        for each, level in zip(loggers, levels, strict=True):
            each.setLevel(level)
