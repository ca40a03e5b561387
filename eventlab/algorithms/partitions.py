"""Dividing a graph's nodes into groups: its components, and its communities by Infomap."""

import atexit
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eventlab.algorithms import infomap_trials
from eventlab.errors import EventlabError
from eventlab.network.graph import Graph
from eventlab.runtime.kernels import kernel
from eventlab.runtime.memory import scratch_error
from eventlab.runtime.progress import Task, spans, task
from eventlab.runtime.threads import checkpoint, parallel_map, thread_count

#: Infomap holds the GIL. Beyond this many links, it would stall other threads and Ctrl-C for
#: longer than a process takes to start.
_MOST_LINKS_IN_PROCESS = 2000


def components(graph: Graph) -> np.ndarray:
    """For each node, the first node of its component."""
    parent = np.arange(graph.nodes, dtype=np.int32)
    for start, stop in spans(graph.edges, "Finding components"):
        _join(graph.source[start:stop], graph.target[start:stop], parent)
    while not np.array_equal(parent, further := parent[parent]):
        parent = further
    return parent


@kernel
def _join(source: np.ndarray, target: np.ndarray, parent: np.ndarray) -> None:
    # Rem's union-find: a parent is never a later node, so climbing from the later side ends.
    for edge in range(len(source)):
        one, other = source[edge], target[edge]
        while parent[one] != parent[other]:
            if parent[one] < parent[other]:
                one, other = other, one
            above = parent[one]
            parent[one] = parent[other]
            one = above


def number_by_size(labels: np.ndarray) -> np.ndarray:
    """The same groups, numbered from 0 by falling size, and among equals by their first node.

    >>> number_by_size(np.array([7, 5, 5, 3])).tolist()
    [1, 0, 0, 2]
    """
    _, first, group, size = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -size))).astype(np.int32)[group]


class Score(NamedTuple):
    #: The two-level map equation, in bits per step (Rosvall and Bergstrom 2008).
    description_length: float
    #: Q = (1/2M) Σ_ij (A_ij − d_i·d_j/2M)·[c_i = c_j], with weights A and strengths d.
    modularity: float
    communities: int


def score_partition(graph: Graph, community: np.ndarray) -> Score:
    """How good it is to give each node this community."""

    def bits(shares: np.ndarray) -> float:
        shares = shares[shares > 0]
        return float(-(shares * np.log2(shares)).sum())

    total = graph.strength.sum()
    inside = np.flatnonzero(community[graph.source] == community[graph.target])
    volume = np.bincount(community, graph.strength) / total
    kept = 2 * np.bincount(community[graph.source[inside]], graph.weight[inside], len(volume))
    exits = volume - kept / total
    length = bits(graph.strength / total) - bits(exits.sum(keepdims=True))
    length += 2 * bits(exits) - bits(exits + volume)
    modularity = (volume - exits - volume**2).sum()
    return Score(length, float(modularity), int(np.count_nonzero(volume)))


def infomap_partitions(graph: Graph, seeds: list[int]) -> list[np.ndarray]:
    """Each node's community in one trial of two-level Infomap for each of the distinct seeds.

    The map equation is always lowest with a leaf in its neighbour's community. So leaves are
    folded into their neighbours, which often halves the graph and leaves the optimum as it is.
    """
    import polars as pl

    host = np.arange(graph.nodes, dtype=np.int32)
    for leaf, other in ((graph.source, graph.target), (graph.target, graph.source)):
        folded = graph.degree[leaf] == 1
        host[leaf[folded]] = host[other[folded]]
    links = graph.with_edges(host[graph.source] != host[graph.target])
    if not links.edges:
        return [host] * len(seeds)
    # A loop carries the strength that was folded in. A host with no other link stands alone.
    looped = np.flatnonzero((links.degree > 0) & (links.degree < graph.degree))
    loops = np.bincount(host, graph.strength).astype(np.int64)[looped] - links.strength[looped]
    columns = ((links.source, looped), (links.target, looped), (links.weight, loops))

    def read(path: Path) -> np.ndarray:
        table = pl.read_csv(path, separator=" ", comment_prefix="#", has_header=False, glob=False)
        community = np.arange(graph.nodes, dtype=np.int32)
        found = table[:, 1].to_numpy()
        community[table[:, 0].to_numpy()] = graph.nodes + found
        return community[host]

    try:
        with tempfile.TemporaryDirectory(prefix="eventlab-", ignore_cleanup_errors=True) as name:
            folder = Path(name)
            table = pl.DataFrame([np.concatenate(each, dtype=each[0].dtype) for each in columns])
            table.write_csv(folder / infomap_trials.LINKS, separator=" ", include_header=False)
            if len(table) <= _MOST_LINKS_IN_PROCESS:
                for start, stop in spans(len(seeds), "Running Infomap", 1):
                    infomap_trials.run_trials(folder, seeds[start:stop])
            else:
                workers = min(thread_count(), len(seeds))
                with task("Running Infomap", len(seeds)) as progress:
                    shares = [seeds[each::workers] for each in range(workers)]
                    parallel_map(lambda share: _run_worker(folder, share, progress), shares)
            return [read(folder / f"{seed}.clu") for seed in seeds]
    except OSError as error:
        raise scratch_error(error) from error


def _run_worker(folder: Path, seeds: list[int], progress: Task) -> None:
    command = [sys.executable, "-P", infomap_trials.__file__, str(folder), *map(str, seeds)]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, errors="replace"
    ) as worker:
        # After Ctrl-C the program may leave before this thread has noticed.
        atexit.register(worker.kill)
        try:
            while True:
                checkpoint()
                try:
                    complaint = worker.communicate(timeout=0.1)[1]
                    break
                except subprocess.TimeoutExpired:
                    progress.done = len(list(folder.glob("*.clu")))
        finally:
            worker.kill()
            atexit.unregister(worker.kill)
    if worker.returncode:
        cause = complaint.strip().rpartition("\n")[2] or "it was killed, perhaps for lack of memory"
        raise EventlabError(
            f"Infomap failed: {cause}. Lower --threads or communities.nodes, or --skip communities."
        )
