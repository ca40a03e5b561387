"""Links, and how far apart their ends were just before (Li et al. 2014)."""

from typing import NamedTuple

import numpy as np

from eventlab.network.temporal import Network
from eventlab.network.triangles import NEVER
from eventlab.runtime.progress import spans

KINDS = ("distant", "balance", "reciprocal")
DISTANT, BALANCE, RECIPROCAL = range(3)


class Links(NamedTuple):
    """The first event of each edge or, in a directed log, of each arc; in order."""

    event: np.ndarray
    source: np.ndarray
    target: np.ndarray
    #: Whether the link is its edge's first event.
    opens_edge: np.ndarray
    #: RECIPROCAL if its ends were one step apart, BALANCE if two, and otherwise DISTANT.
    kind: np.ndarray


def find_links(network: Network) -> Links:
    """Ask for it as `network.derive(find_links)`."""
    links, edge_of = network.derive(list_links), network.edges.of_event
    kind, closed_by = links.kind.copy(), network.graph.census.closed_by
    for start, stop in spans(len(kind), "Classing links", 1 << 16):
        event, part = links.event[start:stop], kind[start:stop]
        closer = closed_by.take(edge_of[event])
        some = np.flatnonzero((closer != NEVER) & (part == DISTANT))
        part[some[network.edges.first.take(closer[some]) < network.before(event[some])]] = BALANCE
    return links._replace(kind=kind)


def list_links(network: Network) -> Links:
    """The links without a look at triangles, so that balance links are still called DISTANT."""
    log, edges = network.log, network.edges
    if not log.directed:
        count = len(edges.first)
        kind = np.full(count, DISTANT, np.int8)
        return Links(edges.first, edges.source, edges.target, np.ones(count, bool), kind)
    event = np.concatenate([edges.first, network.replies])
    event.sort(kind="stable")  # This merges the two runs in one pass.
    opens_edge, kind = np.ones(len(event), bool), np.full(len(event), DISTANT, np.int8)
    places, replies = np.searchsorted(event, network.replies), network.replies
    opens_edge[places] = False
    kind[places[edges.first.take(edges.of_event[replies]) < network.before(replies)]] = RECIPROCAL
    return Links(event, log.source[event], log.target[event], opens_edge, kind)
