"""The values that a search or a sweep gives to a model's parameters."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from eventlab import plugins
from eventlab.errors import EventlabError, unknown_name
from eventlab.generating import Model, find
from eventlab.parameters import Declaration, Parameter
from eventlab.simulations.values import MOST_SIMULATIONS, is_number, parse_values

#: A search cuts an interval into at most about this many round values.
RESOLUTION = 400
#: The paper's grid: about this many settings of the numbers, for every choice of the rest.
GRID_POINTS = 150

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
        return is_number(self.declaration)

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

    def position_near(self, value: Any) -> int:
        if self.numeric:
            return int(np.abs(np.subtract(self.values, value)).argmin())
        return self.values.index(value) if value in self.values else 0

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

    def point(self, parameters: Mapping[str, Any]) -> Point | None:
        """The point that has these parameters, if one does."""
        if all(parameters[axis.name] in axis.values for axis in self.axes):
            point = tuple(axis.values.index(parameters[axis.name]) for axis in self.axes)
            return point if self.parameters(point) == parameters else None
        return None

    def landmarks(self) -> list[Point]:
        """The point nearest to the model's defaults, and the two furthest corners."""
        central = tuple(axis.position_near(axis.declaration.default) for axis in self.axes)
        return [central, (0,) * len(self.axes), tuple(len(a.values) - 1 for a in self.axes)]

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

    @classmethod
    def from_dict(cls, name: str, data: Mapping[str, Any]) -> Space:
        """A saved space, to be shown and not run. Its model need not be installed."""
        examples = data["fixed"] | {each: values[0] for each, values in data["varied"].items()}
        declared = {
            each: Declaration(each, type(value), value, (), Parameter())
            for each, value in examples.items()
        }
        if name in plugins.names("generators"):  # Never a file: opening a result runs no script.
            with suppress(EventlabError):
                declared |= find(name).parameters
        axes = (Axis(declared[each], tuple(values)) for each, values in data["varied"].items())
        return cls(Model(tuple, name, declared, None, False), tuple(axes), dict(data["fixed"]))


def included_candidates(
    spaces: Sequence[Space], include: Iterable[Mapping[str, Any]]
) -> list[list[dict[str, Any]]]:
    """For each space, the full parameters of those in `include` that its model can take.

    A parameter that is left out has its fixed value, or else its default.
    """
    found: list[list[dict[str, Any]]] = [[] for _ in spaces]
    for given in include:
        shares, takers = _share(given, [space.model for space in spaces]), 0
        for space, share, own in zip(spaces, shares, found, strict=True):
            if len(share) == len(given):
                parameters, takers = space.model.resolve(space.fixed | share), takers + 1
                own += [parameters] * (parameters not in own)
        if not takers:
            raise EventlabError(f"No one model has all of {', '.join(given)}. Repeat --include.")
    return found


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
    if not is_number(declaration):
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
            if _plain(owner) in ("", _plain(model.name), _plain(model.name).rpartition(":")[2])
            and own in (name, _plain(name))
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
