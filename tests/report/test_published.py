from collections import Counter, defaultdict
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
from helpers import log_of, logs, random_log, shared, shared_json
from hypothesis import given

import eventlab
from eventlab import EventlabError, Network
from eventlab.comparing import as_reference
from eventlab_datasets.one_sided_triangles import one_sided_triangles

KINDS = ("old_open", "old_closed", "new_open", "new_closed")


def slow_one_sided(log):
    """Replay the log group by group, with sets of neighbours and of closed arcs."""
    near, closed, credit, kinds = defaultdict(set), set(), Counter(), []
    events = list(zip(log.source.tolist(), log.target.tolist(), strict=True))
    group = range(len(log)) if log.group is None else log.group
    for _, members in groupby(range(len(log)), key=lambda event: group[event]):
        pairs = [events[event] for event in members]
        for i, j in pairs:
            arcs = [(i, j)] if log.directed else [(i, j), (j, i)]
            if j in near[i]:
                kinds.append(["old_closed" if arc in closed else "old_open" for arc in arcs])
            else:
                kinds.append(["new_closed" if near[i] & near[j] else "new_open" for _ in arcs])
        new = {(i, j) for i, j in pairs if j not in near[i]}
        for i, j in new:
            near[i].add(j)
            near[j].add(i)
        closers = set()
        for i, j in new:
            for w in near[i] & near[j]:
                closed |= {(i, j), (j, i), (i, w), (j, w)}
                closers |= {(i, frozenset((j, w))), (j, frozenset((i, w)))}
        credit.update(node for node, _ in closers)
    late = [kind for event in kinds[3 * len(log) // 5 :] for kind in event]
    pairs_of = {node: len(each) * (len(each) - 1) / 2 for node, each in near.items()}
    clustering = np.mean([credit[node] / max(pairs, 1) for node, pairs in pairs_of.items()])
    return {"clustering": clustering} | {kind: late.count(kind) / len(late) for kind in KINDS}


def values(log):
    return {name: each.value for name, each in one_sided_triangles(Network(log)).estimates.items()}


@given(logs(least=100))
def test_one_sided_counting_matches_its_twin(log):
    assert values(log) == pytest.approx(slow_one_sided(log))


def test_the_apex_of_a_triangle_knows_nothing_of_it():
    triangle = [(0, 2), (1, 2), (0, 1)]
    assert values(log_of(triangle + [(2, 0)] * 97))["old_open"] == 1
    assert values(log_of(triangle + [(0, 2)] * 97))["old_closed"] == 1
    assert values(log_of(triangle + [(0, 2)] * 97))["clustering"] == pytest.approx(2 / 3)


@pytest.mark.parametrize(
    ("model", "published"),
    [
        ({"strategy": "ssw", "rho": 6, "nu": 15}, [0.071, 0.212, 0.085, 0.600, 0.102]),
        ({"strategy": "asw", "rho": 5, "nu": 15}, [0.053, 0.197, 0.048, 0.678, 0.078]),
        ({"strategy": "asw", "rho": 4, "nu": 10}, [0.077, 0.215, 0.083, 0.594, 0.107]),
    ],
)
def test_the_papers_model_rows_come_back(model, published):
    log = eventlab.generate("urn", events=500_000, **model)
    assert list(values(log).values()) == pytest.approx(published, abs=0.005)


@pytest.mark.parametrize("name", ["twitter", "phone", "aps", "aps-1-link"])
def test_targets_hold_the_published_figures(name):
    shared("reference/published.json")
    row = shared_json("reference/published.json")["datasets"][name]
    expected = list(zip(row["value"], row["error"], strict=True))
    del expected[3]  # q
    estimates = as_reference(f"published:{name}").target.estimates
    assert [(each.value, each.error) for each in estimates.values()] == expected


@pytest.mark.parametrize("only", [None, "signature"])
def test_the_other_side_is_counted_as_the_target_was(only):
    log = random_log(1, 4000, 500)
    comparison = eventlab.compare("published:Twitter", log, only=only)
    expected = abs(values(log)["clustering"] - 0.129) / 0.0026
    assert comparison.terms["one_sided_triangles.clustering"] == pytest.approx(expected)
    observables = {term.partition(".")[0] for term in comparison.terms}
    assert observables == {"strengthening", "growth", "one_sided_triangles"}
    assert list(eventlab.compare(log, "published:twitter", only=only).terms) == list(
        comparison.terms
    )
    undirected = replace(log, directed=False)
    assert len(eventlab.compare(undirected, "published:twitter", only=only).terms) == 7


def test_a_saved_result_is_never_set_against_another_counting():
    saved = eventlab.measure(random_log(1, 4000, 500), only="signature")
    (pair,) = eventlab.compare("published:twitter", saved).comparisons
    assert list(pair.terms) == ["strengthening.paper_exponent", "growth.edge_exponent"]
    assert "--only strengthening,growth,one_sided_triangles" in " ".join(pair.notes)


def test_an_unknown_target_suggests_the_nearest():
    with pytest.raises(EventlabError, match="Did you mean 'twitter'"):
        as_reference("published:twiter")


def test_the_papers_own_log_is_near_its_target():
    (pair,) = eventlab.compare("published:aps-1-link", shared("data/aps.csv")).comparisons
    assert len(pair.agrees) == 7
