"""A claim, the rule that decides it, and its row in the table."""

from collections.abc import Callable
from dataclasses import dataclass

import eventlab

#: What a rule gives: our figure as text, and whether the claim holds.
Verdict = tuple[str, bool]


@dataclass(frozen=True)
class Row:
    """`holds` is None where the numbers that the rule needs are missing."""

    subject: str
    claim: str
    published: str
    ours: str
    rule: str
    holds: bool | None


@dataclass(frozen=True)
class Claim:
    text: str
    published: str
    rule: str
    decide: Callable[..., Verdict]

    def on(self, subject: str, *evidence: object) -> Row:
        try:
            ours, holds = self.decide(*evidence)
        except eventlab.Unsupported as reason:
            return Row(subject, self.text, self.published, str(reason), self.rule, None)
        return Row(subject, self.text, self.published, ours, self.rule, bool(holds))


def claim(text: str, published: str, rule: str) -> Callable[[Callable[..., Verdict]], Claim]:
    """Declare a claim. The function is its rule, and `rule` says the same in words."""
    return lambda decide: Claim(text, published, rule, decide)


def require(condition: object, reason: str) -> None:
    if not condition:
        raise eventlab.Unsupported(reason)


def estimate(result: eventlab.Result, name: str) -> tuple[float, float]:
    """The value and the error of an estimate that a rule cannot do without."""
    found = result.estimate(name)
    require(found.value is not None, found.reason)
    return found.value, found.error or 0.0


def curve(result: eventlab.Result, observable: str, name: str):
    """A curve that a rule cannot do without."""
    table = result[observable].curves.get(name)
    require(table is not None and len(table) >= 3, f"{observable} has too few points")
    return table


def listed(numbers, form: str = ".3f") -> str:
    return ", ".join(format(number, form) for number in numbers)
