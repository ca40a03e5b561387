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


# A child inherits its parent's peak memory, so a small process stands between.
_TIMER = """
import os, subprocess, sys, time
began = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL).pid, 0)
print(time.perf_counter() - began, usage.ru_maxrss, flush=True)
os._exit(bool(status))
"""


def run(command, **options):
    """Wall time and peak resident memory of one process, start-up included."""
    arguments = python(_TIMER, *map(str, command))
    done = subprocess.run(arguments, capture_output=True, text=True, check=False, **options)
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stderr[-2000:]}")
    seconds, peak = map(float, done.stdout.split())
    return Cost(seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)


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
