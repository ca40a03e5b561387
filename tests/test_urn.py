"""The urn model against the rules as they are written, and against its authors' simulator."""

from collections import Counter
from itertools import islice

import numpy as np
import psutil
import pytest
from helpers import shared, shared_json
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import eventlab
from eventlab_generators.kernels import urn_run
from eventlab_generators.kernels.urn_steps import BLOCK

STRATEGIES = ["ws", "wsw", "fsw", "fs", "asw", "ssw"]


class Urns:
    """The rules, ball by ball."""

    def __init__(self, rng, rho, nu, strategy):
        self.rng, self.rho, self.nu, self.strategy = rng, rho, nu, strategy
        self.urns, self.windows, self.met = {}, {}, set()
        self.events, self.gifts = [], []
        self.fill(0), self.fill(1)
        self.give(0, [1]), self.give(1, [0])

    def fill(self, urn):
        first = 2 + len(self.windows) * (self.nu + 1)
        self.windows[urn] = list(range(first, first + self.nu + 1))
        self.give(urn, self.windows[urn])

    def give(self, urn, balls):
        self.urns.setdefault(urn, []).extend(ball for ball in balls if ball is not None)
        self.gifts.append((urn, balls + [None] * (self.nu + 1 - len(balls))))

    def buffer(self, urn, partner):
        if self.strategy in ("fs", "asw", "ssw"):
            return [None if each == partner else each for each in self.windows[urn]]
        balls = [ball for ball in self.urns[urn] if ball != partner]
        if self.strategy == "fsw":
            balls = sorted(set(balls))
        chosen = []
        for _ in range(self.nu + 1):
            chosen.append(balls.pop(int(self.rng.random() * len(balls))))
            if self.strategy == "wsw":
                balls = [ball for ball in balls if ball != chosen[-1]]
        return chosen

    def put_at_front(self, urn, partner):
        others = [each for each in self.windows[urn] if each != partner]
        self.windows[urn] = [partner, *others[: self.nu]]

    def step(self, i, j):
        self.events.append((i, j))
        if j not in self.urns:
            self.fill(j)
        self.urns[i] += [j] * self.rho
        self.urns[j] += [i] * self.rho
        if frozenset((i, j)) not in self.met:
            self.met.add(frozenset((i, j)))
            from_i, from_j = self.buffer(i, j), self.buffer(j, i)
            self.give(j, from_i), self.give(i, from_j)
            if self.strategy in ("asw", "ssw"):
                self.put_at_front(i, j)
            if self.strategy == "ssw":
                self.put_at_front(j, i)

    def draw_plainly(self):
        while True:
            place = int(self.rng.random() * sum(map(len, self.urns.values())))
            for urn, balls in self.urns.items():
                if place < len(balls):
                    yield urn, balls[place]
                    break
                place -= len(balls)

    def draw_by_ticket(self):
        """The same draw, from the random numbers as the fast model spends them."""
        rho, width = self.rho, self.nu + 1
        while True:
            balls = 2 * rho * len(self.events) + width * len(self.gifts)
            count = max(1, min(BLOCK, balls // (8 * (2 * rho + 3 * width))))
            reinforcement = 2 * rho * (len(self.events) + count)
            places = reinforcement + width * (len(self.gifts) + 3 * count)
            for place in (self.rng.random(count) * places).astype(int).tolist():
                if place < reinforcement:
                    event, flipped = divmod(place // rho, 2)
                    if event < len(self.events):
                        yield self.events[event][:: -1 if flipped else 1]
                else:
                    gift, ball = divmod(place - reinforcement, width)
                    if gift < len(self.gifts) and self.gifts[gift][1][ball] is not None:
                        yield self.gifts[gift][0], self.gifts[gift][1][ball]


@eventlab.generator
def slow_urn(rng, *, rho=5, nu=5, strategy="wsw", tickets=False):
    urns = Urns(rng, rho, nu, strategy)
    for i, j in urns.draw_by_ticket() if tickets else urns.draw_plainly():
        assert j in urns.urns[i]
        urns.step(i, j)
        yield i, j


@given(st.integers(1, 9), st.integers(1, 9), st.sampled_from(STRATEGIES[3:]), st.integers(0, 999))
def test_window_strategies_match_the_rules_event_for_event(rho, nu, strategy, seed):
    options = {"rho": rho, "nu": nu, "strategy": strategy, "seed": seed, "events": 2500}
    fast, slow = (
        eventlab.generate("urn", **options),
        eventlab.generate(slow_urn, tickets=True, **options),
    )
    assert fast.fingerprint() == slow.fingerprint()


def describe(log):
    pairs = {frozenset(pair) for pair in zip(log.source.tolist(), log.target.tolist(), strict=True)}
    degrees = Counter(node for pair in pairs for node in pair)
    return log.nodes, len(pairs), len(pairs) / log.nodes, max(degrees.values()), log.target[-1]


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(("rho", "nu"), [(1, 3), (3, 2)])
def test_short_runs_match_the_rules_in_distribution(strategy, rho, nu):
    options = {"rho": rho, "nu": nu, "strategy": strategy, "events": 60}
    fast, slow = (
        [describe(eventlab.generate(model, seed=seed, **options)) for seed in range(300)]
        for model in ("urn", slow_urn)
    )
    assert stats.ttest_ind(fast, slow).pvalue.min() > 1e-4


@pytest.mark.parametrize("strategy", STRATEGIES[:3])
@pytest.mark.parametrize(("rho", "nu", "runs", "events"), [(2, 4, 3, 1500), (40, 3, 400, 400)])
def test_every_buffer_is_a_fair_draw_from_its_urn(strategy, rho, nu, runs, events):
    """Replay fast runs under the rules, with the fast model's buffers.

    The rank of each entry among those that could have been drawn must be uniform. At the high ρ,
    a few ids hold nearly all of an urn, and wsw falls back on counting.
    """
    rng, ranks = np.random.default_rng(0), []

    class Replay(Urns):
        def buffer(self, urn, partner):
            row = rows[len(self.gifts) + (urn == self.events[-1][1])]
            assert ids[row[0]] == partner
            left = Counter(ball for ball in self.urns[urn] if ball != partner)
            if strategy == "fsw":
                left = Counter(list(left))
            if len(left) > nu + 1:  # Otherwise there is no choice, and order does not matter.
                ranked = [ball for ball, _ in left.most_common()]
                for ball in row[1:]:
                    assert left[ball] > 0
                    below = sum(left[each] for each in ranked[: ranked.index(ball)])
                    ranks.append((below + rng.random() * left[ball]) / left.total())
                    left[ball] -= 1 if strategy == "ws" else left[ball]
            else:
                assert Counter(row[1:]) <= left
            return row[1:]

    for seed in range(runs):
        # The buffers of a run's last block may not have been drawn yet, so go past it.
        state = urn_run.State(events + BLOCK, rho, nu + 1, strategy)
        state.advance(np.random.default_rng(seed), events + BLOCK)
        rows, ids = state.draws.rows[: state.tally.rows].tolist(), state.draws.urns[:, 0].tolist()
        replay = Replay(None, rho, nu, strategy)
        for i, j in state.draws.history[: 2 * events].reshape(-1, 2).tolist():
            assert ids[j] in replay.urns[ids[i]]
            replay.step(ids[i], ids[j])
    assert len(ranks) > 1000
    assert stats.kstest(ranks, "uniform").pvalue > 1e-3


REFERENCE = shared_json("reference/urn-runs.json", default=[None])


@pytest.mark.long
@pytest.mark.parametrize(
    "row", REFERENCE, ids=lambda row: row and f"{row['strategy']}-{row['rho']}"
)
def test_means_match_the_authors_simulator(row):
    shared("reference/urn-runs.json")
    options = {name: row[name] for name in ("strategy", "rho", "nu", "events")}
    only, runs = {term.partition(".")[0] for term in row["mean"]}, row["runs"] // 2
    results = [
        eventlab.measure(eventlab.generate("urn", seed=seed, **options), only=only, threads=1)
        for seed in range(runs)
    ]
    for term, mean in row["mean"].items():
        name, _, estimate = term.partition(".")
        ours = np.mean([result[name].estimates[estimate].value for result in results])
        assert abs(ours - mean) < 4 * row["sd"][term] * (1 / runs + 1 / row["runs"]) ** 0.5, term


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_run_does_not_depend_on_how_its_arrays_grow(strategy):
    long = eventlab.generate("urn", strategy=strategy, rho=3, events=300_000)
    short = eventlab.generate("urn", strategy=strategy, rho=3, events=70_001)
    assert long.head(70_001).fingerprint() == short.fingerprint()


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize(("rho", "nu"), [(1, 1), (1_000_000, 1), (1, 1000), (3000, 300)])
def test_extreme_parameters_run(strategy, rho, nu):
    assert len(eventlab.generate("urn", strategy=strategy, rho=rho, nu=nu, events=100)) == 100


def test_a_run_that_will_outgrow_memory_is_refused_at_its_start(monkeypatch):
    monkeypatch.setattr("eventlab.runtime.memory.available_bytes", lambda reserved=0: 10**9)
    with pytest.raises(eventlab.EventlabError, match=r"needs about .* GB .* lower nu"):
        eventlab.generate("urn", strategy="ssw", rho=1, nu=30, events=10**7)
    assert len(eventlab.generate("urn", strategy="ssw", rho=21, nu=7, events=10**7)) == 10**7


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="needs Linux's limits")
def test_a_limit_on_the_process_counts_the_history_once(monkeypatch):
    def batches(events):
        limit = psutil.Process().memory_info().data + 10**9
        limits = {psutil.RLIMIT_DATA: limit, psutil.RLIMIT_AS: psutil.RLIM_INFINITY}
        monkeypatch.setattr(psutil.Process, "rlimit", lambda _, which: (limits[which],) * 2)
        return list(islice(urn_run.run(np.random.default_rng(0), events, 21, 7, "asw"), 300))

    assert len(batches(8 * 10**7)) == 300  # 0.64 GB
    with pytest.raises(eventlab.EventlabError, match=r"needs about 1\.2 GB"):
        batches(15 * 10**7)
