"""`measure`: run observables on a log."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from eventlab import observables
from eventlab.errors import EventlabError
from eventlab.log import EventLog
from eventlab.measurement import Measurement
from eventlab.network import Network
from eventlab.observing import Observable
from eventlab.parameters import parse_count
from eventlab.result import Result
from eventlab.runtime.progress import task
from eventlab.runtime.threads import parallel_map, using_threads

#: Observables, each with all its settings.
Plan = list[tuple[Observable, dict[str, Any]]]


def measure(
    log: Any,
    only: observables.Choice | None = None,
    *,
    skip: observables.Choice = (),
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Result:
    """Measure a log.

    Args:
        log: An `EventLog`, or anything that `eventlab.read` takes.
        only: Observables, by name or as objects; "signature" stands for the paper's eight
            numbers. The default is every built-in one.
        skip: Observables to leave out.
        settings: Such as `{"taylor.nodes": 500}`.
        seed: Fixes every random draw.
        threads: The most cores to use. The result does not depend on it.
    """
    plan = make_plan(only, skip, settings)
    seed = parse_count("--seed", seed, at_least=0)
    with using_threads(threads):
        if not isinstance(log, EventLog):
            from eventlab.reading import read

            log = read(log)
        return run_plan(plan, Network(log, seed))


def make_plan(
    only: observables.Choice | None = None,
    skip: observables.Choice = (),
    settings: Mapping[str, object] | None = None,
) -> Plan:
    """Check every name and setting, so that a slip is found before a long log is read."""
    chosen = observables.choose(only, skip)
    if not chosen:
        raise EventlabError("No observable is left to measure. Change --only or --skip.")
    given: dict[str, dict[str, object]] = {each.name: {} for each in chosen}
    for key, value in (settings or {}).items():
        name, dot, setting = key.partition(".")
        if not dot:
            raise EventlabError(f"A setting is named OBSERVABLE.SETTING; got {key!r}.")
        if name not in given and (name := observables.find(name).name) not in given:
            raise EventlabError(f"{key} is set, but {name} is not measured. Add it to --only.")
        given[name][setting] = value
    return [(each, each.resolve(given[each.name])) for each in chosen]


def run_plan(plan: Plan, network: Network) -> Result:
    log = network.log
    if not len(log):
        raise EventlabError(f"{log.name} has no events.")

    def run(step: tuple[Observable, dict[str, Any]]) -> Measurement:
        observable, settings = step
        with task(f"Measuring {observable.name}"):
            measurement = observable(network, **settings)
        progress.advance()
        return measurement

    # The slow ones start first, so that the others fill the time beside them.
    order = sorted(plan, key=lambda step: not step[0].slow)
    with task("Observables", len(plan)) as progress:
        jobs = [lambda step=step: run(step) for step in order]
        *measurements, fingerprint = parallel_map(lambda job: job(), [*jobs, log.fingerprint])
    done = {step[0].name: each for step, each in zip(order, measurements, strict=True)}
    facts = {"events": len(log), "directed": log.directed, "fingerprint": fingerprint}
    return Result(
        {observable.name: done[observable.name] for observable, _ in plan},
        input={"source": log.name} | log.origin.record | facts,
        seed=network.seed,
        remarks=log.origin.remarks,
        network=network,
    )
