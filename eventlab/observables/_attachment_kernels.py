"""Attachment as Li et al. (2014) measure it: gains against all nodes of each size, by window."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.bins import log_bin, share_of
from eventlab.estimators.likelihood import Peak
from eventlab.estimators.preference import (
    BASE,
    Bins,
    Window,
    fit_preference,
    kernel_curve,
    preference_estimate,
    window_starts,
)
from eventlab.estimators.slopes import fit_line
from eventlab.network import Network
from eventlab.network.links import BALANCE, DISTANT, KINDS, Links, find_links
from eventlab.network.two_steps import count_second_neighbours, final_walks
from eventlab.observables import _attachment_figures as figures
from eventlab.results.measurement import Columns, Estimate, Figure, Measurement, Series
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans
from eventlab.runtime.threads import parallel_map

#: Two-step walks spent on the second neighbours on offer, and the most nodes in a bin's sample.
_OFFER_WALKS = 20_000_000
_OFFER_NODES = 200

#: The windows of one role, for each set of links.
Tallies = dict[str, list[Window]]


def measure_kernels(network: Network, start: float, windows: int, min_gains: int) -> Measurement:
    """The `paper_` exponents, and every curve.

    In each window, C(k) nodes start at size k, and make A(k) gains. The exponent α maximises
    Σ_windows Σ_k A(k)·log(k^α / Σ_j C(j)·j^α).
    """
    log, links = network.log, network.derive(find_links)
    count = len(links.event)
    cuts = window_starts(count, share_of(count, start), windows)
    kinds = {
        "balance": links.kind == BALANCE,
        "distant": links.kind == DISTANT,
        "all": np.ones(count, bool),
    }
    roles = list(figures.ROLES) if log.directed else ["degree"]
    measurement = Measurement({}, per_edge={"kind": _edge_kinds(links)})
    drawn: list[Figure] = []

    one_window = {}
    counted = parallel_map(lambda role: tally(network, links, role, cuts, kinds), roles)
    for role, (tallies, single) in zip(roles, counted, strict=True):
        peaks = {}
        for kind, each in tallies.items():
            name = f"paper_{kind}_{role}"
            try:
                peaks[kind] = peak = fit_preference(each, min_gains)
            except Unsupported as reason:
                measurement.estimates[name] = Estimate.missing(reason)
                continue
            measurement.estimates[name] = preference_estimate(each, peak)
            measurement.notes += peak.notes(name)
            one_window[f"{kind}_{role}"] = _cumulative_exponent(single[kind])
        if not peaks:
            continue
        measurement.columns[role] = _kernels(tallies, peaks)
        drawn += figures.kernels(role, {kind: one_window[f"{kind}_{role}"] for kind in peaks})
        if role == "degree" and "balance" in peaks:
            measurement.columns["offer"] = _per_offer(network, links, cuts, tallies["balance"])
            drawn.append(figures.OFFER)
        if role == "degree" and "all" in peaks and log.type is not None:
            types = {
                name: log.type[links.event] == code for code, name in enumerate(log.type_names)
            }
            by_type, _ = tally(network, links, role, cuts, types)
            measurement.columns["types"] = _type_kernels(by_type, tallies["all"], peaks["all"])
            drawn.append(figures.types([Series(f"type {name}", name) for name in types]))
    measurement.columns["one_window"] = {
        "estimate": np.array(list(one_window)),
        "exponent": np.array(list(one_window.values())),
    }
    measurement.figures = drawn
    return measurement


def _gainers(links: Links, role: str, window: slice) -> tuple[np.ndarray, np.ndarray | slice]:
    """Who gains in the role, a row for each end; and from which of the window's links."""
    if role != "degree":
        return (links.source if role == "out" else links.target)[None, window], np.s_[:]
    opening = np.flatnonzero(links.opens_edge[window])
    return np.stack([end[window].take(opening) for end in (links.source, links.target)]), opening


def _sizes(
    network: Network, links: Links, role: str, cuts: list[int]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each node's size in the role at the start of each window, and the number of nodes of each
    size. The arrays are reused."""
    size, nodes = np.zeros(network.nodes, np.int32), np.zeros(network.nodes + 1, np.int64)
    largest = 0
    for begin, end in pairwise([0, *cuts[:-1]]):
        for start, stop in spans(end - begin, "Following sizes"):
            gainers, _ = _gainers(links, role, slice(begin + start, begin + stop))
            largest = _grow(gainers.ravel(), size, nodes, largest)
        yield size, nodes[: largest + 1]


@kernel
def _grow(gainers: np.ndarray, size: np.ndarray, nodes: np.ndarray, largest: int) -> int:
    for each in range(len(gainers)):
        prefetch(size, gainers[np.uint64(min(each + 32, len(gainers) - 1))])
        node = np.uint32(gainers[each])
        nodes[np.uint32(size[node])] -= 1
        size[node] += 1
        nodes[np.uint32(size[node])] += 1
        largest = max(largest, size[node])
    return largest


def tally(
    network: Network, links: Links, role: str, cuts: list[int], sets: Mapping[str, np.ndarray]
) -> tuple[Tallies, dict[str, Window]]:
    """C(k) and A(k) for each set of links, which is a mask: by window, and with all as one."""

    def count(size: np.ndarray, nodes: np.ndarray, window: slice) -> dict[str, Window]:
        gainers, chosen = _gainers(links, role, window)
        present, sizes = np.flatnonzero(nodes[1:]) + 1, size.take(gainers)
        return {
            name: Window(present, nodes[present], _counts(sizes, mask[window][chosen], present))
            for name, mask in sets.items()
        }

    windows, whole = [], dict[str, Window]()
    for sizes, cut in zip(_sizes(network, links, role, cuts), pairwise(cuts), strict=True):
        windows.append(count(*sizes, slice(*cut)))
        whole = whole or count(*sizes, slice(cuts[0], cuts[-1]))
    return {name: [each[name] for each in windows] for name in sets}, whole


def _counts(sizes: np.ndarray, chosen: np.ndarray, present: np.ndarray) -> np.ndarray:
    """How many of the chosen columns' sizes equal each of those present."""
    # The others are counted at size 0, which is never present.
    return np.bincount((sizes * chosen).ravel(), minlength=present.max(initial=0) + 1)[present]


def _kernels(tallies: Tallies, peaks: Mapping[str, Peak]) -> Columns:
    bins = Bins.of(tallies["all"])
    curve = {"size": bins.size, "up_to": bins.last}
    for kind, peak in peaks.items():
        curve[kind] = chance = kernel_curve(tallies[kind], bins, peak.value)
        curve[f"{kind}_fit"] = np.where(np.isnan(chance), np.nan, bins.size**peak.value)
        curve[f"{kind}_sum"] = np.nancumsum(chance * np.diff(bins.last, prepend=0))
    return curve


def _type_kernels(by_type: Tallies, everything: list[Window], peak: Peak) -> Columns:
    bins = Bins.of(everything)
    return {"size": bins.size} | {
        f"type {name}": kernel_curve(windows, bins, peak.value, pace=everything)
        for name, windows in by_type.items()
    }


def _cumulative_exponent(window: Window) -> float:
    """The paper's own reading: the slope of the running sum of A/C, less 1."""
    running = np.cumsum(window.gains / window.candidates)
    if np.count_nonzero(running) < 2:
        return np.nan
    return fit_line(window.size[running > 0], running[running > 0]).slope - 1


def _per_offer(network: Network, links: Links, cuts: list[int], balance: list[Window]) -> Columns:
    """Balance gains by degree, over those expected if every second neighbour were as likely.

    The second neighbours of each bin of degree are counted on a sample of its nodes.
    """
    bins, rng = Bins.of(balance), network.rng("attachment")
    walks, shuffled = network.derive(final_walks), rng.permutation(network.nodes)
    budget = _OFFER_WALKS / (len(balance) * len(bins.used))
    gains, expected = np.zeros((2, len(bins.used)))
    for (degree, _), window in zip(_sizes(network, links, "degree", cuts), balance, strict=True):
        if not window.gains.any():
            continue
        nodes = bins.total(window.size, window.candidates)
        # Each bin's nodes side by side, in random order; those not yet there come first.
        bin_of = np.append(-1, log_bin(np.arange(1, window.size[-1] + 1), BASE)).astype(np.int8)
        ranked = np.argsort(bin_of.take(degree).take(shuffled), kind="stable")
        samples = []
        for members in np.split(ranked[-int(nodes.sum()) :], np.cumsum(nodes[:-1], dtype=int)):
            turned = np.arange(min(len(members), _OFFER_NODES)) - rng.integers(len(members) or 1)
            members = shuffled[members[turned]]
            cost = walks[members].mean() if len(members) else 1
            samples.append(members[: max(1, int(budget / cost))])
        sample = np.concatenate(samples)
        reach, _ = count_second_neighbours(
            network.graph.adjacency, degree, sample, np.ones(len(sample))
        )
        taken = np.maximum([len(each) for each in samples], 1)
        offer = bins.total(degree[sample], reach) * nodes / taken
        if offer.any():
            gains += bins.total(window.size, window.gains)
            expected += offer * window.gains.sum() / offer.sum()
    ratio = np.divide(gains, expected, out=np.full(len(gains), np.nan), where=expected > 0)
    return {"size": bins.size, "per_offer": ratio}


def _edge_kinds(links: Links) -> np.ndarray:
    return np.array(KINDS, object)[links.kind[links.opens_edge]]
