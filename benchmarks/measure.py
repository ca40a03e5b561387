"""`eventlab measure` beside the fastest scripts for one of its numbers, as whole processes."""

import os
import sys
import tempfile

from harness import EVENTLAB, kept, print_header, print_row, python, race, run

UNIQUE_PAIRS = """
import sys
import numpy as np
import pandas as pd

# Both libraries would load these if they are installed, which is no part of the job.
sys.modules.update(dict.fromkeys(["matplotlib", "seaborn", "IPython", "networkx", "plotly"]))
table = pd.read_csv(sys.argv[1], engine="pyarrow", usecols=["source", "target"])
codes, ids = pd.factorize(np.concatenate([table["source"], table["target"]]))
source, target = codes[: len(table)], codes[len(table) :]
pairs = pd.unique(np.minimum(source, target) * len(ids) + np.maximum(source, target))
low, high = np.divmod(pairs, len(ids))
"""

NETWORKIT = """
import networkit as nk

graph = nk.GraphFromCoo((low.astype(np.uint64), high.astype(np.uint64)), n=len(ids))
print(np.mean(nk.centrality.LocalClusteringCoefficient(graph, turbo=True).run().scores()))
"""

IGRAPH = """
import igraph

graph = igraph.Graph(n=len(ids), edges=np.column_stack([low, high]))
print(graph.transitivity_avglocal_undirected(mode="zero"))
"""


def urn_log(events):
    def make(path):
        run([*EVENTLAB, "generate", "urn", "--strategy", "ssw", "--events", events, "-o", path])

    return kept(f"urn-{events}.csv", make)


def main(events=10_000_000):
    path = urn_log(int(float(events)))
    ours = {
        f"eventlab --only {name}": [*EVENTLAB, "measure", path, "--only", name]
        for name in ("clustering", "signature")
    }
    theirs = {
        "pandas + NetworKit, clustering": python(UNIQUE_PAIRS + NETWORKIT, path),
        "pandas + igraph, clustering": python(UNIQUE_PAIRS + IGRAPH, path),
    }
    costs = race(theirs | ours, rounds=4)
    rival = min(costs[name] for name in theirs)
    print_header("process", "seconds", "MB", "speed against the best script", "memory against it")
    for name, cost in costs.items():
        ratios = rival.seconds / cost.seconds, cost.megabytes / rival.megabytes
        print_row(
            name, f"{cost.seconds:.2f}", f"{cost.megabytes:.0f}", *(f"{r:.2f}x" for r in ratios)
        )

    start_up = {
        "eventlab --help": [*EVENTLAB, "--help"],
        "import click, rich": python("import click, rich.console"),
    }
    print_header("start-up", "seconds")
    for name, cost in race(start_up, rounds=10).items():
        print_row(name, f"{cost.seconds:.3f}")

    print_header("measure, 20,000 events", "first run", "later runs", "compiling")
    for options in (["--only", "signature"], []):
        with tempfile.TemporaryDirectory() as cache:
            command = [*EVENTLAB, "measure", urn_log(20_000), *options]
            first, later = (
                run(command, env=os.environ | {"NUMBA_CACHE_DIR": cache}).seconds for _ in range(2)
            )
        name = " ".join(options) or "everything"
        print_row(name, f"{first:.1f}", f"{later:.1f}", f"{first - later:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
