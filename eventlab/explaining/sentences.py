"""What the coefficients say, in words. A sentence asserts only an effect that is clear at 5%."""

from collections.abc import Iterator

from eventlab.explaining.result import ChoiceTable, Coefficient
from eventlab.report.tables import capital, listed
from eventlab.text import number

TITLES = {"new": "New partners", "old": "Old partners", "all": "All partners"}
_WHOM = {"new": "a stranger", "old": "an old partner", "all": "a node"}
#: A gain under this many bits per choice is shown as 0, and is no help in predicting.
NEGLIGIBLE = 0.0005

CAVEAT = (
    "Each effect is measured with the others held fixed. They are associations: fixed popularity "
    "looks like attachment, and groups that the model does not know look like closure."
)


def findings(kind: str, table: ChoiceTable) -> Iterator[str]:
    """A sentence for each clear effect, by falling gain; then one for the rest."""
    # The stand-ins for missing values are no finding.
    ranked = [
        each for each in table.ranked() if not each[0].startswith(("unknown:", "unknown_partner:"))
    ]
    for name, each in ranked:
        if each.clear:
            yield _finding(kind, name, each)
    if unclear := [name for name, each in ranked if not each.clear]:
        alone = ": with one chooser there is no error" if table.choosers < 2 else ""
        yield f"No clear effect of {listed(unclear)}{alone}."


def _finding(kind: str, name: str, each: Coefficient) -> str:
    idle = each.gain is not None and each.gain < NEGLIGIBLE
    return (
        f"{capital(each.wording['change'])} makes {_WHOM[kind]} {times(each.ratio())} times as "
        f"likely to be chosen ({name}; 95%: {interval(each)})"
        f"{', but that does not help to predict later choices' if idle else ''}."
    )


def times(ratio: float) -> str:
    """A ratio, with the digits that tell it from 1.

    >>> [times(each) for each in (1.548, 0.732, 1.0042, 0.99913, 181.3, 0.0123)]
    ['1.55', '0.73', '1.004', '0.9991', '181', '0.012']
    """
    if not 0.095 <= ratio < 9.995:
        return f"{ratio:.2g}" if ratio < 1 or ratio >= 1e6 else number(ratio)
    decimals = next((d for d in range(2, 7) if abs(ratio - 1) >= 1.5 * 10.0**-d), 2)
    return f"{ratio:.{decimals}f}"


def interval(each: Coefficient) -> str:
    if each.low is None or each.high is None:
        return "–"
    return f"{times(each.ratio(each.low))} to {times(each.ratio(each.high))}"


def omissions(table: ChoiceTable) -> Iterator[str]:
    """A sentence for each reason to leave effects out."""
    for reason in dict.fromkeys(table.left_out.values()):
        names = [name for name, why in table.left_out.items() if why == reason]
        which = "which" if len(names) == 1 else "each of which"
        yield f"Left out: {listed(names)}, {which} {reason}."
