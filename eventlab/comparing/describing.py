"""What a comparison says about itself: verdicts, caveats, tables and figures."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import zip_longest
from typing import TYPE_CHECKING

from eventlab.comparing.cost import AGREEMENT, FLOOR, Cost
from eventlab.report import Block, Document, Section, Table
from eventlab.report.measured import about, curve_tables, estimate_columns, title
from eventlab.report.methods import UBALDI, citations, methods
from eventlab.report.radar import cost_panels, radar_panels, symbol
from eventlab.report.tables import listed, sentence, shown, side_by_side
from eventlab.report.traces import curve_panels
from eventlab.text import counted, number

if TYPE_CHECKING:
    from eventlab.comparing.comparison import Comparison, Pair
    from eventlab.comparing.references import Reference
    from eventlab.measurement import Estimate

#: A Kolmogorov–Smirnov distance that the verdict points out.
_FAR = 0.1
YARDSTICK = (
    "For scale: over the eight terms of the signature, two runs of the urn model with the same "
    "parameters cost 4 to 12 at 100,000 events, and far more where ρ > ν."
)
METHOD = (
    "The cost is S = Σ |o − õ| / σ, where o is the reference's value, õ the other log's, and σ the "
    f"reference's error, but at least {FLOOR} (a published target keeps its own). A term agrees if "
    f"|o − õ| ≤ {AGREEMENT:g}σ, and differs if |o − õ| > {AGREEMENT:g}√(σ² + σ̃²), where σ̃ is the "
    "other log's error. Between the two it is in doubt."
)


def caveats(reference: Reference, other: Reference, found: Cost, unlike: list[str]) -> list[str]:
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


def verdicts(comparison: Comparison) -> list[str]:
    return [_verdict(comparison, pair) for pair in comparison.comparisons]


def _verdict(comparison: Comparison, pair: Pair) -> str:
    reference = comparison.reference
    if pair.cost is None:
        return (
            f"{pair.other} and {reference} have no term in common, so there is no cost. "
            "Its terms are measured by --only signature."
        )
    count, total = counted(len(pair.terms), "term"), f"S = {_total(pair)}"
    doubtful = [term for term in pair.terms if term not in pair.agrees + pair.differs]
    if pair.differs:
        worst = max(pair.differs, key=pair.terms.__getitem__)
        ours, theirs = (comparison.results[log].estimate(worst) for log in (reference, pair.other))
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


def _ranking(pairs: list[Pair]) -> list[str]:
    costed = [pair for pair in pairs if pair.cost is not None]
    if len(costed) < 2:
        return []
    if len({frozenset(pair.terms) for pair in costed}) > 1:
        return ["These costs are over different terms, so they cannot be ranked."]
    ranked = sorted(costed, key=lambda pair: pair.cost or 0)
    return [f"Closest first: {', '.join(f'{p.other} ({_total(p)})' for p in ranked)}."]


def _findings(comparison: Comparison) -> list[str]:
    pairs = comparison.comparisons
    left_out: dict[str, dict[str, None]] = {}
    for pair in pairs:
        for term, reason in pair.left_out.items():
            left_out.setdefault(reason, {})[term] = None
    return [
        *verdicts(comparison),
        *_ranking(pairs),
        *([YARDSTICK] if any(pair.terms for pair in pairs) else []),
        *(f"Left out of the cost: {listed(terms)} ({why})." for why, terms in left_out.items()),
        *dict.fromkeys(note for pair in pairs for note in pair.notes),
    ]


def _terms(comparison: Comparison) -> list[str]:
    return list(dict.fromkeys(term for pair in comparison.comparisons for term in pair.terms))


def _estimates(comparison: Comparison) -> dict[str, dict[str, Estimate]]:
    return {name: result.estimates for name, result in comparison.results.items()}


def _cost_table(comparison: Comparison) -> list[Table]:
    """The terms' values and their costs: in one table for two logs, and else in one for each."""
    pairs, terms = comparison.comparisons, _terms(comparison)
    if not terms:
        return []
    names = [f"{symbol(term)} {term}".removeprefix(f"{term} ") for term in terms]
    values = [
        [log, *(shown(estimates.get(term)) for term in terms)]
        for log, estimates in _estimates(comparison).items()
    ]
    costs = [[pair.other, *(_marked(pair, term) for term in terms), _total(pair)] for pair in pairs]

    def table(columns: list[list[str]], caption: str) -> Table:
        length = max(map(len, columns))
        header, *rows = zip_longest(["term", *names, "S"][:length], *columns, fillvalue="")
        return Table(header, rows, "l" + "r" * len(columns), caption)

    caption = "The cost term by term, in errors of the reference (≠ differs, ? in doubt):"
    if len(pairs) == 1:
        return [table([*values, ["cost", *costs[0][1:]]], caption)]
    return [table(values, "The terms of the cost:"), table(costs, caption)]


def _marked(pair: Pair, term: str) -> str:
    if term not in pair.terms:
        return "–"
    mark = "" if term in pair.agrees else "≠ " if term in pair.differs else "? "
    return f"{mark}{pair.terms[term]:,.1f}"


def _total(pair: Pair) -> str:
    return "–" if pair.cost is None else f"{pair.cost:,.1f}"


def _distance_table(pairs: list[Pair]) -> list[Table]:
    names = dict.fromkeys(name for pair in pairs for name in pair.ks)
    rows = [[name, *(number(pair.ks.get(name)) for pair in pairs)] for name in names]
    header = ["distribution", *(pair.other for pair in pairs)]
    caption = "Kolmogorov–Smirnov distances from the reference; 0 is alike and 1 is disjoint:"
    return [Table(header, rows, "l" + "r" * len(pairs), caption)] if rows else []


def _others_table(comparison: Comparison, names: Iterable[str], caption: str = "") -> list[Table]:
    names = list(names)
    sides = {
        label: estimates
        for label, estimates in _estimates(comparison).items()
        if any(name in estimates for name in names)
    }
    table = side_by_side(sides, names, caption)
    return [table] if table.rows else []


def summary(comparison: Comparison) -> list[Block]:
    """The verdict comes last, where a terminal leaves it in sight."""
    terms, every = _terms(comparison), list(_estimates(comparison).values())
    shared = [n for n in every[0] if n not in terms and any(n in each for each in every[1:])]
    return [
        *_others_table(comparison, shared, "Estimates outside the cost:"),
        *_distance_table(comparison.comparisons),
        *_cost_table(comparison),
        *_findings(comparison),
    ]


def document(comparison: Comparison) -> Document:
    results, pairs, estimates = comparison.results, comparison.comparisons, _estimates(comparison)
    panels = radar_panels(estimates, _terms(comparison))
    panels += cost_panels({pair.other: pair.terms for pair in pairs})
    sections = [Section("The cost", [*_cost_table(comparison), *_distance_table(pairs)], panels)]
    for name in dict.fromkeys(name for result in results.values() for name in result):
        sides = {label: result.get(name) for label, result in results.items()}
        present = {label: each for label, each in sides.items() if each}
        names = dict.fromkeys(
            f"{name}.{key}" for each in present.values() for key in each.estimates
        )
        notes = [
            f"{label}: {sentence(note)}"
            for label, each in present.items()
            for note in [*each.notes, *_reasons(each.estimates)]
        ]
        blocks: list[Block] = [*about(name), *_others_table(comparison, names)]
        sections.append(Section(title(name), blocks, curve_panels(sides, f"{name}."), notes))
    curves = {"estimates": estimate_columns(results, "log")}
    curves["terms"] = {
        "log": [pair.other for pair in pairs for _ in pair.terms],
        "term": [term for pair in pairs for term in pair.terms],
        "cost": [value for pair in pairs for value in pair.terms.values()],
    }
    tables = {
        k: v for label, each in results.items() for k, v in curve_tables(each, f"{label}.").items()
    }
    return Document(
        f"{listed(pair.other for pair in pairs)} against {comparison.reference}",
        _findings(comparison),
        sections,
        [METHOD, *methods(results)],
        list(dict.fromkeys([UBALDI, *citations(results.values())])),
        curves | tables,
    )


def _reasons(estimates: dict[str, Estimate]) -> list[str]:
    lacking: dict[str, list[str]] = {}
    for name, estimate in estimates.items():
        if estimate.value is None:
            lacking.setdefault(str(estimate.reason), []).append(name)
    return [f"no {listed(names)}: {reason}" for reason, names in lacking.items()]
