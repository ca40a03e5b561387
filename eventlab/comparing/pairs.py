"""One log against the reference: the cost, the distances, the caveats and the verdict."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from eventlab.comparing.cost import AGREEMENT, Cost, combined_errors, cost
from eventlab.comparing.references import Reference
from eventlab.report.radar import symbol
from eventlab.report.tables import listed
from eventlab.results import Columns, Estimate, Result
from eventlab.text import counted, number

_DISTRIBUTIONS = ("degree", "activity", "weight")
#: A Kolmogorov–Smirnov distance that the verdict points out.
_FAR = 0.1


@dataclass(frozen=True)
class Pair:
    """One log against the reference.

    Attributes:
        cost: S, the sum of `terms`; None if no term could be compared.
        terms: Each term's |o − õ| / σ.
        left_out: The terms that are not in the cost, each with the reason.
        agrees: The terms of at most 3.
        differs: The terms whose two values lie more than 3 combined errors apart. Any in neither
            list are in doubt: the other log's own error could explain the gap.
        ks: The Kolmogorov–Smirnov distances of degree, activity and weight.
        notes: Caveats, such as sizes that differ.
        verdict: All of that, in a few sentences.
    """

    other: str
    cost: float | None
    terms: dict[str, float]
    left_out: dict[str, str]
    agrees: list[str]
    differs: list[str]
    ks: dict[str, float]
    notes: list[str]
    verdict: str = ""

    @property
    def shown_cost(self) -> str:
        return "–" if self.cost is None else f"{self.cost:,.1f}"


def pair_up(reference: Reference, other: Reference) -> Pair:
    """Compare two sides that are measured. A target on either side decides the terms."""
    ours, theirs = reference.result, other.result
    assert ours is not None
    assert theirs is not None
    terms = (other if other.target and not reference.target else reference).terms
    unlike = [name for name in ours if name in theirs and _unlike(ours, theirs, name)]
    apart = Estimate.missing("measured with other settings")
    estimates = {
        name: apart if name.partition(".")[0] in unlike else each
        for name, each in theirs.estimates.items()
    }
    found = cost(ours.estimates, estimates, terms, reference.floor, (reference.name, other.name))
    differs = [
        term
        for term in found.terms
        if combined_errors(ours.estimate(term), estimates[term], reference.floor) > AGREEMENT
    ]
    agrees = [term for term, gap in found.terms.items() if gap <= AGREEMENT]
    curves = [each["summary"].columns if "summary" in each else {} for each in (ours, theirs)]
    ks = {
        name: ks_distance(curves[0][name], curves[1][name])
        for name in _DISTRIBUTIONS
        if all(name in each for each in curves)
    }
    notes = _caveats(reference, other, found, unlike)
    pair = Pair(other.name, found.total, found.terms, found.left_out, agrees, differs, ks, notes)
    return replace(pair, verdict=_verdict(pair, reference.name, ours, theirs))


def _unlike(one: Result, other: Result, observable: str) -> bool:
    ours, theirs = one[observable].settings, other[observable].settings
    return any(ours[key] != theirs[key] for key in ours.keys() & theirs.keys())


def ks_distance(one: Columns, other: Columns) -> float:
    """The largest gap between two distribution functions, given as sorted values and counts.

    >>> ks_distance({"value": [1, 2], "count": [3, 1]}, {"value": [1, 5], "count": [1, 1]})
    0.5
    """
    values = np.union1d(one["value"], other["value"])

    def distribution(table: Columns) -> np.ndarray:
        below = np.cumsum([0, *table["count"]])
        return below[np.searchsorted(table["value"], values, side="right")] / below[-1]

    return float(np.abs(distribution(one) - distribution(other)).max())


def _caveats(reference: Reference, other: Reference, found: Cost, unlike: list[str]) -> list[str]:
    """What could mislead a reader of this pair."""
    notes = []
    sides = (reference, other)
    if reference.events and other.events:
        small, large = sorted((reference.events, other.events))
        if large > 2 * small:
            notes.append(
                f"The sizes differ by a factor of {large / small:,.1f}: {reference.name} has "
                f"{reference.events:,} events and {other.name} {other.events:,}. Most observables "
                "drift with size"
                + ("." if reference.target or other.target else "; --match-size evens them.")
            )
    if reference.directed and not other.directed and not reference.target:
        notes.append(
            f"{other.name} is undirected and {reference.name} is not, so activity, strengthening "
            "and attachment count different things. Put it first to measure both as undirected."
        )
    if unlike:
        notes.append(
            f"{reference.name} and {other.name} were measured with different settings of "
            f"{listed(unlike)}, so those estimates are not comparable."
        )
    for side, facing in (sides, sides[::-1]):
        assert side.result is not None
        estimates = side.result.estimates
        if limits := [term for term in found.terms if estimates[term].limit]:
            notes.append(f"{side.name} gives only a limit for {listed(limits)}; the cost uses it.")
        if facing.target and facing.result is not None:
            if not side.target and (absent := [n for n in facing.result if n not in side.result]):
                notes.append(
                    f"{facing.name} needs {listed(absent)}, which {side.name} was not measured "
                    "with. For every term, measure its log again with "
                    f"--only {','.join(facing.result)}."
                )
            notes += facing.target.caveats
    return notes


def _verdict(pair: Pair, reference: str, *results: Result) -> str:
    if pair.cost is None:
        return (
            f"{pair.other} and {reference} have no term in common, so there is no cost. "
            "Its terms are measured by --only signature."
        )
    count, total = counted(len(pair.terms), "term"), f"S = {pair.shown_cost}"
    doubtful = [term for term in pair.terms if term not in pair.agrees + pair.differs]
    if pair.differs:
        worst = max(pair.differs, key=pair.terms.__getitem__)
        ours, theirs = (result.estimate(worst) for result in results)
        said = [
            f"{pair.other} differs from {reference} on {len(pair.differs)} of {count} "
            f"({_symbols(pair.differs)}): {total}.",
            f"The costliest is {worst}, {number(theirs.value)} against {number(ours.value)}.",
            *([f"They agree on {_symbols(pair.agrees)}."] if pair.agrees else []),
        ]
    else:
        said = [f"{pair.other} agrees with {reference} on {len(pair.agrees)} of {count}: {total}."]
    if pair.left_out:
        said.append(f"That leaves out {_symbols(pair.left_out)}, which may well differ.")
    if doubtful:
        said.append(f"The errors leave {_symbols(doubtful)} in doubt.")
    if far := [f"{name} ({gap:.2f})" for name, gap in pair.ks.items() if gap > _FAR]:
        said.append(f"Beyond the cost, the Kolmogorov–Smirnov distance is large for {listed(far)}.")
    return " ".join(said)


def _symbols(terms: Iterable[str]) -> str:
    return listed(map(symbol, terms))
