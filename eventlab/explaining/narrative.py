"""What an explanation says about itself: in a terminal, and as a page."""

from eventlab.explaining import figures
from eventlab.explaining.gains import EARLY
from eventlab.explaining.result import ChoiceTable, Coefficient, Explanation
from eventlab.explaining.sentences import CAVEAT, TITLES, findings, interval, omissions, times
from eventlab.report import Block, Document, Section, Table, document, summary
from eventlab.report.methods import flatten
from eventlab.report.tables import capital, shown
from eventlab.results import Estimate
from eventlab.text import counted, percent

CITATIONS = (
    "C. T. Butts (2008). A relational event framework for social action. Sociological "
    "Methodology 38, 155–200.",
    "C. Stadtfeld and P. Block (2017). Interactions, actors, and time: dynamic network actor "
    "models for relational events. Sociological Science 4, 318–352.",
)
_SAMPLING = (
    "D. McFadden (1978). Modeling the choice of residential location. In Spatial Interaction "
    "Theory and Planning Models, 75–96. North-Holland."
)
_AMONG = {
    "new": "among the nodes that the chooser had not met",
    "old": "among the chooser's partners so far",
    "all": "among partners and strangers",
}


def _heading(kind: str, table: ChoiceTable) -> str:
    if not table.effects:
        return f"{TITLES[kind]}: no model, since it {table.reason}."
    how = "exact" if table.options == "all" else f"{table.options:,} options drawn for each"
    return (
        f"{TITLES[kind]}: {counted(table.choices, 'choice')} by "
        f"{counted(table.choosers, 'node')}, {_AMONG[kind]} ({how})."
    )


def _estimate(each: Coefficient) -> str:
    return shown(Estimate(each.value, each.error))


def _bits(gain: float | None) -> str:
    return "–" if gain is None else f"{gain:z.3f}"


def _p(p: float | None) -> str:
    return "–" if p is None else "<0.001" if p < 0.001 else f"{p:.3f}"


@summary.register
def _summary(result: Explanation) -> list[Block]:
    blocks: list[Block] = []
    for kind, table in result.items():
        rows = [[name, _estimate(e), _p(e.p), _bits(e.gain)] for name, e in table.ranked()]
        header, heading = ["effect", "coefficient", "p", "gain (bits)"], _heading(kind, table)
        blocks.append(Table(header, rows, "lrrr", heading) if rows else heading)
        blocks += [*findings(kind, table), *omissions(table)]
    return [*blocks, *result.notes, CAVEAT]


@document.register
def _document(result: Explanation) -> Document:
    opening: list[Block] = []
    for kind, table in result.items():
        rows = [[f"{place}.", text] for place, text in enumerate(findings(kind, table), 1)]
        opening.append(
            Table([], rows, "ll", _heading(kind, table)) if rows else _heading(kind, table)
        )
    fitted = {kind: table for kind, table in result.items() if table.effects}
    curves = {"coefficients": result.columns()} | {
        f"{kind}.{name}": figures.shape_columns(each)
        for kind, table in fitted.items()
        for name, each in table.ranked()
        if each.shape
    }
    sampled = any(table.options != "all" for table in fitted.values())
    return Document(
        f"Whom the nodes of {result.name} choose",
        [*opening, *result.notes, CAVEAT],
        [_section(kind, table) for kind, table in fitted.items()],
        _methods(result, fitted),
        [*CITATIONS, *[_SAMPLING] * sampled],
        curves,
    )


def _section(kind: str, table: ChoiceTable) -> Section:
    assert table.log_likelihood is not None
    assert table.blind_log_likelihood is not None
    header = ["effect", "coefficient", "p", "change", "odds ratio (95% interval)", "gain (bits)"]
    rows = [
        [
            name,
            _estimate(each),
            _p(each.p),
            each.wording["change"].rstrip(","),
            f"{times(each.ratio())} ({interval(each)})",
            _bits(each.gain),
        ]
        for name, each in table.ranked()
    ]
    caption = (
        f"Conditional logit of {counted(table.choices, 'choice')} {_AMONG[kind]}, ranked by gain. "
        f"After ± is the standard error, clustered on {counted(table.choosers, 'chooser')}."
    )
    explained = 1 - table.log_likelihood / table.blind_log_likelihood
    about = "" if table.options == "all" else "about "
    fit = (
        f"The log-likelihood is {about}{table.log_likelihood:,.1f}, against "
        f"{table.blind_log_likelihood:,.1f} for a blind guess (McFadden's R² = {explained:.3f})."
    )
    if table.gain is not None:
        fit += (
            f" On {counted(table.gain_choices, 'later choice')} that it was not fitted on, the "
            f"model gains {table.gain:z.2f} bits per choice over that guess."
        )
    notes = list(omissions(table))
    if table.share < 1:
        notes.append(f"Gains and shapes are from a random {percent(table.share)} of the log.")
    blocks: list[Block] = [Table(header, rows, "lrrlrr", caption), fit]
    return Section(TITLES[kind], blocks, figures.panels(kind, table), notes)


def _methods(result: Explanation, fitted: dict[str, ChoiceTable]) -> list[Block]:
    log, among_all = result.input, result.settings["among"] == "all"
    in_turn = not (log["directed"] or log["two_mode"])
    model = [
        "This is the choice part of a relational event model. Node i picks node j with a chance in "
        "proportion to exp(θ·x), where x is measured just before the event. It says whom a node "
        "chooses, given that it acts, and not how often it acts.",
        "Every node is on offer from the start."
        if among_all
        else "A node is on offer once it has appeared.",
        "An event counts if its target was an option, and not the only one.",
    ]
    if log["two_mode"]:
        model.append("Sources choose, and only targets are on offer.")
    if in_turn:
        model.append(
            "An undirected event has no chooser, so each end chooses the other in turn. The two "
            "choices count as one in the log-likelihood."
        )
    if in_turn and not (among_all or log["grouped"]):
        model.append("A node is not on offer while every event since its first has been its own.")
    if log["grouped"]:
        model.append("The events of a group do not see each other, and count as one in a lag.")
    model += [
        f"For {kind} choices, {table.options:,} options were drawn where there were more, each "
        "weighed by the inverse of its chance."
        for kind, table in fitted.items()
        if table.options != "all"
    ]
    bond = ", and by group" if log["grouped"] else ", and by pair" if in_turn else ""
    errors = (
        f"Errors are clustered by chooser{bond}. Intervals and p take the greatest of that error, "
        "one clustered by option and the model's own, and Student's t for the effective number of "
        "choosers. They are "
        "not adjusted for the number of effects. An effect's gain is the bits per choice that the "
        f"last {percent(1 - EARLY)} of the log loses without it, both models fitted on the rest."
    )
    definitions = {
        name: each.wording["summary"] or "–"
        for table in fitted.values()
        for name, each in table.effects.items()
    }
    settings = {name: each for name, each in result.settings.items() if each is not None}
    facts = log | settings | {"seed": result.seed, "eventlab": result.version}
    return [
        " ".join(model),
        errors,
        Table([], [[name, capital(text)] for name, text in definitions.items()], "ll", "Effects:"),
        Table([], list(flatten(facts)), "ll", "What was fitted:"),
    ]
