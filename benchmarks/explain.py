"""`explain` against a dense numpy logit, and against `measure --only signature` as it grows.

Give it the path of SNAP's CollegeMsg.txt.gz. Without one, an urn's log of that length stands in.
"""

import argparse
import time
import tracemalloc
from functools import partial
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


def dense(log, gains=False):
    """The same four coefficients, from an array of every event, node and effect."""
    arcs, x = np.zeros((log.nodes, log.nodes)), np.empty((len(log), log.nodes, 4))
    senders = np.zeros(log.nodes)
    for event, (i, j) in enumerate(zip(log.source, log.target, strict=True)):
        x[event].T[:] = arcs[i], arcs[:, i], senders, arcs[arcs[i] > 0].sum(axis=0)
        senders[j] += not arcs[i, j]
        arcs[i, j] = 1
    data, cut = (x, log.source, log.target), int(0.7 * len(log))
    theta = newton(data, np.zeros(4), np.ones(4, bool))
    early, late = [each[:cut] for each in data], [each[cut:] for each in data]
    for without in range(-1, 4) if gains else ():
        free = np.arange(4) != without
        chances(late, newton(early, theta * free, free, tolerance=0.5))
    return theta


def chances(data, theta):
    x, source, target = data
    rows, utility = np.arange(len(x)), x @ theta
    utility[rows, source] = -np.inf
    chance = np.exp(utility - utility.max(axis=1, keepdims=True))
    chance /= chance.sum(axis=1, keepdims=True)
    with np.errstate(divide="ignore"):
        return chance, np.log(chance[rows, target]).sum()


def newton(data, theta, free, tolerance=1e-4):
    (x, _, target), (chance, value) = data, chances(data, theta)
    while True:
        mean = (chance[:, None] @ x)[:, 0]
        information = (x * chance[..., None]).reshape(-1, 4).T @ x.reshape(-1, 4) - mean.T @ mean
        gradient, step = (x[np.arange(len(x)), target] - mean).sum(axis=0), np.zeros(4)
        step[free] = np.linalg.solve(information[free][:, free], gradient[free])
        if step @ gradient < tolerance**2:
            return theta + step
        step *= min(1, 3 / np.abs(step).max())
        while (tried := chances(data, theta + step))[1] < value:
            step /= 2
        theta, (chance, value) = theta + step, tried


def ours(log):
    effects = eventlab.explain(log, threads=1, **GOLDFISH)["all"].effects
    return [each.value for each in effects.values()]


def in_python(log):
    print_header("first 5,000 events, in Python", "CPU seconds", "× `explain`", "MB of arrays")
    np.testing.assert_allclose(ours(log), dense(log), atol=1e-5)
    seconds = {}
    fits = {
        "`explain`: fit, gains, shapes and clustered errors": ours,
        "dense numpy: fit and gains": partial(dense, gains=True),
        "dense numpy: fit alone": dense,
    }
    for name, fit in fits.items():
        for _ in range(3):
            began = time.process_time()
            fit(log)
            seconds[name] = min(seconds.get(name, np.inf), time.process_time() - began)
        tracemalloc.start()
        fit(log)
        peak, ratio = tracemalloc.get_traced_memory()[1], seconds[name] / seconds[next(iter(fits))]
        print_row(name, f"{seconds[name]:.3f}", f"{ratio:.1f}", f"{peak / 1e6:.0f}")
        tracemalloc.stop()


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
