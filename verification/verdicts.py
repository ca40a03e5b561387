"""How often `compare` and `fit` say what is false, on logs whose model is known.

The sentences under its tables have the figures of docs/comparing.md and docs/fitting.md.
"""

import itertools
import statistics
from concurrent.futures import ThreadPoolExecutor

from _shared import finish, on_all_cores, table

import eventlab

MODELS = [
    ("urn", {}),
    ("urn", {"rho": 3, "nu": 8, "strategy": "ssw"}),
    ("urn", {"rho": 6, "nu": 15, "strategy": "asw"}),
    ("activity-driven", {"nodes": 1000}),
    ("attachment", {"m": 3, "closure": 0.5}),
    ("reaction-diffusion", {}),
    ("teams", {}),
]
#: Its first steps decide a run, so no error from one log can cover it. It is shown, not judged.
ERRATIC = ("urn", {"rho": 12, "nu": 9, "strategy": "ssw"})
SIZES, RUNS, FITS = (20_000, 100_000), 16, 3


def label(model, parameters):
    return " ".join([model, *(f"{name}={value}" for name, value in parameters.items())])


def signatures(model, parameters, events):
    """Without their record of the model, as if they were read from CSV."""
    logs = (eventlab.generate(model, events=events, seed=s, **parameters) for s in range(RUNS))
    results = [eventlab.measure(log, "signature") for log in logs]
    for result in results:
        del result.input["made_by"]
        result.network = None
    return results


def said_to_differ(pairs):
    compared = [eventlab.compare(*pair).comparisons[0] for pair in pairs]
    return statistics.fmean(bool(each.differs) for each in compared), [e.cost for e in compared]


def comparisons():
    rows, false, found = [], {}, []
    for events in SIZES:
        runs = on_all_cores(signatures, [(*each, events) for each in (*MODELS, ERRATIC)])
        for model, results in zip((*MODELS, ERRATIC), runs, strict=True):
            rate, costs = said_to_differ(itertools.combinations(results, 2))
            low, _, high = statistics.quantiles(costs)
            rows.append([label(*model), f"{events:,}", f"{rate:.0%}", f"{low:.1f} to {high:.1f}"])
            if model is not ERRATIC:
                false[f"{label(*model)} at {events:,}"] = rate
        for one, other in itertools.combinations(runs[:-1], 2):
            found.append(said_to_differ(zip(one, other, strict=True))[0])
    table(["model", "events", "said to differ", "middle half of S"], rows)
    rate, power = statistics.fmean(false.values()), statistics.fmean(found)
    worst = max(false, key=false.get)
    print(
        f"Two runs of one model are said to differ in {rate:.1%} of pairs, and at worst in "
        f"{false[worst]:.0%} ({worst}). Runs of two models are in {power:.1%}.\n"
    )
    if rate > 0.05:
        yield "runs of one model are too often said to differ"
    if power < 0.9:
        yield "runs of two models are too seldom said to differ"


def adequate(model, parameters):
    logs = [eventlab.generate(model, events=10_000, seed=s, **parameters) for s in range(FITS)]
    with ThreadPoolExecutor(1) as executor:
        return [each.adequate for each in eventlab.fit_each(logs, model, executor=executor)]


def fits():
    verdicts = on_all_cores(adequate, MODELS)
    rows = [
        [label(*model), *map(each.count, (True, None, False))]
        for model, each in zip(MODELS, verdicts, strict=True)
    ]
    table(["log and model", "adequate", "inconclusive", "not adequate"], rows)
    every = list(itertools.chain(*verdicts))
    print(f"The true model is rejected in {every.count(False)} of {len(every)} fits.\n")
    if every.count(False) > 0.1 * len(every):
        yield "the true model is too often rejected"


if __name__ == "__main__":
    finish([*comparisons(), *fits()])
