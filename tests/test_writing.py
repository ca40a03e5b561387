import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import log_of, logs
from hypothesis import given, settings

from eventlab import EventlabError, read, write
from eventlab.events import Origin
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
