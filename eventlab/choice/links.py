"""Who gains a new link, among the nodes that its other end could have taken instead.

These logits run in every `measure`, so they read the `Network` that it has and keep no history.
Each choice has all its rivals. Where that is too much work, the choices are a uniform sample.
"""

from typing import Literal, NamedTuple

import numpy as np

from eventlab.choice.clusters import clustered_errors, effective_clusters
from eventlab.choice.logit import fit_logit
from eventlab.choice.rivals import rival_variance, watch_rivals
from eventlab.choice.strangers import Choices, Sizes, list_strangers, pool_sizes
from eventlab.errors import Unsupported
from eventlab.estimators.bins import share_of
from eventlab.network import Network
from eventlab.network.links import BALANCE, RECIPROCAL, find_links, list_links
from eventlab.network.two_steps import final_walks, were_two_steps_apart
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans

type Role = Literal["degree", "out", "in"]
type Kind = Literal["balance", "distant", "all"]

#: At an effort of 1, an estimate may take this many steps through the graph, list this many kinds
#: of rival, and fit this many choices.
_STEPS, _ENTRIES, _MOST = 30_000_000, 1_500_000, 100_000
#: Sizes up to the first are told apart exactly; where that makes too many kinds, up to the second.
_FINE, _COARSE = 256, 16
#: It may do `_STRAIN` times that to have `_FEWEST` choices, and has `_VERY_FEWEST` at any cost.
_STRAIN, _FEWEST, _VERY_FEWEST = 6, 500, 100
#: In a replica with more turns than this, a sample is classed, until it has enough of a kind.
_CLASSED, _ENOUGH = 1 << 17, 2000
_TURN_BITS = (1 << 34) - 1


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
    effort: float = 1,
) -> LinkEffect:
    """α, where a node gains a link of this kind with a chance in proportion to its size^α.

    The size is its degree, out-degree or in-degree. Its rivals have a size of at least 1, are not
    yet partners of the chooser, and are two steps from it ("balance"), further, or either.
    The source chooses and the target gains; for "out", the reverse. In an undirected log each
    end gains in turn. There, and for "out", a node neither gains nor is a rival while it has only
    just arrived: that is, while every event since its first has been its own.

    The first `start` of the links are passed over. Raises `Unsupported` without `least` gains.
    `most` asks for a quick look, at so many choices and with an error that leaves the rivals out.
    `effort` multiplies the work that may be done before the choices are sampled.

    >>> import eventlab
    >>> network = Network(eventlab.generate("attachment", events=20_000, seed=1))
    >>> round(attachment_exponent(network, "degree", "all").value, 1)
    1.0
    """
    return _estimate(network, role, kind, False, start, least, most, effort)


def common_neighbour_exponent(
    network: Network,
    *,
    start: float = 0.5,
    least: int = 30,
    most: int | None = None,
    effort: float = 1,
) -> LinkEffect:
    """The coefficient of log(1 + common neighbours), beside log degree, among all strangers."""
    return _estimate(network, "degree", "all", True, start, least, most, effort)


def _estimate(
    network: Network,
    role: Role,
    kind: Kind,
    common: bool,
    start: float,
    least: int,
    most: int | None,
    effort: float,
) -> LinkEffect:
    gains, sizes, sampled = _sample(network, role, kind, common, start, most, effort)
    if len(gains.event) < least:
        raise Unsupported(f"needs {least} gains; has {len(gains.event)}")
    by_rivals = not common and most is None
    watch = watch_rivals(network.graph.degree, gains.gainer) if by_rivals else 0
    choices = Choices(network.before(gains.event), gains.gainer, _barred(network, gains, role))
    options, counted, trail = list_strangers(network, choices, sizes, kind, common, watch)
    if len(options) < least:
        raise Unsupported(f"needs {least} gains; has {len(options)}")
    model, wanted = fit_logit([options]), int(common)
    if wanted in model.left_out:
        what = "the number of common neighbours" if common else "size"
        raise Unsupported(f"has no estimate, since {what} {model.left_out[wanted]}")
    chooser = np.unique(gains.chooser[counted], return_inverse=True)[1]
    bond = None if network.log.directed and network.log.group is None else choices.before[counted]
    error = clustered_errors(model.at_peak.scores, model.covariance, chooser, bond)[-1]
    error = np.fmax(error, np.sqrt(model.covariance[-1, -1]))
    if common and most is None:
        # A node that is popular for reasons of its own is taken by every chooser at once.
        gainer = gains.gainer[counted]
        by_gainer = clustered_errors(model.at_peak.scores, model.covariance, gainer)[-1]
        error = np.sqrt(error**2 + np.fmax(by_gainer**2 - model.covariance[-1, -1], 0))
    elif isinstance(watch, np.ndarray):
        gainer = watch[gains.gainer[counted]]
        by_rival = rival_variance(model, options, counted, trail, gainer, sizes, kind)
        # Both variances hold the model's own, which must count once.
        error = np.sqrt(error**2 + max(by_rival - model.covariance[0, 0], 0))
    clusters = effective_clusters(chooser)
    return LinkEffect(float(model.theta[-1]), float(error), len(options), sampled, clusters)


def _sample(
    network: Network,
    role: Role,
    kind: Kind,
    common: bool,
    start: float,
    most: int | None,
    effort: float,
) -> tuple[Gains, Sizes, bool]:
    """The choices that the budget allows, the sizes to go by, and whether any were left out."""
    turns, every = _turns_of_kind(network, role == "out", kind, start)
    total = len(turns)
    turns = turns[: most or max(int(effort * _MOST), _FEWEST)]

    degrees, nodes = network.derive(_degrees)
    exact = _FINE
    if len(turns) * len(degrees) > effort * _ENTRIES:
        # A level is a sixteenth of the spread in log degree, at most.
        spread = np.sqrt(np.cov(np.log(degrees), fweights=nodes, ddof=0))
        exact = int(_COARSE / np.clip(spread, 1 / 64, 1))
    level, logs = pool_sizes(degrees[-1], exact)
    if len(turns) > _VERY_FEWEST:
        # The final graph bounds the cost of a choice.
        chooser = _gains(network, role == "out", start, turns).chooser
        walks = common or kind != "all"
        steps = (network.derive(final_walks) if walks else network.graph.degree)[chooser]
        entries = len(turns) * len(np.unique(level[degrees]))
        if common:  # Rivals with several common neighbours are of many kinds.
            entries += np.minimum(steps // 32, network.nodes).sum()
        share = effort * min(_STEPS / max(steps.sum(), 1), _ENTRIES / entries)
        affordable = int(min(share, 1) * len(turns))
        turns = turns[: max(affordable, min(_FEWEST, _STRAIN * affordable), _VERY_FEWEST)]
    sizes = Sizes(*_growth(network, role), level, logs)
    return (
        _gains(network, role == "out", start, np.sort(turns)),
        sizes,
        len(turns) < total or not every,
    )


def _turns_of_kind(
    network: Network, outward: bool, kind: Kind, start: float
) -> tuple[np.ndarray, bool]:
    """The turns that are gains of this kind, in random order; and whether those are all."""
    turns = network.borrow(_gaining_turns, outward, start)
    if kind == "all":
        return turns, True
    if network.wants_every_estimate or len(turns) <= _CLASSED:
        near = network.derive(find_links).kind.take(_link_of(network, start, turns)) == BALANCE
        return turns[near == (kind == "balance")], True
    # Nothing else needs a replica's triangles, whose census costs more than all the rest.
    size = _CLASSED
    while True:
        some = turns[:size]
        gains = _gains(network, outward, start, some)
        known = np.searchsorted(network.edges.first, network.before(gains.event))
        near = were_two_steps_apart(network.graph, gains.chooser, gains.gainer, known)
        found = some[near == (kind == "balance")]
        if len(found) >= _ENOUGH or size >= len(turns):
            return found, size >= len(turns)
        size *= 8


def _link_of(network: Network, start: float, turns: np.ndarray) -> np.ndarray:
    """A turn is one of the links after `start`; in an undirected log, one of its ends."""
    two_way = not (network.log.directed or network.log.bipartite)
    return share_of(len(network.derive(list_links).event), start) + (turns >> two_way)


def _gains(network: Network, outward: bool, start: float, turns: np.ndarray) -> Gains:
    log, links = network.log, network.derive(list_links)
    two_way, taken = not (log.directed or log.bipartite), _link_of(network, start, turns)
    ends, turned = (links.source[taken], links.target[taken]), turns & 1 if two_way else outward
    return Gains(links.event[taken], np.where(turned, *ends[::-1]), np.where(turned, *ends))


def _gaining_turns(network: Network, outward: bool, start: float) -> np.ndarray:
    """The turns at which a stranger is chosen, who is not too new, in random order.

    That goes by a hash of the two nodes. So another order of the log's ties gets the same sample,
    and the luck of the draw is not taken for their effect.
    """
    log, links = network.log, network.derive(list_links)
    late = slice(share_of(len(links.event), start), None)
    gainers = [links.target, links.source]
    if log.directed or log.bipartite:
        gainers = [gainers[outward]]
    settled, before = _settled(network, outward), network.before(links.event[late])
    present = np.column_stack([settled.take(each[late]) < before for each in gainers])
    turns = np.flatnonzero(present & (links.kind[late, None] != RECIPROCAL))
    keys = network.rng("links").integers(2**63, size=network.nodes)
    keys = keys if network.original is None else keys[network.original]
    for begin, end in spans(len(turns), "Sampling links", 1 << 16):
        gains = _gains(network, outward, start, turns[begin:end])
        mixed = keys.take(gains.chooser) * (keys.take(gains.gainer) << 1 | 1)
        turns[begin:end] |= mixed & ~_TURN_BITS
    turns.sort()
    return turns & _TURN_BITS


def _settled(network: Network, outward: bool) -> np.ndarray:
    """The last event at which each node is too new to be chosen."""
    log = network.log
    in_turn = outward or not (log.directed or log.bipartite)
    return network.borrow(_arrivals, in_turn and log.group is None)


def _arrivals(network: Network, whole_run: bool) -> np.ndarray:
    last = network.entrance - 1
    if whole_run:
        _follow_runs(network.log.source, network.log.target, last)
    return last


def _degrees(network: Network) -> tuple[np.ndarray, np.ndarray]:
    """The final degrees that occur, and how many nodes have each."""
    nodes = np.bincount(network.graph.degree)
    return np.flatnonzero(nodes), nodes[nodes > 0]


def _growth(network: Network, role: Role) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The events at which sizes grow, and whose: one node each time, and perhaps a second."""
    edges, links = network.edges, network.derive(list_links)
    if role != "degree":
        return links.event, links.source if role == "out" else links.target, edges.source[:0]
    return edges.first, edges.target, edges.source[: 0 if network.log.bipartite else None]


def _barred(network: Network, gains: Gains, role: Role) -> np.ndarray:
    """For each choice, the chooser and any node that is too new to be chosen."""
    log, before = network.log, network.before(gains.event)
    settled = _settled(network, role == "out")
    # Only an end of the previous event can be present and not yet settled.
    fresh = np.column_stack([log.source[before - 1], log.target[before - 1]])
    fresh = np.where(settled[fresh] >= before[:, None], fresh, gains.chooser[:, None])
    return np.column_stack([gains.chooser, fresh])


@kernel
def _follow_runs(source: np.ndarray, target: np.ndarray, last: np.ndarray) -> None:
    for node in range(len(last)):
        while last[node] < len(source) and node in (source[last[node]], target[last[node]]):
            last[node] += 1
