"""Logs of awkward shapes, each a table of about the given number of events."""

import numpy as np
import polars as pl

import eventlab


def _pairs(source, target):
    table = pl.DataFrame({"time": np.arange(len(source)), "source": source, "target": target})
    return table.filter(pl.col("source") != pl.col("target"))


def social(events, rng):
    """A growing network with a heavy tail, local circles and repeats."""
    present = 10 + np.arange(events) // 8
    source = (present * rng.random(events) ** 2).astype(int)
    far = (present * rng.random(events) ** 3).astype(int)
    near = source + rng.geometric(0.5, events)
    return _pairs(source, np.where(rng.random(events) < 0.9, near, far))


def urn(events, rng):
    """The urn model, with sliding windows."""
    log = eventlab.generate("urn", strategy="ssw", events=events, seed=int(rng.integers(2**31)))
    return _pairs(log.source, log.target)


def hub(events, rng):
    """One node with a tenth as many leaves as there are events, and some pairs of leaves."""
    leaf = rng.integers(1, events // 10, events)
    other = np.where(rng.random(events) < 0.95, 0, leaf + 1)
    outward = rng.random(events) < 0.5
    return _pairs(np.where(outward, other, leaf), np.where(outward, leaf, other))


def chain(events, rng):
    """A path that grows by a node at each event."""
    node = np.arange(events)
    return _pairs(node, node + 1)


def hub_chain(events, rng):
    """A hub whose every new leaf also meets the leaf before it."""
    step = np.arange(events)
    leaf = 2 + step // 2
    return _pairs(leaf, np.where(step % 2, leaf - 1, 0))


def dense(events, rng):
    """Face-to-face contacts: most pairs meet, ten times on average."""
    return _pairs(*(rng.random((2, events)) ** 1.5 * (events / 5) ** 0.5).astype(int))


def groups(events, rng):
    """Papers of 2 to 300 authors, with most events in the big ones."""
    sizes = np.minimum(1 + rng.zipf(2.2, events), 300 if events > 1e5 else 30)
    sizes = sizes[: np.searchsorted(np.cumsum(sizes * (sizes - 1)), events) + 1]
    paper = np.repeat(np.arange(len(sizes)), sizes)
    author = paper + (rng.standard_normal(len(paper)) * 2 * sizes[paper]).astype(int)
    return pl.DataFrame({"paper": paper, "author": np.abs(author), "time": paper})


def histories(events, rng):
    """Fifty nodes with very long histories."""
    return _pairs(*(50 * rng.random((2, events)) ** 2).astype(int))


def long_ids(events, rng):
    """The social shape, under ids of about 60 characters."""
    prefix = "https://example.org/people/of/a/large/network/profile/"
    ids = (prefix + pl.col("source", "target").cast(pl.String)).name.keep()
    return social(events, rng).with_columns(ids)


#: Each shape, and the options to read it with.
SHAPES = {
    each.__name__: (each, {"group": "paper", "members": "author"} if each is groups else {})
    for each in (social, urn, hub, chain, hub_chain, dense, groups, histories, long_ids)
}
