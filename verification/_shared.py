"""What every script needs: all the cores, and Markdown tables."""

import os
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial

from eventlab.runtime.threads import thread_count, using_threads


@cache
def _pool():
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    return ProcessPoolExecutor(thread_count())


def _alone(function, arguments):
    with using_threads(1):
        return function(*arguments)


def on_all_cores(function, calls):
    """`function(*call)` for each call. Small logs hold the GIL too much for threads to help."""
    return list(_pool().map(partial(_alone, function), calls))


def table(header, rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    print(*lines, sep="\n", end="\n\n", flush=True)


def finish(misses):
    """Run the checks, which yield the targets that they miss, and fail if there are any."""
    sys.exit("\n".join(f"Missed: {miss}." for miss in misses) or None)
