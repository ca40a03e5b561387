"""One simulation: generate a log in memory, measure it, and keep only the numbers."""

import hashlib
import json
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from eventlab.errors import EventlabError
from eventlab.generating import Model, generate
from eventlab.report.tables import declared
from eventlab.results.measurement import Estimate
from eventlab.runtime.threads import using_threads
from eventlab.simulations.shape import PARTITIONED_RUNS, Shape, degrees_of, shape_of
from eventlab.version import __version__

if TYPE_CHECKING:
    from eventlab.events import EventLog
    from eventlab.measuring import Plan
    from eventlab.network import Network
    from eventlab.observables import Observable


@dataclass(frozen=True)
class Setup:
    """What the simulations of one fit or sweep share. It holds nothing of the user's log.

    Attributes:
        steps: The plan. Installed observables go by name, so that a worker imports them and
            finds their compiled code.
        events: Where each run stops; None leaves that to the model.
        directed: False if runs are measured as undirected.
        wanted: The estimates that are needed. A run tests no claim and skips the costly
            estimators, unless one of these takes them.
        needs_errors: False for a fit, whose cost takes none from a simulation.
        number: Tells it from the setups of other logs that are fitted with it.
    """

    steps: tuple[tuple[str | Observable, dict[str, Any]], ...]
    events: int | None
    directed: bool
    seed: int
    wanted: tuple[str, ...] = ()
    needs_errors: bool = True
    number: int = field(default=0, compare=False)
    version: str = __version__

    @classmethod
    def of(
        cls, plan: Plan, events: int | None, directed: bool, seed: int, wanted: Iterable[str] = ()
    ) -> Setup:
        steps = tuple(
            (each.name if declared(each.name) is each else each, settings)
            for each, settings in plan
        )
        return cls(steps, events, directed, seed, tuple(wanted))

    def plan(self) -> Plan:
        plan = []
        for each, settings in self.steps:
            observable = declared(each) if isinstance(each, str) else each
            if observable is None:
                raise EventlabError(f"The observable {each!r} is not installed.")
            plan.append((observable, settings))
        return plan


@dataclass(frozen=True)
class Simulation:
    """A run of a model. Search replicas count up from 0, and fresh ones down from −1.

    With `needs_shape`, a run that an earlier release stored without one will not do.
    """

    setup: Setup
    model: Model
    parameters: Mapping[str, Any]
    replica: int
    needs_shape: bool = False

    @property
    def key(self) -> tuple[str, str, int]:
        return self.model.name, json.dumps(self.parameters, sort_keys=True), self.replica

    @property
    def seed(self) -> int:
        """It depends on no other run, so neither the order nor the place of runs matters."""
        digest = hashlib.sha256(json.dumps([self.setup.seed, *self.key]).encode()).digest()
        return int.from_bytes(digest[:5])


def simulated_log(setup: Setup, model: Model, parameters: Mapping[str, Any], seed: int) -> EventLog:
    log = generate(model, events=setup.events, seed=seed, **parameters)
    return log if setup.directed else replace(log, directed=False)


@dataclass(frozen=True)
class Outcome:
    """What a simulation gave: its estimates and its length, or why it has none.

    Its `shape` has the degrees and, for a fresh run, the rest.
    """

    estimates: dict[str, Estimate] = field(default_factory=dict)
    events: int = 0
    failure: str | None = None
    shape: Shape = field(default_factory=dict)
    #: How long it took, which is never stored.
    seconds: float = field(default=0.0, compare=False)

    def to_json(self) -> str:
        estimates = {name: each.to_dict() for name, each in self.estimates.items()}
        data = {"estimates": estimates, "events": self.events, "failure": self.failure}
        return json.dumps(data | {"shape": self.shape})

    @classmethod
    def from_json(cls, text: str) -> Outcome:
        data = json.loads(text)
        estimates = {name: Estimate(**each) for name, each in data["estimates"].items()}
        return cls(estimates, data["events"], data["failure"], data["shape"])


def simulate(simulation: Simulation) -> Outcome:
    """What a worker does. It raises only if the worker itself is unfit for the job."""
    from eventlab.network import Network

    setup = simulation.setup
    if setup.version != __version__:
        raise EventlabError(f"A worker has eventlab {__version__}, not {setup.version}.")
    plan, began = setup.plan(), time.perf_counter()
    try:
        with using_threads(1):
            log = simulated_log(setup, simulation.model, simulation.parameters, simulation.seed)
            network = Network(log, setup.seed, tests_claims=False, needs_errors=setup.needs_errors)
            estimates, shape = _measure(network, plan, setup.wanted), degrees_of(network)
            if (fresh := -simulation.replica) > 0:
                shape = shape_of(network, modularity=fresh <= PARTITIONED_RUNS)
    except EventlabError as error:
        return Outcome(failure=str(error))
    except Exception as error:
        return Outcome(failure=f"{type(error).__name__}: {error}")
    return Outcome(estimates, network.events, None, shape, time.perf_counter() - began)


def _measure(quick: Network, plan: Plan, wanted: Iterable[str]) -> dict[str, Estimate]:
    thorough, estimates = replace(quick, keeps_estimates=True), dict[str, Estimate]()
    for observable, settings in plan:
        prefix = f"{observable.name}."
        needed = {name.removeprefix(prefix) for name in wanted if name.startswith(prefix)}
        found = observable(quick, **settings).estimates
        if not needed <= found.keys():
            found = observable(thorough, **settings).estimates
        estimates |= {prefix + name: each for name, each in found.items()}
    return estimates
