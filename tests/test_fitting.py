"""`fit` and `sweep` as users call them."""

import json
import shlex
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Annotated

import numpy as np
import pytest
from helpers import shared

import eventlab
from eventlab import Estimate, EventlabError, Measurement, Parameter
from eventlab.comparing import as_reference
from eventlab.fitting.terms import without_resampling
from eventlab.report import document
from eventlab.simulations import workers


@pytest.fixture(autouse=True, scope="module")
def _in_this_process():
    """Starting processes would take most of the time here, and has tests of its own."""

    with ThreadPoolExecutor(1) as thread, pytest.MonkeyPatch.context() as patch:
        patch.setattr(workers.LocalWorkers, "start", lambda self: setattr(self, "executor", thread))
        yield


TRUTH = {"rho": 3, "nu": 8, "strategy": "ssw"}
#: A fit with nothing to search.
check = partial(eventlab.fit, fix=TRUTH, budget=10)


@pytest.fixture(scope="module")
def log():
    return eventlab.generate("urn", events=8000, seed=1, **TRUTH)


@pytest.fixture(scope="module")
def fit(log):
    return eventlab.fit(log, budget=200)


@eventlab.generator
def clique(rng, *, people: Annotated[int, Parameter(at_least=2, search=(2, 200))] = 10):
    if people > 100:
        raise ZeroDivisionError("too many")
    while True:
        source = rng.integers(people, size=500)
        yield source, (source + rng.integers(1, people, size=500)) % people


@pytest.mark.long
def test_the_urn_is_adequate_on_its_own_logs_and_mostly_recovered(fit):
    # Like any interval, the equally good miss now and then: about one time in ten.
    logs = (eventlab.generate("urn", events=8000, seed=seed, **TRUTH) for seed in (2, 3))
    fits = [fit, *(eventlab.fit(log, budget=200) for log in logs)]
    assert sum(TRUTH in [c.parameters for c in each.equally_good] for each in fits) >= 2
    assert all(each.adequate and each.equally_good[0] == each.best for each in fits)


def test_json_and_table(fit):
    data, table = json.loads(fit.to_json()), fit.to_pandas()
    assert (data["format"], data["best"]["model"], data["adequate"]) == (2, "urn", True)
    assert sum(each["cost"] for each in data["terms"].values()) == pytest.approx(fit.best.cost)
    assert "mixing.assortativity" in data["not_fitted"]
    assert not set(data["not_fitted"]) & set(eventlab.SIGNATURE)
    assert list(table["rank"]) == list(range(1, len(data["candidates"]) + 1))
    assert table.iloc[0][list(TRUTH)].to_dict() == fit.best.parameters
    assert table["equally_good"].sum() == len(data["equally_good"])
    assert table["replicas"].sum() + fit.best.replicas == 200


def test_the_printed_command_repeats_the_best_run(fit, log, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli(*shlex.split(str(fit).splitlines()[-1])[1:])[0] == 0
    assert eventlab.read("urn.parquet").fingerprint() == fit.best_run.input["fingerprint"]
    assert eventlab.compare(log, "urn.parquet", only="signature").cost < fit.best.cost


def test_the_report_has_the_landscape_and_the_radar(fit):
    from matplotlib.figure import Figure

    for name in ("radar", "landscape.urn strategy=ssw", "profile.urn.nu", "profile.urn.strategy"):
        assert fit.plot(Figure().add_subplot(), figure=name).has_data()
    assert "Beyond the fit" in [each.title for each in document(fit).sections]


def test_the_urn_does_not_fit_raw_coauthorship():
    path = shared("data/EuroVis-author-articles.csv")
    fit = eventlab.fit(path, members="author", member_sep="::", time="year", budget=60)
    assert fit.adequate is False
    assert "does not fit" in str(fit)


def test_models_are_ranked_and_none_wins_by_lacking_a_term(log):
    fit = eventlab.fit(log, ["attachment", "urn"], fix={"strategy": "ssw"}, budget=40)
    urn, attachment = fit.ranking
    assert (urn.model, attachment.best.cost, attachment.adequate) == ("urn", None, False)
    assert "strengthening.paper_exponent" in attachment.best.failure


def test_a_model_that_lacks_a_term_says_so(log):
    fit = eventlab.fit(log, "attachment", budget=20)
    assert (fit.best.cost, fit.adequate, fit.equally_good) == (None, False, [])
    assert "--terms" in str(fit)
    assert document(fit).panels


def test_a_term_that_the_log_lacks_is_left_out():
    log = eventlab.generate("attachment", m=3, closure=0.5, events=4000)
    fit = eventlab.fit(log, ["urn", "attachment"], budget=60)
    assert fit.best.model == "attachment"
    assert list(fit.left_out) == ["strengthening.paper_exponent"]


@pytest.mark.usefixtures("untouched_global_random_state")
def test_any_model_on_any_terms_with_failures():
    log = eventlab.generate(clique, people=37, events=2000)
    fit = eventlab.fit(log, clique, terms="Summary.nodes", budget=80)
    assert (fit.best.parameters, fit.best.cost, fit.adequate) == ({"people": 37}, 0, True)
    assert "ZeroDivisionError: too many" in fit.ranking[0].candidates[-1].failure
    with pytest.raises(EventlabError, match="too many"):
        eventlab.fit(log, clique, fix={"people": 150}, budget=10)


@pytest.mark.parametrize(("term", "expected"), [("resampled.mean", 0), ("resampled.p", 50)])
def test_resampling_is_left_out_unless_a_term_needs_it(log, term, expected):
    used = []

    @eventlab.observable(estimates={"mean": "", "p": ""})
    def resampled(network, *, replicas: int = 50):
        used.append(replicas)
        return Measurement({"mean": Estimate(1.0, 0.1), "p": Estimate(1 / (1 + replicas))})

    reference = as_reference(log)
    plan = reference.plan(resampled)
    quick = without_resampling(plan, [term], reference, reference.measured(plan, 0))
    assert (quick, used) == ([(resampled, {"replicas": expected})], [50, 0])


def test_runs_are_undirected_if_the_log_is(log):
    one, other = (check(replace(log, directed=each)).ranking[0].terms for each in (True, False))
    assert one["clustering.average"] == other["clustering.average"]
    assert one["strengthening.paper_exponent"].model != other["strengthening.paper_exponent"].model


def test_events_cuts_the_log(log):
    assert check(log, events="4e3").to_dict() == check(log.head(4000)).to_dict()


def test_a_saved_result_stands_for_its_log(log, tmp_path):
    eventlab.measure(log, "signature").save(path := tmp_path / "result.json")
    assert check(path).best == check(log).best
    assert "drift with size" in str(check(path, events=4000))


def test_a_published_target_brings_its_own_terms():
    with pytest.raises(EventlabError, match="--events"):
        check("published:aps")
    fit = check("published:aps", events=4000)
    assert tuple(fit.ranking[0].terms) == fit.reference.terms != eventlab.SIGNATURE
    assert fit.best.cost > 0
    assert document(fit).panels


@pytest.mark.parametrize(
    "change",
    [{"seed": 1}, {"events": 4000}, {"budget": 12}, {"terms": "growth"}, {"fix": {"rho": 2}}],
)
def test_a_store_of_other_settings_is_refused(log, tmp_path, change):
    check(log, store=(store := tmp_path / "store"))
    before = store.read_bytes()
    with pytest.raises(EventlabError, match="made for another run"):
        check(log, store=store, **change)
    assert store.read_bytes() == before


def test_a_store_of_another_log_or_format_is_refused(log, tmp_path):
    check(log, store=(store := tmp_path / "store"))
    with pytest.raises(EventlabError, match="differs in the log"):
        check(log.with_events(log.target, log.source), store=store)
    with closing(sqlite3.connect(store)) as database:
        database.execute("PRAGMA user_version = 3")
    with pytest.raises(EventlabError, match="later eventlab"):
        check(log, store=store)


def test_other_files_are_not_taken_for_a_store(log, tmp_path):
    (tmp_path / "notes.txt").write_text("Do not lose this.")
    with closing(sqlite3.connect(tmp_path / "other.db")) as database:
        database.execute("CREATE TABLE calls (caller)")
    for path in list(tmp_path.iterdir()):
        before = path.read_bytes()
        with pytest.raises(EventlabError, match="store"):
            check(log, store=path)
        assert path.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--model urm", "Did you mean 'urn'"),
        ("--fix rh=3", "Did you mean 'rho'"),
        ("--range nu=0:3", "nu must be"),
        ("--terms assortativity", "Did you mean 'mixing.assortativity'"),
        ("--terms growth.edge", "Did you mean 'growth.edge_exponent'"),
        ("--budget 3", "--budget must be"),
        ("--grid --budget 100", "Leave out --budget"),
        ("--store same --json same", "a name of its own"),
    ],
)
def test_slips_are_found_before_the_log_is_read(cli, options, message):
    status, _, errors = cli("fit", "absent.csv", *options.split())
    assert status == 1
    assert message in errors


def test_a_parameter_as_an_option_points_to_fix(cli):
    status, _, errors = cli("sweep", "urn", "--rho", 5)
    assert status == 2
    assert "write --fix rho=VALUE" in errors


def test_threads_and_seed_are_typed_as_other_counts_are(cli):
    assert "Give --vary" in cli("sweep", "urn", "--threads", "1e0", "--seed", "1e1")[2]
    assert "--seed must be a whole number" in cli("sweep", "urn", "--seed", "0.5")[2]


def test_a_log_with_no_term_is_refused(log):
    with pytest.raises(EventlabError, match="none of the terms"):
        check(log.head(20), terms="growth")


def test_each_row_of_a_sweep_can_be_made_again():
    vary = {"m": "1:3", "closure": [0, 1]}
    sweep = eventlab.sweep("attachment", vary, fix={"nodes": 300}, replicas=2, only="clustering")
    table = sweep.to_pandas().query("estimate == 'clustering.average'")
    assert table["seed"].nunique() == len(table) == 12
    for row in table.itertuples():
        log = eventlab.generate(
            "attachment", nodes=300, m=row.m, closure=row.closure, seed=row.seed
        )
        assert eventlab.measure(log, "clustering").estimate(row.estimate).value == row.value
    means = [(m.mean, m.deviation) for m in sweep.means if m.estimate == "clustering.average"]
    expected = table.groupby(["m", "closure"])["value"].agg(["mean", "std"])
    np.testing.assert_allclose(means, expected)


def test_a_sweep_records_failures():
    sweep = eventlab.sweep(clique, {"people": "5,150"}, events=500, replicas=1, only="summary")
    assert list(sweep.to_pandas().query("estimate == 'summary.nodes'")["value"].isna()) == [0, 1]
    assert "1 run failed" in str(sweep)


def test_long_tables_are_cut_in_a_terminal():
    sweep = eventlab.sweep(clique, {"people": "2:71"}, events=50, replicas=1, only="summary")
    assert "60 of 70 settings" in str(sweep)
    log = eventlab.generate(clique, events=50)
    assert "8 of 12;" in str(
        eventlab.fit(log, clique, terms="summary.events", ranges={"people": (2, 13)})
    )


def test_the_sweep_command(cli, tmp_path):
    command = ["sweep", "URN", "--vary", "strategy=fs,ssw", "--vary", "rho=1:2", "--events", "1e3"]
    command += ["--replicas", 2, "--only", "growth", "--store", tmp_path / "store"]
    status, printed, _ = cli(*command, "--out", tmp_path)
    assert (status, "growth.edge_exponent" in printed) == (0, True)
    written = {path.name for path in tmp_path.iterdir()}
    assert {"runs.csv", "means.csv", "growth.edge_exponent.pdf", "report.html"} <= written
    assert cli(*command, "--json", "-")[1] == (tmp_path / "sweep.json").read_text()


def test_a_log_that_lacks_most_terms_is_never_called_adequate():
    found = eventlab.fit(eventlab.generate("urn", events=3), budget=10, threads=1)
    assert found.adequate is None
    assert "supports only 1 term" in str(found)
    assert "This budget tried only" in str(found)


def test_included_candidates_are_run_wherever_they_lie(log):
    include = [TRUTH, {"rho": 40, "strategy": "fs"}, {"rho": 1}]
    space = {"fix": {"nu": 8}, "ranges": {"rho": (1, 2), "strategy": ["ws", "wsw"]}}
    fit = eventlab.fit(log, include=include, budget=80, **space)
    runs = {
        tuple(c.parameters.values()): c.replicas for c in fit.ranking[0].candidates if c.included
    }
    assert runs.keys() == {(3, 8, "ssw"), (40, 8, "fs"), (1, 8, "wsw")}
    assert (min(runs.values()), fit.best.parameters) == (7, TRUTH)
    assert fit.simulations <= 80
    said = " ".join(fit.findings)
    assert "strategy=ssw) is the winner" in said
    assert "not equally good" in said
    assert fit.plot(figure="profile.urn.strategy").has_data()


@pytest.mark.parametrize("search", [{"budget": 600}, {"grid": True}])
def test_a_model_that_can_have_no_cost_is_only_probed(log, search):
    assert eventlab.fit(log, "attachment", **search).simulations <= 8


def test_several_logs_share_simulations_and_get_their_own_answers(log, cli, tmp_path):
    other = eventlab.generate("urn", events=3000, rho=2, nu=8, strategy="ssw")
    options = {"fix": {"nu": 8, "strategy": "ssw"}, "ranges": {"rho": [2, 3]}, "budget": 20}
    logs = [log.head(3000), other, other.head(2000)]
    fits = eventlab.fit_each(logs, store=tmp_path / "store", **options)
    for each, fit in zip(logs, fits, strict=True):
        assert fit.to_dict()["ranking"] == eventlab.fit(each, **options).to_dict()["ranking"]
    assert 40 <= fits.simulations < sum(fit.simulations for fit in fits) == 60
    assert list(fits.to_pandas()["events"]) == [3000, 3000, 2000]
    eventlab.write(other, path := tmp_path / "other.csv")
    status, out, _ = cli("fit", path, path, "--budget", 10, "--include", "rho=2,nu=8")
    assert (status, "other.csv (2)" in out, "where separate fits take 20" in out) == (0, True, True)


@pytest.mark.parametrize(
    "term", ["strengthening.exponent", "attachment.all_degree", "mixing.assortativity"]
)
def test_a_term_beyond_the_signature_is_that_of_measure(log, term):
    short = log.head(3000)
    (found,) = check(short, terms=term).ranking[0].terms.values()
    assert found.reference == eventlab.measure(short, term.partition(".")[0]).estimate(term)
    assert found.agrees


def test_an_undirected_sweep():
    options = {"events": 2000, "replicas": 1, "undirected": True}
    (run,) = eventlab.sweep("urn", {"rho": [3]}, **options).runs
    log, beta = eventlab.generate("urn", rho=3, events=2000, seed=run.seed), eventlab.SIGNATURE[0]
    directed, undirected = (
        eventlab.measure(replace(log, directed=each), "signature").estimate(beta).value
        for each in (True, False)
    )
    assert run.outcome.estimates[beta].value == undirected != directed


@pytest.mark.parametrize("content", [b"x", b"time,source,target\n1,a,b\n", None])
def test_a_store_is_checked_before_the_log_is_read(cli, tmp_path, content):
    if content is None:  # Another program's database, with no table yet.
        with closing(sqlite3.connect(tmp_path / "store")) as database:
            database.execute("PRAGMA user_version = 1")
    else:
        (tmp_path / "store").write_bytes(content)
    before = (tmp_path / "store").read_bytes()
    assert "not a store" in cli("fit", "absent.csv", "--store", tmp_path / "store")[2]
    assert (tmp_path / "store").read_bytes() == before
    assert "no folder" in cli("fit", "absent.csv", "--store", tmp_path / "no/store")[2]


def test_a_store_without_runs_serves_the_mended_command(log, tmp_path):
    with pytest.raises(EventlabError, match="none of the terms"):
        check(log.head(20), terms="growth", store=tmp_path / "store")
    assert check(log, store=tmp_path / "store").best.cost
