"""How much an attachment exponent hangs on the luck of single rivals.

A hub that is popular for reasons of its own gains more than its size predicts, from every chooser
at once. Errors that are clustered by chooser miss that, so each rival is also left out in turn.
"""

from typing import Any

import numpy as np

from eventlab.choice.logit import Logit
from eventlab.choice.options import Options
from eventlab.network import Network
from eventlab.runtime.kernels import kernel
from eventlab.runtime.progress import spans


def rival_variance(
    network: Network,
    model: Logit,
    options: Options,
    gainer: np.ndarray,
    barred: np.ndarray,
    before: np.ndarray,
    growth: tuple[np.ndarray, np.ndarray, np.ndarray],
    kind: str,
) -> float:
    """The variance of α, by a jackknife over rivals.

    Args:
        gainer, barred, before: For each of the choices in `options`: who was chosen; the chooser
            and the others who were no rivals; and how many events came before it.
        growth: The events at which sizes grow, and whose: one node each time, and perhaps a second.
        kind: "balance", "distant" or "all".
    """
    exponent, log_size = model.theta[0], options.x[:, 0]
    pull = np.exp(exponent * log_size).take(options.row) * options.count
    total = np.add.reduceat(pull, options.starts[:-1])
    score = model.at_peak.scores[:, 0]
    mean = log_size[options.chosen] - score
    # A rival of size k is chosen with chance k^α / total, so these three sums over its choices
    # give what it is expected to add to the score and to the information.
    moments = np.column_stack([1 / total, mean / total, mean**2 / total])
    with_near, with_far = kind != "distant", kind != "balance"
    running = np.vstack([np.zeros(3), moments.cumsum(axis=0)]) * with_far
    logs = np.log(np.arange(network.graph.degree.max() + 1).clip(1))
    pulls = np.append(0, np.exp(exponent * logs[1:]))

    grown_at, *growers = growth
    grown, known = np.searchsorted(grown_at, before), np.searchsorted(network.edges.first, before)
    nodes = np.zeros(network.nodes, _NODE)
    inputs: list[Any] = [*network.graph.adjacency, *growers, grown, known, barred]
    inputs += [with_near - with_far, with_far, moments, running, logs, pulls, nodes]
    for start, stop in spans(len(gainer), "Leaving out rivals", max(16, len(gainer) // 32)):
        _expect(start, stop, *inputs)
    _settle_all(nodes, running, logs, pulls)
    residual = np.bincount(gainer, score, network.nodes) - nodes["score"]
    information = model.at_peak.information[0, 0]
    # One Newton step gives α without each rival. None is taken for more than half of the evidence.
    shift = residual / np.maximum(information - nodes["information"], information / 2)
    return float(np.einsum("i,i", shift, shift))


#: A node's size; the choice since which it has had it; 1 + the last choice that visited it; and
#: its expected share of the score and of the information.
_NODE = np.dtype(
    [("size", "i4"), ("since", "i4"), ("seen", "i8"), ("score", "f8"), ("information", "f8")]
)


@kernel
def _add(node: Any, sums: np.ndarray, times: int, logs: np.ndarray, pulls: np.ndarray) -> None:
    x, pull = logs[node["size"]], times * pulls[node["size"]]
    node.score += pull * (x * sums[0] - sums[1])
    node.information += pull * (x * x * sums[0] - 2 * x * sums[1] + sums[2])


@kernel
def _settle(node: Any, now: int, running: np.ndarray, logs: np.ndarray, pulls: np.ndarray) -> None:
    """Count the node as a far rival in every choice since it last grew."""
    if node.since < now:
        _add(node, running[now], 1, logs, pulls)
        _add(node, running[node.since], -1, logs, pulls)
        node.since = now


@kernel
def _settle_all(
    nodes: np.ndarray, running: np.ndarray, logs: np.ndarray, pulls: np.ndarray
) -> None:
    for each in range(len(nodes)):
        _settle(nodes[each], len(running) - 1, running, logs, pulls)


@kernel
def _expect(
    start: int, stop: int, starts: np.ndarray, neighbour: np.ndarray, edge: np.ndarray,
    grower: np.ndarray, second_grower: np.ndarray, grown: np.ndarray, known: np.ndarray,
    barred: np.ndarray, near_less_far: int, with_far: bool,
    moments: np.ndarray, running: np.ndarray, logs: np.ndarray, pulls: np.ndarray,
    nodes: np.ndarray,
) -> None:  # fmt: skip
    # Every node counts as far, by `_settle`; each choice corrects that for those who are not.
    for choice in range(start, stop):
        done, chooser, sums = grown[choice - 1] if choice else 0, barred[choice, 0], moments[choice]
        for growers in (grower, second_grower):
            for each in growers[done : grown[choice]]:
                _settle(nodes[each], choice, running, logs, pulls)
                nodes[each]["size"] += 1
        first, last = starts[chooser], starts[chooser]
        while last < starts[chooser + 1] and edge[last] < known[choice]:
            last += 1
        for excluded in (barred[choice], neighbour[first:last]):
            for each in excluded:
                if nodes[each].seen <= choice:
                    nodes[each].seen = choice + 1
                    _add(nodes[each], sums, -int(with_far), logs, pulls)
        for middle in neighbour[first : last if near_less_far else first]:
            for place in range(starts[middle], starts[middle + 1]):
                if edge[place] >= known[choice]:
                    break
                node = nodes[np.uint32(neighbour[place])]
                if node.seen <= choice:
                    node.seen = choice + 1
                    _add(node, sums, near_less_far, logs, pulls)
