"""What a modeller does: a model in a file, groups and attributes, and the `teams` model."""

import json
import shlex
import sys
from collections import defaultdict
from itertools import groupby

import numpy as np
import pytest

import eventlab
from eventlab import EventlabError, Group, Node, generate
from eventlab.generating import find, stream

MODEL = """
from __future__ import annotations
from dataclasses import dataclass
from typing import Annotated
from eventlab import Parameter, generator

print("loading")

@dataclass
class Hub:
    node: int = 0

@generator
def my_star(rng, *, leaves: Annotated[int, Parameter(at_least=1, search=(2, 5))] = 3):
    while True:
        yield Hub().node, 1 + rng.integers(leaves)

def plain(rng):
    yield 0, 1
"""


@pytest.fixture
def script(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "my_model.py").write_text(MODEL)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return path


def test_a_model_in_a_file_is_generated_and_fitted(script, cli):
    status, out, _ = cli(
        "generate", "my_model.py:my_star", "--leaves", 4, "--events", 99, "-o", "-"
    )
    assert (status, out.splitlines()[0]) == (0, "time,source,target")
    script.with_name("log.csv").write_text(out)
    command = ["fit", "log.csv", "--model", f"{script}:my_star", "--terms", "summary.nodes"]
    command += ["--budget", 20, "--threads", 1, "--store", "store", "--json", "-"]
    status, out, _ = cli(*command)
    found = json.loads(out)
    assert (found["best"]["model"], found["best"]["parameters"]) == (
        "my_model.py:my_star",
        {"leaves": 4},
    )
    assert str(script.parent) not in out
    assert cli(*shlex.split(found["command"])[1:])[0] == 0
    assert eventlab.read("my_star.parquet").nodes == 5
    script.write_text(MODEL.replace("node: int = 0", "node: int = 9"))
    assert "differs in the code" in cli(*command)[2]


def test_a_files_model_may_be_plain_or_go_unnamed(script):
    assert find("my_model.py").name == find("my_model.py:my-star").name == "my_model.py:my_star"
    assert len(generate("my_model.py:plain")) == 1


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("my_model.py:my_stra", "Did you mean 'my_star'"),
        ("absent.py:f", "Cannot read the model absent.py"),
        ("__init__.py", "__init__.py fails at line 2: ZeroDivisionError"),
        ("empty.py", "as in empty.py:FUNCTION"),
        ("__my_urn__", "no generator '__my_urn__'"),
    ],
)
def test_a_slip_in_naming_a_model(script, cli, name, message):
    script.with_name("__init__.py").write_text("x = 1\n1 / 0\n")
    script.with_name("empty.py").write_text("")
    status, _, errors = cli("generate", name, "-o", "-")
    assert (status, message in errors) == (1, True)


def test_groups_are_those_that_the_reader_makes():
    papers = [[5, 2, 9], [7], [2, 7], [9, 1, 4, 2]]

    def model(rng):
        for year, members in enumerate(papers):
            yield Group(np.array(members), time=year)

    table = {"year": range(4), "authors": [";".join(map(str, each)) for each in papers]}
    read = eventlab.read(table, members="authors", member_sep=";", time="year")
    assert generate(model).fingerprint() == read.fingerprint()
    assert generate(model).time.tolist() == read.time.tolist()
    assert generate(model, events=9).fingerprint() == read.head(9).fingerprint()


def mail(rng):
    yield Node(np.arange(40), floor=np.arange(40) // 10, desk="open")
    yield Node(3, desk="own", share=0.5)
    for _ in range(30):
        sender, *to = rng.choice(30, 4, replace=False)
        yield Group(to, sender=sender)


def test_attributes_follow_their_nodes_into_a_file(monkeypatch, tmp_path):
    def office(rng):
        yield Node([7, 3, 99], floor=[1, 2, 3])
        yield Node(3, desk="own")
        yield Group([7, 5], sender=3)

    log = generate(office)
    assert log.to_polars().select("source", "target").rows() == [("0", "1"), ("0", "2")]
    assert log.node_table.rows() == [("0", 2, "own"), ("1", 1, None), ("2", None, None)]

    monkeypatch.setattr(stream, "_PIECE", 12)
    monkeypatch.setattr("eventlab.generating.batches._GROUPED", 5)
    stream.generate_into(path := tmp_path / "mail.parquet", find(mail), None, 0, {})
    whole, read = generate(mail), eventlab.read(path)
    assert (read.fingerprint(), len(set(read.group))) == (whole.fingerprint(), 30)
    assert read.attributes.rows() == whole.attributes.rows()


@pytest.mark.parametrize(
    ("items", "message"),
    [
        ([Group([1, 2, 1])], "one node twice"),
        ([Group([1, 2]), (1, 2)], "both groups and lone events"),
        ([Group([1, 2], time=1), Group([1, 2])], "some events a time"),
        ([Group([1, 2], time=1), Group([1, 2], time=0)], "go backwards"),
        ([Group(["Ann", "Bo"])], "whole numbers"),
        ([Node([1, 2], age=[3]), (1, 2)], "2 nodes, but 1 of age"),
        ([Node(1, age=3), Node(2, age="old"), (1, 2)], "all text, all numbers"),
        ([Node(1, id=3), (1, 2)], "cannot be called id"),
    ],
)
def test_a_breach_is_named(items, message):
    def model(rng):
        yield from items

    with pytest.raises(EventlabError, match=message):
        generate(model)


def test_a_model_that_ends_early_is_not_said_to_have_reached_its_size():
    @eventlab.generator(size="nodes")
    def stalls(rng, *, nodes: int = 10):
        yield 0, 1

    assert "The model ended after 1 event" in generate(stalls, nodes=9, events=5).origin.remarks[0]


def teams_of(**parameters):
    log = generate("teams", events=30_000, **parameters)
    events = groupby(
        zip(log.group.tolist(), log.source.tolist(), strict=True), lambda each: each[0]
    )
    return [list(dict.fromkeys(node for _, node in team)) for _, team in events][:-1]


@pytest.mark.parametrize(("sizes", "variance"), [("fixed", 0.25), ("poisson", 1.5)])
def test_teams_have_their_size_their_incumbents_and_their_retirement(sizes, variance):
    teams, last, gaps = teams_of(m=3.5, p=0.7, tau=20, sizes=sizes), {}, []
    for step, team in enumerate(teams):
        gaps += [step - last[member] for member in team if member in last]
        last |= dict.fromkeys(team, step)
    counts = np.array(list(map(len, teams)))
    assert (counts.mean(), counts.var()) == pytest.approx((3.5, variance), rel=0.08)
    assert len(gaps) / counts.sum() == pytest.approx(0.7, abs=0.015)
    assert max(gaps) == 20


@pytest.mark.parametrize("q", [0, 0.4, 1])
def test_a_second_incumbent_is_a_past_collaborator_with_chance_q(q):
    known, repeats = defaultdict(set), []
    for one, other in teams_of(m=2, p=0.5, q=q, tau=10**6):
        if one in known and other in known:
            repeats.append(other in known[one])
        known[one].add(other)
        known[other].add(one)
    assert np.mean(repeats) == pytest.approx(q, abs=0.03)


@pytest.mark.parametrize(("p", "low", "high"), [(0.1, 0, 0.1), (0.7, 0.9, 1)])
def test_a_giant_component_emerges_as_incumbents_rise(p, low, high):
    log = generate("teams", p=p, events=20_000)
    assert low <= eventlab.measure(log, "paths").estimate("paths.giant_share").value <= high
