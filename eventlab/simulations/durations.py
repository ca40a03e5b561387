"""Guessing how long simulations take, so that a batch ends on short ones and no worker idles."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from statistics import median_low

from eventlab.simulations.simulation import Simulation

#: The runs that are remembered for each value of a parameter.
_RECENT = 5


class Durations:
    """The seconds of recent runs, by each value of each parameter. They change no result."""

    def __init__(self) -> None:
        self._seconds: dict[tuple[object, ...], deque[float]] = defaultdict(
            lambda: deque(maxlen=_RECENT)
        )

    def record(self, simulation: Simulation, seconds: float) -> None:
        for trait in _traits(simulation):
            self._seconds[trait].append(seconds)

    def longest_first(self, simulations: Iterable[Simulation]) -> list[Simulation]:
        return sorted(simulations, key=self._guess, reverse=True)

    def _guess(self, simulation: Simulation) -> float:
        # A median ignores the run in which a worker loaded its code.
        known = [median_low(self._seconds[t]) for t in _traits(simulation) if t in self._seconds]
        return sum(known) / len(known) if known else 0


def _traits(simulation: Simulation) -> Iterator[tuple[object, ...]]:
    return ((simulation.model.name, *each) for each in simulation.parameters.items())
