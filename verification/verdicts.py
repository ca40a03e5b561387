"""How often `compare` and `fit` say what is false, on logs whose model is known."""

import itertools
import statistics
import sys
from concurrent.futures import ThreadPoolExecutor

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
    print("| model | events | said to differ | middle half of S |\n|---|---|---|---|")
    false, found = [], []
    for events in SIZES:
        runs = [signatures(*each, events) for each in (*MODELS, ERRATIC)]
        for model, results in zip((*MODELS, ERRATIC), runs, strict=True):
            rate, costs = said_to_differ(itertools.combinations(results, 2))
            low, _, high = statistics.quantiles(costs)
            print(f"| {label(*model)} | {events:,} | {rate:.0%} | {low:.1f} to {high:.1f} |")
            false += [rate] * (model is not ERRATIC)
        for one, other in itertools.combinations(runs[:-1], 2):
            found.append(said_to_differ(zip(one, other, strict=True))[0])
    false_rate, power = statistics.fmean(false), statistics.fmean(found)
    print(f"\nOne model: {false_rate:.1%} said to differ. Two models: {power:.1%}.\n")
    return false_rate <= 0.05 and power >= 0.9


def fits():
    print("| log and model | adequate | inconclusive | not adequate |\n|---|---|---|---|")
    every = []
    with ThreadPoolExecutor(1) as executor:
        for model, parameters in MODELS:
            logs = [
                eventlab.generate(model, events=10_000, seed=s, **parameters) for s in range(FITS)
            ]
            verdicts = [each.adequate for each in eventlab.fit_each(logs, model, executor=executor)]
            counts = " | ".join(str(verdicts.count(each)) for each in (True, None, False))
            print(f"| {label(model, parameters)} | {counts} |", flush=True)
            every += verdicts
    print(f"\nThe true model is rejected in {every.count(False)} of {len(every)} fits.")
    return every.count(False) <= 0.1 * len(every)


if __name__ == "__main__":
    sys.exit(0 if all([comparisons(), fits()]) else 1)
