"""The gaps between the times at which a node acts or an edge is used, summed up in one pass."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from eventlab.network.temporal import Network
from eventlab.network.ticks import events_by_edge, grid_of, ticks_of
from eventlab.runtime.kernels import kernel, prefetch
from eventlab.runtime.memory import event_array
from eventlab.runtime.progress import spans

_SPAN = 1 << 16
#: Lengths are counted by the exponent in their bits, which is this for those from 1 up to 2.
POWER_OF_ONE, _POWERS = 1023, 2048

#: For some events: the row that each belongs to (−1 for none), its direction, and its tick.
type _Stretch = tuple[np.ndarray, np.ndarray, np.ndarray]


class Gaps(NamedTuple):
    """Gaps lie between distinct times. Their lengths are in steps of the clock's grid, if any."""

    #: For each node or edge with enough gaps: its number, how many, and its two statistics.
    which: np.ndarray
    counts: np.ndarray
    burstiness: np.ndarray
    local_variation: np.ndarray
    #: By powers of 2: all the gaps, and those after which an edge's direction turns.
    lengths: np.ndarray
    replies: np.ndarray


def node_gaps(network: Network, least: int) -> Gaps:
    """A node acts as a source; in an undirected log, at either end."""
    return _summarise(network, np.arange(network.nodes), _acts(network), least)


def edge_gaps(network: Network, least: int) -> Gaps:
    log, edges, ticks = network.log, network.edges, network.derive(ticks_of)
    repeated = np.flatnonzero(edges.weight > 1)
    row = np.full(len(edges.weight), -1, np.int32)
    row[repeated] = np.arange(len(repeated))
    uses = (
        (row.take(edges.of_event[a:b]), log.source[a:b] < log.target[a:b], ticks[a:b])
        for a, b in spans(len(log), "Timing edges", _SPAN)
    )
    return _summarise(network, repeated, uses, least)


def median_node_gap(network: Network) -> float | None:
    """In ticks, over the gaps of all nodes together."""
    kept = event_array(network.events * (1 if network.log.directed else 2), np.float64)
    count = 0

    def keep(gaps: np.ndarray, _: np.ndarray) -> None:
        nonlocal count
        kept[count : count + len(gaps)] = gaps
        count += len(gaps)

    _follow_all(network, network.nodes, _acts(network), keep)
    return float(np.median(kept[:count], overwrite_input=True)) if count else None


def contact_lengths(network: Network) -> np.ndarray:
    """By powers of 2, the lengths of an edge's unbroken runs on the clock's grid, in steps."""
    timelines, step = events_by_edge(network), network.derive(grid_of)
    steps = np.diff(network.derive(ticks_of)[timelines.edge], prepend=0) // step
    opens = steps > 1
    opens[timelines.starts[:-1]] = True
    return _by_powers(np.add.reduceat(opens | (steps == 1), np.flatnonzero(opens), dtype=float))


def _acts(network: Network) -> Iterator[_Stretch]:
    log, ticks = network.log, network.derive(ticks_of)
    for start, stop in spans(len(log), "Timing nodes", _SPAN):
        nodes, times = log.source[start:stop], ticks[start:stop]
        if not log.directed:
            nodes, times = np.column_stack([nodes, log.target[start:stop]]).ravel(), times.repeat(2)
        yield nodes, np.zeros(len(nodes), bool), times


def _summarise(
    network: Network, numbers: np.ndarray, stretches: Iterator[_Stretch], least: int
) -> Gaps:
    step, (lengths, replies) = network.derive(grid_of) or 1, np.zeros((2, _POWERS), np.int64)

    def tally(gaps: np.ndarray, turned: np.ndarray) -> None:
        lengths[:] += _by_powers(gaps / step)
        replies[:] += _by_powers(gaps.compress(turned) / step)

    rows = _follow_all(network, len(numbers), stretches, tally)
    enough = np.flatnonzero(rows["times"] > least)
    rows = rows[enough]
    count = rows["times"] - 1
    mean = rows["sum"] / count
    deviation = np.sqrt(np.maximum(rows["squares"] / count - mean**2, 0))
    burstiness = (deviation - mean) / (deviation + mean)
    return Gaps(
        numbers[enough], count, burstiness, 3 * rows["changes"] / (count - 1), lengths, replies
    )


def _by_powers(lengths: np.ndarray) -> np.ndarray:
    return np.bincount(lengths.view(np.int64) >> 52, minlength=_POWERS)


def _follow_all(
    network: Network,
    count: int,
    stretches: Iterator[_Stretch],
    use: Callable[[np.ndarray, np.ndarray], None],
) -> np.ndarray:
    """Give `use` each stretch's gaps, and whether the direction turned. Return the rows' sums."""
    # All that is known of a node or an edge lies together, to cost one wait for memory.
    fields = [("last", network.derive(ticks_of).dtype), ("times", "u4"), ("direction", "u4")]
    fields += [(name, "f8") for name in ("gap", "sum", "squares", "changes")]
    rows, gaps, turned = np.zeros(count, fields), np.empty(2 * _SPAN), np.empty(2 * _SPAN, bool)
    for row_of, direction, ticks in stretches:
        found = _follow(row_of, direction, ticks, rows, gaps, turned)
        use(gaps[:found], turned[:found])
    return rows


@kernel
def _follow(
    row_of: np.ndarray,
    direction: np.ndarray,
    ticks: np.ndarray,
    rows: np.ndarray,
    gaps: np.ndarray,
    turned: np.ndarray,
) -> int:
    found = 0
    for each in range(len(row_of)):
        soon = row_of[min(each + 24, len(row_of) - 1)]
        prefetch(rows, soon)
        prefetch(rows, soon + 1)  # The record's far end.
        if row_of[each] < 0:
            continue
        row = rows[np.uint32(row_of[each])]
        if not row.times:
            row.times = 1
        elif ticks[each] != row.last:
            gap = float(ticks[each] - row.last)
            row.changes += (row.times > 1) * ((gap - row.gap) / (gap + row.gap)) ** 2
            row.sum += gap
            row.squares += gap * gap
            row.gap = gap
            row.times += 1
            gaps[found], turned[found] = gap, direction[each] != row.direction
            found += 1
        row.last, row.direction = ticks[each], direction[each]
    return found
