"""A parameter's values, as users list or spell them."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import numpy as np

from eventlab.errors import EventlabError
from eventlab.parameters import Declaration, Parameter

#: The most simulations that a grid or a sweep may have.
MOST_SIMULATIONS = 1_000_000
#: A sweep takes this many values from an interval of fractions that has no step.
_SWEPT = 11
#: An interval as other tools spell it: 1-3 or 1..3.
_MISSPELT_INTERVAL = re.compile(r"\s*(-?\d*\.?\d+)\s*(?:-|–|\.\.)\s*(-?\d*\.?\d+)\s*")


def is_number(declaration: Declaration) -> bool:
    return declaration.kind in (int, float)


def parse_values(declaration: Declaration, given: Any, most: int | None = None) -> list[Any]:
    """The distinct values that `given` lists, or spells as "A,B", "LOW:HIGH" or "LOW:HIGH:STEP".

    An interval without a step gives both ends and round values between, about `most` at most. By
    default, that is every whole number for an int, and `_SWEPT` values for a float.

    >>> share = Declaration("p", float, 0.5, (), Parameter())
    >>> parse_values(share, "0:0.3:0.1, 1"), parse_values(share, "0.1:2", 5)
    ([0.0, 0.1, 0.2, 0.3, 1.0], [0.1, 0.5, 1.0, 1.5, 2.0])
    """
    if isinstance(given, str) or not isinstance(given, Iterable):
        given = str(given).split(",")
    values = []
    for item in given:
        if isinstance(item, str) and ":" in item and is_number(declaration):
            values += _interval(declaration, item, most)
        elif is_number(declaration) and (ends := _MISSPELT_INTERVAL.fullmatch(str(item))):
            raise EventlabError(
                f"An interval takes a colon: write {declaration.name}={ends[1]}:{ends[2]}."
            )
        else:
            values.append(declaration.parse(item))
    if not values:
        raise EventlabError(f"{declaration.name} needs at least one value.")
    return list(dict.fromkeys(values))


def _interval(declaration: Declaration, text: str, most: int | None) -> list[Any]:
    name, kind, parts = declaration.name, declaration.kind, text.split(":")
    low, high = (Decimal(str(declaration.parse(each))) for each in parts[:2])
    if len(parts) > 3 or low > high:
        raise EventlabError(f"An interval of {name} is LOW:HIGH or LOW:HIGH:STEP; got {text!r}.")
    if low == high or (kind is int and len(parts) == 2 and (not most or high - low < most)):
        parts = [*parts[:2], "1"]
    if len(parts) == 3:
        stride = Declaration(f"The step of {name}", kind, 1, (), Parameter(above=0))
        step = Decimal(str(stride.parse(parts[2])))
        if (high - low) / step >= MOST_SIMULATIONS:
            raise EventlabError(f"{name}={text} has over {MOST_SIMULATIONS:,} values. Give fewer.")
        return [kind(low + step * each) for each in range(int((high - low) / step) + 1)]
    most = most or _SWEPT
    if declaration.about.log_scale and low > 0:
        decimals = max(
            1, round(1.4 - math.log10(1 - low / high))
        )  # More, where the ends are close.
        exact = np.geomspace(float(low), float(high), most)[1:-1]
        inner = [Decimal(f"{each:.{decimals}e}") for each in exact]
    else:
        least = (high - low) / (most - 1)
        step = next(s for n in (1, 2, 5, 10) if (s := Decimal(n).scaleb(least.adjusted())) >= least)
        inner = [step * each for each in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return [kind(each) for each in (low, *inner, high) if low <= each <= high]
