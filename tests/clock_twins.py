"""Slow, literal versions of what is measured on the clock."""

from collections import Counter
from itertools import combinations, pairwise

import networkx as nx
import numpy as np


def events_of(log):
    """(time, source, target). Without a clock, time counts events and a group's share one."""
    times = log.time
    if times is None:
        times = np.arange(len(log)) if log.group is None else np.searchsorted(log.group, log.group)
    return list(zip(times.tolist(), log.source.tolist(), log.target.tolist(), strict=True))


def gaps(log):
    """The gaps of each node, and of each edge."""
    nodes, edges = {}, {}
    for time, source, target in events_of(log):
        for node in (source,) if log.directed else (source, target):
            nodes.setdefault(node, set()).add(time)
        edges.setdefault(frozenset((source, target)), set()).add(time)
    return ([np.diff(sorted(times)) for times in each.values()] for each in (nodes, edges))


def timing(log, least):
    found = {}
    for kind, lists in zip(("node", "edge"), gaps(log), strict=True):
        if lists := [each for each in lists if len(each) >= least]:
            spread = [(each.std() - each.mean()) / (each.std() + each.mean()) for each in lists]
            local = [np.mean([((b - a) / (b + a)) ** 2 for a, b in pairwise(g)]) for g in lists]
            found[f"{kind}_burstiness"] = np.mean(spread)
            found[f"{kind}_local_variation"] = 3 * np.mean(local)
    return found


def motifs(log, window):
    counts = Counter()
    for three in combinations(events_of(log), 3):
        ends = [node for _, *pair in three for node in pair]
        if three[2][0] - three[0][0] <= window and len(set(ends)) <= 3:
            letter = dict(zip(dict.fromkeys(ends), "abc", strict=False))
            counts[" ".join(letter[source] + letter[target] for _, source, target in three)] += 1
    return counts


def arrivals(log, start):
    """When each other node is first reached from `start`."""
    reached = {start: -np.inf}
    for time, *pair in events_of(log):
        for source, target in (pair,) if log.directed else (pair, pair[::-1]):
            if reached.get(source, np.inf) < time:
                reached.setdefault(target, time)
    del reached[start]
    return reached


def timeline(log, cuts):
    graph, rows = nx.Graph(), []
    for start, stop in pairwise(cuts):
        pairs = [event[1:] for event in events_of(log)[start:stop]]
        nodes, edges = len(graph), graph.size()
        graph.add_edges_from(pairs)
        ends = np.array([(graph.degree[a], graph.degree[b]) for a, b in graph.to_directed().edges])
        rows.append(
            {
                "events": len(pairs),
                "active_nodes": len({node for pair in pairs for node in pair}),
                "new_nodes": len(graph) - nodes,
                "new_edges": graph.size() - edges,
                "new_edge_share": (graph.size() - edges) / len(pairs) if pairs else None,
                "mean_degree": 2 * graph.size() / len(graph),
                "clustering": nx.average_clustering(graph),
                "assortativity": np.corrcoef(ends.T)[0, 1] if np.ptp(ends) else None,
            }
        )
    return rows
