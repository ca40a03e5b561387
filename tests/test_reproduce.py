"""The reproduction runs from end to end at tiny sizes, and its verdicts follow its rules."""

import json
import runpy

import pytest
from helpers import ROOT
from matplotlib.figure import Figure

import eventlab

FIGURES = [*(f"ubaldi-{n}" for n in (1, 2, 4, 5, 6)), *(f"li-{n}" for n in range(1, 7))]


@pytest.fixture
def reproduce(monkeypatch):
    folder = ROOT / "examples" / "reproduce"
    monkeypatch.syspath_prepend(folder)

    def run(*arguments):
        tiny = ["--scale", "0.0001", "--threads", "1"]
        monkeypatch.setattr("sys.argv", ["run.py", *map(str, arguments), *tiny])
        runpy.run_path(str(folder / "run.py"), run_name="__main__")

    return run


@pytest.fixture
def drawn(monkeypatch):
    """The figures, by name. Only one is rendered, since that would be most of the test's time."""
    figures, save = {}, Figure.savefig

    def keep(figure, path, **options):
        figures[path.stem] = figure
        if path.stem == "li-3":
            save(figure, path, **options)

    monkeypatch.setattr(Figure, "savefig", keep)
    return figures


def rows(folder, part):
    kept = json.loads((folder / f"{part}.json").read_text(encoding="utf-8"))["rows"]
    return {(row["subject"], row["claim"]): row for row in kept}


def test_a_tiny_run_writes_every_figure_and_row(tmp_path, reproduce, drawn):
    logs, out = tmp_path / "logs", tmp_path / "out"
    logs.mkdir()
    # A chain has no triangle, no repeat and no hub. Its columns can be read only with options.
    chain = "".join(f"x,{n},y,{n + 1}\n" for n in range(300))
    (logs / "a|chain.csv").write_text("p,one,q,two\n" + chain)
    (logs / "options.toml").write_text('["a|chain.csv"]\nsource = "one"\ntarget = "two"\n')
    (logs / "empty.csv").touch()
    eventlab.write(eventlab.generate("urn", events=3000), logs / "urn.csv")

    reproduce(out, "--logs", logs)
    assert set(drawn) == set(FIGURES)
    assert (out / "li-3.png").exists()
    empty = [ax.get_title() for each in drawn.values() for ax in each.axes if not ax.has_data()]
    assert all("phone" in title for title in empty)  # That urn has only a few dozen nodes yet.

    assert rows(out, "rows")["ssw 6/15", "Edges"]["holds"] is False  # The runs are far too short.
    assert rows(out, "facts")["aps: ssw 6/15", "Misses the log's c, OO, OC, NO, NC"]["holds"]
    assert rows(out, "fits")["aps: ssw 6/15", "No urn fits the log"]["holds"]
    assert rows(out, "li")["φ0 = 0.01, 0.1, 0.3, 1", "r turns negative as m grows"]["holds"]
    real = rows(out, "logs")
    assert real["urn.csv", "Broad activity and degree"]["holds"]
    assert real["urn.csv", "Memory"]["holds"]
    assert real["a|chain.csv", "Memory"]["holds"] is False
    assert real["a|chain.csv", "Small world"]["holds"] is False
    assert real["a|chain.csv", "Ties strengthen"]["holds"] is None

    table = (out / "table.md").read_text(encoding="utf-8")
    assert table.count("## ") == 5
    assert "| a\\|chain.csv |" in table
    assert "| empty.csv | all: not read |" in table

    # A later run keeps the rows of the parts that it leaves out.
    (out / "table.md").unlink()
    reproduce(out, "--only")
    assert (out / "table.md").read_text(encoding="utf-8") == table


def test_options_for_a_log_that_is_not_there_are_refused(tmp_path, reproduce):
    (tmp_path / "options.toml").write_text("[calls.csv]\nundirected = true\n")
    with pytest.raises(SystemExit, match="quoted file name"):
        reproduce(tmp_path / "out", "--logs", tmp_path)
