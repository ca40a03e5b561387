"""Setting up the urn model's arrays, and keeping them large enough."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from eventlab import EventlabError
from eventlab.runtime.memory import require_memory
from eventlab_generators.kernels import urn_steps as steps
from eventlab_generators.kernels.urn_steps import (
    BLOCK,
    CALLER,
    ID,
    OWNER,
    ROOM,
    START,
    USED,
    Draws,
    Store,
)

_TALLY = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("rho", "sliders", "distinct", "smallest"),  # Settings.
            *("events", "rows", "urns", "pairs", "pool", "largest"),  # What is in use.
            *("ticket", "tickets", "meeting", "meetings", "shelved"),  # Progress in a block.
        )
    ]
)
_SLIDERS = {"fs": 0, "asw": 1, "ssw": 2}
_ADVANCE: dict[str, Any] = {
    **dict.fromkeys(_SLIDERS, steps.advance_windows),
    **dict.fromkeys(["ws", "wsw"], steps.advance_balls),
    "fsw": steps.advance_ids,
}


def run(
    rng: np.random.Generator, events: int, rho: int, nu: int, strategy: str
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield at least `events` events."""
    require_memory(8 * events, f"An urn run of {events:,} events", "Ask for fewer events.")
    state = State(events, rho, nu + 1, strategy)
    done = 0
    while done < events:
        state.advance(rng, min(events, done + state.stride))
        ends = state.draws.history[2 * done : 2 * state.tally.events]
        yield ends[::2].copy(), ends[1::2].copy()
        done = int(state.tally.events)


class State:
    """Two urns that have not met, and whatever they grow into."""

    def __init__(self, events: int, rho: int, width: int, strategy: str) -> None:
        self.events, self.width, self.strategy = events, width, strategy
        # Events in a batch, which must take well under a second.
        self.stride = max(BLOCK, min(1 << 15, (1 << 25) // width**2))
        self.past: list[tuple[int, int]] = []
        self.tally: Any = np.zeros(1, _TALLY).view(np.recarray)[0]
        tally = self.tally
        tally.rho, tally.sliders, tally.distinct = rho, _SLIDERS.get(strategy, 0), strategy == "wsw"
        tally.rows, tally.urns = 4, 2

        fresh = 2 + np.arange(2 * width, dtype=np.int32).reshape(2, width)
        rows = np.full((4, 1 + width), -1, np.int32)
        rows[:, 0], rows[:2, 1:], rows[2:, 1] = [0, 1, 0, 1], fresh, [1, 0]
        urns = np.empty((2, 2), np.int32)
        urns[:, ID], urns[:, CALLER] = [0, 1], -1
        self.draws = Draws(
            history=np.empty(2 * (events + BLOCK), np.int32),
            rows=rows,
            urns=urns,
            urn_of=np.array([1, 2], np.int32),
            met=np.zeros(0, np.int64),
            tickets=np.zeros((BLOCK, 3), np.int64),
            meetings=np.zeros((BLOCK + 1, steps.LENGTH + 2), np.int64),
        )
        # The strategy's own arrays: each urn's window, or a `Store`.
        self.own: Any = fresh if strategy in _SLIDERS else self._first_store(fresh)
        self._make_room()

    def _first_store(self, fresh: np.ndarray) -> Store:
        tally, width, shelves = self.tally, self.width, np.zeros((2, 4), np.int32)
        room = max(16, 1 << (5 * width // 2).bit_length()) if self.strategy == "fsw" else 8
        tally.smallest, tally.largest, tally.pool = room, room, 3 * room
        pool = np.full(3 * room, -1, np.int32)
        for urn, start in enumerate([room, 2 * room]):
            if self.strategy == "fsw":
                ids = np.append(np.int32(1 - urn), fresh[urn])
                used = sum(steps.add_id(pool, start, room, each) for each in ids)
            else:
                pool[start : start + 2], used = [~urn, ~(urn + 2)], 2
            shelves[urn, [START, USED, ROOM, OWNER]] = start // 8, used, room, urn
        spare, taken = np.zeros(steps.SIZES, np.int64), np.zeros(width + 1, np.int64)
        return Store(shelves, pool, spare, taken, chances=np.zeros((2 * BLOCK, width + 2)))

    def advance(self, rng: np.random.Generator, stop: int) -> None:
        """Go on until there are at least `stop` events."""
        while True:
            _ADVANCE[self.strategy](rng, self.tally, self.draws, stop, self.own)
            if self.tally.events >= stop:
                self.past.append((int(self.tally.events), int(self.tally.rows)))
                return
            self._make_room()

    def _growth(self) -> float:
        """How many times its present size the run will have at its end, by Heaps' law so far."""
        then, rows_then = self.past[len(self.past) // 4]
        now, rows = int(self.tally.events), int(self.tally.rows)
        exponent = math.log(rows / rows_then) / math.log(now / then)
        return max(1, self.events / now) ** min(1, exponent)

    def _make_room(self) -> None:
        """Lengthen what is nearly full. Memory costs nothing until it is used, and copies do."""
        tally, draws, width = self.tally, self.draws, self.width
        # The first four batches are a pilot, from which the size of the whole is foreseen.
        ahead = min(16, min(self.events, 6 * self.stride) / max(1, tally.events))
        if len(self.past) >= 4:
            ahead = self._growth()
            used = 4 * (tally.rows * (width + 1) + tally.urns * (width + 8) + tally.pool)
            unwritten = 8 * int(self.events - tally.events)
            require_memory(
                ahead * (used + 16 * tally.pairs) + unwritten,
                f"An urn run of {self.events:,} events",
                "Ask for fewer events, or a lower nu.",
                reserved=unwritten,
            )
        ahead = 1.25 * max(1, ahead)
        ids = 2 + (tally.urns + BLOCK) * width
        if max(ids, tally.rows + 3 * BLOCK, 4 * tally.largest, tally.pool // 4) >= 2**31:
            raise EventlabError("The urns have outgrown 32-bit numbers. Ask for fewer events.")
        rows = _longer(draws.rows, tally.rows, ahead, 3 * BLOCK)
        urns = _longer(draws.urns, tally.urns, ahead, BLOCK)
        if isinstance(self.own, Store):
            pool = _longer(self.own.pool, tally.pool, ahead, 5 * tally.largest)
            self.own = self.own._replace(shelves=_padded(self.own.shelves, len(urns)), pool=pool)
        else:
            self.own = _padded(self.own, len(urns))
        met = draws.met
        if 2 * (tally.pairs + BLOCK) > len(met):
            met = np.zeros(int(2 * (tally.pairs * ahead + 2 * BLOCK)), np.int64)
            steps.move_pairs(draws.met, met)
        urn_of = _padded(draws.urn_of, 2 + len(urns) * width)
        self.draws = draws._replace(rows=rows, urns=urns, urn_of=urn_of, met=met)


def _longer(array: np.ndarray, used: int, ahead: float, margin: int) -> np.ndarray:
    if 1.1 * used + margin <= len(array):
        return array
    return _padded(array[:used], int(used * ahead) + 2 * margin)


def _padded(array: np.ndarray, length: int) -> np.ndarray:
    if length <= len(array):
        return array
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer
