"""Do planted coefficients come back, exact and sampled? Do 95% intervals cover them?

It prints the tables of docs/explain.md.
"""

import argparse
import sys
from collections import defaultdict
from dataclasses import replace
from functools import partial
from itertools import chain, product
from pathlib import Path

import numpy as np
from _shared import finish, on_all_cores, table

import eventlab

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from planted_choices import MIXED, planted

#: The bounds on coverage; on a mean's bias, in errors of one log; and on false sentences.
COVERAGE, MOST_BIAS, MOST_FALSE = (0.90, 0.99), 0.5, 0.08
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
    for kind, found in eventlab.explain(log, **settings).items():
        for name, each in found.effects.items():
            yield kind, name, each


def recovered(title, seed):
    """For each number of options and each effect: its gap, its error, and whether it is covered."""
    make, truth, settings = PLANTED[title]
    log, found = make(seed), []
    for options in ("all", 10):
        for kind, name, each in coefficients(log, options=options, seed=seed, **settings):
            true = truth.get(name, 0)
            row = each.value - true, each.error, each.low <= true <= each.high
            found.append((options, (kind, name), row))
    return found


def recovery(logs):
    rows = []
    for title in PLANTED:
        found = defaultdict(lambda: defaultdict(list))
        for options, effect, row in chain(*on_all_cores(recovered, product([title], range(logs)))):
            found[options][effect].append(row)
        for options, effects in found.items():
            columns = [np.array(each).T for each in effects.values()]
            covers = [np.mean(np.abs(gap) <= 1.96 * error) for gap, error, _ in columns]
            cover, inside = np.mean(covers), np.mean([each[2].mean() for each in columns])
            bias = max(abs(gap.mean()) / error.mean() for gap, error, _ in columns)
            shares = f"{cover:.1%}", f"{min(covers):.0%} to {max(covers):.0%}", f"{inside:.1%}"
            rows.append([title, options, *shares, f"{bias:.2f} errors"])
            if not all(COVERAGE[0] <= each <= COVERAGE[1] for each in (cover, inside)):
                yield f"the intervals' coverage, for {title} with {options} options"
            if bias > MOST_BIAS:
                yield f"the bias, for {title} with {options} options"
    covering = "±1.96 errors cover", "by effect", "intervals cover"
    table(["planted", "options", *covering, "worst bias"], rows)


def asserted(title, seed):
    make, absent = ABSENT[title]
    found = coefficients(make(seed), effects="default,partner:age")
    return [(f"{kind} `{name}`", each.clear) for kind, name, each in found if name in absent]


def false_sentences(logs):
    rows = []
    for title in ABSENT:
        said = defaultdict(list)
        for effect, clear in chain(*on_all_cores(asserted, product([title], range(logs)))):
            said[effect].append(clear)
        shares = {name: np.mean(each) for name, each in said.items()}
        worst, mean = max(shares, key=shares.get), np.mean(list(shares.values()))
        rows.append([title, f"{mean:.1%}", f"{worst}, {shares[worst]:.0%}"])
        if mean > MOST_FALSE:
            yield f"{mean:.1%} of absent effects are asserted for {title}"
    table(["log", "absent effects asserted", "most often"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=100, help="logs of each kind")
    logs = parser.parse_args().logs
    finish([*recovery(logs), *false_sentences(logs)])
