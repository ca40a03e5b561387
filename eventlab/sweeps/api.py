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
from eventlab.simulations.runner import Runner, launch
from eventlab.simulations.simulation import Setup, Simulation
from eventlab.simulations.space import sweep_space
from eventlab.simulations.store import check_store, describe_setup, open_store
from eventlab.sweeps.result import Run, Sweep

if TYPE_CHECKING:
    from eventlab.observables import Choice


def sweep(
    model: Any,
    vary: Mapping[str, Any],
    *,
    fix: Mapping[str, Any] | None = None,
    replicas: int = 5,
    events: int | None = None,
    undirected: bool = False,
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
        model: A model's name, its function or "my_model.py:function".
        vary: Each parameter's values, listed or as on the command line: `{"m": range(1, 31),
            "phi0": "0.01,1"}`. The figures have the first on their x axis.
        fix: Other parameters, where they are not to have their defaults.
        replicas: The runs at each combination.
        events: The length of a run, as for `generate`.
        undirected: Measure each run as undirected, as `fit` does for an undirected log.
        only, settings: What to measure, as for `measure`.
        store, scheduler, executor, seed, threads: As for `fit`.

    >>> swept = sweep("attachment", {"m": [1, 2]}, fix={"nodes": 50}, replicas=1, only="summary")
    >>> [each.mean for each in swept.means if each.estimate == "summary.edges"]
    [49.0, 97.0]
    """
    from eventlab.measuring import make_plan
    from eventlab.observables import Observable

    space = sweep_space(find(model), fix or {}, vary)
    replicas = parse_count("--replicas", replicas)
    events = None if events is None else parse_count("--events", events)
    only = [only] if isinstance(only, str | Observable) else list(only)
    plan, seed = make_plan(only, (), settings), parse_count("--seed", seed, at_least=0)
    setup = Setup.of(plan, events, not undirected, seed, _wanted(only))
    simulations = [
        Simulation(setup, space.model, parameters, replica)
        for parameters in map(space.parameters, space.grid(replicas))
        for replica in range(replicas)
    ]
    about = {"command": "sweep", "replicas": replicas} | describe_setup(setup, [space])
    about |= {"direction": "undirected"} if undirected else {}
    if store is not None:
        check_store(store, space.model.files)
    outcomes = {}
    with (
        using_threads(threads),
        open_store(store, about) as kept,
        launch(scheduler, executor) as workers,
        task(f"Sweeping {space.model.name}", len(simulations)) as progress,
    ):
        for simulation, outcome in Runner(workers, kept)(simulations):
            outcomes[simulation.key] = outcome
            progress.advance()
    runs = [
        Run(
            {a.name: each.parameters[a.name] for a in space.axes},
            each.replica,
            each.seed,
            outcomes[each.key],
        )
        for each in simulations
    ]
    if all(run.outcome.failure for run in runs):
        raise EventlabError(f"Every simulation failed. {runs[0].outcome.failure}")
    used = {observable.name: chosen for observable, chosen in plan}
    files = [*space.model.files, *filter(None, [store])]
    return Sweep(space, runs, replicas, events, not undirected, used, seed, files)


def _wanted(only: list[Any]) -> list[str]:
    """Every estimate of the observables that are named. "signature" adds none."""
    from eventlab.observables import choose

    words = (each.split(",") if isinstance(each, str) else [each] for each in only)
    named = [
        w
        for each in words
        for w in each
        if not isinstance(w, str) or w.strip().lower() != "signature"
    ]
    declared = (f"{each.name}.{name}" for each in choose(named) for name in each.estimates)
    return [name for name in declared if "*" not in name]
