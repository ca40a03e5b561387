"""`explain` against a dense numpy logit, and against `measure --only signature` as it grows.

Give it the path of SNAP's CollegeMsg.txt.gz. Without one, an urn's log of that length stands in.
"""

import argparse
import time
import tracemalloc
from pathlib import Path

import numpy as np
from harness import EVENTLAB, kept, print_header, print_row, race

import eventlab

GOLDFISH = {
    "effects": "repeat,reciprocity,in_degree,two_paths",
    "choices": "all",
    "among": "all",
    "options": "all",
}
LONG = {"urn": {}, "activity-driven": {}, "attachment": {"nodes": 2_000_100}}


def dense(log):
    """The same four coefficients, from an array of every event, node and effect."""
    events, nodes = len(log), log.nodes
    arcs, x = np.zeros((nodes, nodes)), np.empty((events, nodes, 4))
    senders = np.zeros(nodes)
    for event, (i, j) in enumerate(zip(log.source, log.target, strict=True)):
        x[event].T[:] = arcs[i], arcs[:, i], senders, arcs[arcs[i] > 0].sum(axis=0)
        senders[j] += not arcs[i, j]
        arcs[i, j] = 1
    rows, theta = np.arange(events), np.zeros(4)

    def chances(theta):
        utility = x @ theta
        utility[rows, log.source] = -np.inf
        chance = np.exp(utility - utility.max(axis=1, keepdims=True))
        chance /= chance.sum(axis=1, keepdims=True)
        with np.errstate(divide="ignore"):
            return chance, np.log(chance[rows, log.target]).sum()

    chance, value = chances(theta)
    while True:
        mean = (chance[:, None] @ x)[:, 0]
        information = (x * chance[..., None]).reshape(-1, 4).T @ x.reshape(-1, 4) - mean.T @ mean
        gradient = (x[rows, log.target] - mean).sum(axis=0)
        step = np.linalg.solve(information, gradient)
        if step @ gradient < 1e-8:
            return theta + step
        step *= min(1, 3 / np.abs(step).max())
        while (tried := chances(theta + step))[1] < value:
            step /= 2
        theta, (chance, value) = theta + step, tried


def ours(log):
    effects = eventlab.explain(log, threads=1, **GOLDFISH)["all"].effects
    return [each.value for each in effects.values()]


def in_python(log):
    print_header("first 5,000 events, in Python", "CPU seconds", "MB of arrays")
    np.testing.assert_allclose(ours(log), dense(log), atol=1e-5)
    seconds = {}
    for name, fit in {"dense numpy": dense, "`explain`": ours}.items():
        for _ in range(3):
            began = time.process_time()
            fit(log)
            seconds[name] = min(seconds.get(name, np.inf), time.process_time() - began)
        tracemalloc.start()
        fit(log)
        print_row(name, f"{seconds[name]:.3f}", f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f}")
        tracemalloc.stop()
    print_row("ratio", f"{seconds['dense numpy'] / seconds['`explain`']:.1f}", "")


def as_commands(title, path, options=(), rounds=3):
    commands = {
        "signature": [*EVENTLAB, "measure", path, "--only", "signature"],
        "explain": [*EVENTLAB, "explain", path, *options],
    }
    signature, explain = race(commands, rounds).values()
    ratio = explain.seconds / signature.seconds
    print_row(title, f"{explain.seconds:.1f}", f"{ratio:.1f}", f"{explain.megabytes:,.0f}")


def generated(model, events, **parameters):
    def make(path):
        eventlab.write(eventlab.generate(model, events=events, **parameters), path)

    return kept(f"explain-{model}-{events}.parquet", make)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    college = Path(__file__).parents[2] / "shared/data/CollegeMsg.txt.gz"
    parser.add_argument("log", nargs="?", type=Path, default=college)
    parser.add_argument("--events", type=float, default=1e7, help="of the long logs; 0 for none")
    arguments = parser.parse_args()
    path = arguments.log if arguments.log.exists() else generated("urn", 60_000)
    in_python(eventlab.read(path, head=5000))
    print_header("whole command", "seconds", "× signature", "MB")
    as_commands(f"{path.name}, exact", path, ["--options", "all"])
    as_commands("the same, goldfish's effects", path, [f"--{k}={v}" for k, v in GOLDFISH.items()])
    for model, parameters in LONG.items() if (events := int(arguments.events)) else ():
        as_commands(f"{model}, {events:,} events", generated(model, events, **parameters), rounds=1)
