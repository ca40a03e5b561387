"""`sweep`: run a model over a grid of parameters, and measure every run."""

from collections.abc import Mapping
from concurrent.futures import Executor
from typing import TYPE_CHECKING, Any

from eventlab.errors import EventlabError
from eventlab.generating import find
from eventlab.parameters import parse_count
from eventlab.runtime.files import PathLike
from eventlab.runtime.progress import task
from eventlab.runtime.threads import using_threads
from eventlab.simulations.simulation import Setup, Simulation
from eventlab.simulations.space import sweep_space
from eventlab.simulations.store import describe_setup
from eventlab.simulations.workers import running
from eventlab.sweeps.result import Sweep

if TYPE_CHECKING:
    from eventlab.observables import Choice


def sweep(
    model: Any,
    vary: Mapping[str, Any],
    *,
    fix: Mapping[str, Any] | None = None,
    replicas: int = 5,
    events: int | None = None,
    only: Choice = "signature",
    settings: Mapping[str, object] | None = None,
    store: PathLike | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Sweep:
    """Run a model at every combination of the values in `vary`, and measure each run.

    Args:
        model: A model's name or function.
        vary: Each parameter's values, listed or as on the command line: `{"m": range(1, 31),
            "phi0": "0.01,1"}`. The figures have the first on their x axis.
        fix: Other parameters, where they are not to have their defaults.
        replicas: The runs at each combination.
        events: The length of a run, as for `generate`.
        only, settings: What to measure, as for `measure`.
        store, scheduler, executor, seed, threads: As for `fit`.
    """
    from eventlab.measuring import make_plan

    space = sweep_space(find(model), fix or {}, vary)
    replicas = parse_count("--replicas", replicas)
    events = None if events is None else parse_count("--events", events)
    plan, seed = make_plan(only, (), settings), parse_count("--seed", seed, at_least=0)
    setup = Setup.of(plan, events, True, seed)
    simulations = [
        Simulation(setup, space.model, parameters, replica)
        for parameters in map(space.parameters, space.grid(replicas))
        for replica in range(replicas)
    ]
    about = {"command": "sweep", "replicas": replicas} | describe_setup(setup, [space])
    outcomes = {}
    with (
        using_threads(threads),
        running(about, store, scheduler, executor) as run,
        task(f"Sweeping {space.model.name}", len(simulations)) as progress,
    ):
        for simulation, outcome in run(simulations):
            outcomes[simulation.key] = outcome
            progress.advance()
    runs = [(each, outcomes[each.key]) for each in simulations]
    if all(outcome.failure for _, outcome in runs):
        raise EventlabError(f"Every simulation failed. {runs[0][1].failure}")
    return Sweep(space, setup, replicas, runs, [store] if store else [])
