import json
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from helpers import ROOT, log_of, random_log, shared, shared_json
from planted_choices import MIXED, planted

import eventlab
from eventlab import EventlabError, explain, plugins
from eventlab.choice import effect_names, model
from eventlab.choice.attributes import Attributes
from eventlab.choice.formula import Formula
from eventlab.choice.likelihood import likelihood
from eventlab.choice.options import split
from eventlab.cli import run
from eventlab.explaining import Explanation
from eventlab.explaining.sentences import findings


@pytest.fixture(scope="module")
def mixed():
    return planted(1, MIXED, new=0.4)


@pytest.fixture(scope="module")
def result(mixed):
    return explain(mixed)


def near(found, value):
    return abs(found.value - value) < 3 * found.error


@pytest.mark.parametrize("case", shared_json("reference/choice.json"))
def test_the_reference_values(case, capsys, monkeypatch):
    monkeypatch.chdir(shared("data"))
    assert run(["explain", *case["arguments"], "--json", "-"]) == 0
    (table,) = json.loads(capsys.readouterr().out)["choices"].values()
    assert list(table["effects"]) == case["arguments"][-1].split(",")
    for key in ("value", "model_error"):
        found = [each[key] for each in table["effects"].values()]
        assert found == pytest.approx(case[key], abs=2e-5)
    assert table["log_likelihood"] == pytest.approx(case["log_likelihood"], abs=1e-3)


@pytest.mark.parametrize("options", ["all", 8])
def test_planted_coefficients_come_back(mixed, options):
    found = explain(mixed, options=options)
    assert list(found["old"].effects) == list(MIXED)
    assert set(found["new"].left_out) == {"log_weight", "pair_recency", "reciprocity"}
    for table in found.values():
        assert table.options == options
        assert all(near(each, MIXED[name]) for name, each in table.effects.items())


@pytest.mark.parametrize("options", ["all", 20])
def test_planted_effects_of_numbers_come_back(options):
    truth = {"repeat": 2.0, "difference:age": -0.1, "partner:age": 0.03}
    table = explain(planted(2, truth), list(truth), choices="all", among="all", options=options)
    assert all(near(each, truth[name]) for name, each in table["all"].effects.items())


@pytest.mark.parametrize("directed", [True, False])
def test_homophily_alone_is_not_taken_for_closure(directed):
    log = planted(3, {"same:team": 3.0}, nodes=400, teams=10, directed=directed)
    assert explain(log, "log_common", choices="new")["new"].effects["log_common"].value > 1
    table = explain(log, "log_common,log_degree,same:team", choices="new")["new"]
    assert table.ranked()[0][0] == "same:team"
    assert near(table.effects["same:team"], 3)
    assert near(table.effects["log_common"], 0)


@pytest.mark.parametrize("directed", [True, False])
def test_linear_attachment_alone_is_not_taken_for_closure(directed):
    log = replace(eventlab.generate("attachment", events=6000, seed=2), directed=directed)
    effects = explain(log, choices="new")["new"].effects
    assert near(effects["log_degree"], 1)
    assert near(effects["log_common"], 0)
    assert near(effects["partner_recency"], 0)


def test_sentences_assert_an_absent_effect_about_one_time_in_twenty():
    said = tried = 0
    for seed in range(16):
        for kind, table in explain(planted(seed, {}, events=500, nodes=50, new=0.5)).items():
            tried += len(table.effects)
            said += sum("times as likely" in each for each in findings(kind, table))
    assert tried > 150
    assert said <= 0.08 * tried


def test_a_few_popular_nodes_do_not_make_their_attributes_a_finding():
    said = by_chooser_alone = 0
    for seed in range(20):
        log = planted(seed, {}, events=700, nodes=60, charm=1.0)
        found = explain(log, "partner:age", choices="all")["all"].effects["partner:age"]
        said += found.clear
        by_chooser_alone += abs(found.value) > 2 * found.error
    assert said <= 3 < 8 <= by_chooser_alone


def test_sentences_are_ranked_and_give_the_ratio(result):
    table = result["new"]
    sentences = list(findings("new", table))
    assert table.ranked()[0][0] == "same:team"
    ratio = np.exp(table.effects["same:team"].value)
    assert sentences[0].startswith(
        f"Sharing the chooser's “team” makes a stranger {ratio:.2f} times"
    )
    doubled = 2 ** table.effects["log_degree"].value
    assert f"twice as many partners makes a stranger {doubled:.2f} times" in " ".join(sentences)


def test_a_gain_is_what_later_choices_lose(mixed, result):
    early = mixed.head(int(0.7 * len(mixed)))

    def bits(names):
        fit = explain(early, names, choices="old")["old"]
        formula = Formula.of(names, Attributes(mixed))
        blocks = [each.options(formula.x(each.facts)) for each in formula.replay("old").blocks()]
        late = likelihood(
            split(blocks, fit.choices)[1], np.array([e.value for e in fit.effects.values()])
        )
        return late.value / len(late.scores) / np.log(2)

    best = bits(list(MIXED))
    for name, each in result["old"].effects.items():
        lost = best - bits([other for other in MIXED if other != name])
        assert each.gain == pytest.approx(lost, abs=1e-4)


def test_a_shape_follows_a_bent_truth():
    log = planted(4, {"difference:age": -0.1}, events=4000)

    @eventlab.effect(columns=["age"])
    def root_gap(chooser, option):
        return np.sqrt(np.abs(chooser["age"] - option["age"]))

    shape = explain(log, root_gap, choices="all", among="all")["all"].effects["root_gap"].shape
    x, value, error, chosen = (np.array(shape[key]) for key in ("x", "value", "error", "chosen"))
    assert len(x) == 8
    assert (np.abs(value + 0.1 * (x**2 - x[chosen.argmax()] ** 2)) <= 3 * error + 0.02).all()


def test_sampling_by_default_adds_under_a_tenth_to_any_error(mixed, result, monkeypatch):
    monkeypatch.setattr(model, "_HELD", 1e6)
    monkeypatch.setattr(model, "_bytes_per_draw", lambda replay: 1e6 / 3)
    monkeypatch.setattr(model, "_FEWEST_DRAWS", 3)
    table = explain(mixed, choices="new")["new"]
    assert table.options > 3
    for name, each in table.effects.items():
        assert each.model_error < 1.1 * result["new"].effects[name].model_error


@pytest.mark.parametrize("options", ["all", 10])
def test_a_log_too_long_to_hold_gives_the_same_fit(mixed, options, monkeypatch):
    held = explain(mixed, options=options)
    monkeypatch.setattr(model, "_HELD", 1e5)
    for kind, table in explain(mixed, options=options).items():
        assert table.share < 1
        assert table.events == held[kind].events
        assert table.log_likelihood == pytest.approx(held[kind].log_likelihood, abs=0.1)
        for name, each in table.effects.items():
            whole = held[kind].effects[name]
            assert abs(each.value - whole.value) < (1e-4 if options == "all" else 0.1) * whole.error
            assert each.error == pytest.approx(whole.error, rel=0.03)


def test_the_same_bytes_on_any_threads_and_another_seed_draws_others(mixed):
    one, two, other = (
        explain(mixed, options=5, seed=seed, threads=threads)
        for seed, threads in [(1, 1), (1, 2), (2, 2)]
    )
    assert one.to_json() == two.to_json()
    assert one["new"].log_likelihood != other["new"].log_likelihood


def test_the_order_within_a_group_does_not_matter():
    log = random_log(5, 1500, 200, groups=True, skew=0.7)
    order = np.lexsort([np.random.default_rng(0).random(len(log)), log.group])
    other = log.with_events(log.source[order], log.target[order], group=log.group)
    one, two = (explain(each).to_pandas()[["value", "error"]] for each in (log, other))
    assert one.to_numpy() == pytest.approx(two.to_numpy(), rel=1e-5)


def test_an_undirected_log_does_not_depend_on_which_end_is_written_first(mixed):
    log = replace(mixed, directed=False)
    swap = np.random.default_rng(0).random(len(log)) < 0.5
    ends = np.where(swap, [log.source, log.target], [log.target, log.source])
    one, two = (explain(each) for each in (log, log.with_events(*ends)))
    assert "reciprocity" not in one.settings["effects"]
    assert one["old"].events < one["old"].choices <= 2 * one["old"].events
    one, two = (each.to_pandas()[["value", "error", "gain"]].to_numpy() for each in (one, two))
    assert one == pytest.approx(two, abs=1e-6)


def test_in_a_two_mode_log_only_targets_are_on_offer():
    pairs = np.random.default_rng(0).integers([0, 100], [100, 130], size=(1500, 2))
    table = explain(log_of(pairs, bipartite=True), choices="all", among="all")["all"]
    assert table.blind_log_likelihood == pytest.approx(-1500 * np.log(30))
    assert list(table.effects) == ["log_weight", "log_degree", "pair_recency", "partner_recency"]


def test_missing_values_do_not_weaken_homophily():
    log = planted(6, {"same:team": 2.5}, teams=2, events=4000)
    log = replace(log, node_table=log.node_table[30:])
    assert explain(log.head(300)).settings["effects"][-2:] == ["same:team", "unknown:team"]
    assert "Add the effect unknown:team" in explain(log.head(300), "same:team").notes[0]
    table = explain(log, "same:team,unknown:team", choices="all")["all"]
    assert near(table.effects["same:team"], 2.5)
    assert "unknown" not in " ".join(findings("all", table))


def test_a_missing_number_is_not_taken_for_0():
    truth = {"partner:age": 0.05, "difference:age": -0.05}
    log = planted(8, truth)
    table = explain(replace(log, node_table=log.node_table[30:]), list(truth), choices="all")["all"]
    assert all(near(table.effects[name], value) for name, value in truth.items())


def test_which_columns_are_taken_for_categories(mixed):
    row = pl.int_range(pl.len())
    table = mixed.node_table.with_columns(
        name=pl.format("N{}", row), floor=row % 5 * 1.0, year=row % 60
    )
    found = explain(replace(mixed.head(600), node_table=table), choices="new")
    assert found.settings["effects"][-2:] == ["same:team", "same:floor"]
    assert "“age”, “name” and “year”" in found.notes[0]


def test_an_effect_of_ones_own_equals_the_built_in(mixed, result):
    def mate(chooser, option):
        return chooser["team"] == option["team"]

    names = [mate if name == "same:team" else name for name in MIXED]
    for kind, table in explain(mixed, names).items():
        assert table.effects["mate"].value == pytest.approx(result[kind].effects["same:team"].value)


def test_an_installed_effect_is_found_by_name(mixed, tmp_path, monkeypatch):
    (tmp_path / "owing.py").write_text(
        "import eventlab\n@eventlab.effect\ndef owed(sent, received):\n    return received > sent\n"
    )
    (about := tmp_path / "owing-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: owing\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[eventlab.effects]\nowed = owing:owed\n")
    monkeypatch.syspath_prepend(tmp_path)
    plugins._registered.cache_clear()
    try:
        assert "owed" in effect_names()
        assert list(explain(mixed, "repeat,Owed", choices="old")["old"].effects) == [
            "repeat",
            "owed",
        ]
    finally:
        plugins._registered.cache_clear()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"effects": "log_degre"}, "Did you mean 'log_degree'"),
        ({"effects": "same:teem"}, "Did you mean 'team'"),
        ({"effects": "same"}, "needs a column"),
        ({"effects": "sane:team"}, "Did you mean 'same'"),
        ({"effects": "difference:team"}, "needs numbers"),
        ({"effects": ""}, "names no effect"),
        ({"effects": "repeat", "choices": "new"}, "repeat is the same for all strangers"),
        ({"effects": lambda degre: degre}, "Did you mean 'degree'"),
        ({"effects": lambda common: np.log(common)}, "a finite number"),
        ({"effects": lambda degree: degree.nothing}, "failed. AttributeError"),
        ({"choices": "nwe"}, "Did you mean 'new'"),
        ({"among": "everyone"}, "Choose from: seen, all"),
        ({"options": 0}, "--options takes 'all'"),
    ],
)
def test_a_slip_gets_a_clear_error(mixed, arguments, message):
    with pytest.raises(EventlabError, match=message):
        explain(mixed.head(400), **arguments)


def test_a_log_or_a_table_that_cannot_serve_gets_a_clear_error(mixed):
    with pytest.raises(EventlabError, match="Too few choices: “new” needs 20 choices; has"):
        explain(mixed.head(15))
    with pytest.raises(EventlabError, match="needs a node table"):
        explain(replace(mixed, node_table=None), "same:team")
    with pytest.raises(EventlabError, match=r"--nodes lists only \d+ of the log's 150 nodes"):
        explain(replace(mixed, node_table=mixed.node_table[:50]))


def test_an_effect_that_separates_is_named_and_left_out():
    log = planted(7, {"same:team": 60.0}, events=800)
    table = explain(log, choices="new")["new"]
    assert "separates the data" in table.left_out["same:team"]
    assert "same:team" not in table.effects
    with pytest.raises(EventlabError, match="same:team separates the data"):
        explain(log, "same:team")


def test_one_chooser_gives_no_error_and_no_claim():
    targets = np.random.default_rng(0).zipf(1.5, 400) % 30 + 1
    found = explain(log_of([(0, each) for each in targets]))
    assert found["new"].reason == "needs 20 choices; has 0"
    assert found["old"].effects["log_weight"].error is None
    assert "times as likely" not in str(found)
    assert json.loads(found.to_json())


def test_the_command_writes_everything_and_no_id(mixed, tmp_path, capsys):
    named = pl.format("person-{}", pl.col("source")), pl.format("person-{}", pl.col("target"))
    mixed.to_polars().select(source=named[0], target=named[1]).write_csv(tmp_path / "log.csv")
    nodes = mixed.node_table.with_columns(id="person-" + pl.col("id")).rename({"team": "<b>"})
    nodes.write_csv(tmp_path / "nodes.csv")
    files = [str(tmp_path / each) for each in ("log.csv", "nodes.csv", "out")]
    assert (
        run(["explain", files[0], "--nodes", files[1], "--choices", "new", "--out", files[2]]) == 0
    )
    printed = capsys.readouterr().out
    page, saved = ((tmp_path / "out" / n).read_text() for n in ("report.html", "explanation.json"))
    assert "times as likely to be chosen" in printed
    assert "same:&lt;b&gt;" in page
    assert "same:<b>" not in page
    assert "person-" not in printed + page + saved
    assert str(tmp_path) not in page + saved
    assert (tmp_path / "out" / "new.log_degree.png").exists()
    again = Explanation.from_dict(json.loads(saved))
    assert (again.to_json(), f"{again}\n") == (saved, printed)


def test_the_readers_warnings_are_repeated(mixed):
    origin = replace(mixed.origin, record={"warnings": ["The last line was cut short."]})
    assert "The last line was cut short." in str(explain(mixed.head(500).with_origin(origin)))


def test_a_stored_explanation_of_format_1_opens_whole():
    stored = (ROOT / "tests/stored/explanation-1.json").read_text()
    opened = Explanation.from_dict(json.loads(stored))
    assert opened.to_json() == stored
    assert "Sharing the chooser's “team”" in str(opened)
    assert opened.plot(figure="new.log_degree").get_xlabel() == "Partners"
