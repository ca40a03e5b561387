"""The end of a report: how the numbers were made, and whom to cite."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from eventlab.defaults import NULL_REPLICAS
from eventlab.report.document import Block, Table
from eventlab.text import counted, number

if TYPE_CHECKING:
    from eventlab.result import Result

UBALDI = (
    "E. Ubaldi, R. Burioni, V. Loreto and F. Tria (2021). Emergence and evolution of social "
    "networks through exploration of the Adjacent Possible space. Communications Physics 4, 28."
)
LI = (
    "M. Li, S. Guan, C. Wu, X. Gong, K. Li, J. Wu, Z. Di and C.-H. Lai (2014). From sparse to "
    "dense and from assortative to disassortative in online social networks. Scientific Reports "
    "4, 4861."
)
#: Each work, and the observables that rest on it.
_WORKS = {
    UBALDI: "growth degree_growth taylor node_heaps strengthening closure clustering overlap "
    "communities core_periphery bursts",
    LI: "attachment common_neighbours mixing paths",
    "A. Clauset, C. R. Shalizi and M. E. J. Newman (2009). Power-law distributions in empirical "
    "data. SIAM Review 51, 661.": "tails",
    "M. Rosvall and C. T. Bergstrom (2008). Maps of random walks on complex networks reveal "
    "community structure. PNAS 105, 1118.": "communities",
    "S. Kojaku and N. Masuda (2018). Core-periphery structure requires something else in the "
    "network. New Journal of Physics 20, 043012.": "core_periphery",
}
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
    measured = {name for result in results for name in result}
    works = [work for work, names in _WORKS.items() if measured & set(names.split())]
    works += [result.input["citation"] for result in results if result.input.get("citation")]
    return list(dict.fromkeys(works))


def methods(results: Mapping[str, Result]) -> list[Block]:
    """What was read, and with which settings it was measured."""
    facts = [
        dict(_flatten(result.input | {"seed": result.seed, "eventlab": result.version}))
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


def _flatten(record: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, str]]:
    for key, value in record.items():
        name = f"{prefix}{key}".replace("_", " ")
        if isinstance(value, Mapping):
            yield from _flatten(value, f"{name}: ")
        elif value is not None and value != []:
            yield name, _in_words(value, exact=not name.endswith("share"))


def _in_words(value: object, exact: bool) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list | tuple):
        return ", ".join(_in_words(each, exact) for each in value)
    return number(value) if isinstance(value, float) and not exact else str(value)
