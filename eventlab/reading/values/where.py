"""`--where`: tests such as "duration > 0". They are parsed, never evaluated as code."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from eventlab.errors import EventlabError
from eventlab.events.spellings import usual_spelling
from eventlab.reading.table import EMPTY, Batch, as_text, shown

_QUOTED = r"\"[^\"]*\"|'[^']*'|`[^`]*`"
_TEST = re.compile(
    rf"\s*({_QUOTED}|[^<>=!]+?)\s*(<=|>=|==|!=|<>|=|<|>|\s(?:not\s+)?in\b)\s*([^<>=\s].*?)\s*", re.I
)
_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SPELLINGS = {"=": "==", "<>": "!="}
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True)
class Condition:
    column: str
    sign: str
    values: tuple[str, ...]
    met: set[str] = field(default_factory=set)

    def spelled(self) -> str:
        values = (repr(each) if re.search(r"[\s,]|^$", each) else each for each in self.values)
        return f"{self.column} {self.sign} {', '.join(values)}"

    @property
    def orders(self) -> bool:
        return self.sign in _ORDERINGS

    def passes(self, batch: Batch, ids: bool) -> pl.Series:
        """Which rows pass. An empty cell equals only '', and `ids` are compared as text."""
        text = as_text(batch.frame[self.column])
        if self.orders:
            numbers = _numbers(text)
            unreadable = numbers.is_null() & ~text.is_in(EMPTY).fill_null(True)
            if unreadable.any():
                row = unreadable.arg_true()[0]
                raise EventlabError(
                    f"{batch.place(row)}: --where compares {self.column} with a number, "
                    f"but it holds {shown(text[row])}."
                )
            value = self.values[0]
            exact = numbers.dtype.is_integer() and re.fullmatch(r"-?\d{1,18}", value)
            bound = int(value) if exact else float(value)
            return _ORDERINGS[self.sign](numbers, bound).fill_null(False)
        text = text.fill_null("")
        equal = pl.repeat(False, len(text), eager=True)
        distinct = text.unique()
        usual = usual_spelling(distinct)
        for value, spelled in zip(self.values, usual_spelling(pl.Series(self.values)), strict=True):
            same = usual == spelled
            if value.lower() in ("true", "false"):
                same |= distinct.str.to_lowercase() == value.lower()
            # 1 equals 1.0 as a quantity; but long numbers and 007 are ids in any column.
            if not ids and re.fullmatch(r"-?(0|[1-9]\d{0,8})(\.\d+)?", value):
                same |= (_numbers(distinct) == float(value)).fill_null(False)
            if same.any():
                self.met.add(value)
                equal |= text.is_in(distinct.filter(same).implode())
        return equal if self.sign in ("==", "in") else ~equal

    @property
    def unmet(self) -> list[str]:
        """The values that no row has held."""
        return [] if self.orders else [each for each in self.values if each not in self.met]


def _numbers(text: pl.Series) -> pl.Series:
    whole = text.cast(pl.Int64, strict=False)
    if whole.null_count() == text.null_count():
        return whole
    # 1,5 is a decimal; 1,500 could be either, and stays unreadable.
    dotted = text.str.replace(r"^(-?\d+),(\d{1,2}|\d{4,})$", "$1.$2")
    numbers = dotted.cast(pl.Float64, strict=False)
    return numbers.fill_nan(None)


def parse_conditions(tests: Iterable[str]) -> list[Condition]:
    """
    >>> [each.spelled() for each in parse_conditions(["duration>0 and kind in (sms, 'a b')"])]
    ['duration > 0', "kind in sms, 'a b'"]
    """
    return [_condition(part) for test in tests for part in _split(test, r"\s+and\s+|\s*&&?\s+")]


def _split(text: str, separator: str) -> list[str]:
    """Split outside quotes."""
    masked = re.sub(_QUOTED, lambda quoted: "_" * len(quoted[0]), text)
    cuts = [at for match in re.finditer(separator, masked, re.I) for at in match.span()]
    edges = [0, *cuts, len(text)]
    return [text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if re.fullmatch(_QUOTED, text) else text


def _condition(test: str) -> Condition:
    match = _TEST.fullmatch(test)
    if not match or len(_split(match[3], r"\sor\s|\s\|\|?\s|[<>=]")) > 1:
        raise EventlabError(
            f"Cannot read --where {test!r}. Write COLUMN, then one of == != < <= > >= in, then "
            "a value, as in 'duration > 0' or 'kind in call, sms'. Join tests with 'and'."
        )
    sign = " ".join(match[2].lower().split())
    sign = _SPELLINGS.get(sign, sign)
    listed = _split(match[3].strip("()[]"), ",") if sign.endswith("in") else [match[3]]
    condition = Condition(_unquoted(match[1]), sign, tuple(map(_unquoted, listed)))
    if condition.orders and not _NUMBER.fullmatch(condition.values[0]):
        raise EventlabError(
            f"--where {test!r}: {sign} compares numbers. For times, use --since and --until."
        )
    return condition
