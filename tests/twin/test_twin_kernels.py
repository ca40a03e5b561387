"""The twin's kernels, against slow and literal versions of what they do."""

import math
from collections import Counter, defaultdict
from itertools import pairwise

import numpy as np
import pytest
from helpers import logs, random_log
from hypothesis import given
from hypothesis import strategies as st

from eventlab import Network
from eventlab.twins import kernels, pace, schedule
from eventlab.twins.acts import find_acts
from eventlab.twins.choices import fit_curves
from eventlab.twins.fit import replay
from eventlab.twins.model import GAP_CLASSES, GAP_LEVELS, HASTES, SITUATIONS, Scales
from eventlab.twins.vocabulary import CHOICES, FEATURES, KINDS, LEVELS
from eventlab.twins.world import blank_notes

SCALES = Scales(lag=1, window=20, window_ticks=20, top=LEVELS - 1, edge_growth=1, node_growth=1)
BOUNDS = sorted({1, *(step * 2**power for power in range(23) for step in (2, 3))})


def level(value):
    return sum(value >= bound for bound in BOUNDS) if value >= 1 else int(value > 0)


def replayed(log):
    network = Network(log)
    acts = find_acts(network)
    ticks = log.time[acts.first].astype(float)
    return acts, ticks, *replay(network, acts, ticks, SCALES, np.random.default_rng(0))


def literal_slots(log, acts, ticks):
    """Each slot's kind, and some features of the member that it brings."""
    final = Network(log).graph.degree
    partners, times, used = defaultdict(set), defaultdict(list), defaultdict(list)
    teams, seen = acts.shape.acts != "messages", set()

    def happen(one, other, now):
        partners[one].add(other)
        partners[other].add(one)
        for each in (times[one], times[other], used[frozenset((one, other))]):
            each.append(now)

    for now, (first, last) in zip(ticks, pairwise(acts.starts), strict=True):
        members = [acts.truth[first, 0]]
        for source, target in acts.truth[first:last]:
            party = members if teams else [source]
            known = [each for each in party if target in partners[each]]
            near = any(partners[each] & partners[target] for each in party)
            if source not in seen:
                kind = "new_source" if target in seen else "both_new"
            elif target not in seen:
                kind = "new_target"
            elif not known:
                kind = "balance" if near else "distant"
            elif len(party) > 1:
                kind = (
                    "old_closed"
                    if len(known) == sum(bool(partners[m]) for m in party)
                    else "old_open"
                )
            else:
                kind = "old_closed" if near else "old_open"
            features = {"plan": level(final[target]), "degree": level(len(partners[target]))}
            if times[target]:
                heat = sum(2 ** ((each - now) / 10) for each in times[target])
                features["lag"] = level(now - times[target][-1])
                features["heat"] = pytest.approx(max(2 * math.log2(heat + 1e-9) + 5.5, 0), abs=0.51)
            if known and len(party) == 1:
                edge = used[frozenset((source, target))]
                features |= {"weight": level(len(edge)), "pair_lag": level(now - edge[-1])}
                features["common"] = level(len(partners[source] & partners[target]))
            elif known:
                features["unmet"] = level(len(party) - len(known))
            yield kind, features
            seen |= {source, target}
            members = [*members, target]
            if not teams:
                happen(source, target, now)
        for one in members if teams else []:
            for other in set(members) - {one}:
                happen(one, other, now)


@given(logs(least=30))
def test_a_replay_finds_each_slots_kind_and_features(log):
    acts, ticks, script, notes = replayed(log)
    brings = [not CHOICES[each].startswith("source") for each in notes.choice[:, 0]]
    slots = zip(script.kind, notes.chosen[brings], literal_slots(log, acts, ticks), strict=True)
    for kind, levels, (expected, features) in slots:
        assert KINDS[kind] == expected
        assert {name: levels[FEATURES.index(name)] for name in features} == features


def test_the_options_of_an_old_pair_are_old_pairs_of_its_kind():
    *_, notes = replayed(random_log(1, 3000, 300))
    weight, common = (notes.options[:, FEATURES.index(name)] for name in ("weight", "common"))
    for name, old, closed in [("old_open", True, False), ("old_closed", True, True)]:
        rows = notes.choice[notes.owner, 0] == CHOICES.index(f"pair {name}")
        assert rows.any()
        assert (set(weight[rows] > 0), set(common[rows] > 0)) == ({old}, {closed})
    assert not weight[notes.choice[notes.owner, 0] == CHOICES.index("pair balance")].any()


@given(st.floats(0, 1e9, width=32))
def test_levels(value):
    assert kernels.level_of(value) == level(value)


def test_a_planted_curve_comes_back():
    rng, choices, column = np.random.default_rng(0), 3000, FEATURES.index("heat")
    offered = rng.integers(0, 21, (choices, 8))
    utility = -0.3 * np.abs(offered - 20.0) + rng.gumbel(size=offered.shape)
    offered = np.take_along_axis(offered, np.argsort(-utility), axis=1)
    notes = blank_notes(choices, offered.size)
    notes.owner[:], notes.options[:, column] = np.arange(choices).repeat(8), offered.ravel()
    [(name, curve)] = fit_curves(notes, 0).items()
    assert name == "heat"
    assert np.diff(np.interp([12, 20], curve.knots, curve.values)) == pytest.approx(2.4, abs=0.25)


@given(st.integers(0, 1000))
def test_the_chain_of_gaps(seed):
    rng = np.random.default_rng(seed)
    below = rng.dirichlet(np.ones(GAP_LEVELS), GAP_CLASSES).cumsum(axis=-1)
    busy, chance = rng.integers(GAP_CLASSES[0], size=50), rng.random(50)
    cuts, levels = (np.array([15.0, 30]), np.array([180.0, 220])), [36] * 8
    for state, point in zip(busy, chance, strict=True):
        last, recent = map(np.searchsorted, cuts, (levels[-1], sum(levels[-8:])), strict=True)
        levels.append(np.searchsorted(below[state, last, recent], point, "right"))
    found = np.full(58, 36)
    pace._chain(below, busy, *cuts, chance, 0, 50, found)
    assert found.tolist() == levels


@given(st.integers(0, 1000))
def test_kinds_are_dealt_without_replacement(seed):
    rng = np.random.default_rng(seed)
    situation, chance = rng.integers(HASTES, size=60), rng.random(60)
    affinity = rng.random((SITUATIONS * len(KINDS), len(KINDS))) + 0.1
    quota = np.array([rng.multinomial(60, np.ones(7) / 7), np.zeros(7)])
    left, dealt = quota[0].copy(), [0]
    for where, point in zip(situation, chance, strict=True):
        odds = (left * affinity[where * len(KINDS) + dealt[-1]]).cumsum()
        dealt.append(np.searchsorted(odds, point * odds[-1], "right"))
        left[dealt[-1]] -= 1
    found = np.zeros(60, np.int8)
    schedule._deal(situation, affinity, quota.copy(), chance, 0, 60, found)
    assert found.tolist() == dealt[1:]
    assert Counter(found.tolist()) == Counter(dict(enumerate(quota[0])))
