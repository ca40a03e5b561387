"""The papers' stylised facts. Each is decided on one result, of a real log or of a model."""

import math

import numpy as np
from claims import claim, curve, estimate, listed, require


def _spread(result, name):
    counts = curve(result, "summary", name)
    mean = np.average(counts["value"], weights=counts["count"])
    return math.sqrt(np.average((counts["value"] - mean) ** 2, weights=counts["count"])) / mean


def _roles(result):
    """Li et al. measure creating and receiving apart, which takes a directed log."""
    return ("out", "in") if result.input["directed"] else ("degree",)


@claim("Broad activity and degree", "heavy tails", "sd/mean > 1 for both")
def broad(result):
    spreads = [_spread(result, name) for name in ("activity", "degree")]
    return listed(spreads, ".2f"), min(spreads) > 1


@claim("Edges follow Heaps' law", "γ 0.44 to 0.998", "γ ≤ 1 + 2 errors, with an error < 0.05")
def heaps(result):
    value, error = estimate(result, "growth.edge_exponent")
    return f"{value:.2f} ± {error:.2f}", value <= 1 + 2 * error and error < 0.05


@claim("Ties strengthen", "β 0.08 to 1.97", "β > 3 errors, and not just an upper limit")
def strengthening(result):
    value, error = estimate(result, "strengthening.paper_exponent")
    bounded = result.estimate("strengthening.paper_exponent").limit == "at most"
    return f"{value:.2f}", value > 3 * error and not bounded


@claim("Degrees grow sublinearly", "q < 1", "0 < q < 1 − 2 errors")
def sublinear(result):
    value, error = estimate(result, "degree_growth.exponent")
    return f"{value:.2f}", 0 < value < 1 - 2 * error


@claim("Taylor's law", "δ ≳ 1", "δ ≥ 0.95")
def taylor(result):
    value, _ = estimate(result, "taylor.exponent")
    return f"{value:.2f}", value >= 0.95


@claim("Strong ties overlap more", "positive", "Spearman's correlation > 2 errors")
def strong_ties(result):
    value, error = estimate(result, "overlap.weight_correlation")
    return f"{value:+.2f}", value > 2 * error


@claim("c(f_O) rises, then falls", "a peak", "the peak (middle figure) is 5% above both ends")
def pruning(result):
    values = curve(result, "overlap", "pruning")["clustering"].dropna()
    first, peak, last = values.iloc[0], values.max(), values.iloc[-1]
    return listed([first, peak, last], ".2f"), peak > 1.05 * max(first, last)


@claim("Assortative", "r > 0", "r > 2 errors")
def assortative(result):
    value, error = estimate(result, "mixing.assortativity")
    return f"{value:+.3f}", value > 2 * error


@claim("Hubs cluster less", "c(k) falls", "Spearman's correlation of c(k) and k ≥ 2 is < −0.5")
def hubs_cluster_less(result):
    points = curve(result, "clustering", "by_degree").query("degree >= 2")
    require(points["clustering"].nunique() > 1, "c(k) is constant")
    value = points["clustering"].corr(points["degree"], method="spearman")
    return f"{value:+.2f}", value < -0.5


@claim("Communities", "modular", "Infomap's modularity > 0.3")
def modular(result):
    value, _ = estimate(result, "communities.modularity")
    return f"{value:.2f}", value > 0.3


@claim("Preferential attachment", "α > 0", "α > 2 errors (out and in, if directed)")
def preferential(result):
    found = [estimate(result, f"attachment.paper_all_{role}") for role in _roles(result)]
    return listed([value for value, _ in found], ".2f"), all(v > 2 * e for v, e in found)


@claim(
    "Balance links favour hubs more",
    "balance α > distant α",
    "by 2 combined errors (out and in, if directed)",
)
def balance(result):
    texts, holds = [], True
    for role in _roles(result):
        near, near_error = estimate(result, f"attachment.paper_balance_{role}")
        far, far_error = estimate(result, f"attachment.paper_distant_{role}")
        texts.append(f"{near:.2f} vs {far:.2f}")
        holds &= near - far > 2 * math.hypot(near_error, far_error)
    return ", ".join(texts), holds


@claim("Linear in common neighbours", "exponent ≈ 1", "within 0.25 of 1")
def common_neighbours(result):
    value, _ = estimate(result, "common_neighbours.paper_exponent")
    return f"{value:.2f}", abs(value - 1) <= 0.25


@claim("Small world", "high c, short paths", "c > 10 × density, and mean distance < ln N")
def small_world(result):
    names = ("clustering.average", "paths.mean_distance", "summary.nodes", "summary.mean_degree")
    c, distance, nodes, degree = (estimate(result, name)[0] for name in names)
    holds = c > 10 * degree / (nodes - 1) and distance < math.log(nodes)
    return f"{c:.3f}, {distance:.1f}", holds


@claim("Power-law degrees", "a power law", "bootstrap p > 0.1, and it beats an exponential")
def power_law(result):
    p, _ = estimate(result, "tails.degree_p")
    ratio, error = estimate(result, "tails.degree_exponential_ratio")
    return f"p = {p:.2f}", p > 0.1 and ratio > 1.645 * error  # Vuong's test, at the 0.1 level.


@claim("Dense", "exponent < 2 in some", "the degree exponent is < 2")
def dense(result):
    value, _ = estimate(result, "tails.degree_exponent")
    return f"{value:.2f}", value < 2


@claim("Neutral or disassortative", "r ≤ 0 in some", "r ≤ 2 errors")
def not_assortative(result):
    text, holds = assortative.decide(result)
    return text, not holds


@claim(
    "r turns negative in time",
    "in some",
    "from 1,000 edges on, the highest r is > 0.02 and the last is < −0.02",
)
def turns(result):
    values = curve(result, "mixing", "history").query("edges >= 1000")["assortativity"].dropna()
    require(len(values) > 1, "needs over 1,000 edges")
    highest, last = values.max(), values.iloc[-1]
    return listed([highest, last], "+.2f"), highest > 0.02 and last < -0.02


def _tested(result, name):
    found = result.claims[name]
    require(found.holds is not None, found.reason)
    return found


def _figure(result, name, form=".2f"):
    value = result.estimate(name).value
    return "" if value is None else format(value, form)


@claim("Memory", "ties strengthen", "`strengthening.memory` holds; β is shown")
def memory(result):
    return _figure(result, "strengthening.exponent"), _tested(result, "strengthening.memory").holds


@claim("Bursts", "new edges come in bursts", "`bursts.bursty` holds")
def bursty(result):
    return "", _tested(result, "bursts.bursty").holds


@claim("Strong ties", "they overlap more", "`overlap.strong_ties` holds")
def ties_beyond_chance(result):
    holds = _tested(result, "overlap.strong_ties").holds
    return _figure(result, "overlap.weight_correlation", "+.2f"), holds


@claim("Like with like", "r > 0", "`mixing.mixes` holds, and r is above both 0 and its null")
def mixes(result):
    found = _tested(result, "mixing.mixes")
    return f"{found.observed:+.2f}", found.holds and found.observed > max(found.expected, 0)


@claim("Modules", "modular", "`communities.modular` holds")
def modular_beyond_chance(result):
    return _figure(result, "communities.modularity"), _tested(result, "communities.modular").holds


@claim("Cores", "core–periphery pairs", "`core_periphery.cores` holds")
def cores(result):
    return "", _tested(result, "core_periphery.cores").holds


@claim(
    "Balance links seek hubs", "balance α > distant α", "`attachment.kinds_differ` holds, that way"
)
def kinds_differ(result):
    found = _tested(result, "attachment.kinds_differ")
    both = [_figure(result, f"attachment.{kind}_degree") for kind in ("balance", "distant")]
    verdict = " differs from " if found.holds else " is like "
    return verdict.join(both), found.holds and found.observed > 0


@claim("Closure", "common neighbours draw links", "`common_neighbours.closure` holds")
def closure(result):
    holds = _tested(result, "common_neighbours.closure").holds
    return _figure(result, "common_neighbours.exponent"), holds


#: The papers' mechanisms, by eventlab's own estimators and tests. The rest go by the papers'.
TESTED = (
    memory,
    bursty,
    ties_beyond_chance,
    mixes,
    modular_beyond_chance,
    cores,
    kinds_differ,
    closure,
)

UBALDI = (
    broad, heaps, strengthening, sublinear, taylor,
    strong_ties, pruning, assortative, hubs_cluster_less, modular,
)  # fmt: skip
UBALDI_OBSERVABLES = ["summary", "signature", "taylor", "overlap", "mixing", "communities"]

LI_MECHANISMS = (preferential, balance, common_neighbours, small_world)
LI = (*LI_MECHANISMS, power_law, dense, not_assortative, turns)
LI_OBSERVABLES = [
    "summary", "attachment", "common_neighbours", "clustering", "paths", "tails", "mixing",
]  # fmt: skip
