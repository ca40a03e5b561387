"""What a forecaster says about itself. None of it names a node."""

from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from eventlab.forecasting.evaluation import METHODS, STRETCHES, Evaluation, Ranking
from eventlab.forecasting.result import ForecastResult
from eventlab.forecasting.rules import RULES
from eventlab.report import Block, Document, Legend, Panel, Section, Table, document, summary
from eventlab.report.methods import flatten
from eventlab.report.tables import listed, shown
from eventlab.text import counted, number, percent

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: A lead of this many errors passes a two-sided t test at 5%, over the stretches.
_CLEAR = 2.09
#: A bin is off if it misses by this many errors, and by a fifth.
_OFF, _BY = 3.0, 1.2
_CITATIONS = (
    "D. McFadden (1978). Modelling the choice of residential location. In Spatial Interaction "
    "Theory and Planning Models, 75. North-Holland.",
    "G. Ke et al. (2017). LightGBM: a highly efficient gradient boosting decision tree. Advances "
    "in Neural Information Processing Systems 30.",
)
_METHOD = (
    "A source picks a target with a chance in proportion to exp(score). The score is an additive "
    "logit on features of the strictly earlier past, plus the boosted trees that help on held-out "
    "stretches of the log. Both learn from a sample of choices, each among drawn rivals, with a "
    "correction for how those were drawn. A forecast says whom a source contacts if it acts, not "
    "whether or when it will."
)
_EVALUATION = (
    "The model was fitted on the first 70% of the events, observed the next 15%, and scored the "
    "last 15%, each from strictly earlier times. A true target is ranked against all the log's "
    "nodes, those yet to appear included, and a first contact against those that its source has "
    "not met. Equal scores share their middle rank. MRR is the mean of 1/rank. Errors come from "
    f"{STRETCHES} stretches of the scored events. The rules rank by: "
    + "; ".join(f"{name.replace('_', ' ')}, {words}" for name, words in RULES.items())
    + "."
)


def _words(method: str) -> str:
    return method.replace("_", " ")


def learned(forecaster: ForecastResult) -> str:
    model, bits = forecaster.learned, forecaster.learned["held_out_bits"]
    learner = "The additive model is used alone, since trees did not help on held-out choices."
    if model["trees"]:
        learner = (
            f"{counted(model['trees'], 'boosted tree')} on top of the additive model gain "
            f"{number(bits['additive'] - bits['chosen'])} bits a held-out choice."
        )
    return f"Learned from {model['choices']:,} of the first {model['events']:,} events. {learner}"


def verdict(ranking: Ranking, subject: str) -> str:
    """A lead or a lag is asserted only beyond its error."""
    ours = ranking.mrr["forecast"]
    if ours.value is None:
        return f"{subject}: not scored; that {ours.reason}."
    sides: dict[str, list[str]] = {"ahead of": [], "not clearly apart from": [], "behind": []}
    for rule, lead in ranking.lead.items():
        margin, gap = _CLEAR * (lead.error or 0), lead.value or 0
        side = list(sides)[0 if gap > margin else 2 if gap < -margin else 1]
        sides[side].append(f"{_words(rule)} ({number(ranking.mrr[rule].value)})")
    places = "; ".join(f"{side} {listed(rules)}" for side, rules in sides.items() if rules)
    return (
        f"{subject}: the true target is among the forecast's first 10 in "
        f"{percent(ranking.hits_at_10['forecast'].value or 0)}. Its mean reciprocal rank is "
        f"{number(ours.value)}, {places}."
    )


def calibration(evaluation: Evaluation) -> str:
    bins = {name: np.array(each) for name, each in evaluation.calibration.items()}
    expected, observed = bins["expected"], bins["observed"]
    gap = np.abs(observed - expected)
    beyond_chance = gap > _OFF * np.maximum(bins["error"], np.sqrt(np.maximum(expected, 1) / 2))
    off = beyond_chance & (np.maximum(expected, observed) > _BY * np.minimum(expected, observed))
    moved = f"{percent(evaluation.misplaced)} of the probability lies in the wrong bin"
    if not off.any():
        return f"No bin of probability is clearly off by over a fifth, and {moved}."
    worst = int(np.argmax(gap * off))
    options = bins["options"][worst]
    return (
        f"The probabilities are off in {counted(int(off.sum()), 'bin')} of {len(off)}: where the "
        f"forecast said {number(expected[worst] / options)}, the frequency was "
        f"{number(observed[worst] / options)}. In all, {moved}."
    )


def _findings(forecaster: ForecastResult) -> list[str]:
    warnings = [f"Warning: {each}" for each in forecaster.input.get("warnings", [])]
    if (evaluation := forecaster.evaluation) is None:
        return [
            *warnings,
            learned(forecaster),
            "To see how good it is on this log, add --evaluate.",
        ]
    return [
        *warnings,
        learned(forecaster),
        verdict(evaluation.all, "All events"),
        verdict(evaluation.first_contacts, "First contacts"),
        calibration(evaluation),
    ]


def _rankings(evaluation: Evaluation) -> dict[str, Ranking]:
    return {"all events": evaluation.all, "first contacts": evaluation.first_contacts}


def _table(evaluation: Evaluation) -> Table:
    both = _rankings(evaluation).values()
    rows = [
        [_words(name), *(shown(each[name]) for r in both for each in (r.mrr, r.hits_at_10))]
        for name in METHODS
    ]
    counts = [
        f"{r.scored:,} of {counted(r.events, kind)}"
        for r, kind in zip(both, ("event", "first contact"), strict=True)
    ]
    header = ["", "MRR", "hits at 10", "first: MRR", "first: hits at 10"]
    return Table(header, rows, "lrrrr", f"On the log's last 15%, scoring {listed(counts)}:")


@summary.register
def _summary(forecaster: ForecastResult) -> list[Block]:
    tables = [_table(forecaster.evaluation)] if forecaster.evaluation else []
    return [*tables, *_findings(forecaster)]


@document.register
def _document(forecaster: ForecastResult) -> Document:
    reliance = forecaster.learned["reliance"]
    caption = (
        "The bits that a held-out choice loses when these features are dealt out anew among its "
        "options. Features mimic each other, so this is what the model uses, not what drives the "
        "log; `explain` asks that."
    )
    sections = [
        Section(
            "What the forecast rests on",
            [learned(forecaster)],
            [
                Panel(
                    "reliance",
                    "Reliance on each kind of feature",
                    caption,
                    partial(_draw_reliance, reliance),
                )
            ],
        )
    ]
    curves: dict[str, Any] = {
        "reliance": {"features": list(reliance), "bits": list(reliance.values())}
    }
    methods: list[Block] = [_METHOD]
    if evaluation := forecaster.evaluation:
        sections = [*_evaluated(evaluation), *sections]
        curves |= {"calibration": evaluation.calibration, "ranks": _rank_columns(evaluation)}
        methods.append(_EVALUATION)
    facts = flatten(forecaster.input | {"seed": forecaster.seed, "eventlab": forecaster.version})
    methods.append(Table([], list(facts), "ll", "What was read:"))
    title = f"A forecast from {forecaster.input['source']}"
    return Document(title, _findings(forecaster), sections, methods, _CITATIONS, curves)


def _evaluated(evaluation: Evaluation) -> list[Section]:
    ranks = [
        Panel(
            f"ranks.{name}",
            f"Mean reciprocal rank of {name}",
            "Higher is better, and 1 is perfect. Lines show one standard error.",
            partial(_draw_ranks, ranking),
        )
        for name, ranking in _rankings(evaluation).items()
        if ranking.mrr["forecast"].value is not None
    ]
    caption = (
        "Every option of every scored event, in bins of its probability. Calibrated points lie on "
        "the dashed line. Bars show two standard errors."
    )
    draw = partial(_draw_calibration, evaluation.calibration)
    return [
        Section("Against three rules", [_table(evaluation)], ranks),
        Section(
            "Calibration",
            [calibration(evaluation)],
            [Panel("calibration", "Calibration", caption, draw)],
        ),
    ]


def _rank_columns(evaluation: Evaluation) -> dict[str, list[Any]]:
    rows = [
        (events, method, measure, table[method].value, table[method].error)
        for events, ranking in _rankings(evaluation).items()
        for measure, table in (("mrr", ranking.mrr), ("hits_at_10", ranking.hits_at_10))
        for method in METHODS
    ]
    names = ("events", "method", "measure", "value", "error")
    return {name: list(column) for name, column in zip(names, zip(*rows, strict=True), strict=True)}


def _bars(axes: Axes, values: dict[str, Any], label: str, **style: Any) -> None:
    from eventlab.report.canvas import label_axes

    label_axes(axes, label, "")
    axes.barh(range(len(values)), list(values.values()), height=0.6, **style)
    axes.set_yticks(range(len(values)), list(values))
    axes.invert_yaxis()


def _draw_ranks(ranking: Ranking, axes: Axes) -> None:
    from eventlab.report.canvas import COLOURS

    values = {_words(name).replace(" ", "\n"): each.value for name, each in ranking.mrr.items()}
    errors = [each.error for each in ranking.mrr.values()]
    _bars(axes, values, "mean reciprocal rank", xerr=errors, color=[COLOURS[0], *["#bbbbbb"] * 3])


def _draw_reliance(reliance: dict[str, float], axes: Axes) -> None:
    from eventlab.report.canvas import COLOURS

    ranked = sorted(reliance.items(), key=lambda pair: -pair[1])
    values = {name.removeprefix("the ").replace("'s ", "'s\n"): bits for name, bits in ranked}
    _bars(axes, values, "bits lost for each choice", color=COLOURS[0])


def _draw_calibration(bins: dict[str, list[float]], axes: Axes) -> Legend:
    from eventlab.report.canvas import COLOURS, label_axes

    label_axes(axes, "forecast probability", "observed frequency", "log", "log")
    counts = np.array([bins[name] for name in ("expected", "observed", "error")]) / bins["options"]
    said, happened, error = counts[:, counts[1] > 0]
    ends = [min(said.min(), happened.min()) / 2, 1]
    axes.plot(ends, ends, linestyle="--", color="#888888", linewidth=1)
    bars = [np.minimum(2 * error, 0.9 * happened), 2 * error]
    axes.errorbar(said, happened, bars, linestyle="", marker="o", markersize=4, color=COLOURS[0])
    return {}
