"""Saved fits, sweeps, comparisons and stores open whole, whichever release wrote them."""

import json
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from helpers import ROOT

import eventlab
from eventlab import EventlabError
from eventlab.report import document

STORED = ROOT / "tests/stored"
BETA = "strengthening.paper_exponent"
#: What the stored fits and sweeps were made with.
FIT = {"fix": {"strategy": "ssw"}, "ranges": {"rho": [2, 3], "nu": [7, 8]}, "budget": 30}
SWEEP = {"vary": {"nu": [2, 4]}, "events": 3000, "replicas": 2, "only": "strengthening"}


class Counting(ThreadPoolExecutor):
    def __init__(self):
        super().__init__(1)
        self.replicas = []

    def submit(self, function, simulation):
        self.replicas.append(simulation.replica)
        return super().submit(function, simulation)


@pytest.fixture
def executor():
    with Counting() as counting:
        yield counting


@pytest.fixture(scope="module")
def log():
    return eventlab.generate("urn", rho=3, nu=8, strategy="ssw", events=3000, seed=1)


@pytest.fixture(scope="module")
def fit(log):
    with Counting() as executor:
        return eventlab.fit(log, executor=executor, **FIT)


def stored_runs(path):
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute("SELECT parameters, replica, outcome FROM simulations")
        return {(name, at): json.loads(outcome)["estimates"] for name, at, outcome in rows}


def test_a_fits_store_of_format_1_resumes_with_every_run(log, fit, executor, tmp_path):
    store = shutil.copy(STORED / "store-1-fit.sqlite", tmp_path)
    before = stored_runs(store)
    resumed = eventlab.fit(log, store=store, executor=executor, **FIT)
    assert (resumed.best, resumed.adequate) == (fit.best, fit.adequate)
    after = stored_runs(store)
    for key, estimates in before.items():
        assert after[key][BETA] == estimates["strengthening.exponent"]
        assert "strengthening.exponent" not in after[key]
    # The runs whose graphs are now checked were made again, and only once.
    assert 0 < len(executor.replicas) < len(before)
    executor.replicas.clear()
    assert eventlab.fit(log, store=store, executor=executor, **FIT).to_json() == resumed.to_json()
    assert executor.replicas == []


def test_a_sweeps_store_of_format_1_gains_the_new_estimator(executor, tmp_path):
    store = shutil.copy(STORED / "store-1-sweep.sqlite", tmp_path)
    then = [each["strengthening.exponent"]["value"] for each in stored_runs(store).values()]
    rows = eventlab.sweep("urn", store=store, executor=executor, **SWEEP).to_pandas()
    values = rows.groupby("estimate")["value"].apply(sorted)
    assert values[BETA] == sorted(then) != values["strengthening.exponent"]


def test_a_store_of_format_1_that_is_refused_stays_as_it_was(log, executor, tmp_path):
    store = shutil.copy(STORED / "store-1-fit.sqlite", tmp_path / "store")
    with pytest.raises(EventlabError, match=f"Give --terms {BETA},"):
        eventlab.fit(log, terms="strengthening.exponent", store=store, executor=executor, **FIT)
    with pytest.raises(EventlabError, match=r"Give --set closure\.start="):
        eventlab.fit(log, settings={"closure.start": 0.1}, store=store, executor=executor, **FIT)
    assert store.read_bytes() == (STORED / "store-1-fit.sqlite").read_bytes()


def test_a_store_of_format_2(log, fit, executor, tmp_path):
    store = shutil.copy(STORED / "store-2.sqlite", tmp_path)
    assert eventlab.fit(log, store=store, executor=executor, **FIT).best == fit.best
    assert len(executor.replicas) <= len(stored_runs(store)) - FIT["budget"]


def test_a_result_of_format_1_is_fitted_and_compared_on_the_papers_statistics(log, executor):
    saved = eventlab.load(STORED / "comparison-1.json").sides[0].result
    assert eventlab.compare(saved, log).terms == dict.fromkeys(eventlab.SIGNATURE, 0)
    found = eventlab.fit(saved, executor=executor, **FIT)
    then = json.loads((STORED / "fit-1.json").read_text())["best"]
    assert (found.best.parameters, found.best.cost) == (
        then["parameters"],
        pytest.approx(then["cost"]),
    )
    with pytest.raises(EventlabError, match=f"though {BETA} was"):
        eventlab.fit(saved, terms="strengthening.exponent", executor=executor, **FIT)


def holds(whole, part):
    """Whether `whole` has everything in `part`, with β under its present name."""
    if isinstance(part, dict):
        renamed = {eventlab.results.migrations.name_from_format_1(k): v for k, v in part.items()}
        return all(holds(whole[key], each) for key, each in renamed.items() if key != "format")
    if isinstance(part, list):
        return len(whole) >= len(part) and all(map(holds, whole, part, strict=False))
    return whole == (BETA if part == "strengthening.exponent" else part)


@pytest.mark.parametrize("name", ["fit", "comparison", "sweep"])
def test_json_of_format_1(name):
    then = json.loads((STORED / f"{name}-1.json").read_text())
    loaded = eventlab.load(STORED / f"{name}-1.json")
    then.pop("results", None)  # A result's own migration has its own tests.
    assert holds(json.loads(loaded.to_json()), then)
    assert BETA in str(loaded)
    assert document(loaded).panels
    assert len(loaded.to_pandas())


@pytest.mark.parametrize("name", ["fit", "comparison", "sweep"])
def test_json_of_format_2(name):
    path = STORED / f"{name}-2.json"
    assert json.loads(eventlab.load(path).to_json()) == json.loads(path.read_text())


def test_what_is_saved_comes_back_the_same(log, fit, executor, tmp_path):
    @eventlab.generator
    def star(rng, *, seed_size: int = 3, events_each: bool = False):
        for leaf in range(1, 200):
            yield 0, 1 + leaf % seed_size

    results = [
        fit,
        eventlab.fit_each([log, log], executor=executor, **FIT),
        eventlab.compare(log, log.head(900), "published:twitter", only="signature,summary"),
        eventlab.sweep(
            star, {"seed_size": [0, 4]}, only="summary", executor=executor, undirected=True
        ),
    ]
    for result in results:
        result.save(path := tmp_path / f"{type(result).__name__}.json")
        loaded = eventlab.load(path)
        assert (type(loaded), str(loaded)) == (type(result), str(result))
        assert loaded.to_json() == result.to_json()
        assert [p.name for p in document(loaded).panels] == [
            p.name for p in document(result).panels
        ]


def test_loading_runs_no_script_that_the_file_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "model.py").write_text("open('ran', 'w')")
    text = (STORED / "sweep-2.json").read_text().replace('"urn"', '"model.py:urn"')
    (tmp_path / "sweep.json").write_text(text)
    assert "model.py:urn" in str(eventlab.load("sweep.json"))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[1]", "not a result"),
        ('{"format": 2, "version": "1", "means": []}', "damaged"),
        ('{"format": 9, "version": "9", "equally_good": []}', "later eventlab"),
    ],
)
def test_a_file_that_cannot_be_loaded(tmp_path, text, message):
    (tmp_path / "odd.json").write_text(text)
    with pytest.raises(EventlabError, match=message):
        eventlab.load(tmp_path / "odd.json")
