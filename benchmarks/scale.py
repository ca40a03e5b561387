"""The signature of a very long log under a cap on memory, and what its parts cost. Linux only.

It needs about 12 GB of disk, and 12 GB of memory for the run in memory that it is checked against.
"""

import json
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import EVENTLAB, kept, print_header, print_row, python

import eventlab

CAP = 4_000_000_000
IN_MEMORY = python(
    "from eventlab.runtime import memory; memory.LARGEST_IN_MEMORY = 2**60;"
    "from eventlab.cli import main; main()"
)


def long_log(events, edges, nodes, suffix=".parquet"):
    """Events that repeat earlier edges, among nodes that arrive steadily and link nearby."""

    def make(path):
        rng = np.random.default_rng(0)
        one = (np.arange(edges) * (nodes / edges) * rng.random(edges) ** 0.2).astype(np.int32)
        far = (one * rng.random(edges) ** 2).astype(np.int32)
        other = np.where(rng.random(edges) < 0.6, one + rng.integers(1, 40, edges), far)
        other = np.where(other == one, one + 1, other).astype(np.int32)
        ends = np.empty((2, events), np.int32)
        for start in range(0, events, 10**7):
            moment = np.arange(start, min(start + 10**7, events))
            newest = moment * edges // events
            new = newest != (moment - 1) * edges // events
            edge = np.where(new, newest, (newest * rng.random(len(moment))).astype(int))
            turned = rng.random(len(moment)) < 0.4
            ends[:, moment] = np.where(turned, [other[edge], one[edge]], [one[edge], other[edge]])
        eventlab.write(eventlab.EventLog.from_codes(*ends), path)

    return kept(f"long-{events}-{edges}-{nodes}{suffix}", make)


def measure(program, path, cap=None):
    """The result's observables, the seconds, and the peak of memory that no file backs."""

    def limit():
        if cap:
            resource.setrlimit(resource.RLIMIT_DATA, (cap, cap))

    with tempfile.TemporaryFile() as output:
        command = [*program, "measure", path, "--only", "signature,summary", "--json", "-"]
        began, peak = time.perf_counter(), 0
        process = subprocess.Popen(
            command, stdout=output, stderr=subprocess.DEVNULL, preexec_fn=limit
        )
        while process.poll() is None:
            status = Path(f"/proc/{process.pid}/status").read_text().partition("RssAnon:")[2]
            peak = max(peak, 1024 * int((status or "0").split()[0]))
            time.sleep(0.01)
        seconds = time.perf_counter() - began
        output.seek(0)
        return json.load(output)["observables"], seconds, peak


def sizes(observables):
    return [
        observables["summary"]["estimates"][each]["value"] for each in ("events", "nodes", "edges")
    ]


def main():
    shape = 200_000_000, 10_000_000, 3_500_000
    runs = {
        "in memory, no cap": (IN_MEMORY, long_log(*shape)),
        "Parquet, 4 GB cap": (EVENTLAB, long_log(*shape), CAP),
        "CSV, 4 GB cap": (EVENTLAB, long_log(*shape, ".csv"), CAP),
        "fewer events": (EVENTLAB, long_log(70_000_000, 10_000_000, 3_500_000)),
        "more edges": (EVENTLAB, long_log(70_000_000, 20_000_000, 3_500_000)),
        "more nodes": (EVENTLAB, long_log(70_000_000, 20_000_000, 14_000_000)),
    }
    print_header("run", "events", "nodes", "edges", "seconds", "MB", "same as in memory")
    found = {}
    for name, arguments in runs.items():
        found[name] = result, seconds, peak = measure(*arguments)
        same = result == found["in memory, no cap"][0] if "GB" in name else ""
        print_row(
            name,
            *(f"{each:,}" for each in sizes(result)),
            f"{seconds:.0f}",
            f"{peak / 1e6:.0f}",
            same,
        )

    mapped = [found[name] for name in runs if name not in ("in memory, no cap", "CSV, 4 GB cap")]
    costs = np.linalg.solve(
        [[1, *sizes(each)] for each, _, _ in mapped], [each[2] for each in mapped]
    )
    print_header(
        "MB at the start", "bytes an event", "a node", "an edge", "GB for 2e9, 33e6 and 93e6"
    )
    paper = costs @ [1, 2e9, 33e6, 93e6] / 1e9
    print_row(f"{costs[0] / 1e6:.0f}", *(f"{each:.1f}" for each in costs[1:]), f"{paper:.1f}")


if __name__ == "__main__":
    main()
