"""Worker processes, for work that holds the GIL.

They are loky's, which neither fork nor import the caller's script. So a script needs no
`if __name__ == "__main__"`, and functions from a notebook can be sent.
"""

import gc
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from multiprocessing import resource_tracker
from typing import Any


class Processes:
    """Workers that leave Ctrl-C and standard output to their parent, and never outlive it.

    Each calls `prepare` first, so that it gets ready while the parent does.
    """

    #: Done once a worker is ready.
    started: Future[int]

    def __init__(self, count: int, prepare: Callable[[], object]) -> None:
        self.count, self._prepare = count, prepare
        self.pool: Any = None

    def start(self) -> None:
        # In another thread, so that Ctrl-C cannot leave a pool half made.
        with ThreadPoolExecutor(1) as thread:
            thread.submit(self._spawn).result()

    def _spawn(self) -> None:
        from loky import ProcessPoolExecutor

        one_thread = dict.fromkeys(("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"), "1")
        self.pool = ProcessPoolExecutor(
            self.count,
            initializer=_settle_in,
            initargs=(os.getpid(), self._prepare),
            env=one_thread,
        )
        if hasattr(signal, "pthread_sigmask"):  # Workers inherit it, and start undisturbed.
            resource_tracker.ensure_running()  # Its own start would lift the block.
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
        self.started = self.pool.submit(os.getpid)

    def stop(self) -> None:
        """Kill the workers, whatever they are doing."""
        if self.pool:
            self.pool.shutdown(kill_workers=True)
        self.pool = None


def _settle_in(parent: int, prepare: Callable[[], object]) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)
    threading.Thread(target=watch, daemon=True).start()
    gc.set_threshold(100_000)  # The process is ours, and makes many objects but little garbage.
    prepare()
