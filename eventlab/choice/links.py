"""Who gains a new link, among the nodes that its other end could have taken instead.

These logits run in every `measure`, so they read the `Network` that it has and keep no history.
Each choice is exact: a running count of the nodes of each size is corrected for the chooser's
first and second neighbours. Where that is too much work, the choices are a uniform sample.
"""

from typing import Any, Literal, NamedTuple

import numpy as np

from eventlab.choice.clusters import clustered_errors, effective_clusters
from eventlab.choice.logit import fit_logit
from eventlab.choice.options import Options
from eventlab.choice.rivals import rival_variance
from eventlab.errors import Unsupported
from eventlab.estimators.bins import share_of
from eventlab.network import Network
from eventlab.network.links import BALANCE, DISTANT, RECIPROCAL, find_links
from eventlab.network.two_steps import walks_from
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans

type Role = Literal["degree", "out", "in"]
type Kind = Literal["balance", "distant", "all"]

#: One estimate may take this many steps through the graph, and list this many kinds of rival.
#: Each `_MORE_AFTER` events add as much again, up to `_MOST_BUDGETS` in all.
_STEPS, _ENTRIES = 60_000_000, 2_500_000
_MORE_AFTER, _MOST_BUDGETS = 200_000, 8
#: Whatever they cost, it has at least so many choices.
_FEWEST = 500


class LinkEffect(NamedTuple):
    """A coefficient, and its error, which allows for each chooser's and each rival's own ways."""

    value: float
    error: float
    #: The choices that were fitted, and whether they are only a sample.
    choices: int
    sampled: bool
    #: The effective number of choosers. Less 1, it is the degrees of freedom of a t test.
    clusters: float


class Gains(NamedTuple):
    """Choices in order: at `event`, `chooser` took `gainer`."""

    event: np.ndarray
    chooser: np.ndarray
    gainer: np.ndarray


def attachment_exponent(
    network: Network,
    role: Role,
    kind: Kind,
    *,
    start: float = 0.5,
    least: int = 30,
    most: int | None = None,
) -> LinkEffect:
    """α, where a node gains a link of this kind with a chance in proportion to its size^α.

    The size is its degree, out-degree or in-degree. Its rivals have a size of at least 1, are not
    yet partners of the chooser, and are two steps from it ("balance"), further, or either.
    The source chooses and the target gains; for "out", the reverse. In an undirected log each
    end gains in turn. There, and for "out", a node neither gains nor is a rival while it has only
    just arrived: that is, while every event since its first has been its own.

    The first `start` of the links are passed over. Raises `Unsupported` without `least` gains.
    `most` asks for a quick look, at so many choices and with an error that leaves the rivals out.

    >>> import eventlab
    >>> network = Network(eventlab.generate("attachment", events=20_000, seed=1))
    >>> round(attachment_exponent(network, "degree", "all").value, 1)
    1.0
    """
    return _estimate(network, role, kind, False, start, least, most)


def common_neighbour_exponent(
    network: Network, *, start: float = 0.5, least: int = 30, most: int | None = None
) -> LinkEffect:
    """The coefficient of log(1 + common neighbours), beside log degree, among all strangers."""
    return _estimate(network, "degree", "all", True, start, least, most)


def _estimate(
    network: Network,
    role: Role,
    kind: Kind,
    common: bool,
    start: float,
    least: int,
    most: int | None,
) -> LinkEffect:
    gains = _gains(network, role, kind, start)
    share = _affordable(network, gains, walks=common or kind != "all", common=common)
    if most is not None:
        share = min(share, most / max(len(gains.event), 1))
    if share < 1:
        rng = network.rng(f"links {role} {kind}")
        taken = np.sort(rng.choice(len(gains.event), int(share * len(gains.event)), replace=False))
        gains = Gains(*(each[taken] for each in gains))
    options, counted = _rivals(network, gains, role, kind, common)
    if len(options) < least:
        raise Unsupported(f"needs {least} gains; has {len(options)}")
    model, wanted = fit_logit([options]), int(common)
    if wanted in model.left_out:
        what = "the number of common neighbours" if common else "size"
        raise Unsupported(f"has no estimate, since {what} {model.left_out[wanted]}")
    event, chooser = gains.event[counted], gains.chooser[counted]
    bond = None if network.log.directed and network.log.group is None else network.before(event)
    error = clustered_errors(model.at_peak.scores, model.covariance, chooser, bond)[-1]
    error = np.fmax(error, np.sqrt(model.covariance[-1, -1]))
    if common and most is None:
        # A node that is popular for reasons of its own is taken by every chooser at once.
        gainer = gains.gainer[counted]
        by_gainer = clustered_errors(model.at_peak.scores, model.covariance, gainer)[-1]
        error = np.sqrt(error**2 + np.fmax(by_gainer**2 - model.covariance[-1, -1], 0))
    elif most is None:
        choices = (
            gains.gainer[counted],
            _barred(network, gains, role)[counted],
            network.before(event),
        )
        by_rival = rival_variance(network, model, options, *choices, _growth(network, role), kind)
        # Both variances hold the model's own, which must count once.
        error = np.sqrt(error**2 + max(by_rival - model.covariance[0, 0], 0))
    clusters = effective_clusters(chooser)
    return LinkEffect(float(model.theta[-1]), float(error), len(options), share < 1, clusters)


def _gains(network: Network, role: Role, kind: Kind, start: float) -> Gains:
    log, links = network.log, network.derive(find_links)
    first = share_of(len(links.event), start)
    wanted = {"balance": BALANCE, "distant": DISTANT}.get(kind)
    kinds = links.kind[first:]
    taken = first + np.flatnonzero(kinds != RECIPROCAL if wanted is None else kinds == wanted)
    event, source, target = links.event[taken], links.source[taken], links.target[taken]
    if log.directed or log.bipartite:
        gains = Gains(event, target, source) if role == "out" else Gains(event, source, target)
    else:
        ends = np.column_stack([source, target])
        gains = Gains(event.repeat(2), ends.ravel(), ends[:, ::-1].ravel())
    present = _settled(network, role)[gains.gainer] < network.before(gains.event)
    return Gains(*(each[present] for each in gains))


def _settled(network: Network, role: Role) -> np.ndarray:
    """The last event at which each node is too new to be chosen."""
    log = network.log
    in_turn = role == "out" or not (log.directed or log.bipartite)
    return network.derive(_arrivals, in_turn and log.group is None)


def _arrivals(network: Network, whole_run: bool) -> np.ndarray:
    last = network.entrance - 1
    if whole_run:
        _follow_runs(network.log.source, network.log.target, last)
    return last


def _walks(network: Network) -> np.ndarray:
    return walks_from(network.graph)


def _distinct_degrees(network: Network) -> int:
    return int(np.count_nonzero(np.bincount(network.graph.degree)))


def _affordable(network: Network, gains: Gains, *, walks: bool, common: bool) -> float:
    """The share of the choices that the budget allows. The final graph bounds their cost."""
    if (choices := len(gains.event)) <= _FEWEST:
        return 1.0
    steps = (network.derive(_walks) if walks else network.graph.degree)[gains.chooser]
    entries = choices * network.derive(_distinct_degrees)
    if common:  # A rival with several common neighbours is listed alone.
        entries += np.minimum(steps // 8, network.nodes).sum()
    budgets = min(1 + network.events / _MORE_AFTER, _MOST_BUDGETS)
    return float(max(_FEWEST / choices, budgets * min(_STEPS / steps.sum(), _ENTRIES / entries)))


def _growth(network: Network, role: Role) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The events at which sizes grow, and whose: one node each time, and perhaps a second."""
    edges, links = network.edges, network.derive(find_links)
    if role != "degree":
        return links.event, links.source if role == "out" else links.target, edges.source[:0]
    return edges.first, edges.target, edges.source[: 0 if network.log.bipartite else None]


def _barred(network: Network, gains: Gains, role: Role) -> np.ndarray:
    """For each choice, the chooser and any node that is too new to be chosen."""
    log, before, settled = network.log, network.before(gains.event), _settled(network, role)
    # Only an end of the previous event can be present and not yet settled.
    fresh = np.column_stack([log.source[before - 1], log.target[before - 1]])
    fresh = np.where(settled[fresh] >= before[:, None], fresh, gains.chooser[:, None])
    return np.column_stack([gains.chooser, fresh])


def _rivals(
    network: Network, gains: Gains, role: Role, kind: Kind, common: bool
) -> tuple[Options, np.ndarray]:
    """The options of those choices that count, and which those are."""
    nodes, choices = network.nodes, len(gains.event)
    before, barred = network.before(gains.event), _barred(network, gains, role)
    grown_at, *growers = _growth(network, role)
    grown, known = np.searchsorted(grown_at, before), np.searchsorted(network.edges.first, before)
    largest = int(network.graph.degree.max())
    sizes = _Sizes(np.zeros((nodes, 2), np.int32), *np.zeros((4, largest + 2), np.int32))
    room = _ENTRIES + nodes + largest
    listed, touched = np.empty((room, 3), np.int32), np.empty(nodes + 1, np.int32)
    own, length = np.zeros((choices, 2), np.int32), np.zeros(choices, np.int64)
    inputs: list[Any] = [*network.graph.adjacency, *growers, grown, known, barred, gains.gainer]
    inputs += [kind != "distant", kind != "balance", common]
    inputs += [*sizes, touched, listed, own, length]
    parts, done = [listed[:0]], 0
    for choice, stop in spans(choices, "Listing rivals", max(16, choices // 32)):
        while choice < stop:
            choice, done, used = _list(choice, stop, done, *inputs)
            parts.append(listed[:used].copy())
    size, shared, count = np.concatenate(parts).T
    counted = length > 0
    # A row of x for each size and number of common neighbours that occur together.
    met = np.flatnonzero(np.bincount(size))
    rank, width = np.zeros(largest + 1, np.int64), int(shared.max(initial=0)) + 1
    rank[met] = np.arange(len(met)) * width
    key, row = rank[size] + shared, np.zeros(len(met) * width, np.int32)
    row[key] = 1
    keys = np.flatnonzero(row)
    row[keys] = np.arange(len(keys))
    x = np.column_stack([np.log(met[keys // width]), np.log1p(keys % width)][: 1 + common])
    chosen = row[rank[own[counted, 0]] + own[counted, 1]]
    return Options(x, np.append(0, length[counted].cumsum()), row[key], count, chosen), counted


class _Sizes(NamedTuple):
    #: Each node's size, and its mark during one choice: its common neighbours, or −1 if barred.
    node: np.ndarray
    #: By size, the number of nodes; and during one choice, of second neighbours.
    held: np.ndarray
    near: np.ndarray
    #: The sizes that some node has, after their number; and each size's place in that list.
    occupied: np.ndarray
    place: np.ndarray


@kernel
def _follow_runs(source: np.ndarray, target: np.ndarray, last: np.ndarray) -> None:
    for node in range(len(last)):
        while last[node] < len(source) and node in (source[last[node]], target[last[node]]):
            last[node] += 1


@kernel
def _grow(
    growers: np.ndarray, node: np.ndarray, held: np.ndarray, occupied: np.ndarray, place: np.ndarray
) -> None:
    for each in range(len(growers)):
        prefetch(node, 2 * growers[min(each + 16, len(growers) - 1)])
        size = node[growers[each], 0]
        node[growers[each], 0] += 1
        held[size] -= 1
        if size and not held[size]:
            moved = occupied[occupied[0]]
            occupied[place[size]], place[moved] = moved, place[size]
            occupied[0] -= 1
        if not held[size + 1]:
            occupied[0] += 1
            occupied[occupied[0]], place[size + 1] = size + 1, occupied[0]
        held[size + 1] += 1


@kernel
def _partners(
    starts: np.ndarray, neighbour: np.ndarray, edge: np.ndarray, node: int, known: int
) -> np.ndarray:
    # Neighbours are listed in the order of their edges, so those over known edges come first.
    low, high = starts[node], starts[node + 1]
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if edge[middle] < known else (low, middle)
    return neighbour[starts[node] : low]


@kernel
def _list(
    choice: int, stop: int, done: int,
    starts: np.ndarray, neighbour: np.ndarray, edge: np.ndarray,
    grower: np.ndarray, second_grower: np.ndarray, grown: np.ndarray, known: np.ndarray,
    barred: np.ndarray, gainer: np.ndarray, with_near: bool, with_far: bool, by_common: bool,
    node: np.ndarray, held: np.ndarray, near: np.ndarray, occupied: np.ndarray, place: np.ndarray,
    touched: np.ndarray, listed: np.ndarray, own: np.ndarray, length: np.ndarray,
) -> tuple[int, int, int]:  # fmt: skip
    # Lists (size, common neighbours, rivals). Marked nodes are taken out of `held` for the time of
    # a choice, which leaves the far ones.
    used = 0
    while choice < stop and used + len(node) <= len(listed):
        _grow(grower[done : grown[choice]], node, held, occupied, place)
        _grow(second_grower[done : grown[choice]], node, held, occupied, place)
        done, marked, first = grown[choice], 0, used
        partners = _partners(starts, neighbour, edge, barred[choice, 0], known[choice])
        for excluded in (barred[choice], partners):
            for other in excluded:
                if not node[other, 1]:
                    node[other, 1], touched[marked] = -1, other
                    marked += 1
        if by_common or with_near != with_far:
            for middle in partners:
                for other in _partners(starts, neighbour, edge, middle, known[choice]):
                    mark = node[np.uint32(other), 1]
                    touched[np.uint64(marked)] = other
                    marked += mark == 0
                    node[np.uint32(other), 1] = mark + (mark >= 0)
        own[choice, 0] = node[gainer[choice], 0]
        own[choice, 1] = node[gainer[choice], 1] * by_common
        for other in touched[:marked]:
            size, mark = node[other, 0], node[other, 1]
            held[size] -= 1
            if by_common and mark > 1 and size:
                listed[used, 0], listed[used, 1], listed[used, 2] = size, mark, 1
                used += 1
            else:
                near[size] += mark > 0
        for size in occupied[1 : occupied[0] + 1]:
            for common, count in ((0, held[size] * with_far), (1, near[size] * with_near)):
                if count:
                    listed[used, 0], listed[used, 1] = size, common * by_common
                    listed[used, 2] = count
                    used += 1
            near[size] = 0
        for other in touched[:marked]:
            held[node[other, 0]] += 1
            node[other, 1] = 0
        if not own[choice, 0] or (used == first + 1 and listed[first, 2] == 1):
            used = first
        length[choice] = used - first
        choice += 1
    return choice, done, used
