"""The shape of a final graph: what a fitted model must also get right to be called adequate."""

from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from eventlab.network import Network
    from eventlab.results import Result

#: Some of "nodes", "mean_degree", "degree_spread", "giant_share" and "modularity".
type Shape = dict[str, float]

#: How many of a winner's fresh runs have their communities found, which takes the longest.
PARTITIONED_RUNS = 4


def degrees_of(network: Network) -> Shape:
    """The part of the shape that costs next to nothing."""
    count = np.bincount(network.graph.degree)
    return _of_degrees(np.flatnonzero(count), count[count > 0])


def shape_of(network: Network, *, modularity: bool) -> Shape:
    """Its modularity is that of one trial of the search that `communities` makes."""
    from eventlab.algorithms.multilevel import search_partition
    from eventlab.algorithms.partitions import components, score_partition

    graph, shape = network.graph, degrees_of(network)
    shape["giant_share"] = float(np.bincount(components(graph)).max() / graph.nodes)
    if modularity:
        community = search_partition(graph, network.rng("shape"))
        shape["modularity"] = score_partition(graph, community).modularity
    return shape


def saved_shape(result: Result) -> Shape:
    """As much of the shape as a result holds."""
    degrees = result["summary"].columns.get("degree") if "summary" in result else None
    shape = _of_degrees(degrees["value"], degrees["count"]) if degrees else {}
    for name in ("paths.giant_share", "communities.modularity"):
        if (found := result.estimates.get(name)) and found.value is not None:
            shape[name.partition(".")[2]] = found.value
    if "modularity" in shape:
        sampled = result["communities"].settings.get("nodes")
        if sampled and sampled < shape.get("nodes", np.inf):  # A sample's is not the graph's.
            del shape["modularity"]
    return shape


def _of_degrees(degree: Any, count: Any) -> Shape:
    """The spread is the standard deviation of ln k, which no single hub can sway.

    >>> _of_degrees([1, 3], [3, 1])
    {'nodes': 4, 'mean_degree': 1.5, 'degree_spread': 0.475713}
    """
    logs = np.log(degree)
    variance = np.average((logs - np.average(logs, weights=count)) ** 2, weights=count)
    return {
        "nodes": int(np.sum(count)),
        "mean_degree": float(np.average(degree, weights=count)),
        "degree_spread": round(float(variance) ** 0.5, 6),
    }
