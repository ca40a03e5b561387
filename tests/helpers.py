"""Logs for tests, and the real ones where they are at hand."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from eventlab import EventLog

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"


def shared(name):
    """The path of a real log or a reference file. Skips the test where they are absent."""
    if not (SHARED / name).exists():
        pytest.skip(f"needs ../shared/{name}, which is not part of the repository")
    return SHARED / name


def shared_json(name, default=()):
    """A reference file's content, to parametrize with; `default` where it is absent."""
    return json.loads((SHARED / name).read_text()) if (SHARED / name).exists() else default


def log_of(pairs, **fields):
    """A log from (source, target) pairs of small integers."""
    source, target = np.array(pairs, np.int32).reshape(-1, 2).T
    return EventLog.from_codes(source, target, **fields)


def random_log(seed, events, nodes, *, directed=True, groups=False, skew=1.0):
    """A growing log with hubs, repeats, both directions, tied times and, if asked, groups."""
    rng = np.random.default_rng(seed)
    pairs, group = [], []
    while len(pairs) < events:
        present = max(4, nodes * (len(pairs) + 1) // events)
        weights = np.arange(1.0, present + 1) ** -skew
        size = rng.integers(2, 5) if groups else 2
        members = rng.choice(present, size, replace=False, p=weights / weights.sum()).tolist()
        if groups:
            new = [(one, other) for one in members for other in members if one != other]
        elif pairs and rng.random() < 0.3:
            new = [pairs[rng.integers(len(pairs))][:: rng.choice([1, -1])]]
        else:
            new = [tuple(members)]
        group += [len(pairs)] * len(new)
        pairs += new
    group = np.array(group[:events])
    return log_of(
        pairs[:events], time=group // 3, directed=directed, group=group if groups else None
    )


def logs(least=1, most=400):
    """A hypothesis strategy for `random_log`s."""
    return st.builds(
        random_log,
        st.integers(0, 10**6),
        st.integers(least, most),
        st.integers(4, max(4, most // 4)),
        directed=st.booleans(),
        groups=st.booleans(),
        skew=st.sampled_from([0.0, 0.7, 1.5]),
    )
