"""Parameters, declared once in a function's signature.

Generators and observables mark their keyword-only arguments with `Annotated[type, Parameter()]`.
Their options, checks, help and search ranges all come from there.
"""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Literal, get_args, get_origin

from eventlab.errors import EventlabError, unknown_name

_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    """What a parameter means, and which values it takes.

    `at_least` and `at_most` are inclusive bounds; `above` and `below` are exclusive. `search`
    is where `fit` looks: `(low, high)` for a number, on a log scale if `log_scale`, or True for
    every choice of a `Literal` or a `bool`. Without it, `fit` keeps the default.
    """

    help: str = ""
    at_least: float | None = None
    at_most: float | None = None
    above: float | None = None
    below: float | None = None
    search: tuple[float, float] | bool = False
    log_scale: bool = False


@dataclass(frozen=True)
class Declaration:
    """One argument of a function: an int, a float, a bool, or a str among `choices`."""

    name: str
    kind: type
    default: Any
    choices: tuple[str, ...]
    about: Parameter

    @property
    def allowed(self) -> str:
        """The values that it takes, in words."""
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        noun = {int: "a whole number", float: "a number", bool: "true or false", str: "text"}
        about = self.about
        bounds = {"≥": about.at_least, ">": about.above, "≤": about.at_most, "<": about.below}
        limits = [f"{sign} {bound:,.15g}" for sign, bound in bounds.items() if bound is not None]
        return f"{noun[self.kind]} {' and '.join(limits)}".strip()

    def parse(self, value: object) -> Any:
        """Turn what a user typed or passed into a checked value."""
        text = str(value).strip()
        parsed: Any
        if self.choices:
            parsed = next((each for each in self.choices if each.lower() == text.lower()), None)
        elif self.kind is bool:
            parsed = _TRUTH.get(text.lower())
        elif self.kind is str:
            parsed = str(value)
        else:
            parsed = self._number(text)
        if parsed is None:
            raise EventlabError(f"{self.name} must be {self.allowed}; got {text!r}.")
        return parsed

    def _number(self, text: str) -> float | None:
        try:
            exact = Decimal(text)
            if not math.isfinite(exact) or (self.kind is int and exact != int(exact)):
                return None
        except InvalidOperation, ValueError:
            return None
        number, about = self.kind(exact), self.about
        within = (
            (about.at_least is None or number >= about.at_least)
            and (about.at_most is None or number <= about.at_most)
            and (about.above is None or number > about.above)
            and (about.below is None or number < about.below)
        )
        return number if within else None


def parse_count(name: str, value: object, at_least: int = 1) -> int:
    """A whole number, as people type it.

    >>> parse_count("--events", "1e6"), parse_count("--events", "1_000")
    (1000000, 1000)
    """
    return Declaration(name, int, None, (), Parameter(at_least=at_least)).parse(value)


def declarations(function: Callable[..., Any]) -> dict[str, Declaration]:
    """The keyword-only arguments of `function`, each of which needs a default."""
    found = {}
    for name, argument in inspect.signature(function, eval_str=True).parameters.items():
        if argument.kind is not argument.KEYWORD_ONLY:
            continue
        where = f"Parameter {name!r} of {function.__name__}"
        if argument.default is argument.empty:
            raise EventlabError(f"{where} needs a default.")
        kind, about = argument.annotation, Parameter()
        if kind is argument.empty:
            kind = type(argument.default)
        elif get_origin(kind) is Annotated:
            kind, *marks = get_args(kind)
            about = next((mark for mark in marks if isinstance(mark, Parameter)), about)
        choices = get_args(kind) if get_origin(kind) is Literal else ()
        if choices and all(isinstance(choice, str) for choice in choices):
            kind = str
        if kind not in (int, float, bool, str):
            raise EventlabError(f"{where} must be an int, float, bool, str or Literal of str.")
        found[name] = Declaration(name, kind, kind(argument.default), choices, about)
    return found


def resolve(
    declared: Mapping[str, Declaration], given: Mapping[str, object], kind: str
) -> dict[str, Any]:
    """Every parameter's value: the given one, checked, or the default.

    `kind` names the parameters in errors, as in "parameter of urn".
    """
    values = {name: declaration.default for name, declaration in declared.items()}
    for typed, value in given.items():
        name = typed if typed in declared else typed.replace("-", "_").lower()
        if name not in declared:
            raise unknown_name(kind, typed, declared)
        values[name] = declared[name].parse(value)
    return values
