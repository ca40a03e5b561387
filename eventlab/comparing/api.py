"""`compare`: measure logs alike, and set them against the first."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from eventlab.comparing.comparison import Comparison
from eventlab.comparing.pairs import pair_up
from eventlab.comparing.periods import are_periods
from eventlab.comparing.references import Reference, as_reference, named_apart, plan_like
from eventlab.errors import EventlabError
from eventlab.parameters import parse_count
from eventlab.report.tables import declared
from eventlab.results.result import SIGNATURE, Result
from eventlab.runtime.progress import task
from eventlab.runtime.threads import using_threads

if TYPE_CHECKING:
    from eventlab.observables import Choice, Observable


def compare(
    reference: Any,
    *others: Any,
    only: Choice | None = None,
    settings: Mapping[str, object] | None = None,
    match_size: bool = False,
    names: Sequence[str] | None = None,
    seed: int | None = None,
    threads: int | None = None,
    **reading: Any,
) -> Comparison:
    """Compare each of `others` with `reference`: the cost term by term, and every other estimate.

    Args:
        reference, others: Each is a log, anything that `eventlab.read` takes, a `Result`, the
            path of a saved one, or "published:NAME". Results are never measured again, and logs
            are measured with their settings.
        only: Observables, as for `measure`. The default is all that can be compared.
        settings: As for `measure`.
        match_size: Cut every log to the length of the shortest.
        names: What to call each, the reference first.
        seed: Fixes every random draw. The default is that of the first result, or else 0.
        threads: The most cores to use. The result does not depend on it.
        reading: Options of `eventlab.read`. A log in eventlab's own schema ignores the layout.

    >>> import eventlab
    >>> few, many = (eventlab.generate("attachment", nodes=300, closure=c) for c in (0, 1))
    >>> compare(few, many, only="clustering").comparisons[0].differs
    ['clustering.average']
    """
    if not others:
        raise EventlabError("There is nothing to compare with. Give at least two logs.")
    if names is not None and len(names) != 1 + len(others):
        raise EventlabError(f"Give {1 + len(others)} names, one for each log; got {len(names)}.")
    from eventlab.observables import Observable, is_signature

    only = only if only is None or isinstance(only, str | Observable) else list(only)
    chosen = check_choice(only, settings)
    seed = None if seed is None else parse_count("--seed", seed, at_least=0)
    with using_threads(threads):
        sides = [as_reference(each, seed=seed or 0, **reading) for each in (reference, *others)]
        sides = named_apart(sides, names)
        periods = [are_periods(sides[0], other) for other in sides[1:]]
        if not sides[0].directed:
            sides = [_undirected(side, sides[0]) for side in sides]
        if match_size:
            shortest = min((side.events or 0 for side in sides if not side.target), default=0)
            sides = [side if side.target else side.head(shortest) for side in sides]
        if seed is None:
            seed = next((s.result.seed for s in sides if s.result and not s.target), 0)
        results = _measure(sides, chosen, settings, seed, not is_signature(only))
    uncut = [side.log is None for side in sides]
    sides = [replace(s, log=None, result=each) for s, each in zip(sides, results, strict=True)]
    pairs = []
    for at, other in enumerate(sides[1:], 1):
        longer = 0 if (sides[0].events or 0) > (other.events or 0) else at
        pairs.append(pair_up(sides[0], other, periods=periods[at - 1], can_cut=not uncut[longer]))
    return Comparison(sides, pairs, seed)


def check_choice(
    only: Choice | None, settings: Mapping[str, object] | None
) -> list[Observable] | None:
    """The observables named in `only`. A slip is found here, before a long log is read."""
    if only is None and not settings:
        return None
    plan = plan_like([], only, settings)
    return None if only is None else [observable for observable, _ in plan]


def _undirected(side: Reference, reference: Reference) -> Reference:
    if side.log is not None:
        return replace(side, log=replace(side.log, directed=False), directed=False)
    if side.directed and not side.target:
        raise EventlabError(
            f"{side.name} was measured as directed, but the reference, {reference.name}, is "
            "undirected. Measure it again with --undirected, or put it first."
        )
    return side


def _measure(
    sides: list[Reference],
    chosen: list[Observable] | None,
    settings: Mapping[str, object] | None,
    seed: int,
    tests_claims: bool,
) -> list[Result]:
    """Measure on each log what it can be compared by, and keep only that of given results."""
    wanted: dict[str, Observable | None] | None = None
    if chosen is not None:
        wanted = {each.name: each for each in chosen}
        if all(term.partition(".")[0] in wanted for term in SIGNATURE):
            # A target's own observables stand in for the signature's.
            own = [name for side in sides if side.target and side.result for name in side.result]
            wanted = dict.fromkeys(own) | wanted
    plan = []
    if any(side.result is None for side in sides):
        plan = plan_like(sides, _observables(sides, wanted), settings)
    elif settings:
        raise EventlabError("--set changes nothing: all of these are already measured.")

    def measure(side: Reference) -> Result:
        with task(f"Measuring {side.name}"):
            result = side.measured(plan, seed, tests_claims=tests_claims)
        kept = {name: each for name, each in result.items() if wanted is None or name in wanted}
        return replace(result, observables=kept, by_type={}, network=None)

    # One at a time: each fills the cores, and its network is freed before the next is built.
    return [measure(side) for side in sides]


def _observables(
    sides: list[Reference], wanted: dict[str, Observable | None] | None
) -> list[Observable]:
    from eventlab.observables import built_in_names

    if wanted is None:
        # Every comparison has the reference on one side, so it needs only what both may have.
        limiting = sides[:1] if sides[0].result is not None else sides[1:]
        names = [
            name
            for side in limiting
            for name in (built_in_names() if side.result is None else side.result)
        ]
        wanted = dict.fromkeys(names + ["summary"] * any(side.target for side in sides))
    found = [observable or declared(name) for name, observable in wanted.items()]
    return [each for each in found if each]
