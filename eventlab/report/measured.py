"""What the result of `measure` says about itself."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from eventlab.report.methods import citations, methods
from eventlab.report.pieces import Block, Document, Prose, Section, Table, document, summary
from eventlab.report.tables import (
    LIMITS,
    band_name,
    capital,
    declared,
    described,
    listed,
    meaning,
    sentence,
    shown,
    side_by_side,
    verdict,
)
from eventlab.report.traces import curve_panels
from eventlab.results.measurement import Estimate, Measurement, NullEstimate
from eventlab.results.result import Result
from eventlab.text import counted, number

#: Up to this many observables, a summary has room for every estimate.
_FEW = 6
#: Of the link types, this many with the most events are shown, and fewer are drawn.
_TYPES_SHOWN, _TYPES_DRAWN = 12, 5


@summary.register
def _summary(result: Result) -> list[Block]:
    return [*_findings(result), *warnings(result)]


def warnings(result: Result) -> list[Block]:
    return [f"Warning: {sentence(each)}" for each in result.input.get("warnings", ())]


def _findings(result: Result) -> list[Block]:
    if len(result) > _FEW:
        blocks: list[Block] = [headlines(result), *_against_null(result)]
        first = [f"{name}.{next(iter(each.estimates), '')}" for name, each in result.items()]
        blocks += _by_type(result, first)
        advice = "For every estimate with its error, use --only NAMES or --report FILE.html."
        if noted := [name for name, each in result.items() if each.notes]:
            advice += f" They also give the caveats on {listed(noted)}."
        return [*blocks, advice]
    blocks = []
    for name, measurement in result.items():
        blocks += describe(name, measurement)
    return [*blocks, *_by_type(result)]


@summary.register
def _summary_of_one(measurement: Measurement) -> list[Block]:
    return describe(measurement.name, measurement)


@document.register
def _document_of_one(measurement: Measurement) -> Document:
    figures = Section(title(measurement.name), panels=curve_panels({"": measurement}))
    return Document(figures.title, summary(measurement), [figures])


def headlines(result: Result) -> Table:
    return Table(
        [],
        [[name, Prose(capital(_headline(each)).rstrip("."))] for name, each in result.items()],
        "ll",
    )


def _headline(measurement: Measurement) -> str:
    """The first finding, and why estimates are missing."""
    estimates = measurement.estimates
    known = [f"{name} {shown(each)}" for name, each in estimates.items() if each.value is not None]
    said = measurement.findings[:1] or ([", ".join(known)] if known else [])
    first = next((each for each in estimates.values() if each.value is not None), None)
    if first and first.limit and "limit" not in said[0] and any(map(str.isdigit, said[0])):
        said = [said[0].rstrip(".") + LIMITS[first.limit]]
    if lacking := [name for name, each in estimates.items() if each.value is None]:
        reason = str(estimates[lacking[0]].reason)
        alike = [name for name in lacking if estimates[name].reason == reason]
        if not known:
            return f"not measured: {reason}"
        if reason not in said[0]:
            which = alike[0] + (f" and {len(alike) - 1} more" if len(alike) > 1 else "")
            return f"{said[0].rstrip('.')} (no {which}: {reason})"
    return "".join(said)


def describe(name: str, measurement: Measurement) -> list[Block]:
    """One observable in full: its findings, every estimate, and its notes."""
    words = " ".join(map(sentence, measurement.findings))
    table = estimates_table(name, measurement, Prose(f"{name}: {words}" if words else name))
    return [
        table,
        *verdicts(name, measurement),
        *(f"Note: {sentence(note)}" for note in measurement.notes),
    ]


def verdicts(observable: str, measurement: Measurement) -> list[Block]:
    """A sentence for each claim."""
    found = declared(observable)
    meanings = found.claims if found else {}
    return [
        verdict(name, each, described(meanings, name)) for name, each in measurement.claims.items()
    ]


def estimates_table(observable: str, measurement: Measurement, caption: str = "") -> Table:
    null = measurement.null
    rows = []
    for name, estimate in measurement.estimates.items():
        about = estimate.reason if estimate.value is None else meaning(f"{observable}.{name}")
        band = _null_cells(null.estimates.get(name)) if null else []
        rows.append([name, shown(estimate), *band, about or ""])
    header = ["estimate", "value", *([band_name(null), "p"] if null else []), "meaning"]
    return Table(header, rows, "l" + "r" * (len(header) - 2) + "l", caption)


def _null_cells(null: NullEstimate | None) -> list[str]:
    if null and null.conserved:
        return ["conserved", ""]
    if null is None or null.low is None:
        return ["–", ""]
    return [f"{number(null.low)} to {number(null.high)}", "" if null.p is None else f"{null.p:.2g}"]


def _against_null(result: Result) -> list[Block]:
    """Every estimate that the null model changes, and a sentence on those that it conserves."""
    nulls = {name: each.null for name, each in result.items() if each.null}
    if not nulls:
        return []
    rows, conserved = [], []
    for observable, null in nulls.items():
        kept = [name for name, each in null.estimates.items() if each.conserved]
        changed = False
        for name, band in null.estimates.items():
            estimate = result[observable].estimates.get(name)
            if estimate and estimate.value is not None and not band.conserved:
                cells = [shown(estimate), *_null_cells(band), _place(estimate, band)]
                rows.append([f"{observable}.{name}", *cells])
                changed = True
        if kept:
            conserved += [f"{observable}.{name}" for name in kept] if changed else [observable]
    caption = f"Against {counted(null.replicas, 'replica')} of the null model:"
    header = ["estimate", "value", band_name(null), "p", "lies"]
    blocks: list[Block] = [Table(header, rows, "lrrrl", caption)] if rows else []
    if conserved:
        blocks.append(
            f"The null “{null.name}” conserves {listed(conserved)}, so there is no p-value."
        )
    if unbanded := [name for name in result if name not in nulls]:
        blocks.append(f"Slow observables get a band only if --only names them: {listed(unbanded)}.")
    return blocks


def _place(estimate: Estimate, band: NullEstimate) -> str:
    if estimate.value is None or band.low is None or band.high is None or band.reason:
        return band.reason or ""
    return (
        "below"
        if estimate.value < band.low
        else "above"
        if estimate.value > band.high
        else "within"
    )


def _largest_types(result: Result, most: int) -> dict[str, Result]:
    ranked = sorted(result.by_type.items(), key=lambda pair: -pair[1].input["events"])
    return dict(ranked[:most])


def _with_whole(result: Result, most: int) -> dict[str, Result]:
    types = _largest_types(result, most)
    whole = "whole log"
    while whole in types:
        whole = f"({whole})"
    return {whole: result} | types


def _by_type(result: Result, names: Iterable[str] | None = None) -> list[Block]:
    if not result.by_type:
        return []
    sides = {name: each.estimates for name, each in _with_whole(result, _TYPES_SHOWN).items()}
    caption = "By link type, each measured on its own events:"
    if len(result.by_type) > _TYPES_SHOWN:
        caption = (
            f"The {_TYPES_SHOWN} largest of {len(result.by_type):,} link types; the JSON has all:"
        )
    return [side_by_side(sides, names, caption)]


@document.register
def _document(result: Result) -> Document:
    sections = [
        Section(
            title(name),
            [*about(name, each.findings), estimates_table(name, each), *verdicts(name, each)],
            curve_panels({"": each}, f"{name}."),
            [sentence(note) for note in each.notes],
        )
        for name, each in result.items()
    ]
    curves = {"estimates": estimate_columns({"": result})} | curve_tables(result)
    if result.by_type:
        drawn = _with_whole(result, _TYPES_DRAWN)
        panels = []
        for name in result:
            sides = {label: each[name] for label, each in drawn.items()}
            first = {key: replace(each, figures=each.figures[:1]) for key, each in sides.items()}
            panels += curve_panels(first, f"types.{name}.")
        sections.append(Section("Link types", _by_type(result), panels))
        curves["types.estimates"] = estimate_columns(result.by_type, "type")
        for label, each in result.by_type.items():
            curves |= curve_tables(each, f"type.{label}.")
    return Document(
        f"Measurements of {result.name}",
        [headlines(result), *warnings(result), *_against_null(result)],
        sections,
        methods({result.name: result}),
        citations([result]),
        curves,
    )


def title(observable: str) -> str:
    return observable.replace("_", " ").capitalize()


def about(observable: str, findings: Iterable[str] = ()) -> list[str]:
    """A paragraph: what the observable measures, and what it found."""
    found = declared(observable)
    words = " ".join(map(sentence, filter(None, [found.summary if found else "", *findings])))
    return [Prose(words)] if words else []


def curve_tables(result: Result, prefix: str = "") -> dict[str, Mapping[str, Any]]:
    """Every curve, with its null band beside it, under the name of its file."""
    return {
        f"{prefix}{observable}.{name}": {
            **columns,
            **(measurement.null.columns.get(name, {}) if measurement.null else {}),
        }
        for observable, measurement in result.items()
        for name, columns in measurement.columns.items()
    }


def estimate_columns(results: Mapping[str, Result], key: str = "") -> dict[str, list[Any]]:
    """Every estimate as a tidy table. The column `key`, if named, says whose it is."""
    rows = []
    for label, result in results.items():
        for observable, measurement in result.items():
            for name, estimate in measurement.estimates.items():
                row = {key: label} if key else {}
                row |= {"observable": observable, "estimate": name, **vars(estimate)}
                if measurement.null and (null := measurement.null.estimates.get(name)):
                    row |= {f"null_{field}": value for field, value in vars(null).items()}
                rows.append(row)
    fields = dict.fromkeys(field for row in rows for field in row)
    return {field: [row.get(field) for row in rows] for field in fields}
