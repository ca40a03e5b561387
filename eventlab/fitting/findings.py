"""What a fit shows, in plain sentences."""

import math

from eventlab.comparing.cost import AGREEMENT
from eventlab.comparing.pairs import floor_sentence
from eventlab.fitting.checks import CHECKS
from eventlab.fitting.result import Fit
from eventlab.fitting.verdict import Candidate, ModelFit
from eventlab.report.radar import symbol
from eventlab.report.tables import listed
from eventlab.text import counted, number

_AMPLE_BUDGET = 300


def shown_cost(candidate: Candidate) -> str:
    spread = "" if candidate.deviation is None else f" ± {candidate.deviation:,.1f}"
    return "–" if candidate.cost is None else f"{candidate.cost:,.1f}{spread}"


def findings(fit: Fit) -> list[str]:
    winner = fit.ranking[0]
    return [
        _winner(fit),
        _verdict(fit),
        *floor_sentence({n: (t.reference, t.model) for n, t in winner.terms.items() if t.floored}),
        *_tie(winner),
        *_rivals(fit),
        *_included(fit),
        *_coverage(fit),
        *(_bounds(winner) if fit.best.cost is not None else ()),
        *_beyond(fit),
        *(note for each in fit.ranking for note in _failures(each)),
        *_caveats(fit),
        *fit.warnings,
    ]


def _winner(fit: Fit) -> str:
    best, between = fit.best, fit.ranking[0].between_replicas
    searched = f"{counted(fit.simulations, 'simulation')} of {counted(fit.events, 'event')}"
    if best.cost is None:
        return f"After {searched}, there is no cost. Closest on the terms it has: {best.label}."
    return (
        f"Best of {searched}: {best.label}, with S = {shown_cost(best)} over "
        f"{counted(best.replicas - best.failed, 'fresh run')}."
        + (
            ""
            if between is None
            else f" Two of those runs differ by S = {between:,.1f} on average."
        )
    )


def _verdict(fit: Fit) -> str:
    winner, name = fit.ranking[0], fit.reference.name
    within = f"{name} lies within {AGREEMENT:g} combined errors of its runs on every term"
    if winner.adequate:
        return (
            f"The model is adequate: {within}, and the runs also have its number of nodes, "
            "degrees, modularity and giant share."
        )
    sound = 2 * fit.best.failed < fit.best.replicas
    if winner.misses and sound and all(term.agrees for term in winner.terms.values()):
        gaps = (
            f"{CHECKS[each][0]} ({number(winner.checks[each].model.value)} against "
            f"{number(winner.checks[each].reference)})"
            for each in winner.misses
        )
        if winner.alternative:
            return (
                f"The fit is inconclusive: the winner matches the fitted terms but misses "
                f"{listed(gaps)}, and the equally good {winner.alternative.label} does not. To "
                "check that with fresh seeds, --fix those parameters."
            )
        return (
            f"The winner matches the fitted terms, but is not adequate: it misses {listed(gaps)}."
        )
    if winner.matches_terms:
        unchecked = (CHECKS[n][0] for n, check in winner.checks.items() if check.passes is None)
        advice = "Fit the log itself, or a result with summary, paths and communities."
        if all(check.reference is not None for check in winner.checks.values()):
            advice = "Its runs are off by over 3 of their deviations, but too few to be sure."
        elif fit.reference.target:
            advice = "Published figures cannot show more."
        elif fit.reference.events != fit.events:
            advice = "That takes simulations as long as the log."
        return (
            f"The winner matches the fitted terms: {within}. Whether it is adequate is "
            f"inconclusive, since {listed(unchecked)} could not be checked. {advice}"
        )
    return _on_the_terms(winner, name, within)


def _on_the_terms(fit: ModelFit, reference: str, within: str) -> str:
    """Why the winner does not clearly match the terms."""
    terms, best = fit.terms, fit.best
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
            f"The fit is inconclusive: {within}, but they scatter so widely in "
            f"{loose} that this shows little."
        )
    if 2 * best.failed >= best.replicas:
        none = fit.failed_simulations == fit.simulations
        runs = (
            "none of its runs has a"
            if none
            else f"{best.failed} of {best.replicas} fresh runs have no"
        )
        return (
            f"The winner does not fit: {runs} cost. "
            f"{best.failure} With --terms, it can be fitted on estimates that it has."
        )
    differs = {name: term for name, term in terms.items() if not term.agrees}
    worst = max(differs, key=lambda name: differs[name].gap or 0)
    return (
        f"The winner does not fit: it misses {reference} on {len(differs)} of "
        f"{counted(len(terms), 'term')} ({listed(map(symbol, differs))}), most clearly on {worst}, "
        f"{number(terms[worst].model.value)} against {number(terms[worst].reference.value)}. "
        "These parameters are only the least bad of those tried."
    )


def _tie(fit: ModelFit) -> list[str]:
    if fit.passed_over is None:
        return []
    return [
        f"Nodes and degrees broke a tie, so they are no independent check: {fit.passed_over.label} "
        "had the lowest S in the search, but misses them."
    ]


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


def _included(fit: Fit) -> list[str]:
    notes = []
    for model in fit.ranking:
        for rank, each in enumerate(model.candidates, 1):
            if not each.included:
                continue
            if each.cost is None:
                said = f"has no cost. {each.failure}"
            elif rank == 1 and model is fit.ranking[0]:
                said = "is the winner."
            else:
                good = any(each.label == other.label for other in fit.equally_good)
                said = (
                    f"has S = {shown_cost(each)} over {counted(each.replicas, 'run')}: number "
                    f"{rank} of {len(model.candidates)}, and {'' if good else 'not '}equally good."
                )
            notes.append(f"The included {each.label} {said}")
    return notes


def _coverage(fit: Fit) -> list[str]:
    winner = fit.ranking[0]
    if winner.best.cost is None:
        return []
    tried, settings = len(winner.candidates), math.prod(len(a.values) for a in winner.space.axes)
    if fit.budget is None or fit.budget >= _AMPLE_BUDGET or tried >= settings:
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
        f"Of {counted(len(gaps), 'estimate')} outside the cost that have an error, the best run is "
        f"within {AGREEMENT:g} combined errors on {len(gaps) - len(differs)}."
        + (f" It is furthest off in {listed(differs[:3])}." if differs else "")
    ]


def _failures(fit: ModelFit) -> list[str]:
    if not fit.failure:
        return []
    if fit.failed_simulations == fit.simulations:
        runs = counted(fit.simulations, "simulation")
        return [f"The search of {fit.model} stopped after {runs}, all with no cost. {fit.failure}"]
    return [
        f"{fit.failed_simulations:,} of the {fit.simulations:,} simulations of {fit.model} have "
        f"no cost, which counts against their parameters. For example: {fit.failure}"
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
