"""What a fit says about itself: its tables and its report."""

from dataclasses import replace

from eventlab.comparing.cost import AGREEMENT
from eventlab.comparing.narrative import METHOD
from eventlab.fitting.checks import CHECKS
from eventlab.fitting.figures import landscape_panels
from eventlab.fitting.findings import shown_cost
from eventlab.fitting.result import Fit
from eventlab.fitting.search import MARGIN, REPLICAS
from eventlab.fitting.several import Fits
from eventlab.fitting.verdict import Candidate, ModelFit
from eventlab.papers import UBALDI
from eventlab.report import Block, Document, Section, Table, Verbatim, document, summary
from eventlab.report.measured import about, curve_tables, estimate_columns, title
from eventlab.report.methods import citations, methods
from eventlab.report.radar import cost_panels, radar_panels, symbol
from eventlab.report.tables import listed, shown
from eventlab.report.traces import curve_panels
from eventlab.simulations.tidy import in_words
from eventlab.text import counted, number

_VERDICTS = {True: "adequate", False: "does not fit", None: "inconclusive"}
#: The rows of a long table that a terminal shows.
_SHOWN = 8


def _varied(fit: Fit, candidate: Candidate) -> str:
    """Its parameters, less those that all candidates of its model share."""
    fixed = next(each.space.fixed for each in fit.ranking if each.model == candidate.model)
    given = candidate.parameters.items()
    return in_words({name: each for name, each in given if (name, each) not in fixed.items()})


def _in_a_word(fit: ModelFit) -> str:
    only_terms = fit.adequate is False and fit.matches_terms is not False
    return "matches only the terms" if only_terms else _VERDICTS[fit.adequate]


def _ranking_table(fit: Fit) -> list[Table]:
    rows = [
        [each.model, _varied(fit, each.best), shown_cost(each.best), _in_a_word(each)]
        if each.best.cost is not None
        else [each.model, "–", "–", "has no cost on these --terms"]
        for each in fit.ranking
    ]
    caption = "The models on the same terms, best first:"
    table = Table(["model", "best parameters", "S", "verdict"], rows, "llrl", caption)
    return [table] if len(rows) > 1 else []


def _terms_table(fit: Fit) -> Table:
    rows = [
        [
            f"{symbol(name)} {name}".removeprefix(f"{name} "),
            shown(term.reference),
            shown(term.model),
            "≠ " * (term.gap is not None and not term.agrees)
            + "* " * term.floored
            + ("–" if term.cost is None else f"{term.cost:,.1f}"),
        ]
        for name, term in fit.ranking[0].terms.items()
    ]
    total = ["S", "", "", "–" if fit.best.cost is None else f"{fit.best.cost:,.1f}"]
    caption = (
        "The winner's fresh runs, as mean ± standard deviation; "
        f"≠ marks a gap of over {AGREEMENT:g} combined errors"
    )
    floored = any(term.floored for term in fit.ranking[0].terms.values())
    caption += ", and * one that only the floor keeps below that:" if floored else ":"
    if fit.best.cost is None:
        caption = "The runs that came closest, on the terms that they have:"
    return Table(
        ["term", fit.reference.name, fit.best.model, "cost"], [*rows, total], "lrrr", caption
    )


def _checks_table(fit: Fit) -> list[Table]:
    rows = [
        [
            CHECKS[name][0].removeprefix("the "),
            number(each.reference),
            shown(each.model),
            {True: "", False: "≠", None: "?"}[each.passes],
        ]
        for name, each in fit.ranking[0].checks.items()
        if each.reference is not None and each.model.value is not None
    ]
    caption = "What an adequate model must also get right; ≠ marks a miss, and ? a doubt:"
    return (
        [Table(["check", fit.reference.name, fit.best.model, ""], rows, "lrrl", caption)]
        if rows
        else []
    )


def _equally_good_table(fit: Fit, most: int | None = None) -> list[Table]:
    good = fit.equally_good
    rows = [[e.model, _varied(fit, e), shown_cost(e), str(e.replicas)] for e in good[:most]]
    caption = f"Equally good, within {MARGIN:g} replica deviations of the winner"
    if len(rows) < len(good):
        caption += f" ({len(rows)} of {len(good)}; --json and --report have all)"
    table = Table(["model", "parameters", "S", "runs"], rows, "llrr", f"{caption}:")
    return [table] if len(good) > 1 else []


def _not_fitted_table(fit: Fit, most: int | None = None) -> list[Table]:
    ours, theirs = fit.measured.estimates, fit.best_run.estimates
    furthest = sorted(fit.not_fitted, key=lambda name: -(fit.not_fitted[name] or 0))[:most]
    rows = [
        [name, shown(ours[name]), shown(theirs[name]), "≠" * ((gap or 0) > AGREEMENT)]
        for name, gap in fit.not_fitted.items()
        if name in furthest
    ]
    header = ["estimate", fit.reference.name, "best run", ""]
    caption = "Estimates outside the cost"
    if len(rows) < len(fit.not_fitted):
        caption += f" (the {len(rows)} furthest off; --json and --report have all)"
    caption += ". Their errors leave out the scatter between runs, so ≠ is only a hint:"
    return [Table(header, rows, "lrrl", caption)] if rows else []


@summary.register
def _summary(fit: Fit) -> list[Block]:
    """The verdict comes last, where a terminal leaves it in sight."""
    return [
        *_not_fitted_table(fit, _SHOWN),
        *_equally_good_table(fit, _SHOWN),
        _terms_table(fit),
        *_checks_table(fit),
        *_ranking_table(fit),
        *fit.findings,
        *_repeating(fit),
    ]


def _repeating(fit: Fit) -> list[Block]:
    return ["To make the best run again:", Verbatim(fit.command)]


def _method(fit: Fit) -> str:
    search = f"Each point of a grid had {REPLICAS} runs."
    if fit.budget is not None:
        search = (
            f"With at most {fit.budget:,} simulations for a model, the search surveyed its "
            "parameters, closed in on low costs by local regression of the terms, and gave "
            f"up to {REPLICAS} runs to the promising candidates."
        )
    return (
        f"{search} The lowest mean S won. The winner's cost and verdict come from fresh seeds, "
        f"and a term agrees if the gap to their mean is at most {AGREEMENT:g}√(σ² + s²), where "
        "s is their standard deviation. Other candidates' costs come from the "
        "search, which flatters the best of them. An adequate winner also has the log's number of "
        "nodes, mean degree and standard deviation of ln k, within 10%, and its modularity and "
        "giant share, within 0.05; or within the scatter of its runs, where that is wider."
    )


@document.register
def _document(fit: Fit) -> Document:
    winner, name = fit.ranking[0], fit.reference.name
    sides = {name: {n: term.reference for n, term in winner.terms.items()}}
    costs = {}
    for each in fit.ranking:
        if each.best.cost is not None or each is winner:
            sides[each.model] = {n: term.model for n, term in each.terms.items()}
        if each.best.cost is not None:
            costs[each.model] = {n: term.cost or 0 for n, term in each.terms.items()}
    panels = radar_panels(sides, list(winner.terms)) + cost_panels(costs)
    landscape = [p for each in fit.ranking for p in landscape_panels(each, fit.equally_good)]
    results = {name: fit.measured, "best run": fit.best_run}
    sections = [
        Section("The winner", [*_ranking_table(fit), _terms_table(fit), *_repeating(fit)], panels),
        Section("The cost landscape", _equally_good_table(fit), landscape),
        Section("Beyond the fit", [*_checks_table(fit), *_not_fitted_table(fit)]),
    ]
    for observable in fit.best_run:
        overlaid = {side: result.get(observable) for side, result in results.items()}
        curves = curve_panels(overlaid, f"{observable}.")
        sections += [Section(title(observable), about(observable), curves)] * bool(curves)
    tables = {"candidates": fit.table(), "estimates": estimate_columns(results, "log")}
    return Document(
        f"{listed(each.model for each in fit.ranking)} fitted to {name}",
        fit.findings,
        [section for section in sections if section.blocks or section.panels],
        [METHOD, _method(fit), *methods(results)],
        list(dict.fromkeys([UBALDI, *citations(results.values())])),
        tables
        | {**curve_tables(fit.measured, "reference."), **curve_tables(fit.best_run, "best.")},
    )


def _overview(fits: Fits) -> list[Block]:
    rows = [
        [
            fit.reference.name,
            f"{fit.events:,}",
            f"{fit.best.model}({_varied(fit, fit.best)})",
            shown_cost(fit.best),
            str(len(fit.equally_good)),
            _in_a_word(fit.ranking[0]),
        ]
        for fit in fits
    ]
    header = ["log", "events", "winner", "S", "equally good", "verdict"]
    alone = sum(fit.simulations for fit in fits)
    shared = f", where separate fits take {alone:,}" if alone > fits.simulations else ""
    return [
        Table(header, rows, "lrlrrl", "Each log's winner:"),
        f"This took {counted(fits.simulations, 'simulation')}{shared}. Each S is in its own log's "
        "errors, so it does not say which log is fitted best.",
    ]


@summary.register
def _summary_of_several(fits: Fits) -> list[Block]:
    said = (f"For {fit.reference.name}: {' '.join(fit.findings)}" for fit in fits)
    return [*said, *_overview(fits)]


@document.register
def _document_of_several(fits: Fits) -> Document:
    parts = {fit.reference.name: document(fit) for fit in fits}
    sections = []
    for log, part in parts.items():
        sections.append(Section(log, part.findings))
        for section in part.sections[:3]:  # Those after them overlay curves.
            panels = [replace(each, name=f"{log}.{each.name}") for each in section.panels]
            sections.append(replace(section, title=f"{log}: {section.title}", panels=panels))
    first, curves = next(iter(parts.values())), {"fits": fits.table()}
    curves |= {f"{fit.reference.name}.candidates": fit.table() for fit in fits}
    results = {fit.reference.name: fit.measured for fit in fits}
    return Document(
        f"{listed(each.model for each in fits[0].ranking)} fitted to {counted(len(fits), 'log')}",
        _overview(fits),
        sections,
        [METHOD, _method(fits[0]), *methods(results)],
        first.citations,
        curves,
    )
