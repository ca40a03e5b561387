"""The docs' commands and code run, and their links lead somewhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT

from eventlab.observables import built_in_names

#: `make check-release` points this at the docs of the last release, whose programs must still run.
MANUAL = Path(os.environ.get("EVENTLAB_MANUAL", ROOT))
PAGES = [MANUAL / "README.md", *sorted((MANUAL / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)

# One process for each page. Its `eventlab` lines are run in it too, which spares each the
# start-up; lines that need a shell get one.
RUNNER = r"""
import json, shlex, subprocess, sys
from eventlab.cli import run

page = {"__name__": "__main__"}
for language, code in json.load(sys.stdin):
    lines = code.replace("\\\n", " ").splitlines()
    if language == "python":
        exec(compile(code, "<page>", "exec"), page)
    elif all(line.startswith("eventlab ") for line in lines) and not set(code) & set("|<>*$&"):
        for line in lines:
            assert run(shlex.split(line, comments=True)[1:]) == 0, line
    else:
        subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)
"""


@pytest.mark.parametrize(
    "page", [each for each in PAGES if BLOCK.search(each.read_text())], ids=lambda page: page.name
)
def test_a_pages_blocks_run_in_order(page, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        [sys.executable, "-c", RUNNER],
        input=json.dumps(BLOCK.findall(page.read_text())),
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "MPLBACKEND": "agg"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr[-3000:]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text()):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            slugs = [re.sub(r"[^\w\- ]", "", each.lower()).replace(" ", "-") for each in headings]
            assert anchor in slugs, link


def test_every_observable_has_a_section():
    manual = "\n".join(page.read_text() for page in PAGES)
    assert set(built_in_names()) <= set(re.findall(r"^#+ `(\w+)`", manual, re.MULTILINE))
