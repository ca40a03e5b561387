"""Do planted coefficients come back, exact and sampled? Do 95% intervals cover them?

It prints the tables of docs/explain.md, and takes about three minutes of one core.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

import eventlab

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from planted_choices import planted

#: The bounds on coverage; on a mean's bias, in errors of one log; and on false sentences.
COVERAGE, MOST_BIAS, MOST_FALSE = (0.90, 0.99), 0.5, 0.08
MIXED = {
    "log_weight": 0.4,
    "log_degree": 0.5,
    "log_common": 0.3,
    "pair_recency": 0.3,
    "partner_recency": 0.2,
    "reciprocity": 0.6,
    "same:team": 1.0,
}
NUMBERS = {"repeat": 2.0, "difference:age": -0.05, "partner:age": 0.02}
HOMOPHILY = {"same:team": 2.0}
SMALL = {"events": 1500, "nodes": 120}


def attachment(seed, directed=True):
    return replace(eventlab.generate("attachment", events=2000, seed=seed), directed=directed)


#: For each kind of log: how to make it, its truth, and how to explain it.
PLANTED = {
    "all default effects": (partial(planted, theta=MIXED, new=0.4, **SMALL), MIXED, {}),
    "effects of numbers": (
        partial(planted, theta=NUMBERS, **SMALL),
        NUMBERS,
        {"effects": list(NUMBERS), "choices": "all", "among": "all"},
    ),
    "homophily only": (partial(planted, theta=HOMOPHILY, **SMALL), HOMOPHILY, {"choices": "new"}),
    "linear attachment only": (attachment, {"log_degree": 1}, {"choices": "new"}),
    "the same, undirected": (
        partial(attachment, directed=False),
        {"log_degree": 1},
        {"choices": "new"},
    ),
}
#: For each kind of log: how to make it, and the effects that it lacks. Others are fitted too.
ABSENT = {
    "unequal activity": (partial(planted, theta={}, **SMALL), [*MIXED, "partner:age"]),
    "unequal activity, undirected": (
        partial(planted, theta={}, directed=False, **SMALL),
        ["same:team", "partner:age", "pair_recency"],
    ),
    "hidden popularity": (
        partial(planted, theta={}, charm=1.0, **SMALL),
        ["same:team", "partner:age", "pair_recency"],
    ),
    "homophily, undirected": (
        partial(planted, theta=HOMOPHILY, directed=False, **SMALL),
        ["log_common", "pair_recency"],
    ),
}


def coefficients(log, **settings):
    for kind, table in eventlab.explain(log, **settings).items():
        for name, each in table.effects.items():
            yield kind, name, each


def recovery(logs):
    print("| planted | options | ±1.96 errors cover | by effect | intervals cover | worst bias |")
    print("|---|---|---|---|---|---|")
    passed = True
    for title, (make, truth, settings) in PLANTED.items():
        found = defaultdict(lambda: defaultdict(list))
        for seed in range(logs):
            log = make(seed)
            for options in ("all", 10):
                for kind, name, each in coefficients(log, options=options, seed=seed, **settings):
                    true = truth.get(name, 0)
                    row = each.value - true, each.error, each.low <= true <= each.high
                    found[options][kind, name].append(row)
        for options, effects in found.items():
            rows = [np.array(each).T for each in effects.values()]
            covers = [np.mean(np.abs(gap) <= 1.96 * error) for gap, error, _ in rows]
            inside = np.mean([each[2].mean() for each in rows])
            bias = max(abs(gap.mean()) / error.mean() for gap, error, _ in rows)
            print(
                f"| {title} | {options} | {np.mean(covers):.1%} | {min(covers):.0%} to "
                f"{max(covers):.0%} | {inside:.1%} | {bias:.2f} errors |",
                flush=True,
            )
            passed &= all(COVERAGE[0] <= each <= COVERAGE[1] for each in (np.mean(covers), inside))
            passed &= bias <= MOST_BIAS
    return passed


def false_sentences(logs):
    print("\n| log | absent effects asserted | most often |\n|---|---|---|")
    passed = True
    for title, (make, absent) in ABSENT.items():
        said = defaultdict(list)
        for seed in range(logs):
            for kind, name, each in coefficients(make(seed), effects="default,partner:age"):
                if name in absent:
                    said[f"{kind} `{name}`"].append(each.clear)
        shares = {name: np.mean(each) for name, each in said.items()}
        worst, mean = max(shares, key=shares.get), np.mean(list(shares.values()))
        print(f"| {title} | {mean:.1%} | {worst}, {shares[worst]:.0%} |", flush=True)
        passed &= mean <= MOST_FALSE
    return passed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=100, help="logs of each kind")
    logs = parser.parse_args().logs
    sys.exit(not all([recovery(logs), false_sentences(logs)]))
