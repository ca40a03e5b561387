"""`measure`: run observables on a log, on its link types, and on its shuffles."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from eventlab import observables
from eventlab.defaults import NULL_REPLICAS
from eventlab.errors import EventlabError
from eventlab.events import EventLog, Origin
from eventlab.measuring.plan import Plan, make_plan, run_observables
from eventlab.measuring.run import run_plan
from eventlab.network import Network
from eventlab.observables import Observable
from eventlab.parameters import parse_count
from eventlab.results.measurement import Measurement
from eventlab.results.result import Result
from eventlab.runtime.memory import available_bytes
from eventlab.runtime.progress import task
from eventlab.runtime.threads import parallel_map, thread_count, using_threads
from eventlab.text import percent

if TYPE_CHECKING:
    from eventlab.nulls import Null

MOST_TYPES = 50


def measure(
    log: Any,
    only: observables.Choice | None = None,
    *,
    skip: observables.Choice = (),
    settings: Mapping[str, object] | None = None,
    by: str | None = None,
    null: str | None = None,
    within: str | None = None,
    replicas: int = NULL_REPLICAS,
    claims: bool = True,
    seed: int = 0,
    threads: int | None = None,
    **reading: Any,
) -> Result:
    """Measure a log.

    Args:
        log: An `EventLog`, or anything that `eventlab.read` takes.
        only: Observables, by name or as objects; "signature" stands for the paper's eight
            numbers, and alone it tests no claim. The default is every built-in one.
        skip: Observables to leave out.
        settings: Such as `{"taylor.nodes": 500}`.
        by: A column of link types, each of which is also measured on its own events.
        null: A null model whose band to add, such as "times", "targets" or "rewire". Slow
            observables and estimates get one only if `only` names them.
        within: A column of the node table, within whose classes "targets" shuffles.
        replicas: How many shuffled logs make the band.
        claims: If False, test no claim and leave out the costly estimators that stand beside the
            `paper_` ones. It is quicker, and the sentences then assert nothing.
        seed: Fixes every random draw.
        threads: The most cores to use. The result does not depend on it.
        reading: Options of `eventlab.read`.

    >>> calls = {"source": ["Ann", "Bo", "Cy", "Ann"], "target": ["Bo", "Cy", "Ann", "Bo"]}
    >>> measure(calls, only="clustering").estimate("clustering.triangles").value
    1
    """
    only = only if only is None or isinstance(only, str | Observable) else list(only)
    plan = make_plan(only, skip, settings)
    seed = parse_count("--seed", seed, at_least=0)
    replicas = parse_count("--replicas", replicas, at_least=2)
    model = None
    if null is not None:
        from eventlab import nulls

        model = nulls.find(null, within)
    elif within is not None:
        raise EventlabError("--within goes with --null targets.")
    with using_threads(threads):
        if isinstance(log, Result):
            raise EventlabError(f"{log.name} is already measured. Give `measure` its log.")
        if reading or not isinstance(log, EventLog):
            from eventlab.reading import read

            log = read(log, by=by, seed=seed, **reading)
        if model:
            model.check(log)
        types = _link_types(log) if by is not None else {}
        network = Network(log, seed, tests_claims=claims and not observables.is_signature(only))
        result = run_plan(plan, network)
        for name, code in types.items():
            with task(f"Measuring type {name}"):
                result.by_type[name] = run_plan(
                    plan, replace(network, log=_of_type(log, name, code))
                )
        if model:
            banded = [step for step in plan if only is not None or not step[0].slow]
            for each in (result, *result.by_type.values()):
                _add_bands(each, banded, model, replicas, named=only is not None)
    return result


def _link_types(log: EventLog) -> dict[str, int]:
    """The code of each type that has events."""
    if log.type is None:
        raise EventlabError(f"{log.name} was read without link types. Give `by` to `read` too.")
    codes = np.flatnonzero(np.bincount(log.type)).tolist()
    if len(codes) > MOST_TYPES:
        raise EventlabError(
            f"--by finds {len(codes):,} types, and takes at most {MOST_TYPES}. "
            "Choose another column, or select some types with --where."
        )
    return {log.type_names[code]: code for code in codes}


def _of_type(log: EventLog, name: str, code: int) -> EventLog:
    origin = Origin({"source": f"{log.name} ({name})"}, files=log.origin.files)
    events = np.flatnonzero(log.type == code)
    time, group = (None if each is None else each[events] for each in (log.time, log.group))
    ends = log.source[events], log.target[events]
    return log.with_events(*ends, time=time, group=group, type_names=(), origin=origin)


def _add_bands(result: Result, plan: Plan, null: Null, replicas: int, *, named: bool) -> None:
    from eventlab.measuring.bands import band
    from eventlab.nulls.models import BYTES_PER_EVENT

    network = result.network
    assert network is not None
    keeps_estimates = named and network.tests_claims

    def draw(number: int) -> dict[str, Measurement]:
        replica = Network(null.replica(network, number), network.seed, False, keeps_estimates)
        shuffled = run_observables(plan, replica)
        progress.advance()
        return {name: Measurement(each.estimates, each.columns) for name, each in shuffled.items()}

    # Each replica under way holds a log and its network, so only so many may run at once.
    room = available_bytes() // (4 * BYTES_PER_EVENT * network.events)
    at_once = replicas if room >= 2 * thread_count() + 2 else max(room, 1)
    drawn = []
    with task(f"Shuffling {null.name}", replicas) as progress:
        for start in range(0, replicas if plan else 0, at_once):
            drawn += parallel_map(draw, range(replicas)[start : start + at_once])
    declared = {observable.name: observable for observable, _ in plan}
    for name, observed in result.items():
        if not drawn or name not in drawn[0]:
            observed.notes.append(f"It is slow, so it gets a null band only with --only {name}.")
            continue
        observed.null = band(null, declared[name], observed, [each[name] for each in drawn])
        if replicas < NULL_REPLICAS:
            observed.notes.append(
                f"With {replicas} replicas, chance alone leaves the null's band "
                f"{percent(2 / (replicas + 1))} of the time."
            )
