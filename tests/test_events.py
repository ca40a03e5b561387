from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import logs, random_log
from hypothesis import given
from hypothesis import strategies as st

import eventlab
from eventlab import Clock, EventlabError, EventLog
from eventlab.events import invariants
from eventlab.runtime import progress


def is_valid(pairs):
    order = list(dict.fromkeys(node for pair in pairs for node in pair))
    return order == list(range(len(order))) and all(one != other for one, other in pairs)


@given(log=logs(most=12), changes=st.lists(st.tuples(st.integers(0, 23), st.integers(-1, 6))))
def test_a_log_exists_exactly_if_its_nodes_are_numbered(log, changes):
    ends = np.column_stack([log.source, log.target])
    for place, node in changes[:2]:
        ends.flat[place % ends.size] = node
    if is_valid(ends.tolist()):
        assert EventLog(*ends.T, nodes=ends.max() + 1).source.tolist() == ends[:, 0].tolist()
    else:
        with pytest.raises(EventlabError, match=r"self-loop|first appearance"):
            EventLog(*ends.T, nodes=ends.max() + 1)


@pytest.mark.parametrize(
    ("source", "target", "fields", "said"),
    [
        ([0, -1], [1, 2], {}, "from 0 up"),
        ([0, 1], [1, -(2**40)], {}, "from 0 up"),
        ([0.5, 1], [1, 2], {}, "whole numbers"),
        ([0, 1], [1], {}, "one length"),
        ([0, 1], [1, 1], {}, "Event 2 is a self-loop"),
        ([0, 1], [1, 2], {"labels": pl.Series(["a", "b"])}, "Code 2 has no label"),
        ([0, 1], [1, 2], {"time": [2, 1]}, "sorted"),
        ([0, 1], [1, 2], {"time": [1, np.nan]}, "finite"),
        ([0, 1], [1, 2], {"time": np.array(["NaT", "2020"], "M8[ms]")}, "finite"),
        ([0, 1], [1, 2], {"time": [1]}, "1 of time"),
        ([0, 1], [1, 2], {"time": ["a", "b"]}, "numbers or datetime64"),
        ([0, 1], [1, 2], {"time": [1, 2], "clock": Clock("dates", "ms")}, "do not go with"),
        ([0, 1], [1, 2], {"group": [1, 0]}, "groups"),
        ([0, 1], [1, 2], {"type": [0, 1], "type_names": ("call",)}, "type_names"),
        ([0, 1], [1, 2], {"bipartite": True}, "two-mode"),
        ([0, 1], [1, 2], {"node_table": pl.DataFrame({"id": ["1", "1"]})}, "once"),
        ([0, 1], [1, 2], {"node_table": pl.DataFrame({"id": [1, 2]})}, "text"),
    ],
)
def test_a_broken_log_is_refused(source, target, fields, said):
    with pytest.raises(EventlabError, match=said):
        EventLog.from_codes(source, target, **fields)


def test_a_fall_between_two_spans_is_noticed(monkeypatch):
    monkeypatch.setattr(invariants, "spans", lambda *given: progress.spans(*given, size=2))
    with pytest.raises(EventlabError, match="sorted"):
        EventLog.from_codes([0, 1, 0, 1], [1, 2, 2, 0], time=[1, 5, 4, 6])


def test_codes_of_any_size_stay_apart():
    log = EventLog.from_codes([2**32 + 1, 1], [2**62, 2**32 + 1])
    assert log.ids.to_list() == [str(2**32 + 1), str(2**62), "1"]
    assert (log.source.tolist(), log.target.tolist()) == ([0, 2], [1, 0])


def test_a_part_of_a_log_does_not_pass_for_the_whole():
    log = eventlab.read(random_log(0, 300, 40).to_polars())
    part = log.take(np.arange(len(log)) % 3 == 0)
    record = eventlab.measure(part, only="summary").input
    assert (record["events"], record["taken_from"]["events"]) == (100, 300)
    assert not {"rows", "kept", "span", "tied_share"} & record.keys()
    assert part.to_polars().equals(log.to_polars().gather_every(3))


@pytest.mark.parametrize("chosen", [[2, 1], [-1, 0], slice(None, None, -1)])
def test_take_refuses_another_order(chosen):
    with pytest.raises(EventlabError, match="order"):
        EventLog.from_codes([0, 1, 2], [1, 2, 3]).take(chosen)


@pytest.mark.parametrize(
    ("time", "clock", "gap"),
    [
        ([3, 5], Clock("numbers"), 2),
        ([1_600_000_000, 1_600_000_002], Clock("epoch", "s"), 2),
        ([1_600_000_000_000, 1_600_000_002_000], Clock("epoch", "ms"), 2),
        (np.array(["2020-01-01", "2020-01-02"], "M8[D]"), Clock("dates", "us"), 86400),
        (np.array([0, 2], "M8[s]"), Clock("dates", "us"), 2),
    ],
)
def test_the_clock_is_read_off_the_times(time, clock, gap):
    log = EventLog.from_codes([0, 1], [1, 2], time=time)
    assert log.clock == clock
    assert log.clock.elapsed(log.time, log.time[0]).tolist() == [0, gap]
    assert log.take([1]).clock == log.head(1).clock == clock
    assert len(log.to_polars()) == 2


def test_a_result_records_the_clock_and_tells_other_times_apart():
    log = random_log(0, 200, 30)
    one, other = (
        eventlab.measure(each, only="summary").input
        for each in (log, replace(log, time=2 * log.time))
    )
    assert one["fingerprint"] == other["fingerprint"]
    assert one["clock"]["kind"] == "numbers"
    assert one["clock"]["fingerprint"] != other["clock"]["fingerprint"]


def test_an_unknown_zone_or_unit_is_named():
    with pytest.raises(EventlabError, match="no time zone 'Mars'"):
        Clock("epoch", "s", "Mars")
    with pytest.raises(EventlabError, match="Did you mean 'min'"):
        Clock("numbers", "mins")


def test_attributes_follow_their_nodes():
    table = pl.DataFrame({"id": ["9", "5", "7"], "floor": [1, 2, 3]})
    log = EventLog.from_codes([7, 2], [5, 7], node_table=table)
    assert log.attributes.rows() == [("7", 3), ("5", 2), ("2", None)]
    assert log.silent_nodes.rows() == [("9", 1)]
    assert log.take([1]).attributes.rows() == [("2", None), ("7", 3)]
