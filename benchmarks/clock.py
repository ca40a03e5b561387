"""The clock's observables and the timeline, as ratios of CPU time in one run.

    python benchmarks/clock.py [--events 1e7] [--shapes social,hub] [LOG ...]

Each LOG, with times in seconds, is raced against Raphtory for its one-hour motifs, and the counts
are compared. Logs of awkward shapes are then raced against eventlab's own signature.
"""

import argparse
import time

import numpy as np
from harness import print_header, print_row
from shapes import SHAPES

import eventlab
from eventlab.network.motifs import pattern_of

HOUR = 3600


def cpu_seconds(call, rounds):
    """The least of several timings, and what the call gave."""
    timings = []
    for _ in range(rounds):
        began = time.process_time()
        result = call()
        timings.append(time.process_time() - began)
    return min(timings), result


def raphtory_patterns():
    """The pattern of each of Raphtory's 40 counts. It lists those of two nodes twice."""
    stars = [
        pattern_of(*(e if way >> 2 - n & 1 else e[::-1] for n, e in enumerate(shape.split())))
        for shape in ("ij ij ik", "ij ik ij", "ij ik ik", "ij ij ij")
        for way in range(8)
    ]
    seconds_and_thirds = ["kj ik", "kj ki", "jk ik", "jk ki", "ki jk", "ki kj", "ik jk", "ik kj"]
    return stars + [pattern_of("ij", *each.split()) for each in seconds_and_thirds]


def against_raphtory(name, log):
    import pandas as pd
    import raphtory

    graph = raphtory.Graph()
    events = pd.DataFrame({"time": log.time, "source": log.source, "target": log.target})
    graph.load_edges(events.astype(np.int64), time="time", src="source", dst="target")
    count = raphtory.algorithms.global_temporal_three_node_motif
    theirs, listed = cpu_seconds(lambda: count(graph, HOUR, threads=1), 1)
    ours, result = cpu_seconds(lambda: measure(log, "motifs", {"motifs.window": HOUR}), 5)
    counts = dict(result["motifs"].curves["counts"][["pattern", "count"]].values)
    same = counts == dict(zip(raphtory_patterns(), listed, strict=True))
    print_row(name, f"{theirs:.2f} s", f"{ours:.3f} s", f"{theirs / ours:.0f}×", same)


def measure(log, only, settings=None):
    return eventlab.measure(log, only, settings=settings, threads=1)


def jobs(log):
    span = int(log.time[-1] - log.time[0]) + 1
    return {
        "timing": lambda: measure(log, "timing"),
        "motifs": lambda: measure(log, "motifs"),
        "reach": lambda: measure(log, "reach"),
        "timeline, 100 periods": lambda: eventlab.timeline(log, -(-span // 100), threads=1),
        "100,000 periods": lambda: eventlab.timeline(log, -(-span // 100_000), threads=1),
    }


def shaped(name, events):
    make, options = SHAPES[name]
    return eventlab.read(make(events, np.random.default_rng(0)), **options)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="*", metavar="LOG")
    parser.add_argument("--events", type=lambda text: int(float(text)), default=10**7)
    parser.add_argument("--shapes", default="urn,social,hub,dense,histories,groups")
    parser.add_argument("--rounds", type=int, default=2)
    arguments = parser.parse_args()
    if arguments.logs:
        print_header("log", "Raphtory", "eventlab", "ratio", "same counts")
        for path in arguments.logs:
            against_raphtory(path.rpartition("/")[2], eventlab.read(path))

    for small in (shaped("dense", 10_000), shaped("social", 10_000)):
        measure(small, "signature")
        for job in jobs(small).values():
            job()
    print_header("shape", "signature", *jobs(small), "motifs, window of the whole log")
    for name in filter(None, arguments.shapes.split(",")):
        log = shaped(name, arguments.events)
        base, _ = cpu_seconds(lambda log=log: measure(log, "signature"), arguments.rounds)
        cells = [
            f"{cpu_seconds(job, arguments.rounds)[0] / base:.1f}×" for job in jobs(log).values()
        ]
        # With no window to thin them, a dense graph's triangles must all be visited.
        whole = "–"
        if name in ("urn", "social", "hub"):
            seconds, _ = cpu_seconds(
                lambda log=log: measure(log, "motifs", {"motifs.window": 1e18}), 1
            )
            whole = f"{seconds / base:.1f}×"
        print_row(name, f"{base:.2f} s", *cells, whole)


if __name__ == "__main__":
    main()
