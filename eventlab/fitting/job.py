"""Fitting one log: measuring it, searching each model, and judging the winners."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from eventlab.comparing import Reference, as_reference
from eventlab.errors import EventlabError
from eventlab.fitting.findings import findings
from eventlab.fitting.request import Request
from eventlab.fitting.result import Fit
from eventlab.fitting.search import Search
from eventlab.fitting.terms import full_plan, parse_terms, without_resampling
from eventlab.fitting.trials import Goal
from eventlab.fitting.verdict import ModelFit, break_tie, judge
from eventlab.generating import command_for
from eventlab.results import SIGNATURE, Estimate, Result
from eventlab.runtime.files import PathLike
from eventlab.simulations.runner import Runner
from eventlab.simulations.shape import Shape, saved_shape, shape_of
from eventlab.simulations.simulation import Setup, simulated_log
from eventlab.simulations.store import describe_setup

if TYPE_CHECKING:
    from eventlab.measuring import Plan


class Job:
    """One reference's fit. Making it measures nothing, so that a store can refuse it first."""

    def __init__(self, reference: Reference, request: Request) -> None:
        self._request = request
        self._reference, self._events = _sized(reference, request.events)
        chosen = parse_terms(request.terms, reference.terms)
        self._terms = chosen.names
        self._plan = full_plan(self._reference, chosen.observables, request.settings)
        self._fitted = [step for step in self._plan if step[0] in chosen.observables]

    def about(self) -> dict[str, Any]:
        """What a store records of it."""
        request, log, result = self._request, self._reference.log, self._reference.result
        saved = result.input.get("fingerprint") if result is not None else None
        about = {
            "command": "fit",
            "log": log.fingerprint() if log is not None else saved or self._reference.name,
            "terms": self._terms,
            "search": f"budget {request.budget}" if request.budget else "grid",
        }
        included = {"included": request.included} if any(request.included) else {}
        return about | describe_setup(self._setup(self._fitted), request.spaces) | included

    def run(self, runner: Runner, setups: list[Setup], files: Sequence[PathLike]) -> Fit:
        """`setups` are those of the logs before it. If it has the same, it shares their runs."""
        request, reference = self._request, self._reference
        measured, shape = self._measure()
        goal, left_out = self._goal(measured, shape)
        setup = self._setup(without_resampling(self._fitted, goal.estimates, reference, measured))
        setups += [setup] * (setup not in setups)
        setup = replace(setup, number=setups.index(setup))
        thin = len(left_out.keys() & measured.estimates.keys()) > len(goal.estimates)
        ranking = []
        for space, included in zip(request.spaces, request.included, strict=True):
            search = Search(space, goal, setup, runner, included, break_tie)
            if request.budget is None:
                search.grid()
            else:
                search.adapt(request.budget)
            ranking.append((search.winner.standing, judge(search, thin)))
        models = [model for _, model in sorted(ranking, key=lambda each: each[0])]
        fit = Fit(
            replace(reference, log=None, result=replace(measured, by_type={}, network=None)),
            models,
            *self._best_run(models[0], setup),
            left_out,
            self._events,
            request.budget,
            request.seed,
            files,
        )
        fit.findings = findings(fit)
        return fit

    def _setup(self, plan: Plan) -> Setup:
        directed, seed = self._reference.directed, self._request.seed
        return replace(
            Setup.of(plan, self._events, directed, seed, self._terms), needs_errors=False
        )

    def _measure(self) -> tuple[Result, Shape]:
        """The reference's estimates, and its shape if the simulations are as long as it is."""
        from eventlab.measuring import run_plan
        from eventlab.network import Network

        reference = self._reference
        comparable = reference.events == self._events
        if reference.result is not None:
            return reference.result, saved_shape(reference.result) if comparable else {}
        assert reference.log is not None
        network = Network(reference.log, self._request.seed, tests_claims=False)
        measured = run_plan(self._plan, network)
        # The cost needs each term's error, which only the signature has without the tests.
        owners = {term.partition(".")[0] for term in self._terms if term not in SIGNATURE}
        if thorough := [step for step in self._fitted if step[0].name in owners]:
            again = reference.measured(thorough, network.seed)
            measured = replace(measured, observables={**measured, **again})
        return measured, shape_of(network, modularity=True) if comparable else {}

    def _goal(self, measured: Result, shape: Shape) -> tuple[Goal, dict[str, str]]:
        """The terms that the reference has, and the reason for each that it lacks."""
        reference, first = self._reference, self._terms[0]
        wanted = {t: measured.estimates.get(t) or _absent(t, measured) for t in self._terms}
        left_out = {term: str(each.reason) for term, each in wanted.items() if each.value is None}
        if len(left_out) == len(wanted):
            raise EventlabError(
                f"{reference.name} has none of the terms to fit ({first}: {left_out[first]}). "
                f"Choose other --terms, or {'a longer' if reference.log else 'give the'} log."
            )
        kept = {term: each for term, each in wanted.items() if term not in left_out}
        return Goal(kept, reference.floor, self._events, shape), left_out

    def _best_run(self, winner: ModelFit, setup: Setup) -> tuple[Result, str]:
        """The winner's best run, made again here and measured; and the command that makes it."""
        model, parameters, seed = winner.space.model, winner.best.parameters, winner.best_seed
        if seed is None:
            reason = winner.best.failure
            raise EventlabError(f"No simulation of {winner.model} gave a term to fit. {reason}")
        log = simulated_log(setup, model, parameters, seed)
        measured = as_reference(log).measured(self._plan, setup.seed, tests_claims=False)
        if model.address:
            return measured, command_for(model.address, parameters, self._events, seed)
        given = parameters | {"events": self._events, "seed": seed}
        arguments = ", ".join(f"{name}={value!r}" for name, value in given.items())
        return measured, f"eventlab.generate({model.function.__name__}, {arguments})"


def _sized(reference: Reference, events: int | None) -> tuple[Reference, int]:
    if events is None:
        if reference.target or not reference.events:
            raise EventlabError(
                f"Say how long a simulation for {reference.name} is, as in --events 5e5."
            )
        return reference, reference.events
    return reference if reference.log is None else reference.head(events), events


def _absent(term: str, measured: Result) -> Estimate:
    papers = term.replace(".", ".paper_")
    hint = f", though {papers} was" if papers in measured.estimates else ""
    return Estimate.missing(f"was not measured{hint}")
