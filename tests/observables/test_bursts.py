from collections import defaultdict
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from helpers import log_of, logs, random_log
from hypothesis import given
from scipy import stats

import eventlab
from eventlab.network import novelty
from eventlab.runtime.progress import spans


def measure(log):
    return eventlab.measure(log, "bursts")["bursts"]


def entropy(places, events, degree):
    return stats.entropy(np.bincount(np.array(places) * degree // events)) / np.log(degree)


def histories(log):
    """For each node: its degree, its number of events, and (place, t, clock) of its new ones."""
    group = np.arange(len(log)) if log.group is None else log.group
    met, own = {}, defaultdict(list)
    for event, pair in enumerate(zip(log.source.tolist(), log.target.tolist(), strict=True)):
        old = met.setdefault(frozenset(pair), group[event]) < group[event]
        for node in pair:
            own[node].append((np.searchsorted(group, group[event]), old, log.time[event]))
    for node, events in own.items():
        new = [(u, t, clock) for u, (t, old, clock) in enumerate(sorted(events)) if not old]
        yield sum(node in pair for pair in met), len(events), np.array(new)


@given(logs(least=30))
def test_bursts_match_their_definition(log):
    found, nodes = measure(log), list(histories(log))
    entropies = [entropy(new[:, 0], events, k) for k, events, new in nodes if k >= 2]
    assert found.estimates["entropy"].value == pytest.approx(np.mean(entropies))
    gaps = [np.diff(new[:, 0]) for k, _, new in nodes if k >= 2 and len(new) > 2]
    burstiness = [(each.std() - each.mean()) / (each.std() + each.mean()) for each in gaps]
    expected = pytest.approx(np.mean(burstiness)) if gaps else None
    assert found.estimates["burstiness"].value == expected
    every_gap = np.concatenate([np.diff(new, axis=0) for _, _, new in nodes])
    for name, column in zip(("own", "intrinsic", "clock"), every_gap.T, strict=True):
        counts = np.unique(np.log2(column[column > 0]).astype(int), return_counts=True)[1]
        assert list(found.columns.get(f"{name}_gaps", {"count": []})["count"]) == list(counts)


@given(logs(least=10, most=14))
def test_the_shuffled_entropy_is_the_mean_over_every_order(log):
    expected = [
        np.mean([entropy(each, events, k) for each in combinations(range(events), len(new))])
        for k, events, new in histories(log)
        if k >= 2
    ]
    found = measure(log).estimates["shuffled_entropy"].value
    assert found == (pytest.approx(np.mean(expected)) if expected else None)


def test_planted_rhythms_are_told_apart():
    def stars(partners):
        return log_of([(hub, 3 + 10 * hub + each) for hub in range(3) for each in partners(hub)])

    steady = measure(stars(lambda hub: np.repeat(range(10), 10 + hub)))
    assert steady.estimates["entropy"].value == pytest.approx(1)
    assert steady.estimates["burstiness"].value == -1
    assert steady.claims["bursty"].holds is False
    assert "not clearly bursty" in steady.findings[0]
    at_once = measure(stars(lambda hub: np.tile(range(10), 10 + hub)))
    assert at_once.estimates["entropy"].value == pytest.approx(0, abs=1e-12)
    assert at_once.claims["bursty"].holds
    assert "in bursts" in at_once.findings[0]


def test_the_order_within_a_group_changes_nothing():
    log = random_log(0, 600, 60, groups=True)
    order = np.lexsort((-np.arange(len(log)), log.group))
    reordered = log.with_events(
        log.source[order], log.target[order], time=log.time, group=log.group
    )
    for name, estimate in measure(log).estimates.items():
        assert measure(reordered).estimates[name].value == pytest.approx(estimate.value)


def test_dates_give_gaps_in_seconds():
    log = random_log(0, 300, 30)
    dated = replace(
        log, time=(log.time + 10**9).astype("M8[s]").astype("M8[ns]"), clock=eventlab.Clock()
    )
    for name, column in measure(log).columns["clock_gaps"].items():
        assert measure(dated).columns["clock_gaps"][name] == pytest.approx(column)


@pytest.mark.parametrize("groups", [False, True])
@pytest.mark.parametrize("size", [1, 7])
def test_cutting_the_log_into_spans_changes_nothing(monkeypatch, groups, size):
    network = eventlab.Network(random_log(0, 400, 40, groups=groups))
    whole = novelty.trace_novelty(network)
    monkeypatch.setattr(novelty, "spans", lambda count, name, _: spans(count, name, size))
    np.testing.assert_equal(novelty.trace_novelty(network), whole)
