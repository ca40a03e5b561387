"""Counts past 2^31, and passes that are cut into spans."""

import numpy as np
import pytest
from helpers import random_log
from numpy.lib.stride_tricks import as_strided

import eventlab
from eventlab.estimators.bins import log_bin, time_grid
from eventlab.network import Graph, edges, own_time, trials
from eventlab.observables import closure
from eventlab.runtime import progress

FAR = 2**32 + 5


def constant(value, length=FAR + 10):
    """A long array that takes no memory: all its items are one and the same."""
    return as_strided(np.array([value], np.int32), (length,), (0,))


def test_edges_count_and_date_events_past_two_to_the_32():
    table, first, weight = np.zeros((4, 3), np.int32), np.zeros(1, int), np.array([FAR])
    source, target, of_event = np.array([[0], [1], [0]], np.int32)
    count = edges._number(source, target, FAR, table, 0, of_event, first)
    edges._weigh(of_event, weight)
    assert (count, first[0], weight[0]) == (1, FAR, FAR + 1)


def test_edges_that_outgrow_the_foreseen_room_are_numbered_all_the_same(monkeypatch):
    log = random_log(0, 500, 100)
    expected = edges.number_edges(log.source, log.target)
    monkeypatch.setattr(edges, "_likely_most_edges", lambda *ends: 3)
    found = edges.number_edges(log.source, log.target)
    for part in ("of_event", "first", "source", "target", "weight"):
        np.testing.assert_equal(getattr(found, part), getattr(expected, part))
    monkeypatch.setattr(edges, "MOST_EDGES", len(expected.first) - 1)
    with pytest.raises(eventlab.EventlabError, match="at most"):
        edges.number_edges(log.source, log.target)


@pytest.mark.parametrize("count", [50_000, 300_000])
def test_the_room_for_edges_is_a_little_over_their_number(count):
    source = np.arange(10**6, dtype=np.int32) % count
    least = edges._hash_pairs(source, source + 1, np.empty_like(source))
    assert count < edges._likely_most_edges(least, len(source)) < 1.25 * count


def test_closure_counts_past_two_to_the_32():
    counts, cuts = np.full((1, 4), FAR), np.array([FAR, FAR + 10])
    closure._count(constant(2), constant(1, 3), FAR, np.arange(*cuts), cuts, 3, 3, counts)
    assert (counts[0] - FAR).tolist() == [0, 10, 0, 0]


def test_strengthening_counts_past_two_to_the_32():
    events, counts = (constant(0), constant(1), constant(0)), np.full((4, 2), FAR)
    before = np.r_[[FAR] * 4, FAR + 4 : FAR + 10]  # A group of four, then single events.
    trials._count(*events, FAR, before, True, FAR, 0, np.array([0, 2]), counts)
    assert (counts[:2] - FAR).tolist() == [[0, 4], [6, 0]]


def test_own_time_counts_past_two_to_the_32():
    state, gains = np.array([[FAR, 0, -1], [2 * FAR, 1, -1]]), np.zeros(2, int)
    own_time._follow(*np.array([[0], [1], [0]], np.int32), np.array([7]), 0, state, gains)
    assert gains.tolist() == [FAR + 1, 2 * FAR + 1]


def test_weights_grids_and_hubs_past_two_to_the_32():
    leaves = 100_000
    star = Graph(
        leaves + 1,
        np.zeros(leaves, "i4"),
        np.arange(1, leaves + 1, dtype="i4"),
        np.full(leaves, FAR),
    )
    assert star.strength[0] == leaves * FAR
    assert time_grid(FAR)[-1] == FAR
    assert log_bin(np.array([2**32 - 1, 2**32]), 2).tolist() == [31, 32]


@pytest.mark.parametrize("groups", [False, True])
def test_the_size_of_a_span_changes_nothing(monkeypatch, groups):
    def measured():
        log = random_log(5, 1500, 300, groups=groups)
        return eventlab.measure(log, skip="tails,communities,core_periphery,paths").to_dict()

    expected = measured()
    monkeypatch.setattr(progress.spans, "__defaults__", (7,))
    monkeypatch.setattr(edges, "_HASHED_AT_ONCE", 7)
    assert measured() == expected


def test_clustering_of_many_copies_is_that_of_one_with_less_error():
    def kites(copies):
        offsets = 4 * np.arange(copies)[:, None]
        ends = (np.ravel(offsets + each) for each in ([0, 1, 2, 2], [1, 2, 0, 3]))
        return eventlab.measure(eventlab.EventLog.from_codes(*ends), "clustering")["clustering"]

    few, many = kites(1000), kites(40_000)
    for name, value in (("average", 7 / 12), ("transitivity", 0.6)):
        assert many.estimates[name].value == pytest.approx(value)
        assert many.estimates[name].error == pytest.approx(
            few.estimates[name].error / 40**0.5, 0.01
        )
