"""False alarms and power of the timeline's test for a change.

Unchanged logs come from growth models, each tested at a random moment of its middle 80%. Changed
logs are the same runs, in which from that moment on half of the events that would make a new edge
repeat an earlier event instead. It prints the table of docs/clock.md.
"""

import numpy as np
from _shared import finish, on_all_cores, table

import eventlab

RUNS, EVENTS = 100, 20_000
MOST_FALSE_ALARMS, LEAST_POWER = 0.10, 0.80
MODELS = {
    "urn, ρ = ν = 5": ("urn", {"rho": 5, "nu": 5}),
    "urn, ρ = 6, ν = 15": ("urn", {"rho": 6, "nu": 15}),
    "attachment": ("attachment", {}),
    "activity-driven": ("activity-driven", {}),
}


def with_daily_rhythm(log, rng):
    """The same events over 60 days, nine times as many at noon as at midnight."""
    days = rng.uniform(0, 60, 4 * len(log))
    days = days[rng.random(len(days)) < (1 - 0.8 * np.cos(2 * np.pi * days)) / 1.8][: len(log)]
    return eventlab.EventLog.from_codes(log.source, log.target, time=np.sort(days * 86400) // 1)


def halved(log, at, rng):
    """From event `at` on, half of the new edges never come: earlier events recur in their place."""
    edges = eventlab.Network(log).edges
    lost = (edges.first >= at) & (rng.random(len(edges.first)) < 0.5)
    events = np.where(lost[edges.of_event], rng.integers(at, size=len(log)), np.arange(len(log)))
    return eventlab.EventLog.from_codes(log.source[events], log.target[events], time=log.time)


def alarms(log, at):
    """Whether new edges jump by their own p, and whether the verdict says that anything does."""
    change = eventlab.timeline(log, at=at + 1 if log.time is None else log.time[at]).change
    verdict = any((each.adjusted_p or 1) <= 0.05 for each in change.values())
    return change["new_edge_share"].p <= 0.05, verdict


def trial(name, seed):
    (model, parameters), rng = MODELS[name], np.random.default_rng(seed)
    log = eventlab.generate(model, events=EVENTS, seed=seed, **parameters)
    log = with_daily_rhythm(log, rng) if seed % 2 else log
    at = int(rng.uniform(0.1, 0.9) * len(log))
    return [*alarms(log, at), *alarms(halved(log, at, rng), at)]


def check():
    rows = []
    for name in MODELS:
        rates = np.mean(on_all_cores(trial, [(name, seed) for seed in range(RUNS)]), axis=0)
        rows.append([name, *(f"{each:.0%}" for each in rates)])
        if rates[:2].max() > MOST_FALSE_ALARMS:
            yield f"too many false alarms on {name}"
        if rates[2] < LEAST_POWER:
            yield f"too little power on {name}"
    table(["log", "false alarms: new edges", "verdict", "power: new edges", "verdict"], rows)


if __name__ == "__main__":
    finish(check())
