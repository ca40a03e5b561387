"""The cost of Ubaldi et al. (2021): how far one set of estimates lies from another."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from eventlab.results.measurement import Estimate
from eventlab.results.result import SIGNATURE

#: The least error of a measured reference, so that one precise term cannot drown the others.
FLOOR = 0.005
#: Estimates agree if they lie within this many combined errors.
AGREEMENT = 3.0
#: Two logs differ beyond this many. One log's errors may be 1.5 times below the spread of runs.
DIFFERENCE = 1.5 * AGREEMENT


@dataclass(frozen=True)
class Cost:
    """Each term's |o − õ| / σ, and the reason for each term that had to be left out."""

    terms: dict[str, float]
    left_out: dict[str, str]

    @property
    def total(self) -> float | None:
        """S, or None if no term is left. Only totals over the same terms can be ranked."""
        return math.fsum(self.terms.values()) if self.terms else None


def cost(
    reference: Mapping[str, Estimate],
    other: Mapping[str, Estimate],
    terms: Iterable[str] = SIGNATURE,
    floor: float = FLOOR,
    names: tuple[str, str] = ("the reference", "the other log"),
) -> Cost:
    """S = Σ |o − õ| / σ over `terms`, where σ is the reference's error, and at least `floor`.

    >>> real = {"a": Estimate(1.0, 0.25), "b": Estimate(0.5, 0.001), "c": Estimate(2.0, 0.1)}
    >>> found = cost(real, {"a": Estimate(1.5), "b": Estimate(0.5)}, terms="abc")
    >>> found.total, found.terms, found.left_out
    (2.0, {'a': 2.0, 'b': 0.0}, {'c': 'the other log: not measured'})
    """
    found = Cost({}, {})
    for term in terms:
        pair = [side.get(term, Estimate.missing("not measured")) for side in (reference, other)]
        ours, theirs = pair
        if ours.value is not None and theirs.value is not None:
            found.terms[term] = abs(ours.value - theirs.value) / sigma(ours, floor)
        else:
            lacking = int(ours.value is not None)
            who = "both" if ours.reason == theirs.reason else names[lacking]
            found.left_out[term] = f"{who}: {pair[lacking].reason}"
    return found


def sigma(estimate: Estimate, floor: float = FLOOR) -> float:
    """The error that scales a term. An estimate that states none gets `FLOOR`."""
    return max(estimate.error or FLOOR, floor)


def combined_errors(one: Estimate, other: Estimate, floor: float = FLOOR) -> float:
    """The gap between two estimates in units of √(σ² + σ̃²), with the first σ at least `floor`.

    >>> combined_errors(Estimate(1.0, 0.3), Estimate(2.0, 0.4))
    2.0
    """
    return _distance(one, other) / math.hypot(sigma(one, floor), other.error or 0)


def floor_decides(one: Estimate, other: Estimate, floor: float, bar: float = AGREEMENT) -> bool:
    """Whether two estimates lie over `bar` of their own errors apart, but not with the floor.

    >>> floor_decides(Estimate(0.001, 0.0001), Estimate(0.012, 0.001), FLOOR)
    True
    """
    unfloored = bar * math.hypot(one.error or 0, other.error or 0)
    return _distance(one, other) > unfloored and combined_errors(one, other, floor) <= bar


def _distance(one: Estimate, other: Estimate) -> float:
    """It is 0 where one is only a limit, and the other lies on the side that it leaves open."""
    assert one.value is not None
    assert other.value is not None
    low, high = (one, other) if one.value <= other.value else (other, one)
    return 0 if low.limit == "at least" or high.limit == "at most" else abs(one.value - other.value)
