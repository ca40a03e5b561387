import csv
import json
import os
import re
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from html.parser import HTMLParser

import matplotlib as mpl
import numpy as np
import pytest
from helpers import ROOT, random_log
from matplotlib.figure import Figure as Sheet

import eventlab
from eventlab import Estimate, EventlabError, Figure, Measurement, Result, Series
from eventlab.events import Origin
from eventlab.report import Table, document, pictures
from eventlab.report.canvas import house_style, sheet
from eventlab.report.terminal import as_text
from eventlab.runtime.threads import using_threads

#: Markup for a page, for matplotlib and for a spreadsheet.
ODD = "_<script>x</script>$\\no{$^2"
FORMULA = "=1+1/../../x"


@pytest.fixture(scope="module")
def log():
    return random_log(1, 4000, 500)


@pytest.fixture(scope="module")
def everything(log):
    return eventlab.measure(log, settings={"tails.replicas": 0})


@pytest.fixture(scope="module")
def typed(log):
    named = replace(
        log,
        type=(log.source % 2).astype(np.int32),
        type_names=(ODD, FORMULA),
        origin=Origin({"source": ODD}, remarks=("Node SECRET is a hub.",)),
    )
    return eventlab.measure(named, only="taylor,clustering", by="type")


@pytest.fixture(scope="module")
def typed_files(typed, tmp_path_factory):
    """A scratch folder, and the files exported to a new one two levels below it."""
    root = tmp_path_factory.mktemp("typed")
    return root, typed.export(root / "a" / "b", threads=1)


@pytest.fixture(scope="module")
def typed_page(typed_files):
    return typed_files[0] / "a" / "b" / "report.html"


@pytest.fixture(scope="module")
def banded(log):
    return eventlab.measure(log, only="growth,clustering", null="times")


@pytest.fixture
def log_file(log, tmp_path):
    eventlab.write(log, tmp_path / "log.csv")
    return tmp_path / "log.csv"


class Page(HTMLParser):
    """A page's tags, the addresses in them, and its text inside and outside of figures."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text, self.drawn, self.inside = [], [], "", [], False
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.addresses += [value for key, value in attributes if key.endswith(("href", "src"))]
        self.inside |= tag == "svg"

    def handle_endtag(self, tag):
        self.inside &= tag != "svg"

    def handle_data(self, data):
        if self.inside:
            self.drawn.append(data)
        else:
            self.text += data


def page_of(result, tmp_path):
    result.report(tmp_path / "page.html", threads=1)
    return Page((tmp_path / "page.html").read_text("utf-8"))


@pytest.mark.parametrize(("columns", "most_lines"), [(100, 40), (80, 45)])
def test_every_observable_fits_one_screen(everything, monkeypatch, columns, most_lines):
    monkeypatch.setenv("COLUMNS", str(columns))
    lines = str(everything).splitlines()
    assert len(lines) <= most_lines
    assert max(map(len, lines)) <= columns
    assert set(everything) <= {line.partition(" ")[0] for line in lines}


def test_a_few_observables_show_errors_reasons_and_bands(log, banded):
    assert re.search(r"transitivity +0\.\d+ ± 0\.\d+ +conserved", str(banded))
    assert re.search(r"edge_exponent .* 0\.\d+ to 0\.\d+ +0\.05", str(banded))
    assert "needs 100 nodes" in str(eventlab.measure(log.head(50), only="taylor"))
    assert "Not measured: needs 100" in str(eventlab.measure(log.head(50), skip="tails"))


def test_a_wide_table_is_folded_and_loses_nothing():
    cells = [f"{column}.2345 ± 0.0001" for column in range(12)]
    text = as_text([Table(["name", *"abcdefghijkl"], [["row\x1b[2J", *cells]], "l" + "r" * 12)], 60)
    assert max(map(len, text.splitlines())) <= 60
    assert all(cell in text for cell in cells)
    assert "\x1b" not in text


def test_a_page_has_every_figure_and_needs_no_network(everything, tmp_path):
    page = page_of(everything, tmp_path)
    panels = document(everything).panels
    assert page.tags.count("svg") == page.tags.count("figcaption") == len(panels) > 30
    assert all(panel.caption for panel in panels)
    assert all(address.startswith("#") for address in page.addresses)
    assert page.text.index("Findings") < page.text.index("Figure 1") < page.text.index("Ubaldi, R")
    assert everything.input["fingerprint"] in page.text
    assert "sup" in page.tags
    assert not re.search(r"<sup>|\^\d", page.text)


def test_the_docs_name_every_column_of_every_curve(everything):
    section = (ROOT / "docs/observables.md").read_text("utf-8").split("## Curves")[1]
    common, _, *rows = re.split(r"^\| (?=`|observable)", section.split("\n## ")[0], flags=re.M)
    about = {row.split("`")[1]: common + row for row in rows}
    for name, measurement in everything.items():
        columns = {column for curve in measurement.columns.values() for column in curve}
        for column in columns:
            assert column.endswith("_fit") or f"`{column}`" in about[name], (name, column)


def test_no_label_or_legend_is_cut_off(everything):
    overlay = eventlab.compare(everything, everything, names=["a" * 99, "b"], only="signature")
    with house_style():
        for panel in document(everything).panels + document(overlay).panels:
            figure = sheet(panel)
            (left, bottom), (right, top) = figure.get_tightbbox().get_points()
            width, height = figure.get_size_inches()
            assert min(left, bottom, width - right, height - top) > -0.02, panel.name


def test_users_text_stays_text(typed, typed_page):
    page = Page(typed_page.read_text("utf-8"))
    assert "script" not in page.tags
    assert f"Measurements of {ODD}" in page.text
    assert {ODD, FORMULA} <= set(page.drawn)
    notebook = Page(typed._repr_html_())
    assert "table" in notebook.tags
    assert "script" not in notebook.tags
    assert ODD in notebook.text
    assert "SECRET" not in page.text + notebook.text + typed.to_json() + str(typed)


def test_a_page_is_small_however_long_the_curves(tmp_path):
    x, y = np.random.default_rng(0).lognormal(size=(2, 50_000))
    figure = Figure("", "Cloud", "cloud", "x", (Series("y"),), "x", "y")
    figures = [replace(figure, name=str(number)) for number in range(4)]
    cloud = Measurement({}, {"cloud": {"x": x, "y": y}}, figures=figures)
    Result({"cloud": cloud}, {"source": "big"}).report(tmp_path / "page.html")
    assert (tmp_path / "page.html").stat().st_size / len(figures) < 3e6 / 75
    kept = cloud.plot(Sheet().add_subplot()).lines[0].get_xydata()
    assert np.ptp(np.log(kept), axis=0) == pytest.approx(np.ptp(np.log([x, y]), axis=1), rel=0.05)


def test_an_export_is_whole_safe_and_repeatable(typed, typed_files, tmp_path):
    root, files = typed_files
    assert sorted(files) == sorted(each for each in root.rglob("[!.]*") if each.is_file())
    assert {each.parent for each in files} == {root / "a" / "b"}
    names = {each.name for each in files}
    assert {"result.json", "report.html", "taylor.law.csv", "taylor.law.pdf"} <= names
    with (files[0].parent / "types.estimates.csv").open(encoding="utf-8") as file:
        assert {row["type"] for row in csv.DictReader(file)} == {ODD, f"'{FORMULA}"}
    law = np.genfromtxt(files[0].parent / "taylor.law.csv", delimiter=",", names=True)
    assert law["sd"].tolist() == typed["taylor"].columns["law"]["sd"].tolist()
    with mpl.rc_context({"font.size": 30, "text.usetex": True, "savefig.bbox": "tight"}):
        again = eventlab.load(files[0]).export(tmp_path / "again")
    assert [each.read_bytes() for each in again] == [each.read_bytes() for each in files]


def test_helpers_draw_the_same_bytes_and_may_fail(banded, tmp_path, monkeypatch):
    panel, parent, failed = document(banded).panels[0], os.getpid(), tmp_path / "failed"

    def only_in_a_helper(axes):
        assert os.getpid() != parent
        return panel.draw(axes)

    def only_here(axes):
        if os.getpid() != parent:
            failed.touch()
            raise MemoryError
        deadline = time.monotonic() + 120
        while not failed.exists():  # The helper has then sent the last panel.
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return panel.draw(axes)

    monkeypatch.setattr(pictures, "_FILES_FOR_A_HELPER", 1)
    panels = [replace(panel, draw=each) for each in (only_here, only_in_a_helper)]
    with using_threads(2):
        ours, theirs = pictures.draw_all(panels, for_print=True)
    assert ours == theirs
    assert b"/FontFile2" in ours["pdf"]
    assert b"/Type3" not in ours["pdf"]


def test_plot_draws_on_the_callers_axes_and_changes_no_setting(banded):
    before, axes = dict(mpl.rcParams), Sheet().add_subplot()
    assert banded["growth"].plot(ax=axes) is axes
    assert dict(mpl.rcParams) == before
    curve = next(iter(banded["growth"].columns.values()))
    assert axes.lines[0].get_ydata().tolist() == curve["edges"].tolist()
    assert (axes.get_xscale(), len(axes.collections)) == ("log", 2)  # A band for each series.
    conserved = banded["clustering"].plot(Sheet().add_subplot())
    assert not conserved.collections
    with pytest.raises(EventlabError, match="Did you mean 'by_degree'"):
        banded["clustering"].plot(figure="degree")
    with pytest.raises(EventlabError, match="nothing to draw"):
        Measurement({"count": Estimate(1)}).plot()


def test_a_comparison_overlays_each_series_and_draws_the_radar(everything, log):
    comparison = eventlab.compare(everything, log.head(3000), only="signature", names=[ODD, "b"])
    names = [panel.name for panel in document(comparison).panels]
    assert {"radar", "cost", "closure.shares.old_open", "clustering.by_degree"} <= set(names)
    for name in ("radar", "clustering.by_degree"):
        axes = comparison.plot(Sheet().add_subplot(), name)
        axes.figure.draw_without_rendering()
        assert [text.get_text() for text in axes.get_legend().get_texts()] == [ODD, "b"]


@pytest.mark.parametrize("events", [1, 8])
def test_a_tiny_log_can_be_reported(log, tmp_path, events):
    result = eventlab.measure(log.head(events), settings={"tails.replicas": 0})
    assert "Findings" in page_of(result, tmp_path).text


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
@pytest.mark.parametrize("width", [360, 1200])
def test_a_browser_shows_the_figures_within_the_screen(typed, typed_page, tmp_path, width):
    shutil.copy(typed_page, tmp_path / "page.html")
    # The page allows no script, and a window cannot be as narrow as a phone: a frame solves both.
    (tmp_path / "probe.html").write_text(
        f"""<iframe src="page.html" width="{width}" height="600" onload="
        const page = this.contentDocument, root = page.documentElement;
        document.title = JSON.stringify([root.scrollWidth - root.clientWidth,
            [...page.querySelectorAll('svg')].map(each => each.getBoundingClientRect().width)])
        "></iframe>"""
    )
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom "
    flags += "--disable-background-networking --disable-component-update "
    flags += "--allow-file-access-from-files"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    profile, probe = f"--user-data-dir={tmp_path / 'profile'}", (tmp_path / "probe.html").as_uri()
    shown = subprocess.run(
        ["chromium", *flags.split(), profile, probe], capture_output=True, text=True, timeout=120
    )
    overflow, widths = json.loads(re.search("<title>(.*?)</title>", shown.stdout)[1])
    assert overflow == 0
    assert len(widths) == len(document(typed).panels)
    assert all(280 < each < 500 for each in widths)


def test_the_options_write_and_name_their_files(cli, log_file, tmp_path):
    out, page = tmp_path / "out", tmp_path / "out" / "copy.html"
    arguments = ["--only", "clustering", "--json", "-", "--out", out, "--report", page]
    status, printed, err = cli("measure", log_file, *arguments)
    assert (status, printed) == (0, (out / "result.json").read_text())
    assert page.read_bytes() == (out / "report.html").read_bytes()
    assert f"Wrote {page}" in err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--json", "log.csv"], "is the input"),
        (["--report", "log.csv"], "is the input"),
        (["--out", "log.csv"], "is a file"),
        (["--json", "nowhere/a.json"], "no folder"),
        (["--report", "-"], "needs a name"),
        (["--json", "same", "--report", "./same"], "name of its own"),
    ],
)
def test_a_bad_destination_is_refused_at_once(cli, log_file, monkeypatch, arguments, message):
    monkeypatch.chdir(log_file.parent)
    before = log_file.read_bytes()
    status, out, err = cli("compare", "log.csv", "absent.csv", *arguments)
    assert (status, out, log_file.read_bytes()) == (1, "", before)
    assert message in err


def test_no_output_replaces_the_input_in_python(log_file):
    log_file = log_file.rename(log_file.with_name("estimates.csv"))
    result = eventlab.measure(log_file, only="summary")
    for write, place in [(result.save, log_file), (result.export, log_file.parent)]:
        with pytest.raises(EventlabError, match="is the input"):
            write(place)
    assert list(log_file.parent.iterdir()) == [log_file]


def test_comparing_saved_results_loads_no_heavy_library(banded, tmp_path):
    banded.save(tmp_path / "a.json")
    code = (
        "import sys; from eventlab.cli import run; run(['compare', 'a.json', 'a.json', '--json', "
        "'b.json']); print({'matplotlib', 'pandas', 'jinja2', 'scipy', 'numba'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout.endswith("set()\n")
