"""Timing whole processes and calls side by side, in one run."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

EVENTLAB = [sys.executable, "-m", "eventlab"]

#: Inputs that take a while to make are kept here between runs.
DATA = Path(
    os.environ.get("EVENTLAB_BENCHMARK_DATA", Path(__file__).parents[1] / "build/benchmarks")
)


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def python(code, *arguments):
    """The command that runs `code` in a fresh interpreter."""
    return [sys.executable, "-c", code, *arguments]


def run(command, **options):
    """Wall time and peak resident memory of one process, start-up included."""
    with tempfile.TemporaryFile() as errors:
        began = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors, **options
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            raise RuntimeError(f"{command} failed:\n{errors.read().decode()[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def race(commands, rounds=3):
    """Each command's best `Cost`. They take turns, so that a busy moment hits them all.

    The first round also fills the caches of files and of compiled code.
    """
    costs = {name: [] for name in commands}
    for _ in range(rounds):
        for name, command in commands.items():
            costs[name].append(run(command))
    return {name: min(each) for name, each in costs.items()}


def best_seconds(call, rounds=3):
    """The shortest of several timings of `call()` in this process."""
    timings = []
    for _ in range(rounds):
        began = time.perf_counter()
        call()
        timings.append(time.perf_counter() - began)
    return min(timings)


def kept(name, make):
    """The path of an input, which `make(path)` writes if it is not there yet."""
    path = DATA / name
    if not path.exists():
        DATA.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=DATA) as folder:
            make(Path(folder, name))
            Path(folder, name).rename(path)
    return path


def print_row(*cells):
    """One row of a Markdown table, ready for the docs."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*cells):
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))
