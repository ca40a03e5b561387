"""Does `fit` find a planted truth? Each part prints a table of docs/fitting.md.

python benchmarks/recovery.py           twelve settings of the urn, two for each strategy
python benchmarks/recovery.py --models  a log from each of the four models, fitted by all four
"""

import argparse

from harness import print_header, print_row

import eventlab

#: Each strategy has one setting with ρ < ν, and one with ρ ≥ ν, where runs scatter far more.
SETTINGS = [
    (2, 7, "ws"),
    (9, 8, "ws"),
    (4, 13, "wsw"),
    (5, 5, "wsw"),
    (7, 16, "fsw"),
    (4, 3, "fsw"),
    (3, 6, "fs"),
    (10, 10, "fs"),
    (5, 15, "asw"),
    (21, 7, "asw"),
    (6, 15, "ssw"),
    (12, 9, "ssw"),
]
MODELS = {
    "urn": {"rho": 4, "nu": 6, "strategy": "ssw"},
    "reaction-diffusion": {"m": 3, "phi0": 0.1},
    "attachment": {"m": 3, "alpha": 1, "closure": 0.5},
    "activity-driven": {"nodes": 3000, "beta": 0.6},
}
VERDICTS = {True: "yes", False: "no", None: "inconclusive"}


def brief(parameters):
    return ", ".join(map(str, parameters.values()))


def recover_settings():
    print_header(
        "planted", "winner", "S", "truth among them", "equally good", "their strategies", "adequate"
    )
    found = 0
    for seed, (rho, nu, strategy) in enumerate(SETTINGS, 101):
        truth = {"rho": rho, "nu": nu, "strategy": strategy}
        fit = eventlab.fit(eventlab.generate("urn", events=50_000, seed=seed, **truth))
        good = [each.parameters for each in fit.equally_good]
        found += truth in good
        print_row(
            brief(truth),
            brief(fit.best.parameters),
            f"{fit.best.cost:.1f} ± {fit.best.deviation:.1f}",
            VERDICTS[truth in good],
            len(good),
            " ".join(dict.fromkeys(each["strategy"] for each in good)),
            VERDICTS[fit.adequate],
        )
    print(f"\nThe truth is among the equally good in {found} of {len(SETTINGS)}.")


def rank_models():
    print_header("log from", *(f"S of {name}" for name in MODELS), "winner", "adequate")
    for name, parameters in MODELS.items():
        fit = eventlab.fit(
            eventlab.generate(name, events=20_000, seed=1, **parameters), list(MODELS)
        )
        costs = {each.model: each.best.cost for each in fit.ranking}
        cells = ("–" if costs[each] is None else f"{costs[each]:.1f}" for each in MODELS)
        print_row(name, *cells, fit.best.model, VERDICTS[fit.adequate])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--models", action="store_true")
    rank_models() if parser.parse_args().models else recover_settings()
