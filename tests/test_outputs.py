"""No output costs the user a file, or shows a private log to others."""

import json
import os
import stat
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import random_log

import eventlab
from eventlab import EventlabError, Measurement

QUICK = ("--only", "summary")
posix = pytest.mark.skipif(sys.platform != "linux", reason="needs modes and /dev/full")


@pytest.fixture(autouse=True)
def logs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("days").mkdir()
    for seed, name in enumerate(["a.csv", "b.csv", "c.csv", "days/1.csv"]):
        random_log(seed, 200, 30).to_polars().rename({"source": "from"}).write_csv(name)


def everything():
    return {each: each.read_bytes() for each in Path().rglob("*") if each.is_file()}


def command(*arguments, **streams):
    line = [sys.executable, "-m", "eventlab", *arguments]
    return subprocess.run(line, stderr=subprocess.PIPE, text=True, check=False, **streams)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("compare --json a.csv b.csv c.csv", "a.csv exists and is not"),
        ("compare --json saved.json b.csv c.csv", "not a result of `eventlab compare`"),
        ("measure b.csv --json tweets.json", "is not a result"),
        ("measure b.csv --report mine.html", "is not one of eventlab's reports"),
        ("measure b.csv --node-table a.csv", "is not a table of nodes"),
        ("measure b.csv --edge-table nodes.csv", "is not a table of edges"),
        ("convert b.csv -o a.csv", "exists and is not"),
        ("shuffle b.csv --null times -o nodes.csv", "exists and is not"),
        ("generate urn --events 10 -o a.csv", "exists and is not"),
        ("measure days --json days/result.json", "folder that is the input"),
        ("measure days --out days/figures", "folder that is the input"),
        ("convert days -o days/all.csv", "folder that is the input"),
        ("convert days/*.csv -o days/all.csv", "matches"),
        ("measure a.csv --out out --json out/report.html", "name of its own"),
        ("measure a.csv --out days --node-table days/estimates.csv", "name of its own"),
        ("measure a.csv --node-table t.csv --edge-table ./t.csv", "name of its own"),
        (f"measure a.csv --json {'x' * 300}", "too long"),
        pytest.param("fit a.csv --json /proc/fit.json", "Cannot write", marks=posix),
        pytest.param("fit a.csv --out /proc/fit", "Cannot write", marks=posix),
    ],
)
def test_a_harmful_output_is_refused_before_the_work(cli, line, said):
    result = eventlab.measure("a.csv", only="summary")
    result.save("saved.json")
    eventlab.node_table(result, "nodes.csv")
    Path("tweets.json").write_text('{"format": 1, "user": "ann"}')
    Path("mine.html").write_text("<p>My notes")
    before = everything()
    status, out, err = cli(*line.split())
    assert (status, out, everything()) == (1, "", before)
    assert said in err
    assert "Read " not in err


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "parquet"])
def test_an_output_replaces_its_own_kind_or_an_empty_file(cli, suffix):
    Path("result.json").touch()
    outputs = f"--json result.json --report r.html --node-table n.{suffix} --edge-table e.{suffix}"
    for log in ("a.csv", "b.csv"):
        status, _, err = cli("measure", log, "--only", "paths", *outputs.split())
        assert status == 0, err
    assert json.loads(Path("result.json").read_text())["input"]["source"] == "b.csv"


def test_python_is_guarded_too():
    result = eventlab.measure("days", only="summary")
    for write, place in [(result.save, "a.csv"), (result.report, "a.csv"), (result.save, "days/r")]:
        with pytest.raises(EventlabError, match=r"would be lost|is the input"):
            write(place)


@posix
def test_standard_inputs_file_is_not_replaced():
    eventlab.write(eventlab.read("a.csv"), "ours.csv")
    before = everything()
    with Path("ours.csv").open() as log:
        done = command("convert", "-", "--head", "5", "-o", "ours.csv", stdin=log)
    assert "is the input" in done.stderr
    assert everything() == before


def test_a_reused_folder_keeps_nothing_of_the_last_log_but_all_of_the_users():
    eventlab.measure("a.csv", only="growth,clustering").export("out")
    Path("out/notes.txt").write_text("mine")
    edited = next(Path("out").glob("growth.*.csv"))
    edited.write_text("mine")
    files = eventlab.measure("b.csv", only="clustering").export("out")
    assert set(Path("out").glob("[!.]*")) == {*files, edited, Path("out/notes.txt")}


def test_an_export_replaces_no_stranger():
    Path("days/estimates.csv").write_text("mine")
    with pytest.raises(EventlabError, match="not part of an earlier export"):
        eventlab.measure("a.csv", only="summary").export("days")
    assert Path("days/estimates.csv").read_text() == "mine"


@posix
@pytest.mark.parametrize(
    ("closed", "mode", "expected"),
    [
        ("days/1.csv", 0o600, 0o600),
        ("days/1.csv", 0o640, 0o640),
        ("days/1.csv", 0o444, 0o644),
        ("days", 0o700, 0o600),
    ],
)
def test_what_holds_ids_is_as_private_as_the_log(cli, closed, mode, expected):
    Path(closed).chmod(mode)
    umask = os.umask(0o022)
    try:
        cli("convert", "days/1.csv", "-o", "copy.parquet")
        cli("shuffle", "days/1.csv", "--null", "times", "-o", "null.csv")
        cli("measure", "days/1.csv", *QUICK, "--node-table", "nodes.csv")
    finally:
        os.umask(umask)
    for name in ("copy.parquet", "null.csv", "nodes.csv"):
        assert stat.S_IMODE(Path(name).stat().st_mode) == expected, name


@posix
@pytest.mark.parametrize(
    "line",
    [
        "convert a.csv -o full.csv",
        "convert a.csv -o full.csv.gz",
        "convert a.csv -o full.parquet",
        "measure a.csv --only summary --json full.json",
        "measure a.csv --only summary --node-table full.csv",
        "measure a.csv --only summary --node-table full.xlsx",
        "measure a.csv --only summary --node-table full.parquet",
    ],
)
def test_a_full_disk_gets_a_message(cli, line):
    Path(line.split()[-1]).symlink_to("/dev/full")
    status, _, err = cli(*line.split())
    assert status == 1
    assert "No space left" in err.splitlines()[-1]


@posix
def test_a_full_disk_behind_standard_output_gets_a_message():
    with Path("/dev/full").open("w") as full:
        done = command("list", "nulls", stdout=full)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "No space left" in done.stderr


def test_ids_guarded_in_a_csv_table_are_counted_and_still_join(cli):
    Path("log.csv").write_text("from,to\n@ann,bo\n'@ann,=1+1\nbo,'t Hooft\n")
    _, _, err = cli("measure", "log.csv", *QUICK, "--node-table", "nodes.csv")
    assert "apostrophe stands before 4 ids" in err
    written = [line.partition(",")[0] for line in Path("nodes.csv").read_text().splitlines()[1:]]
    assert written == ["'@ann", "bo", "''@ann", "'=1+1", "''t Hooft"]
    log = eventlab.read("log.csv", nodes="nodes.csv")
    assert log.attributes["degree"].to_list() == [1, 2, 1, 1, 1]


def test_a_plugins_column_replaces_none():
    @eventlab.observable(estimates={}, position=0)
    def rank(network):
        zeros = {"degree": np.zeros(network.nodes), "id": np.zeros(network.nodes)}
        return Measurement({}, per_node=zeros, per_edge={"weight": np.zeros(network.graph.edges)})

    result = eventlab.measure("a.csv", only=[rank])
    nodes, edges = eventlab.node_table(result), eventlab.edge_table(result)
    assert (nodes["degree"].sum(), edges["weight"].sum()) == (2 * len(edges), 200)
    assert not nodes["rank_degree"].any()
    assert not edges["rank_weight"].any()
