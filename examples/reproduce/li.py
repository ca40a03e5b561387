"""Li et al. (2014): the reaction-diffusion model's claims, and Figs. 1 to 6."""

from itertools import pairwise

import facts
import li_figures
import numpy as np
from claims import claim, curve, estimate, listed, require

import eventlab
from eventlab_generators.reaction_diffusion import trace

MODEL = "reaction-diffusion"
# The paper's parameters are in captions that we lack. These span what its prose describes.
M = [1, 2, 3, 4, 5, 6, 8, 10, 12, 15, 20, 30]
VARIED = {"phi0": [0.01, 0.1, 0.3, 1], "theta": [50, 100, 200, 500]}
SMALL_M, MIDDLE_M, LARGE_M = 2, 5, 20
R, EXPONENT, P = "mixing.assortativity", "tails.degree_exponent", "tails.degree_p"


def means(runs, name, by):
    """An estimate's mean over replicas, with a row for each m and a column for each `by`."""
    return runs[runs["estimate"] == name].pivot_table("value", "m", by)


def crossing(values, level):
    """The m at which a curve first falls through `level`; infinite if it never does."""
    for (m, above), (next_m, below) in pairwise(values.dropna().items()):
        if above > level >= below:
            return m + (next_m - m) * (above - level) / (above - below)
    return np.inf


def falls_through(table, level, form):
    first, last = table.iloc[0], table.iloc[-1]
    text = f"{listed(first, form)} at m = {M[0]}; {listed(last, form)} at m = {M[-1]}"
    return text, (first > level).all() and (last < level).all()


@claim("r turns negative as m grows", "+ to −", "r > 0 at the least m, < 0 at the greatest")
def sign_changes(runs, by):
    return falls_through(means(runs, R, by), 0, "+.2f")


@claim(
    "The degree exponent falls through 2", "> 2 to < 2", "> 2 at the least m, < 2 at the greatest"
)
def becomes_dense(runs, by):
    return falls_through(means(runs, EXPONENT, by), 2, ".2f")


@claim(
    "A larger value delays the change of sign", "at a larger m", "the m of r = 0 rises each time"
)
def delays(runs, by):
    crossings = means(runs, R, by).apply(crossing, level=0)
    return f"m = {listed(crossings, '.1f')}", all(a < b for a, b in pairwise(crossings))


@claim(
    "Degrees pass the power-law test", "p mostly > 0.25; means 0.60, 0.63", "in over half the runs"
)
def passes(runs, by):
    p = runs.loc[runs["estimate"] == P, "value"].dropna()
    require(len(p), "no run has a tail")
    share = (p > 0.25).mean()
    return f"{share:.0%} of {len(p)} runs; mean {p.mean():.2f}", share > 0.5


@claim("The mean degree is 2(m + 1)", "12", "within 1%")
def mean_degree(result):
    value, _ = estimate(result, "summary.mean_degree")
    return f"{value:.2f}", abs(value / (2 * (MIDDLE_M + 1)) - 1) <= 0.01


@claim("Hubs are activated more often", "φ's period shortens", "resets rise with the degree")
def period(potentials):
    resets = (potentials.diff() < 0).sum()
    text = f"{listed(resets, 'd')} resets at k = {listed(resets.index, 'd')}"
    return text, all(a < b for a, b in pairwise(resets))


@claim(
    "The degree distribution does not depend on size",
    "nearly equal",
    "P(K ≥ k) differs at most twofold, wherever 50 nodes of each run reach k",
)
def size_free(small, large):
    counts = [
        curve(each, "summary", "degree").set_index("value")["count"] for each in (small, large)
    ]
    degrees = counts[0].index.union(counts[1].index)
    first, second = (each.reindex(degrees, fill_value=0)[::-1].cumsum() for each in counts)
    ratio = ((first / first.max()) / (second / second.max()))[(first >= 50) & (second >= 50)]
    worst = max(ratio.max(), 1 / ratio.min())
    return f"a factor of {worst:.1f}", worst <= 2


@claim("r settles", "nearly constant", "r moves by at most 0.01 as N doubles to its last value")
def settles(result):
    history = curve(result, "mixing", "history").dropna()
    last = history.iloc[-1]
    half = np.interp(last["nodes"] / 2, history["nodes"], history["assortativity"])
    return f"{half:+.3f} to {last['assortativity']:+.3f}", abs(last["assortativity"] - half) <= 0.01


def _ends_and_peak(result):
    values = curve(result, "mixing", "neighbour_degree").query("nodes >= 5")["neighbour_degree"]
    require(len(values) >= 3, "k_nn has too few points")
    return values.iloc[0], values.max(), values.iloc[-1]


@claim("k_nn(k) rises", "rises", "of first, peak and last: the peak is 10% above the first only")
def knn_rises(result):
    first, peak, last = _ends_and_peak(result)
    return listed([first, peak, last], ".0f"), 1.1 * first < peak <= 1.1 * last


@claim("k_nn(k) rises, then falls", "a peak", "of first, peak and last: the peak is 10% above both")
def knn_peaks(result):
    first, peak, last = _ends_and_peak(result)
    return listed([first, peak, last], ".0f"), peak > 1.1 * max(first, last)


def sweep(study, by, nodes):
    return eventlab.sweep(
        MODEL,
        {"m": M, by: VARIED[by]},
        fix={"nodes": nodes},
        replicas=study.count(3, 1),
        only=["mixing", "tails"],
        settings={"tails.replicas": study.count(100, 4)},
        threads=study.threads,
    ).to_pandas()


def traces(log, nodes):
    """φ over the run's last tenth, for three older nodes. The columns are their final degrees."""
    events = log.to_pandas()  # No edge repeats, so a node's events are its degree.
    degrees = np.bincount(events[["source", "target"]].to_numpy(int).ravel())[: nodes // 2]
    chosen = np.argsort(degrees, kind="stable")[[round(q * len(degrees)) for q in (0.5, 0.9, 0.99)]]
    potentials = trace(chosen.tolist(), nodes=nodes, m=MIDDLE_M).tail(nodes // 10)
    return potentials[chosen].set_axis(degrees[chosen], axis="columns")


def run(study):
    nodes, long = study.size(20_000, 200), study.size(100_000, 400)
    sweeps = {by: sweep(study, by, nodes) for by in VARIED}
    for by, runs in sweeps.items():
        subject = f"{li_figures.SYMBOLS[by]} = {listed(VARIED[by], 'g')}"
        yield from (
            each.on(subject, runs, by) for each in (sign_changes, delays, becomes_dense, passes)
        )

    def grown(m, size):
        log = eventlab.generate(MODEL, m=m, nodes=size)
        return study.measure(log, ["summary", "mixing", "tails"], {"tails.replicas": 0})

    sizes = (nodes // 4, nodes, long)
    results = {
        (m, size): grown(m, size) for m in (SMALL_M, MIDDLE_M, 10, LARGE_M) for size in sizes
    }
    for m in (SMALL_M, LARGE_M):
        subject = f"m = {m}, N = {sizes[0]:,} and {long:,}"
        yield size_free.on(subject, results[m, sizes[0]], results[m, long])
    yield facts.turns.on(f"m = {MIDDLE_M}, N = {long:,}", results[MIDDLE_M, long])
    for m in (SMALL_M, MIDDLE_M, LARGE_M):
        yield settles.on(f"m = {m}, N = {long:,}", results[m, long])
    yield knn_rises.on(f"m = {SMALL_M}", results[SMALL_M, nodes])
    yield knn_peaks.on(f"m = {LARGE_M}", results[LARGE_M, nodes])

    log = eventlab.generate(MODEL, m=MIDDLE_M, nodes=nodes)
    undirected = eventlab.read(log, undirected=True)  # As the paper's model is.
    result = study.measure(undirected, facts.LI_OBSERVABLES, {"tails.replicas": 0})
    yield from (each.on(f"m = {MIDDLE_M}", result) for each in (*facts.LI_MECHANISMS, mean_degree))
    potentials = traces(log, nodes)
    yield period.on(f"m = {MIDDLE_M}", potentials)

    tables = {(name, by): means(sweeps[by], name, by) for name in (R, EXPONENT, P) for by in VARIED}
    li_figures.links(study, result)
    li_figures.potentials(study, potentials)
    li_figures.degrees(
        study, {f"m = {m}": results[m, size] for m, size in results if size == nodes}
    )
    li_figures.exponents(study, results, tables, (SMALL_M, LARGE_M))
    li_figures.mixing(
        study, {f"m = {m}": results[m, size] for m, size in results if size == long}, tables
    )
