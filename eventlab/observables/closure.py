"""Events on old or new edges, in triangles or not (Ubaldi et al. 2021, Fig. 6)."""

from collections.abc import Callable
from typing import Annotated, Any

import numpy as np

from eventlab.errors import Unsupported
from eventlab.estimators.bins import share_of, time_grid
from eventlab.estimators.preference import window_starts
from eventlab.network import Network
from eventlab.observables import observable
from eventlab.papers import UBALDI
from eventlab.parameters import Parameter
from eventlab.results.measurement import Estimate, Figure, Measurement, Series
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.progress import spans
from eventlab.text import percent

KINDS = {
    "old_open": "OO: repeats an edge whose ends share no neighbour",
    "old_closed": "OC: repeats an edge of a triangle",
    "new_open": "NO: makes an edge and no triangle",
    "new_closed": "NC: makes an edge that closes a triangle",
}

_LEAST_DRAWN = 30

FIGURE = Figure(
    "shares",
    "Events on old and new, open and closed edges",
    curve="pooled",
    x="time",
    series=tuple(
        each
        for kind in KINDS
        for each in (Series(kind, kind.replace("_", ", ")), Series(f"{kind}_fit", style="fit"))
    ),
    x_label="Intrinsic time t (events)",
    y_label="Share of events",
    y_scale="linear",
    caption="An edge is closed if its ends already had a common neighbour. The level lines are the "
    "estimates, from the last events; points that still climb or fall there have not settled.",
)


@observable(position=70, cites=[UBALDI], needs_triangles=True, estimates=KINDS)
def closure(
    network: Network,
    *,
    start: Annotated[float, Parameter("share of the log to pass over", at_least=0, below=1)] = 0.6,
    blocks: Annotated[int, Parameter("blocks whose scatter is the error", 3, 1000)] = 10,
    min_events: Annotated[int, Parameter("events needed", at_least=1)] = 100,
) -> Measurement:
    """The shares of late events that repeat an edge, close a triangle, do both or neither.

    An event is new if its edge did not exist just before it, and closed if its ends then had a
    common neighbour. The error is the standard deviation of the share over blocks of events.
    """
    if network.events < min_events:
        raise Unsupported(f"needs {min_events} events; has {network.events}")
    return measure_shares(network.events, lambda cuts: count_kinds(network, cuts), start, blocks)


def measure_shares(
    events: int, count: Callable[[np.ndarray], np.ndarray], start: float, blocks: int
) -> Measurement:
    """The four shares, from `count(cuts)`: the events of each kind between successive cuts."""
    block_cuts = np.array(window_starts(events, share_of(events, start), blocks))
    if events - block_cuts[0] < blocks:
        raise Unsupported(f"needs {blocks} events after its start; has {events - block_cuts[0]}")
    time = time_grid(events)
    cuts = np.unique([0, *time, *block_cuts])
    so_far = np.vstack([np.zeros(len(KINDS), np.int64), count(cuts).cumsum(axis=0)])

    def shares_between(moments: np.ndarray) -> np.ndarray:
        return np.diff(so_far[np.searchsorted(cuts, moments)], axis=0).T / np.diff(moments)

    overall, by_block = shares_between(block_cuts[[0, -1]])[:, 0], shares_between(block_cuts)
    estimates = {
        kind: Estimate(share, late.std(ddof=1))
        for kind, share, late in zip(KINDS, overall, by_block, strict=True)
    }
    # The first steps of the grid hold an event or two, and would fill a figure with 0s and 1s.
    pooled = time[(np.diff(time, prepend=0) >= min(_LEAST_DRAWN, events // 30)) | (time == events)]
    curves: dict[str, Any] = {
        name: {"time": ends} | dict(zip(KINDS, shares_between(np.append(0, ends)), strict=True))
        for name, ends in (("shares", time), ("pooled", pooled))
    }
    for kind, share in zip(KINDS, overall, strict=True):
        curves["pooled"][f"{kind}_fit"] = np.full(len(pooled), share)
    old_open, old_closed, _, new_closed = overall
    findings = [
        f"{percent(old_open + old_closed)} of late events repeat an edge; "
        f"{percent(new_closed)} make one that closes a triangle",
        f"{percent(old_closed + new_closed)} join nodes that already had a common neighbour",
    ]
    drifting = [kind for kind, late in zip(KINDS, by_block, strict=True) if _drifts(late)]
    notes = [f"The error of {', '.join(drifting)} is mostly drift: the log has not settled."]
    return Measurement(estimates, curves, findings, [FIGURE], notes if drifting else [])


def _drifts(shares: np.ndarray) -> bool:
    """Whether a straight line explains most of the scatter between blocks."""
    return np.ptp(shares) > 0 and np.corrcoef(np.arange(len(shares)), shares)[0, 1] ** 2 > 0.5


def count_kinds(network: Network, cuts: np.ndarray) -> np.ndarray:
    """The events of each kind (columns) between successive cuts (rows)."""
    edge_of, closed_by = network.edges.of_event, network.graph.census.closed_by
    counts = np.zeros((len(cuts) - 1, len(KINDS)), np.int64)
    state = (0, 0)
    for start, stop in spans(network.events, "Classing events"):
        before = network.before(slice(start, stop))
        state = _count(edge_of, closed_by, start, before, cuts.clip(start, stop), *state, counts)
    return counts


@kernel
def _count(
    edge_of: np.ndarray,
    closed_by: np.ndarray,
    start: int,
    before: np.ndarray,
    cuts: np.ndarray,
    seen: int,
    known: int,
    counts: np.ndarray,
) -> tuple[int, int]:
    # Edges are numbered by first event, so the graph just before an event is its first `known`
    # edges. That number catches up with `seen` only where a group begins.
    for row in range(len(counts)):
        new, closed, both = 0, 0, 0
        for event in range(cuts[row], cuts[row + 1]):
            known = seen if before[event - start] == event else known
            prefetch(closed_by, edge_of[min(event + 64, len(edge_of) - 1)])
            edge = edge_of[event]
            seen = max(seen, edge + 1)
            new += edge >= known
            closed += closed_by[edge] < known
            both += (edge >= known) & (closed_by[edge] < known)
        counts[row, 0] += cuts[row + 1] - cuts[row] - new - closed + both
        counts[row, 1] += closed - both
        counts[row, 2] += new - both
        counts[row, 3] += both
    return seen, known
