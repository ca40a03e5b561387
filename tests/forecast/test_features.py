"""The kernels of a forecast, against their definitions."""

import itertools
import math
from collections import Counter, defaultdict

import numpy as np
import pytest
from helpers import logs, random_log
from hypothesis import given, settings
from hypothesis import strategies as st

from eventlab.forecasting import surroundings, trees
from eventlab.forecasting.additive import Additive
from eventlab.forecasting.features import NAMES, NEVER
from eventlab.forecasting.lessons import collect
from eventlab.forecasting.past import FADING, Past
from eventlab.forecasting.rules import Rules
from eventlab.forecasting.viewpoint import Viewpoint


def log2(value):
    """log₂(1 + value), straight between powers of 2."""
    mantissa, exponent = math.frexp(1 + value)
    return exponent - 2 + 2 * mantissa


def running_mean(values, rate):
    mean = 0
    for count, value in enumerate(values, 1):
        mean += rate(count) * (value - mean)
    return mean


class Literal:
    """The first `now` events of a log, searched afresh for every question."""

    def __init__(self, past, now):
        self.log, self.now, self.time = past.log, now, past.pace.time
        self.pairs = list(
            zip(past.log.source[:now].tolist(), past.log.target[:now].tolist(), strict=True)
        )

    def own(self, *nodes):
        return [at for at, pair in enumerate(self.pairs) if set(nodes) <= set(pair)]

    def sent(self, node, *others):
        return [
            at
            for at in self.own(node, *others)
            if self.pairs[at][0] == node or not self.log.directed
        ]

    def got(self, node):
        return [at for at in self.own(node) if self.pairs[at][1] == node or not self.log.directed]

    def others(self, node):
        return [sum(self.pairs[at]) - node for at in self.own(node)]

    def partners(self, node):
        return list(dict.fromkeys(self.others(node)))

    def before(self, at):
        return [each for each in self.own(*self.pairs[at]) if each < at]

    def answers(self, at):
        return self.log.directed and any(
            self.pairs[e] != self.pairs[at] for e in self.before(at)[-1:]
        )

    def gap(self, earlier, later):
        return math.log2(1 + self.time[later] - self.time[earlier])

    def features(self, i, j, time):
        def lag(events):
            return log2(self.now - 1 - events[-1]) if events else NEVER

        def wait(events):
            return log2(time - self.time[events[-1]]) if events else NEVER

        def habit(node, test, events=None, least=0.15):
            values = [test(at) for at in (self.sent(node) if events is None else events)]
            return running_mean(values, lambda count: max(1 / count, least))

        def is_new(at):
            return not self.before(at)

        own, its, met, sent = self.own(i), self.own(j), self.own(i, j), self.sent(i)
        waits = [self.gap(*each) for each in itertools.pairwise(sent)]
        x = {
            "source_degree": log2(len(self.partners(i))),
            "source_events": log2(len(own)),
            "source_wait": wait(own),
            "source_wait_sent": wait(sent),
            "source_last_got": bool(own) and own[-1] not in sent,
            "source_seeks": habit(i, is_new),
            "source_repeats": habit(
                i, lambda at: self.before(at)[-1:] == (own[: own.index(at)][-1:] or 0)
            ),
            "source_sends": (len(sent) + 0.5) / (len(own) + 1),
            "pause": wait(range(max(self.now - 8, 0))),
            "source_answers": habit(i, self.answers),
            "source_usual_wait": running_mean(waits, lambda n: 2 * max(1 / (n + 1), 0.15)),
            "newcomer": not its,
            "degree": log2(len(self.partners(j))),
            "senders": log2(sum(bool(self.sent(k, j)) for k in self.partners(j))),
            "receivers": log2(sum(bool(self.sent(j, k)) for k in self.partners(j))),
            "events": log2(len(its)),
            "age": lag(its[:1]),
            "sought": habit(j, is_new, self.got(j), 0.1),
            "seeks": habit(j, is_new),
            "lag": lag(its),
            "wait": wait(its),
            "wait_sent": wait(self.sent(j)),
            "wait_got": wait(self.got(j)),
            "lag_new": lag([at for at in its if is_new(at)]),
            "met": bool(met),
            "sent": log2(len(self.sent(i, j))),
            "received": log2(len(self.sent(j, i))),
            "pair_lag": lag(met),
            "pair_wait": wait(met),
            "pair_wait_sent": wait(self.sent(i, j)),
            "pair_wait_got": wait(self.sent(j, i)),
            "pair_wait_before": wait(met[:-1]),
            "pair_age": lag(met[:1]),
            "owed": bool(met) and met[-1] not in sent,
        }
        x["source_overdue"] = x["source_wait_sent"] - x["source_usual_wait"]
        warming = [its, its, its, self.got(j), list(filter(is_new, its))]
        for name, events, span in zip(
            NAMES[NAMES.index("heat_brief") :], warming, FADING, strict=False
        ):
            heat = sum(math.exp((at - its[-1]) / span) for at in events)
            x[name] = (
                max(log2(256 * heat) - (self.now - 1 - its[-1]) / span / math.log(2), 0)
                if its
                else 0
            )
        if met:
            turns = [at for at in met if self.answers(at)]
            usual = 0
            for at in [each for each in self.sent(i, j) if each != met[0]]:
                usual += (0.3 if usual else 1) * (self.gap(self.before(at)[-1], at) - usual)
            x |= {
                "source_turns": log2(len(own) - 1 - own.index(met[-1])),
                "option_turns": log2(len(its) - 1 - its.index(met[-1])),
                "pair_share": log2(256 * len(met) / len(own)),
                "option_share": log2(256 * len(met) / len(its)),
                "run": log2(sum(at >= max(turns, default=0) for at in met)),
                "turns": (len(turns) + 0.5) / (len(met) + 1),
                "usual_wait": usual or NEVER,
                "overdue": x["pair_wait"] - usual if usual else NEVER,
                "option_behind": x["pair_wait"] - x["wait"],
                "pair_behind": x["pair_wait"] - x["source_wait"],
                "got_behind": x["pair_wait_got"] - x["source_wait_sent"],
            }
        return x

    def near(self, i):
        near = defaultdict(Counter)
        recent = self.others(i)[::-1][: surroundings.OWN_EVENTS]
        by_i = [at in self.sent(i) for at in self.own(i)[::-1]]
        sent = [j for j, flag in zip(recent, by_i, strict=False) if flag]
        got = [j for j, flag in zip(recent, by_i, strict=False) if not flag]
        latest = list(dict.fromkeys(recent))
        follows = [n - 1 for n in range(1, len(recent)) if recent[n] == recent[0]]
        for name, nodes in (("rank", latest), ("rank_sent", dict.fromkeys(sent))):
            near[name].update({j: 1 / rank for rank, j in enumerate(nodes, 1)})
        for name, nodes, fading in (
            ("sent_lately", sent, 0.75),
            ("sent_long", sent, 0.97),
            ("got_lately", got, 0.85),
            ("follows", [recent[n] for n in follows if by_i[n]], 0.9),
        ):
            for age, j in enumerate(nodes):
                near[name][j] += fading**age
        for a, k in enumerate(latest[:12]):
            for b, j in enumerate(self.others(k)[::-1][:24]):
                weight = (j != i) / (a + 1) / (b + 2)
                near["walk"][j] += weight
                near["walk_from_last"][j] += weight * (a == 0)
                for c, far in enumerate(self.others(j)[::-1][:12] if a < 4 and b < 8 else ()):
                    near["walk_of_three"][far] += weight / (c + 2) * (far != k)
        for k in self.partners(i)[-64:]:
            for j in self.partners(k)[-64:]:
                near["common"][j] += 1
                near["rare_common"][j] += 1 / len(self.partners(k))
        for k in latest[:8]:
            for j in set(self.partners(k)[-10:]) - {i}:
                for far in set(self.partners(j)[-12:]) - {k}:
                    near["paths_of_three"][far] += (
                        len(self.partners(k)) * len(self.partners(j))
                    ) ** -0.5
        return near


def at_event(log, where):
    past, event = Past(log), int(where * (len(log) - 1))
    past.seek(len(log))  # So that going back is tested too.
    past.seek(now := int(past.known_before(np.array([event]))[0]))
    view = Viewpoint(past, {})
    view.look(int(log.target[0]), 0)  # And that one source leaves no trace for the next.
    view.look(int(log.source[event]), past.time_of(event, now))
    return view, Literal(past, now), event


@settings(max_examples=20)
@given(log=logs(30, 120), where=st.floats(0.3, 1))
def test_features_follow_their_definitions(log, where):
    view, literal, _ = at_event(log, where)
    near = literal.near(view.chooser)
    gains = dict(
        zip(
            surroundings.COLUMNS,
            [256, 256, 64, 64, 64, 16, 256, 64, 1024, 1, 256, 256],
            strict=True,
        )
    )
    options = np.setdiff1d(np.arange(log.nodes + 1), view.chooser)
    for option, row in zip(options.tolist(), view.features(options), strict=True):
        expected = literal.features(view.chooser, option, view.time)
        expected |= {name: log2(gain * near[name][option]) for name, gain in gains.items()}
        assert not expected["met"] or set(expected) == set(NAMES)
        found = {name: row[NAMES.index(name)] for name in expected}
        assert found == pytest.approx({k: float(v) for k, v in expected.items()}, abs=1e-3)


@given(log=logs(30, 120), where=st.floats(0.3, 1))
def test_rules_follow_their_definitions(log, where):
    view, literal, event = at_event(log, where)
    i, chosen = view.chooser, int(log.target[event])

    def keys(j):
        latest = max(literal.own(j), default=-1)
        common = len(set(literal.partners(i)) & set(literal.partners(j)))
        return (
            (max(literal.own(i, j), default=-1), latest),
            len(literal.partners(j)),
            (common, latest),
        )

    def rank(rule, nodes):
        own, theirs = keys(chosen)[rule], [keys(j)[rule] for j in nodes]
        return sum(each > own for each in theirs) + (theirs.count(own) + 1) / 2

    everyone = set(range(log.nodes)) - {i}
    found = Rules(view.past).ranks(i, chosen, sum(not literal.own(j) for j in everyone))
    assert found[0].tolist() == [rank(rule, everyone) for rule in range(3)]
    if not literal.own(i, chosen):
        assert found[1].tolist() == [rank(r, everyone - set(literal.partners(i))) for r in range(3)]


@pytest.mark.parametrize("two_modes", [False, True])
def test_an_offset_undoes_how_often_a_rival_is_drawn(two_modes):
    log = random_log(3, 300, 40)
    if two_modes:
        log = type(log).from_codes(log.source, log.target + 100, bipartite=True)
    view, literal, event = at_event(log, 0.8)
    draws, chosen = 200_000, int(log.target[event])
    options, offsets = view.draw(chosen, (np.arange(draws) + 0.5) / draws)
    seen = {j for pair in literal.pairs for j in pair[two_modes:]} - {view.chooser}
    assert set(options.tolist()) == seen | {log.nodes}
    # On an even grid of chances, each option comes up draws × q times.
    assert np.exp(offsets) == pytest.approx(draws, rel=0.02)


def test_scores_are_the_sum_of_the_additive_terms_and_of_lightgbms_trees():
    lessons = collect(Viewpoint(Past(random_log(0, 1500, 150)), {}), 1500, np.random.default_rng(0))
    x, model = lessons.x, Additive.fit(lessons)
    kind = np.where(x[:, NAMES.index("met")], 0, 1 + x[:, NAMES.index("newcomer")])
    terms = np.where(model.column < 0, 1, np.minimum(x[:, model.column], model.cap))
    assert model.scores(x) == pytest.approx((terms * (kind[:, None] == model.kind)) @ model.theta)

    scores = np.zeros(len(x))
    booster, count = trees.grow(lessons, scores, lessons, scores, seed=0)
    assert count > 20
    trees.Trees.of(booster, count).add_to(scores, x)
    assert scores == pytest.approx(booster.predict(x, num_iteration=count, raw_score=True))
    weights = np.split(np.exp(scores + lessons.offset), lessons.starts[1:-1])
    assert lessons.chances(scores) == pytest.approx(np.concatenate([w / w.sum() for w in weights]))
