"""Whom each node can reach along paths whose times strictly rise, by sets of bits."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from eventlab.network.temporal import Network
from eventlab.network.ticks import ticks_of
from eventlab.runtime.kernels import call_llvm, count_bits, kernel, prefetch
from eventlab.runtime.memory import aligned_rows, event_array
from eventlab.runtime.progress import SPAN, task
from eventlab.runtime.threads import checkpoint, parallel_map

#: A node's row has a bit for each source of one pass, and fills a cache line.
_WORDS = 8
SOURCES = 64 * _WORDS
#: Passes that may be under way at once. Each holds its own rows.
_AT_ONCE = 8
_LOWEST_OF_EACH_BYTE = np.uint64(0x0101010101010101)


class Spread(NamedTuple):
    #: How many others each source reaches, and how many of the sources reach each node.
    reaches: np.ndarray
    reached_by: np.ndarray
    #: The pairs that are joined before each of the cuts.
    pairs: np.ndarray


def spread(
    network: Network, sources: np.ndarray, cuts: np.ndarray, lost: np.ndarray | None = None
) -> Spread:
    """Follow every path from these nodes, which are sorted. No cut may part equal times.

    No path uses the events under the mask `lost`.

    >>> from eventlab import EventLog
    >>> chain = Network(EventLog.from_codes([0, 1, 2], [1, 2, 3], time=[1, 2, 2]))
    >>> spread(chain, np.arange(4), np.array([3])).reaches.tolist()
    [2, 1, 1, 0]
    """
    log, ticks = network.log, network.derive(ticks_of)
    stops = np.union1d(cuts, np.searchsorted(ticks, ticks[::SPAN]))
    tied = network.borrow(_tied)
    newest = np.maximum.accumulate(
        [max(log.source[a:b].max(), log.target[a:b].max()) for a, b in pairwise(stops)]
    )

    def follow(first: int) -> Spread:
        chosen = sources[first : first + SOURCES]
        known, heard = (aligned_rows(log.nodes, _WORDS, np.uint64) for _ in range(2))
        bit = np.arange(len(chosen), dtype=np.uint64)
        known[chosen, bit // 64] = 1 << bit % 64
        gained = np.zeros(len(stops), np.int64)
        # Nodes are numbered by first appearance, so nothing spreads before the first of these.
        for each in range(np.searchsorted(newest, chosen[0]), len(newest)):
            checkpoint()
            part = slice(stops[each], stops[each + 1])
            ends = log.source[part], log.target[part]
            if lost is not None:  # A node that meets itself learns nothing.
                ends = ends[0], ends[1] + lost[part] * (ends[0] - ends[1])
                ends[1].flags.writeable = log.target.flags.writeable  # Or numba compiles again.
            gained[each + 1] = _pass_on(*ends, tied[part], not log.directed, known, heard)
            if gained.sum() == len(chosen) * (log.nodes - 1):
                break
        lanes = np.zeros((8, _WORDS), np.uint64)
        reaches, reached_by = np.full(SOURCES, -1), np.zeros(log.nodes, np.int16)
        _add_up(known, lanes, reaches, reached_by)
        reached_by[chosen] -= 1
        progress.advance()
        pairs = gained.cumsum()[np.searchsorted(stops, cuts)]
        return Spread(reaches[: len(chosen)], reached_by, pairs)

    firsts = range(0, len(sources), SOURCES)
    reached_by, pairs = np.zeros(log.nodes, np.int64), np.zeros(len(cuts), np.int64)
    reaches = [pairs[:0]]
    with task("Following paths in time", len(firsts)) as progress:
        for start in range(0, len(firsts), _AT_ONCE):
            for found in parallel_map(follow, firsts[start : start + _AT_ONCE]):
                reaches.append(found.reaches)
                reached_by += found.reached_by
                pairs += found.pairs
    return Spread(np.concatenate(reaches), reached_by, pairs)


def _tied(network: Network) -> np.ndarray:
    """Whether each event shares its time with the next."""
    ticks, tied = network.derive(ticks_of), event_array(network.events, np.bool_)
    np.equal(ticks[1:], ticks[:-1], out=tied[:-1])
    tied[-1] = False
    return tied


def _merge_rows(typing_context: Any, into: Any, row: Any, out_of: Any, other: Any) -> Any:
    """`into[row] |= out_of[other]` as one vector, which numba does not make of so short a loop.
    It gives the number of bits that this set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        words = ir.VectorType(ir.IntType(64), _WORDS)

        def address(place: int) -> Any:
            array = context.make_array(signature.args[place])(context, builder, arguments[place])
            rows = builder.bitcast(array.data, words.as_pointer())
            return builder.gep(rows, [arguments[place + 1]], source_etype=words)

        ours, theirs = (builder.load(address(place), align=8, typ=words) for place in (0, 2))
        merged = builder.or_(ours, theirs)
        builder.store(merged, address(0), align=8)
        gained = call_llvm(builder, f"ctpop.v{_WORDS}i64", words, builder.xor(merged, ours))
        return call_llvm(builder, f"vector.reduce.add.v{_WORDS}i64", words.element, gained)

    return numba.int64(into, numba.int64, out_of, numba.int64), generate


_merge = cast(Callable[[Any, Any, Any, Any], int], intrinsic(_merge_rows))


@kernel
def _pass_on(
    source: np.ndarray,
    target: np.ndarray,
    tied: np.ndarray,
    both_ways: bool,
    known: np.ndarray,
    heard: np.ndarray,
) -> int:
    # What a node hears at one time, it may pass on only later: so it waits in `heard` until all
    # the events of that time are through. What stays there is known by then, and does no harm.
    gained, first, last = 0, 0, len(source) - 1
    for event in range(len(source)):
        soon = np.uint64(min(event + 16, last))
        prefetch(known, _WORDS * np.int64(source[soon]))
        prefetch(known, _WORDS * np.int64(target[soon]))
        one, other = source[event], target[event]
        if first == event and not tied[event]:
            gained += _merge(known, other, known, one)
            if both_ways:
                gained += _merge(known, one, known, other)
            first += 1
            continue
        _merge(heard, other, known, one)
        if both_ways:
            _merge(heard, one, known, other)
        if not tied[event]:
            for each in range(first, event + 1):
                gained += _merge(known, target[each], heard, target[each])
                if both_ways:
                    gained += _merge(known, source[each], heard, source[each])
            first = event + 1
    return gained


@kernel
def _add_up(known: np.ndarray, lanes: np.ndarray, by_bit: np.ndarray, by_row: np.ndarray) -> None:
    # Each byte of `lanes` counts one of the bits, and is emptied before it can overflow.
    for first in range(0, len(known), 255):
        for node in range(first, min(first + 255, len(known))):
            for word in range(_WORDS):
                bits = known[node, word]
                if bits:
                    by_row[node] += count_bits(bits)
                    for shift in range(8):
                        lanes[shift, word] += bits >> np.uint64(shift) & _LOWEST_OF_EACH_BYTE
        for bit in range(SOURCES):
            by_bit[bit] += np.int64(lanes[bit & 7, bit >> 6]) >> (bit & 56) & 255
        lanes[:] = 0
