"""Generators with no mechanism or just one, and the verdicts that each should get."""

from collections.abc import Callable
from itertools import combinations
from typing import NamedTuple

import numpy as np
import planted_graphs as graphs

import eventlab
from eventlab import EventLog

MEMORY, KINDS, CLOSURE = (
    "strengthening.memory",
    "attachment.kinds_differ",
    "common_neighbours.closure",
)
STRONG_TIES, MIXES, BURSTY = "overlap.strong_ties", "mixing.mixes", "bursts.bursty"
MODULAR, CORES, HEAVY = "communities.modular", "core_periphery.cores", "tails.heavy_degrees"

UNEVEN, BURSTY_CLOCK = "timing.uneven", "timing.bursty"
CLUSTERED, ORDER = "motifs.clustered", "reach.order_matters"
#: Where nodes or edges come and go, the order of the events is itself no accident.
CHANGE = (UNEVEN, CLUSTERED, ORDER)


def _log(source, target, **fields):
    kept = source != target
    return EventLog.from_codes(source[kept], target[kept], **fields)


def _weights(rng, nodes):
    weights = np.minimum(1 + rng.pareto(1.5, nodes), 100)
    return weights / weights.sum()


def _model(name, rng, **parameters):
    return eventlab.generate(name, seed=int(rng.integers(2**31)), **parameters)


def senders_and_receivers(rng, events):
    """How much a node sends and how much it receives are unequal, and unrelated."""
    nodes = events // 10
    return _log(*(rng.choice(nodes, events, p=_weights(rng, nodes)) for _ in range(2)))


def turnover(rng, events):
    """Uniform pairs among those who are there: each stays for a fifth of the log."""
    oldest = np.arange(events) // 10
    return _log(*(oldest + rng.integers(events // 50, size=(2, events))))


def unequal_papers(rng, events):
    """Two to five authors, drawn by their unequal activity."""
    nodes, pairs, group = events // 8, [], []
    for paper, authors in enumerate(rng.choice(nodes, (events // 5, 5), p=_weights(rng, nodes))):
        new = list(combinations(dict.fromkeys(authors[: rng.integers(2, 6)]), 2))
        pairs += new
        group += [paper] * len(new)
    return EventLog.from_codes(*np.array(pairs).T, directed=False, group=np.array(group))


def preferential(rng, events, alpha=1):
    return _model("attachment", rng, nodes=events // 3, m=3, alpha=alpha)


def strengthening(rng, events, beta=1):
    return _model("activity-driven", rng, events=events, nodes=events // 10, beta=beta)


def introductions(rng, events):
    """A newcomer's later links go, one time in five, to a partner of its first."""
    return _model("attachment", rng, nodes=events // 3, m=3, closure=0.2)


def two_kinds(rng, events):
    """A newcomer takes one node by degree, and then any one of that node's partners."""
    ends, partners = [0, 1], [[1], [0]]
    for node, (first, second) in enumerate(rng.random((events // 2, 2)), 2):
        anchor = ends[int(first * len(ends))]
        partners.append([anchor, partners[anchor][int(second * len(partners[anchor]))]])
        for other in partners[node]:
            partners[other].append(node)
            ends += [node, other]
    return _log(*np.reshape(ends, (-1, 2)).T)


def spells(rng, events):
    """Strangers meet only in two short spells. In between, old pairs meet again."""
    ends = rng.integers(events // 25, size=(events, 2))
    for event in np.flatnonzero(np.arange(events) % (events // 2) >= events // 10):
        ends[event] = ends[rng.integers(event)]
    return _log(*ends.T)


def uneven_gaps(rng, events):
    """Each node calls anyone, after gaps that are lognormal."""
    nodes, calls = events // 30, 90
    time = rng.lognormal(np.log(3600), 2, (nodes, calls)).cumsum(axis=1).ravel()
    first = np.argsort(time)[:events]
    source = first // calls
    target = (source + rng.integers(1, nodes, events)) % nodes
    return EventLog.from_codes(source, target, time=1e9 + time[first])


class Case(NamedTuple):
    """Every claim should fail but those `planted`, and those that follow from what is planted."""

    draw: Callable
    planted: tuple[str, ...] = ()
    follow: tuple[str, ...] = ()


CASES = {
    "uniform pairs": Case(graphs.uniform),
    "uniform pairs in a small crowd": Case(graphs.crowded),
    "unequal activity, undirected": Case(graphs.unequal, follow=(HEAVY,)),
    "unequal senders and receivers": Case(senders_and_receivers, follow=(HEAVY,)),
    "a growing crowd": Case(graphs.growing, (ORDER,), (UNEVEN, CLUSTERED)),
    "arrivals and departures": Case(turnover, follow=(MODULAR, *CHANGE)),
    "two modes": Case(graphs.two_mode, follow=(HEAVY,)),
    "random papers": Case(graphs.papers, follow=(HEAVY,)),
    "papers by unequal authors": Case(unequal_papers, follow=(HEAVY,)),
    "linear attachment": Case(preferential, (HEAVY,), (BURSTY_CLOCK, *CHANGE)),
    "strengthening": Case(strengthening, (MEMORY,), (HEAVY, *CHANGE)),
    "introductions": Case(
        introductions, (CLOSURE,), (KINDS, MODULAR, MIXES, HEAVY, BURSTY_CLOCK, *CHANGE)
    ),
    "two kinds of link": Case(
        two_kinds, (KINDS,), (CLOSURE, MODULAR, MIXES, HEAVY, BURSTY_CLOCK, *CHANGE)
    ),
    "spells of meeting": Case(spells, (BURSTY,), (MEMORY, *CHANGE)),
    "blocks": Case(graphs.blocks, (MODULAR, STRONG_TIES), (MEMORY, CLOSURE, KINDS)),
    "blocks with cores": Case(
        graphs.cores, (CORES,), (MODULAR, STRONG_TIES, MEMORY, CLOSURE, MIXES, KINDS)
    ),
    "uneven gaps": Case(uneven_gaps, (UNEVEN, BURSTY_CLOCK, CLUSTERED), (ORDER,)),
    "like meets like": Case(
        graphs.assortative, (MIXES,), (MEMORY, CLOSURE, MODULAR, STRONG_TIES, KINDS, HEAVY)
    ),
}


def draw(name, events, seed):
    """A log of this case. Unless it has a clock of its own, its events come at a steady rate."""
    rng = np.random.default_rng([seed, events])
    log = CASES[name].draw(rng, events)
    if log.time is not None:
        return log
    time = np.cumsum(rng.exponential(600, len(log)))[eventlab.Network(log).before(slice(None))]
    return log.with_events(log.source, log.target, time=time, group=log.group)
