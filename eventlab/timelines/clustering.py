"""Clustering as a graph grows, from one visit to each of its triangles."""

from functools import reduce
from operator import iadd

import numpy as np

from eventlab.network import Graph
from eventlab.network.dense import is_dense
from eventlab.network.triangles import tally_triangles
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans

# A stage is a node's life between two steps that raise its degree. Its row has its first step,
# the degree, and the end of the node's stages.
_STEP, _DEGREE, _END = range(3)


def clustering_at(graph: Graph, sizes: np.ndarray) -> np.ndarray:
    """The sum of the nodes' clustering in the first `sizes[i]` edges, which rise to all."""
    step_of = np.repeat(np.arange(len(sizes), dtype=np.int32), np.diff(sizes, prepend=0))
    if is_dense(graph.nodes, graph.edges):
        return _from_matrix(graph, step_of)
    # Only the edges of triangles need a second visit, and only their nodes have any clustering.
    closed = np.flatnonzero(graph.census.triangles)
    if not len(closed):
        return np.zeros(len(sizes))
    inner = graph if 2 * len(closed) > graph.edges else graph.with_edges(closed)
    room = np.where(inner.degree, np.minimum(graph.degree, len(sizes)), 0)
    ends = room.cumsum()
    # For each node: its present stage, that stage's step, and its degree so far.
    nodes = np.zeros((graph.nodes, 4), np.int32 if ends[-1] < 2**31 else np.int64)
    nodes[:, 0], nodes[:, 1] = np.where(room, ends - room - 1, -2), -1
    stages, stage_of = np.zeros((ends[-1], 3), nodes.dtype), np.empty((graph.edges, 2), nodes.dtype)
    for start, stop in spans(graph.edges, "Following degrees"):
        _find_stages(graph.source, graph.target, step_of, start, stop, nodes, stages, stage_of)
    stages[:, _END] = np.repeat(nodes[:, 0] + 1, room)
    edge = inner.upwards.edge if inner is graph else closed.astype(np.int32)[inner.upwards.edge]
    # For each side of a triangle: the stages of its lower and its higher node, and its step.
    sides = np.empty((len(edge), 3), nodes.dtype)
    for start, stop in spans(len(edge), "Following degrees"):
        higher = inner.upwards.neighbour
        _describe_sides(edge, higher, start, stop, graph.source, stage_of, step_of, sides)
    # Sums of whole numbers are the same in any order, and so on any number of threads.
    scale = float(2**61 // graph.nodes)
    tallies = tally_triangles(
        inner.upwards,
        lambda: (np.zeros(len(stages), np.int64), np.zeros(len(sizes), np.int64)),
        lambda triangles, tally: _close(triangles, sides, stages, scale, *tally),
    )
    in_stage, gains = (reduce(iadd, each) for each in zip(*tallies, strict=True))
    _dilute(stages, in_stage, scale, gains)
    return gains.cumsum() / scale


@kernel
def _find_stages(
    source: np.ndarray,
    target: np.ndarray,
    step_of: np.ndarray,
    start: int,
    stop: int,
    nodes: np.ndarray,
    stages: np.ndarray,
    stage_of: np.ndarray,
) -> None:
    for edge in range(start, stop):
        for end, ends in enumerate((source, target)):
            prefetch(nodes, 4 * np.int64(ends[min(edge + 24, stop - 1)]))
            prefetch(stages, 3 * np.int64(nodes[ends[min(edge + 12, stop - 1)], 0]) + 3)
            node = np.uint32(ends[edge])
            if nodes[node, 0] > -2:
                stage = nodes[node, 0] + (nodes[node, 1] != step_of[edge])
                nodes[node, 0], nodes[node, 1] = stage, step_of[edge]
                nodes[node, 2] += 1
                stages[stage, _STEP], stages[stage, _DEGREE] = step_of[edge], nodes[node, 2]
                stage_of[edge, end] = stage


@kernel
def _describe_sides(
    edge: np.ndarray,
    higher: np.ndarray,
    start: int,
    stop: int,
    source: np.ndarray,
    stage_of: np.ndarray,
    step_of: np.ndarray,
    sides: np.ndarray,
) -> None:
    for place in range(start, stop):
        soon = np.int64(edge[min(place + 24, stop - 1)])
        prefetch(source, soon)
        prefetch(step_of, soon)
        prefetch(stage_of, 2 * soon)
        each = np.uint32(edge[place])
        lower = np.int64(source[each] == higher[place])
        sides[place, 0], sides[place, 1] = stage_of[each, lower], stage_of[each, 1 - lower]
        sides[place, 2] = step_of[each]


@kernel
def _worth(degree: int, scale: float) -> int:
    """What one triangle adds to the clustering of a node of this degree."""
    return int(scale / max(degree * (degree - 1.0) / 2, 1.0) + 0.5)


@kernel
def _close(
    triangles: np.ndarray,
    sides: np.ndarray,
    stages: np.ndarray,
    scale: float,
    in_stage: np.ndarray,
    gains: np.ndarray,
) -> None:
    for each in range(len(triangles)):
        prefetch(sides, 3 * np.int64(triangles[min(each + 16, len(triangles) - 1), 1]))
        soon = triangles[min(each + 8, len(triangles) - 1), 1]
        for end in range(2):
            prefetch(stages, 3 * np.int64(sides[soon, end]))
            prefetch(in_stage, sides[soon, end])
        one, two, three = triangles[each, 0], triangles[each, 1], triangles[each, 2]
        step, gain = max(sides[one, 2], sides[two, 2], sides[three, 2]), 0
        for low in (
            max(sides[one, 0], sides[three, 0]),
            max(sides[one, 1], sides[two, 0]),
            max(sides[two, 1], sides[three, 1]),
        ):
            # The corner that faces the closing side may have gone on to a later stage.
            stage = np.int64(low)
            left = stages[stage, _END] - stage if stages[stage, _STEP] < step else 1
            while left > 1:
                stage += left // 2 * (stages[stage + left // 2, _STEP] <= step)
                left -= left // 2
            in_stage[stage] += 1
            gain += _worth(stages[stage, _DEGREE], scale)
        gains[step] += gain


@kernel
def _dilute(stages: np.ndarray, in_stage: np.ndarray, scale: float, gains: np.ndarray) -> None:
    # When a node's degree rises, each triangle that it has is worth less.
    triangles = 0
    for stage in range(len(stages) - 1):
        triangles += in_stage[stage]
        if stage + 1 >= stages[stage, _END]:
            triangles = 0
        elif triangles:
            change = _worth(stages[stage + 1, _DEGREE], scale) - _worth(
                stages[stage, _DEGREE], scale
            )
            gains[stages[stage + 1, _STEP]] += triangles * change


def _from_matrix(graph: Graph, step_of: np.ndarray) -> np.ndarray:
    """A dense graph has too many triangles to visit, but its rows are short enough to compare."""
    linked = np.zeros((graph.nodes, graph.nodes), np.uint8)
    triangles, (degree, worth) = np.zeros(graph.nodes, np.int32), np.zeros((2, graph.nodes))
    sums = np.zeros(step_of[-1] + 1)
    for start, stop in spans(graph.edges, "Counting triangles", 1 + (1 << 28) // graph.nodes):
        _link(
            graph.source, graph.target, step_of, start, stop, linked, triangles, degree, worth, sums
        )
    return sums


@kernel
def _link(
    source: np.ndarray,
    target: np.ndarray,
    step_of: np.ndarray,
    start: int,
    stop: int,
    linked: np.ndarray,
    triangles: np.ndarray,
    degree: np.ndarray,
    worth: np.ndarray,
    sums: np.ndarray,
) -> None:
    for edge in range(start, stop):
        one, other = source[edge], target[edge]
        ours, theirs, common = linked[one], linked[other], np.int32(0)
        for third in range(len(ours)):
            closes = ours[third] & theirs[third]
            triangles[third] += closes
            common = np.int32(common + closes)
        ours[other] = theirs[one] = 1
        for node in (one, other):
            triangles[node] += common
            degree[node] += 1
            worth[node] = 1 / max(degree[node] * (degree[node] - 1) / 2, 1.0)
        if edge + 1 == len(source) or step_of[edge + 1] != step_of[edge]:
            total = 0.0
            for node in range(len(worth)):
                total += triangles[node] * worth[node]
            sums[step_of[edge]] = total
