"""Logs drawn from a known choice model, by dense matrices and none of eventlab's own code."""

from dataclasses import replace

import numpy as np
import polars as pl

from eventlab import EventLog

#: A coefficient for each of the default effects.
MIXED = {
    "log_weight": 0.4,
    "log_degree": 0.5,
    "log_common": 0.3,
    "pair_recency": 0.3,
    "partner_recency": 0.2,
    "reciprocity": 0.6,
    "same:team": 1.0,
}


def planted(seed, theta, *, events=2500, nodes=150, teams=4, new=None, directed=True, charm=0.0):
    """Unequally busy sources choose by `theta`, a coefficient for each effect's name.

    They choose among all nodes; or with chance `new` among strangers, and else among partners.
    Every node has a "team" and an "age", and a hidden popularity whose log has the spread `charm`.
    """
    rng = np.random.default_rng(seed)
    team, age = rng.integers(teams, size=nodes), rng.uniform(20, 60, nodes)
    activity = rng.lognormal(0, 0.7, nodes)
    popularity = np.random.default_rng([seed, 1]).normal(0, charm, nodes)
    sent, met = np.zeros((2, nodes, nodes))
    linked, last = np.zeros((nodes, nodes), np.float32), np.zeros(nodes)
    degree, pairs = np.zeros(nodes), []
    effects = {
        "repeat": lambda i, now: sent[i] > 0,
        "reciprocity": lambda i, now: sent[:, i] > 0,
        "log_weight": lambda i, now: np.log(np.maximum(sent[i] + sent[:, i], 1)),
        "log_degree": lambda i, now: np.log(np.maximum(degree, 1)),
        "log_common": lambda i, now: np.log1p(linked[linked[i] > 0].sum(axis=0)),
        "pair_recency": lambda i, now: -np.log(2) * np.floor(np.log2(now - met[i])),
        "partner_recency": lambda i, now: -np.log(2) * np.floor(np.log2(now - last)),
        "same:team": lambda i, now: team == team[i],
        "difference:age": lambda i, now: np.abs(age - age[i]),
        "partner:age": lambda i, now: age,
    }
    for now, i in enumerate(rng.choice(nodes, events, p=activity / activity.sum()), 1):
        utility = sum((value * effects[name](i, now) for name, value in theta.items()), 0.0)
        utility = utility + popularity + rng.gumbel(size=nodes)
        if new is not None:
            strangers = not degree[i] or (rng.random() < new and degree[i] < nodes - 1)
            utility[(linked[i] > 0) == strangers] = -np.inf
        utility[i] = -np.inf
        j = int(utility.argmax())
        degree[[i, j]] += not linked[i, j]
        sent[i, j] += 1
        linked[i, j] = linked[j, i] = 1
        met[i, j] = met[j, i] = last[i] = last[j] = now
        pairs.append((i, j))
    table = pl.DataFrame(
        {"id": map(str, range(nodes)), "team": [f"T{t}" for t in team], "age": age}
    )
    return replace(EventLog.from_codes(*np.array(pairs).T, directed=directed), node_table=table)
