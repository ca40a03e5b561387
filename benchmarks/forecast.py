"""How well `forecast` ranks on real logs, and how fast it is.

python benchmarks/forecast.py [protocol] [logs] [speed]
"""

import resource
import sys
import time
from collections import defaultdict

import numpy as np
import shapes
from harness import print_header, print_row
from real_logs import real_logs

import eventlab

#: The best mean reciprocal rank that we found published, each on its authors' own draw of rivals.
PUBLISHED = {"CollegeMsg.txt.gz": 52.75, "wikipedia-edits.txt.gz": 82.84}


def reciprocal_rank(scores):
    return 1 / (1 + np.sum(scores[1:] > scores[0]) + np.sum(scores[1:] == scores[0]) / 2)


def by_protocol(log):
    """The recency rule, and `scores` and `observe`, in the Temporal Graph Benchmark's protocol."""
    rng, ids = np.random.default_rng(0), np.array(log.ids.to_list(), object)
    fitted, observed = np.searchsorted(log.time, np.quantile(log.time, [0.7, 0.85]), "right")
    forecaster, pool = eventlab.forecast(log.head(fitted)), np.unique(log.target)
    early, met, active = defaultdict(set), defaultdict(dict), np.zeros(log.nodes)
    ranks, starts = [], np.flatnonzero(np.diff(log.time, prepend=log.time[0] - 1))
    for start, stop in zip(starts, [*starts[1:], len(log)], strict=True):
        sources, targets, now = log.source[start:stop], log.target[start:stop], log.time[start]
        for source, target in zip(sources, targets, strict=True) if start >= observed else ():
            barred = {source, *targets[sources == source]}
            known = rng.permutation(sorted(early[source] - barred))[:500].astype(int)
            others = rng.permutation(np.setdiff1d(pool, [*early[source], *barred]))
            options = np.r_[target, known, others[: 1000 - len(known)]]
            pair = np.zeros(log.nodes)
            pair[list(met[source])] = list(met[source].values())
            recency = (pair * (len(log) + 1) + active)[options]
            scores = forecaster.scores(ids[source], ids[options], now)
            ranks.append([reciprocal_rank(recency), reciprocal_rank(scores)])
        if start >= fitted:
            forecaster.observe(ids[sources], ids[targets], now)
        for event, (source, target) in enumerate(zip(sources, targets, strict=True), start + 1):
            met[source][target] = met[target][source] = active[source] = active[target] = event
            if start < fitted:
                early[source].add(target)
    return 100 * np.mean(ranks, axis=0)


def protocol():
    print_header("log", "best published", "recency rule", "forecast")
    for name, log in real_logs(PUBLISHED):
        print_row(name, PUBLISHED[name], *(f"{each:.1f}" for each in by_protocol(log)))


def logs():
    columns = ["forecast", "recency", "degree", "common"]
    print_header("log", *columns, "first: forecast", "best rule", "ratio", "misplaced")
    ratios = []
    for name, log in real_logs():
        found = eventlab.forecast(log, evaluate=True).evaluation
        cells, first = [f"{100 * each.value:.1f}" for each in found.all.mrr.values()], ["–"] * 3
        if found.first_contacts.mrr["forecast"].value is not None:
            ours, *rules = (100 * each.value for each in found.first_contacts.mrr.values())
            ratios.append(ours / max(rules))
            first = [f"{ours:.1f}", f"{max(rules):.1f}", f"{ratios[-1]:.2f}"]
        print_row(name, *cells, *first, f"{found.misplaced:.1%}")
    print(f"\nGeometric mean of the ratios: {np.exp(np.mean(np.log(ratios))):.2f}")


def speed():
    def each_takes(call, arguments):
        began = time.perf_counter()
        for each in arguments:
            call(each)
        return (time.perf_counter() - began) / len(arguments)

    print_header("events", "fit, s", "observe, µs", "1,000 scores, ms", "top of one, ms", "peak MB")
    for events in (10**5, 10**7):
        log = eventlab.read(shapes.social(events, np.random.default_rng(0)))
        began = time.perf_counter()
        forecaster = eventlab.forecast(log)
        fit, ids = time.perf_counter() - began, log.ids.gather(log.source[-1000:]).to_list()
        forecaster.top(10, ids[:1])
        pairs = list(zip(ids, ids[::-1], range(events, events + 1000), strict=True))
        forecaster.observe(*pairs.pop(0))
        observe = each_takes(lambda event, f=forecaster: f.observe(*event), pairs)
        scores = each_takes(lambda one, f=forecaster, all=ids: f.scores(one, all), ids[:300])
        top = each_takes(lambda one, f=forecaster: f.top(10, [one]), ids[:300])
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        cells = fit, 1e6 * observe, 1e3 * scores, 1e3 * top
        print_row(f"{events:,}", *(f"{each:.1f}" for each in cells), f"{peak:.0f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["protocol", "logs", "speed"]:
        {"protocol": protocol, "logs": logs, "speed": speed}[part]()
