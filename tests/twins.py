"""The observables again, as slowly and literally as their definitions read."""

import itertools
import math
from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
from scipy import optimize


class Event(NamedTuple):
    """An event, and the state just before its group."""

    t: int
    source: int
    target: int
    new: bool
    closed: bool
    degree: dict
    group: int


def replay(log):
    pairs = list(zip(log.source.tolist(), log.target.tolist(), strict=True))
    group = range(len(log)) if log.group is None else log.group
    neighbours, events = defaultdict(set), []
    for _, members in itertools.groupby(range(len(log)), key=group.__getitem__):
        members = list(members)
        for each in members:
            i, j = pairs[each]
            degree = {i: len(neighbours[i]), j: len(neighbours[j])}
            closed = bool(neighbours[i] & neighbours[j])
            events.append(Event(each + 1, i, j, j not in neighbours[i], closed, degree, members[0]))
        for i, j in (pairs[each] for each in members):
            neighbours[i].add(j)
            neighbours[j].add(i)
    return events


def neighbours_of(events):
    neighbours = defaultdict(set)
    for event in events:
        neighbours[event.source].add(event.target)
        neighbours[event.target].add(event.source)
    return neighbours


def log_bin(x, base):
    return next(n for n in itertools.count() if x < base ** (n + 1))


def time_grid(events):
    steps = range(math.floor(20 * math.log10(events)) + 1)
    return sorted({round(events * 10 ** (-m / 20)) for m in steps})


def slope(x, y):
    return np.polyfit(np.log(x), np.log(y), 1)[0]


def cohorts(events):
    cohort = {}
    for event in events:
        for node in (event.source, event.target):
            cohort.setdefault(node, log_bin(event.t, 1.5))
    return cohort


def growth(events):
    """The exponent of edges, and its error."""
    time = time_grid(len(events))[-21:]
    edges = [sum(map(len, neighbours_of(events[:t]).values())) / 2 for t in time]
    quarters = [slope(time[q : q + 6], edges[q : q + 6]) for q in (0, 5, 10, 15)]
    return slope(time, edges), np.std(quarters, ddof=1) / 2


def cohort_slopes(events, min_nodes):
    cohort, slopes = cohorts(events), []
    for n, size in sorted(Counter(cohort.values()).items()):
        if size >= min_nodes and 10 * 1.5 ** (n + 1) <= len(events):
            time = [t for t in time_grid(len(events)) if t >= 5 * 1.5 ** (n + 1)]
            graphs = [neighbours_of(events[:t]) for t in time]
            degree = [sum(len(each[i]) for i in cohort if cohort[i] == n) / size for each in graphs]
            slopes.append(slope(time, degree))
    return slopes


def degree_histories(events):
    """Each node's degree after each of its own events. A group counts as one."""
    met, history = defaultdict(set), defaultdict(list)
    for _, members in itertools.groupby(events, key=lambda event: event.group):
        partners = defaultdict(list)
        for event in members:
            partners[event.source].append(event.target)
            partners[event.target].append(event.source)
        for node, others in partners.items():
            met[node].update(others)
            history[node].append(len(met[node]))
    return history


def taylor_points(events, nodes, min_nodes, grouped):
    histories, entrance = degree_histories(events), {}
    for event in events:
        for node in (event.source, event.target):
            entrance.setdefault(node, event.group)

    def rank(node):
        history = histories[node]
        quarters = [history[math.ceil(len(history) * q / 4) - 1] for q in (4, 3, 2, 1)]
        return -len(history), entrance[node], quarters if grouped else []

    busy = [histories[node] for node in sorted(histories, key=rank)[:nodes]]
    points = []
    for u in sorted({round(10 ** (j / 10)) for j in range(3, 60)}):
        sample = [history[u - 1] for history in busy if len(history) >= u]
        if len(sample) >= min_nodes and np.ptp(sample) > 1e-9:
            points.append((u, np.mean(sample), np.std(sample), len(sample)))
    return points


def heaps_slopes(events):
    slopes = []
    for history in degree_histories(events).values():
        if history[-1] >= 8 and len(history) > 1:
            own = sorted({2**j for j in range(20) if 2**j <= len(history)} | {len(history)})
            slopes.append(slope(own, [history[u - 1] for u in own]))
    return slopes


def strengthening_classes(events, directed, min_degrees=5):
    """For each kept class, rows of (k, events on new edges, events on old ones)."""
    cohort, final = cohorts(events), neighbours_of(events)
    counts = defaultdict(lambda: defaultdict(Counter))
    for event in events:
        for node in (event.source,) if directed else (event.source, event.target):
            n, k = log_bin(len(final[node]), 1.25), event.degree[node]
            if 1 <= k < 1.25**n:
                counts[cohort[node], n][k][event.new] += 1
    return [
        [(k, count[True], count[False]) for k, count in sorted(by_degree.items())]
        for _, by_degree in sorted(counts.items())
        if len(by_degree) >= min_degrees
    ]


def strengthening_profile(classes, beta):
    """The log-likelihood at β, with each c found by a scan and then by scipy."""
    total = 0
    for rows in classes:
        k, new, old = np.array(rows).T

        def loss(log_c, k=k, new=new, old=old):
            log_p = -beta * np.log1p(k / math.exp(log_c))
            return -np.sum(new * log_p + old * np.log(-np.expm1(log_p)))

        scan = np.linspace(math.log(1e-4), math.log(1e4), 19)
        best = int(np.argmin([loss(each) for each in scan]))
        near = scan[max(best - 1, 0)], scan[min(best + 1, 18)]
        total -= min(loss(scan[best]), optimize.minimize_scalar(loss, bounds=near).fun)
    return total


def closure_shares(events):
    kinds = Counter((event.new, event.closed) for event in events)
    return [kinds[new, closed] / len(events) for new in (False, True) for closed in (False, True)]


def links_of(events, directed):
    """(event, whether it is its edge's first) for the first event of each edge or arc."""
    arcs, links = set(), []
    for event in events:
        arc = (event.source, event.target)
        if arc not in arcs and (directed or arc[::-1] not in arcs):
            links.append((event, arc[::-1] not in arcs))
        arcs.add(arc)
    return links


def second_half(items, windows):
    """(all that came before, the window) for each window."""
    h = len(items) // 2
    cuts = [h + w * (len(items) - h) // windows for w in range(windows + 1)]
    return [(items[:start], items[start:stop]) for start, stop in itertools.pairwise(cuts)]


def attachment_windows(events, directed, kind, role):
    """(C, A) for each window."""

    def gainers(link):
        event, first = link
        both = [event.source, event.target] if first else []
        return {"degree": both, "out": [event.source], "in": [event.target]}[role]

    def kind_of(event):
        return "reciprocal" if not event.new else "balance" if event.closed else "distant"

    windows = []
    for past, window in second_half(links_of(events, directed), 20):
        size = Counter(node for link in past for node in gainers(link))
        chosen = [link for link in window if kind in ("all", kind_of(link[0]))]
        gains = Counter(size[node] for link in chosen for node in gainers(link) if node in size)
        windows.append((Counter(size.values()), gains))
    return windows


def common_neighbour_windows(events):
    windows = []
    for past, window in second_half([event for event, _ in links_of(events, False)], 5):
        neighbours = neighbours_of(past)
        common = {
            frozenset((i, j)): len(neighbours[i] & neighbours[j])
            for i, j in itertools.combinations(neighbours, 2)
            if j not in neighbours[i] and neighbours[i] & neighbours[j]
        }
        linked = [frozenset((event.source, event.target)) for event in window]
        windows.append(
            (Counter(common.values()), Counter(common[p] for p in linked if p in common))
        )
    return windows


def preference_exponent(windows):
    """None where the windows cannot support it."""
    enough = sum(gains.total() for _, gains in windows) >= 30
    if not enough or not any(gains and len(candidates) > 1 for candidates, gains in windows):
        return None

    def loss(alpha):
        return -sum(
            count * math.log(k**alpha / sum(c * j**alpha for j, c in candidates.items()))
            for candidates, gains in windows
            for k, count in gains.items()
        )

    return optimize.minimize_scalar(loss, bounds=(-5, 5), options={"xatol": 1e-7}).x
