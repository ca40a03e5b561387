"""Tables with a column for each parameter."""

from collections.abc import Iterable, Mapping
from typing import Any

Row = Mapping[str, Any]


def row(before: Row, parameters: Row, after: Row) -> dict[str, Any]:
    """One row. A parameter that bears the name of another column is kept apart from it.

    >>> row({"model": "toll"}, {"m": 2, "cost": 0.5}, {"cost": 7.1})
    {'model': 'toll', 'm': 2, 'parameter_cost': 0.5, 'cost': 7.1}
    """
    named = {
        f"parameter_{name}" if name in before or name in after else name: value
        for name, value in parameters.items()
    }
    return {**before, **named, **after}


def columns(rows: Iterable[Row]) -> dict[str, list[Any]]:
    """
    >>> columns([{"a": 1}, {"a": 2, "b": 3}])
    {'a': [1, 2], 'b': [None, 3]}
    """
    rows = list(rows)
    names = dict.fromkeys(name for each in rows for name in each)
    return {name: [each.get(name) for each in rows] for name in names}


def in_words(parameters: Mapping[str, Any]) -> str:
    """
    >>> in_words({"rho": 5, "strategy": "wsw"})
    'rho=5, strategy=wsw'
    """
    return ", ".join(f"{name}={value}" for name, value in parameters.items())
