"""The built-in observables: each module here holds the one that bears its name."""

import pkgutil
from collections.abc import Iterable, Iterator
from importlib import import_module

from eventlab import plugins
from eventlab.errors import unknown_name
from eventlab.observables._claims import against_null
from eventlab.observables._observable import Observable, observable
from eventlab.results.result import SIGNATURE

__all__ = [
    "Choice",
    "Observable",
    "against_null",
    "built_in_names",
    "choose",
    "find",
    "is_signature",
    "names_built_ins",
    "observable",
]

#: Observables as users give them: names, comma-separated or not, or the objects themselves.
Choice = str | Observable | Iterable[str | Observable]

_MODULES = [each.name for each in pkgutil.iter_modules(__path__)]


def built_in_names() -> list[str]:
    return [name for name in _MODULES if not name.startswith("_")]


def find(name: str) -> Observable:
    """Import one observable, built in or from a plugin."""
    key = name.lower().replace("-", "_")
    if key in built_in_names():
        return getattr(import_module(f"{__name__}.{key}"), key)
    registered = plugins.names("observables")
    if key not in registered and name.lower() not in registered:
        raise unknown_name("observable", name, ["signature", *built_in_names(), *registered])
    return plugins.load("observables", key if key in registered else name, Observable)


def choose(only: Choice | None = None, skip: Choice = ()) -> list[Observable]:
    """The observables to measure, in the order of a report. The default is all built-in ones."""
    chosen = _expand(built_in_names() if only is None else only)
    skipped = _expand(skip)
    kept = [each for name, each in chosen.items() if name not in skipped]
    return sorted(kept, key=lambda each: (each.position, each.name))


def is_signature(only: Choice | None) -> bool:
    """Whether the signature is asked for, and nothing else.

    >>> is_signature("signature"), is_signature(["signature", "bursts"]), is_signature(None)
    (True, False, False)
    """
    items = [] if only is None else _items(only)
    return {isinstance(each, str) and each.lower() for each in items} == {"signature"}


def names_built_ins(only: Choice) -> bool:
    """Whether `only` names built-in observables and no others. None is imported to tell.

    >>> names_built_ins("signature, bursts"), names_built_ins("burst"), names_built_ins(",")
    (True, False, False)
    """
    known = ["signature", *built_in_names()]
    return {each in known for each in _items(only)} == {True}


def _items(choice: Choice) -> Iterator[str | Observable]:
    for item in [choice] if isinstance(choice, str | Observable) else choice:
        if isinstance(item, Observable):
            yield item
        else:
            yield from filter(None, map(str.strip, item.split(",")))


def _expand(choice: Choice) -> dict[str, Observable]:
    found = {}
    for item in _items(choice):
        if isinstance(item, Observable):
            found[item.name] = item
            continue
        terms = SIGNATURE if item.lower() == "signature" else ()
        for each in map(find, {term.partition(".")[0] for term in terms} or [item]):
            found[each.name] = each
    return found
