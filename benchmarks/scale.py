"""Very long logs under a cap on memory: making them, and their signature. Linux only.

    python benchmarks/scale.py [check] [paper] [urn]

`check` sets scratch files against a run in memory. `paper` has the sizes of the paper's phone log,
and needs 60 GB of disk. `urn` runs the urn that was fitted to that log. No log is kept.
"""

import json
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import EVENTLAB, print_header, print_row, python

import eventlab

IN_MEMORY = python(
    "from eventlab.runtime import memory; memory.LARGEST_IN_MEMORY = 2**60;"
    "from eventlab.cli import main; main()"
)
_BATCH = 1 << 20


@eventlab.generator
def calls(rng, events, *, edges: int = 1000, people: int = 300):
    """Events that repeat earlier edges, among people who arrive steadily and link nearby."""
    ends = np.empty((edges, 2), np.int32)
    for start in range(0, edges, _BATCH):
        edge = np.arange(start, min(start + _BATCH, edges))
        one = (edge * (people / edges) * rng.random(len(edge)) ** 0.2).astype(np.int32)
        far = (one * rng.random(len(edge)) ** 2).astype(np.int32)
        other = np.where(rng.random(len(edge)) < 0.6, one + rng.integers(1, 40, len(edge)), far)
        ends[edge] = np.column_stack([one, np.where(other == one, one + 1, other)])
    for start in range(0, events, _BATCH):
        moment = np.arange(start, min(start + _BATCH, events))
        newest = moment * edges // events
        new = np.diff(newest, prepend=(start - 1) * edges // events) > 0
        edge = np.where(new, newest, (newest * rng.random(len(moment))).astype(int))
        side = 2 * edge + (rng.random(len(moment)) < 0.4)
        yield moment // 100, ends.take(side), ends.take(side ^ 1)  # A hundred calls a second.


def watch(name, command, cap=None):
    """Print the seconds, and the peaks of memory that no file backs and of disk. Give stdout."""

    def limit():
        if cap:
            resource.setrlimit(resource.RLIMIT_DATA, (int(cap), int(cap)))

    def disk():
        return shutil.disk_usage(tempfile.gettempdir()).used

    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        began, before, memory, used = time.perf_counter(), disk(), 0, 0
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, preexec_fn=limit
        )
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("RssAnon:")[2]
            memory = max(memory, 1024 * int((status or "0").split()[0]))
            used = max(used, disk() - before)
            time.sleep(0.05)
        seconds = time.perf_counter() - began
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            sys.exit(f"{name} failed: {errors.read().decode()[-2000:]}")
        print_row(name, f"{seconds:.0f}", f"{memory / 1e9:.2f}", f"{used / 1e9:.1f}")
        return output.read()


def generate(path, cap, *model):
    watch(f"generate {path.name}", [*EVENTLAB, "generate", *model, "-o", path], cap)


def measure(path, cap, program=EVENTLAB):
    command = [*program, "measure", path, "--only=signature,summary", "--no-claims", "--json=-"]
    found = json.loads(watch(f"measure {path.name}{'' if cap else ' in memory'}", command, cap))
    return found["observables"]


def calls_of(events, edges, people):
    return f"{__file__}:calls", f"--events={events}", f"--edges={edges}", f"--people={people}"


def check(folder):
    found = []
    for path in (folder / "calls.csv", folder / "calls.parquet"):
        generate(path, 4e9, *calls_of("2e8", "1e7", "3.5e6"))
        found.append(measure(path, 4e9))
    if found != [measure(path, None, IN_MEMORY)] * 2:
        sys.exit("The numbers differ from those found in memory.")
    return found[0]


def paper(folder):
    generate(path := folder / "calls.parquet", 16e9, *calls_of("2e9", "9.4e7", "3.6e7"))
    return measure(path, 16e9)


def urn(folder):
    model = "urn", "--strategy=asw", "--rho=21", "--nu=7", "--events=1e9"
    generate(path := folder / "urn.parquet", 16e9, *model)
    return measure(path, 16e9)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("check", "paper", "urn"):
        print_header(part, "seconds", "GB of memory", "GB of disk")
        with tempfile.TemporaryDirectory() as folder:
            summary = {"check": check, "paper": paper, "urn": urn}[part](Path(folder))["summary"]
        sizes = ("events", "nodes", "edges")
        print(", ".join(f"{summary['estimates'][each]['value']:,} {each}" for each in sizes))
