"""Links, and how far apart their ends were just before (Li et al. 2014)."""

from typing import NamedTuple

import numpy as np

from eventlab.network.temporal import Network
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
    log, edges = network.log, network.edges
    event = edges.first
    if log.directed:
        event = np.concatenate([event, network.replies])
        event.sort(kind="stable")  # This merges the two runs in one pass.
    opens_edge, kind = np.empty(len(event), bool), np.empty(len(event), np.int8)
    for start, stop in spans(len(event), "Classing links", 1 << 16):
        part = slice(start, stop)
        edge, before = edges.of_event[event[part]], network.before(event[part])
        first = edges.first.take(edge)
        opens_edge[part] = first == event[part]
        closed = np.where(network.closed_at.take(edge) < before, BALANCE, DISTANT)
        kind[part] = np.where(first < before, RECIPROCAL, closed)
    return Links(event, log.source[event], log.target[event], opens_edge, kind)
