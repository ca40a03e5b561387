"""Tables: dialects, headers, columns, ids and times."""

import bz2
import csv
import gzip
import io
import json
import lzma
import re
import subprocess
import sys
import zipfile
from datetime import UTC, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xlsxwriter
from helpers import shared, shared_json
from hypothesis import given, settings
from hypothesis import strategies as st

import eventlab
from eventlab import EventlabError, read
from eventlab.reading.formats import delimited
from eventlab.reading.formats import text as files
from eventlab.runtime.background import side_by_side

ROWS = [(7, 1, 1612252800), (9, 12, 1613638800), (9, 4, 1614546000), (1, 9, 1614549600)]
EVENTS = [("7", "1"), ("9", "12"), ("9", "4"), ("1", "9")]


def pairs(log):
    return log.to_polars().select("source", "target").rows()


def lines(pattern, rows=ROWS):
    return "".join(pattern.format(*row, n=n) + "\n" for n, row in enumerate(rows))


@pytest.fixture
def text(tmp_path):
    def call(content, name="log.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read(path, **options)

    return call


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 64)


def as_keywords(options):
    words = iter(options)
    return {
        word[2:].replace("-", "_"): True if word == "--undirected" else next(words)
        for word in words
    }


CASES = {
    f"{folder}/{name}": case
    for folder in ("inputs", "exports")
    for name, case in dict(shared_json(f"{folder}/expected.json")).items()
}


@pytest.mark.parametrize(("name", "case"), CASES.items())
def test_awkward_files(name, case):
    path, options = shared(name), as_keywords(case.get("options", []))
    if "error" in case:
        with pytest.raises(EventlabError, match=case["error"]):
            read(path, **options)
        return
    try:
        log = read(path, **options)
    except EventlabError as error:
        if "or_error" in case and case["or_error"] in str(error):
            return
        raise
    result = eventlab.measure(log, only=["summary", "closure", "growth"])
    for key, value in case["values"].items():
        observable, estimate = key.split(".")
        assert result[observable].estimates[estimate].value == pytest.approx(value, abs=1e-6)


def test_enron_needs_no_options():
    folder = shared("data/email-Enron")
    sizes = np.loadtxt(folder / "email-Enron-nverts.txt", int)
    log = read(folder)
    assert len(log) == (sizes * (sizes - 1)).sum()
    assert len(np.unique(log.group)) == (sizes > 1).sum()


@pytest.mark.parametrize(
    "content",
    [
        lines("{} {} {}"),
        lines("{2}\t{0}\t{1}\tA\tB"),
        lines("{0} {1} {n} {2}"),
        lines("{0}\t{1} 1 {2}"),
        lines("  {0}   {1} \t {2},5 "),
        lines("{0}, {1}, {2}"),
        lines('"{0}", "{1}", "{2}"'),
        lines("{0}|{1}|{2}|"),
        lines("{0} {1} 2021-02-1{n} 10:00"),
        lines("{0} {1} 2021-02-01 10:00:00 -0{n}00", ROWS[:2])
        + "1 9 2021-02-01 10:00:00 -0300\n9 4 2021-02-01 10:00:00 -0200\n",
        "1 9 2/13/2021 1:00 PM\n"
        + lines("{0} {1} 2/13/2021 {n}:30 AM", ROWS[:3]).replace(" 0:", " 12:"),
        "1 9 Wed Oct 10 20:19:24 +0000 2018\n"
        + lines("{0} {1} Tue Oct 10 20:19:2{n} +0000 2017", ROWS[:3]),
        "from to time\n" + lines("{0} {1} 2021-02-1{n} 10:00"),
        "sep=;\r\nFROM;To;Time (s)\r\n" + lines("{};{};{}\r"),
        "Calls in 2021\n\n" + lines("{} {} {}"),
        "Exported,2021-03-01,\n,,\ncaller,callee,when\n" + lines("{},{},{}") + ",,\n \n",
        "# It's \"odd\n# ToNodeId\tFromNodeId\tTime\n" + lines("{1}\t{0}\t{2}") + "# End of file\n",
        "#dst,src,ts\n" + lines("{1},{0},{2}"),
        ",0,1,2\n" + lines("{n},{0},{1},{2}"),
        "0,1,2\n" + lines("{},{},{}"),
        '"from" "to" "time"\n' + lines('"1{n}" {0} {1} {2}'),
        "callee_id,caller_id,source,date,time\n" + lines("{1},{0},app,2021-02-1{n},0{n}:00"),
        "who,whom,at,duration\n" + lines("{0},{1},{2},{n}"),
        "Source Node Target Node Time\n" + lines("{} {} {}"),
        lines("{},{},{}").replace("\n", "\r"),
        "\ufeffsrc,dst\n7,1\n9,12\n\ufeffsrc,dst\n9,4\n1,9\n\x1a",
        "from\tto\ttext\n" + lines('{0}\t{1}\t"Hi" said the 5" disk'),
        "from,to,text\n" + lines('{0},{1},a 5" disk'),
        "from,to,text\n" + lines('{0},{1},"one\n# two, ""three""\n"'),
        "from,to,text\n" + lines("{0},{1},x", ROWS[:3]) + '"1",9,a 5" disk\n',
        "from,to\n" + lines(' "{0}",{1}'),
        "from,to\n" + lines('{0},  "{1}"'),
        "source,user,target\n" + lines("app {n},{0},{1}"),
        "from\tto\tnote\n" + lines("{0}\t{1}\tx\t"),
        "from,to,date,hour,half\n1,9,2021-02-03,1:00,PM\n"
        + lines("{0},{1},2021-02-03,9:0{n},AM", ROWS[:3]),
        "from,to,year,month,day,hour\n1,9,2021,2,3,14\n" + lines("{0},{1},2021,2,3,{n}", ROWS[:3]),
        "from,to,date,hour,minute\n1,9,2021-02-03,9,10\n"
        + lines("{0},{1},2021-02-03,9,{n}", ROWS[:3]),
        json.dumps([dict(zip("ijt", row, strict=True)) for row in ROWS], indent=1),
        "// Calls\n" + lines('{{"i": {0}, "j": {1}, "t": {2}}},'),
        lines("{} {} {{'weight': 1.5, 'time': np.int64({})}}", ROWS[::-1]),
        lines('{{"user": {{"id": {0}}}, "mention": "{1}", "ts": {2}}}'),
    ],
)
@pytest.mark.parametrize("block", [40, files.BLOCK])
def test_layouts(text, content, block, monkeypatch):
    monkeypatch.setattr(files, "BLOCK", block)
    log = text(content)
    assert pairs(log) == EVENTS
    assert log.origin.record["rows"] == 4


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("#a,b,1\nb,#a,2\n", [("#a", "b"), ("b", "#a")]),
        ("#a b\nb #a\n", [("#a", "b"), ("b", "#a")]),
        ("Ann,Bo\nCy,Di\n", [("Ann", "Bo"), ("Cy", "Di")]),
        ("u v\nv w\nw u\n", [("u", "v"), ("v", "w"), ("w", "u")]),
        ("voicemail,2\n2,3\n3,4\n", [("voicemail", "2"), ("2", "3"), ("3", "4")]),
        ("#N/A,2,1\n2,3,2\n3,2,3\n", [("2", "3"), ("3", "2")]),
        ("x^,b\nb,c\n", [("x^", "b"), ("b", "c")]),
        ("0 1 10\n0 2 20\n0 1 40\n", [("0", "1"), ("0", "2"), ("0", "1")]),
        ("0 1\n1 2\n", [("0", "1"), ("1", "2")]),
        ("0 1 2\n1 2 3\n0 1 5\n", [("0", "1"), ("1", "2"), ("0", "1")]),
        ("i,j\n1.0,1.5\n1,1.0\n", [("1.0", "1.5"), ("1", "1.0")]),
        ("i,j\n1e+05,7.0\n7,100000\n", [("100000", "7"), ("7", "100000")]),
        ("i,j\nJose\u0301,a b\nJos\u00e9,a\u00a0b\n", [("Jos\u00e9", "a b")] * 2),
    ],
)
def test_first_rows_and_ids(text, content, expected):
    assert pairs(text(content)) == expected


@pytest.mark.parametrize(
    "odd", ["007", "+7", "-0", " 07", '"07"', "-7", "9" * 20, "Ann", str(2**40)]
)
def test_an_odd_id_far_below_integers_is_its_own_node(text, small_blocks, monkeypatch, odd):
    monkeypatch.setattr(delimited, "SAMPLE_BYTES", 64)
    log = text("src,dst\n" + "7,0\n" * 300 + f"{odd},7\n0, 7.0 \n" + "7,0\n" * 50)
    assert log.ids.to_list() == ["7", "0", odd.strip('" ')]
    assert pairs(log)[300:302] == [(odd.strip('" '), "7"), ("0", "7")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no events"),
        ("a b 3\nb c 1\nc a 2\n", "aggregated"),
        ("1 2 9\n2 3 4\n3 1 1\n", "aggregated"),
        ("source,target,weight\n1,2,1\n2,3,2\n", "aggregated"),
        (
            lines("{} {} {}", [(u, v, 1 + u * v % 4) for u in range(9) for v in range(u)]),
            "aggregated",
        ),
        ("i,j,time\n1,2,1.61182E+09\n2,3,1.61185E+09\n", "line 2.*lost digits"),
        ("paper,author\n1,1\n1,2\n2,1\n2,3\n", "--members author"),
        ("from,to\na,b\nb,a;c\nc,a;b\na,b;c\n", "--members 'to' --member-sep ';'"),
        ("i,j,started,time\n1,2,2021-02-01,5\n2,3,2021-02-02,9\n1,3,2021-02-03,1\n", "--time"),
        ("x,y\n" + "Ann,Bo\nBo,Cy\nCy,Ann\n" * 9, "--header"),
        ("*Vertices 2\n1 a\n2 b\n*Edges\n1 2\n", "graph file"),
        ("paper,author,year\np1,Ann,2001\np1,Bo,2001\n", "--members author"),
        ("from_id,from_name,to_id\n1,a,2\n", "--source"),
        ("i,j,day,time\n1,2,1,930\n2,3,2,800\n", "--time"),
        ("i,j,day,hour\n1,2,1,9\n2,3,1,8\n", "--time"),
        ("i,j,time\n1,2,23:00\n2,3,01:00\n", "no date"),
        ("i,j,time\n1,2,2021-02-01 10:00 EST\n", "line 2.*--time-format"),
        ("i,j,time\n1,2,13/02/2021\n\n2,3,02/13/2021\n", "line 4"),
        ("i,j,time\n1,2,21/02/03\n2,3,21/02/28\n", "year-first"),
        ("i,j,time\n1,2,900\n2,3,1.200\n", "decimal-comma"),
        ("i,j,time\n1,2,1612252800\n2,3,1612252700000\n", "mixes units"),
        ("i,j,time\n1,2,inf\n", "line 2"),
        ("i,j\n1,2\n4.47912E+11,2\n", "line 3.*lost digits"),
        ("i,j\n1,2\n9007199254740992.0,2\n", "line 3.*lost digits"),
        ("i,j,t\na,b,1\nb,c,2\nCruz, F.,c,3\n", "line 4: 4 cells"),
        ('i,j,t\na,b,1\n"b,c,2\nc,"d",3\n', "line 3.*quote"),
        ('i,j,t\na,b,1\n"b,c,2\nc,d,3\nd",e,4\n', "line 3.*quote"),
        ('i,j,note,t\na,b,"x\ny",1\nb,c,,soon\n', "line 4.*soon"),
        ('i\tj\ttext\na\tb\t"Hi\nb\tc\tyes\nc\ta\tbye"\n', "line 2.*quote"),
        ('i,j,t\na,b,1\n"b,c,2\nc,d,3\nd,e",4\n', "line 3.*quote"),
        ('{"i": 1, "j": 2}\n{"i": [], "j": 2}\n{"i": [3, 4], "j": 2}\n', "line 3.*not ids"),
        ('i j t\na b 1\n"b c 2 x\nc "d" 3\nd" e 4\na b 5\nb a 6\n', "line 3.*quote"),
        ("node1,node2\nAnn,Bo\n", "--source"),
        ('{"i": 1, "j": 2}\n\n{"i": 2, "j"\n', "line 3"),
        ('// Saved today\n{\n "i": 1,\n "j": 2\n}', "JSON Lines"),
        ("[[1, 2]]", "JSON Lines"),
        ("i,j\n1,2\n".encode("utf-16"), "--encoding utf-16"),
        (b"PAR1 and no more", "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
    ],
)
def test_refusals(text, content, message):
    with pytest.raises(EventlabError, match=message):
        text(content)


@pytest.mark.parametrize(("events", "people"), [(12, 5), (40, 200), (3000, 100_000)])
def test_towers_and_classes_are_never_taken_for_the_nodes(text, events, people):
    rng = np.random.default_rng(0)
    one = rng.integers(people, size=events)
    other = (one + rng.integers(1, people, events)) % people
    time = 1_600_000_000 + 20 * np.arange(events)
    rows = list(zip(one, other, time, *rng.integers(1, 5, (2, events)), strict=True))
    for layout, spelling in {
        "{2} {0} {1} A{3} A{4}": "{}",
        "{0},{1},{2},{3},{4}": "{}",
        "+44{0:08},{3},+44{1:08},{4},{2}": "+44{:08}",
    }.items():
        expected = [(spelling.format(u), spelling.format(v)) for u, v, *_ in rows]
        assert pairs(text(lines(layout, rows))) == expected
    with pytest.raises(EventlabError, match="--source"):
        text("bts1,na,bts2,nb,time\n" + lines("{3},+44{0:08},{4},+44{1:08},{2}", rows))


def test_ids_with_and_without_their_mark_are_pointed_out(text):
    assert "'@bo' and 'bo' are two nodes" in text("i,j\nann,@bo\nbo,@cy\n").origin.remarks[-1]


def test_head_stops_early_only_where_later_rows_cannot_matter(text, small_blocks):
    content = "i,j\n" + "1,1\n,2\n1,2\n" * 100
    log = text(content, head=20)
    record = log.origin.record
    assert pairs(log) == [("1", "2")] * 20
    assert record["kept"] + sum(record["dropped"].values()) == record["rows"] < 100
    assert "not read" in " ".join(log.origin.remarks)
    assert pairs(text("i,j\n" + "1.0,1\n" * 100 + "1,2\n", head=1)) == [("1", "2")]
    assert pairs(text(content + "3,4\n", head=1, exclude_nodes="2")) == [("3", "4")]
    assert pairs(text("i,j,t\n" + "1,2,5\n" * 100 + "3,4,1\n", head=1)) == [("3", "4")]


@pytest.mark.parametrize("step", [1, 10**15, 10**15 + 1, 2**57, 0.5])
def test_sorting_is_stable_at_any_scale(step):
    time = np.random.default_rng(0).integers(-60, 60, 70_000) * step
    rows = np.arange(len(time))
    log = read({"source": rows, "target": rows + 1, "time": time})
    assert (log.time == np.sort(time)).all()
    assert (log.labels.to_numpy()[log.source] == np.argsort(time, kind="stable")).all()


@pytest.mark.parametrize("last", [300, 301, 300.5, 7])
def test_times_that_count_the_rows_are_kept_if_a_late_one_does_not(text, small_blocks, last):
    times = [*range(1, 300), last]
    log = text("time,source,target\n" + "".join(f"{each},1,2\n" for each in times))
    assert log.time is None if last == 300 else log.time.tolist() == sorted(times)


@pytest.mark.parametrize("odd", ["Ann", "10000", "151", "-1"])
def test_integer_ids_that_grow_with_the_log(text, small_blocks, monkeypatch, odd):
    monkeypatch.setattr("eventlab.reading.values.ids.SMALL", 32)
    events = [(str(n // 2), str(n + 1)) for n in range(200)]
    events.insert(100, (odd, "3"))
    content = "i,j\n" + lines("{},{}", events)
    assert pairs(text(content)) == events
    kept = [each for each in events if not {"90", "190"} & {*each}]
    assert pairs(text(content, exclude_nodes="90,190")) == kept


def test_an_endless_line_is_refused(text, monkeypatch):
    monkeypatch.setattr(files, "LONGEST_ROW", 1 << 20)
    with pytest.raises(EventlabError, match="line 3: the line is over 1 MB"):
        text(gzip.compress(b"i,j\n1,2\n" + b"x" * (1 << 23)))


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2021-02-03", "2021-02-03T04:05", "2021-02-03 04:05:06.5"],
         ["2021-02-03", "2021-02-03T04:05", "2021-02-03T04:05:06.5"]),
        (["2021-02-03T04:05:06.25+01:00", "2021-02-03T04:05:06Z", "2021-02-03T04:05:06.75-02:30"],
         ["2021-02-03T03:05:06.25", "2021-02-03T04:05:06", "2021-02-03T06:35:06.75"]),
        (["2021-02-03 04:05:06"] * 4 + ["2021-02-03 04:05:06.000000007"],
         ["2021-02-03T04:05:06"] * 4 + ["2021-02-03T04:05:06.000000007"]),
        (["1/2/2021"] * 9 + ["1/13/2021 5:06 pm"], ["2021-01-02"] * 9 + ["2021-01-13T17:06"]),
        (["01.02.21"] * 9 + ["13.02.21"], ["2021-02-01"] * 9 + ["2021-02-13"]),
        (["Mon, 14 May 2001 16:39:00 -0700 (PDT)", "3-Feb-21", "March 4, 2021"],
         ["2001-05-14T23:39", "2021-02-03", "2021-03-04"]),
        (["2019"] * 9 + ["2019-05"], ["2019-01-01"] * 9 + ["2019-05-01"]),
        (["03feb2021 04:05:06", "03FEB2021:04:05:07", "03/Feb/2021:05:05:08 +0100",
          "20210203 040509", "2021-02-03 04.05.10"],
         [f"2021-02-03T04:05:{second:02}" for second in range(6, 11)]),
        (["20210203", "20210301"], ["2021-02-03", "2021-03-01"]),
        (["28022021", "01032021"], ["2021-02-28", "2021-03-01"]),
        (["1612252800"] * 9 + ["1612252800.000000001"],
         ["2021-02-02T08:00"] * 9 + ["2021-02-02T08:00:00.000000001"]),
        (["1612252800000000001.0", "1612252800000000002.0"],
         ["2021-02-02T08:00:00.000000001", "2021-02-02T08:00:00.000000002"]),
        (["1"] * 20 + ["1,5", " 2 "], [1.0] * 20 + [1.5, 2.0]),
        (["900", "1,200", "1,200,300"], [900, 1200, 1200300]),
    ],
)  # fmt: skip
@pytest.mark.parametrize("block", [40, files.BLOCK])
def test_times(text, cells, expected, block, monkeypatch):
    monkeypatch.setattr(files, "BLOCK", block)
    log = text("source;target;time\n" + "".join(f"a;b;{cell}\n" for cell in cells))
    expected = np.array(expected, "datetime64[ns]" if isinstance(expected[0], str) else None)
    assert log.time.dtype.kind == expected.dtype.kind
    assert (log.time == expected).all()


@pytest.mark.parametrize("late", ["2021-03-01", "2021-03-01T02:00:00+02:00", "1 March 2021"])
def test_another_spelling_far_below_iso_times(text, small_blocks, late):
    content = "i,j,time\n" + "1,2,2021-02-28 10:00:00\n" * 50
    log = text(content + f"2,3,{late}\n")
    assert (log.time[:-1] == np.datetime64("2021-02-28T10:00")).all()
    assert log.time[-1] == np.datetime64("2021-03-01")
    with pytest.raises(EventlabError, match="line 52"):
        text(content + "2,3,2021-02-29 10:00:00\n")


def test_options_settle_what_is_ambiguous(text):
    content = "a,b,01/02/2021\nb,c,02/01/2021\n"
    assert pairs(text(content, time_format="day-first"))[0] == ("b", "c")
    assert pairs(text(content, time_format="%m/%d/%Y"))[0] == ("a", "b")
    assert pairs(text(content, source=2, target=1, time="none")) == [("b", "a"), ("c", "b")]
    assert pairs(text("x:y\nÉ:b\n".encode("utf-16"), sep=":", encoding="utf-16", header=False)) == [
        ("x", "y"),
        ("É", "b"),
    ]
    with pytest.raises(EventlabError, match="Name it with --time"):
        text("a,b,5\nb,c,1\na,b,3\n", time_format="%H")
    with pytest.raises(EventlabError, match="Did you mean 'member_sep'"):
        text(content, membersep=";")
    with pytest.raises(EventlabError, match="Did you mean 'caller'"):
        text("caller,callee\n1,2\n", source="caler")


def zipped(data):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("logs/log.csv", data)
        archive.writestr("__MACOSX/logs/._log.csv", "")
    return packed.getvalue()


PACKERS = [
    gzip.compress,
    bz2.compress,
    lzma.compress,
    zipped,
    lambda data: pa.compress(data, "zstd", asbytes=True),
]


@pytest.mark.parametrize("pack", PACKERS)
def test_archives_whole_and_cut_off(text, pack):
    packed = pack(lines("{} {} {}").encode())
    assert pairs(text(packed)) == pairs(text(lines("{} {} {}"), "unpacked.gz")) == EVENTS
    with pytest.raises(EventlabError, match=r"log\.csv is cut off"):
        text(packed[:-9])


IDS = ["7", "007", "+7", "1e3", "NA", "nan", "null", "Ann", "ann", "#tag", "Zoë", "1" * 20, "0"]
SPACED_IDS = ["Cruz, F.", 'Bo "B" Eng', "a;b|c"]
SPELLINGS = [
    lambda moment, rng: str(int(moment.timestamp())),
    lambda moment, rng: str(int(moment.timestamp()) * 10**9 + 17),
    lambda moment, rng: f"{moment.timestamp():.2f}",
    lambda moment, rng: f"{moment.timestamp():.1f}".replace(".", ","),
    lambda moment, rng: moment.astimezone(
        timezone(timedelta(hours=rng.randint(-9, 9)))
    ).isoformat(),
    lambda moment, rng: f"{moment:%d.%m.%Y %H:%M}",
    lambda moment, rng: f"{moment:%m/%d/%Y %I:%M:%S %p}",
    lambda moment, rng: f"{moment:%a %b %d %H:%M:%S +0000 %Y}",
]


@settings(max_examples=120)
@given(st.randoms(use_true_random=True))
def test_random_logs_in_random_dialects_read_back_equal(tmp_path_factory, rng):
    sep, header = rng.choice(",;\t| "), rng.random() < 0.6
    ids = rng.choice([list(map(str, range(12))), IDS, IDS + SPACED_IDS])
    spell, start = rng.choice(SPELLINGS), datetime(2021, 1, 20, tzinfo=UTC)
    events = [
        (start + timedelta(hours=7 * rng.randrange(100)), rng.choice(ids), rng.choice(ids))
        for _ in range(rng.randint(30, 60))
    ]
    columns = rng.choice(["tuv", "uvt", "uvwt"] + ["vwut", "wtuv"] * header)
    names = {"t": "Timestamp", "u": rng.choice(["src", "FROM"]), "v": "to", "w": "weight"}
    out, end = io.StringIO(newline=""), rng.choice(["\n", "\r\n", "\r"])
    out.write(rng.choice(["", "\ufeff"]) + rng.choice(["", "% a note" + end, "Calls" + 2 * end]))
    quoting = rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(out, delimiter=sep, lineterminator=end, quoting=quoting)
    writer.writerows([[names[each] for each in columns]] * header)
    for moment, source, target in events:
        cells = {"t": spell(moment, rng), "u": source, "v": target, "w": rng.randint(1, 3)}
        writer.writerow([cells[each] for each in columns])
        out.write(end * (rng.random() < 0.05))
    path = tmp_path_factory.mktemp("dialect") / "log"
    path.write_bytes(rng.choice([bytes, bytes, *PACKERS])(out.getvalue().encode()))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "BLOCK", rng.choice([500, 1 << 20]))
        log = read(path)
    events.sort(key=lambda event: event[0])
    assert pairs(log) == [(one, other) for _, one, other in events if one != other]
    record = log.origin.record
    assert record["rows"] == len(events) == record["kept"] + sum(record["dropped"].values())


def test_tables_in_memory():
    frame = pd.DataFrame(ROWS, columns=["from", "to", "time"])
    dated = frame.set_index(pd.to_datetime(frame.time, unit="s", utc=True).rename(None))
    for table in (
        frame,
        frame.astype({"to": float}),
        frame.astype({"from": "category"}).assign(to=[1, "12", 4.0, " 9"], junk=[{}, [], 1, None]),
        dated.drop(columns="time")[::-1],
        pd.DataFrame(ROWS),
        pl.from_pandas(frame),
        pl.from_pandas(frame).lazy(),
        pa.Table.from_pandas(frame),
        frame.to_dict("list"),
        np.array(ROWS),
        ROWS,
    ):
        assert pairs(read(table)) == EVENTS
    gaps = read(pd.DataFrame({"i": [1, None, 2], "j": ["a", "b", None]}))
    assert gaps.origin.record["dropped"]["missing_node"] == 2
    with pytest.raises(EventlabError, match=r"row 2.*lost digits"):
        read(pd.DataFrame({"i": [1, 1e17], "j": [2, 3]}))


def test_workbooks(tmp_path):
    def book(*rows):
        with xlsxwriter.Workbook(
            tmp_path / "a.xlsx", {"default_date_format": "d/m/yy h:mm"}
        ) as file:
            file.add_worksheet("Notes").write(0, 0, "By hand")
            sheet = file.add_worksheet("Calls")
            for at, row in enumerate([["Calls"], [], ["From", "To", "Date", "Time"], *rows]):
                sheet.write_row(at, 1, row)
        return tmp_path / "a.xlsx"

    day, late, early = datetime(2021, 2, 3), *(datetime(1, 1, 1, h).time() for h in (10, 9))
    log = read(book([7, "007", day, late], [], ["Ann", "7", day, early]))
    assert pairs(log) == [("Ann", "7"), ("7", "007")]
    assert log.time[0] == np.datetime64("2021-02-03T09:00")
    assert log.origin.record["rows"] == 2
    with pytest.raises(EventlabError, match=r"row 4.*lost digits"):
        read(book([1234567890123456, 2, day, late]))


@settings(max_examples=60)
@given(st.randoms(use_true_random=True), st.sampled_from(",;\t|"), st.sampled_from([60, 1 << 22]))
def test_loose_quotes_agree_with_python(tmp_path_factory, rng, sep, block):
    odd = ['"a b"', ' "x"', '"a""b"', '5" d', f'"p{sep}q"', '"l\nm"', '"Hi" you', " c", '"é" ']

    def row(time):
        cells = [rng.choice(odd if rng.random() < 0.2 else names) for names in ("AB", "CD", "EF")]
        return sep.join([str(time), *cells[: rng.randint(2, 3)]]) + sep * (rng.random() < 0.1)

    body = "".join(row(time) + "\n" for time in range(12))
    rows = csv.reader(io.StringIO(body), delimiter=sep, skipinitialspace=True)
    expected = [(one.strip(), other.strip()) for _, one, other, *_ in rows]
    path = tmp_path_factory.mktemp("quotes") / "log"
    path.write_text(sep.join(["time", "from", "to", "note"]) + "\n" + body)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "BLOCK", block)
        assert pairs(read(path, sep=sep)) == [each for each in expected if each[0] != each[1]]
        path.write_text(path.read_text() + sep.join(["soon", "A", "C"]))
        with pytest.raises(EventlabError, match=f"line {body.count('\n') + 2}: .*soon"):
            read(path, sep=sep)


@pytest.mark.parametrize(
    ("head", "row", "flawed", "id"),
    [
        ("from,to\n", '"Jo "J" Li",b\n', "a,b,\n", "Jo J Li"),
        ("", '{"from": "x\\ud83d", "to": "b"}\n', '{"from": "a", "to": "b", "w": NaN}\n', "x?"),
    ],
)
def test_an_id_is_one_node_whatever_else_its_block_holds(text, small_blocks, head, row, flawed, id):
    assert text(head + row * 20 + flawed + row * 20).ids.to_list() == [id, "b", "a"]


def test_json_text_is_never_taken_for_a_list_or_a_number(text):
    ids = ["[deleted]", "[7]", "{}", "a: NaN, 1e+5", "\\ud83d", "\U0001f600"]
    records = [{"from": each, "to": ["b\\", 7], "w": float("nan")} for each in ids]
    for content in (json.dumps(records), "\n".join(map(json.dumps, records))):
        assert pairs(text(content)) == [(each, to) for each in ids for to in ("b\\", "7")]
    with pytest.raises(EventlabError, match="line 2: this is not one whole JSON object"):
        text('{"from": "a", "to": "b"}\n7\n')


def test_json_numbers_lose_no_digit(text):
    rows = [f'{{"i": {10**25 + n}, "j": 7.0, "t": 1612252800.00000000{2 - n}}}' for n in (0, 1)]
    assert pairs(text("\n".join(rows))) == [(str(10**25 + n), "7") for n in (1, 0)]


@settings(max_examples=40)
@given(st.randoms(use_true_random=True))
def test_json_lines_agree_with_python(tmp_path_factory, rng):
    spellings = [int, lambda n: n + 10**20, lambda n: n + 0.5]
    spellings += [each.format for each in ("{}", "user number {}", "é{}", '"{}', "a\\{}\\")]
    usual, compact = rng.choice(spellings), rng.choice([(",", ":"), None])

    escaped = rng.random() < 0.5

    def record(time):
        odd = rng.random() < 0.15
        one, other = ((rng.choice(spellings) if odd else usual)(n) for n in rng.sample(range(9), 2))
        spare = rng.choice([5, -1e-9, None, True] + [{"id": 1}, "a", [1, 2]] * odd)
        fields = [("at 1:", time), ("from", {"n": spare, "id": one}), ("to", other), ("x", "y: 2,")]
        return dict(rng.sample(fields, 4) if odd else fields)

    records = list(map(record, range(24)))
    path = tmp_path_factory.mktemp("json") / "log"
    path.write_text(
        "\n".join(json.dumps(each, separators=compact, ensure_ascii=escaped) for each in records)
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(files, "BLOCK", 2400)
        log = read(path, source="from.id", target="to", time="at 1:")
    assert pairs(log) == [(str(each["from"]["id"]), str(each["to"])) for each in records]
    assert log.time.tolist() == list(range(24))


@pytest.mark.parametrize(
    ("odd", "id"), [('"007"', "007"), ("7.5", "7.5"), ("7.0", "7"), (2**63, str(2**63))]
)
def test_an_odd_id_far_below_json_integers(text, small_blocks, monkeypatch, odd, id):
    monkeypatch.setattr(delimited, "SAMPLE_BYTES", 64)
    log = text(lines('{{"i": {}, "j": 1}}', [[7]] * 30 + [[odd], [7]]))
    assert pairs(log)[-2:] == [(id, "1"), ("7", "1")]


def test_regular_json_lines_need_no_mending(text, monkeypatch):
    monkeypatch.setattr("eventlab.reading.formats.json_lines._mended", None)
    assert pairs(text(lines('{{"from": {{"id": {}}}, "to": "{}", "ts": {}.5}}'))) == EVENTS


def test_json_fields_of_every_kind(text, small_blocks):
    rows = [
        '{"u": {"id": 1}, "to": [2, "b"], "ok": true, "note": "\\ud83d", "w": NaN}',
        '{"u": "gone", "to": [2], "ok": true, "a \\"b\\"": 1}',
        '{"u.id": 3, "to": 4, "ok": false}',
    ]
    log = text("\n".join(rows), source="u.id", members="to", by="ok")
    assert pairs(log) == [("1", "2"), ("1", "b"), ("3", "4")]
    assert log.type_names == ("false", "true")
    with pytest.raises(EventlabError, match=r"line 21.*soon"):
        text(lines('{{"i": 1, "j": 2, "t": "{}"}}', [["2021-02-03"]] * 20 + [["soon"]]))


def test_small_files_keep_their_own_layouts_and_lines(tmp_path):
    contents = [
        "from,to,time\n7,1,1\n",
        "from,to,time\n9,12,2\n",
        "from,to,time\n1,9,4,3\n",
        "from;to;time\n1;9;4\n",
    ]
    for day, content in enumerate(contents):
        (tmp_path / f"{day}.csv").write_text(content)
    assert pairs(read(tmp_path)) == EVENTS
    for day, time in enumerate(["1.5", "soon", "2.5"], 4):
        (tmp_path / f"{day}.csv").write_text(f"from,to,time\n1,2,0.5\n1,2,{time}\n")
    with pytest.raises(EventlabError, match=r"5\.csv, line 3.*soon"):
        read(tmp_path)


def test_a_header_that_comes_again_among_text_is_no_event(text, small_blocks):
    assert pairs(text(("from,to\n" + "a,b\n" * 40) * 2)) == [("a", "b")] * 80


def test_folders_and_globs(tmp_path):
    (tmp_path / "day-10.csv").write_text("TO,FROM\n4,9\n9,1\n")
    (tmp_path / "day-2.csv").write_text("from,to\n7,1\n9,12\n")
    (tmp_path / "day-3.csv").write_text("")
    (tmp_path / "README.txt").write_text("Two days of calls.\n")
    for log in (tmp_path, tmp_path / "day-*.csv"):
        assert pairs(read(log)) == EVENTS
        assert str(tmp_path) not in json.dumps(read(log).origin.record)
    (tmp_path / "people.csv").write_text("id,age\n7,30\n")
    with pytest.raises(EventlabError, match=r"people\.csv has other columns"):
        read(tmp_path)
    with pytest.raises(EventlabError, match="no such file"):
        read(tmp_path / "night-*.csv")


def test_standard_input_leaves_no_scratch(tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    piped = io.BytesIO(gzip.compress(lines("{} {} {}").encode()))
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(piped))
    assert pairs(read("-")) == EVENTS
    assert not list(tmp_path.iterdir())


def test_imports_stay_light(tmp_path):
    (tmp_path / "a.csv").write_text("source,target,time\n" + lines("{},{},{}"))
    code = """if True:
        import sys, eventlab.cli.reading, eventlab.writing.logs
        from eventlab import plugins, reading
        [plugins.load("readers", name, reading.Reader) for name in plugins.names("readers")]
        assert not {"numpy", "polars"} & sys.modules.keys()
        reading.read(sys.argv[1])
        assert not {"pandas", "pyarrow", "duckdb"} & sys.modules.keys()
    """
    subprocess.run([sys.executable, "-c", code, tmp_path / "a.csv"], check=True)


@settings(max_examples=300)
@given(
    st.sampled_from(",\t ;|"),
    st.lists(st.lists(st.text("0017+-.a", max_size=3), min_size=1, max_size=3), max_size=2),
)
def test_integers_are_plain_unless_a_cell_starts_as_none_is_printed(sep, rows):
    block = "".join(sep.join(row) + "\n" for row in rows).encode()
    odd = any(re.match(r"[+.]|0\d|-0", cell) for row in rows for cell in row)
    assert delimited._integers_are_plain(block, ord(sep)) == (not odd)


def test_the_first_bad_line_of_many_json_blocks_is_named(text, monkeypatch):
    monkeypatch.setattr(files, "BLOCK", 1 << 12)
    rows = [json.dumps({"source": n, "target": n + 1}) for n in range(20_000)]
    assert pairs(text("\n".join(rows))) == [(str(n), str(n + 1)) for n in range(20_000)]
    rows[15_000] = rows[15_200] = "{"
    with pytest.raises(EventlabError, match="line 15001:"):
        text("\n".join(rows))


@pytest.mark.parametrize("block", [40, files.BLOCK])
def test_a_number_in_full_width_digits_is_the_same_node(text, monkeypatch, block):
    monkeypatch.setattr(files, "BLOCK", block)
    clean = "source,target\n" + "17,1\n" * 1500
    mixed, wide = text(clean + "2,1７\n"), text("source,target\n７,１\n")
    assert (mixed.nodes, pairs(mixed)[-1], pairs(wide)) == (3, ("2", "17"), [("７", "１")])
    said = ["full-width" in " ".join(each.origin.remarks) for each in (mixed, wide, text(clean))]
    assert said == [True, False, False]


SAME_IDS = [
    ("7", "７"),
    ("7", "7.0"),
    ("100000", "1e+05"),
    ("Jos\u00e9", "Jose\u0301"),
    ("a b", "a\u00a0b"),
    ("p@x.org", "Pat <P@x.org>"),
]


@pytest.mark.parametrize(("one", "other"), [*SAME_IDS, *(each[::-1] for each in SAME_IDS)])
@pytest.mark.parametrize("both", [True, False])
def test_an_option_finds_a_node_under_any_spelling(text, one, other, both):
    content = f"source,target\n{one},1\n{other if both else one},2\n3,4\n"
    assert text(content).nodes == 5
    chosen = text(content, where=f"source == '{other}'")
    assert [target for _, target in pairs(chosen)] == ["1", "2"]
    rest = text(content, exclude_nodes=other)
    assert pairs(rest) == [("3", "4")]
    assert "no row holds" not in " ".join(chosen.origin.remarks + rest.origin.remarks)
    assert text(content, nodes={"id": [other], "age": [30]}).attributes["age"][0] == 30


def test_ids_that_the_log_keeps_apart_are_excluded_apart(text):
    log = text("i,j\n7,1\n7.0,1\n7.5,1\n007,1\n７e+05,1\n", exclude_nodes="7,07")
    assert [source for source, _ in pairs(log)] == ["7.0", "7.5", "007", "７e+05"]
    assert "names '07', which no row holds" in " ".join(log.origin.remarks)


@pytest.mark.parametrize(
    ("usual", "late", "expected"),
    [
        ("5", "7.5", [5.0, 7.5]),
        ("1612252800.5", "1612252801.000000001", [1612252800500000000, 1612252801000000001]),
        ("1970-01-01 00:01", "1970-01-01 00:02:00.000000001", [60 * 10**9, 120 * 10**9 + 1]),
    ],
)
def test_a_late_time_that_is_finer_loses_no_digit(
    text, small_blocks, monkeypatch, usual, late, expected
):
    monkeypatch.setattr("eventlab.reading.pipeline.batches._ENOUGH_ROWS", 1)
    log = text("i,j,time\n" + "".join(f"1,2,{each}\n" for each in [usual] * 30 + [late, usual]))
    assert log.time.tolist() == [expected[0]] * 31 + [expected[1]]


def test_ids_of_other_types():
    for ids, expected in (
        (pl.Series([1, 2], dtype=pl.UInt8), ["1", "2"]),
        (pl.Series([1, 2**64 - 1], dtype=pl.UInt64), ["1", str(2**64 - 1)]),
        (pl.Series([b"ann", b"bo"]), ["ann", "bo"]),
        (pl.Series([b"\xff\x01", b"\xfe"]), ["ff01", "fe"]),
    ):
        assert read(pl.DataFrame({"i": ids, "j": ids.reverse()})).ids.to_list() == expected


def test_a_later_failure_waits_for_the_items_before_it():
    def items():
        yield from range(3)
        raise EventlabError("bad block")

    done = side_by_side(str, items())
    assert [next(done) for _ in range(3)] == [(0, "0"), (1, "1"), (2, "2")]
    with pytest.raises(EventlabError, match="bad block"):
        next(done)
