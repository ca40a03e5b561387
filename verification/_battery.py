"""Measuring many logs of known generators, and scoring their claims and errors."""

import argparse
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from _shared import on_all_cores, table

import eventlab

MOST_FALSE, LEAST_FOUND, MOST_RATIO = 0.07, 0.9, 1.5
#: A ratio in doubt is taken from fresh logs: these many times the first, until it is plain.
FURTHER = (3, 8, 20)


@dataclass(frozen=True)
class Battery:
    #: `draw(generator, events, seed)` gives a log.
    draw: Callable
    #: For each generator, the claims that are planted, and those that follow and are not scored.
    truths: dict[str, tuple[tuple[str, ...], tuple[str, ...]]]
    #: The number of logs from each generator, by their number of events.
    logs: dict[int, int]
    only: str | None = None
    settings: dict[str, int] = field(default_factory=dict)

    def as_asked(self, description):
        """The part that the command line asks for."""
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("--only", default=self.only, help="observables")
        parser.add_argument("--generators", nargs="+", choices=self.truths, default=self.truths)
        parser.add_argument("--more", type=int, default=1, help="so many times the logs")
        given = parser.parse_args()
        truths = {name: self.truths[name] for name in given.generators}
        logs = {events: count * given.more for events, count in self.logs.items()}
        return replace(self, truths=truths, logs=logs, only=given.only)

    def trial(self, name, events, seed):
        settings = {
            key: value
            for key, value in self.settings.items()
            if self.only is None or key.partition(".")[0] in self.only.split(",")
        }
        log = self.draw(name, events, seed)
        result = eventlab.measure(log, self.only, settings=settings, seed=seed)
        return result.claims, result.estimates

    def run(self, names, start=0, stop=1):
        """Trials by generator and size, in those rounds of `logs`."""
        calls = [
            (name, events, seed)
            for name in names
            for events, count in self.logs.items()
            for seed in range(start * count, stop * count)
        ]
        trials = defaultdict(lambda: defaultdict(list))
        for (name, events, _), trial in zip(calls, on_all_cores(self.trial, calls), strict=True):
            trials[name][events].append(trial)
        return trials

    def check(self):
        """Print the tables, and yield each target that is missed."""
        trials = self.run(self.truths)
        yield from check_claims(self, trials)
        yield from check_errors(self, trials)


def count(verdicts):
    return f"{sum(verdicts)} of {len(verdicts)}" if verdicts else "–"


def check_claims(battery, trials):
    absent = defaultdict(lambda: defaultdict(list))
    found = defaultdict(lambda: {events: [] for events in battery.logs})
    for name, by_size in trials.items():
        planted, follow = battery.truths[name]
        for events, results in by_size.items():
            for claim, verdict in (each for claims, _ in results for each in claims.items()):
                if claim in planted:
                    found[claim][events].append(bool(verdict.holds))
                # Where the log cannot say, there was no chance to be wrong.
                elif claim not in follow and verdict.holds is not None:
                    absent[claim][name].append(verdict.holds)

    rows, every = [], []
    for claim in sorted(absent.keys() | found.keys()):
        tried = absent[claim]
        false = [verdict for each in tried.values() for verdict in each]
        worst = max(tried, key=lambda name: np.mean(tried[name]), default=None)
        at_worst = f"{count(tried[worst])}, {worst}" if any(false) else "–"
        rows.append([f"`{claim}`", count(false), at_worst, *map(count, found[claim].values())])
        every += false
        for name, each in tried.items():
            if sum(each) >= max(len(each) / 2, 3):
                yield f"{claim} is false in {count(each)} logs of {name}"
        for events, hits in found[claim].items():
            if hits and np.mean(hits) < LEAST_FOUND:
                yield f"{claim} is found in only {count(hits)} logs of {events:,} events"
    if rows:
        sizes = [f"found, {events:,} events" for events in battery.logs]
        table(["claim", "false", "at worst", *sizes], rows)
    if every:
        print(f"False claims: {count(every)}, or {np.mean(every):.1%}.\n", flush=True)
        if np.mean(every) > MOST_FALSE:
            yield f"over {MOST_FALSE:.0%} of claims are false"


def spread_over_error(by_size, estimate):
    """The ratio of the spread between seeds to the root mean square error, and its degrees of
    freedom. Both are 0 if no size has five logs whose values differ."""
    parts = []
    for results in by_size.values():
        found = [estimates.get(estimate) for _, estimates in results]
        found = [each for each in found if each and each.error is not None and not each.limit]
        values, errors = np.array([(each.value, each.error) for each in found]).reshape(-1, 2).T
        if len(found) >= 5 and np.ptp(values) > 1e-9:
            typical = max(np.sqrt(np.mean(errors**2)), 1e-12)
            parts.append((values.std(ddof=1) / typical, len(found) - 1))
    return pooled(parts)


def pooled(parts):
    freedom = sum(each for _, each in parts)
    return np.sqrt(sum(ratio**2 * each for ratio, each in parts) / max(freedom, 1)), freedom


def settled(battery, name, estimates):
    """The ratios of one observable's estimates from fresh logs. A dozen logs give a ratio to a
    fifth, so among a thousand some pass the bound by chance."""
    part, fresh, done = replace(battery, only=estimates[0].partition(".")[0]), defaultdict(list), 0
    for rounds in FURTHER:
        for events, results in part.run([name], 1 + done, 1 + rounds)[name].items():
            fresh[events] += results
        ratios, done = {each: spread_over_error(fresh, each) for each in estimates}, rounds
        # A ratio's relative error is 1/√(2·freedom).
        if all(ratio < MOST_RATIO * (1 - (2 / max(n, 3)) ** 0.5) for ratio, n in ratios.values()):
            break
    return ratios


def check_errors(battery, trials):
    ratios = defaultdict(dict)
    for name, by_size in trials.items():
        named = (each for results in by_size.values() for _, found in results for each in found)
        found = {each: spread_over_error(by_size, each) for each in dict.fromkeys(named)}
        doubtful = defaultdict(list)
        for estimate, (ratio, _) in found.items():
            if ratio > MOST_RATIO:
                doubtful[estimate.partition(".")[0]].append(estimate)
        for estimates in doubtful.values():
            # An estimate that the fresh logs lack keeps its first ratio.
            found |= {key: new for key, new in settled(battery, name, estimates).items() if new[1]}
        for estimate, (ratio, freedom) in found.items():
            if freedom:
                ratios[estimate][name] = ratio, freedom
            if ratio > MOST_RATIO:
                yield f"{estimate} scatters by {ratio:.2f} errors on {name}"

    by_observable = defaultdict(dict)
    for estimate, by_generator in ratios.items():
        observable, _, part = estimate.partition(".")
        by_observable[observable][part] = {name: each for name, (each, _) in by_generator.items()}
    rows = []
    for observable, parts in by_observable.items():
        typical = (f"{part} {np.median([*each.values()]):.1f}" for part, each in parts.items())
        cells = ((ratio, part, name) for part in parts for name, ratio in parts[part].items())
        rows.append([f"`{observable}`", ", ".join(typical), "{:.2f}: {}, {}".format(*max(cells))])
    table(["observable", "spread over error, on the median generator", "largest on one"], rows)
