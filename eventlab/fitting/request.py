"""What a fit is asked to do, checked before any log is read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

from eventlab.errors import EventlabError
from eventlab.fitting.search import most_included
from eventlab.fitting.terms import parse_terms
from eventlab.generating import Model, find
from eventlab.parameters import parse_count
from eventlab.results.result import SIGNATURE
from eventlab.simulations.space import Space, included_candidates, search_spaces

if TYPE_CHECKING:
    from eventlab.observables import Choice

DEFAULT_BUDGET, LEAST_BUDGET = 600, 10

#: The parameters of one candidate, or of several.
type Included = Mapping[str, Any] | Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class Request:
    """`included` has a list of parameters for each of `spaces`. No `budget` means the grid."""

    spaces: list[Space]
    included: list[list[dict[str, Any]]]
    terms: Choice
    settings: Mapping[str, object] | None
    events: int | None
    budget: int | None
    seed: int

    @classmethod
    def checked(
        cls,
        model: Any,
        *,
        events: int | None = None,
        terms: Choice = "signature",
        fix: Mapping[str, Any] | None = None,
        ranges: Mapping[str, Any] | None = None,
        include: Included = (),
        settings: Mapping[str, object] | None = None,
        budget: int | None = None,
        grid: bool = False,
        seed: int = 0,
    ) -> Self:
        if grid and budget is not None:
            raise EventlabError("--grid has a size of its own. Leave out --budget.")
        spaces = search_spaces(_models(model), fix or {}, ranges or {})
        parse_terms(terms, SIGNATURE)
        budget = parse_count("--budget", DEFAULT_BUDGET if budget is None else budget, LEAST_BUDGET)
        given = [include] if isinstance(include, Mapping) else include
        if not all(isinstance(each, Mapping) for each in given):
            raise EventlabError('include takes dicts of parameters, as in [{"rho": 5, "nu": 5}].')
        included = included_candidates(spaces, given)
        if not grid and max(map(len, included)) > (most := most_included(budget)):
            raise EventlabError(f"A --budget of {budget} can --include only {most}. Raise it.")
        events = None if events is None else parse_count("--events", events)
        seed = parse_count("--seed", seed, at_least=0)
        return cls(spaces, included, terms, settings, events, None if grid else budget, seed)


def _models(model: Any) -> list[Model]:
    given = model if isinstance(model, Sequence) and not isinstance(model, str) else [model]
    split = (each.split(",") if isinstance(each, str) else [each] for each in given)
    models = [find(each) for parts in split for each in parts]
    if not models or len({each.name for each in models}) < len(models):
        raise EventlabError("Name at least one model, and each of them once.")
    return models
