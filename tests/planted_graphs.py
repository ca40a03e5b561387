"""Logs whose final graphs have one known kind of structure, or none. Each takes a generator."""

from itertools import combinations

import numpy as np

from eventlab import EventLog


def _log(source, target, **fields):
    kept = source != target
    return EventLog.from_codes(source[kept], target[kept], **fields)


def _activities(rng, nodes, tail=1.5):
    activity = np.minimum(1 + rng.pareto(tail, nodes), 100)
    return activity / activity.sum()


def uniform(rng, events, nodes=None):
    return _log(*rng.integers(nodes or events // 10, size=(2, events)))


def crowded(rng, events):
    """Uniform pairs among so few nodes that half of all pairs meet."""
    return uniform(rng, events, int((3 * events) ** 0.5))


def sparse(rng, events):
    """Uniform pairs, with a mean degree near 2."""
    return uniform(rng, events, events)


def unequal(rng, events, nodes=None):
    """Both ends are drawn by a heavy-tailed activity."""
    nodes = nodes or events // 10
    return _log(*rng.choice(nodes, (2, events), p=_activities(rng, nodes)), directed=False)


def crowded_unequal(rng, events):
    return unequal(rng, events, events // 100)


def two_mode(rng, events):
    users, items = events // 10, events // 40
    source, target = (rng.choice(n, events, p=_activities(rng, n)) for n in (users, items))
    return _log(source, users + target, bipartite=True)


def growing(rng, events):
    """Uniform pairs among those who have arrived."""
    return _log(*(rng.random((2, events)) * (5 + np.arange(events) / 10)).astype(int))


def repeats(rng, events):
    """A random graph whose edges are used again, the more often the more they have been."""
    ends = rng.integers(events // 10, size=(events, 2))
    for event in np.flatnonzero(rng.random(events) < 0.7)[1:]:
        ends[event] = ends[rng.integers(event)]
    return _log(*ends.T)


def papers(rng, events):
    """Authors drawn at random, for papers of which a few are large."""
    pairs, group = [], []
    while len(pairs) < events:
        authors = rng.choice(events // 8, min(1 + rng.zipf(2.5), 40), replace=False)
        new = list(combinations(authors, 2))
        group += [len(pairs)] * len(new)
        pairs += new
    return EventLog.from_codes(*np.array(pairs).T, directed=False, group=np.array(group))


def _in_blocks(rng, events, size, chance, inside=0.9):
    """Ten blocks. `chance[i, j]` is the relative rate at which a block's i-th and j-th meet."""
    source, target = np.divmod(rng.choice(size**2, events, p=chance.ravel() / chance.sum()), size)
    block = rng.integers(10, size=events)
    other = np.where(rng.random(events) < inside, block, rng.integers(10, size=events))
    return _log(block * size + source, other * size + target)


def blocks(rng, events):
    """Communities without cores. Pairs within them repeat, so strong ties lie inside circles."""
    size = int((events / 8) ** 0.5)
    return _in_blocks(rng, events, size, np.ones((size, size)))


def sparse_blocks(rng, events):
    size = events // 50
    return _in_blocks(rng, events, size, np.ones((size, size)))


def unequal_blocks(rng, events):
    """Communities whose members differ in activity, and in nothing else."""
    size = int((events / 4) ** 0.5)
    block = rng.integers(10, size=(2, events))
    block[1] = np.where(rng.random(events) < 0.9, block[0], block[1])
    member = np.empty_like(block)
    for each in range(10):
        member[block == each] = rng.choice(size, np.sum(block == each), p=_activities(rng, size))
    return _log(*(block * size + member))


def two_mode_blocks(rng, events):
    """Communities of many users and a few items, so that no two users ever meet."""
    block = rng.integers(10, size=events)
    other = np.where(rng.random(events) < 0.9, block, rng.integers(10, size=events))
    users, items = rng.integers(events // 100, size=events), rng.integers(8, size=events)
    return _log(20 * users + block, 20 * items + 10 + other, bipartite=True)


def cores(rng, events):
    """In each block, the periphery meets itself a tenth as often as it meets the core."""
    size = int((events / 8) ** 0.5)
    core = np.arange(size) < 0.3 * size
    return _in_blocks(rng, events, size, np.where(core[:, None] | core, 1, 0.1))


def assortative(rng, events):
    """A third of the events join nodes of like activity."""
    nodes = events // 10
    source, target = rng.choice(nodes, (2, events), p=np.sort(_activities(rng, nodes, 3)))
    near = np.clip(source + rng.integers(-nodes // 10, nodes // 10, events), 0, nodes - 1)
    return _log(source, np.where(rng.random(events) < 1 / 3, near, target))
