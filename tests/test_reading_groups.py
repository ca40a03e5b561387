"""Groups, selections, the account, and logs too long for memory."""

import errno
import json
import mmap
import tempfile
from collections import Counter
from itertools import permutations

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eventlab import EventlabError, read
from eventlab.events.building import groups
from eventlab.reading.formats import memory as formats
from eventlab.runtime import memory, progress

CALLS = {
    "time": [
        "2021-01-31 23:59",
        "2021-02-01",
        "2021-02-01",
        "2021-02-28 12:00",
        "2021-03-01",
        None,
    ],
    "caller": ["Ann", "Bo", "Bo", "Cruz, F.", "Ann", "Bo"],
    "callee": ["Bo", "Ann", "Ann", "voicemail", "Ann", "Ann"],
    "duration": [0, 5, 5, 61, 2, 9],
    "kind": ["sms", "call", "call", None, "call", "sms"],
}


def pairs(log):
    return log.to_polars().select("source", "target").rows()


def balanced(log):
    record = log.origin.record
    return record["rows"] == record["kept"] + sum(record["dropped"].values())


def shrink(patch):
    """Make a small log take the path of a long one."""
    patch.setattr(memory, "LARGEST_IN_MEMORY", 64)
    patch.setattr(progress, "SPAN", 7)
    patch.setattr(formats, "BATCH_ROWS", 11)


@pytest.mark.parametrize(
    ("options", "events", "reason"),
    [
        ({"where": "duration > 0"}, 3, "where"),
        ({"where": "duration >= 5 and kind in (call, 'a b')"}, 2, "where"),
        ({"where": ["kind != sms", "Duration = 61.0"]}, 1, "where"),
        ({"exclude_nodes": "Cruz, F."}, 3, "excluded_node"),
        ({"exclude_nodes": "nobody,Ann"}, 1, "excluded_node"),
        ({"dedupe": True}, 3, "duplicate"),
        ({"since": "2021-02"}, 3, "out_of_period"),
        ({"until": "2021-01-31"}, 1, "out_of_period"),
        ({"since": "1 Feb 2021", "until": "2021-02-28T11:59"}, 2, "out_of_period"),
        ({"head": "2"}, 2, "after_head"),
    ],
)
def test_selections_are_counted(options, events, reason):
    log = read(CALLS, **options)
    assert len(log) == events
    assert log.origin.record["dropped"][reason] > 0
    assert balanced(log)


@pytest.mark.parametrize("scale", [1, 1.0, 1000, 10**9])
def test_dates_select_among_epoch_values(scale):
    times = [(1612137600 + shift) * scale for shift in (-1, 0, 86399, 86400)]
    log = read({"t": times, "i": [1] * 4, "j": [2] * 4}, since="2021-02-01", until="2021-02-01")
    assert log.time.tolist() == times[1:3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"where": "duration"}, "Write COLUMN"),
        ({"where": "kind == sms or kind == call"}, "Write COLUMN"),
        ({"where": "kind > 3"}, "row 1.*'sms'"),
        ({"where": "time > 2021-01-01"}, "--since"),
        ({"where": "duration > 99"}, "no events. Dropped 6 of 6 rows: 6 by --where"),
        ({"since": "01/02/2021"}, "Write it as"),
        ({"dedupe": True, "time": "none"}, "needs times"),
        ({"links_per_group": 1}, "has none"),
        ({"members": "callee"}, "--member-sep"),
        ({"by": "caller"}, "two roles"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(EventlabError, match=message):
        read(CALLS, **options)


def test_the_record_names_no_node():
    table = CALLS | {"owner": CALLS["caller"]}
    where = ["callee != voicemail", "owner != Ann", "kind == call", "duration > 0"]
    record = read(table, where=where, exclude_nodes="Cruz, F.").origin.record
    assert not any(name in json.dumps(record) for name in ("voicemail", "Ann", "Bo", "Cruz"))
    assert record["options"]["where"][2:] == ["kind == (withheld)", "duration > 0"]


def test_the_account():
    log = read(CALLS, by="kind")
    assert log.origin.record["tied_share"] == 0.5
    assert log.origin.record["span"] == ["2021-01-31T23:59:00Z", "2021-02-28T12:00:00Z"]
    assert log.to_polars()["type"].to_list() == ["sms", "call", "call", "(none)"]
    said = " ".join(log.origin.remarks)
    assert "Dropped 2 of 6 rows: 1 from a node to itself, 1 with an empty time" in said
    assert "--dedupe" in said


PAPERS = st.lists(
    st.tuples(st.integers(0, 4), st.lists(st.sampled_from("abcdef "), min_size=1, max_size=5)),
    max_size=25,
).map(lambda papers: [*papers, (2, ["x", "y"])])


def listed(names):
    return [name for name in names if name != " "]


def literal_groups(papers, largest=99, dedupe=False):
    found, seen = [], set()
    for year, names in sorted(papers, key=lambda paper: paper[0]):
        members = list(dict.fromkeys(listed(names)))
        if 2 <= len(members) <= largest and not (dedupe and (year, frozenset(members)) in seen):
            found.append(list(permutations(members, 2)))
        seen.add((year, frozenset(members)))
    return found


def grouped(log):
    frame = log.to_polars().select("source", "target", "group")
    return [part.drop("group").rows() for part in frame.partition_by("group", maintain_order=True)]


@given(PAPERS, st.integers(2, 5), st.booleans(), st.integers(1, 150))
def test_groups_become_their_ordered_pairs(papers, largest, dedupe, head):
    options = {"members": "authors", "max_group_size": largest, "dedupe": dedupe}
    years = [year for year, _ in papers]
    in_cells = {"year": years, "authors": ["; ".join(names) for _, names in papers]}
    in_lists = {"year": years, "authors": [str(names) for _, names in papers]}
    # The rows of one paper need not lie together.
    rows = [
        (at, n, y, name)
        for n, (y, names) in enumerate(papers)
        for at, name in enumerate(listed(names))
    ]
    in_rows = pl.DataFrame(sorted(rows), ["place", "paper", "year", "authors"], orient="row")
    expected = literal_groups(papers, largest, dedupe)
    for log in (
        read(in_cells, member_sep=";", **options),
        read(in_lists, **options),
        read(in_rows, group="paper", **options),
    ):
        assert grouped(log) == expected
        assert balanced(log)
    first = read(in_cells, member_sep=";", head=head, ungrouped=True, **options)
    assert pairs(first) == [pair for group in expected for pair in group][:head]
    assert first.group is None
    assert balanced(first)


@given(PAPERS, st.integers(1, 15), st.integers(0, 9))
def test_sampled_links_are_a_subset_in_order(papers, links, seed):
    table = {"year": [year for year, _ in papers], "authors": [names for _, names in papers]}
    log = read(table, members="authors", links_per_group=links, seed=seed)
    for kept, every in zip(grouped(log), literal_groups(papers), strict=True):
        assert len(kept) == min(links, len(every))
        assert kept == [pair for pair in every if pair in kept]
    first = read(table, members="authors", links_per_group=links, seed=seed, head=5)
    assert pairs(first) == pairs(log)[:5]


@pytest.mark.parametrize("links", [2, 4])
def test_every_subset_of_links_is_as_likely(links):
    _, pair = groups._sample(np.full(30_000, 6), np.full(30_000, links), np.random.default_rng(0))
    counts = Counter(map(tuple, pair.reshape(-1, links)))
    assert len(counts) == 15
    assert all(abs(count - 2000) < 4 * 2000**0.5 for count in counts.values())


def test_a_share_of_links_is_kept():
    log = read({"m": [["a", "b"]] * 500}, members="m", links_per_group="10%")
    assert len(log) == 100
    assert log.origin.record["dropped"]["not_sampled"] == 400


def test_a_vast_group_is_sampled_or_refused_at_once():
    table = {"m": [list(range(300_000))]}
    log = read(table, members="m", links_per_group=1000)
    assert len(log) == 1000
    assert log.ids.cast(int).gather(log.source).max() > 290_000  # Pairs far past 2^32.
    assert len(read(table, members="m", head=10)) == 10
    with pytest.raises(EventlabError, match=r"89,999,700,000 events needs about .*--links-per"):
        read(table, members="m")


def test_a_swamping_group_is_pointed_out():
    small = [[n, n + 1] for n in range(100, 400)]
    assert "--max-group-size 29" in read({"m": [range(30), *small]}, members="m").origin.remarks[-1]
    assert "swamp" not in str(read({"m": [range(5), *small]}, members="m").origin.remarks)


def test_a_source_with_members():
    table = {"user": ["a", "b", "c"], "mentions": ["b c a b", "", "a"]}
    log = read(table, source="user", members="mentions", member_sep=" ")
    assert grouped(log) == [[("a", "b"), ("a", "c")], [("c", "a")]]
    assert log.origin.record["members_dropped"] == {"self_loop": 1, "repeated_member": 1}
    assert pairs(read(log, max_group_size=2)) == [("c", "a")]
    assert len(read(log, links_per_group=1)) == 2


def random_table(seed, rows=300):
    rng = np.random.default_rng(seed)
    ends = rng.integers(0, 12, (2, rows))
    columns = {"time": rng.integers(0, 40, rows), "source": ends[0], "target": ends[1]}
    return pl.DataFrame(columns | {"mail": rng.integers(0, 60, rows), "kind": ends[0] % 3})


@pytest.mark.parametrize(
    "options",
    [
        {"by": "kind"},
        {"dedupe": True, "exclude_nodes": [3], "since": 5, "head": 150, "undirected": True},
        {"group": "mail", "links_per_group": 1},
        {"group": "mail", "members": "target", "max_group_size": 6},
    ],
)
def test_a_log_on_disk_equals_the_one_in_memory(options, monkeypatch, tmp_path):
    in_memory = read(random_table(1), **options)
    shrink(monkeypatch)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    on_disk = read(random_table(1), **options)
    assert on_disk.to_polars().equals(in_memory.to_polars())
    assert on_disk.origin == in_memory.origin
    assert not list(tmp_path.iterdir())


def test_a_long_log_is_mapped(monkeypatch):
    shrink(monkeypatch)
    array = read(random_table(2)).source
    while isinstance(array, np.ndarray):
        array = array.base
    assert isinstance(array.obj, mmap.mmap)


def test_a_full_disk_is_named(monkeypatch):
    def full():
        raise OSError(errno.ENOSPC, "No space left on device")

    shrink(monkeypatch)
    monkeypatch.setattr(tempfile, "TemporaryFile", full)
    with pytest.raises(EventlabError, match=r"No space left.*TMPDIR"):
        read(random_table(3))


def test_a_wrong_member_separator_is_named():
    papers = {"by": ["Cruz, F.; Lee, A.", "Lee, A.", "Ng, B.; Lee, A."], "owner": ["a", "b", "c"]}
    advice = "give --member-sep ';'"
    with pytest.raises(EventlabError, match=f"--member-sep '::' is not in .*{advice}"):
        read(papers, members="by", member_sep="::")
    for wrong in ({"member_sep": ","}, {"member_sep": "|", "source": "owner"}):
        assert advice in " ".join(read(papers, members="by", **wrong).origin.remarks)
    for right in (";", "; "):
        remarks = read(papers, members="by", member_sep=right).origin.remarks
        assert "--member-sep" not in " ".join(remarks)
