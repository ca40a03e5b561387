"""The errors and claims of the final graph's observables, on logs whose structure is known.

    python verification/structure.py [EVENTS [SEEDS]]

For each generator, it prints each estimate's spread between seeds over its typical error, and
how often each claim holds. It fails if an error is too small, or a claim too often wrong.
"""

import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import eventlab

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import planted_graphs as planted

MOST_RATIO, MOST_FALSE, LEAST_FOUND = 1.5, 0.07, 0.9
OBSERVABLES = "clustering,overlap,mixing,communities,core_periphery,tails,paths"
SETTINGS = {
    "tails.replicas": 25,
    "communities.trials": 4,
    "core_periphery.runs": 4,
    "core_periphery.rewirings": 2,
}
CLAIMS = {
    "strong_ties": "overlap.strong_ties",
    "mixes": "mixing.mixes",
    "modular": "communities.modular",
    "cores": "core_periphery.cores",
}


def model(name, **parameters):
    def draw(rng, events):
        return eventlab.generate(name, events=events, seed=int(rng.integers(1e9)), **parameters)

    return draw


#: Each generator, and for each of the claims whether it is true (+), false (−) or open (?).
GENERATORS = {
    "uniform pairs": (planted.uniform, "----"),
    "crowded": (planted.crowded, "----"),
    "sparse": (planted.sparse, "----"),
    "unequal activity": (planted.unequal, "----"),
    "crowded and unequal": (planted.crowded_unequal, "----"),
    "two modes": (planted.two_mode, "----"),
    "growing": (planted.growing, "----"),
    "repeats": (planted.repeats, "----"),
    "random papers": (planted.papers, "----"),
    "blocks": (planted.blocks, "+?+-"),
    "sparse blocks": (planted.sparse_blocks, "??+-"),
    "unequal blocks": (planted.unequal_blocks, "??+-"),
    "cores": (planted.cores, "??++"),
    "assortative": (planted.assortative, "?+?-"),
    "activity-driven": (model("activity-driven", nodes=1000), "-?--"),
    "attachment": (model("attachment", nodes=10**6), "-?--"),
    "triadic closure": (model("attachment", nodes=10**6, closure=0.8), "-???"),
    "urn, wsw 5/5": (model("urn"), "????"),
    "urn, ssw 6/15": (model("urn", rho=6, nu=15, strategy="ssw"), "????"),
}


def spread_over_error(results):
    """For each estimate that most seeds have. A p-value's error is only that of its bootstrap."""
    ratios = {}
    for name in results[0].estimates:
        found = [each.estimates[name] for each in results]
        known = [(each.value, each.error) for each in found if each.error is not None]
        if 2 * len(known) > len(found) and not name.endswith("_p"):
            values, errors = np.transpose(known)
            if (spread := values.std(ddof=1)) > 1e-9:
                ratios[name] = spread / max(np.sqrt(np.mean(errors**2)), 1e-12)
    return ratios


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def main(events=10_000, seeds=20):
    ratios, verdicts, misses = defaultdict(dict), {"+": [], "-": [], "?": []}, []
    row("generator", *CLAIMS)
    row(*["---"] * (1 + len(CLAIMS)))
    for name, (draw, truths) in GENERATORS.items():
        logs = (draw(np.random.default_rng(seed), events) for seed in range(seeds))
        results = [
            eventlab.measure(log, OBSERVABLES, settings=SETTINGS, seed=seed, threads=1)
            for seed, log in enumerate(logs)
        ]
        for estimate, ratio in spread_over_error(results).items():
            ratios[estimate][name] = ratio
        cells = []
        for claim, truth in zip(CLAIMS.values(), truths, strict=True):
            share = np.mean([each.claims[claim].holds is True for each in results])
            verdicts[truth].append(share)
            cells.append(f"{share:.0%}" + {"+": " (true)", "-": "", "?": " (open)"}[truth])
            if (truth == "+" and share < LEAST_FOUND) or (truth == "-" and share >= 0.5):
                misses.append(f"{claim} holds in {share:.0%} of logs of {name}")
        row(name, *cells)
    print(f"\nFalse claims: {np.mean(verdicts['-']):.1%}. Found: {np.mean(verdicts['+']):.1%}.\n")
    if np.mean(verdicts["-"]) > MOST_FALSE:
        misses.append("too many false claims")

    row("estimate", "median", "largest", "on")
    row(*["---"] * 4)
    for estimate, found in ratios.items():
        worst = max(found, key=found.get)
        row(f"`{estimate}`", f"{np.median([*found.values()]):.2f}", f"{found[worst]:.2f}", worst)
        misses += [
            f"{estimate} varies by {ratio:.1f} errors on {name}"
            for name, ratio in found.items()
            if ratio > MOST_RATIO
        ]
    return "\n".join(misses) or None


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
