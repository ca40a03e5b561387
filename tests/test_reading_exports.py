"""What other programs really write, and what must never leak from it."""

import json
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import eventlab
from eventlab import EventlabError, read
from eventlab.events import Clock
from eventlab.reading import read_beside


def pairs(log):
    return ["-".join(row) for row in log.to_polars().select("source", "target").rows()]


def times(log):
    return np.datetime_as_string(log.time, "m").tolist()


def timed(cells, **options):
    """Event n is from node n, so the sources show the order."""
    count = len(cells)
    return read({"source": range(count), "target": ["x"] * count, "time": cells}, **options)


def order(log):
    return [int(pair[:-2]) for pair in pairs(log)]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="log.csv"):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content)
        return path

    return save


@pytest.mark.parametrize("name", ["elapsed", "secs", "time"])
@pytest.mark.parametrize("part", ["day", "month"])
def test_a_part_of_a_date_yields_to_the_whole_time(name, part):
    rows = np.arange(60)
    table = {name: 25_000 * rows, part: (9 + rows // 5) % 12 + 1, "i": rows % 5, "j": 5 + rows % 3}
    assert read(table).time.tolist() == table.pop(name).tolist()
    with pytest.raises(EventlabError, match="only a part of the time"):
        read(table)


@pytest.mark.parametrize(
    "spelling", ["2021年3月{}日", "{} mars 2021", "{}. März 2021 10:00", "{} de marzo de 2021"]
)
def test_dates_that_cannot_be_read_are_not_passed_over(spelling):
    table = {"from": [1, 2, 1], "to": [2, 3, 2], "reçu": [spelling.format(n) for n in (4, 3, 2)]}
    with pytest.raises(EventlabError, match=r"cannot read the time.*--time"):
        read(table)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["31/12/70", "30/12/69", "29/12/01"], ["1969-12-30", "1970-12-31", "2001-12-29"]),
        (["13/02/21, 09:00 p. m.", "13/02/21, 12:05 a.m."], ["2021-02-13T00:05", "2021-02-13T21"]),
        (["2/13/21 9:00\u202fPM"], ["2021-02-13T21:00"]),
        (["Tue Feb 02 2021 09:00:00 GMT+0100 (Central European Time)"], ["2021-02-02T08:00"]),
        (["2021-02-02T09:00+01:00[Europe/Rome]"], ["2021-02-02T08:00"]),
        (["1970-01-01 00:00:00", "2021-02-02 08:00:00"], ["2021-02-02T08:00"]),
    ],
)
def test_spellings_of_dates(cells, expected):
    assert (timed(cells).time == np.array(expected, "M8[m]")).all()


def test_a_clock_with_no_date():
    log = timed(["09:30:00", "9:05:07.5", "1:00 PM", "10:00"])
    assert (log.time.tolist(), log.clock.unit) == ([32707.5, 34200, 36000, 46800], "s")
    days = ["09:00", "10:00", "11:00", "12:00"] * 3
    with pytest.raises(EventlabError, match="several days"):
        timed(days)
    assert order(timed(days, time_format="one-day"))[:3] == [0, 4, 8]


def test_no_time_among_epoch_values():
    log = timed([1612252900, 0, 1612252800, -1])
    assert (order(log), log.origin.record["dropped"]["missing_time"]) == ([2, 0], 2)
    assert order(timed([20, 0, -1])) == [2, 1, 0]


def test_times_that_went_through_short_floats():
    short = (1612252800 + 977 * np.arange(30)).astype(np.float32)
    for cells in (short, short.astype(int)):
        with pytest.raises(EventlabError, match="lost digits"):
            timed(cells)
    assert len(timed(1612224000 + 86400 * np.arange(30))) == 30


def test_parquet_as_spark_and_pandas_write_it(tmp_path):
    india = timezone(timedelta(hours=5, minutes=30))
    ends, path = {"source": [1, 2], "target": [2, 3]}, tmp_path / "a.parquet"
    old = pa.table(ends | {"time": [datetime(1700, 1, 1), datetime(1665, 3, 6)]})
    pq.write_table(old, path, use_deprecated_int96_timestamps=True, store_schema=False)
    assert times(read(path)) == ["1665-03-06T00:00", "1700-01-01T00:00"]
    zoned = pa.table(ends | {"time": [datetime(2021, 2, day, 1, tzinfo=india) for day in (1, 2)]})
    pq.write_table(zoned, path)
    for table in (path, zoned, zoned.to_pandas()):
        log = read(table, until="2021-02-01")
        assert (times(log), log.clock) == (["2021-01-31T19:30"], Clock("dates", "us", "+05:30"))


def test_partitions_are_columns(saved, tmp_path):
    for date, row in (("2021-02-10", "1,2"), ("2021-02-09", "2,3")):
        saved(f"source,target\n{row}\n", f"log/date={date}/kind=sms/part-0.csv")
    saved("", "log/_SUCCESS")
    log = read(tmp_path / "log", by="kind")
    assert (times(log), log.type_names) == (["2021-02-09T00:00", "2021-02-10T00:00"], ("sms",))


@pytest.mark.parametrize("offsets", [("-08:00", "-08:00"), ("-08:00", "+09:00")])
def test_a_date_ends_at_the_logs_own_midnight(offsets):
    cells = [f"2021-02-01T23:30:00{offsets[0]}", f"2021-02-02T00:30:00{offsets[1]}"]
    assert order(timed(cells, until="2021-02-01")) == [0]
    assert order(timed(cells, since="2021-02-02")) == [1]
    assert order(timed(cells, since="2021-02-02T07:00Z", until="2021-02-02T08:00Z")) == [0]


def test_the_clock():
    rome = {"time_zone": "Europe/Rome"}
    local = timed(["2021-01-01 00:30", "2021-03-28 02:30", "2021-07-01 00:30"], **rome)
    assert times(local) == ["2020-12-31T23:30", "2021-03-28T01:30", "2021-06-30T22:30"]
    assert times(timed(["2021-01-01T00:30Z"], **rome)) == ["2021-01-01T00:30"]
    midnight = int(datetime(2021, 1, 1, 23, tzinfo=UTC).timestamp())
    assert order(timed([midnight - 1, midnight], until="2021-01-01", **rome)) == [0]
    assert timed([1999, 2020]).clock == Clock("numbers", "y")
    assert timed([0, 20], time_unit="minutes").clock == Clock("numbers", "min")
    assert timed(pd.to_timedelta([1, 2], "s").to_series()).clock.seconds is not None


def workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"default_date_format": "d/m/yy"}) as file:
        for title, rows in sheets.items():
            sheet = file.add_worksheet(title)
            for at, row in enumerate(rows):
                sheet.write_row(at, 0, row)
    return path


def test_sheets(tmp_path):
    path, top = tmp_path / "a.xlsx", ["From", "To", "Date"]
    january, february = [1, 2, datetime(2021, 1, 2)], [2, 3, datetime(2021, 2, 1)]
    people = [["Id", "Age"], [1, 30]]
    workbook(path, Feb=[top, february, february], People=people, Jan=[top, january])
    assert pairs(read(path)) == ["1-2", "2-3", "2-3"]
    assert pairs(read(path, sheet="Jan")) == ["1-2"]
    with pytest.raises(EventlabError, match="only some cells of column 'Date'"):
        read(workbook(path, Calls=[top, january, [2, 3, "13/02/2021"]]))


def test_an_address_is_one_node():
    forms = ["p@x.org", "P@X.org", "Pat <p@x.org>", '"Lee, Pat" <P@x.org>', "p@x.org (Pat)"]
    forms += ["'p@x.org'", "Pat [mailto:p@x.org]", "p@x.org;"]
    log = read({"from": forms, "to": ["Q@x.org"] * len(forms)})
    assert log.ids.to_list() == ["p@x.org", "q@x.org"]
    table = {"from": ["P@x", "r@x"], "to": ["q@x", "q@x"]}
    assert pairs(read(table, exclude_nodes="Pat <P@X>")) == ["r@x-q@x"]
    assert pairs(read(table, where="from == p@x")) == ["p@x-q@x"]


@pytest.mark.parametrize("cell", ["b@x c@x", "b@x,C@x", '"B, a" <b@x>, C <c@x>', "B <b@x>; c@x;"])
@pytest.mark.parametrize("options", [{}, {"source": "from", "target": "to"}])
def test_recipients_are_split(cell, options):
    log = read({"from": ["a@x", "b@x"], "to": [cell, "a@x"]}, **options)
    assert (pairs(log), log.group.tolist()) == (["a@x-b@x", "a@x-c@x", "b@x-a@x"], [0, 0, 1])


@pytest.mark.parametrize("sep", [";", ", ", "|", " "])
def test_other_lists_are_never_one_node(sep):
    lists = [sep.join(each) for each in ("ab", "bc", "ca")]
    table = {"from": ["a", "b", "c"] * 4000 + ["d"] * 3, "to": ["b", "c", "a"] * 4000 + lists}
    with pytest.raises(EventlabError, match=r"several nodes.*--members 'to'"):
        read(table)


def test_na_is_a_gap_among_numbers_and_a_node_among_names():
    assert pairs(read({"i": ["1", "NA", "2", "null"], "j": ["2", "3", "N/A", "4"]})) == ["1-2"]
    assert pairs(read({"i": ["US", "NA"], "j": ["ZA", "US"]})) == ["US-ZA", "NA-US"]


@pytest.mark.parametrize("kind", [int, str])
def test_ids_cut_to_fifteen_digits(kind):
    whole = [1294030472427841234 + 98_765 * n for n in range(4)]
    assert read({"i": list(map(kind, whole)), "j": [kind(5)] * 4}).nodes == 5
    with pytest.raises(EventlabError, match="lost digits"):
        read({"i": [kind(round(each, -4)) for each in whole], "j": [kind(5)] * 4})


def test_two_kinds_of_node():
    ends = [7, 7, 8], [7, 8, 7]
    for names, options in ((("userId", "movieId"), {}), ("ij", {"bipartite": True})):
        log = read(dict(zip(names, ends, strict=True)), **options)
        assert (len(log), log.nodes, log.bipartite) == (3, 4, True)
    assert read({"user": ends[0], "page": ends[1]}, bipartite=False).nodes == 2
    rng = np.random.default_rng(0)
    edits = np.c_[rng.integers(50, size=300), 50 + rng.integers(90, size=300), np.arange(300)]
    assert read(edits, bipartite=True).time.tolist() == list(range(300))


def test_a_bibliography_is_not_read_by_its_numbers():
    table = {"Vol": [1, 2, 3], "No": [2, 3, 1], "Authors": ["Ann LeeBo Ng", "Bo NgCy Oh", "Cy Oh"]}
    for options in ({}, {"members": "Authors", "member_sep": ";"}):
        with pytest.raises(EventlabError, match="runs its names together"):
            read(table, **options)
    with pytest.raises(EventlabError, match="--members Authors with --member-sep ';'"):
        read({"x": [1, 2, 3], "y": [2, 3, 1], "Authors": ["a; b", "b; c", "c"]})


@pytest.mark.parametrize("marks", [("+", "-"), ("add", "remove"), ("Follow", "Unfollow")])
def test_a_removal_is_no_contact(marks):
    ends = {"i": [1, 1, 2], "j": [2, 2, 3], "t": [1, 2, 3]}
    log = read(ends | {"op": [marks[0], marks[1], marks[0]]})
    assert (log.time.tolist(), log.origin.record["dropped"]["removal"]) == ([1, 3], 1)
    assert len(read(ends | {"sign": ["+", "-", "+"], "rating": [1, -1, 1]})) == 3


def test_every_table_of_a_folder_is_read(saved, tmp_path):
    for n, name in enumerate(["_bo.csv", "licensed-users.csv", "readme-team.csv"]):
        saved(f"from,to\n{n},9\n", f"log/{name}")
    for name in ("LICENSE", "README.txt", ".hidden"):
        saved("No table.\n", f"log/{name}")
    assert pairs(read(tmp_path / "log")) == ["0-9", "1-9", "2-9"]


def test_long_quoted_prose_does_not_hide_the_separator(saved):
    prose = 'We show; then, ""prove""; and | more.\n' * 900
    rows = "".join(f'"Lee, A.; Ng, B{n}.","{prose}",{2000 + n}\n' for n in range(12))
    log = read(saved("Authors,Abstract,Year\n" + rows), members="1", member_sep=";")
    assert (len(log), log.nodes) == (24, 13)


def test_warnings_are_in_the_record():
    table = {"i": [*range(20)] * 2, "j": [*range(1, 21)] * 2, "t": [*range(20)] * 2}
    log = read(table | {"kind": ["call"] * 40}, where="kind != smss")
    said = " ".join(log.origin.record["warnings"])
    assert all(each in said for each in ("--dedupe", "--undirected", "no row holds"))
    assert "smss" not in json.dumps(log.origin.record)
    assert "'smss'" in " ".join(log.origin.remarks)
    assert "warnings" not in read(table, dedupe=True, undirected=True).origin.record
    with pytest.raises(EventlabError, match="--where names '99', which no row holds"):
        read(table, where="i == 99")


def test_no_test_leaks_a_value_by_way_of_an_earlier_file(tmp_path):
    record = {"options": {"where": ["owner == +4512345001", "owner >= 4512345001"]}}
    about = {"format": 1, "directed": True, "clock": True, "types": []}
    metadata = {"eventlab": json.dumps(about | {"record": record | {"saved_from": record}})}
    events = pl.DataFrame({"time": [1], "source": [1], "target": [2]})
    events.write_parquet(tmp_path / "old.parquet", metadata=metadata)
    log = read(tmp_path / "old.parquet")
    eventlab.write(log, tmp_path / "new.parquet")
    assert log.origin.record["saved_from"]["options"]["where"][0] == "owner == (withheld)"
    assert b"4512345001" not in (tmp_path / "new.parquet").read_bytes()


PEOPLE = {"i": ["Ann", "Zoë", "p@x"], "j": ["Zoë", "p@x", "Di"]}


@pytest.mark.parametrize(
    "content",
    [
        "name,team,age\nAnn,red,30\nZoë,red,\nP@x,blue,41\nEd,blue,9\n",
        "Ann\tred\t30\nZoe\u0308\tred\tn/a\np@x\tblue\t41\nEd\tblue\t9\n",
        ",name,team,age\n0,Ann,red,30.0\n1,Zoë,red,\n2,p@x,blue,41.0\n3,Ed,blue,9.0\n",
        "team;age;name;\nred;30;Ann;\nred;;Zoë;\nblue;41;p@x;\nblue;9;Ed;\n",
    ],
)
def test_a_node_table(saved, content):
    log = read(PEOPLE, nodes=(path := saved(content, "people.csv")))
    known = [("Ann", "red", 30), ("Zoë", "red", None), ("p@x", "blue", 41), ("Di", None, None)]
    assert log.attributes.rows() == known
    assert log.silent_nodes["id"].to_list() == ["Ed"]
    assert "lacks 1 of the log's nodes" in log.origin.remarks[-1]
    assert path in log.origin.files
    assert not any(each in json.dumps(log.origin.record) for each in ("Ann", "people"))


def test_node_tables_of_text_and_wrong_ones(saved):
    for top, column in (("who,team\n", "team"), ("", "2")):
        log = read(PEOPLE, nodes=saved(f"{top}Ann,red\nDi,blue\n"))
        assert log.node_table.to_dict(as_series=False) == {
            "id": ["Ann", "Di"],
            column: ["red", "blue"],
        }
    ours = saved("id,degree,events\n'@ann,1,1\nbo,1,1\n")
    assert read({"i": ["@ann"], "j": ["bo"]}, nodes=ours).attributes["degree"].to_list() == [1, 1]
    with pytest.raises(EventlabError, match="lists only 0"):
        read(PEOPLE, nodes={"id": [1, 2], "age": [30, 40]})
    with pytest.raises(EventlabError, match="'Ann' that differ"):
        read(PEOPLE, nodes={"id": ["Ann", "Ann"], "age": [30, 40]})


def test_an_option_is_skipped_only_where_it_cannot_apply(saved):
    own = saved("time,source,target\n1,a,b\n2,b,c\n3,c,a\n4,b,a\n")
    log = read_beside(own, source="target", target="source", until=3, exclude_nodes="c")
    assert pairs(log) == ["b-a"]
    assert "Not applied" not in " ".join(log.origin.remarks)
    foreign = {"source": "caller", "since": "2021-02-01", "where": "duration > 0", "sep": ";"}
    log = read_beside(own, nodes={"id": [1], "age": [9]}, undirected=True, **foreign)
    assert (len(log), log.directed) == (4, False)
    assert log.origin.remarks[-1].endswith("--source, --sep, --where, --since, --nodes.")
