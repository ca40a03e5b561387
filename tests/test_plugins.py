"""Other people's packages, as the command line meets them."""

import os
import subprocess
import sys

import pytest
from helpers import ROOT

import eventlab

BROKEN = """
[eventlab.generators]
crashing = crashing:model
hollow = os:getcwd
urn = crashing:urn
[eventlab.observables]
crashing = crashing:observable
[eventlab.readers]
crashing = crashing:reader
[eventlab.targets]
crashing = crashing:target
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """A folder with the example installed, beside a package whose every plugin is broken."""
    site = tmp_path_factory.mktemp("site")
    options = ["--quiet", "--no-deps", "--no-index", "--no-build-isolation", "--target", site]
    install = [sys.executable, "-m", "pip", "install", *options, ROOT / "examples/plugin"]
    subprocess.run(install, check=True)
    (site / "crashing.py").write_text("raise SystemExit('no licence')")
    (about := site / "crashing-1.dist-info").mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: crashing\nVersion: 1\n")
    (about / "entry_points.txt").write_text(BROKEN)
    return site


@pytest.fixture
def run(site, tmp_path):
    def call(*arguments):
        environment = os.environ | {"PYTHONPATH": str(site), "COLUMNS": "120"}
        command = [sys.executable, "-m", *arguments]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return call


def test_the_example_works_from_the_command_line(run, tmp_path):
    assert "--novelty" in run("eventlab", "generate", "introductions", "--help").stdout
    options = ["--novelty", "0.5", "--events", "2e3", "-o", "calls.parquet"]
    assert run("eventlab", "generate", "introductions", *options).returncode == 0
    log = eventlab.read(tmp_path / "calls.parquet")
    assert len(log) == 2000
    assert log.nodes == pytest.approx(1080, abs=120)


def test_the_example_passes_its_own_test(run):
    test = ROOT / "examples/plugin/test_introductions.py"
    assert "1 passed" in run("pytest", "-p", "no:cacheprovider", test).stdout


def test_the_guide_shows_the_example_as_it_is():
    guide = (ROOT / "docs/plugins.md").read_text()
    assert (ROOT / "examples/plugin/eventlab_introductions.py").read_text() in guide


def test_a_broken_plugin_harms_only_itself(run):
    listed = run("eventlab", "list")
    broken = [line.split()[0] for line in listed.stdout.splitlines() if "is broken" in line]
    assert (listed.returncode, broken) == (0, ["crashing", "hollow", *["crashing"] * 3])
    assert "novelty=0.1" in listed.stdout
    assert "Broken" in run("eventlab", "generate", "--help").stdout

    failed = run("eventlab", "generate", "crashing", "-o", "log.csv")
    assert (failed.returncode, failed.stderr.count("\n")) == (1, 1)
    assert "no licence" in failed.stderr

    assert run("eventlab", "generate", "urn", "--events", "500", "-o", "log.csv").returncode == 0
    assert "500 events" in run("eventlab", "measure", "log.csv", "--only", "summary").stdout
