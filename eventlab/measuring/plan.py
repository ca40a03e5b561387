"""Which observables to run with which settings, and running them side by side."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from eventlab import observables
from eventlab.errors import EventlabError
from eventlab.network import Network
from eventlab.observables import Observable
from eventlab.results.measurement import Measurement
from eventlab.runtime import late_scipy
from eventlab.runtime.progress import task
from eventlab.runtime.threads import parallel_map

#: Observables, each with all its settings.
Plan = list[tuple[Observable, dict[str, Any]]]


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


def run_observables(
    plan: Plan, network: Network, *chores: Callable[[], None]
) -> dict[str, Measurement]:
    """Each observable's measurement. The `chores` are done beside them."""
    measured = dict.fromkeys((observable.name for observable, _ in plan), Measurement({}))

    def run(observable: Observable, settings: dict[str, Any]) -> None:
        with task(f"Measuring {observable.name}"):
            measured[observable.name] = observable(network, **settings)

    if len(plan) > 1 and measured.keys() - observables.built_in_names():
        late_scipy.import_now()  # A plugin may import scipy while it runs.
    # The slow ones start first, so that the others fill the time beside them.
    ordered = sorted(plan, key=lambda step: not step[0].slow)
    jobs: list[Callable[[], None]] = [*(partial(run, *step) for step in ordered), *chores]
    parallel_map(lambda job: job(), jobs)
    network.release()
    return measured
