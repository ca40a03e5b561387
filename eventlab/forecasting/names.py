"""From the ids and times that a user gives to the numbers that the past holds."""

import math
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from eventlab.errors import EventlabError
from eventlab.events import EventLog
from eventlab.events.spellings import usual_spelling

SOURCE, TARGET = 0, 1
#: An id with no other spelling.
_PLAIN = re.compile(r"[\w-]*", re.ASCII)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Ids:
    """The log's nodes, then the others of its node table, then those that were observed later."""

    def __init__(self, log: EventLog) -> None:
        self._log = log
        self.count = log.nodes + (0 if log.silent_nodes is None else len(log.silent_nodes))

    @cached_property
    def text(self) -> list[str]:
        silent = self._log.silent_nodes
        return self._log.ids.to_list() + ([] if silent is None else silent["id"].to_list())

    @cached_property
    def _numbers(self) -> tuple[dict[str, int], dict[str, int]]:
        """For sources and for targets, whose ids may coincide in a two-mode log."""
        log = self._log
        if not log.bipartite:
            numbers = dict(zip(self.text, range(len(self.text)), strict=True))
            return numbers, numbers
        sources, targets = (np.unique(end).tolist() for end in (log.source, log.target))
        return {self.text[n]: n for n in sources}, {self.text[n]: n for n in targets}

    @cached_property
    def _by_usual_spelling(self) -> dict[str, str]:
        ids = self._log.ids
        unusual = (usual := usual_spelling(ids)) != ids
        return dict(zip(usual.filter(unusual), ids.filter(unusual), strict=True))

    def spelled(self, ids: Any) -> list[str]:
        """Each id as reading would have it, so that "Pat <P@x.org>" is no newcomer to p@x.org."""
        texts = [each if type(each) is str else as_text(each) for each in listed(ids)]
        sources, targets = self._numbers
        unknown = (each for each in texts if each not in targets and each not in sources)
        if not (odd := [each for each in unknown if not _PLAIN.fullmatch(each)]):
            return texts
        usual = usual_spelling(pl.Series(odd).str.strip_chars())
        found = {
            text: self._by_usual_spelling.get(each, each)
            for text, each in zip(odd, usual, strict=True)
        }
        return [found.get(each, each) for each in texts]

    def find(self, ids: Iterable[Any], end: int, unknown: int) -> np.ndarray:
        get = self._numbers[end].get
        return np.array([get(each, unknown) for each in self.spelled(ids)], np.int64)

    def number(self, node: Any, end: int) -> int:
        """Its number, which a new id gets now."""
        text = as_text(node)
        number = self._numbers[end].setdefault(text, self.count)
        if number == self.count:
            self.text.append(text)
            self.count += 1
        return number


def as_text(node: Any) -> str:
    """
    >>> as_text("ann"), as_text(7), as_text(7.0)
    ('ann', '7', '7')
    """
    if isinstance(node, float | np.floating) and node.is_integer():
        return str(int(node))
    if node is None or node != node or node == "":
        raise EventlabError("An id cannot be empty.")
    return str(node)


def is_many(values: Any) -> bool:
    return isinstance(values, Iterable) and not isinstance(values, str | bytes)


def listed(values: Any) -> list[Any]:
    """A sequence of any library's as a list, and a single value as a list of one."""
    if not is_many(values):
        return [values]
    return (
        values.tolist()
        if isinstance(values, np.ndarray) and values.dtype.kind != "M"
        else list(values)
    )


def ticks(log: EventLog, time: Any) -> int | float:
    """A moment on the log's clock: exactly, as an integer, wherever the log has integers.

    A date without a zone is in UTC, as `log.time` is; but text is in the log's own zone.
    """
    clock = log.clock
    if isinstance(time, int | float | np.number) and not isinstance(time, bool):
        if clock.kind != "dates" and math.isfinite(time):
            return time.item() if isinstance(time, np.number) else time
    elif (
        clock.on_calendar and clock.seconds and (nanoseconds := _nanoseconds(log, time)) is not None
    ):
        whole, rest = divmod(nanoseconds, unit := round(clock.seconds * 1e9))
        return whole + rest / unit if rest else whole
    wanted = "a date" if clock.kind == "dates" else "a number"
    raise EventlabError(f"A time in {log.name} is {wanted}; got {time!r}.")


def _nanoseconds(log: EventLog, time: Any) -> int | None:
    if time != time:
        return None
    if isinstance(time, np.datetime64):
        exact = np.datetime_data(time.dtype)[0] == "ns"
        return (
            int(time.astype(np.int64))
            if exact
            else 1000 * int(time.astype("M8[us]").astype(np.int64))
        )
    zone = UTC if isinstance(time, datetime) else log.clock.tzinfo
    if isinstance(time, str | date) and not isinstance(time, datetime):
        try:
            time = datetime.fromisoformat(str(time))
        except ValueError:
            return None
    if not isinstance(time, datetime):
        return None
    since = (time if time.tzinfo else time.replace(tzinfo=zone)) - _EPOCH
    whole = (since.days * 86_400 + since.seconds) * 10**9 + since.microseconds * 1000
    return whole + getattr(time, "nanosecond", 0)
