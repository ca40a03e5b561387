"""Do the claims hold where their mechanism is, and only there? Are the errors large enough?

It measures logs from generators with no mechanism or just one, at two sizes, and prints the tables
of docs/claims.md. It takes about ten minutes of one core.
"""

import argparse
import sys
from collections import defaultdict
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

import numpy as np
from scipy import stats

import eventlab
from eventlab import observables
from eventlab.runtime.threads import parallel_map

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import planted_logs

#: The number of logs from each generator, by their number of events.
LOGS = {3_000: 8, 15_000: 5}
MOST_FALSE, LEAST_FOUND, MOST_BIAS, MOST_RATIO = 0.07, 0.9, 0.05, 1.5
#: A p-value's error is only that of its bootstrap, which is left out here for speed.
SETTINGS, UNCHECKED = {"tails.replicas": 0}, "tails.*_p"


def table(header, rows):
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)


def trial(name, events, only, seed):
    log = planted_logs.draw(name, events, seed)
    settings = SETTINGS if only is None or "tails" in only else {}
    result = eventlab.measure(log, only, settings=settings, seed=seed)
    return result.claims, result.estimates


def check_claims(trials):
    """Print how often each claim held, and yield each target that is missed."""
    absent, planted = defaultdict(dict), defaultdict(dict)
    for (name, events), results in trials.items():
        case = planted_logs.CASES[name]
        for claim in results[0][0].keys() - case.follow:
            verdicts = [claims[claim].holds for claims, _ in results]
            if claim in case.planted:
                planted[claim][name, events] = list(map(bool, verdicts))
            else:
                # Where the log cannot say, there was no chance to be wrong.
                absent[claim].setdefault(name, []).extend(v for v in verdicts if v is not None)

    def count(lists):
        verdicts = [verdict for each in lists for verdict in each]
        return f"{sum(verdicts)} of {len(verdicts)}" if verdicts else "–"

    rows = []
    for claim in dict.fromkeys(next(iter(trials.values()))[0][0]):
        tried = {name: each for name, each in absent[claim].items() if each}
        worst = max(tried, key=lambda name: np.mean(tried[name]), default=None)
        at_worst = f"{count([tried[worst]])}, {worst}" if worst and any(tried[worst]) else "–"
        found = [count(v for (_, n), v in planted[claim].items() if n == size) for size in LOGS]
        rows.append([f"`{claim}`", count(tried.values()), at_worst, *found])
        for name, each in tried.items():
            if sum(each) > max(len(each) / 2, 2):
                yield f"{claim} is false in {count([each])} logs of {name}"
        hits = [verdict for each in planted[claim].values() for verdict in each]
        if hits and np.mean(hits) < LEAST_FOUND:
            yield f"{claim} is found in only {count([hits])} logs"
    table(["claim", "false", "at worst", *(f"found, {size:,} events" for size in LOGS)], rows)
    every = [verdict for each in absent.values() for part in each.values() for verdict in part]
    print(f"False claims: {count([every])}, or {np.mean(every):.1%}.\n")
    if np.mean(every) > MOST_FALSE:
        yield f"over {MOST_FALSE:.0%} of claims are false"


def check_errors(trials):
    """Print each estimate's spread between seeds over its error, and yield those too large."""
    cells = defaultdict(dict)
    for key, results in trials.items():
        for name in results[0][1]:
            found = [estimates.get(name) for _, estimates in results]
            found = [each for each in found if each and each.error is not None and not each.limit]
            values, errors = np.array([(each.value, each.error) for each in found]).reshape(-1, 2).T
            if len(found) >= 5 and np.ptp(values) > 1e-9 and not fnmatchcase(name, UNCHECKED):
                squared = values.var(ddof=1) / max(np.mean(errors**2), 1e-24)
                cells[name].setdefault(key[0], []).append((squared, len(found) - 1))

    def pooled(parts):
        squared, freedom = np.array(parts).T
        return np.sqrt(np.average(squared, weights=freedom)), freedom.sum()

    by_observable = defaultdict(list)
    tests = sum(map(len, cells.values()))
    for name, by_case in cells.items():
        ratios = {case: pooled(parts) for case, parts in by_case.items()}
        overall, _ = pooled([part for parts in by_case.values() for part in parts])
        worst = max(ratios, key=ratios.get)
        by_observable[name.partition(".")[0]].append((name, overall, ratios[worst][0], worst))
        if overall > MOST_RATIO:
            yield f"{name} scatters by {overall:.1f} errors"
        # So few seeds give a rough ratio, and the largest of a thousand is large by chance.
        for case, (ratio, freedom) in ratios.items():
            if stats.chi2.sf(freedom * (ratio / MOST_RATIO) ** 2, freedom) < 0.05 / tests:
                yield f"{name} scatters by {ratio:.1f} errors on {case}"
    rows = []
    for observable, entries in by_observable.items():
        every = ", ".join(f"{name.partition('.')[2]} {ratio:.1f}" for name, ratio, *_ in entries)
        name, _, ratio, case = max(entries, key=lambda entry: entry[2])
        rows.append([f"`{observable}`", every, f"{ratio:.1f}: {name.partition('.')[2]}, {case}"])
    table(["observable", "spread over error, on all generators", "largest on one"], rows)


def check_exponents(seeds):
    """Print the mean estimates of planted exponents, and yield those that are off."""
    studies = [
        ("strengthening", "exponent", planted_logs.strengthening, (0.5, 1, 2), (100_000, 500_000)),
        (
            "attachment",
            "all_degree",
            planted_logs.preferential,
            (0, 0.5, 1, 1.2),
            (20_000, 100_000),
        ),
    ]
    rows = []
    for observable, name, draw, truths, sizes in studies:
        for truth in truths:
            row = [f"`{observable}.{name}`", truth]
            for events in sizes:
                logs = (
                    draw(np.random.default_rng([s, events]), events, truth) for s in range(seeds)
                )
                # Only the estimates are wanted, so no claim is tested.
                networks = (eventlab.Network(log, 0, False, keeps_estimates=True) for log in logs)
                found = [observables.find(observable)(each).estimates for each in networks]
                ours, papers = (
                    [each[key].value for each in found] for key in (name, f"paper_{name}")
                )
                row.append(f"{np.mean(ours):z.2f} ± {stats.sem(ours):.2f} at {events:,}")
                if abs(np.mean(ours) - truth) > MOST_BIAS:
                    yield f"a planted {observable} of {truth} comes back as {row[-1]}"
            rows.append([*row, f"{np.mean(papers):z.2f}"])
    table(["estimate", "planted", "mean, at so many events", "and at more", "the paper's"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", help="observables; then no exponents are planted")
    parser.add_argument("--generators", nargs="*", choices=planted_logs.CASES)
    parser.add_argument("--more", type=int, default=1, help="multiply the number of logs by this")
    given = parser.parse_args()
    trials = {
        (name, events): parallel_map(
            partial(trial, name, events, given.only), range(logs * given.more)
        )
        for name in given.generators or planted_logs.CASES
        for events, logs in LOGS.items()
    }
    misses = [*check_claims(trials), *check_errors(trials)]
    if not given.only:
        misses += check_exponents(10 * given.more)
    for miss in misses:
        print(f"Missed: {miss}.")
    return bool(misses)


if __name__ == "__main__":
    sys.exit(main())
