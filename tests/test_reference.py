"""Real logs give the reference values, with no column options."""

import json

import pytest
from helpers import shared, shared_json

from eventlab.results.migrations import name_from_format_1

CLOSED_FORM = ("closure", "clustering", "mixing", "overlap")


@pytest.mark.parametrize(("name", "case"), dict(shared_json("reference/observed.json")).items())
def test_real_log(cli, name, case):
    only = ",".join({key.partition(".")[0] for key in case["values"]})
    status, out, err = cli(
        "measure", shared(f"data/{name}"), *case["options"], "--only", only, "--json", "-"
    )
    assert status == 0, err
    measured = json.loads(out)["observables"]
    if "--members" in case["options"]:
        # These two are given for a paper's pairs in the order of its authors.
        options = *case["options"], "--ungrouped", "--only", "taylor,node_heaps", "--json", "-"
        measured |= json.loads(cli("measure", shared(f"data/{name}"), *options)[1])["observables"]
    for key, expected in case["values"].items():
        observable, estimate = name_from_format_1(key).split(".")
        found = measured[observable]["estimates"][estimate]
        if isinstance(expected, int):
            assert found["value"] == expected, key
        else:
            tolerance = 1e-6 if observable in CLOSED_FORM else 1e-3
            assert found["value"] == pytest.approx(expected, abs=tolerance), key
            assert found["error"] >= 0, key
