"""What the core does for every model."""

import ast
import itertools
import json
import pickle
import re
import shlex
import signal
import subprocess
import sys
import tracemalloc
from typing import Annotated, Literal

import numpy as np
import pyarrow.parquet as pq
import pytest
from helpers import ROOT

import eventlab
from eventlab import EventlabError, Parameter, generate, generator
from eventlab.generating import command_for, find, stream
from eventlab.testing import check_generator

MODELS = ["urn", "reaction-diffusion", "attachment", "activity-driven"]


def yielding(*items):
    """A model that yields these, and ends."""

    def fixed(rng):
        yield from items

    return fixed


def rows(log):
    return log.to_polars().rows()


def test_single_events_and_arrays_mix_and_nodes_are_numbered_by_appearance():
    model = yielding((0, 70, 5), (np.array([0.5, 2]), [5, 9], [70, 5]), (3, 10**6, np.int8(9)))
    log = generate(model, events=4)
    assert rows(log) == [(0, "0", "1"), (0.5, "1", "0"), (2, "2", "1"), (3, "3", "2")]
    assert (log.nodes, log.directed, log.source.dtype) == (4, True, np.int32)


def test_a_model_is_stopped_at_its_last_wanted_event():
    def counting(rng):
        for step in itertools.count(1):
            asked.append(step)
            yield 0, step

    asked = []
    assert len(generate(counting, events="2_500")) == asked[-1] == 2500
    assert len(generate(counting)) == 100_000


@pytest.mark.parametrize(
    ("items", "complaint"),
    [
        ([(0, 1), (2, 2)], "event 2 is a self-loop"),
        ([(0, -1)], "whole numbers"),
        ([(0, 2**31)], "whole numbers"),
        ([("a", "b")], "whole numbers"),
        ([(0.5, 1)], "whole numbers"),
        ([(2, 0, 1), (1, 0, 1)], "backwards"),
        ([([2], [0], [1]), ([1], [0], [1])], "backwards"),
        ([(np.nan, 0, 1)], "finite"),
        ([(0, 1), (1, 0, 1)], "others none"),
        ([([0], [1]), ([1], [0], [1])], "others none"),
        ([([0, 1], [1])], "must yield"),
        ([7], "must yield"),
        ([np.array([[0, 1], [2, 3]])], "must yield"),
        ([], "no events"),
    ],
)
def test_bad_events_are_refused(items, complaint):
    with pytest.raises(EventlabError, match=f"'fixed' is broken.*{complaint}"):
        generate(yielding(*items))


def test_a_models_own_failure_keeps_its_place_and_its_traceback():
    def dividing(rng):
        yield 0, 1 // 0

    with pytest.raises(
        EventlabError, match=r"ZeroDivisionError.*test_generating.py, line"
    ) as caught:
        generate(dividing)
    assert isinstance(caught.value.__cause__, ZeroDivisionError)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rho": 0}, "rho must be a whole number ≥ 1"),
        ({"nu": 2.5}, "nu must be a whole number"),
        ({"strategy": "sw"}, "one of ws, wsw, fsw, fs, asw, ssw"),
        ({"rhoo": 3}, "Did you mean 'rho'"),
        ({"events": 0}, "events must be a whole number ≥ 1"),
        ({"seed": -1}, "seed must be a whole number ≥ 0"),
    ],
)
def test_bad_arguments_name_what_is_allowed(options, message):
    with pytest.raises(EventlabError, match=message):
        generate("urn", **options)


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda rng, events, rho=1: 0, {}, "after a"),
        (lambda rng, *, seed=1: 0, {}, "cannot have a parameter 'seed'"),
        (lambda rng, *, nodes=1.0: 0, {"size": "nodes"}, "one of its int parameters"),
    ],
)
def test_bad_declarations_are_refused(function, options, message):
    with pytest.raises(EventlabError, match=message):
        generator(**options)(function)


@pytest.mark.parametrize("name", MODELS)
def test_built_in_models_keep_the_contract(name):
    check_generator(name)


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("events", [1, 130_001])
def test_every_model_makes_exactly_the_events_asked_for(name, events):
    assert len(generate(name, events=events, **find(name).resolve({}))) == events


@pytest.mark.parametrize("name", ["attachment", "reaction_diffusion"])
def test_a_growing_model_stops_at_whichever_limit_comes_first(name):
    assert generate(name).nodes == 20_000
    assert len(generate(name, nodes=100, events=50)) == 50
    log = generate(name, nodes=100, events=10**12)
    assert log.nodes == 100
    assert "reached nodes=100" in log.origin.remarks[0]


@pytest.mark.parametrize(
    "options",
    [
        {"model": "urn", "events": 10**13},
        {"model": "attachment", "nodes": 2e9, "m": 1000, "closure": 0.5},
        {"model": "reaction-diffusion", "nodes": 2e9, "m": 1000},
        {"model": "activity-driven", "nodes": 10**6, "beta": 0, "events": 10**13},
    ],
)
def test_a_run_that_cannot_fit_is_refused(options):
    with pytest.raises(EventlabError, match=r"needs about .* GB of memory"):
        generate(**options)


@pytest.mark.parametrize("size", [None, "batches"])
def test_a_long_run_is_kept_on_disk(monkeypatch, size):
    def ping_pong(rng, *, batches=200):
        source = np.arange(10_000) % 2
        yield from itertools.repeat((source, 1 - source), batches)

    model = generator(size=size)(ping_pong)
    generate(model, events=1)
    monkeypatch.setattr("eventlab.runtime.memory.LARGEST_IN_MEMORY", 100_000)
    tracemalloc.start()
    log = generate(model, events=None if size else 2_000_000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(log) == 2 * log.source.sum() == 2_000_000


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("clock", [None, lambda step: step, lambda step: max(step, 1.5 * step - 9)])
def test_a_log_written_as_it_goes_is_the_whole_log(monkeypatch, tmp_path, ending, clock):
    @generator(size="steps")
    def wander(rng, *, steps=30):
        for step in range(steps):
            ends = rng.integers(50, size=5), rng.integers(50, 99, size=5)
            yield (np.full(5, clock(step)), *ends) if clock else ends

    monkeypatch.setattr(stream, "_PIECE", 12)
    log, path = generate(wander), tmp_path / f"a.{ending}"
    assert stream.generate_into(path, wander, None, 0, {}) == (150, log.nodes, ())
    assert rows(eventlab.read(path)) == rows(log)
    if ending == "parquet":
        saved = json.loads(pq.read_schema(path).metadata[b"eventlab"])
        assert saved["record"] == log.origin.record


def test_a_log_that_cannot_fit_on_the_disk_is_refused_at_once(cli, tmp_path):
    status, _, err = cli(
        "generate", "activity-driven", "--nodes", 9, "--events", 1e17, "-o", tmp_path / "a.csv"
    )
    assert status
    assert "Ask for fewer events" in err
    assert not list(tmp_path.iterdir())


def test_the_first_events_are_printed_before_the_last_are_made(monkeypatch, capsys):
    @generator
    def watching(rng):
        yield from itertools.repeat((np.zeros(5, int), np.ones(5, int)), 3)
        assert capsys.readouterr().out.startswith("time,source,target\n1,0,1\n")

    monkeypatch.setattr(stream, "_PIECE", 5)
    assert stream.generate_into("-", watching, 99, 0, {}).events == 15


def test_models_travel_to_other_processes():
    import cloudpickle

    assert len(sent := pickle.dumps(find("urn"))) < 200
    assert pickle.loads(sent) == find("urn")
    local = pickle.loads(cloudpickle.dumps(generator(yielding((3, 4)))))
    assert rows(generate(local, events=1)) == [(1, "0", "1")]


@pytest.mark.parametrize("name", MODELS)
def test_a_log_records_the_command_that_repeats_it(cli, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    log = generate(name, events=500, seed=2**63 + 1)
    made = log.origin.record["made_by"]
    command = command_for(made["model"], made["parameters"], made["events"], made["seed"])
    assert cli(*shlex.split(command)[1:])[0] == 0
    again = eventlab.read(f"{name}.parquet")
    assert rows(again) == rows(log) != rows(generate(name, events=500))
    assert again.origin.record["made_by"] == made


def test_the_command_line_takes_what_people_type(cli):
    status, out, _ = cli("generate", "URN", "--strategy", "SSW", "--events", "1e2", "-o", "-")
    assert status == 0
    assert out == generate("urn", strategy="ssw", events=100).to_polars().write_csv()


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("generate", "Name a model first"),
        ("generate urm -o -", "Did you mean 'urn'"),
        ("generate urn --rho 0 -o -", "rho must be a whole number ≥ 1"),
        ("generate urn --rh 1 -o -", "--rho"),
        ("generate urn", "--output"),
        ("generate urn --events 1e9 -o log.txt", "Cannot tell the format"),
        ("list generaters", "Did you mean 'generators'"),
    ],
)
def test_mistakes_on_the_command_line_get_one_line(cli, typed, message):
    status, out, err = cli(*typed.split())
    assert (status > 0, out, err.count("\n")) == (True, "", 1)
    assert message in err


def test_help_and_the_list_come_from_the_declarations(cli):
    assert "Default: wsw" in " ".join(cli("generate", "urn", "--help")[1].split())
    status, out, _ = cli("list")
    assert status == 0
    assert "broken" not in out
    assert all(word in out for word in (*MODELS, "rho=5", "taylor", "konect", "rewire", "twitter"))


def test_help_loads_no_numerical_library():
    code = "import sys, eventlab.cli as c; c.run(['generate', '--help']); print(list(sys.modules))"
    out = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "'eventlab_generators.urn'" in out
    assert "'numpy'" not in out


def test_an_interrupted_run_leaves_nothing(tmp_path):
    command = [sys.executable, "-m", "eventlab", "generate", "reaction-diffusion", "--nodes", "3e6"]
    with subprocess.Popen([*command, "-o", "log.csv"], cwd=tmp_path, stderr=subprocess.PIPE) as run:
        while b"Generating" not in (line := run.stderr.readline()):
            assert line
        run.send_signal(signal.SIGINT)
    assert run.returncode == 130
    assert not list(tmp_path.iterdir())


def unseeded(rng):
    """Has a generator of its own."""
    while True:
        yield 0, np.random.default_rng().integers(1, 9)


def global_draws(rng):
    """Draws from the global generator."""
    while True:
        yield 0, np.random.randint(1, 9)  # noqa: NPY002


def short(rng, *, kind: Annotated[Literal["a", "b"], Parameter(search=True)] = "a"):
    """Ends early for one choice."""
    yield from itertools.repeat((0, 1), 10**9 if kind == "a" else 5)


def looks_ahead(rng, events):
    """Depends on its length."""
    yield from itertools.cycle([(0, 1), (1, 0)] if events > 1000 else [(0, 1)])


def wide(rng, *, p: Annotated[float, Parameter(at_most=1, search=(0, 2))] = 0.5):
    """Searches past its bound."""
    yield from itertools.repeat((0, 1))


@pytest.mark.parametrize(
    ("model", "complaint"),
    [
        (unseeded, "two logs from one seed"),
        (global_draws, "global random state"),
        (short, r"kind=b\) ended after 5"),
        (looks_ahead, "not the start of a long one"),
        (wide, "p must be a number ≤ 1"),
        (yielding((0, 1)), "needs a docstring"),
    ],
)
def test_check_generator_finds_each_breach(model, complaint):
    with pytest.raises(AssertionError, match=complaint):
        check_generator(model)


def test_the_built_in_models_use_only_the_helpers_that_the_docs_name():
    documented = (ROOT / "docs/plugins.md").read_text()
    for path in (ROOT / "generators").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                assert all(each.name.partition(".")[0] != "eventlab" for each in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "eventlab":
                for name in (each.name for each in node.names):
                    exported = node.module == "eventlab" and name in eventlab.__all__
                    assert exported or re.search(rf"`{node.module}\.{name}\b", documented), name
