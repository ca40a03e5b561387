"""Setting up a run of the reaction-diffusion model."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from eventlab import EventlabError
from eventlab.runtime.memory import require_memory
from eventlab_generators.kernels.diffusion_steps import (
    LANES,
    LONGEST_EPOCH,
    WALKS,
    Calendar,
    Graph,
    advance,
)

#: How many of the oldest nodes are in the core.
CORE = 16 * LANES

#: What is read of a node at one time lies together, to cost one cache miss.
_NODE = np.dtype(
    [("start", np.int64), *((name, np.int32) for name in ("degree", "inner", "gained", "drawn_at"))]
)

_TALLY = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("last_node", "m", "initial", "phi0", "mu", "theta"),  # Settings.
            *("nodes", "events", "pool", "entries", "epoch", "age"),  # Progress.
        )
    ]
)


def whole_units(phi0: float, mu: float, theta: float, m: int) -> tuple[Fraction, list[int], type]:
    """A unit in which the three decimals are whole, their sizes in it, and a type to hold φ.

    Decimals too long for 62 bits are rounded, at about the 16th digit of the largest.

    >>> whole_units(0.01, 1, 100, m=5)[:2]
    (Fraction(1, 100), [1, 100, 10000])
    """
    exact = [Fraction(str(each)) for each in (phi0, mu, theta)]
    unit = Fraction(1, math.lcm(*(each.denominator for each in exact)))
    largest = exact[0] * (LONGEST_EPOCH + 1) + exact[1] * 2 * (m + 1) + exact[2]
    while largest / unit >= 2**62:
        unit *= 10
    # Narrow numbers keep more nodes in the processor's cache.
    kind = np.int16 if largest / unit < 2**15 else np.int64
    return unit, [round(each / unit) for each in exact], kind


class Run:
    """The arrays of one run, which are sized for its end from the start."""

    def __init__(
        self,
        events: int | None,
        nodes: int,
        m: int,
        phi0: float,
        mu: float,
        theta: float,
        initial: int,
        damping: float,
        steepness: float,
        traced: Sequence[int] = (),
    ) -> None:
        if nodes < initial:
            raise EventlabError(f"nodes must be at least initial, {initial:,}; got {nodes:,}.")
        if events:  # Steps are short only while there are fewer than 2m + 3 nodes.
            nodes = min(nodes, max(initial, 2 * m + 3) + events // (m + 1) + 1)
        edges, steps = nodes * (m + 1), nodes - initial
        require_memory(
            100 * nodes + 24 * edges + 24 * steps * len(traced),
            f"Growing {nodes:,} nodes",
            "Ask for fewer nodes or events.",
        )
        self.unit, units, kind = whole_units(phi0, mu, theta, m)
        settings = (nodes - 1, m, initial, *units)
        self.tally: Any = np.array([(*settings, 1, 0, 0, 0, 0, 0)], _TALLY).view(np.recarray)[0]
        exponent = np.minimum(steepness * (2 * (m + 1) - np.arange(nodes)), 600)
        records = np.zeros(nodes, _NODE)
        self.graph = Graph(
            **{name: records[name] for name in _NODE.names or ()},
            core=np.zeros((min(CORE, nodes), LANES), np.uint16),
            pool=np.empty(8 * edges + 4 * nodes, np.uint32),
            activity=1 / (1 + damping * np.exp(exponent)),
            marks=np.zeros(nodes, np.bool_),
            weights=np.empty(nodes),
            actors=np.empty(m, np.int64),
            walks=np.empty((m, WALKS, 2)),
        )
        self.calendar = Calendar(
            charge=np.zeros(nodes, kind),
            first=np.zeros(LONGEST_EPOCH + 1, np.int64),
            entries=np.empty((nodes + 2, 2), np.int32),
            near=np.empty(nodes + 8, np.uint32),
            activated=np.empty(nodes + 8, np.uint32),
            heard=np.zeros(16 * LANES, np.uint16),
            flags=np.zeros(nodes // 8 + 1, np.uint64),
            words=np.zeros(nodes // 8 + 2, np.uint32),
        )
        self.traced = np.array(traced, np.int64)
        self.trace = np.full((steps, len(traced)), -1, np.int64)

    def batches(self, rng: np.random.Generator) -> Iterator[tuple[np.ndarray, ...]]:
        """Time, source and target, until the last node has come."""
        tally = self.tally
        while tally.nodes <= tally.last_node:
            events = np.empty((3, 1 << 14), np.int32)
            advance(rng, tally, self.graph, self.calendar, events, self.traced, self.trace)
            yield tuple(events[:, : tally.events])

    def potentials(self) -> np.ndarray:
        """φ of the traced nodes after each step."""
        potentials = self.trace * float(self.unit.numerator) / float(self.unit.denominator)
        return np.where(self.trace < 0, np.nan, potentials)
