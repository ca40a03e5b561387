"""Files that a release wrote open whole in every later one. Never rewrite those in `stored`."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import datetime

import pytest
from helpers import ROOT

import eventlab
from eventlab.results.migrations import UNTESTED_NOTE

STORED = ROOT / "tests/stored"


def assert_whole(stored, opened):
    """All of a result of format 1 is there, but for `paper_` in some names and a further note."""
    assert [opened[key] for key in ("version", "seed", "input")] == [
        stored[key] for key in ("version", "seed", "input")
    ]
    for name, old in stored["observables"].items():
        new = json.loads(json.dumps(opened["observables"][name]).replace('"paper_', '"'))
        assert new.pop("claims") == {}
        new["notes"] = [note for note in new["notes"] if note != UNTESTED_NOTE]
        new["figures"] = [{key: each[key] for key in old["figures"][0]} for each in new["figures"]]
        assert new == old


def test_a_result_of_format_1(tmp_path):
    result = eventlab.load(STORED / "result-1.json")
    stored, opened = json.loads((STORED / "result-1.json").read_text()), result.to_dict()
    assert_whole(stored, opened)
    for name, each in stored["by_type"].items():
        assert_whole(each, opened["by_type"][name])
    assert list(result.by_type) == ["call", "text"]
    assert result["clustering"].null.name == "rewire"
    assert eventlab.compare(result, result).cost == 0
    result.report(tmp_path / "report.html")
    assert "clustering" in (tmp_path / "report.html").read_text()


def test_ids_that_format_1_kept_open_but_are_not_passed_on(tmp_path):
    stored = json.loads((STORED / "result-1.json").read_text())
    stored["input"]["options"]["where"] = ["owner == +4512345678"]
    (path := tmp_path / "old.json").write_text(json.dumps(stored))
    assert eventlab.load(path).input == stored["input"]
    assert "4512345678" not in json.dumps(eventlab.compare(path, path).to_dict())


def test_the_papers_statistics_of_format_1_open_under_their_new_names():
    stored = json.loads((STORED / "result-1-links.json").read_text())
    result = eventlab.load(STORED / "result-1-links.json")
    assert_whole(stored, result.to_dict())
    today = eventlab.measure(
        eventlab.generate("urn", events=900, seed=1), list(result), claims=False
    )
    for name, measurement in result.items():
        assert UNTESTED_NOTE in measurement.notes
        assert measurement.null.estimates.keys() == measurement.estimates.keys()
        for key, estimate in measurement.estimates.items():
            assert key.startswith("paper_")
            assert estimate.value == pytest.approx(today[name].estimates[key].value, abs=1e-3)


def test_a_result_of_format_2():
    result = eventlab.load(STORED / "result-2.json")
    assert result.to_dict() == json.loads((STORED / "result-2.json").read_text())
    assert result.claims["strengthening.memory"].holds
    assert result["daily"].columns["daily"]["day"].dtype.kind == "M"
    assert "Warning: Long stretches" in str(result)


def test_a_log_of_format_1():
    log = eventlab.read(STORED / "log-1.parquet")
    rows = log.to_polars().rows()
    assert (len(rows), log.directed) == (10, False)
    assert log.ids.to_list() == ["007", "Ann", "Åsa", "7"]
    assert rows[6] == (datetime(2021, 3, 1, 9), "Ann", "7", 1, "talk")
    assert rows[9] == (datetime(2021, 3, 2, 10, 30), "7", "Åsa", 2, "paper")


def test_a_store_of_format_1(tmp_path):
    store = shutil.copy(STORED / "store-1.sqlite", tmp_path)
    # A value that no simulation gives shows that the outcomes come from the store.
    with closing(sqlite3.connect(store)) as database, database:
        database.execute("UPDATE simulations SET outcome = replace(outcome, '0.646', '7.646')")
    options = {"events": 200, "replicas": 1, "only": "growth", "store": store, "threads": 1}
    values = eventlab.sweep("urn", {"nu": [2, 4]}, **options).to_pandas()["value"]
    assert values.tolist() == pytest.approx([7.646092, 0.434897, 0.883376, 0.699555], abs=1e-6)


@pytest.mark.parametrize("name", ["explanation-1", "timeline-1", "forecast-1", "twin-1"])
def test_a_result_of_any_command_opens_whole(name):
    result, saved = eventlab.load(STORED / f"{name}.json"), (STORED / f"{name}.json").read_text()
    assert json.loads(result.to_json()) | {"version": ""} == json.loads(saved) | {"version": ""}
    assert str(result)
