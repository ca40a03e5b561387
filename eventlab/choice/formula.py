"""The effects of one model, found by name and bound to a log."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from eventlab.choice.attributes import Attributes, End
from eventlab.choice.effects import DEFAULT, ENDS, Effect, effect, find_effect, reciprocity
from eventlab.choice.replay import Choices, Replay
from eventlab.errors import EventlabError

#: Effects as users give them: names, with commas or in a list, and functions.
type Named = str | Callable[..., Any] | Iterable[str | Callable[..., Any]]


def parse_effects(named: Named | None) -> list[Effect | str]:
    """Find the effects. "default" and those of a column stay names, since they need the log.

    >>> [getattr(each, "name", each) for each in parse_effects("Repeat, same:floor")]
    ['repeat', 'same:floor']
    """
    found: list[Effect | str] = []
    named = "default" if named is None else named
    for each in [named] if isinstance(named, str) or callable(named) else named:
        if callable(each):
            found.append(each if isinstance(each, Effect) else effect(each))
            continue
        for name in filter(None, map(str.strip, str(each).split(","))):
            found.append(name if ":" in name or name == "default" else find_effect(name))
    if not found:
        raise EventlabError("--effects names no effect. `eventlab list effects` shows them.")
    return found


@dataclass(frozen=True, eq=False)
class Formula:
    """Effects in order, and the attributes that they may read."""

    effects: tuple[Effect, ...]
    attributes: Attributes

    @classmethod
    def of(cls, named: Named | None, attributes: Attributes) -> Self:
        log, effects = attributes.log, dict[str, Effect]()
        wanted: list[Effect | str] = []
        for each in parse_effects(named):
            if each != "default":
                wanted.append(each)
                continue
            # What a two-mode log cannot have is not worth a mention.
            wanted += [one for one in DEFAULT if not (log.bipartite and "common" in one.facts)]
            wanted += [reciprocity] if log.directed and not log.bipartite else []
            for column in attributes.categorical() if log.node_table is not None else ():
                # Nodes of unknown value would pass for unlike ones, and weaken the effect.
                wanted += [
                    f"same:{column}",
                    *[f"unknown:{column}"] * bool(attributes.lacks(column)),
                ]
        names = (each.split(":", 1) for each in wanted if isinstance(each, str))
        unknown = (name.strip() for form, name in names if form.strip().lower() == "unknown")
        apart = {attributes.column(name).name for name in unknown}
        for each in wanted:
            for one in attributes.effects(each, apart) if isinstance(each, str) else [each]:
                earlier = effects.setdefault(one.name, one)
                if not isinstance(each, str) and earlier.function is not one.function:
                    raise EventlabError(f"Two effects are called {one.name}. Rename one.")
        formula = cls(tuple(effects.values()), attributes)
        if log.node_table is not None and (named is None or formula.columns):
            attributes.check_cover()
        return formula

    @property
    def columns(self) -> list[str]:
        """The attributes that tell nodes apart, for these effects."""
        reading = (each for each in self.effects if each.facts & set(ENDS.values()))
        return list(dict.fromkeys(name for each in reading for name in each.columns or ["id"]))

    def replay(self, choices: Choices, among_all: bool = False, seed: int = 0) -> Replay:
        """The log's choices, with the facts that these effects need."""
        attributes, columns = self.attributes, self.columns
        facts = set().union(*(each.facts for each in self.effects))
        kinds = attributes.kinds(columns) if columns or attributes.silent else None
        same = (each.name[5:] for each in self.effects if each.name.startswith("same:"))
        alike = [attributes.codes(column) for column in same]
        return Replay(attributes.log, choices, facts, among_all, kinds, alike, seed)

    def x(self, facts: Mapping[str, np.ndarray]) -> np.ndarray:
        """A row of effects for each item of the `facts`."""
        x = np.empty((len(next(iter(facts.values()))), len(self.effects)))
        for column, each in enumerate(self.effects):
            # Copies, so that an effect can spoil no other's, and wide, so that products fit.
            arguments = {
                name: End(self.attributes, facts[ENDS[name]], each.columns)
                if name in ENDS
                else facts[name].astype(np.int64)
                for name in each.arguments
            }
            try:
                with np.errstate(all="ignore"):
                    values = np.asarray(each.function(**arguments), float)
            except EventlabError:
                raise
            except Exception as error:
                cause = f"{type(error).__name__}: {error}"
                raise EventlabError(f"The effect {each.name} failed. {cause}") from error
            if values.shape != (len(x),) or not (np.abs(values) < 1e100).all():
                raise EventlabError(
                    f"The effect {each.name} must give each option a finite number."
                )
            x[:, column] = values
        return x
