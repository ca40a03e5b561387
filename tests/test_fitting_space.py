"""The values that searches and sweeps try."""

from typing import Annotated, Literal

import pytest

from eventlab import EventlabError, Parameter, generator
from eventlab.generating import find
from eventlab.simulations.space import search_spaces, sweep_space


@generator
def toy(
    rng,
    *,
    m: Annotated[int, Parameter(at_least=1, search=(1, 5))] = 2,
    share: Annotated[float, Parameter(at_least=0, at_most=1, search=(0, 1))] = 0.5,
    rate: Annotated[float, Parameter(above=0, search=(0.001, 1), log_scale=True)] = 0.1,
    kind: Annotated[Literal["a", "b"], Parameter(search=True)] = "a",
    quiet: bool = False,
):
    yield 0, 1


def values(space):
    return {axis.name: list(axis.values) for axis in space.axes}


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("m", "1:4", [1, 2, 3, 4]),
        ("m", "1:9:4,20,1e2", [1, 5, 9, 20, 100]),
        ("m", range(3, 0, -1), [3, 2, 1]),
        ("m", 7, [7]),
        ("share", (0.01, 1), [0.01, 1.0]),
        ("share", "0:0.3:0.1", [0.0, 0.1, 0.2, 0.3]),
        ("share", "0:1", [each / 10 for each in range(11)]),
        (
            "rate",
            "1:1024",
            [1.0, 2.0, 4.0, 8.0, 16.0, 32.0, 64.0, 130.0, 260.0, 510.0, 1024.0],
        ),
        ("kind", "B, a, b", ["b", "a"]),
        ("quiet", "no,yes", [False, True]),
    ],
)
def test_a_sweep_takes_the_values_as_written(name, given, expected):
    assert values(sweep_space(toy, {}, {name: given})) == {name: expected}


@pytest.mark.parametrize(
    ("vary", "message"),
    [
        ({}, "Give --vary"),
        ({"shar": "0,1"}, "Did you mean 'share'"),
        ({"m": "5:1"}, "LOW:HIGH"),
        ({"m": "1-3"}, "write m=1:3"),
        ({"m": "0:3"}, "≥ 1"),
        ({"m": "1:3:0"}, "The step of m"),
        ({"m": "1:1e12"}, "over 1,000,000 values"),
        ({"m": []}, "at least one value"),
        ({"kind": "a:b"}, "one of a, b"),
        ({"quiet": "yes"}, "both fixed and varied"),
    ],
)
def test_bad_values_are_named(vary, message):
    with pytest.raises(EventlabError, match=message):
        sweep_space(toy, {"quiet": True}, vary)


def test_a_search_uses_the_declared_ranges():
    (space,) = search_spaces([toy], {}, {})
    found = values(space)
    assert (found["m"], found["kind"]) == ([1, 2, 3, 4, 5], ["a", "b"])
    assert found["share"] == [each / 200 for each in range(201)]
    assert (found["rate"][0], found["rate"][-1]) == (0.001, 1)
    assert {0.0015, 0.01, 0.37} <= set(found["rate"])
    assert space.fixed == {"quiet": False}


def test_fix_and_range_go_to_the_models_that_have_the_parameter():
    models = [toy, find("attachment"), find("urn")]
    fix = {"m": 3, "Attachment.m": 4, "strategy": "SSW"}
    ours, attachment, urn = search_spaces(models, fix, {"rho": (2, 4), "nu": [9], "quiet": True})
    assert (ours.fixed["m"], attachment.fixed["m"]) == (3, 4)
    assert values(ours)["quiet"] == [False, True]
    assert (values(urn), urn.fixed) == ({"rho": [2, 3, 4]}, {"nu": 9, "strategy": "ssw"})


def test_the_urn_has_the_documented_grid():
    (space,) = search_spaces([find("urn")], {}, {})
    points = [space.parameters(point) for point in space.grid(10)]
    assert len(points) == 864
    for name in ("rho", "nu"):
        assert sorted({p[name] for p in points}) == [1, 2, 3, 4, 5, 6, 8, 11, 14, 18, 23, 30]


def test_a_grid_keeps_every_listed_value_and_has_a_limit():
    (space,) = search_spaces([find("urn")], {}, {"rho": "1:30:1", "nu": "1:30:1"})
    assert len(space.grid(10)) == 30 * 30 * 6
    with pytest.raises(EventlabError, match="5,400,000 simulations"):
        space.grid(1000)
