"""Do the claims hold where their mechanism is, and only there? Are the errors large enough?

It measures logs from generators with no mechanism or just one, at two sizes, and prints the tables
of docs/claims.md.
"""

import sys
from pathlib import Path

import numpy as np
from _battery import Battery
from _shared import finish, on_all_cores, table
from scipy import stats

import eventlab
from eventlab import observables

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import planted_logs

BATTERY = Battery(
    planted_logs.draw,
    {name: (case.planted, case.follow) for name, case in planted_logs.CASES.items()},
    logs={3_000: 8, 15_000: 5},
    # No claim rests on the tails' p-values, so rough ones serve.
    settings={"tails.replicas": 100},
)
#: For each estimate: its generator, the planted values, and the numbers of events.
EXPONENTS = {
    "strengthening.exponent": (planted_logs.strengthening, (0.5, 1, 2), (100_000, 500_000)),
    "attachment.all_degree": (planted_logs.preferential, (0, 0.5, 1, 1.2), (20_000, 100_000)),
}
SEEDS, MOST_BIAS = 10, 0.05


def exponents(estimate, truth, events, seed):
    """The plain estimate and the paper's. No claim is tested."""
    log = EXPONENTS[estimate][0](np.random.default_rng([seed, events]), events, truth)
    observable, _, name = estimate.partition(".")
    found = observables.find(observable)(eventlab.Network(log, 0, False, keeps_estimates=True))
    return found.estimates[name].value, found.estimates[f"paper_{name}"].value


def check_exponents(only):
    """Print the mean estimates of planted exponents, and yield those that are off."""
    rows = []
    for estimate, (_, truths, sizes) in EXPONENTS.items():
        if only and estimate.partition(".")[0] not in only.split(","):
            continue
        for truth in truths:
            row = [f"`{estimate}`", truth]
            for events in sizes:
                calls = [(estimate, truth, events, seed) for seed in range(SEEDS)]
                ours, papers = np.transpose(on_all_cores(exponents, calls))
                row.append(f"{ours.mean():z.3f} ± {stats.sem(ours):.3f} at {events:,}")
                if abs(ours.mean() - truth) > MOST_BIAS:
                    yield f"a planted {estimate} of {truth} comes back as {row[-1]}"
            rows.append([*row, f"{papers.mean():z.2f}"])
    if rows:
        table(
            ["estimate", "planted", "mean, at so many events", "and at more", "the paper's"], rows
        )


if __name__ == "__main__":
    battery = BATTERY.as_asked(__doc__)
    finish([*battery.check(), *check_exponents(battery.only)])
