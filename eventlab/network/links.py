"""Links, and how far apart their ends were just before (Li et al. 2014)."""

from typing import NamedTuple

import numpy as np

from eventlab.network.temporal import Network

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
        replies = network.first_reply[network.first_reply < network.events]
        event = np.sort(np.concatenate([event, replies]))
    edge, before = edges.of_event[event], network.before(event)
    first = edges.first[edge]
    kind = np.where(network.closed_at[edge] < before, np.int8(BALANCE), np.int8(DISTANT))
    kind[first < before] = RECIPROCAL
    return Links(event, log.source[event], log.target[event], first == event, kind)
