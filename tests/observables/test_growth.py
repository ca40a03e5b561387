"""summary, growth, degree_growth, taylor and node_heaps."""

import numpy as np
import pytest
import twins
from helpers import log_of, logs
from hypothesis import given

from eventlab import measure
from eventlab.estimators.bins import log_bin_in_order


def one(log, name, **settings):
    return measure(log, name, settings={f"{name}.{k}": v for k, v in settings.items()})[name]


@given(logs())
def test_summary(log):
    arcs = set(zip(log.source.tolist(), log.target.tolist(), strict=True))
    edges = set(map(frozenset, arcs))
    found = {name: each.value for name, each in one(log, "summary").estimates.items()}
    assert found == pytest.approx(
        {
            "events": len(log),
            "nodes": log.nodes,
            "edges": len(edges),
            "mean_degree": 2 * len(edges) / log.nodes,
            "reciprocity": (len(arcs) - len(edges)) / len(edges) if log.directed else None,
        }
    )


@given(logs(100))
def test_growth_matches_its_twin(log):
    found = one(log, "growth").estimates["edge_exponent"]
    assert (found.value, found.error) == pytest.approx(twins.growth(twins.replay(log)), abs=1e-9)


def test_growth_recovers_planted_exponents():
    # A path that gains an edge and a node whenever t^0.7 passes a whole number.
    newest = (np.arange(1, 100_001) ** 0.7).astype(int)
    estimates = one(log_of(np.column_stack([newest - 1, newest])), "growth").estimates
    assert [each.value for each in estimates.values()] == pytest.approx([0.7, 0.7], abs=2e-3)


@given(logs(100))
def test_degree_growth_matches_its_twin(log):
    slopes = twins.cohort_slopes(twins.replay(log), min_nodes=2)
    found = one(log, "degree_growth", min_nodes=2).estimates["exponent"]
    assert found.value == (pytest.approx(np.mean(slopes), abs=1e-9) if slopes else None)
    if len(slopes) > 1:
        assert found.error == pytest.approx(np.std(slopes, ddof=1) / len(slopes) ** 0.5, abs=1e-9)


def test_degree_grows_as_the_root_of_age_under_linear_attachment():
    rng, ends = np.random.default_rng(0), [0, 1]
    for node in range(2, 20_000):
        for pick in rng.integers(len(ends), size=3):
            ends += [node, ends[pick]]
    found = one(log_of(ends), "degree_growth").estimates["exponent"]
    assert found.value == pytest.approx(0.5, abs=0.03)


@given(logs(50))
def test_taylor_matches_its_twin(log):
    points = twins.taylor_points(twins.replay(log), 12, 4, grouped=log.group is not None)
    found = one(log, "taylor", nodes=12, min_nodes=4)
    if len(points) < 3 or len({mean for _, mean, _, _ in points}) == 1:
        assert found.estimates["exponent"].reason
        return
    assert found.curves["law"][["events", "mean", "sd", "nodes"]].to_numpy() == pytest.approx(
        np.array(points)
    )
    _, mean, deviation, _ = zip(*points, strict=True)
    assert found.estimates["exponent"].value == pytest.approx(twins.slope(mean, deviation))


def test_taylor_is_a_half_for_teams_of_strangers():
    # Each paper brings a Poisson number of new partners, so their variance grows as their mean.
    rng = np.random.default_rng(0)
    teams = [rng.choice(3000, 2 + rng.poisson(1), replace=False) for _ in range(9000)]
    pairs = [(n, a, b) for n, team in enumerate(teams) for a in team for b in team if a < b]
    group, *ends = np.array(pairs).T
    log = log_of(np.column_stack(ends), group=group, directed=False)
    assert one(log, "taylor").estimates["exponent"].value == pytest.approx(0.5, abs=0.1)


def test_taylor_is_a_half_where_all_discover_at_one_rate():
    # After its first, each of a node's 3,000 events finds someone new with chance 0.3.
    rng, actors, events = np.random.default_rng(0), 300, 3000
    partner = np.cumsum(rng.random((events, actors)) < 0.3, axis=0)
    source = np.broadcast_to(np.arange(actors), partner.shape)
    log = log_of(np.stack([source, actors + partner * actors + source], axis=-1))
    curve = one(log, "taylor", nodes=actors).curves["law"].query("events >= 50")
    assert twins.slope(curve["mean"], curve["sd"]) == pytest.approx(0.5, abs=0.05)


@given(logs())
def test_node_heaps_matches_its_twin(log):
    slopes = twins.heaps_slopes(twins.replay(log))
    found = one(log, "node_heaps")
    assert found.estimates["median"].value == (pytest.approx(np.median(slopes)) if slopes else None)
    if slopes:
        per_node = found.per_node["heaps_exponent"]
        assert per_node[~np.isnan(per_node)] == pytest.approx(slopes)


@pytest.mark.parametrize("base", [1.05, 1.5, 2, 10, 1e30])
def test_sorted_values_get_their_usual_log_bins(base):
    values = np.sort(np.random.default_rng(0).geometric(0.01, 500))
    assert log_bin_in_order(values, base).tolist() == [twins.log_bin(x, base) for x in values]
