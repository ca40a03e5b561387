"""What tails, paths, bursts, communities and core_periphery all promise."""

import json
from itertools import combinations

import pytest
from helpers import log_of, random_log

import eventlab
from eventlab import observables

NAMES = ["tails", "paths", "bursts", "communities", "core_periphery"]
QUICK = {"tails.replicas": 120, "core_periphery.rewirings": 3}


def measured(log, **options):
    result = eventlab.measure(log, NAMES, settings=QUICK, **options)
    return {name: result[name].to_dict() for name in NAMES}


@pytest.mark.parametrize(
    "pairs",
    [
        pytest.param([(0, 1)], id="one event"),
        pytest.param([(0, 1), (1, 2)], id="two events"),
        pytest.param([(0, 1), (2, 3)], id="two apart"),
        pytest.param([(0, 1), (1, 0)] * 100, id="one repeated pair"),
        pytest.param([(0, leaf) for leaf in range(1, 200)], id="star"),
        pytest.param(list(combinations(range(20), 2)), id="clique"),
    ],
)
def test_odd_logs_give_values_or_reasons(pairs):
    for name, found in measured(log_of(pairs)).items():
        assert list(found["estimates"]) == list(observables.find(name).estimates)
        assert all(
            each["value"] is not None or each["reason"] for each in found["estimates"].values()
        )
        json.dumps(found, allow_nan=False)


@pytest.mark.usefixtures("untouched_global_random_state")
def test_neither_threads_nor_ids_change_a_number():
    log = random_log(0, 1500, 400)
    respelled = eventlab.EventLog.from_codes(999 - log.source, 999 - log.target, time=log.time)
    found = measured(log, threads=1)
    assert measured(respelled, threads=3) == found
    assert measured(log, seed=1) != found
    for each in found.values():
        assert len(each["findings"][0]) <= 90
        for figure in each["figures"]:
            drawn = {figure["x"], *(series["y"] for series in figure["series"])}
            assert drawn <= set(each["curves"][figure["curve"]])
