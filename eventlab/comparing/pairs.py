"""One log against the reference: the cost, the distances, the caveats and the verdict."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from eventlab.comparing.cost import (
    AGREEMENT,
    DIFFERENCE,
    FLOOR,
    Cost,
    combined_errors,
    cost,
    floor_decides,
)
from eventlab.comparing.references import Reference
from eventlab.report.radar import symbol
from eventlab.report.tables import listed
from eventlab.results import Columns, Estimate, Result
from eventlab.text import counted, number
from eventlab.version import __version__

_DISTRIBUTIONS = ("degree", "activity", "weight")
#: What reading or cutting a log can change.
_FACTS = ("events", "directed", "options")
#: A Kolmogorov–Smirnov distance that the verdict points out.
_FAR = 0.1
#: Over √(nm/(n + m)), the distance that two samples of one distribution pass one time in 1,000.
_CHANCE = 1.95


@dataclass(frozen=True)
class Pair:
    """One log against the reference.

    Attributes:
        cost: S, the sum of `terms`; None if no term could be compared.
        terms: Each term's |o − õ| / σ.
        left_out: The terms that are not in the cost, each with the reason.
        agrees: The terms of at most 3.
        differs: The terms whose two values lie more than 4.5 combined errors apart. Any in neither
            list are in doubt: the other log's own error could explain the gap.
        ks: The Kolmogorov–Smirnov distances of degree, activity and weight.
        notes: Caveats, such as sizes that differ.
        verdict: All of that, in a few sentences.
        floored: The terms that would be further from agreeing, but for the floor under σ.
        periods: Whether the two seem to be periods of one log. Then no term `differs`.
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
    floored: list[str] = field(default_factory=list)
    periods: bool = False

    @property
    def shown_cost(self) -> str:
        return "–" if self.cost is None else f"{self.cost:,.1f}"


def pair_up(reference: Reference, other: Reference, *, periods: bool, can_cut: bool) -> Pair:
    """Compare two sides that are measured. A target on either side decides the terms.

    `can_cut` says whether the longer side is a log.
    """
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
    values = {term: (ours.estimate(term), estimates[term], reference.floor) for term in found.terms}
    gaps = [term for term, each in values.items() if combined_errors(*each) > DIFFERENCE]
    twins = _runs_of_one_model(ours, theirs)
    differs = [] if periods or twins else gaps
    floored = [
        term
        for term, each in values.items()
        if floor_decides(*each) or floor_decides(*each, DIFFERENCE)
    ]
    agrees = [term for term, gap in found.terms.items() if gap <= AGREEMENT]
    curves = [each["summary"].columns if "summary" in each else {} for each in (ours, theirs)]
    ks = {
        name: ks_distance(curves[0][name], curves[1][name])
        for name in _DISTRIBUTIONS
        if all(name in each for each in curves)
    }
    notes = [*_sizes(reference, other, can_cut), *_caveats(reference, other, found, unlike)]
    if gaps and twins:
        notes.append(
            f"{reference.name} and {other.name} are runs of one model with the same parameters, so "
            f"the gap in {_symbols(gaps)} is its scatter, which one log's errors do not show."
        )
    notes += [_narrow(side) for side in (reference, other) if differs and _is_old(side)]
    pair = Pair(other.name, found.total, found.terms, found.left_out, agrees, differs, ks, notes)
    pair = replace(pair, floored=floored, periods=periods)
    said = _of_periods(pair, reference.name) if periods else _verdict(pair, reference, ours, theirs)
    return replace(pair, verdict=said)


def _runs_of_one_model(*results: Result) -> bool:
    """Whether both are whole runs, by their records, that differ in nothing but the seed."""
    one, other = (
        each.input.get("made_by", {}) | {"seed": None, "facts": [each.input.get(k) for k in _FACTS]}
        for each in results
    )
    return "parameters" in one and one == other


def _is_old(side: Reference) -> bool:
    version = side.result.version if side.result is not None else __version__
    return version != __version__ and version.startswith(("0.1.", "0.2."))


def _narrow(side: Reference) -> str:
    return (
        f"{side.name} was saved by a release whose errors were too small, that of c above all. "
        "Measure its log again before you call it different."
    )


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


def _sizes(reference: Reference, other: Reference, can_cut: bool) -> list[str]:
    small, large = sorted((reference.events or 0, other.events or 0))
    if not small or large <= 2 * small:
        return []
    can_cut = can_cut and not (reference.target or other.target)
    return [
        f"The sizes differ by a factor of {large / small:,.1f}: {reference.name} has "
        f"{reference.events:,} events and {other.name} {other.events:,}. Most observables "
        f"drift with size{'; --match-size evens them' if can_cut else ''}."
    ]


def _caveats(reference: Reference, other: Reference, found: Cost, unlike: list[str]) -> list[str]:
    """What could mislead a reader of this pair."""
    notes = []
    sides = (reference, other)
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


def _of_periods(pair: Pair, reference: str) -> str:
    cost = "" if pair.cost is None else f" (S = {pair.shown_cost})"
    return (
        f"{pair.other} and {reference} look like two periods of one log, so their gaps{cost} say "
        "nothing about change: measured alone, the later has lost its history, and its old ties "
        "count as new. Run `eventlab timeline` on the whole log."
    )


def _verdict(pair: Pair, reference: Reference, *results: Result) -> str:
    name, (ours, theirs) = reference.name, (result.estimates for result in results)
    if pair.cost is None:
        unmeasured = any(term not in ours or term not in theirs for term in pair.left_out)
        advice = " Its terms are measured by --only signature." if unmeasured else ""
        return f"{pair.other} and {name} have no term in common, so there is no cost.{advice}"
    count, total = counted(len(pair.terms), "term"), f"S = {pair.shown_cost}"
    doubtful = [term for term in pair.terms if term not in pair.agrees + pair.differs]
    if pair.differs:
        worst = max(pair.differs, key=pair.terms.__getitem__)
        said = [
            f"{pair.other} differs from {name} on {len(pair.differs)} of {count} "
            f"({_symbols(pair.differs)}): {total}.",
            f"The costliest of those is {worst}, {number(theirs[worst].value)} against "
            f"{number(ours[worst].value)}.",
            *([f"They agree on {_symbols(pair.agrees)}."] if pair.agrees else []),
        ]
    else:
        said = [f"{pair.other} agrees with {name} on {len(pair.agrees)} of {count}: {total}."]
    if pair.left_out:
        said.append(f"That leaves out {_symbols(pair.left_out)}, which may well differ.")
    if doubtful:
        said.append(f"The errors leave {_symbols(doubtful)} in doubt.")
    said += floor_sentence({term: (ours[term], theirs[term]) for term in pair.floored})
    if far := [f"{each} ({gap:.2f})" for each, gap in pair.ks.items() if _far(each, gap, results)]:
        said.append(f"Beyond the cost, the Kolmogorov–Smirnov distance is large for {listed(far)}.")
    return " ".join(said)


def floor_sentence(floored: Mapping[str, tuple[Estimate, Estimate]]) -> list[str]:
    """A sentence on these terms, each with the reference's estimate and the other's, if any."""
    if not floored:
        return []
    gaps = listed(
        f"{symbol(term)} ({number(theirs.value)} against {number(ours.value)})"
        for term, (ours, theirs) in floored.items()
    )
    return [
        f"The floor of {FLOOR} under the errors decided {gaps}: without it, the gap is over "
        f"{AGREEMENT:g} combined errors."
    ]


def _far(distribution: str, gap: float, results: Iterable[Result]) -> bool:
    """Whether a distance is large, and more than small samples have by chance."""
    sizes = (np.sum(each["summary"].columns[distribution]["count"]) for each in results)
    return gap > max(_FAR, _CHANCE * sum(1 / size for size in sizes) ** 0.5)


def _symbols(terms: Iterable[str]) -> str:
    return listed(map(symbol, terms))
