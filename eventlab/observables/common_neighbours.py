"""How the chance of a link grows with common neighbours (Li et al. 2014, Fig. 1c)."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Annotated

import numpy as np

from eventlab.choice.links import LinkEffect, common_neighbour_exponent
from eventlab.errors import Unsupported
from eventlab.estimators.bins import share_of
from eventlab.estimators.preference import (
    Bins,
    Window,
    fit_preference,
    kernel_curve,
    preference_estimate,
    window_starts,
)
from eventlab.network import Network
from eventlab.network.links import BALANCE, find_links
from eventlab.network.two_steps import count_common_neighbours, count_second_neighbours, final_walks
from eventlab.observables import observable
from eventlab.observables._chance import beyond_chance
from eventlab.observables._link_logits import EFFORT, choices_in_replicas, sample_notes
from eventlab.papers import LI
from eventlab.parameters import Parameter
from eventlab.results import Claim, Estimate, Figure, Measurement, Series
from eventlab.runtime import late_scipy
from eventlab.runtime.threads import parallel_map
from eventlab.text import number

FIGURE = Figure(
    "kernel",
    "Chance of a link against common neighbours",
    curve="kernel",
    x="common",
    series=(Series("kernel"), Series("fit", "fitted power law", "fit")),
    x_label="Common neighbours n",
    y_label="Relative chance of a link Π(n)",
    caption="The paper's kernel. A two-step random walk gives a slope of 1, but so can unequal "
    "activity alone, since busy nodes have more common neighbours.",
)


@observable(
    position=110,
    cites=[LI],
    needs_triangles=True,
    estimates={
        "exponent": "at like degree, a link's chance goes as (1 + common neighbours)^this",
        "paper_exponent": "the paper's: it goes as common neighbours^this, whatever the degrees",
    },
    claims={"closure": "common neighbours make a link likelier than degrees explain"},
)
def common_neighbours(
    network: Network,
    *,
    start: Annotated[float, Parameter("share of the edges to pass over", 0, below=1)] = 0.5,
    windows: Annotated[int, Parameter("the paper's windows in the rest", 1, 1000)] = 5,
    max_paths: Annotated[int, Parameter("two-step paths to count exactly", 1)] = 50_000_000,
    min_gains: Annotated[int, Parameter("links needed", at_least=1)] = 30,
    effort: Annotated[float, EFFORT] = 1,
) -> Measurement:
    """How the chance that two nodes link goes with their common neighbours.

    `exponent` is the coefficient of log(1 + n), beside log degree, in a conditional logit over the
    nodes that a source has not met. The paper's sets the pairs with n ≥ 1 against each other, in
    windows, and leaves degree out.
    """
    try:
        measurement = _measure_kernel(network, start, windows, max_paths, min_gains)
    except Unsupported as reason:
        measurement = Measurement({"paper_exponent": Estimate.missing(reason)})
    if not network.wants_every_estimate:
        return measurement
    fit = partial(common_neighbour_exponent, start=start, least=min_gains, effort=effort)
    try:
        effect = fit(network)
    except Unsupported as reason:
        exponent, closure = Estimate.missing(reason), Claim.undecided("targets", reason)
        # If every link that could close a triangle does, the logit has no peak.
        if np.count_nonzero(network.derive(find_links).kind == BALANCE) * (1 - start) >= min_gains:
            closure = _by_triangles(network)
    else:
        exponent, closure = Estimate(effect.value, effect.error), _closure(network, effect, fit)
        measurement.findings = _findings(effect, closure)
        measurement.notes += sample_notes("common_neighbours", [effect])
    measurement.estimates = {"exponent": exponent} | measurement.estimates
    measurement.claims["closure"] = closure
    return measurement


def _closure(network: Network, effect: LinkEffect, fit: Callable[..., LinkEffect]) -> Claim:
    """The exponent must be above 0, and above what activity gives beyond the reach of degree."""
    p = late_scipy.special.stdtr(max(effect.clusters - 1, 1), -effect.value / effect.error)
    if not (above_zero := Claim.from_p(p, "errors", observed=effect.value)).holds:
        return above_zero
    quick = partial(fit, most=choices_in_replicas(effect.choices))
    claim = beyond_chance(
        network,
        "targets",
        lambda each: quick(each).value,
        Estimate(*effect[:2]),
        with_error=lambda each: Estimate(*fit(each)[:2]),
    )
    if claim.holds is None:  # Chance closes too few triangles to fit.
        claim = _by_triangles(network)
    return replace(claim, p=max(claim.p or 0, p)) if claim.holds else claim


def _by_triangles(network: Network) -> Claim:
    def root(each: Network) -> float:
        """The root of a rare count is closer to normal."""
        return math.sqrt(each.graph.triangles.sum())

    def with_error(each: Network) -> Estimate:
        # The triangles on one edge come and go together; in a group, so do those of one member.
        graph, value = each.graph, root(each)
        together = graph.census.triangles if each.log.group is None else graph.triangles
        spread = 3 * math.sqrt(np.square(together, dtype=float).sum())
        return Estimate(value, max(spread / (2 * value) if value else 0, 1.5))

    return beyond_chance(network, "targets", root, with_error(network), with_error=with_error)


def _findings(effect: LinkEffect, closure: Claim) -> list[str]:
    law = f"(1 + n)^{effect.value:z.2f}"
    if closure.holds is None:
        return [f"at like degree, a link's chance goes with n common neighbours as {law}"]
    if not closure.holds:
        cause = "degrees" if closure.against == "errors" else "activity and timing"
        return [f"common neighbours have no clear effect beyond what {cause} give: {law}"]
    return [
        f"at like degree, n common neighbours make a link likelier: {law}",
        "introductions do that, and so do shared groups; `eventlab explain` can hold those fixed",
    ]


def _measure_kernel(
    network: Network, start: float, windows: int, max_paths: int, min_gains: int
) -> Measurement:
    """In each window, C(n) unlinked pairs start with n ≥ 1 common neighbours, and A(n) link."""
    edges = network.graph.edges
    cuts = list(pairwise(window_starts(edges, share_of(edges, start), windows)))
    counted = parallel_map(lambda cut: count_window(network, *cut, max_paths), cuts)
    tallies = [window for window, _ in counted]
    peak = fit_preference(tallies, min_gains)
    bins = Bins.of(tallies)
    kernel = kernel_curve(tallies, bins, peak.value)
    notes = peak.notes("the paper's exponent")
    if sampled := sum(not exact for _, exact in counted):
        notes.append(
            f"In {sampled} of {windows} windows, the paper's unlinked pairs are counted from a "
            "sample. Raise common_neighbours.max_paths to count them all."
        )
    return Measurement(
        {"paper_exponent": preference_estimate(tallies, peak)},
        {"kernel": {"common": bins.size, "kernel": kernel, "fit": bins.size**peak.value}},
        [f"by the paper's count, which leaves degree out, pairs link as n^{number(peak.value)}"],
        [FIGURE],
        notes,
    )


def count_window(network: Network, start: int, stop: int, max_paths: int) -> tuple[Window, bool]:
    """C(n) and A(n) for the edges from `start` up to `stop`, and whether C is exact."""
    graph = network.graph
    degree = graph.with_edges(slice(start)).degree
    later_degree = degree + graph.with_edges(slice(start, stop)).degree
    linked = count_common_neighbours(graph.adjacency, degree, later_degree)
    exact = bool(np.sum(degree * (degree - 1.0)) / 2 <= max_paths)
    if exact:
        nodes, weights = np.flatnonzero(degree), np.ones(np.count_nonzero(degree))
    else:
        # Both steps of a walk were about that much rarer then.
        walks = (network.derive(final_walks) - graph.degree) * (start / graph.edges) ** 2
        nodes, weights = _sample(
            degree, walks, max_paths // 4, network.rng("common_neighbours", start)
        )
    _, pairs = count_second_neighbours(graph.adjacency, degree, nodes, weights)
    # Each pair is reached from both ends. One that links existed, even if the sample missed it.
    unlinked = np.maximum(np.pad(pairs / 2, (0, len(linked) - len(pairs))), linked)
    return Window.from_histograms(unlinked, linked), exact


def _sample(
    degree_of: np.ndarray, walks_of: np.ndarray, walks: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Nodes with about that many walks among them, and the inverse of each one's chance.

    The chance grows with degree, since only hubs can have many common neighbours: those pairs
    are rare, and weigh most in the likelihood.
    """
    cost = np.bincount(degree_of, weights=walks_of)
    degree = np.arange(len(cost))
    # If all nodes from degree d on are taken, and lower ones with chance k/d, the sample costs:
    capped = np.cumsum(cost * degree)[1:] / degree[1:] + (cost.sum() - np.cumsum(cost))[1:]
    if capped[-1] <= walks:
        rate = 1 / degree[1:][capped <= walks][0]
    else:
        rate = walks / np.sum(cost * degree)
    chance = np.minimum(1, rate * degree_of)
    # Evenly spaced draws along the degrees vary less than independent ones.
    order = np.argsort(np.minimum(degree_of, 65_535).astype(np.uint16), kind="stable")
    steps = np.floor(np.cumsum(chance[order]) + rng.random())
    nodes = np.sort(order[np.diff(steps, prepend=0) > 0])
    return nodes, 1 / chance[nodes]
