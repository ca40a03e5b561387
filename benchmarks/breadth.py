"""Time every feature, through the command line and Python, on every shape and size.

    python benchmarks/breadth.py [--features 'read*'] [--shapes hub] [--sizes 1e6] [--via cli]

A command is a whole process, reading included, and also gives its peak memory. A Python call
starts from a log in memory, after a warm-up. Growth is for each tenfold of events, between the two
largest sizes. The first row is a yardstick for it: numpy's `permutation`, which makes one random
memory access an item. Everything at once takes hours, so choose a part.
"""

import argparse
import math
import tempfile
from collections.abc import Callable
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from harness import EVENTLAB, Cost, best_seconds, kept, print_header, print_row, run
from layouts import LAYOUTS
from shapes import SHAPES

import eventlab
from eventlab import nulls, observables, plugins


class Case:
    """One shape at one size."""

    def __init__(self, shape, events, scratch):
        self.shape, self.events, self.scratch = shape, events, Path(scratch)
        self.make, self.options = SHAPES[shape]

    def table(self):
        return self.make(self.events, np.random.default_rng(0))

    @property
    def path(self):
        return kept(f"{self.shape}-{self.events}.csv", lambda path: self.table().write_csv(path))

    @property
    def arguments(self):
        return [self.path, *(f"--{name}={value}" for name, value in self.options.items())]

    def saved_as(self, layout):
        name, write = LAYOUTS[layout]

        def make(folder):
            folder.mkdir()
            write(self.table(), folder / name)

        return kept(f"{self.shape}-{self.events}-{layout}", make) / name


class Feature(NamedTuple):
    """`command(case)` gives arguments, and `call(case, log)` does the same work in Python."""

    command: Callable
    call: Callable
    #: Generators and file layouts need only one shape.
    shaped: bool = True


def features():
    def measuring(name):
        return Feature(
            lambda case: ["measure", *case.arguments, "--only", name],
            lambda case, log: eventlab.measure(log, name),
        )

    def shuffling(name):
        return Feature(
            lambda case: [
                "shuffle",
                *case.arguments,
                "--null",
                name,
                "-o",
                case.scratch / "a.parquet",
            ],
            lambda case, log: eventlab.shuffle(log, name),
        )

    def generating(name):
        return Feature(
            lambda case: ["generate", name, "--events", case.events, "-o", case.scratch / "a.csv"],
            lambda case, log: eventlab.generate(name, events=case.events),
            shaped=False,
        )

    def reading(name):
        return Feature(
            lambda case: ["convert", case.saved_as(name), "-o", case.scratch / "a.parquet"],
            lambda case, log: eventlab.read(case.saved_as(name)),
            shaped=False,
        )

    def whole(name):
        return Feature(
            lambda case: [name, *case.arguments], lambda case, log: getattr(eventlab, name)(log)
        )

    page = "signature,attachment,mixing"
    return {
        "read": Feature(
            lambda case: ["convert", *case.arguments, "-o", case.scratch / "a.parquet"],
            lambda case, log: eventlab.read(case.path, **case.options),
        ),
        **{f"read:{name}": reading(name) for name in LAYOUTS},
        **{
            f"measure:{name}": measuring(name)
            for name in ("signature", *observables.built_in_names())
        },
        **{f"shuffle:{name}": shuffling(name) for name in nulls.NULLS},
        **{f"generate:{name}": generating(name) for name in plugins.names("generators")},
        "measure": whole("measure"),
        "explain": whole("explain"),
        "timeline": whole("timeline"),
        "forecast": Feature(
            lambda case: ["forecast", *case.arguments, f"--for={first_source(log_of(case))}"],
            lambda case, log: eventlab.forecast(log).top(10, sources=[first_source(log)]),
        ),
        "twin": Feature(
            lambda case: ["twin", *case.arguments, "-o", case.scratch / "a.parquet"],
            lambda case, log: eventlab.twin(log),
        ),
        "compare": Feature(
            lambda case: ["compare", case.path, *case.arguments, "--only", "signature"],
            lambda case, log: eventlab.compare(log, log, only="signature"),
        ),
        "report": Feature(
            lambda case: [
                "measure",
                *case.arguments,
                "--only",
                page,
                "--report",
                case.scratch / "a.html",
            ],
            lambda case, log: eventlab.measure(log, page).report(case.scratch / "a.html"),
        ),
        "fit": Feature(
            lambda case: ["fit", *case.arguments, "--fix", "strategy=ssw", "--budget", 10],
            lambda case, log: eventlab.fit(log, fix={"strategy": "ssw"}, budget=10),
        ),
    }


@cache
def log_of(case):
    return eventlab.read(case.path, **case.options)


def first_source(log):
    return log.to_polars(0, 1)["source"].item()


def cost_of(feature, case, via):
    """A call's megabytes are NaN. A refusal gives its last line."""
    try:
        arguments = feature.command(case)  # This also writes the input, outside the timing.
        if via == "cli":
            return run([*EVENTLAB, *arguments])
        return Cost(best_seconds(partial(feature.call, case, log_of(case)), rounds=1), math.nan)
    except (eventlab.EventlabError, RuntimeError) as error:
        return f"refused: {str(error).splitlines()[-1][:60]}"


def spelled(cost, units=(" s", " MB"), digits=(3, 0)):
    if isinstance(cost, str):
        return cost
    parts = zip(cost, units, digits, strict=True)
    return ", ".join(f"{n:.{places}f}{unit}" for n, unit, places in parts if not math.isnan(n))


def print_costs(names, sizes, costs):
    growth = ""
    if len(sizes) > 1 and all(isinstance(each, Cost) for each in costs[-2:]):
        ratios = np.divide(costs[-1], costs[-2]) ** (1 / math.log10(sizes[-1] / sizes[-2]))
        growth = spelled(ratios, ("x time", "x memory"), (1, 1))
    print_row(*names, *map(spelled, costs), growth)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    defaults = {
        "features": "*",
        "shapes": ",".join(SHAPES),
        "sizes": "1e4,1e6,1e7",
        "via": "python,cli",
    }
    for name, default in defaults.items():
        parser.add_argument(f"--{name}", default=default, type=lambda text: text.split(","))
    chosen = parser.parse_args()
    sizes = [int(float(each)) for each in chosen.sizes]
    print_header("shape", "feature", "via", *(f"{size:,}" for size in sizes), "growth")
    permute = np.random.default_rng().permutation
    yardstick = [Cost(best_seconds(partial(permute, size)), math.nan) for size in sizes]
    print_costs(("", "yardstick", "python"), sizes, yardstick)
    with tempfile.TemporaryDirectory() as scratch:
        for shape in chosen.shapes:
            log_of.cache_clear()
            warm_up, *cases = (Case(shape, size, scratch) for size in (5000, *sizes))
            for name, feature in features().items():
                wanted = any(fnmatch(name, pattern) for pattern in chosen.features)
                if not wanted or not (feature.shaped or shape == "social"):
                    continue
                cost_of(feature, warm_up, "python")
                for via in chosen.via:
                    costs = [cost_of(feature, case, via) for case in cases]
                    print_costs((shape, name, via), sizes, costs)


if __name__ == "__main__":
    main()
