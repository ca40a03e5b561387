"""Degree assortativity as a graph grows, in one pass over its edges."""

import numpy as np

from eventlab.network import Graph
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.memory import aligned_rows
from eventlab.runtime.progress import SPAN, task

# A node's row: its degree at the last look, and now; the sum of the degrees of the neighbours
# that list it; and where its own list of neighbours begins.
_DEGREE, _NOW, _BELOW, _START = range(4)


def assortativity_at(graph: Graph, sizes: np.ndarray) -> np.ndarray:
    """Newman's r of the first `sizes[i]` edges, which rise. NaN where all degrees are equal."""
    upwards = graph.upwards
    nodes, listed = aligned_rows(graph.nodes, 4, np.int64), np.zeros(graph.nodes, np.int32)
    nodes[:, _START] = upwards.starts[:-1]
    listed_as = np.empty_like(upwards.neighbour)
    listed_as[upwards.edge] = upwards.neighbour
    grown = np.empty(graph.nodes + 1, np.int32)
    steps, done = np.zeros((len(sizes), 3)), 0
    cuts = np.append(0, sizes)
    with task("Following assortativity", len(sizes)) as progress:
        while done < len(sizes):
            lists = upwards.neighbour, listed_as, listed
            done = _grow(graph.source, graph.target, cuts, done, *lists, nodes, grown, steps)
            progress.advance(done - progress.done)
    products, squares, cubes = steps.cumsum(axis=0).T / sizes
    mean_squared = (squares / 2) ** 2
    variance = cubes / 2 - mean_squared
    variance[variance <= 1e-12 * mean_squared] = np.nan
    return np.clip((products - mean_squared) / variance, -1, 1)


@kernel
def _grow(
    source: np.ndarray,
    target: np.ndarray,
    cuts: np.ndarray,
    first: int,
    neighbour: np.ndarray,
    listed_as: np.ndarray,
    listed: np.ndarray,
    nodes: np.ndarray,
    grown: np.ndarray,
    steps: np.ndarray,
) -> int:
    # `steps` gets what each step adds to Σ k·k′ over edges, and to Σ k² and Σ k³ over nodes.
    # When a degree rises, the first sum gains that times the sum of the neighbours' degrees. A node
    # reads those of the few neighbours that it lists, and the others keep it told, so a hub costs
    # no more than any node.
    work, last = 0, len(source) - 1
    for step in range(first, len(steps)):
        if work > 8 * SPAN:
            return step
        count, products, squares, cubes = 0, 0.0, 0.0, 0.0
        for each in range(cuts[step], cuts[step + 1]):
            prefetch(nodes, 4 * np.int64(source[min(each + 24, last)]))
            prefetch(nodes, 4 * np.int64(target[min(each + 24, last)]))
            for node in (np.uint32(source[each]), np.uint32(target[each])):
                grown[count] = node
                count += nodes[node, _NOW] == nodes[node, _DEGREE]
                nodes[node, _NOW] += 1
        for each in range(count):
            prefetch(nodes, 4 * np.int64(grown[min(each + 16, count - 1)]))
            prefetch(listed, grown[min(each + 16, count - 1)])
            prefetch(neighbour, nodes[grown[min(each + 8, count - 1)], _START])
            node = np.uint32(grown[each])
            before, now, start = nodes[node, _DEGREE], nodes[node, _NOW], nodes[node, _START]
            around = nodes[node, _BELOW]
            for place in range(np.uint64(start), np.uint64(start + listed[node])):
                above = np.uint32(neighbour[place])
                around += nodes[above, _DEGREE]
                nodes[above, _BELOW] += now - before
            nodes[node, _DEGREE] = now
            products += float(around) * (now - before)
            squares += now * now - before * before
            cubes += float(now - before) * (now * now + now * before + before * before)
            work += 1 + listed[node]
        for each in range(cuts[step], cuts[step + 1]):
            soon = min(each + 24, last)
            prefetch(nodes, 4 * np.int64(source[soon]))
            prefetch(nodes, 4 * np.int64(target[soon]))
            higher = listed_as[each]
            lower = source[each] ^ target[each] ^ higher
            listed[lower] += 1
            nodes[higher, _BELOW] += nodes[lower, _DEGREE]
            products += nodes[lower, _DEGREE] * nodes[higher, _DEGREE]
        work += cuts[step + 1] - cuts[step]
        steps[step, 0], steps[step, 1], steps[step, 2] = products, squares, cubes
    return len(steps)
