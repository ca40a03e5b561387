"""The models' speed and memory.

python benchmarks/generators.py [extremes] [urn] [diffusion] [scaling]

A *unit* is the time of `default_rng().permutation(10**7)`: one random memory access an item.
"""

import math
import sys
import tempfile
from functools import partial
from pathlib import Path

import numba
import numpy as np
from harness import EVENTLAB, best_seconds, print_header, print_row, python, race

from eventlab import generate

STRATEGY_TARGETS = {"fs": 5, "asw": 5, "ssw": 5, "ws": 15, "wsw": 15, "fsw": 15}


def unit():
    return best_seconds(lambda: np.random.default_rng().permutation(10**7))


def seconds(model, rounds=2, **options):
    generate(model, **options | {"events": 100})  # Compile.
    return best_seconds(partial(generate, model, **options), rounds)


def urn():
    print_header("urn, ρ = ν = 5", "1e7 events, units", "target", "50,000 events, ms")
    for strategy, target in STRATEGY_TARGETS.items():
        long = seconds("urn", strategy=strategy, events=10**7) / unit()
        short = seconds("urn", 10, strategy=strategy, events=50_000)
        print_row(strategy, f"{long:.1f}", target, f"{short * 1e3:.1f}")


def extremes():
    """A child's peak memory is never below its parent's, so this runs first, and small."""
    print_header("urn run", "Python, with start-up", "command, to Parquet", "target")
    for strategy, rho, nu, events, target in [
        ("asw", 21, 7, 5 * 10**7, "15 units, 1,500 MB"),
        ("ssw", 6, 15, 10**6, "450 MB"),
    ]:
        options = {"strategy": strategy, "rho": rho, "nu": nu, "events": events}
        typed = [f"--{name}={value}" for name, value in options.items()]
        with tempfile.TemporaryDirectory() as folder:
            commands = {
                "python": python(f"import eventlab; eventlab.generate('urn', **{options})"),
                "command": [*EVENTLAB, "generate", "urn", *typed, "-o", Path(folder, "a.parquet")],
            }
            costs, one = race(commands, rounds=2).values(), unit()
        cells = [f"{cost.seconds / one:.1f} units, {cost.megabytes:,.0f} MB" for cost in costs]
        print_row(f"{strategy}, {rho}, {nu}, {events:,} events", *cells, target)


@numba.njit
def plain_scan(rng, nodes, m):
    """Reaction-diffusion at its defaults, with every φ raised and tested in each step.

    φ is in hundredths. Neighbours are arrays that double, and nothing else is slow on purpose.
    """
    degree, start = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    pool, used = np.empty(nodes * (8 * m + 12), np.int32), 0
    phi, drawn_at = np.zeros(nodes, np.int64), np.zeros(nodes, np.int64)
    activated, weights = np.empty(nodes, np.int64), np.empty(nodes)
    ends = np.empty(2 * m + 2, np.int64)
    for newcomer in range(1, nodes):
        count = links = 0
        if newcomer >= 10:
            for node in range(newcomer):
                if phi[node] > 10_000:
                    activated[count] = node
                    weights[count] = 1 / (1 + 20 * math.exp(-0.001 * (degree[node] - 2 * m - 2)))
                    count += 1
                phi[node] += 1
        actor, target, left = newcomer, int(rng.random() * newcomer), count
        for _ in range(newcomer + 1):
            if target >= 0:
                for node, other in ((actor, target), (target, actor)):
                    if degree[node] & (degree[node] - 1) == 0:
                        for each in range(degree[node]):
                            pool[used + each] = pool[start[node] + each]
                        start[node], used = used, used + max(1, 2 * degree[node])
                    pool[start[node] + degree[node]] = other
                    degree[node] += 1
                ends[2 * links], ends[2 * links + 1] = actor, target
                links += 1
            if newcomer < 10 or links > m or count - left == newcomer:
                break
            if left:
                chance, each = rng.random() * weights[:count].sum(), 0
                while chance >= weights[each] and each + 1 < count:
                    chance -= weights[each]
                    each += 1
                actor, weights[each], left = activated[each], 0, left - 1
            else:
                actor = int(rng.random() * newcomer)
                while drawn_at[actor] == newcomer:
                    actor = int(rng.random() * newcomer)
                activated[count] = actor
                count += 1
            drawn_at[actor], target = newcomer, -1
            while target < 0 and degree[actor] < newcomer:
                middle = pool[start[actor] + int(rng.random() * degree[actor])]
                end = pool[start[middle] + int(rng.random() * degree[middle])]
                known = end == actor
                for other in pool[start[actor] : start[actor] + degree[actor]]:
                    known |= other == end
                target = -1 if known else end
        if newcomer >= 10:
            for node in ends[: 2 * links]:
                for other in pool[start[node] : start[node] + degree[node]]:
                    phi[other] += 100
            for node in activated[:count]:
                phi[node] = 0
            phi[newcomer] = 0
    return degree


def diffusion():
    plain_scan(np.random.default_rng(0), 100, 5)
    plain = best_seconds(lambda: plain_scan(np.random.default_rng(0), 200_000, 5), 1)
    print_header("reaction-diffusion, m = 5", "seconds", "time grows as", "faster than a scan")
    before = None
    for nodes in (12_500, 50_000, 200_000, 400_000):
        now = nodes, seconds("reaction-diffusion", nodes=nodes)
        growth = f"N^{math.log(now[1] / before[1], now[0] / before[0]):.2f}" if before else ""
        lead = f"{plain / now[1]:.1f}x (target 10x)" if nodes == 200_000 else ""
        print_row(f"{nodes:,} nodes", f"{now[1]:.2f}", growth, lead)
        before = now


def scaling():
    print_header("model", "1e6 events, units", "1e7 events, units", "ratio")
    for model, options in [
        ("urn", {}),
        ("urn", {"rho": 30, "nu": 1}),
        ("attachment", {}),
        ("attachment", {"closure": 0.5}),
        ("activity-driven", {}),
    ]:
        short, long = (seconds(model, events=events, **options) for events in (10**6, 10**7))
        name, one = " ".join([model, *(f"{k}={v}" for k, v in options.items())]), unit()
        print_row(name, f"{short / one:.2f}", f"{long / one:.1f}", f"{long / short:.1f}")


if __name__ == "__main__":
    parts = {each.__name__: each for each in (extremes, urn, diffusion, scaling)}
    for name in sys.argv[1:] or parts:
        parts[name]()
