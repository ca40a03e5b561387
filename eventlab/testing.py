"""Checks for the authors of plugins."""

import random
from collections.abc import Iterator
from typing import Any

import numpy as np

from eventlab.errors import EventlabError
from eventlab.events import EventLog
from eventlab.generating import Model, find, generate
from eventlab.generating.model import Function


def check_generator(model: str | Model | Function, *, events: int = 2000, **given: Any) -> None:
    """Raise an AssertionError that says what is wrong if a model breaks its contract.

    The model must describe itself, and its defaults and search ranges must be allowed. With the
    `given` parameters, and with each other parameter in turn at the ends of its search range:

    - it makes `events` valid events;
    - the same seed gives the same events, whatever ran in between;
    - a shorter run is the beginning of a longer one;
    - it leaves Python's and numpy's global random state alone.

    >>> check_generator("attachment", events=300)
    """
    try:
        model = find(model)
        _require(bool(model.summary), f"{model.name} needs a docstring, for `eventlab list`.")
        for declared in model.parameters.values():
            declared.parse(declared.default)
        for parameters in _trials(model, given):
            _check_runs(model, events, parameters)
    except EventlabError as error:
        raise AssertionError(str(error)) from error


def _trials(model: Model, given: dict[str, Any]) -> Iterator[dict[str, Any]]:
    yield given
    for name, declared in model.parameters.items():
        search, where = declared.about.search, f"The search range of {name}"
        if not search or name in given:
            continue
        _require(name != model.size, f"{where} is of no use: the number of events sets the size.")
        ends: tuple[Any, ...]
        if declared.kind in (int, float):
            _require(search is not True, f"{where} must be (low, high).")
            ends = tuple(search)  # type: ignore[arg-type]
            _require(ends[0] < ends[1], f"{where} must go from low to high.")
            _require(ends[0] > 0 or not declared.about.log_scale, f"{where} has no logarithm.")
        else:
            ends = (False, True) if declared.kind is bool else declared.choices
            _require(
                search is True and bool(ends), f"{where} must be True, on a Literal or a bool."
            )
        yield from (given | {name: end} for end in ends)


def _check_runs(model: Model, events: int, parameters: dict[str, Any]) -> None:
    before = _global_state()
    log = generate(model, events=events, seed=1, **parameters)
    _require(_global_state() == before, f"{log.name} uses global random state. Draw from rng.")
    _require(
        len(log) == events,
        f"{log.name} ended after {len(log):,} of {events:,} events, so it cannot be matched to "
        "every log. Go on for ever, or name the parameter that ends it in @generator(size=...).",
    )
    shorter = generate(model, events=events // 3 + 1, seed=1, **parameters)
    generate(model, events=events // 3 + 1, seed=2, **parameters)
    _require(
        _begins(log, generate(model, events=events, seed=1, **parameters)),
        f"{log.name} gave two logs from one seed. Draw only from rng, and keep no state.",
    )
    _require(_begins(log, shorter), f"A short run of {log.name} is not the start of a long one.")


def _begins(log: EventLog, start: EventLog) -> bool:
    pairs = (
        (log.source, start.source),
        (log.target, start.target),
        (log.time, start.time),
        (log.group, start.group),
    )
    return all(
        np.array_equal(whole[: len(start)], part)
        for whole, part in pairs
        if whole is not None and part is not None
    )


def _global_state() -> tuple[Any, ...]:
    legacy: Any = np.random.get_state()  # noqa: NPY002
    return random.getstate(), legacy[1].tobytes(), *legacy[2:]


def _require(holds: bool, complaint: str) -> None:
    if not holds:
        raise AssertionError(complaint)
