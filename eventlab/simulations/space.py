"""The values that a search or a sweep gives to a model's parameters."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np

from eventlab.errors import EventlabError, unknown_name
from eventlab.generating import Model
from eventlab.parameters import Declaration, Parameter

#: A search cuts an interval into at most about this many round values.
RESOLUTION = 400
#: The paper's grid: about this many settings of the numbers, for every choice of the rest.
GRID_POINTS = 150
#: The most simulations that a grid or a sweep may have.
MOST_SIMULATIONS = 1_000_000
#: A sweep takes this many values from an interval of fractions that has no step.
_SWEPT = 11
#: An interval as other tools spell it: 1-3 or 1..3.
_MISSPELT_INTERVAL = re.compile(r"\s*(-?\d*\.?\d+)\s*(?:-|–|\.\.)\s*(-?\d*\.?\d+)\s*")

#: A candidate: for each axis, the position of its value.
Point = tuple[int, ...]


@dataclass(frozen=True)
class Axis:
    """A parameter and the values to try. A search keeps numbers in rising order.

    A grid takes a few values of an `interval`, and all of any other axis.
    """

    declaration: Declaration
    values: tuple[Any, ...]
    interval: bool = False

    @property
    def name(self) -> str:
        return self.declaration.name

    @property
    def numeric(self) -> bool:
        return _is_number(self.declaration)

    @property
    def log_scale(self) -> bool:
        return self.numeric and self.declaration.about.log_scale and min(self.values) > 0

    @cached_property
    def places(self) -> np.ndarray:
        """Where each value lies along the axis, from 0 to 1."""
        places = np.array(self.values if self.numeric else range(len(self.values)), float)
        places = np.log(places) if self.log_scale else places
        return (places - places[0]) / (places[-1] - places[0])

    def nearest(self, places: np.ndarray) -> np.ndarray:
        return np.searchsorted((self.places[1:] + self.places[:-1]) / 2, places)

    def spread(self, count: int) -> list[int]:
        """The positions of `count` values, as evenly placed as the values allow."""
        asked, count = count, min(count, len(self.values))
        while len(found := np.unique(self.nearest(np.linspace(0, 1, asked)))) < count:
            asked += 1 + asked // 50
        return found.tolist()


@dataclass(frozen=True)
class Space:
    """A model, the axes along which it is searched, and the value of every other parameter."""

    model: Model
    axes: tuple[Axis, ...]
    fixed: dict[str, Any]

    def parameters(self, point: Point) -> dict[str, Any]:
        varied = {axis.name: axis.values[at] for axis, at in zip(self.axes, point, strict=True)}
        return self.model.resolve(self.fixed | varied)

    def grid(self, replicas: int) -> list[Point]:
        """Every combination of values, with about `GRID_POINTS` from the intervals together."""
        intervals = sorted((a for a in self.axes if a.interval), key=lambda axis: len(axis.values))
        kept, room = {}, float(GRID_POINTS)
        room /= math.prod(len(a.values) for a in self.axes if a.numeric and not a.interval)
        for done, axis in enumerate(intervals):  # What a short axis cannot use goes to the longer.
            kept[axis.name] = axis.spread(max(3, round(room ** (1 / (len(intervals) - done)))))
            room /= len(kept[axis.name])
        positions = [kept.get(axis.name, range(len(axis.values))) for axis in self.axes]
        if (count := math.prod(map(len, positions)) * replicas) > MOST_SIMULATIONS:
            raise EventlabError(
                f"This takes {count:,} simulations, and the most is {MOST_SIMULATIONS:,}. "
                "Vary fewer parameters, or give them fewer values."
            )
        return list(itertools.product(*positions))

    def to_dict(self) -> dict[str, Any]:
        return {"fixed": self.fixed, "varied": {a.name: list(a.values) for a in self.axes}}


def search_spaces(
    models: Sequence[Model], fix: Mapping[str, Any], ranges: Mapping[str, Any]
) -> list[Space]:
    """Each model's declared search ranges, changed by `fix` and `ranges`."""
    spaces = []
    for model, fixed, given in zip(
        models, _share(fix, models), _share(ranges, models), strict=True
    ):
        declared = {
            name: each.about.search
            for name, each in model.parameters.items()
            if each.about.search and name not in fixed
        }
        wanted = declared | given
        axes = [
            _search_axis(each, wanted[n]) for n, each in model.parameters.items() if n in wanted
        ]
        spaces.append(_space(model, fixed, axes, least=2))
    return spaces


def _search_axis(declaration: Declaration, search: Any) -> Axis:
    if search is True:
        search = declaration.choices or [False, True]
    if not _is_number(declaration):
        return Axis(declaration, tuple(parse_values(declaration, search)))
    if isinstance(search, tuple) and len(search) == 2:
        search = f"{search[0]}:{search[1]}"
    interval = isinstance(search, str) and search.count(":") == 1 and "," not in search
    return Axis(declaration, tuple(sorted(parse_values(declaration, search, RESOLUTION))), interval)


def sweep_space(model: Model, fix: Mapping[str, Any], vary: Mapping[str, Any]) -> Space:
    """The values of `vary` in the order given, and defaults or `fix` for the rest."""
    if not vary:
        known = ", ".join(model.parameters)
        raise EventlabError(f"Give --vary NAME=VALUES. The parameters of {model.name}: {known}.")
    (fixed,), (given,) = _share(fix, [model]), _share(vary, [model])
    pairs = ((model.parameters[name], values) for name, values in given.items())
    axes = [Axis(each, tuple(parse_values(each, values))) for each, values in pairs]
    return _space(model, fixed, axes, least=1)


def _space(model: Model, fixed: dict[str, Any], axes: list[Axis], least: int) -> Space:
    """An axis with fewer than `least` values becomes a fixed parameter."""
    if both := next((axis.name for axis in axes if axis.name in fixed), None):
        raise EventlabError(f"{both} is both fixed and varied. Choose one.")
    every = model.resolve(fixed | {axis.name: axis.values[0] for axis in axes})
    kept = {axis.name: axis for axis in axes if len(axis.values) >= least}
    return Space(model, tuple(kept.values()), {n: v for n, v in every.items() if n not in kept})


def _share(given: Mapping[str, Any], models: Sequence[Model]) -> list[dict[str, Any]]:
    """What each model gets: "m" goes to all that have an m, and "attachment.m" to that one."""
    shares: list[dict[str, Any]] = [{} for _ in models]
    for typed, value in sorted(given.items(), key=lambda pair: "." in pair[0]):
        owner, _, name = typed.rpartition(".")
        takers = [
            (share, own)
            for model, share in zip(models, shares, strict=True)
            for own in model.parameters
            if _plain(owner) in ("", _plain(model.name)) and own in (name, _plain(name))
        ]
        if not takers:
            known = [f"{m.name}." * bool(owner) + each for m in models for each in m.parameters]
            owners = " or ".join(model.name for model in models)
            raise unknown_name(f"parameter of {owners} called", typed, dict.fromkeys(known))
        for share, own in takers:
            share[own] = value
    return shares


def _plain(name: str) -> str:
    return name.lower().replace("-", "_")


def _is_number(declaration: Declaration) -> bool:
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
        if isinstance(item, str) and ":" in item and _is_number(declaration):
            values += _interval(declaration, item, most)
        elif _is_number(declaration) and (ends := _MISSPELT_INTERVAL.fullmatch(str(item))):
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
