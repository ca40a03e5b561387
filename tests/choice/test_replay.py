from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from helpers import log_of, logs, random_log
from hypothesis import given, settings
from hypothesis import strategies as st

from eventlab.choice import replay
from eventlab.choice.history import History
from eventlab.choice.kernels import FACTS
from eventlab.choice.replay import Replay


def literal_facts(past, directed, source, target, kinds):
    """The facts of one option, given the past as (source, target, act)."""
    act = past[-1][2] + 1 if past else 1
    arcs = [(one, other) for one, other, _ in past]
    arcs += [] if directed else [pair[::-1] for pair in arcs]
    out, into = {b for a, b in arcs if a == source}, {a for a, b in arcs if b == target}
    mine = out | {a for a, b in arcs if b == source}
    receivers = {b for a, b in arcs if a == target}
    own = [when for *ends, when in past if target in ends]
    met = [when for *ends, when in past if {source, target} == set(ends)]
    sent, received = arcs.count((source, target)), arcs.count((target, source))
    lag, pair_lag = act - max(own, default=0), act - max(met, default=0)
    return {
        "source": source, "source_kind": kinds[source], "source_degree": len(mine), "act": act,
        "target": target, "target_kind": kinds[target], "degree": len(into | receivers),
        "in_degree": len(into), "out_degree": len(receivers), "activity": len(own),
        "partner_lag": lag, "partner_age": int(np.log2(lag)),
        "sent": sent, "received": received, "weight": len(met),
        "has_sent": int(sent > 0), "has_received": int(received > 0),
        "pair_lag": pair_lag, "pair_age": int(np.log2(pair_lag)),
        "common": len(mine & (into | receivers)), "two_paths": len(out & into),
    }  # fmt: skip


def with_acts(log):
    group = np.arange(len(log)) if log.group is None else log.group
    acts = np.unique(group, return_inverse=True)[1] + 1
    return list(zip(log.source.tolist(), log.target.tolist(), acts.tolist(), strict=True))


def literal_choices(plan):
    """Each choice as (event, chooser, the chosen's facts, a count of all its options' facts)."""
    log, events = plan.log, with_acts(plan.log)
    for event, (*pair, act) in enumerate(events):
        past = [each for each in events if each[2] < act]
        nodes = set(range(len(plan.kinds))) if plan.among_all else {n for e in past for n in e[:2]}
        if log.bipartite:
            nodes &= set(log.target.tolist())
        if plan.in_turn and log.group is None and not plan.among_all:
            own = {node: [node in each[:2] for each in past] for node in nodes}
            nodes = {node for node in nodes if not all(own[node][own[node].index(True) :])}
        for chooser, chosen in [pair, pair[::-1]][: 1 + plan.in_turn]:
            rows = {}
            for node in nodes - {chooser}:
                facts = literal_facts(past, not plan.in_turn, chooser, node, plan.kinds)
                if plan.choices in ("all", "old" if facts["weight"] else "new"):
                    rows[node] = tuple(facts[name] for name in plan.facts)
            if chosen in rows and len(rows) > 1:
                yield event, chooser, rows[chosen], Counter(rows.values())


def listed_choices(plan, draws=0):
    for block in plan.blocks(draws):
        rows = list(zip(*(block.facts[name].tolist() for name in plan.facts), strict=True))
        for choice, chosen in enumerate(block.chosen):
            options = Counter()
            for entry in range(*block.starts[choice : choice + 2]):
                options[rows[block.row[entry]]] += block.counts[entry]
            assert draws or options.total() == block.among[choice]
            yield block.event[choice], block.chooser[choice], rows[chosen], options


@settings(max_examples=40)
@given(
    logs(most=70),
    st.sampled_from(["new", "old", "all"]),
    st.sets(st.sampled_from(list(FACTS)), min_size=1, max_size=9),
    st.booleans(),
    st.booleans(),
)
def test_options_equal_their_literal_twin(log, choices, facts, among_all, two_mode):
    if two_mode:
        pairs = np.column_stack([log.source, log.target + log.nodes])
        log = log_of(pairs, bipartite=True, group=log.group)
    plan = Replay(log, choices, sorted(facts), among_all, np.arange(log.nodes + 2) % 3)
    expected = list(literal_choices(plan))
    assert list(listed_choices(plan)) == expected
    assert list(listed_choices(plan, draws=1000)) == expected


@pytest.mark.parametrize("among_all", [False, True])
def test_running_totals_equal_a_plain_list_across_many_blocks(among_all, monkeypatch):
    log = random_log(1, 3000, 150, groups=among_all)
    facts = ["degree", "partner_age", "common", "two_paths", "pair_age", "weight"]
    plan = Replay(log, "all", facts, among_all)
    plain = list(listed_choices(plan, draws=1000))
    monkeypatch.setattr(replay, "_ENTRIES", 20_000)
    assert list(listed_choices(plan)) == plain


def test_a_stretch_of_events_has_the_choices_that_it_has_in_the_whole():
    log = random_log(4, 600, 80, groups=True)
    plan = Replay(log, "all", ["target", "common", "pair_age"], among_all=True)
    (whole,), (early,), (late,) = (plan.blocks(4, 1, at) for at in np.s_[:, :301, 301:])
    assert np.array_equal(whole.counts, np.append(early.counts, late.counts))
    assert np.array_equal(whole.option, np.append(early.option, late.option))


@pytest.mark.parametrize("choices", ["new", "old", "all"])
@pytest.mark.parametrize("directed", [False, True])
def test_each_draw_counts_as_the_inverse_of_its_chance(choices, directed):
    """Then the draws of every option add up to the same, however it is favoured."""
    log = random_log(2, 300, 25, directed=directed)
    values = np.arange(log.nodes) % 4 - 1
    facts = ["target", "degree", "partner_age", "common", "pair_age", "weight"]
    plan = Replay(log, choices, facts, alike=[values, values // 2])
    exact = list(listed_choices(plan))
    samples = list(listed_choices(plan, draws=5))
    assert [each[:3] for each in samples] == [each[:3] for each in exact]
    total, squares = np.zeros((2, len(exact), log.nodes))
    for seed in range(300):
        (block,) = replace(plan, seed=seed).blocks(draws=5)
        drawn = np.delete(np.arange(len(block.row)), block.chosen)
        place = np.searchsorted(block.starts, drawn, "right") - 1, block.facts["target"][drawn]
        np.add.at(total, place, block.counts[drawn])
        np.add.at(squares, place, block.counts[drawn] ** 2)
    gaps = []
    for choice in np.flatnonzero(block.among > 6):
        options = sorted(row[0] for row in exact[choice][3])
        assert np.flatnonzero(total[choice]).tolist() == options
        sums = total[choice, options]
        gaps += list((sums - sums.mean()) / np.sqrt(squares[choice, options]))
    assert len(gaps) > 200
    assert np.mean(np.square(gaps)) < 1.15


@settings(max_examples=25)
@given(logs(most=60), st.booleans())
def test_a_history_advanced_by_hand_has_the_literal_facts(log, common):
    events, history = with_acts(log), History(directed=log.directed, common=common)
    names = [name for name in FACTS if name != "two_paths" or not common]
    for event, (source, target, act) in enumerate(events):
        history.observe(source, target, same_act=event > 0 and act == events[event - 1][2])
        options = [node for node in range(log.nodes + 2) if node != source]
        found = history.facts(source, options, names)
        for place, node in enumerate(options):
            facts = literal_facts(events[: event + 1], log.directed, source, node, [0] * 99)
            assert {name: found[name][place] for name in names} == {n: facts[n] for n in names}


def test_a_history_goes_on_from_a_log_and_leaves_it_alone():
    log = log_of([(0, 1), (1, 2), (2, 0)])
    history = History.before(log)
    history.advance(2)
    assert (history.now, history.facts(0, [2])["weight"]) == (2, [0])
    history.observe(5, 0)
    assert (history.now, history.facts(5, [2])["common"], len(log.source)) == (4, [1], 3)
    assert history.edges(0, [2, 4, 5]).tolist() == [2, -1, 3]
    history.queue(5, 2)
    history.rewind()
    assert (history.now, history.edges(0, [1])) == (0, [-1])
    history.advance()
    assert (history.now, history.facts(5, [2])["weight"]) == (5, [1])
