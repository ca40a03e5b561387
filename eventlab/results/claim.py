"""A verdict on something that a headline might assert."""

from dataclasses import asdict, dataclass
from typing import Any

#: A claim holds if chance gives as much at most this often.
LEVEL = 0.05


@dataclass(frozen=True)
class Claim:
    """Whether a log lies outside what chance gives without a mechanism.

    Attributes:
        holds: The verdict. None where the log cannot say, and then `reason` says why.
        p: How often chance gives as much.
        against: What stands for chance: a null model such as "targets", or "errors".
        observed, expected: The statistic that was tested, and its mean under the null.
        replicas: How many of the null's logs were drawn.

    >>> Claim.from_p(0.01, "errors").to_dict()
    {'holds': True, 'p': 0.01, 'against': 'errors'}
    """

    holds: bool | None
    p: float | None = None
    against: str = ""
    observed: float | None = None
    expected: float | None = None
    replicas: int | None = None
    reason: str | None = None

    def __post_init__(self) -> None:
        kinds = {"holds": bool, "p": float, "observed": float, "expected": float, "replicas": int}
        for name, kind in kinds.items():
            value = getattr(self, name)
            known = value is not None and abs(value) < float("inf")
            object.__setattr__(self, name, kind(value) if known else None)

    @classmethod
    def from_p(cls, p: float, against: str, **details: Any) -> Claim:
        """The claim holds if `p` is at most 0.05."""
        return cls(p <= LEVEL, p, against, **details)

    @classmethod
    def undecided(cls, against: str, reason: object) -> Claim:
        return cls(None, None, against, reason=str(reason))

    def to_dict(self) -> dict[str, Any]:
        always = ("holds", "p", "against")
        return {
            key: each for key, each in asdict(self).items() if each is not None or key in always
        }
