"""What can be compared: a log, a saved result, or a published target."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eventlab import plugins
from eventlab.comparing.cost import FLOOR
from eventlab.errors import EventlabError
from eventlab.events import EventLog
from eventlab.events.withholding import without_ids
from eventlab.results.measurement import Estimate, Measurement
from eventlab.results.result import SAVED, SIGNATURE, Result, load

if TYPE_CHECKING:
    from eventlab.measuring import Plan
    from eventlab.observables import Choice

PUBLISHED = "published:"


@dataclass(frozen=True)
class Target:
    """Published figures to compare a log with, or to fit. Register one in `eventlab.targets`.

    Attributes:
        name: What follows "published:".
        estimates: The terms of the cost, with their errors, under names such as
            "growth.edge_exponent". Figures that were not counted as eventlab counts them must
            name an observable that counts them as their authors did.
        citation: Where they were published.
        caveats: Sentences that every comparison with them shows.
        events: The length of the log behind them, if it is known.
        directed: False if the other side must be measured as undirected.
        settings: Those that the other side must be measured with, such as {"taylor.nodes": 500}.
    """

    name: str
    estimates: Mapping[str, Estimate]
    citation: str = ""
    caveats: Sequence[str] = ()
    events: int | None = None
    directed: bool = True
    settings: Mapping[str, Any] = field(default_factory=dict)

    def as_result(self) -> Result:
        measured: dict[str, Measurement] = {}
        for term, estimate in self.estimates.items():
            observable, _, name = term.partition(".")
            measured.setdefault(observable, Measurement({})).estimates[name] = estimate
        for key, value in self.settings.items():
            observable, _, name = key.partition(".")
            measured.setdefault(observable, Measurement({})).settings[name] = value
        facts = {"events": self.events, "directed": self.directed, "fingerprint": None}
        return Result(
            measured, {"source": PUBLISHED + self.name, "citation": self.citation} | facts
        )


@dataclass(frozen=True)
class Reference:
    """One side of a comparison or a fit: a `log` to measure, or a `result` that is given."""

    name: str
    events: int | None
    directed: bool
    log: EventLog | None = None
    result: Result | None = None
    target: Target | None = None
    files: tuple[Path, ...] = ()

    @property
    def terms(self) -> tuple[str, ...]:
        """What the cost sums over: the signature, or a target's own terms."""
        return tuple(self.target.estimates) if self.target else SIGNATURE

    @property
    def floor(self) -> float:
        """The least σ in the cost. A published target keeps its own errors."""
        return 0.0 if self.target else FLOOR

    @classmethod
    def of_result(cls, result: Result, name: str | None = None) -> Reference:
        return cls(
            name or result.name, result.input["events"], result.input["directed"], None, result
        )

    def plan(self, only: Choice | None, settings: Mapping[str, object] | None = None) -> Plan:
        """How to measure `only` on another log, so that its estimates mean what these do."""
        return plan_like([self], only, settings)

    def measured(self, plan: Plan, seed: int, *, tests_claims: bool = True) -> Result:
        """The given result as it is, or the log measured."""
        if self.result is not None:
            return self.result
        from eventlab.measuring import run_plan
        from eventlab.network import Network

        assert self.log is not None
        return replace(run_plan(plan, Network(self.log, seed, tests_claims)), network=None)

    def head(self, events: int) -> Reference:
        """The first `events` events. Only a log can be cut."""
        if self.events is not None and self.events <= events:
            return self
        if self.log is None:
            raise EventlabError(
                f"{self.name} is already measured, so it cannot be cut to {events:,} events. "
                f"Measure its log with --head {events}."
            )
        return replace(self, log=self.log.head(events), events=events)


def as_reference(source: Any, /, **reading: Any) -> Reference:
    """Open a log, a table, a path, a `Result`, a saved one, a `Target` or "published:NAME".

    Nothing is measured yet. `reading` holds options of `eventlab.read`.
    """
    if isinstance(source, Reference):
        return source
    files: tuple[Path, ...] = ()
    if isinstance(source, str) and source.lower().startswith(PUBLISHED):
        source = plugins.load("targets", source[len(PUBLISHED) :], Target)
    elif isinstance(source, str | os.PathLike) and _is_saved_result(Path(source)):
        files, source = (Path(source),), load(source)
    target = source if isinstance(source, Target) else None
    result = target.as_result() if target else source
    if isinstance(result, Result):
        files = (*files, *map(Path, result.input_files))
        # The outputs copy this record, and format 1 kept the values of --where in it.
        result = replace(result, input=without_ids(result.input))
        return replace(Reference.of_result(result), target=target, files=files)
    if reading.keys() - {"seed"} or not isinstance(source, EventLog):
        from eventlab.reading import read_beside

        source = read_beside(source, **reading)
    return Reference(source.name, len(source), source.directed, source, files=source.origin.files)


def named_apart(sides: Sequence[Reference], names: Sequence[str] | None = None) -> list[Reference]:
    """The sides under `names` or their own, with a number after any that is taken.

    >>> [side.name for side in named_apart([Reference("log.csv", 9, True)] * 2)]
    ['log.csv', 'log.csv (2)']
    """
    labels: list[str] = []
    for name in map(str, names or [side.name for side in sides]):
        label, count = name, 1
        while label in labels:
            label = f"{name} ({(count := count + 1)})"
        labels.append(label)
    return [replace(side, name=label) for side, label in zip(sides, labels, strict=True)]


def warnings_of(sides: Iterable[Reference]) -> list[str]:
    """The warnings about each side's data, which name no node."""
    return [
        f"{side.name}: {warning}"
        for side in sides
        if side.result is not None
        for warning in side.result.input.get("warnings", ())
    ]


def _is_saved_result(path: Path) -> bool:
    """Told by its content, since a log may be JSON too."""
    try:
        if not path.is_file():  # Looking into a pipe would use it up.
            return False
        with path.open("rb") as file:
            start = file.read(1 << 16).replace(b"\0", b"")  # A Windows shell saves UTF-16.
    except OSError:
        return False
    return bool(SAVED.match(start))


def plan_like(
    sides: Iterable[Reference], only: Choice | None, settings: Mapping[str, object] | None = None
) -> Plan:
    """Plan `only`, each observable with the settings of the first given result that has it."""
    from eventlab.measuring import make_plan

    results = [side.result for side in sides if side.result is not None]
    plan = []
    for observable, chosen in make_plan(only, (), settings):
        name = observable.name
        if result := next((each for each in results if name in each), None):
            saved = observable.resolve(result[name].settings)
            typed = any(key.lower().startswith(f"{name}.") for key in settings or ())
            if typed and chosen != saved:
                raise EventlabError(
                    f"{result.name} is already measured, and fixes the settings of {name}. "
                    "Leave them out of --set."
                )
            chosen = saved
        plan.append((observable, chosen))
    return plan
