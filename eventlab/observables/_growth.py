"""The null that claims call "growth": the graph is rewired, but grows as it did.

Growth alone ties partners' degrees together: the early nodes had only each other to meet, and have
since gained most. Rewiring the whole graph undoes that. Dealing keeps it, but makes pairs meet
twice where none did, and newcomers meet each other where each sought an older node.
"""

import math

import numpy as np

from eventlab.algorithms.rewiring import rewire
from eventlab.events import EventLog
from eventlab.network import Graph, Network
from eventlab.observables._dealing import stretches

#: Within a stretch, each sweep leaves about a seventh of the edges that were still in place.
_SWEEPS, _SWEEPS_IF_LARGE, _LARGE = 10, 3, 200_000


def rewire_in_stretches(network: Network, rng: np.random.Generator) -> EventLog:
    """A log with an event for each edge, in which each node gains partners about when it did.

    Edges trade ends within a stretch, and only with edges that have newcomers at the same ends. A
    node is a newcomer for the length of a stretch after its first edge.
    """
    log, graph = network.log, network.graph
    lengths = np.diff(stretches(0, graph.edges, math.isqrt(graph.edges)))
    arrival = np.searchsorted(network.edges.first, network.entrance - 1)
    length = np.maximum.accumulate(lengths).repeat(lengths)
    # Nodes are numbered by arrival, so at each edge the newcomers are those from some number on.
    oldest = np.searchsorted(arrival, np.arange(graph.edges) - length, "right")
    ends = np.stack([graph.source, graph.target])
    new = ends >= oldest
    if not (log.directed or log.bipartite):
        # An edge's ends have no order, but a newcomer is likelier to be the one who chose.
        turned = np.where(new[0] | new[1], ends[0] < ends[1], rng.random(graph.edges) < 0.5)
        ends, new = (np.where(turned, each[::-1], each) for each in (ends, new))
    stretch = np.arange(len(lengths), dtype=np.int32).repeat(lengths)
    kind = 4 * stretch + np.int8(2) * new[0] + new[1]
    ends = ends.take(np.argsort(kind, kind="stable"), axis=1)
    rewired = rewire(
        Graph(graph.nodes, ends[0], ends[1], graph.weight),
        rng,
        sweeps=_SWEEPS if graph.edges < _LARGE else _SWEEPS_IF_LARGE,
        cuts=np.append(0, np.bincount(kind).cumsum()),
    )
    return log.with_events(rewired.source, rewired.target)
