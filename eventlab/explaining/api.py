"""`explain`: fit whom a log's nodes choose, with all the mechanisms at once."""

from collections.abc import Iterable
from typing import Any, NamedTuple, cast

import numpy as np

from eventlab.choice.attributes import MOST_CODES, Attributes
from eventlab.choice.formula import Formula, Named, parse_effects
from eventlab.choice.replay import Choices
from eventlab.errors import EventlabError, unknown_name
from eventlab.events import EventLog
from eventlab.explaining.result import ChoiceTable, Explanation
from eventlab.explaining.tables import fit_table
from eventlab.parameters import parse_count
from eventlab.report.tables import listed
from eventlab.results import Reportable
from eventlab.runtime.threads import parallel_map, using_threads
from eventlab.text import counted, percent

#: The most options that may be drawn for a choice.
MOST_DRAWS = 100_000
#: Up to this many events, the tables are fitted side by side. Each keeps a history of its own.
_SIDE_BY_SIDE = 3_000_000


class Request(NamedTuple):
    choices: list[Choices]
    among: str
    #: 0 for the exact likelihood, and None to decide by the log.
    draws: int | None


def explain(
    log: Any,
    effects: Named | None = None,
    *,
    choices: str | Iterable[str] = "new,old",
    among: str = "seen",
    options: int | str | None = None,
    seed: int = 0,
    threads: int | None = None,
    **reading: Any,
) -> Explanation:
    """Find which mechanisms drive a log: source i picks target j with a chance ∝ exp(θ·x_ij).

    Args:
        log: An `EventLog`, or anything that `eventlab.read` takes.
        effects: Names such as "log_degree" and "same:floor", and functions (see `effect`).
            "default" stands for the usual ones.
        choices: A table for each of these: "new", among the source's strangers; "old", among its
            partners; "all", among both.
        among: "seen" offers the nodes that have appeared so far, and "all" every node of the log
            and of its node table.
        options: "all" for the exact likelihood, or how many options to draw for each choice.
            The default is exact where that is quick.
        seed: Fixes every random draw.
        threads: The most cores to use. The result does not depend on it.
        reading: Options of `eventlab.read`, such as `nodes`.

    >>> import eventlab
    >>> log = eventlab.generate("attachment", events=5000, seed=1)
    >>> found = explain(log, "log_degree,log_common", choices="new")["new"].effects
    >>> round(found["log_degree"].value, 1), found["log_common"].clear
    (1.0, False)
    """
    named = None if effects is None else parse_effects(effects)
    request = parse_request(choices, among, options)
    seed = parse_count("--seed", seed, at_least=0)
    with using_threads(threads):
        if isinstance(log, Reportable):
            raise EventlabError("That is a result already. Give `explain` its log.")
        if reading or not isinstance(log, EventLog):
            from eventlab.reading import read

            log = read(log, seed=seed, **reading)
        among_all = request.among == "all"
        formula = Formula.of(named, Attributes(log, among_all and log.node_table is not None))

        def fit(kind: Choices) -> ChoiceTable:
            return fit_table(formula, kind, among_all, request.draws, seed)

        apply = parallel_map if len(log) <= _SIDE_BY_SIDE else map
        tables: dict[str, ChoiceTable] = dict(
            zip(request.choices, apply(fit, request.choices), strict=True)
        )
    if not any(table.effects for table in tables.values()):
        raise _nothing_to_fit(tables, among_all)
    record = log.provenance() | {"nodes": log.nodes}
    record |= {"two_mode": log.bipartite, "grouped": log.group is not None}
    settings = {
        "effects": [each.name for each in formula.effects],
        "choices": request.choices,
        "among": request.among,
        "options": "all" if request.draws == 0 else request.draws,
    }
    notes = [*record.get("warnings", []), *_notes(formula, by_default=named is None)]
    return Explanation(tables, record, settings, notes, seed, files=log.origin.files)


def parse_request(choices: str | Iterable[str], among: str, options: int | str | None) -> Request:
    """
    >>> parse_request("New, old", "seen", "1e2")
    Request(choices=['new', 'old'], among='seen', draws=100)
    """
    given = [choices] if isinstance(choices, str) else choices
    kinds = [name.strip().lower() for each in given for name in each.split(",") if name.strip()]
    for kind in kinds or [""]:
        if kind not in ("new", "old", "all"):
            raise unknown_name("value of --choices called", kind, ["new", "old", "all"])
    if (among := str(among).lower()) not in ("seen", "all"):
        raise unknown_name("value of --among called", among, ["seen", "all"])
    draws = None
    if options is not None:
        try:
            draws = 0 if str(options).lower() == "all" else parse_count("--options", options)
        except EventlabError:
            draws = MOST_DRAWS + 1
        if draws > MOST_DRAWS:
            raise EventlabError(
                f"--options takes 'all', or a whole number from 1 to {MOST_DRAWS:,}; got {options}."
            )
    return Request(cast(list[Choices], list(dict.fromkeys(kinds))), among, draws)


def _nothing_to_fit(tables: dict[str, ChoiceTable], among_all: bool) -> EventlabError:
    reasons = [
        f"among {kind} choices, {name} {why}"
        for kind, table in tables.items()
        for name, why in table.left_out.items()
    ]
    if reasons:
        # One that separates the data is the likelier surprise.
        reasons.sort(key=lambda reason: "separates" not in reason)
        return EventlabError(
            f"No effect can be estimated: {'; '.join(reasons[:3])}. "
            "Try other --effects or --choices."
        )
    counts = "; ".join(f"“{kind}” {table.reason}" for kind, table in tables.items())
    advice = "" if among_all and "all" in tables else ", or --choices all --among all"
    return EventlabError(
        f"Too few choices: {counts}. An event counts if its target was one of several options. "
        f"Use a longer log{advice}."
    )


def _notes(formula: Formula, by_default: bool) -> list[str]:
    log, notes = formula.attributes.log, []
    if log.node_table is not None and by_default:
        used = formula.columns
        if unused := [f"“{name}”" for name in log.node_table.columns[1:] if name not in used]:
            notes.append(
                f"Not used from --nodes: {listed(unused)}. Only shared text, or up to {MOST_CODES} "
                "whole numbers, are taken for categories. Name others as in --effects "
                "default,difference:COLUMN, or with same: or partner:."
            )
    names = [each.name for each in formula.effects]
    for column in (name.removeprefix("same:") for name in names if name.startswith("same:")):
        if (lacking := formula.attributes.lacks(column)) and f"unknown:{column}" not in names:
            notes.append(
                f"“{column}” is missing for {counted(lacking, 'node')}, taken as alike. "
                f"Add the effect unknown:{column} to set them apart."
            )
    if log.time is not None and log.group is None:
        tied = log.time[1:] == log.time[:-1]
        if (share := np.mean(tied)) >= 0.1:
            notes.append(
                f"{percent(share)} of the events share their time with the row before, and earlier "
                "rows count as the past. So the order of the file bears on the recency effects."
            )
        if log.directed and (share := np.mean(tied & (log.source[1:] == log.source[:-1]))) >= 0.1:
            notes.append(
                f"{percent(share)} also share its source. If those are one message to several "
                "nodes, read the log with --group, so that each message is one act."
            )
    return notes
