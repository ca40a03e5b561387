"""`fit`: find the parameters with which models come closest to a log."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from eventlab.comparing import Reference, as_reference
from eventlab.errors import EventlabError
from eventlab.fitting.narrative import findings
from eventlab.fitting.result import Fit
from eventlab.fitting.search import Search
from eventlab.fitting.terms import full_plan, parse_terms, without_resampling
from eventlab.fitting.trials import Goal
from eventlab.fitting.verdict import ModelFit, judge
from eventlab.generating import find
from eventlab.parameters import parse_count
from eventlab.results.measurement import Estimate
from eventlab.results.result import SIGNATURE, Result
from eventlab.runtime.files import PathLike
from eventlab.runtime.threads import using_threads
from eventlab.simulations.simulation import Setup, simulated_log
from eventlab.simulations.space import Space, search_spaces
from eventlab.simulations.store import describe_setup
from eventlab.simulations.workers import head_start, running

if TYPE_CHECKING:
    from eventlab.measuring import Plan
    from eventlab.observables import Choice

DEFAULT_BUDGET, LEAST_BUDGET = 600, 10


def fit(
    log: Any,
    model: Any = "urn",
    *,
    events: int | None = None,
    terms: Choice = "signature",
    fix: Mapping[str, Any] | None = None,
    ranges: Mapping[str, Any] | None = None,
    settings: Mapping[str, object] | None = None,
    budget: int | None = None,
    grid: bool = False,
    store: PathLike | None = None,
    scheduler: str | None = None,
    executor: Executor | None = None,
    seed: int = 0,
    threads: int | None = None,
    **reading: Any,
) -> Fit:
    """Find the parameters that minimise the mean cost S, and say how far to trust them.

    Args:
        log: The reference: a log, anything that `eventlab.read` takes, a `Result`, the path of a
            saved one, or "published:NAME".
        model: A model's name or function, or several of them to rank.
        events: The length of a simulation; by default, the log's. A longer log is cut to it.
        terms: The estimates in the cost, such as "mixing.assortativity". An observable, by name
            or as an object, stands for all of its estimates.
        fix: Parameters to hold, such as `{"strategy": "wsw"}`. "MODEL.NAME" means one model's.
        ranges: Where to look in place of the declared range: an interval `(1, 10)`, a list of
            values, or text as on the command line.
        settings: As for `measure`.
        budget: The most simulations for each model; 600 by default.
        grid: Run the full grid in place of the adaptive search.
        store: A file that keeps every simulation, so that the same call resumes after a kill.
        scheduler: The address of a Dask scheduler to run on, in place of local processes.
        executor: Any `concurrent.futures.Executor` to run on.
        seed: Fixes every random draw.
        threads: The most cores to use. The answer does not depend on where or how it is run.
        reading: Options of `eventlab.read`.
    """
    spaces, budget = check_request(model, terms, fix, ranges, budget, grid)
    seed = parse_count("--seed", seed, at_least=0)
    events = None if events is None else parse_count("--events", events)
    with using_threads(threads), head_start(scheduler, executor) as workers:
        reference, events = _sized(as_reference(log, **reading), events)
        chosen = parse_terms(terms, reference.terms)
        plan = full_plan(reference, chosen.observables, settings)
        fitted = [step for step in plan if step[0] in chosen.observables]
        setup = Setup.of(fitted, events, reference.directed, seed)
        about = {
            "command": "fit",
            "log": _identity(reference),
            "terms": chosen.names,
            "search": "grid" if grid else f"budget {budget}",
        }
        with running(about | describe_setup(setup, spaces), store, scheduler, workers) as run:
            measured = reference.measured(plan, seed)
            goal, left_out = _goal(reference, measured, chosen.names, events)
            quick = without_resampling(fitted, goal.estimates, reference, measured)
            setup = Setup.of(quick, events, reference.directed, seed)
            searches = [Search(space, goal, setup, run) for space in spaces]
            for search in searches:
                if budget is None:
                    search.grid()
                else:
                    search.adapt(budget)
        thin = len(left_out.keys() & measured.estimates.keys()) > len(goal.estimates)
        ranking = sorted((judge(each, thin) for each in searches), key=lambda each: each.standing)
        best_run = _best_run(ranking[0], setup, plan)
    files = (*reference.files, *filter(None, [store]))
    reference = replace(reference, log=None, result=replace(measured, by_type={}, network=None))
    result = Fit(reference, ranking, best_run, left_out, events, budget, seed, files)
    result.findings = findings(result)
    return result


def check_request(
    model: Any,
    terms: Choice,
    fix: Mapping[str, Any] | None,
    ranges: Mapping[str, Any] | None,
    budget: object,
    grid: bool,
) -> tuple[list[Space], int | None]:
    """The spaces, and the budget or None for the grid. A slip is found before a log is read."""
    given = model if isinstance(model, Sequence) and not isinstance(model, str) else [model]
    split = (each.split(",") if isinstance(each, str) else [each] for each in given)
    models = [find(each) for parts in split for each in parts]
    if not models or len({each.name for each in models}) < len(models):
        raise EventlabError("Name at least one model, and each of them once.")
    if grid and budget is not None:
        raise EventlabError("--grid has a size of its own. Leave out --budget.")
    parse_terms(terms, SIGNATURE)
    budget = parse_count("--budget", DEFAULT_BUDGET if budget is None else budget, LEAST_BUDGET)
    return search_spaces(models, fix or {}, ranges or {}), None if grid else budget


def _sized(reference: Reference, events: int | None) -> tuple[Reference, int]:
    if events is None:
        if reference.target or not reference.events:
            raise EventlabError(
                f"Say how long a simulation for {reference.name} is, as in --events 5e5."
            )
        return reference, reference.events
    return reference if reference.log is None else reference.head(events), events


def _identity(reference: Reference) -> str:
    if reference.log is not None:
        return reference.log.fingerprint()
    assert reference.result is not None
    return reference.result.input["fingerprint"] or reference.name


def _goal(
    reference: Reference, measured: Result, terms: list[str], events: int
) -> tuple[Goal, dict[str, str]]:
    """The terms that the reference has, and the reason for each that it lacks."""
    estimates, absent = measured.estimates, Estimate.missing("was not measured")
    wanted = {term: estimates.get(term, absent) for term in terms}
    left_out = {term: str(each.reason) for term, each in wanted.items() if each.value is None}
    if len(left_out) == len(wanted):
        raise EventlabError(
            f"{reference.name} has none of the terms to fit ({terms[0]}: {left_out[terms[0]]}). "
            "Choose other --terms, or a longer log."
        )
    kept = {term: each for term, each in wanted.items() if term not in left_out}
    return Goal(kept, reference.floor, events), left_out


def _best_run(winner: ModelFit, setup: Setup, plan: Plan) -> Result:
    """The winner's best fresh run, made again here and measured in full."""
    if winner.best_seed is None:
        reason = winner.best.failure
        raise EventlabError(f"No simulation of {winner.model} gave a term to fit. {reason}")
    log = simulated_log(setup, winner.space.model, winner.best.parameters, winner.best_seed)
    return as_reference(log).measured(plan, setup.seed)
