"""The saved model: all that a twin is drawn from. It holds counts and coefficients, and no node."""

import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct

from eventlab.errors import EventlabError
from eventlab.events import Clock
from eventlab.runtime.files import Kind, PathLike, write_bytes
from eventlab.twins.vocabulary import CHOICES, FEATURES, KINDS, LEVELS, SIZES

FORMAT = 1
MOST_BYTES = 300_000
#: Places in a world's lists are 32-bit numbers, and an event takes up to 16.
MOST_EVENTS = 100_000_000
#: The sizes of table that `pace` and `schedule` fill.
GAP_LEVELS, GAP_CLASSES, HASTES = 52, (5, 3, 3), 6
SITUATIONS = HASTES + 5

Count = Annotated[int, Meta(ge=0, le=2 * MOST_EVENTS)]
Several = Annotated[int, Meta(ge=1, le=MOST_EVENTS)]
Level = Annotated[int, Meta(ge=0, lt=LEVELS)]
Positive = Annotated[float, Meta(ge=1e-30, le=1e30)]
Moderate = Annotated[float, Meta(ge=-1000, le=1000)]
Whole = Annotated[int, Meta(ge=-(2**63), le=2**63 - 1)]
ByKind = Annotated[list[Count], Meta(min_length=len(KINDS), max_length=len(KINDS))]


def _require(holds: object, what: str) -> None:
    if not holds:
        raise ValueError(what)


def _is_table(rows: list[list[int]] | list[list[float]], height: int, width: int) -> bool:
    return len(rows) == height and all(len(row) == width for row in rows)


class Part(Struct, forbid_unknown_fields=True):
    """A part of the model. msgspec checks its types and bounds, and `__post_init__` the rest."""


class Shape(Part):
    directed: bool
    bipartite: bool
    acts: Literal["messages", "teams", "teams, both ways"]
    #: The share of acts that are in the group of the one before; None if there are no groups.
    continued: Annotated[float, Meta(ge=0, le=1)] | None

    def __post_init__(self) -> None:
        _require(self.acts == "messages" or not self.bipartite, "Two modes make no teams")


class Pace(Part):
    """When acts happen. Times are `origin` plus a whole number of ticks."""

    clock: Clock
    origin: Whole | float
    tick: Annotated[int, Meta(ge=1, le=2**63 - 1)] | Positive
    #: The rate in each hour of the week, from Thursday as 1970 began; or none.
    rhythm: list[Positive]
    #: How long each of some equal numbers of acts took, in ticks at the week's mean rate.
    stretches: Annotated[list[Positive], Meta(min_length=1)]
    #: The bounds between classes of stretch, of last gap and of recent gaps; and for each
    #: combination of classes, the counts of gaps by level.
    cuts: list[list[float]]
    gaps: list[list[Count]]
    #: The bounds, in ticks, between the classes of gap on which an act's kind depends.
    haste: Annotated[list[float], Meta(max_length=HASTES - 1)]

    def __post_init__(self) -> None:
        _require(self.clock.kind != "order", "A pace needs times")
        _require(len(self.rhythm) in (0, 168 * bool(self.clock.unit)), "Expected 168 hours or none")
        _require([len(each) + 1 for each in self.cuts] == list(GAP_CLASSES), "Wrong `cuts`")
        rows = GAP_CLASSES[0] * GAP_CLASSES[1] * GAP_CLASSES[2]
        _require(
            _is_table(self.gaps, rows, GAP_LEVELS) and any(map(any, self.gaps)), "Wrong `gaps`"
        )
        _require(type(self.origin) is type(self.tick), "`origin` and `tick` differ in type")
        if self.clock.kind == "dates":
            whole = isinstance(self.tick, int) and self.clock.unit in ("ms", "us", "ns")
            _require(whole, "Dates count whole ms, us or ns")


class Epoch(Part):
    """Some consecutive acts: how many had each class of size, their slots by kind, and the
    edges that they made."""

    sizes: Annotated[list[Count], Meta(max_length=len(SIZES) - 1)]
    opening: ByKind
    joining: ByKind
    edges: Count

    def __post_init__(self) -> None:
        _require(0 < sum(self.sizes) == sum(self.opening), "`sizes` and `opening` disagree")


class Population(Part):
    """The nodes of one mode: classes of final degree, and each cohort's count in each class."""

    least: Annotated[list[Several], Meta(min_length=1)]
    mean: list[Annotated[float, Meta(ge=1, le=MOST_EVENTS)]]
    cohorts: Annotated[list[list[Count]], Meta(min_length=1)]

    def __post_init__(self) -> None:
        table = _is_table(self.cohorts, len(self.cohorts), len(self.least))
        _require(table and all(map(any, self.cohorts)), "Expected a count for each class")
        pairs = zip(self.least, self.mean, strict=True)
        _require(
            all(least <= 1.01 * mean for least, mean in pairs), "A `mean` is below its `least`"
        )


class Curve(Part, array_like=True):
    """A feature's part in the log odds: straight between its knots, and level beyond them."""

    knots: Annotated[list[Level], Meta(min_length=1)]
    values: list[Moderate]

    def __post_init__(self) -> None:
        rises = all(low < high for low, high in pairwise(self.knots))
        _require(rises and len(self.knots) == len(self.values), "Expected a value for each knot")


class Tally(Part, array_like=True):
    """How often each level was chosen, from level `first` on."""

    first: Level
    counts: list[Count]

    def __post_init__(self) -> None:
        _require(any(self.counts) and self.first + len(self.counts) <= LEVELS, "Wrong levels")


class Era(Part):
    """What was chosen up to this act, since the era before."""

    until: Several
    tallies: dict[Literal[FEATURES], Tally]  # type: ignore[valid-type]


class Choice(Part):
    curves: dict[Literal[FEATURES], Curve]  # type: ignore[valid-type]
    eras: Annotated[list[Era], Meta(min_length=1)]


class Scales(Part):
    #: The least lag that features tell apart, in ticks.
    lag: Positive
    #: The span of a motif, in the clock's unit and in ticks.
    window: Positive
    window_ticks: Positive
    #: Degrees above this level, which only a few nodes reach, are not told apart.
    top: Level
    #: The exponents with which edges and nodes grew at the end.
    edge_growth: Annotated[float, Meta(ge=0, le=1)]
    node_growth: Annotated[float, Meta(ge=0, le=1)]


class Model(Part):
    """A fitted twin model. `eventlab.twin(model)` draws a log from it."""

    format: Annotated[int, Meta(ge=1, le=FORMAT)]
    version: str
    model: Literal["twin model"]
    events: Several
    shape: Shape
    scales: Scales
    pace: Pace | None
    epochs: Annotated[list[Epoch], Meta(min_length=1)]
    #: By situation and last kind: how much likelier each kind is than its epoch's share says.
    affinity: list[list[Positive]]
    populations: list[Population]
    choices: dict[Literal[CHOICES], Choice]  # type: ignore[valid-type]
    #: The corrections that simulation found, by the estimate that each is for.
    tilts: dict[str, Moderate]
    #: The real log's estimates, each a value and its error, to judge a twin by.
    measured: dict[str, tuple[float, float]]

    def __post_init__(self) -> None:
        _require(_is_table(self.affinity, SITUATIONS * len(KINDS), len(KINDS)), "Wrong `affinity`")
        _require(len(self.populations) == 1 + self.shape.bipartite, "Wrong `populations`")
        slots = sum(int(SIZES[: len(each.sizes)] @ each.sizes) for each in self.epochs)
        _require(slots <= self.events, "There are more slots than events")
        for each in self.populations:
            ends = sum(
                n * mean for row in each.cohorts for n, mean in zip(row, each.mean, strict=True)
            )
            _require(ends <= 3 * self.events, "There are more partners than events")

    def __repr__(self) -> str:
        return f"<Model of a twin: {self.events:,} events>"

    @property
    def acts(self) -> int:
        return sum(sum(epoch.opening) for epoch in self.epochs)

    def to_bytes(self) -> bytes:
        return msgspec.json.encode(self) + b"\n"

    def save(self, path: PathLike, inputs: Iterable[PathLike] = ()) -> None:
        """Write the model as JSON. It replaces no file but another saved model."""
        write_bytes(path, self.to_bytes(), inputs, MODEL_KIND)


def is_model(path: PathLike) -> bool:
    """Told by its opening, so that a model that is damaged further on is still known as one."""
    return _format_of(Path(path)) is not None


def _format_of(path: Path) -> int | None:
    try:
        if not path.is_file():  # Looking into a pipe would use it up.
            return None
        with path.open("rb") as file:
            opening = file.read(2 * MOST_BYTES)
    except OSError:
        return None
    found = re.search(rb'"format"\s*:\s*(\d{1,9})', opening)
    marked = re.search(rb'"model"\s*:\s*"twin model"', opening)
    return int(found[1]) if found and marked else None


MODEL_KIND = Kind("a twin's saved model", is_model)


def load_model(path: PathLike) -> Model:
    """Open a saved model, and check all of it."""
    if (found := _format_of(Path(path)) or 0) > FORMAT:
        raise EventlabError(
            f"{path} is a model of format {found}, and this eventlab reads format {FORMAT}. "
            "Upgrade eventlab."
        )
    try:
        return msgspec.json.decode(Path(path).read_text("utf-8-sig"), type=Model)
    except (ValueError, RecursionError) as error:
        raise EventlabError(
            f"{path} is not a whole twin model: {error}. Save it again with `eventlab twin --save`."
        ) from None
