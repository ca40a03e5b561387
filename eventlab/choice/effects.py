"""Effects: what a choice may depend on. Each is a small function of an option's facts."""

import inspect
import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from eventlab import plugins
from eventlab.choice.kernels import FACTS
from eventlab.errors import EventlabError, unknown_name

#: The arguments that give an effect the attributes of each end, and the facts that they rest on.
ENDS = {"chooser": "source_kind", "option": "target_kind"}
#: The effects that take a column of the node table, as in "same:floor".
OF_COLUMNS = {
    "same": "1 if the chooser and the option have equal values.",
    "difference": "The absolute gap between their values.",
    "partner": "The option's own value.",
    "unknown": "1 if the chooser has a value and the option has none.",
    "unknown_partner": "1 if the option has no value.",
}
_DOUBLING = math.log(2)


@dataclass(frozen=True)
class Effect:
    """A term x of the choice model. The `effect` decorator makes these, and describes them."""

    function: Callable[..., Any]
    name: str
    summary: str
    arguments: tuple[str, ...]
    change: str
    step: float = 1.0
    axis: str = ""
    scale: Literal["linear", "log", "-log"] = "linear"
    columns: tuple[str, ...] | None = None

    @property
    def facts(self) -> set[str]:
        return {ENDS.get(each, each) for each in self.arguments}

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        return self.function(*arguments, **named)


def effect(
    function: Callable[..., Any] | None = None,
    /,
    *,
    change: str | None = None,
    step: float = 1.0,
    axis: str | None = None,
    scale: Literal["linear", "log", "-log"] = "linear",
    columns: Iterable[str] | None = None,
) -> Any:
    """Declare an effect: a function from arrays of facts to an array of x, item by item.

    Its arguments name the facts that it needs, among `FACTS`. The arguments `chooser` and `option`
    give each end's attributes by column, as in `option["age"]`; "id" is one of them.

    Args:
        change: What a rise of `step` in x is, for the sentence "… makes a stranger 1.5 times as
            likely to be chosen".
        axis, scale: What the report's figure shows on its x axis, and whether x is that quantity,
            its logarithm, or minus its logarithm.
        columns: The attributes that it reads. Naming them makes it faster.

    >>> @effect(change="owing the chooser a reply")
    ... def unanswered(sent, received):
    ...     return sent > received
    >>> unanswered.name, sorted(unanswered.facts)
    ('unanswered', ['received', 'sent'])
    """
    if function is None:
        return partial(effect, change=change, step=step, axis=axis, scale=scale, columns=columns)
    name = getattr(function, "__name__", "effect")
    arguments = tuple(inspect.signature(function).parameters)
    for each in arguments:
        if each not in FACTS and each not in ENDS:
            raise unknown_name(f"fact, for the effect {name}, called", each, [*FACTS, *ENDS])
    if not arguments:
        raise EventlabError(f"The effect {name} needs an argument that names a fact, like degree.")
    summary = (inspect.getdoc(function) or "").partition("\n")[0]
    change = change or f"a rise of {step:g} in {name}"
    read = None if columns is None else (columns,) if isinstance(columns, str) else tuple(columns)
    return Effect(function, name, summary, arguments, change, step, axis or name, scale, read)


@effect(change="having been chosen by the chooser before")
def repeat(has_sent: np.ndarray) -> np.ndarray:
    """1 if the chooser has chosen the option before."""
    return has_sent


@effect(change="having contacted the chooser before")
def reciprocity(has_received: np.ndarray) -> np.ndarray:
    """1 if the option has chosen the chooser before."""
    return has_received


@effect(change="each further node that has contacted them", axis="distinct senders")
def in_degree(in_degree: np.ndarray) -> np.ndarray:
    """The option's number of distinct senders."""
    return in_degree


@effect(change="each further two-step path from the chooser", axis="two-step paths")
def two_paths(two_paths: np.ndarray) -> np.ndarray:
    """The number of nodes that the chooser has chosen, and that have chosen the option."""
    return two_paths


@effect(
    change="twice as many past events with the chooser",
    step=_DOUBLING,
    axis="past events of the pair",
    scale="log",
)
def log_weight(weight: np.ndarray) -> np.ndarray:
    """The log of the pair's events, either way; 0 if it has none."""
    return np.log(np.maximum(weight, 1))


@effect(change="having twice as many partners", step=_DOUBLING, axis="partners", scale="log")
def log_degree(degree: np.ndarray) -> np.ndarray:
    """The log of the option's number of partners; 0 if it has none."""
    return np.log(np.maximum(degree, 1))


@effect(
    change="one common neighbour rather than none, or three rather than one,",
    step=_DOUBLING,
    axis="1 + common neighbours",
    scale="log",
)
def log_common(common: np.ndarray) -> np.ndarray:
    """The log of 1 + the pair's common neighbours."""
    return np.log(common + 1)


@effect(
    change="halving the time since their last event with the chooser",
    step=_DOUBLING,
    axis="events since the pair met",
    scale="-log",
)
def pair_recency(pair_age: np.ndarray) -> np.ndarray:
    """Minus the log of the events since the pair met, rounded down to a power of 2."""
    return -_DOUBLING * pair_age


@effect(
    change="halving the time since they were last active",
    step=_DOUBLING,
    axis="events since the option was active",
    scale="-log",
)
def partner_recency(partner_age: np.ndarray) -> np.ndarray:
    """Minus the log of the events since the option's last, rounded down to a power of 2."""
    return -_DOUBLING * partner_age


DEFAULT = (log_weight, log_degree, log_common, pair_recency, partner_recency)
BUILT_IN = {each.name: each for each in (repeat, reciprocity, in_degree, two_paths, *DEFAULT)}


def effect_names() -> list[str]:
    """The built-in effects, then those of other packages. It imports no plugin."""
    of_columns = [f"{each}:COLUMN" for each in OF_COLUMNS]
    return list(dict.fromkeys([*BUILT_IN, *of_columns, *plugins.names("effects")]))


def effect_summary(name: str) -> str:
    """A line about one of `effect_names`.

    >>> effect_summary("partner:COLUMN")
    "The option's own value."
    """
    return OF_COLUMNS.get(name.partition(":")[0]) or find_effect(name).summary


def find_effect(name: str) -> Effect:
    """A built-in effect that needs no column, or a plugin's; named in any case."""
    key = name.lower()
    if key in BUILT_IN:
        return BUILT_IN[key]
    if key in OF_COLUMNS:
        raise EventlabError(f"The effect {key} needs a column of --nodes, as in {key}:COLUMN.")
    if key not in plugins.names("effects"):
        raise unknown_name("effect", name, effect_names())
    return replace(plugins.load("effects", key, Effect), name=key)
