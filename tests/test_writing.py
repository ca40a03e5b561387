import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import ROOT, log_of, logs
from hypothesis import given, settings

from eventlab import EventlabError, read, write
from eventlab.events import Clock, Origin
from eventlab.writing import logs as writing

IDS = ["007", "7", "NA", "=1+1", "#tag", "# tag", 'a "b", c', "two\nlines", "Zoë", "source"]
TIMES = [
    None,
    np.arange(9) + 2**62,
    np.arange(9) / 7,
    (np.arange(9) + 1612137600 * 10**9).astype("datetime64[ns]"),
    np.arange(9).astype("datetime64[ms]"),
]


def chain(**fields):
    return log_of([(n, n + 1) for n in range(9)], labels=pl.Series(IDS), **fields)


@pytest.mark.parametrize("time", [*TIMES, np.arange(9) + 20210201])
def test_parquet_keeps_everything(tmp_path, time):
    made_by = {"model": "urn", "seed": 3}
    log = chain(
        time=time,
        directed=False,
        group=np.arange(9) // 2 * 5,
        type=np.arange(9, dtype=np.int32) % 2,
        type_names=("sms", "call", "unused"),
        origin=Origin({"source": "urn", "made_by": made_by}),
    )
    log = replace(log, labels=log.labels.scatter([0, 2], ["7.0", " padded "]))
    assert write(log, tmp_path / "a.parquet") == []
    back = read(tmp_path / "a.parquet")
    assert back.to_polars().equals(log.to_polars())
    assert back.to_polars().schema == log.to_polars().schema
    assert (back.directed, back.type_names) == (False, log.type_names)
    assert (back.time is None) == (time is None)
    assert back.origin.record["made_by"] == made_by
    assert back.origin.record["saved_from"] == log.origin.record


@pytest.mark.parametrize("time", TIMES[1:])
@pytest.mark.parametrize("name", ["a.csv", "a.csv.gz"])
def test_csv_keeps_ids_and_times(tmp_path, time, name):
    write(chain(time=time), tmp_path / name)
    back = read(tmp_path / name)
    assert writing.LOG_KIND.recognises(tmp_path / name)
    assert back.ids.to_list() == IDS
    assert (back.time == time).all()


@settings(max_examples=10)
@given(logs())
def test_batches_join_up(tmp_path_factory, log):
    folder = tmp_path_factory.mktemp("written")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(writing, "_BATCH", 37)
        write(log, folder / "a.parquet")
        losses = write(log, folder / "a.csv")
    assert losses == []
    for name in ("a.parquet", "a.csv"):
        back = read(folder / name)
        assert (back.fingerprint(), back.clock) == (log.fingerprint(), log.clock)
        assert back.time_fingerprint() == log.time_fingerprint()


def test_groups_of_several_files_stay_apart(tmp_path):
    for name, time in (("a", [1, 1, 3]), ("b", [1, 2, 2])):
        log = log_of([(0, 1), (1, 2), (2, 3)], time=np.array(time), group=np.array(time))
        write(log, tmp_path / f"{name}.parquet")
    assert read(tmp_path).group.tolist() == [0, 0, 1, 2, 2, 3]


@pytest.mark.parametrize("ending", [".csv.gz", ".parquet"])
def test_the_same_log_gives_the_same_bytes(tmp_path, ending):
    write(chain(), tmp_path / f"a{ending}")
    write(chain(), tmp_path / f"b{ending}")
    assert (tmp_path / f"a{ending}").read_bytes() == (tmp_path / f"b{ending}").read_bytes()


def test_a_newer_format_is_refused(tmp_path):
    frame = pl.DataFrame({"time": [1], "source": [1], "target": [2]})
    frame.write_parquet(tmp_path / "a.parquet", metadata={"eventlab": json.dumps({"format": 3})})
    with pytest.raises(EventlabError, match="format 3"):
        read(tmp_path / "a.parquet")


def test_convert(cli, tmp_path):
    calls = tmp_path / "calls.csv"
    calls.write_text("a;b;kind;time\n1;2;sms;5\n2;3;call;4\n3;3;call;6\n")
    status, out, _ = cli("convert", calls, "--source", "b", "--by", "kind", "-o", "-")
    assert (status, out) == (
        0,
        "time,source,target,type,directed\n4,3,2,call,true\n5,2,1,sms,true\n",
    )
    assert cli("convert", calls, "--by", "kind", "-o", tmp_path / "a.parquet")[0] == 0
    assert read(tmp_path / "a.parquet", by="KIND").type_names == ("call", "sms")
    for log, output in ((calls, calls), (tmp_path / "*.csv", calls), (calls, tmp_path / "a.txt")):
        assert cli("convert", log, "-o", output)[0] == 1
    assert calls.read_text().startswith("a;b")


DATES = np.arange(9).astype("M8[h]").astype("M8[us]") + np.timedelta64(18_000, "D")


@pytest.mark.parametrize("name", ["a.csv", "a.parquet"])
@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"directed": False, "group": np.arange(9) // 2},
        {"type": np.arange(9) % 2, "type_names": ("call", "sms")},
        {"time": np.arange(9) + 1},
        {"time": np.arange(9) + 2001},
        {"time": np.arange(9) + 20210201},
        {"time": np.arange(9), "clock": Clock("numbers", "min")},
        {"time": np.arange(9) + 1612137600, "clock": Clock("epoch", "s", "Asia/Tokyo")},
        *(
            {"time": DATES, "clock": Clock("dates", "us", zone)}
            for zone in (None, "UTC", "-03:30", "Europe/Rome")
        ),
    ],
)
def test_what_is_written_reads_back_the_same(tmp_path, name, fields):
    log = chain(**fields)
    write(log, tmp_path / name)
    back = read(tmp_path / name)
    assert back.to_polars().equals(log.to_polars())
    assert (back.clock, back.directed) == (log.clock, log.directed)


def test_two_modes_and_attributes_are_kept(tmp_path):
    log = read({"user": [7, 8], "item": [7, 7]}, nodes={"id": [8, 9], "age": [30, 41]})
    assert write(log, tmp_path / "a.parquet") == []
    assert "attributes" in write(log, tmp_path / "a.csv")[0]
    for name in ("a.csv", "a.parquet"):
        back = read(tmp_path / name)
        assert (back.bipartite, back.nodes) == (True, 3)
    assert back.node_table.equals(log.node_table)


def test_a_users_own_group_column_is_not_ours(tmp_path):
    (tmp_path / "a.csv").write_text("time,source,target,group,type\n5,1,2,1,a\n5,2,3,1,b\n")
    log = read(tmp_path / "a.csv")
    assert (log.group, log.type) == (None, None)


def test_format_2_opens():
    log = read(ROOT / "tests/stored/log-2.parquet")
    assert (log.bipartite, log.clock) == (True, Clock("dates", "us", "+05:30"))
    assert log.attributes.rows() == [("Ann", 30), ("Dune", None), ("Bo", 41)]
    assert log.time[0] == np.datetime64("2021-03-01T03:30")


@pytest.mark.parametrize("terminal", [True, False])
def test_an_id_cannot_drive_a_terminal(capsys, monkeypatch, terminal):
    monkeypatch.setattr("sys.stdout.isatty", lambda: terminal)
    write(read({"i": ["a\x1b[2J"], "j": ["b"]}), "-")
    assert capsys.readouterr().out.endswith("1,a\\x1b[2J,b\n" if terminal else "1,a\x1b[2J,b\n")
