"""What a fit says about itself: its findings, tables and report."""

import math

from eventlab.comparing.cost import AGREEMENT
from eventlab.comparing.narrative import METHOD
from eventlab.fitting.figures import landscape_panels
from eventlab.fitting.result import Fit
from eventlab.fitting.search import MARGIN, REPLICAS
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
_AMPLE_BUDGET = 300


def _varied(fit: Fit, candidate: Candidate) -> str:
    """Its parameters, less those that all candidates of its model share."""
    fixed = next(each.space.fixed for each in fit.ranking if each.model == candidate.model)
    return in_words(
        {name: each for name, each in candidate.parameters.items() if name not in fixed}
    )


def _cost(candidate: Candidate) -> str:
    spread = "" if candidate.deviation is None else f" ± {candidate.deviation:,.1f}"
    return "–" if candidate.cost is None else f"{candidate.cost:,.1f}{spread}"


def findings(fit: Fit) -> list[str]:
    winner = fit.ranking[0]
    return [
        _winner(fit),
        _verdict(winner, fit.reference.name),
        *_rivals(fit),
        *_coverage(fit),
        *_bounds(winner),
        *_beyond(fit),
        *(note for each in fit.ranking for note in _failures(each)),
        *_caveats(fit),
    ]


def _winner(fit: Fit) -> str:
    best, between = fit.best, fit.ranking[0].between_replicas
    searched = f"{counted(fit.simulations, 'simulation')} of {counted(fit.events, 'event')}"
    if best.cost is None:
        return f"After {searched}, there is no cost. Closest on the terms it has: {best.label}."
    return (
        f"Best of {searched}: {best.label}, with S = {_cost(best)} over "
        f"{counted(best.replicas - best.failed, 'fresh run')}."
        + ("" if between is None else f" Two of those runs differ by S = {between:,.1f}.")
    )


def _verdict(fit: ModelFit, reference: str) -> str:
    terms, best = fit.terms, fit.best
    within = f"within {AGREEMENT:g} combined errors of its runs on every term"
    if fit.adequate:
        return f"The model is adequate: {reference} lies {within}."
    if fit.alternative:
        return (
            f"The fit is inconclusive: the winner misses {reference}, but the equally good "
            f"{fit.alternative.label} agrees with it on every term. To check that with fresh "
            "seeds, --fix those parameters."
        )
    if fit.adequate is None and fit.thin:
        return (
            f"The fit is inconclusive: {reference} supports only {counted(len(terms), 'term')}, "
            "and lacks most of those asked for. A longer log would say more."
        )
    if fit.adequate is None:
        loose = listed(symbol(name) for name, term in terms.items() if term.loose)
        return (
            f"The fit is inconclusive: {reference} lies {within}, but they scatter so widely in "
            f"{loose} that almost any log would."
        )
    if 2 * best.failed >= best.replicas:
        return (
            f"The model does not fit: {best.failed} of {best.replicas} fresh runs have no cost. "
            f"{best.failure} With --terms, it can be fitted on estimates that it has."
        )
    differs = {name: term for name, term in terms.items() if not term.agrees}
    worst = max(differs, key=lambda name: differs[name].gap or 0)
    return (
        f"The model does not fit: it misses {reference} on {len(differs)} of "
        f"{counted(len(terms), 'term')} ({listed(map(symbol, differs))}), most clearly on {worst}, "
        f"{number(terms[worst].model.value)} against {number(terms[worst].reference.value)}. "
        "These parameters are only the least bad."
    )


def _rivals(fit: Fit) -> list[str]:
    winner, good = fit.ranking[0], fit.equally_good
    if not good or sum(len(each.candidates) for each in fit.ranking) == 1:
        return []
    if len(good) == 1:
        return ["No other candidate that was tried is as good."]
    own, spans = [each for each in good if each.model == winner.model], []
    for axis in winner.space.axes:
        taken = {each.parameters[axis.name] for each in own}
        values = [str(each) for each in axis.values if each in taken]
        many = f"{values[0]} to {values[-1]}" if axis.numeric else "/".join(values)
        spans.append(f"{axis.name} {many if len(values) > 1 else values[0]}")
    others = dict.fromkeys(each.model for each in good if each.model != winner.model)
    return [
        f"The log cannot tell it from {counted(len(good) - 1, 'other candidate')}"
        + (f", some of them of {listed(others)}." if others else ".")
        + (f" The equally good span {listed(spans)}." if len(own) > 1 else "")
    ]


def _coverage(fit: Fit) -> list[str]:
    winner = fit.ranking[0]
    tried, settings = len(winner.candidates), math.prod(len(a.values) for a in winner.space.axes)
    if fit.budget is None or fit.budget >= _AMPLE_BUDGET or tried == settings:
        return []
    return [
        f"This budget tried only {counted(tried, 'setting')} of {winner.model}, so better or "
        "equally good ones may lie outside those named. Leave out --budget before you report them."
    ]


def _bounds(fit: ModelFit) -> list[str]:
    notes = []
    for name, end in fit.on_bound.items():
        value, limits = fit.best.parameters[name], fit.space.model.parameters[name].about
        advice = "A wider --range may find better."
        if value == (limits.at_least if end == "lower" else limits.at_most):
            advice = "The model allows nothing beyond it."
        notes.append(f"{name} = {value} lies on the {end} bound of the search. {advice}")
    return notes


def _beyond(fit: Fit) -> list[str]:
    gaps = {name: gap for name, gap in fit.not_fitted.items() if gap is not None}
    if not gaps:
        return []
    differs = sorted((name for name in gaps if gaps[name] > AGREEMENT), key=lambda n: -gaps[n])
    return [
        f"Of {counted(len(gaps), 'estimate')} outside the cost, the best run agrees on "
        f"{len(gaps) - len(differs)}."
        + (f" It is furthest off in {listed(differs[:3])}." if differs else "")
    ]


def _failures(fit: ModelFit) -> list[str]:
    if not fit.failures:
        return []
    return [
        f"{sum(fit.failures.values()):,} of the {fit.simulations:,} simulations of {fit.model} "
        f"failed or degenerated, and rank last. For example: {next(iter(fit.failures))}"
    ]


def _caveats(fit: Fit) -> list[str]:
    reference, terms = fit.reference, fit.ranking[0].terms
    notes = [
        f"{term} is left out of the cost, since {reference.name} lacks it: {reason}."
        for term, reason in fit.left_out.items()
    ]
    if len(terms) > 1 and (exact := [n for n, t in terms.items() if t.reference.error is None]):
        notes.append(f"With no error to scale it, a gap in {listed(exact)} can swamp the cost.")
    if reference.events and reference.events != fit.events:
        notes.append(
            f"The simulations have {fit.events:,} events and {reference.name} has "
            f"{reference.events:,}. Most observables drift with size."
        )
    return [*notes, *(reference.target.caveats if reference.target else ())]


def _ranking_table(fit: Fit) -> list[Table]:
    rows = [
        [each.model, _varied(fit, each.best), _cost(each.best), _VERDICTS[each.adequate]]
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
            "≠ " * (not term.agrees) + ("–" if term.cost is None else f"{term.cost:,.1f}"),
        ]
        for name, term in fit.ranking[0].terms.items()
    ]
    total = ["S", "", "", "–" if fit.best.cost is None else f"{fit.best.cost:,.1f}"]
    caption = (
        "The winner's fresh runs, as mean ± standard deviation; "
        f"≠ marks a gap of over {AGREEMENT:g} combined errors:"
    )
    return Table(
        ["term", fit.reference.name, fit.best.model, "cost"], [*rows, total], "lrrr", caption
    )


def _equally_good_table(fit: Fit, most: int | None = None) -> list[Table]:
    good = fit.equally_good
    rows = [[e.model, _varied(fit, e), _cost(e), str(e.replicas)] for e in good[:most]]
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
        "with the standard deviation of its runs as σ̃; other candidates' costs come from the "
        "search, which flatters the best of them."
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
        Section("Beyond the fit", _not_fitted_table(fit)),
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
