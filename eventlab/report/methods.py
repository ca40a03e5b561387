"""The end of a report: how the numbers were made, and whom to cite."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from eventlab.defaults import NULL_REPLICAS
from eventlab.report.pieces import Block, Table
from eventlab.report.tables import declared
from eventlab.text import counted, number

if TYPE_CHECKING:
    from eventlab.results.result import Result

_CONVENTIONS = (
    "Time t counts events, in order. An edge is a pair of nodes that met, its weight is their "
    "number of events, and a node's degree k is its number of distinct partners. A slope is that "
    "of least squares on logarithmic axes. The number after ± is one standard error, except for "
    "the shares of closure, where it is their standard deviation over blocks of events. "
    "Errors describe this one log: they do not cover the spread between repeated runs of the "
    "process that made it. Dense curves are thinned for drawing; the JSON has every point."
)


def citations(results: Iterable[Result]) -> list[str]:
    """The works behind the observables that were measured, and behind any published figures."""
    results = list(results)
    measured = filter(None, (declared(name) for result in results for name in result))
    works = [work for observable in measured for work in observable.cites]
    works += [result.input["citation"] for result in results if result.input.get("citation")]
    return list(dict.fromkeys(works))


def methods(results: Mapping[str, Result]) -> list[Block]:
    """What was read, and with which settings it was measured."""
    facts = [
        dict(flatten(result.input | {"seed": result.seed, "eventlab": result.version}))
        for result in results.values()
    ]
    keys = dict.fromkeys(key for each in facts for key in each)
    rows = [[key, *(each.get(key, "–") for each in facts)] for key in keys]
    header = ["", *results] if len(results) > 1 else []
    blocks: list[Block] = [_CONVENTIONS]
    measurements = [pair for result in results.values() for pair in result.items()]
    if null := next((each.null for _, each in measurements if each.null), None):
        blocks.append(
            f"The bands come from {counted(null.replicas, 'replica')} of the null model "
            f"“{null.name}”, each measured as the log was. With {NULL_REPLICAS} or more, a further "
            "replica leaves a band at most one time in 20; with fewer, a band is their range. That "
            "holds point by point, so a whole curve may stray here and there. Each p is two-sided."
        )
    blocks.append(Table(header, rows, "l" * (1 + len(results)), "What was measured:"))
    settings = dict.fromkeys(
        (name, ", ".join(f"{key} = {value}" for key, value in each.settings.items()))
        for name, each in measurements
        if each.settings
    )
    if settings:
        blocks.append(Table([], list(settings), "ll", "Settings:"))
    return blocks


def flatten(record: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, str]]:
    for key, value in record.items():
        name = f"{prefix}{key}".replace("_", " ")
        if isinstance(value, Mapping):
            yield from flatten(value, f"{name}: ")
        elif value is not None and value != [] and key != "warnings":  # Those open the page.
            yield name, _in_words(value, exact=not name.endswith("share"))


def _in_words(value: object, exact: bool) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(_in_words(each, exact) for each in value)
    return number(value) if isinstance(value, float) and not exact else str(value)
