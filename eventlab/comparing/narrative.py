"""What a comparison says about itself: findings, tables and figures."""

import math
from collections.abc import Iterable
from itertools import zip_longest

from eventlab.comparing.comparison import Comparison
from eventlab.comparing.cost import AGREEMENT, DIFFERENCE, FLOOR, sigma
from eventlab.comparing.pairs import Pair
from eventlab.comparing.references import PUBLISHED
from eventlab.papers import UBALDI
from eventlab.report import Block, Document, Section, Table, document, summary
from eventlab.report.measured import about, curve_tables, estimate_columns, title
from eventlab.report.methods import citations, methods
from eventlab.report.radar import cost_panels, radar_panels, symbol
from eventlab.report.tables import listed, sentence, shown, side_by_side
from eventlab.report.traces import curve_panels
from eventlab.results import Estimate
from eventlab.text import number

YARDSTICK = (
    "For scale: over the eight terms of the signature, two runs of the urn model with the same "
    "parameters typically cost 4 to 12 at 100,000 events, and far more where ρ > ν."
)
METHOD = (
    "The cost is S = Σ |o − õ| / σ, where o is the reference's value, õ the other log's, and σ the "
    f"reference's error, but at least {FLOOR} (a published target keeps its own)."
)
_VERDICTS = (
    f"A term agrees if |o − õ| ≤ {AGREEMENT:g}σ, and differs if |o − õ| > "
    f"{DIFFERENCE:g}√(σ² + σ̃²), where σ̃ is the other log's error. Between them it is in doubt."
)


def _ranking(comparison: Comparison) -> list[str]:
    costed = [p for p in comparison.comparisons if p.cost is not None and not p.periods]
    if len(costed) < 2:
        return []
    if len({frozenset(pair.terms) for pair in costed}) > 1:
        return ["These costs are over different terms, so they cannot be ranked."]
    ranked = sorted(costed, key=lambda pair: pair.cost or 0)
    said = f"Closest first: {', '.join(f'{p.other} ({p.shown_cost})' for p in ranked)}."
    first, second = ranked[:2]
    noise = math.hypot(*(_cost_error(comparison, pair) for pair in (first, second)))
    if (second.cost or 0) - (first.cost or 0) <= 2 * noise:
        said += f" The errors cannot tell {first.other} from {second.other}."
    return [said]


def _cost_error(comparison: Comparison, pair: Pair) -> float:
    """How far the other log's own errors could move its cost."""
    ours, theirs = (comparison.results[name] for name in (comparison.reference, pair.other))
    floor = 0 if comparison.reference.startswith(PUBLISHED) else FLOOR
    return math.hypot(
        *((theirs.estimate(t).error or 0) / sigma(ours.estimate(t), floor) for t in pair.terms)
    )


def _findings(comparison: Comparison) -> list[str]:
    pairs = comparison.comparisons
    left_out: dict[str, dict[str, None]] = {}
    for pair in pairs:
        for term, reason in pair.left_out.items():
            left_out.setdefault(reason, {})[term] = None
    return [
        *(pair.verdict for pair in pairs),
        *_ranking(comparison),
        *([YARDSTICK] if any(pair.terms and not pair.periods for pair in pairs) else []),
        *(f"Left out of the cost: {listed(terms)} ({why})." for why, terms in left_out.items()),
        *dict.fromkeys(note for pair in pairs for note in pair.notes),
        *comparison.warnings,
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
    costs = [
        [pair.other, *(_marked(pair, term) for term in terms), pair.shown_cost] for pair in pairs
    ]

    def table(columns: list[list[str]], caption: str) -> Table:
        length = max(map(len, columns))
        header, *rows = zip_longest(["term", *names, "S"][:length], *columns, fillvalue="")
        return Table(header, rows, "l" + "r" * len(columns), caption)

    caption = "The cost term by term, in errors of the reference (≠ differs, ? in doubt"
    caption += ", * decided by the floor):" if any(pair.floored for pair in pairs) else "):"
    if len(pairs) == 1:
        return [table([*values, ["cost", *costs[0][1:]]], caption)]
    return [table(values, "The terms of the cost:"), table(costs, caption)]


def _marked(pair: Pair, term: str) -> str:
    if term not in pair.terms:
        return "–"
    mark = "" if term in pair.agrees else "≠ " if term in pair.differs else "? "
    mark += "* " * (term in pair.floored)
    return f"{mark}{pair.terms[term]:,.1f}"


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


@summary.register
def _summary(comparison: Comparison) -> list[Block]:
    """The verdict comes last, where a terminal leaves it in sight."""
    terms, every = _terms(comparison), list(_estimates(comparison).values())
    shared = [n for n in every[0] if n not in terms and any(n in each for each in every[1:])]
    return [
        *_others_table(comparison, shared, "Estimates outside the cost:"),
        *_distance_table(comparison.comparisons),
        *_cost_table(comparison),
        *_findings(comparison),
    ]


@document.register
def _document(comparison: Comparison) -> Document:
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
        [f"{METHOD} {_VERDICTS}", *methods(results)],
        list(dict.fromkeys([UBALDI, *citations(results.values())])),
        curves | tables,
    )


def _reasons(estimates: dict[str, Estimate]) -> list[str]:
    lacking: dict[str, list[str]] = {}
    for name, estimate in estimates.items():
        if estimate.value is None:
            lacking.setdefault(str(estimate.reason), []).append(name)
    return [f"no {listed(names)}: {reason}" for reason, names in lacking.items()]
