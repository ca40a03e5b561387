"""What a twin says about itself: how close it is, and what that is worth."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING

from eventlab.comparing.cost import AGREEMENT, sigma
from eventlab.papers import UBALDI
from eventlab.report import Block, Document, Legend, Panel, Section, Table, document, summary
from eventlab.report.tables import listed, shown
from eventlab.results import SIGNATURE, Estimate
from eventlab.text import counted, number
from eventlab.twins.closeness import BASES, Basis, Closeness, Match
from eventlab.twins.result import Twin

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_CAPTIONS: dict[Basis, str] = {
    "construction": "By construction (the model stores the counts behind these):",
    "steered": "Steered (the model aims at these, so a match is no test of it):",
    "earned": "Earned (the model does not aim at these):",
}
_DISTRIBUTIONS = {
    "degrees": ("Degrees", "Final degree"),
    "node_gaps": ("Gaps of a node", "Gap, in the log's own unit"),
    "edge_gaps": ("Gaps of an edge", "Gap, in the log's own unit"),
}
_PRIVACY = (
    "The model holds aggregate counts and coefficients, and no id. That is not differential "
    "privacy: it gives no guarantee against somebody who knows part of the real log."
)
_METHOD = (
    "Each epoch of the twin has the real log's number of each kind of contact. A node arrives with "
    "a planned degree from its cohort's classes. Who meets whom is drawn by a conditional logit of "
    "the history, steered towards the real shares of its features, and corrected by simulation. "
    "Gaps lie between the distinct times of a node or an edge, pooled over all of them."
)


def errors_off(match: Match) -> float | None:
    """The gap in the real estimate's errors, as `compare` scales the terms of its cost.

    >>> errors_off(Match(real=1.0, error=0.25, twin=0.5))
    2.0
    """
    if match.twin is None:
        return None
    return abs(match.twin - match.real) / sigma(Estimate(match.real, match.error))


def far_estimates(found: Closeness) -> list[str]:
    """The earned estimates on which the twin disagrees with the real log."""
    return [name for name, off in _earned(found).items() if off is None or off > AGREEMENT]


def _earned(found: Closeness) -> dict[str, float | None]:
    matches = {name: found.estimates.get(name) for name in BASES["earned"]}
    return {name: errors_off(each) for name, each in matches.items() if each and each.error}


def _gap(name: str, match: Match) -> str:
    if match.twin is None:
        return "–"
    if name in ("summary.nodes", "summary.edges", "motifs.total"):
        return f"× {match.twin / match.real:.2f}" if match.real else "–"
    return f"{errors_off(match):.1f} errors" if match.error else f"{match.twin - match.real:+z.3f}"


def _tables(found: Closeness) -> list[Block]:
    tables: list[Block] = []
    for basis, names in BASES.items():
        rows = []
        for name in names:
            if match := found.estimates.get(name):
                real = shown(Estimate(match.real, match.error or None))
                rows.append([name, real, number(match.twin), _gap(name, match)])
            elif name in found.distances:
                rows.append(
                    [_DISTRIBUTIONS[name][0].lower(), "", "", f"KS {found.distances[name]:.3f}"]
                )
        if rows:
            tables.append(Table(["", "real", "twin", "gap"], rows, "lrrr", _CAPTIONS[basis]))
    return tables


def findings(twin: Twin) -> list[str]:
    found = twin.closeness
    said = [f"The twin has {counted(twin.events, 'event')} among {counted(twin.nodes, 'node')}."]
    if twin.events > twin.real_events:
        said.append(
            f"The real log has {twin.real_events:,}, and only so many are compared. Beyond them "
            "the twin goes on as in the real log's last quarter, while new edges and nodes follow "
            "their power laws. That is an extrapolation, which nothing checks."
        )
    if not found.events:
        said.append(
            f"The model knows the real log only at its full {twin.real_events:,} events, so it "
            "cannot say how close a shorter twin is."
        )
    if found.cost is not None:
        terms = (
            "" if len(found.terms) == len(SIGNATURE) else f", over {len(found.terms)} of 8 terms"
        )
        said.append(f"Its cost is S = {found.cost:.1f}{terms}. None of those terms is earned.")
    if earned := _earned(found):
        far = far_estimates(found)
        said.append(
            f"Of {counted(len(earned), 'earned estimate')}, {len(earned) - len(far)} lie within "
            f"{AGREEMENT:g} errors of the real ones."
            + (f" Do not trust the twin on {listed(far)}." if far else "")
        )
    return [" ".join(said), *twin.notes, _PRIVACY]


@summary.register
def _summary(twin: Twin) -> list[Block]:
    return [*_tables(twin.closeness), *findings(twin)]


@document.register
def _document(twin: Twin) -> Document:
    found = twin.closeness
    panels = [
        Panel(
            name,
            _DISTRIBUTIONS[name][0],
            f"The Kolmogorov–Smirnov distance is {found.distances[name]:.3f}.",
            partial(_draw, _DISTRIBUTIONS[name][1], curve),
        )
        for name, curve in found.curves.items()
    ]
    estimates = {"estimate": list(found.estimates)} | {
        name: [getattr(each, name) for each in found.estimates.values()] for name in Match._fields
    }
    return Document(
        "A twin against its real log",
        findings(twin),
        [Section("How close it is", _tables(found), panels)],
        [_METHOD, f"Made with eventlab {twin.version} and seed {twin.seed}."],
        [UBALDI],
        {"estimates": estimates} | {f"twin.{name}": each for name, each in found.curves.items()},
    )


def _draw(label: str, curve: Mapping[str, list[float]], axes: Axes) -> Legend:
    from eventlab.report.canvas import COLOURS, DASHES

    axes.set(xscale="log", xlabel=label, ylabel="Share at least so large", ylim=(0, 1.03))
    return {
        name: axes.plot(curve["value"], curve[name], color=colour, linestyle=dashes)[0]
        for name, colour, dashes in zip(("real", "twin"), COLOURS, DASHES, strict=False)
    }
