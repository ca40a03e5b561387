"""Communities from the `infomap` package, the reference implementation."""

import atexit
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from eventlab.algorithms import infomap_trials
from eventlab.algorithms.partitions import leaf_hosts
from eventlab.errors import EventlabError
from eventlab.network.graph import Graph
from eventlab.runtime.memory import scratch_error
from eventlab.runtime.progress import Task, spans, task
from eventlab.runtime.threads import checkpoint, parallel_map, thread_count

#: Infomap holds the GIL. Beyond this many links, it would stall other threads and Ctrl-C for
#: longer than a process takes to start.
_MOST_LINKS_IN_PROCESS = 2000


def infomap_partitions(graph: Graph, seeds: list[int]) -> list[np.ndarray]:
    """Each node's community in one trial of two-level Infomap for each of the distinct seeds."""
    import polars as pl

    host = leaf_hosts(graph)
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
            f"Infomap failed: {cause}. Lower --threads, or leave out communities.package."
        )
