"""`measure`, as a command and as a call."""

import json
import pickle
import subprocess
import sys
from typing import Annotated

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers import log_of, random_log

import eventlab
from eventlab import EventlabError, observables

AWKWARD = {
    "one event": [(0, 1)],
    "two events": [(0, 1), (1, 2)],
    "one repeated pair": [(0, 1), (1, 0)] * 200,
    "star": [(0, leaf) for leaf in range(1, 400)],
    "inward star": [(leaf, 0) for leaf in range(1, 400)] * 2,
    "clique": [(i, j) for i in range(30) for j in range(i)],
    "matching": [(2 * i, 2 * i + 1) for i in range(300)],
    "ring, many times": [(i, (i + 1) % 150) for i in range(150)] * 12,
}


@pytest.fixture
def path(tmp_path):
    eventlab.write(random_log(1, 3000, 600), tmp_path / "log.csv")
    return tmp_path / "log.csv"


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("name", AWKWARD)
def test_an_awkward_log_gives_values_or_reasons(name, directed):
    result = eventlab.measure(log_of(AWKWARD[name], directed=directed))
    assert list(result) == [each.name for each in observables.choose()]
    for key, estimate in result.estimates.items():
        assert (estimate.value is None) == bool(estimate.reason), key
        assert estimate.reason != "is undefined for this log", key
        if isinstance(estimate.value, float):
            assert estimate.error is not None, key
    assert json.loads(result.to_json())["format"] == 2
    assert str(result)


@pytest.mark.usefixtures("untouched_global_random_state")
def test_neither_threads_nor_spelling_change_a_byte():
    table = random_log(2, 3000, 600).to_pandas()
    respelled = table.copy()
    for end in ("source", "target"):
        respelled[end] = [f"user {each[::-1]}" for each in table[end]]
    expected = eventlab.measure(table, threads=1).to_json()
    assert eventlab.measure(respelled, threads=3).to_json() == expected


def test_the_command_gives_what_the_call_gives(cli, path):
    status, out, err = cli(
        "measure", path, "--only", "Signature,taylor", "--skip", "closure",
        "--set", "taylor.min_nodes=2e1", "--json", "-",
    )  # fmt: skip
    expected = eventlab.measure(
        path, ["signature", "taylor"], skip="closure", settings={"taylor.min_nodes": 20}
    )
    assert status == 0
    assert json.loads(out) == expected.to_dict()
    assert list(expected) == ["growth", "degree_growth", "taylor", "strengthening", "clustering"]
    assert expected["taylor"].settings["min_nodes"] == 20
    assert "3,000" in err
    assert str(path.parent) not in out


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--only", "tailor"], "'taylor'"),
        (["--onyl", "taylor"], "--only"),
        (["--set", "taylor.node=5"], "'nodes'"),
        (["--set", "taylor.nodes=1"], "≥ 2"),
        (["--set", "nodes=5"], "OBSERVABLE.SETTING"),
        (["--set", "taylor.nodes"], "NAME=VALUE"),
        (["--only", "growth", "--set", "taylor.nodes=5"], "not measured"),
        (["--only", "growth", "--skip", "growth"], "No observable"),
        (["--null", "rewiring"], "'rewire'"),
        (["--node-table", "nodes.txt"], ".parquet"),
        (["--json", "a.csv", "--edge-table", "a.csv"], "its own"),
        (["--by", "kind"], "kind"),
    ],
)
def test_a_mistake_gets_a_short_message(cli, path, arguments, said):
    status, out, err = cli("measure", path, *arguments)
    assert status
    assert not out
    assert said in err
    assert len(err.splitlines()) <= 2


@pytest.mark.parametrize("option", ["--json", "--node-table", "--edge-table"])
def test_no_output_replaces_the_input(cli, path, option):
    before = path.read_bytes()
    assert cli("measure", path.parent / "*.csv", "--only", "summary", option, path)[0]
    assert path.read_bytes() == before


def test_an_observable_from_a_notebook(path):
    @eventlab.observable(estimates={"share": "share of heavy edges"})
    def heavy(network, *, weight: Annotated[int, eventlab.Parameter(at_least=1)] = 2):
        return eventlab.Measurement(
            {"share": eventlab.Estimate(np.mean(network.graph.weight >= weight))}
        )

    result = eventlab.measure(path, [heavy, "summary"], settings={"heavy.weight": 1})
    assert result.estimate("heavy.share").value == 1


def test_each_type_is_measured_on_its_own_events():
    table = random_log(3, 4000, 600).to_pandas()
    table["kind"] = np.random.default_rng(0).choice(["friend", "fan"], len(table), p=[0.25, 0.75])
    result = eventlab.measure(table, "clustering,attachment", by="kind")
    assert result.estimates == eventlab.measure(table, "clustering,attachment").estimates
    for kind, rows in table.groupby("kind"):
        alone = eventlab.measure(rows, "clustering,attachment")
        assert result.by_type[kind].estimates == alone.estimates
    curves = result["attachment"].curves
    together = curves["types"]["type friend"] + curves["types"]["type fan"]
    assert together.to_numpy() == pytest.approx(curves["degree"]["all"].to_numpy())


def test_too_many_types_are_refused():
    table = random_log(3, 400, 60).to_pandas().assign(kind=range(400))
    with pytest.raises(EventlabError, match="at most 50"):
        eventlab.measure(table, "summary", by="kind")


def test_a_swamping_node_is_named_to_the_user_alone(cli, tmp_path):
    table = random_log(4, 500, 200, skew=0).to_pandas()
    table.loc[::3, "target"] = "voicemail"
    table.to_csv(tmp_path / "calls.csv", index=False)
    _, out, err = cli("measure", tmp_path / "calls.csv", "--only", "mixing", "--json", "-")
    assert "'voicemail'" in err
    assert "--exclude-nodes" in err
    assert "voicemail" not in out


IDS = ["=1+1", "@sum", "+4512", "-x", "007", "https://example.org", "{=A1}"]


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
def test_tables_keep_ids_as_text(cli, tmp_path, suffix):
    pairs = [(0, 1), (1, 2), (1, 0), (2, 0), (3, 4), (5, 6)]
    table = pd.DataFrame([(IDS[i], IDS[j]) for i, j in pairs], columns=["source", "target"])
    table.to_parquet(tmp_path / "log.parquet")
    nodes, edges = tmp_path / f"nodes{suffix}", tmp_path / f"edges{suffix}"
    status, _, err = cli(
        "measure", tmp_path / "log.parquet", "--node-table", nodes, "--edge-table", edges
    )
    assert status == 0, err

    def read(path):
        if suffix == ".xlsx":
            return pl.read_excel(path).to_pandas()
        return pd.read_csv(path, dtype={"id": str}) if suffix == ".csv" else pd.read_parquet(path)

    guarded = ["'=1+1", "'@sum", "+4512", "'-x", *IDS[4:]]
    assert read(nodes)["id"].tolist() == (guarded if suffix == ".csv" else IDS)
    assert read(nodes)["degree"].tolist() == [2, 2, 2, 1, 1, 1, 1]
    assert read(nodes)["entrance"].tolist() == [1, 1, 2, 5, 5, 6, 6]
    assert {"community", "core_role", "clustering"} <= set(read(nodes))
    assert read(edges)["weight"].tolist() == [2, 1, 1, 1, 1]
    assert read(edges)["overlap"].tolist() == [1, 1, 1, 0, 0]
    assert read(edges)["kind"].tolist() == ["distant", "distant", "balance", "distant", "distant"]


def test_help_loads_no_numerical_library():
    code = (
        "import sys; from eventlab.cli import run; run(['--help']); run(['measure', '--help']);"
        "assert not {'numpy', 'numba', 'polars', 'pandas'} & set(sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "--only" in done.stdout


def test_slips_with_results_are_named(cli, path, tmp_path):
    result = eventlab.measure(path, "taylor")
    with pytest.raises(KeyError, match="Did you mean 'taylor'"):
        result["tailor"]
    assert result.get("growth") is None
    with pytest.raises(EventlabError, match="already measured"):
        eventlab.measure(result)
    result.save(tmp_path / "result.json")
    assert "a saved result" in cli("measure", tmp_path / "result.json")[2]
    assert ".html" in cli("measure", path, "--report", tmp_path / "report.pdf")[2]
    assert not (tmp_path / "report.pdf").exists()


def test_a_result_can_be_copied_and_sent_to_another_process(path):
    result = eventlab.measure(path, "taylor,clustering")
    sent = pickle.loads(pickle.dumps(result))
    assert sent.to_dict() == result.to_dict()
    assert eventlab.node_table(sent).equals(eventlab.node_table(result))


def test_a_coarse_clock_and_a_visible_separator_are_pointed_out():
    table = random_log(0, 500, 100).to_pandas()
    assert not any("--null ties" in each for each in eventlab.measure(table, "summary").remarks)
    table["time"] //= 20
    assert any("--null ties" in each for each in eventlab.measure(table, "summary").remarks)
    with pytest.raises(EventlabError, match="--member-sep '::'"):
        eventlab.measure({"year": [2001, 2002], "author": ["Ann::Bo", "Bo::Cy::Di"]})


def test_a_headline_never_passes_off_a_bound_as_an_estimate():
    paper = {"paper": [1] * 60, "author": list(range(60))}
    shown = " ".join(str(eventlab.measure(paper, group="paper", members="author")).split())
    assert "pairs link as n^5.00 (only a lower limit)" in shown
    assert "-5.0" not in shown
